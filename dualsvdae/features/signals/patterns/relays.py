"""Which receipt a payment hands on: the one so close in time and amount that chance hardly explains it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.history import History, Mask
from dualsvdae.features.signals.ledger import Ledger
from dualsvdae.features.signals.patterns.payments import Payments, payments
from dualsvdae.rows import Figures, Floats, Positions
from dualsvdae.threads import in_threads

LOOKBACK = 8  # receipts before a payment, which bounds the work at hubs
PLAUSIBLE = 0.05  # the highest chance of a relay; a shape made of relays asks for far less in all
FEE = 0.1  # the most that is kept of money that counts as passed on
CHUNK = 2**14  # payments, so that their candidates stay in the cache
SAMPLED_AMOUNTS = 20_000
_DROPPED_BITS = 12  # of a float32, which leaves amounts apart that differ by one part in 2,000

Ranks = Callable[[History, Positions], Floats]


@dataclass(frozen=True, eq=False)
class Relays:
    """Pairs of rows that meet at a node, in the order of the nodes. A payment is in one pair at most."""

    payments: Payments
    receipt: Positions
    payment: Positions
    chance: Floats  # how many of the node's receipts would be as close, if times and amounts were random

    @cached_property
    def whole(self) -> Mask:
        """Whether the payment is all of the receipt but for a fee, in the same currency."""
        amount = self.payments.ledger.amount
        assert amount is not None
        came, went = amount.cells[self.receipt], amount.cells[self.payment]
        alike = self.payments.currencies(self.receipt) == self.payments.currencies(self.payment)
        return alike & (went > 0) & (went <= came) & (went >= (1 - FEE) * came)


def relays(preparation: Preparation) -> list[Relays]:
    """For `preparation.shared`."""
    return [_match(one) for one in preparation.shared(payments)]


def amount_ranks(ledger: Ledger) -> Ranks:
    """For places in a history, the shares of the usual amounts that are smaller, and no larger: (2, n).

    A row with no positive amount spans all of 0 to 1. Each currency's shares are shifted by 2 from the one
    before, so that amounts of two never seem close.
    """

    def sample() -> np.ndarray:
        if ledger.amount is None:
            return np.empty(0, np.int32)
        amounts = ledger.sample(ledger.amount.figures)
        bins = np.sort(_bins(amounts[amounts > 0]))
        return bins[:: len(bins) // SAMPLED_AMOUNTS + 1]

    usual = ledger.preparation.statistic("bins of amounts" + ledger.suffix, sample)
    below = np.bincount(usual + 1, minlength=2 ** (31 - _DROPPED_BITS) + 1).cumsum()
    table = (np.stack([below[:-1], below[1:] + 1]) / (len(usual) + 1)).astype(np.float32)
    table[:, 0] = 0, 1

    def ranks(side: History, places: Positions) -> Floats:
        found = table.take(0 * places if ledger.amount is None else _bins(side.amount[places]), axis=1)
        if ledger.currency is not None:
            found += 2 * ledger.currency.codes[side.rows[places]].astype(np.float32)
        return found

    return ranks


def _bins(amounts: Figures) -> Positions:
    """Positive floats are ordered as their bits are. Any other amount is in bin 0."""
    sizes = np.minimum(np.where(amounts > 0, amounts, 0), np.finfo(np.float32).max)
    return sizes.astype(np.float32).view(np.int32) >> _DROPPED_BITS


def _match(one: Payments) -> Relays:
    ranks, batches = amount_ranks(one.ledger), zip(one.paid.batches, one.received.batches, strict=True)
    found = chain(*in_threads(lambda sides: list(_match_batch(one, ranks, *sides)), batches))
    return Relays(one, *map(np.concatenate, zip(*found, strict=True)))


def _match_batch(
    one: Payments, ranks: Ranks, paid: History, received: History
) -> Iterator[tuple[Positions, Positions, Floats]]:
    pace = (received.counts / one.lives[paid.nodes]).astype(np.float32)
    lags = np.arange(1, LOOKBACK + 1)[:, None]
    places = np.flatnonzero((received.counts > 0)[paid.node] & (paid.partner >= 0))
    yield paid.rows[:0], paid.rows[:0], pace[:0]
    for start in range(0, len(places), CHUNK):
        nodes, times = paid.node[chunk := places[start : start + CHUNK]], paid.time[chunk]
        near = _receipts_near(received, nodes, times)
        came = received.time[near]
        latest = _clock(one, received.node[near], came).searchsorted(_clock(one, nodes, times), side="right")
        earlier = latest - lags  # (LOOKBACK, payments), as places in `near`
        wait = (times - came.take(earlier, mode="clip")).astype(np.float32)
        unfit = (earlier < np.maximum(received.starts[nodes] - near[0], 0)) | (wait < 0)
        # Money that is sent back, or that came from oneself, goes nowhere.
        payer = received.partner[near].take(earlier, mode="clip")
        unfit |= (payer == paid.partner[chunk]) | (payer < 0)
        # The share of amounts as near to the payment's as the receipt's is, on either side.
        (low, high), (came_low, came_high) = ranks(paid, chunk), ranks(received, near)
        between = np.maximum(came_high.take(earlier, mode="clip"), high)
        between -= np.minimum(came_low.take(earlier, mode="clip"), low)
        chance = (wait + np.float32(one.tick)) * np.minimum(2 * between, 1)
        np.putmask(chance, unfit, np.inf)
        least = chance.min(axis=0) * pace[nodes]
        kept = np.flatnonzero(least <= PLAUSIBLE)
        receipts = near[earlier[chance[:, kept].argmin(axis=0), kept]]
        yield received.rows[receipts], paid.rows[chunk[kept]], least[kept]


def _receipts_near(received: History, nodes: Positions, times: Figures) -> Positions:
    """The places of these nodes' receipts, without most of a hub's that are too early or too late."""
    first, last = (
        received.starts[node]
        + received.time[slice(*received.starts[node : node + 2])].searchsorted(time, "right")
        for node, time in ((nodes[0], times[0]), (nodes[-1], times[-1]))
    )
    return np.arange(max(first - LOOKBACK, received.starts[nodes[0]]), min(last + 1, len(received.rows)))


def _clock(one: Payments, nodes: Positions, times: Figures) -> Figures:
    """Rises by node, and within a node by time."""
    return times - one.ledger.start + 2 * one.period * nodes
