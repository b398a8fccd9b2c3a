"""Edge rows summarised for each node: counts, sums, spread, reciprocity and burstiness.

Every figure of a node depends only on the rows that touch it, so any share of the nodes can be summarised
from just those rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from dualsvdae.rows import EdgeKind, EdgeRows, Feature, Figures, GraphPart, Positions
from dualsvdae.threads import in_threads

Sides = dict[str, list[Positions]]  # the ends of the rows that count for " out" and " in", or for ""
Summaries = Iterator[tuple[str, str, Figures]]  # each feature's name, its currency or "", and its values

LARGEST = float(np.finfo(np.float32).max)  # of a feature; an amount is cut to it too, so its square is finite
_TICK_BITS = 36  # a time as a share of the whole period; the other 27 bits hold the node


@dataclass(frozen=True)
class DistinctPairs:
    """The distinct (source, target) pairs without self-loops, each stored as low < high."""

    low: Positions
    high: Positions
    upward: NDArray[np.bool_]  # the source is `low`
    mutual: NDArray[np.bool_]  # the pair before this one is its reverse
    self_loop_rows: int


def distinct_pairs(source: Positions, target: Positions) -> DistinctPairs:
    packed = np.minimum(source, target).astype(np.int64)
    packed <<= 31
    packed |= np.maximum(source, target)
    packed <<= 1
    packed |= source < target
    loops = source == target
    packed[loops] = -1
    packed.sort()
    packed = packed[(count := int(loops.sum())) :]
    packed = packed[run_starts(packed)]
    upward = (packed.astype(np.uint8) & 1).view(bool)
    packed >>= 1
    mutual, high = ~run_starts(packed), packed.astype(np.int32) & (2**31 - 1)
    packed >>= 31
    return DistinctPairs(packed.astype(np.int32), high, upward, mutual, count)


def spans(starts: Positions, lengths: Positions) -> Positions:
    """The places of these runs, one run after the other."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


def run_starts(ordered: np.ndarray) -> NDArray[np.bool_]:
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def largest_of_runs(values: np.ndarray, starts: Positions) -> np.ndarray:
    """`np.fmax.reduceat`, which takes three times as long where NaNs lie about."""
    found = np.maximum.reduceat(np.fmax(values, -np.inf), starts)
    return np.where(found > -np.inf, found, np.nan)


def least_of_runs(values: np.ndarray, starts: Positions) -> np.ndarray:
    return -largest_of_runs(-values, starts)


def summarise_edges(graph: GraphPart) -> dict[Feature, Figures]:
    """Each feature's value for each node held.

    With several kinds of edge, a name ends with the kind. With a currency column, each currency has its own
    features of the amount, which are NaN for a node that has no amount in it.
    """
    found: dict[Feature, Figures] = {}
    if graph.edge_rows is not None and any(kind.summarised for kind in graph.edge_rows.kinds):
        for kind, _, rows in graph.edge_rows.by_kind():
            if kind.summarised:
                suffix = f" ({kind.name})" if len(graph.edge_rows.kinds) > 1 else ""
                for name, currency, values in _summarise(graph, kind, rows):
                    found[Feature(name + suffix, level=currency, from_edges=True)] = values[:-1]
    return found


def held(graph: GraphPart, nodes: Positions) -> Positions:
    """The places of these nodes among those held. All others share one further place, `len(graph.ids)`."""
    if len(graph.ids) == graph.adjacency.shape[1]:
        return nodes
    places = nodes - graph.first
    return np.where((places >= 0) & (places < len(graph.ids)), places, len(graph.ids))


def _summarise(graph: GraphPart, kind: EdgeKind, rows: EdgeRows) -> Summaries:
    source, target, nodes = held(graph, rows.source), held(graph, rows.target), len(graph.ids) + 1
    sides = {" out": [source], " in": [target]} if kind.directed else {"": [source, target]}
    subjects = (
        _times(kind, rows, source, target, nodes),  # the slowest starts first
        _counts(graph, kind, rows, sides, nodes),
        _money(kind, rows, sides, nodes),
    )
    times, counts, money = in_threads(list, subjects)
    return chain(counts, money, times)


def _counts(graph: GraphPart, kind: EdgeKind, rows: EdgeRows, sides: Sides, nodes: int) -> Summaries:
    for side, ends in sides.items():
        yield f"edge rows{side}", "", _tally(ends, nodes)
    if kind.directed:
        pairs = distinct_pairs(rows.source, rows.target)
        low, high = held(graph, pairs.low), held(graph, pairs.high)
        yield "partners out", "", (sent := _tally([np.where(pairs.upward, low, high)], nodes))
        yield "partners in", "", (received := _tally([np.where(pairs.upward, high, low)], nodes))
        mutual = _tally([low[pairs.mutual], high[pairs.mutual]], nodes)
        yield "reciprocity", "", mutual / np.maximum(sent + received - mutual, 1)  # share of partners


def _money(kind: EdgeKind, rows: EdgeRows, sides: Sides, nodes: int) -> Summaries:
    if not kind.amount or rows.amount is None:
        return
    known = ~np.isnan(rows.amount)
    if not kind.currency or rows.currency is None:
        figures = _amounts(kind.amount, rows.amount, slice(None) if known.all() else known, sides, nodes)
        yield from ((name, "", values) for name, values in figures.items())
        return
    for code in np.flatnonzero(np.bincount(rows.currency.codes[known] + 1)) - 1:
        currency = str(rows.currency.categories[code]) if code >= 0 else "no currency"
        some = np.flatnonzero(known & (rows.currency.codes == code))
        unused = _tally([end[some] for end in chain(*sides.values())], nodes) == 0
        figures = _amounts(f"{kind.amount} [{currency}]", rows.amount, some, sides, nodes)
        yield from ((name, currency, np.where(unused, np.nan, x)) for name, x in figures.items())


def _times(kind: EdgeKind, rows: EdgeRows, source: Positions, target: Positions, nodes: int) -> Summaries:
    if kind.time and rows.time is not None:
        span, bursts = _rhythm(source, target, rows.time, nodes)
        yield from (("active span", "", span), ("burstiness", "", bursts))


def _amounts(
    name: str, amount: Figures, rows: np.ndarray | slice, sides: Sides, nodes: int
) -> dict[str, Figures]:
    found, amount = {}, amount[rows].clip(-LARGEST, LARGEST)
    count, total, squares = np.zeros((3, nodes))
    for side, ends in sides.items():
        ends = [end[rows] for end in ends]
        counts = _tally(ends, nodes)
        sums = found[f"total {name}{side}"] = _tally(ends, nodes, amount)
        found[f"mean {name}{side}"] = sums / np.maximum(counts, 1)
        count, total, squares = count + counts, total + sums, squares + _tally(ends, nodes, amount**2)
    return found | {f"spread of {name}": deviation_of(count, total, squares)}


def _tally(ends: list[Positions], nodes: int, weights: Figures | None = None) -> Figures:
    sums = np.zeros(nodes, np.int32 if weights is None else np.float64)
    for end in ends:  # np.bincount would copy each end to 64 bits first
        np.add.at(sums, end, np.int32(1) if weights is None else weights)
    return sums.astype(np.float64, copy=False)


def deviation_of(count: Figures, total: Figures, squares: Figures) -> Figures:
    count = np.maximum(count, 1)
    variance = squares / count - (total / count) ** 2
    return np.sqrt(np.where(variance > 1e-12 * squares / count, variance, 0))  # below that is rounding


def _rhythm(source: Positions, target: Positions, time: Figures, nodes: int) -> tuple[Figures, Figures]:
    """The time from a node's first row to its last, and its burstiness, or 0 with fewer than three rows."""
    if (missing := np.isnan(time)).any():
        source, target, time = source[~missing], target[~missing], time[~missing]
    span, squares = np.zeros(nodes), np.zeros(nodes)
    if not len(time) or not (period := np.ptp(time)):
        return span, squares
    tick = period / (2**_TICK_BITS - 1)
    # One sort of node and time packed together is several times faster than sorting by two keys.
    ticks, events = np.rint((time - time.min()) / tick).astype(np.int64), np.empty(2 * len(time), np.int64)
    for half, end in zip(np.split(events, 2), (source, target), strict=True):
        np.left_shift(end, _TICK_BITS, out=half, dtype=np.int64)
        half |= ticks
    events.sort()
    bounds = np.append(0, _tally([source, target], nodes).cumsum()).astype(np.int64)
    active = np.flatnonzero(np.diff(bounds))
    first, last = bounds[active], bounds[active + 1] - 1
    gaps = np.zeros(len(events), np.float64)
    np.subtract(events[1:], events[:-1], out=gaps[:-1])
    gaps[last] = 0
    span[active], squares[active] = (
        events[last] - events[first],
        np.add.reduceat(np.square(gaps, out=gaps), first),
    )
    return span * tick, np.nan_to_num(burstiness(np.diff(bounds) - 1.0, span, squares))


def burstiness(gaps: Figures, span: Figures, squares: Figures) -> Figures:
    """(σ − μ) / (σ + μ) of the gaps between a node's rows, from their count, sum and sum of squares.

    That is the burstiness of Goh and Barabási: −1 for clockwork, about 0 for chance, towards 1 for bursts.
    It is NaN for fewer than two gaps.
    """
    mean, deviation = span / np.maximum(gaps, 1), deviation_of(gaps, span, squares)
    return (deviation - mean) / np.where((gaps > 1) & (span > 0), deviation + mean, np.nan)
