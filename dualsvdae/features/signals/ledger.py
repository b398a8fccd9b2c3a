"""The rows of one kind of edge, with the yardsticks that the data itself gives: windows and usual amounts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.phrases import duration, exact, moment
from dualsvdae.features.summaries import LARGEST, held
from dualsvdae.rows import EdgeKind, EdgeRows, Figures, Positions
from dualsvdae.threads import in_threads, slices

SAMPLED_ROWS = 200_000
# Lengths of time that people think in: days for dates, and otherwise the user's steps.
DATED_WINDOWS = np.array([1 / 1440, 1 / 24, 1, 7, 30, 365])
STEP_WINDOWS = np.array([step * 100.0**power for power in range(-3, 10) for step in (1, 5, 20)])


@dataclass(frozen=True, eq=False)
class Quantity:
    """A column of numbers. Among several currencies, each counts in multiples of its own median."""

    name: str
    cells: Figures
    currency: pd.Categorical | None = None
    divisors: Figures | None = None  # by currency code; the last is for a blank
    unit: str = ""  # "times" among several currencies

    @cached_property
    def figures(self) -> Figures:
        """What the measures count. These are the cells themselves, unless they must be scaled or cut."""
        values = self.cells
        if self.currency is not None and self.divisors is not None:
            values = values / self.divisors[self.currency.codes]
        return values.clip(-LARGEST, LARGEST) if (np.abs(values) > LARGEST).any() else values


class Ledger:
    """Every rank must ask for the same things in the same order, since some answers come from all of them."""

    def __init__(self, preparation: Preparation, kind: EdgeKind, numbers: Positions, rows: EdgeRows) -> None:
        self.preparation, self.kind, self.rows = preparation, kind, rows
        self.numbers = numbers  # of these rows in the graph's `edge_rows`
        self.suffix = "" if rows is preparation.graph.edge_rows else f" ({kind.name})"  # ends each name
        self.time = rows.time if kind.time else None
        self.currency = rows.currency if kind.currency else None
        self.amount = (
            self.quantity(kind.amount, rows.amount) if kind.amount and rows.amount is not None else None
        )
        self.unit_of_length = "days" if kind.dated else "steps"
        self.start, self.end = self._period()
        # A short and a long one, or none without a time.
        self.windows: list[float] = self.remembered("windows", self._choose_windows)

    def remembered(self, name: str, estimate: Callable[[], Any]) -> Any:
        """A statistic of this kind of edge in the graph that was fitted."""
        return self.preparation.remembered(name + self.suffix, estimate)

    def sample(self, values: Any) -> np.ndarray:
        """The values, given for each row, of a sample that is the same however the ranks share the rows."""
        return np.concatenate(self.preparation.topology.gather(np.asarray(values[self._sampled])))

    @property
    def counted_here(self) -> np.ndarray:
        """Two ranks may hold a row. It counts on that of its source."""
        graph = self.preparation.graph
        return held(graph, self.rows.source) < len(graph.ids)

    def quantity(self, name: str, cells: Figures) -> Quantity:
        if self.currency is None:
            return Quantity(name, cells)
        sizes, currencies = pd.Series(np.abs(self.sample(cells))), pd.Series(self.sample(self.currency))
        today = sizes[sizes > 0].groupby(currencies.fillna("").astype(str)).median().to_dict()
        fitted = self.remembered(f"usual {name}", lambda: today)
        usual = pd.Series(today | fitted, dtype=float).reindex([*map(str, self.currency.categories), ""])
        if len(fitted) == 1:  # it keeps its own units, and a currency that comes later is scaled to it
            return Quantity(name, cells, self.currency, usual.to_numpy() / next(iter(fitted.values())))
        return Quantity(name, cells, self.currency, usual.to_numpy(), "times")

    def say_currency(self, row: int) -> str:
        """With a space in front, or empty."""
        return "" if self.currency is None or pd.isna(name := self.currency[row]) else f" {name}"

    def say_amount(self, row: int) -> str:
        """Such as "9,412.50 GBP"."""
        assert self.amount is not None
        return exact(self.amount.cells.item(row)) + self.say_currency(row)

    def say_when(self, row: int) -> str:
        """Such as " on 2018-04-03 12:01", or empty."""
        if self.time is None or math.isnan(time := self.time.item(row)):
            return ""
        return f" {'on' if self.kind.dated else 'at'} {moment(time, self.kind.dated)}"

    def say_length(self, length: float) -> str:
        return duration(length, self.kind.dated)

    @cached_property
    def _sampled(self) -> Positions:
        here = self.counted_here
        if (stride := sum(self.preparation.topology.gather(int(here.sum()))) // SAMPLED_ROWS + 1) > 1:

            def chosen(part: slice) -> np.ndarray:
                pairs = self.rows.source[part].astype(np.int64) << 32 | self.rows.target[part]
                mixed = pairs if self.time is None else pairs ^ self.time[part].view(np.int64)
                return pd.util.hash_array(mixed) < 2**64 // stride

            here &= np.concatenate(in_threads(chosen, slices(len(here), 2**17)))
        return np.flatnonzero(here)

    def _period(self) -> tuple[float, float]:
        """The first and the last time, apart from strays such as a year 9999 that stands for "unknown"."""
        if self.time is None or not len(times := (times := self.sample(self.time))[np.isfinite(times)]):
            return np.nan, np.nan
        low, high = np.quantile(times, [0.01, 0.99], method="nearest")
        near = (self.time >= 2 * low - high) & (self.time <= 2 * high - low)
        ends = self.time.min(where=near, initial=low), self.time.max(where=near, initial=high)
        starts, stops = zip(*self.preparation.topology.gather(ends), strict=True)
        return float(min(starts)), float(max(stops))

    def _choose_windows(self) -> list[float]:
        """The long one is the longest that fits four times in the period, so that it can be compared."""
        if not self.end > self.start:
            return []
        ladder = DATED_WINDOWS if self.kind.dated else STEP_WINDOWS
        assert self.time is not None
        finest = np.nanmin(np.diff(np.unique(self.sample(self.time))), initial=self.end - self.start)
        ladder = ladder[min(ladder.searchsorted(finest * 0.999), len(ladder) - 2) :]
        long = max(int((ladder <= (self.end - self.start) / 4).sum()) - 1, 1)
        return ladder[long - 1 : long + 1].tolist()


def ledgers(preparation: Preparation) -> list[Ledger]:
    """One for each kind of edge that says more than the adjacency does. For `preparation.shared`."""
    rows = preparation.graph.edge_rows
    if rows is None:
        return []
    return [
        Ledger(preparation, kind, numbers, some)
        for kind, numbers, some in rows.by_kind()
        if kind.summarised or kind.entities or kind.columns or len(rows.kinds) > 1
    ]


class Reach:
    """Brings a figure of every node that is next to one held here, or on a row with it, from its rank."""

    def __init__(self, preparation: Preparation) -> None:
        graph, self._topology, self._nodes = preparation.graph, preparation.topology, None
        if len(graph.ids) < graph.adjacency.shape[1]:
            nodes = [graph.adjacency.indices]
            if (rows := graph.edge_rows) is not None:
                nodes += [rows.source, rows.target, *rows.entities.values()]
            self._nodes = np.unique(np.concatenate(nodes).clip(min=0))

    def fetch(self, values: np.ndarray) -> np.ndarray:
        """From a value for each node held, a table in which `places` finds the nodes within reach."""
        return values if self._nodes is None else self._topology.lookup(values, self._nodes)

    def places(self, nodes: Positions) -> Positions:
        return nodes if self._nodes is None else self._nodes.searchsorted(nodes)
