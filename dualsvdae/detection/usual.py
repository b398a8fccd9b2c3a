"""What is usual for each type of node, in every feature and measure. A blank never counts as its fill."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from dualsvdae.detection.scorer import Scorer
from dualsvdae.features.signals.phrases import noun, plural
from dualsvdae.rows import UNTYPED, Floats, Matrix, Positions, dense

T = TypeVar("T")

PEERS = 10_000  # of each type, from whom the usual is taken
CLOSE_PEERS = 2_000  # of them, from whom correlations and the neighbours' means are taken
TAIL = 0.05  # on each side of the usual range
ECHO = 0.85  # two figures whose ranks correlate more than this say the same
COMPANION = 0.5  # and from this, one column says enough of another to judge it by
MOST_COMPARED = 400  # columns, among which a companion is looked for
FEWEST_ALIKE = 20  # peers, by whom a value is judged given its companion
FEWEST = 3  # nodes of a type, or they are compared with all nodes


class Range(NamedTuple):
    """Where nine in ten lie; both ends are NaN if nothing is known."""

    low: float
    high: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Range":
        """The ends are values that occur, rounded inwards, so that the extremes of a few lie outside."""
        known = np.sort(values[~np.isnan(values)])
        if len(known) < FEWEST:
            return cls(np.nan, np.nan)
        beyond = int(np.ceil(TAIL * (len(known) - 1)))
        return cls(known.item(beyond), known.item(-1 - beyond))


def _kept(method: Callable[..., T]) -> Callable[..., T]:
    """As `functools.cache`, which would keep the whole graph alive."""

    def remembered(self: "Usual", *arguments: int) -> T:
        if (key := (method, *arguments)) not in self._answers:
            self._answers[key] = method(self, *arguments)
        return self._answers[key]

    return remembered


class Usual:
    """A figure is a feature, by its place, or a measure, by its place after the features.

    Everything that needs another rank is asked in `__init__` or `neighbour_means`.
    """

    def __init__(self, scorer: Scorer) -> None:
        preparation = scorer.preparation
        self.graph, self.topology, self.features = (
            preparation.graph,
            preparation.topology,
            preparation.features,
        )
        self.columns, self.measures = preparation.columns, list(scorer.measures.values())
        # The measures that speak for themselves, without labels; and the degree, as all graphs have it.
        numbered = enumerate(self.measures, len(self.columns))
        self.plain = {x.name: at for at, x in numbered if not x.context or x.name == "neighbours"}
        self.types = self.graph.node_types.codes
        self._blank, self._blank_place = _blanks(scorer)
        self._fills = (
            np.zeros(len(self.columns)) if not self._blank_place.any() else np.array(scorer.encoder.fills)
        )

        codes, random = np.concatenate(self.topology.gather(self.types)), np.random.default_rng(0)
        groups = [np.flatnonzero(codes == code) for code in np.arange(len(self.graph.node_types.categories))]
        named = zip(self.graph.node_types.categories, groups, strict=True)
        # For each type, such as "users"; "nodes" for those that have no type, or too few peers of it.
        self.whose = [plural(noun(name) if len(group) >= FEWEST else UNTYPED) for name, group in named]
        groups = [group if len(group) >= FEWEST else np.arange(len(codes)) for group in groups]
        self._samples = [
            self._sample(np.sort(random.choice(x, min(len(x), PEERS), replace=False))) for x in groups
        ]
        self._answers: dict[tuple[object, ...], Any] = {}

    def name(self, figure: int) -> str:
        return (
            self.columns[figure] if figure < len(self.columns) else self.measures[figure - len(self.columns)]
        ).name

    def cells(self, nodes: Positions) -> Floats:
        """(n, D) for nodes held here; NaN where the user's cell is blank."""
        return np.where(
            self._blank[nodes][:, self._blank_place], np.float32(np.nan), dense(self.features[nodes])
        )

    def values(self, figure: int, nodes: Positions) -> Floats:
        """For nodes held here; NaN where it is missing or does not apply."""
        if figure >= len(self.columns):
            return self.measures[figure - len(self.columns)].values[nodes]
        cells = (
            self.features[nodes, figure]
            if isinstance(self.features, np.ndarray)
            else self.features[nodes][:, [figure]].toarray().ravel()
        )
        return np.where(self._blank[nodes, self._blank_place[figure]], np.float32(np.nan), cells)

    def sample(self, figure: int, code: int) -> Floats:
        """As `values`, for the peers of this type."""
        found = self._samples[code]
        if figure >= len(self.columns):
            return found.measures[figure - len(self.columns)]
        return np.where(
            found.blank[:, self._blank_place[figure]], np.float32(np.nan), _column(found.features, figure)
        )

    @_kept
    def range(self, figure: int, code: int) -> Range:
        return Range.of(self.sample(figure, code))

    def as_far_out(self, figure: int, code: int, value: float) -> int:
        """How many peers lie at this value or beyond it, on the side that has fewer."""
        values, below = self._tally(figure, code)
        from_here, up_to = values.searchsorted(value), values.searchsorted(value, "right")
        return min(below.item(-1) - below.item(from_here), below.item(up_to))

    @_kept
    def range_around(self, column: int, code: int) -> Range:
        """Of the mean of a node's neighbours."""
        sums, known = self._samples[code].around
        return Range.of(self._mean(_column(sums, column), known, column))

    def range_of_degree(self, code: int) -> Range:
        return self._samples[code].degrees

    def range_given(self, column: int, code: int, cells: Floats) -> tuple[int, Range, Range] | None:
        """For a node with these cells: the column that goes most closely with this one, the span of the tenth
        of its peers that are nearest to the node in that, and what is usual for them in this one.
        """
        other = self._companion(column, code)
        if other is None or np.isnan(cells[other]):
            return None
        given = self.sample(other, code)
        order = self._order(other, code)
        size = max(len(order) // 10, FEWEST_ALIKE)
        start = max(min(given[order].searchsorted(cells[other]) - size // 2, len(order) - size), 0)
        span = Range(*given[order[start : start + size][[0, -1]]].tolist())
        return other, span, Range.of(self.sample(column, code)[(given >= span.low) & (given <= span.high)])

    def echoes(self, first: int, second: int, code: int) -> bool:
        """Whether two figures say the same of this type, as rows out and partners out often do."""
        if max(first, second) < len(self.columns):
            one, other = self.columns[first], self.columns[second]
            if not (one.from_edges and other.from_edges):  # the user's own columns are each a fact
                return first == second or (one.kind == "category" and one.column == other.column)
        return first == second or self._correlation(first, second, code) > ECHO

    def neighbour_means(self, nodes: Positions) -> np.ndarray:
        """(n, D) for nodes held here; NaN where no neighbour has the cell filled."""
        sums, known = self._around(self.topology.adjacency[nodes])
        if known.shape[1] == 1:  # no column has blanks
            return dense(sums) / np.where(known > 0, known, np.nan)
        return self._mean(dense(sums), known, slice(None))

    @_kept
    def _companion(self, column: int, code: int) -> int | None:
        own = [at for at, x in enumerate(self.columns) if x.kind in ("number", "date") and not x.from_edges]
        if column not in own or len(own) > MOST_COMPARED:
            return None
        closest = max(
            ((self._correlation(column, x, code), x) for x in own if x != column), default=(0, None)
        )
        return closest[1] if closest[0] > COMPANION else None

    @_kept
    def _tally(self, figure: int, code: int) -> tuple[np.ndarray, np.ndarray]:
        """The peers' distinct values, and how many peers lie below each, and then in all."""
        sample = self.sample(figure, code)
        values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        return values.astype(np.float64), np.append(0, counts.cumsum())

    @_kept
    def _order(self, figure: int, code: int) -> Positions:
        """Of the peers that have a value."""
        sample = self.sample(figure, code)
        return sample.argsort()[: (~np.isnan(sample)).sum()]

    @_kept
    def _ranks(self, figure: int, code: int) -> np.ndarray:
        """To the powers 0, 1 and 2, in three rows; 0 in all for a peer that has no value."""
        sample = self.sample(figure, code)
        ranks = pd.Series(sample[:: len(sample) // CLOSE_PEERS + 1]).rank().fillna(0).to_numpy(np.float64)
        return np.stack([ranks > 0, ranks, ranks * ranks])

    @_kept
    def _correlation(self, first: int, second: int, code: int) -> float:
        """Of their ranks, without its sign, among the peers that have both."""
        sums = self._ranks(first, code) @ self._ranks(second, code).T
        (n, y, yy), (x, xy, _), (xx, _, _) = sums.tolist()
        spread = (n * xx - x * x) * (n * yy - y * y)
        return abs(n * xy - x * y) / spread**0.5 if n >= FEWEST and spread > 0 else 0.0

    def _around(self, links: sparse.csr_array) -> tuple[Matrix, np.ndarray]:
        """The neighbours' sum of each feature, and how many of them fill each column of `_blank`."""
        others, places = np.unique(links.indices, return_inverse=True)
        links = sparse.csr_array(
            (np.ones(len(places)), places, links.indptr), shape=(links.shape[0], len(others))
        )
        sums = links @ self.topology.lookup(self.features, others)
        return sums, links @ ~self.topology.lookup(self._blank, others)

    def _mean(self, sums: np.ndarray, known: np.ndarray, columns: int | slice) -> np.ndarray:
        filled = known[:, self._blank_place[columns]]
        everyone = known[:, :1] if isinstance(columns, slice) else known[:, 0]
        fills = (everyone - filled) * self._fills[columns].astype(np.float32)
        return (sums - fills) / np.where(filled > 0, filled, np.nan)

    def _sample(self, nodes: Positions) -> "_Sample":
        topology = self.topology
        here = nodes[(nodes >= topology.first) & (nodes < topology.first + len(self.types))] - topology.first
        measures = np.array([one.values[here] for one in self.measures], np.float32).reshape(
            len(self.measures), len(here)
        )
        sums, known = self._around(
            topology.lookup(topology.adjacency, nodes[:: len(nodes) // CLOSE_PEERS + 1])
        )
        return _Sample(
            features=_by_column(topology.lookup(self.features, nodes)),
            blank=topology.lookup(self._blank, nodes),
            measures=np.hstack(topology.gather(measures)),
            degrees=Range.of(topology.lookup(topology.degrees, nodes)),
            around=(_by_column(sums), known),
        )


class _Sample(NamedTuple):
    features: np.ndarray | sparse.csc_array
    blank: np.ndarray
    measures: Floats  # (measures, peers)
    degrees: Range
    around: tuple[np.ndarray | sparse.csc_array, np.ndarray]


def _blanks(scorer: Scorer) -> tuple[np.ndarray, Positions]:
    """Where each of the user's columns is blank, and each feature's place there; 0 if it has no blanks."""
    graph, encoder, topology = scorer.preparation.graph, scorer.encoder, scorer.preparation.topology
    if not encoder.columns:  # the features stand in for attributes, and come from the edges
        return np.zeros((len(graph.ids), 1), bool), np.zeros(len(scorer.preparation.columns), int)
    given = (
        np.empty(0)
        if graph.matrix is None
        else graph.matrix.data
        if sparse.issparse(graph.matrix)
        else graph.matrix
    )
    gaps = any(
        topology.gather(not np.isfinite(given).all())
    )  # if none, a wide matrix needs no look at each column
    sources = [x.column if at >= encoder.ready and x.column else at for at, x in enumerate(encoder.columns)]
    features = {source: at for at, source in enumerate(sources) if at >= encoder.ready or gaps}
    blanks = {source: encoder.missing(graph, at) for source, at in features.items()}
    anywhere = np.any(topology.gather(np.array([x.any() for x in blanks.values()], bool)), axis=0)
    kept = [source for source, some in zip(blanks, anywhere, strict=True) if some]
    places = {source: at for at, source in enumerate(kept, 1)}
    table = np.column_stack([np.zeros(len(graph.ids), bool), *(blanks[source] for source in kept)])
    return table, np.array([places.get(source, 0) for source in sources])


def _by_column(matrix: Matrix) -> np.ndarray | sparse.csc_array:
    return sparse.csc_array(matrix) if sparse.issparse(matrix) else np.asfortranarray(matrix)


def _column(matrix: np.ndarray | sparse.csc_array, column: int) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        return matrix[:, column]
    values, stored = np.zeros(matrix.shape[0], matrix.dtype), slice(*matrix.indptr[column : column + 2])
    values[matrix.indices[stored]] = matrix.data[stored]
    return values
