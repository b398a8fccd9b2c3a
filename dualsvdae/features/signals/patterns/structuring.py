"""Structuring: repeated amounts just under a round limit, such as 9,800 where 10,000 would be reported."""

from collections.abc import Iterator

import numpy as np
from scipy.special import pdtrc

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.histories import Histories
from dualsvdae.features.signals.ledger import Quantity
from dualsvdae.features.signals.patterns.payments import (
    CHANCE,
    FEWEST,
    RUSH,
    Payments,
    blank,
    episode,
    payments,
)
from dualsvdae.features.signals.patterns.runs import best_of_each, heads, window_starts
from dualsvdae.features.signals.phrases import count, exact
from dualsvdae.features.signals.signal import Fact, Measure, signal
from dualsvdae.rows import Figures, Positions

LIMITS = np.array([float(f"{digit}e{power}") for power in range(-8, 20) for digit in (1, 2, 3, 5)])
NEAR = 0.9  # of the limit
LARGE = 0.9  # limits are set on large payments, so shop prices such as 9.99 do not count


@signal("structuring")
def structuring(preparation: Preparation) -> Iterator[Measure]:
    for one in preparation.shared(payments):
        if (amount := one.ledger.amount) is not None:
            limits = _limits(one, amount)
            yield _measure(one, one.paid, amount.cells, limits)
            yield _measure(one, one.received, amount.cells, limits)


def _limits(one: Payments, amount: Quantity) -> Positions:
    """For each row, the place in LIMITS of the limit that it is near, on either side; -1 for none."""
    scaled = amount.figures

    def large() -> float:
        usual = one.ledger.sample(scaled)
        return float(np.quantile(usual[usual > 0], LARGE)) if (usual > 0).any() else 0.0

    rows = np.flatnonzero(scaled >= one.ledger.remembered("large amount", large))
    at = LIMITS[:-1].searchsorted(NEAR * (cells := amount.cells[rows]), side="right")
    near = (cells >= NEAR * LIMITS[at]) & (NEAR * cells < LIMITS[at])
    limits = np.full(len(scaled), -1, np.int8)
    limits[rows[near]] = at[near]
    return limits


def _measure(one: Payments, side: Histories, amount: Figures, limits: Positions) -> Measure:
    values, ledger, role = blank(side), one.ledger, side.role
    places = np.flatnonzero(side.each(lambda own: own.cells(limits) >= 0))
    rows, nodes = role.rows[places], side.node_at(places)
    order = np.lexsort([limits[rows], one.currencies(rows), nodes])
    rows, nodes = rows[order], nodes[order]
    starts = heads(nodes, one.currencies(rows), limits[rows])
    group = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows)))
    under = amount[rows] < LIMITS[limits[rows]]
    over = np.bincount(group[~under], minlength=len(starts))
    rows, nodes, group = rows[under], nodes[under], group[under]

    repeats = np.arange(len(rows)) + 1 - window_starts(group, one.time[rows], one.window)
    # A node that does not mind the limit is as often just over it, and spreads such rows over its life.
    windows = one.lives[nodes] / (one.window + one.tick)
    expected = (over[group] + 1) / windows
    chance = windows * pdtrc(repeats - 1, expected)
    repeats[(repeats < np.maximum(FEWEST, RUSH * expected)) | (chance > CHANCE)] = 0
    best, first = best_of_each(nodes, repeats), np.zeros(len(values), np.int32)
    values[nodes[best]], first[nodes[best]] = repeats[best], best + 1 - repeats[best]
    row_limits = LIMITS[limits[rows]]

    def say(node: int) -> Fact:
        if not values[node] > 0:
            return Fact(f"{role.verb.strip()} no repeated amounts just under a round limit")
        own = rows[first[node] : first[node] + int(values[node])]
        limit = exact(row_limits[first[node]]) + ledger.say_currency(own[0])
        return episode(ledger, f"{role.verb.strip()} {count(len(own), 'amount')} just under {limit}", own)

    return Measure(name="amounts just under a limit" + role.name, values=values, say=say, side="attribute")
