"""A graph's columns to the attribute matrix. Fitted once, and saved with the model."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from dualsvdae.errors import GraphInputError
from dualsvdae.features import levels
from dualsvdae.features.summaries import summarise_edges
from dualsvdae.memory import check_memory
from dualsvdae.rows import Feature, Figures, Floats, GraphPart, Matrix, Positions, dense, is_sparse
from dualsvdae.schema import ColumnKind


class _Entries(NamedTuple):
    """One feature's values in `rows`, and zero elsewhere."""

    rows: Positions | slice
    values: Floats


@dataclass(frozen=True)
class Encoder:
    """Features come from a ready-made matrix, then from the node columns, then from the edge rows."""

    columns: tuple[Feature, ...]
    fills: tuple[float, ...]  # for a missing number, date or flag; a missing category or text is all zeros
    lists: tuple[str, ...] = ()  # the columns whose words are the items of a list
    ready: int = 0  # so many of the first features come from the matrix
    blanks: tuple[str, ...] = ()  # text that counts as a missing cell, where the rows still have it as typed

    @classmethod
    def fit(cls, graph: GraphPart, summaries: Mapping[Feature, Figures] | None = None) -> Self:
        """`summaries` stand in for those of the graph's edge rows, where the graph is only a sample."""
        summaries = graph.remember(summarise_edges) if summaries is None else summaries
        found = list(zip(graph.matrix_columns, _matrix_fills(graph.matrix), strict=True))
        for name, kind in graph.node_columns.items():
            assert graph.node_rows is not None
            found += _fit_column(name, kind, graph.node_rows[name])
        found += [(feature, _median(x)) for feature, x in summaries.items()]
        excluded, kept = {name.casefold() for name in graph.excluded}, {}
        for feature, fill in found:
            name, copy = feature.name, 1
            while name in kept:
                name = f"{feature.name} ({(copy := copy + 1)})"
            if name.casefold() not in excluded:
                kept[name] = replace(feature, name=name), fill
        lists = tuple(name for name, kind in graph.node_columns.items() if kind == "list")
        ready = sum(feature.name in kept for feature in graph.matrix_columns)
        return cls(tuple(x for x, _ in kept.values()), tuple(x for _, x in kept.values()), lists, ready)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        columns = tuple(Feature(**x) for x in saved["columns"])
        return cls(
            columns, tuple(saved["fills"]), tuple(saved["lists"]), saved["ready"], tuple(saved["blanks"])
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def without(self, node_columns: Collection[str]) -> Self:
        kept = [
            at for at, one in enumerate(self.columns) if at < self.ready or one.column not in node_columns
        ]
        return replace(
            self, columns=tuple(self.columns[at] for at in kept), fills=tuple(self.fills[at] for at in kept)
        )

    def transform(self, graph: GraphPart) -> Matrix:
        """(nodes, features), finite, and sparse if it is wide and mostly zero."""
        self._check(graph)
        rest = _assemble(list(self._entries(graph)), len(graph.ids))
        if not self.ready:
            return rest
        assert graph.matrix is not None
        place = {feature.name: at for at, feature in enumerate(graph.matrix_columns)}
        wanted = [place[feature.name] for feature in self.columns[: self.ready]]
        matrix = graph.matrix if wanted == list(range(len(place))) else graph.matrix[:, wanted]
        matrix = _filled(matrix, np.array(self.fills[: self.ready], np.float32))
        if not rest.shape[1]:
            return matrix
        if isinstance(matrix, np.ndarray) and isinstance(rest, np.ndarray):
            return np.hstack([matrix, rest])
        return sparse.hstack([sparse.csr_array(matrix), sparse.csr_array(rest)], "csr")

    def missing(self, graph: GraphPart, column: int) -> np.ndarray:
        """For each node, whether this feature is only the fill of a blank cell."""
        feature = self.columns[column]
        if column < self.ready:
            assert graph.matrix is not None
            return ~np.isfinite(dense(graph.matrix[:, [graph.matrix_columns.index(feature)]]).ravel())
        if feature.from_edges:
            return np.isnan(_summary(graph, feature))
        return self._cells(graph, feature).isna().to_numpy()

    def describe_unused(self, graph: GraphPart) -> tuple[str, ...]:
        """Notes on the columns and categories that were not there at the fit."""
        sources = {_source(feature) for feature in self.columns}
        fitted = {feature.name.casefold() for feature in self.columns}
        new = [x for x in Encoder.fit(graph).columns if x.name.casefold() not in fitted]
        columns = list(dict.fromkeys(_source(x) for x in new if _source(x) not in sources))
        pooled = {x.column for x in self.columns if x.level == levels.OTHER}
        values = [x.name for x in new if x.kind == "category" and x.column in sources - pooled]
        return tuple(
            f"The columns differ: the detector ignores {len(found)} new {what}: {_some(found)}."
            for what, found in (("column(s)", columns), ("value(s) of categories", values))
            if found
        )

    def _check(self, graph: GraphPart) -> None:
        frame = pd.DataFrame() if graph.node_rows is None else graph.node_rows
        ready, summaries = {x.name for x in graph.matrix_columns}, list(graph.remember(summarise_edges))

        def present(feature: Feature) -> bool:
            if feature.from_edges:  # the rows of one currency may be absent
                return bool(feature.level) or _summary_of(feature, summaries) is not None
            if feature.column not in frame:
                return False
            cells = frame[feature.column]
            wanted = "M" if feature.kind == "date" else "biuf"
            return bool(feature.level) or cells.dtype.kind in wanted or cells.isna().all()

        absent = [x for x in self.columns[: self.ready] if x.name not in ready]
        absent += [x for x in self.columns[self.ready :] if not present(x)]
        if missing := list(dict.fromkeys(map(_source, absent))):
            raise GraphInputError(
                f"The columns differ: this graph lacks {len(missing)} that the detector was fitted on, or "
                f"holds another kind of value in them ({_some(missing)}). Add or correct them and read the "
                "files with the model's schema, or train a new detector on this graph."
            )

    def _cells(self, graph: GraphPart, feature: Feature) -> pd.Series:
        assert graph.node_rows is not None
        cells = graph.node_rows[feature.column]
        return cells.mask(cells.isin(self.blanks)) if self.blanks and feature.level else cells

    def _entries(self, graph: GraphPart) -> Iterator[_Entries]:
        rest = list(zip(self.columns, self.fills, strict=True))[self.ready :]
        for column, group in groupby(rest, lambda one: one[0].column):
            features, fills = zip(*group, strict=True)
            if not column:
                yield from map(_from_figures, (_summary(graph, x) for x in features), fills)
                continue
            cells, names = self._cells(graph, features[0]), [feature.level for feature in features]
            if features[0].kind == "category":
                yield from _from_codes(np.arange(len(cells)), levels.level_codes(cells, names), len(names))
            elif features[0].kind == "word":
                yield from _from_codes(*levels.word_codes(cells, names, column in self.lists), len(names))
            else:
                yield _from_figures(figures(cells), fills[0])


def figures(cells: pd.Series) -> Figures:
    """A column of numbers, flags or dates, the last in days since 1970."""
    if cells.dtype.kind == "M":
        return (cells.to_numpy() - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
    return cells.to_numpy(np.float64, na_value=np.nan)


def _summary(graph: GraphPart, feature: Feature) -> Figures:
    summaries = graph.remember(summarise_edges)
    found = _summary_of(feature, list(summaries))
    return summaries[found] if found else np.full(len(graph.ids), np.nan)


def _source(feature: Feature) -> str:
    """The user's column that a feature stands for."""
    return feature.column or feature.name


def _summary_of(feature: Feature, summaries: list[Feature]) -> Feature | None:
    """Its name has a number after it if a node column took the name first."""
    return next((x for x in summaries if x.name in (feature.name, feature.name.rpartition(" (")[0])), None)


def _fit_column(name: str, kind: ColumnKind, cells: pd.Series) -> list[tuple[Feature, float]]:
    if kind == "category":
        return [(Feature(f"{name} = {x}", "category", name, x), 0.0) for x in levels.fit_levels(cells)]
    if kind == "list" or kind == "text":
        return [
            (Feature(f"{name}: {x}", "word", name, x), 0.0) for x in levels.fit_words(cells, kind == "list")
        ]
    typical = _median(values := figures(cells))
    if kind == "number" and (values == 1).any() and ((values == 0) | (values == 1) | np.isnan(values)).all():
        kind = "flag"
    return [(Feature(name, kind, name), float(typical > 0.5) if kind == "flag" else typical)]


def _median(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return (
        float(np.median(known[:: 1 + len(known) // levels.JUDGED]).clip(-3e38, 3e38)) if len(known) else 0.0
    )


def _matrix_fills(matrix: Matrix | None) -> list[float]:
    if matrix is None:
        return []
    if isinstance(matrix, np.ndarray):
        return [_median(column) for column in matrix[:: 1 + len(matrix) // levels.JUDGED].T]
    return [0.0] * matrix.shape[1]


def _filled(matrix: Matrix, fills: Floats) -> Matrix:
    if np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        return matrix
    if isinstance(matrix, np.ndarray):
        return np.where(np.isfinite(matrix), matrix, fills)
    values = np.where(np.isfinite(matrix.data), matrix.data, fills[matrix.indices])
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _from_figures(values: Figures, fill: float) -> _Entries:
    largest = np.finfo(np.float32).max
    filled = values.clip(-largest, largest).astype(np.float32)
    filled[np.isnan(filled)] = fill
    if np.count_nonzero(filled) > 0.2 * len(filled):
        return _Entries(slice(None), filled)
    return _Entries(rows := np.flatnonzero(filled), filled[rows])


def _from_codes(rows: Positions, codes: Positions, count: int) -> Iterator[_Entries]:
    """For each of `count` codes, how often each row has it. Code -1 is none."""
    order = np.argsort(codes.astype(np.int16), kind="stable")
    for group in np.split(rows[order], np.searchsorted(codes[order], np.arange(count)))[1:]:
        starts = np.flatnonzero(np.diff(group, prepend=-1))
        yield _Entries(group[starts], np.diff(starts, append=len(group)).astype(np.float32))


def _assemble(columns: list[_Entries], nodes: int) -> Matrix:
    """Takes the entries out of `columns`, so that they and the matrix are not both held whole."""
    if is_sparse(sum(len(one.values) for one in columns), nodes, len(columns)):
        rows = [np.arange(nodes)[one.rows] if isinstance(one.rows, slice) else one.rows for one in columns]
        starts = np.cumsum([0, *map(len, rows)])
        parts = np.concatenate([one.values for one in columns]), np.concatenate(rows), starts
        matrix = sparse.csc_array(parts, shape=(nodes, len(columns))).tocsr()
        matrix.eliminate_zeros()
        return matrix
    check_memory("Encoding the attributes", 4 * nodes * len(columns), GraphInputError)
    dense = np.zeros((nodes, len(columns)), np.float32)
    while columns:
        one = columns.pop()
        dense[one.rows, len(columns)] = one.values
    return dense


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:5])) + (", …" if len(names) > 5 else "")
