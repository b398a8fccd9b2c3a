"""The rows of each directed, timed kind of edge, and the time scale by which a coincidence is judged."""

from dataclasses import replace

import numpy as np

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.histories import Histories, facing, histories
from dualsvdae.features.signals.ledger import Ledger
from dualsvdae.features.signals.signal import Fact
from dualsvdae.rows import Figures, Floats, Positions

CHANCE = 0.01  # the share of nodes that may show a shape by coincidence
FEWEST = 3  # accounts in a cycle, partners in a fan, repeats under a limit: two of anything is no pattern
RUSH = 3  # times its mean pace, which an honest hub reaches in its busiest hours
HORIZON = 10  # windows: the longest that one episode lasts, and the shortest life that a node is given


class Payments:
    """Both sides of one ledger, without the rows whose time is missing or a stray."""

    def __init__(self, paid: Histories, received: Histories) -> None:
        self.paid, self.received = sides = _timed(paid), _timed(received)
        self.ledger = ledger = paid.ledger
        self.rows = ledger.rows
        assert ledger.time is not None
        self.time = ledger.time
        self.tick: float = ledger.remembered("tick", self._resolution)
        self.period = self.tick + np.nan_to_num(ledger.end - ledger.start)
        first = np.stack([side.each(lambda own: own.first_time) for side in sides], axis=1)
        last = np.stack([side.each(lambda own: own.last_time) for side in sides], axis=1)
        usual: float = ledger.remembered("gap between rows", lambda: self._usual_gap(last - first))
        self.window = usual * (1 + 1e-5)  # rounding must not decide on rows exactly a window apart
        # How long each node was active, in whole windows. Its pace is its rows over that time.
        windows = np.ceil(np.fmax((np.fmax(*last.T) - np.fmin(*first.T)) / self.window, HORIZON))
        self.lives: Figures = np.minimum(windows * self.window, self.period)

    def currencies(self, rows: Positions) -> Positions:
        """A code for each of these rows; -1 where the cell is empty."""
        currency = self.ledger.currency
        return np.zeros(rows.shape, np.int8) if currency is None else currency.codes[rows]

    def _resolution(self) -> float:
        """Of the times, such as a second or a day."""
        times = self.ledger.sample(self.time)
        gaps = np.diff(np.unique(times[np.isfinite(times)]))
        return float(gaps.min()) if len(gaps) else 1.0

    def _usual_gap(self, spans: Figures) -> float:
        """Between two rows of a node on one side, but so that HORIZON of them fit in the period."""
        counts = np.stack([self.paid.counts, self.received.counts], axis=1)
        gaps = self.ledger.preparation.topology.sample(spans / np.maximum(counts - 1, 1))
        return float(min(np.median(gaps[gaps > 0]) if (gaps > 0).any() else np.inf, self.period / HORIZON))


def payments(preparation: Preparation) -> list[Payments]:
    """For `preparation.shared`."""
    return [
        Payments(one, facing(preparation, one))
        for one in preparation.shared(histories)
        if one.ledger.time is not None and one.role.column == one.ledger.kind.source
    ]


def blank(side: Histories) -> Floats:
    """0 for each node that has rows on this side, and NaN for the others."""
    return np.where(side.counts > 0, np.float32(0), np.float32(np.nan))


def within(ledger: Ledger, rows: Positions) -> str:
    """Such as "within 3 days"."""
    assert ledger.time is not None
    length = float(np.ptp(ledger.time[rows]))
    return f"within {ledger.say_length(length)}" if length else "at the same time"


def episode(ledger: Ledger, text: str, rows: Positions, path: tuple[int, ...] = ()) -> Fact:
    """The text, and how long its rows lasted."""
    return Fact(f"{text} {within(ledger, rows)}", ledger.numbers[rows], path)


def _timed(side: Histories) -> Histories:
    role, ledger = side.role, side.ledger
    timed = side.each(lambda own: (own.time >= ledger.start) & (own.time <= ledger.end))
    if timed.all():
        return side
    starts = np.append(0, timed.cumsum())[role.starts]
    return Histories(replace(role, rows=role.rows[timed], starts=starts), side.bounds)
