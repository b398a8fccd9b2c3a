"""Each node's rows in time order, on one side of one kind of edge: what most signals start from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dualsvdae.features.signals.ledger import Quantity
from dualsvdae.features.signals.role import Role
from dualsvdae.features.signals.signal import Fact
from dualsvdae.features.summaries import largest_of_runs, least_of_runs, run_starts, spans
from dualsvdae.rows import Figures, Positions
from dualsvdae.threads import unlocked_property

Mask = NDArray[np.bool_]

_TICKS = 604_800  # in the short window: whole seconds of a week, so that a window's edge is exact


@dataclass(frozen=True, kw_only=True)
class RowFigure:
    """One figure a row. A node's most extreme row gives a measure, and all rows are ranked by them too."""

    name: str  # of that measure, without the role
    of: Callable[["History"], Figures]
    say: Callable[["History", int, float], str]  # takes a row's place in a history, and its figure
    unit: str = ""
    low: bool = False  # the least is the most extreme
    of_row_alone: bool = False  # it does not depend on whose row it is
    rows: Callable[["History", int], np.ndarray] | None = None  # the places that bear it out, beside its own


class History:
    """Some nodes' rows with their columns. Arrays have a value a row; the reductions give one a node.

    It holds a batch of nodes for computing a measure, and then a few or one for saying it, by the same code.
    """

    def __init__(self, role: Role, nodes: int | slice | Positions) -> None:
        self.role, self.ledger = role, role.ledger
        if isinstance(nodes, np.ndarray):
            firsts, counts = role.starts[nodes], role.starts[nodes + 1] - role.starts[nodes]
            self.nodes, self.starts = nodes, np.append(0, counts.cumsum())
            self.rows = role.rows[spans(firsts, counts)]
        else:
            first, stop = (nodes.start, nodes.stop) if isinstance(nodes, slice) else (nodes, nodes + 1)
            self.nodes, starts = np.arange(first, stop), role.starts[first : stop + 1]
            self.rows, self.starts = role.rows[starts[0] : starts[-1]], starts - starts[0]
        self.counts = self.starts[1:] - self.starts[:-1]
        self._last: tuple[np.ndarray, np.ndarray] | None = None
        self._window_starts: dict[float, Positions] = {}

    @unlocked_property
    def node(self) -> Positions:
        return np.repeat(np.arange(len(self.counts), dtype=np.int32), self.counts)

    @unlocked_property
    def partner(self) -> Positions:
        """A position in the whole graph, or -1 on a row from a node to itself."""
        rows, role = self.ledger.rows, self.role
        own = (self.nodes + self.ledger.preparation.graph.first).astype(np.int32).take(self.node)
        if not (role.verb or role.is_entity):
            others = self.cells(rows.source) + self.cells(rows.target) - own
        else:
            others = self.cells(rows.target if role.verb == " sent" else rows.source)
        return np.where(others == own, -1, others)

    @unlocked_property
    def new_partner(self) -> Mask:
        return self.first_seen(self.partner)

    @unlocked_property
    def partners(self) -> Figures:
        """How many each node has."""
        return self.total(self.new_partner)

    @unlocked_property
    def amount(self) -> Figures:
        assert self.ledger.amount is not None
        return self.cells(self.ledger.amount.figures)

    @unlocked_property
    def time(self) -> Figures:
        assert self.ledger.time is not None
        return self.cells(self.ledger.time)

    @unlocked_property
    def first_time(self) -> Figures:
        return self.least(self.time)

    @unlocked_property
    def last_time(self) -> Figures:
        return self.largest(self.time)

    @property
    def gap(self) -> Figures:
        """The time since the node's row before; NaN on its first."""
        return np.abs(self._steps(self.time))  # rows less than a tick apart may be in either order

    @unlocked_property
    def median_size(self) -> Figures:
        """Of each node's amounts, without their signs."""
        return self.median(np.abs(self.amount))

    def cells(self, column: np.ndarray) -> np.ndarray:
        """From a value for each row of the ledger, those of these rows.

        Those of the last column are kept, since its measures come one after another.
        """
        if self._last is None or self._last[0] is not column:
            self._last = column, column.take(self.rows)
        return self._last[1]

    def values(self, quantity: Quantity) -> Figures:
        return self.amount if quantity is self.ledger.amount else self.cells(quantity.figures)

    def window_starts(self, window: float) -> Positions:
        """The place of the node's first row that is less than `window` before each row."""
        if window not in self._window_starts:
            tick = self.ledger.windows[0] / _TICKS
            length = round(window / tick)
            steps = np.fmin(self._steps(np.rint(self.time / tick)), length).clip(min=0)
            clock = steps.astype(np.int64).cumsum()  # each node starts a whole window after the one before
            starts, close = np.arange(len(clock), dtype=np.int32), np.flatnonzero(steps < length)
            starts[close] = clock.searchsorted(clock[close] - length, side="right")  # the others are alone
            self._window_starts[window] = starts
        return self._window_starts[window]

    def around(self, at: int) -> slice:
        """The places of all rows of the node that has this one."""
        node = self.node.item(at)
        return slice(self.starts.item(node), self.starts.item(node + 1))

    def window(self, at: int, window: float) -> np.ndarray:
        """The places of the rows in the window that ends with this one."""
        return np.arange(self.window_starts(window).item(at), at + 1)

    def in_window(self, values: np.ndarray, window: float) -> np.ndarray:
        """The sum over the window that ends with each row."""
        sums = values.cumsum(dtype=np.int32 if values.dtype == bool else None)
        return sums - (sums - values).take(self.window_starts(window))

    def first_seen(self, codes: Positions) -> Mask:
        """Whether a row is the node's first with its code; never for -1."""
        keys = codes.astype(np.int64) << 32 | np.arange(len(codes))
        keys.sort()  # a node's rows with one code are now side by side, the earliest first
        ordered, places = keys >> 32, keys & (2**32 - 1)
        first = np.empty(len(codes), bool)
        first[places] = (run_starts(ordered) | run_starts(self.node.take(places))) & (ordered >= 0)
        return first

    def total(self, values: np.ndarray) -> Figures:
        if values.dtype == bool:  # a running count is twice as fast as a sum for each node
            running = np.zeros(len(values) + 1, np.int32)
            values.cumsum(dtype=np.int32, out=running[1:])
            return np.diff(running[self.starts]).astype(np.float64)
        if (blank := np.isnan(values)).any():
            values = np.where(blank, 0, values)
        return self._reduce(np.add.reduceat, values, 0)

    def known(self, values: Figures) -> Figures:
        return self.counts - self.total(missing) if (missing := np.isnan(values)).any() else self.counts * 1.0

    def mean(self, values: np.ndarray) -> Figures:
        return ratio(self.total(values), self.counts if values.dtype == bool else self.known(values))

    def largest(self, values: np.ndarray) -> Figures:
        return self._reduce(largest_of_runs, values, np.nan)

    def least(self, values: np.ndarray) -> Figures:
        return self._reduce(least_of_runs, values, np.nan)

    def median(self, sizes: Figures) -> Figures:
        """Of values that are not negative."""
        known = self.known(sizes).astype(np.int64)
        has, ordered, middle = (
            np.flatnonzero(known),
            np.sort(self._packed(sizes)),
            np.full(len(known), np.nan),
        )
        pair = ordered[self.starts[has] + [(known[has] - 1) // 2, known[has] // 2]]
        middle[has] = self._unpacked(pair).mean(axis=0)
        return middle

    def earlier_largest(self, sizes: Figures) -> Figures:
        """Of the node's rows before each, for values that are not negative; 0 if there are none."""
        largest = np.roll(self._unpacked(np.maximum.accumulate(self._packed(np.fmax(sizes, 0)))), 1)
        largest[self._firsts] = 0
        return largest

    def say_row(self, at: int) -> str:
        """Such as "amount 9,412.50 sent on 2018-04-03 12:01"."""
        ledger, row = self.ledger, self.rows[at]
        return f"{ledger.kind.amount} {ledger.say_amount(row)}{self.role.verb}{ledger.say_when(row)}"

    def say_known(self, values: Figures) -> str:
        """Such as "the 15 rows that it sent", of those that have a value."""
        return self.role.say_its(len(values) - int(np.count_nonzero(np.isnan(values))))

    def say_ending(self, at: int) -> str:
        return f", ending{when}" if (when := self.ledger.say_when(self.rows[at])) else ""

    def fact(self, text: str, places: np.ndarray | None = None) -> Fact:
        """`places` picks rows of this history, the most telling first; by default all, largest first."""
        if places is None and self.ledger.amount is not None:
            places = (-np.abs(self.amount)).argsort(kind="stable")
        return Fact(text, self.ledger.numbers[self.rows if places is None else self.rows[places]])

    @unlocked_property
    def _active(self) -> Positions:
        return np.flatnonzero(self.counts)

    @unlocked_property
    def _firsts(self) -> Positions:
        return self.starts[self._active]

    def _steps(self, values: Figures) -> Figures:
        steps = np.empty(len(values))
        np.subtract(values[1:], values[:-1], out=steps[1:])
        steps[self._firsts] = np.nan
        return steps

    def _reduce(self, how: Callable[..., np.ndarray], values: np.ndarray, empty: float) -> Figures:
        found = np.full(len(self.counts), empty, np.float64)
        found[self._active] = how(values, self._firsts)
        return found

    def _packed(self, sizes: Figures) -> NDArray[np.int64]:
        """The node in the top bits, then all that fits of the float: one key is far faster than two."""
        bits = len(self.counts).bit_length()
        packed = np.abs(sizes).view(np.int64)  # NaN loses its sign too, and so sorts last
        packed >>= bits
        packed |= self.node.astype(np.int64) << (63 - bits)
        return packed

    def _unpacked(self, packed: NDArray[np.int64]) -> Figures:
        return ((packed << len(self.counts).bit_length()) & (2**63 - 1)).view(np.float64)


def ratio(above: np.ndarray, below: np.ndarray) -> Figures:
    """NaN unless `below` is positive."""
    with np.errstate(over="ignore"):
        return above / np.where(below > 0, below, np.nan)
