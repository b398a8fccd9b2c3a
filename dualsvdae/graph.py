"""The one graph type: every reader makes it, and everything else takes it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dualsvdae.errors import GraphInputError
from dualsvdae.features.encoder import Encoder
from dualsvdae.rows import Feature, GraphPart, Matrix, Positions
from dualsvdae.schema import Schema

_ANOMALY_WORDS = {"1", "1.0", "true", "t", "yes", "y", "fraud", "fraudulent", "illicit", "spam", "bot"}
_ANOMALY_WORDS |= {"anomaly", "anomalous", "outlier", "abnormal", "malicious", "suspicious", "bad"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Graph(GraphPart):
    """Typed nodes and edge rows, with look-ups and the attribute matrix as a view. Node i is `ids[i]`."""

    name: str = "graph"
    schema: Schema | None = None  # how its tables were read
    synthetic: bool = False

    def __post_init__(self) -> None:
        nodes, shape = len(self.ids), (len(self.ids), len(self.matrix_columns))
        given = shape if self.matrix is None else self.matrix.shape
        if self.adjacency.shape != (nodes, nodes) or given != shape:
            raise GraphInputError(
                f"There are {nodes} ids and {shape[1]} column names, but the adjacency has shape "
                f"{self.adjacency.shape} and the attributes {given}. Give one row a node."
            )

    def __repr__(self) -> str:
        return f"Graph({self.name!r}, nodes={self.n_nodes}, edges={self.n_edges}, features={self.n_features})"

    @cached_property
    def encoder(self) -> Encoder:
        """Fitted on this graph. A model keeps the one of the graph that it was trained on."""
        return Encoder.fit(self)

    @property
    def features(self) -> Matrix:
        """(N, D) finite float32 in the user's units, with missing cells filled; D may be 0."""
        return self.remember(self.encoder.transform, key=self.encoder)

    @property
    def columns(self) -> tuple[Feature, ...]:
        return self.encoder.columns

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        """Distinct undirected edges, without self-loops."""
        return int(self.adjacency.nnz // 2)

    @property
    def n_features(self) -> int:
        return len(self.columns)

    @cached_property
    def type_counts(self) -> dict[str, int]:
        return {str(name): int(count) for name, count in self.node_types.value_counts().items()}

    @cached_property
    def degrees(self) -> Positions:
        return np.diff(self.adjacency.indptr)

    def neighbours(self, node: int) -> Positions:
        return self.adjacency.indices[self.adjacency.indptr[node] : self.adjacency.indptr[node + 1]]

    def places(self, written: pd.Index | pd.Series) -> Positions:
        """The position of each id as `ids` has it, or -1. The first search hashes every id of the graph."""
        return self.ids.get_indexer(written) if len(written) else np.empty(0, np.intp)

    def locate(self, types: Iterable[str], bare_ids: Iterable[str]) -> Positions:
        """The position of each node given by type and bare id, or -1 if the graph has none."""
        names = pd.Index(types, dtype="str")
        ids = pd.Index(bare_ids, dtype="str")
        found = self.places(ids.where(~names.isin(self.qualified), names + ":" + ids))
        codes = self.node_types.categories.get_indexer(names)
        return np.where(self.node_types.codes[found] == codes, found, -1)

    def find(self, ids: Iterable[object]) -> Positions:
        """The position of each node given as a bare id or as "type:id", or -1 if the graph has none."""
        wanted = pd.Index([ids] if isinstance(ids, str) else [str(one) for one in ids], dtype="str")
        found = self.places(wanted)
        if not len(rest := np.flatnonzero(found < 0)):
            return found
        wanted, spellings = (
            wanted[rest],
            {x.name: x.ids for x in self.schema.node_types} if self.schema else {},
        )
        matches = np.empty((len(self.node_types.categories), len(wanted)), np.int64)
        for row, name in zip(matches, self.node_types.categories, strict=True):
            bare = wanted.str.removeprefix(f"{name}:")
            cased = {"lower case": bare.str.lower, "upper case": bare.str.upper}.get(spellings.get(name, ""))
            row[:] = self.locate([name] * len(bare), cased() if cased else bare)
        if len(shared := np.flatnonzero((matches >= 0).sum(axis=0) > 1)):
            forms = " or ".join(repr(self.ids[node]) for node in matches[:, shared[0]] if node >= 0)
            raise GraphInputError(
                f"{len(shared):,} id(s) belong to nodes of several types, such as {wanted[shared[0]]!r}. "
                f"Put the type in front: {forms}."
            )
        found[rest] = matches.max(axis=0)
        return found

    def positions(self, ids: Iterable[object]) -> Positions:
        """The sorted, distinct row numbers of nodes given by id, all of which must be in the graph."""
        wanted = [ids] if isinstance(ids, str) else list(ids)
        found = self.find(wanted)
        if unknown := list(dict.fromkeys(str(wanted[at]) for at in np.flatnonzero(found < 0))):
            raise GraphInputError(
                f"{len(unknown)} id(s) are not in the graph, such as {unknown[0]!r}. "
                f"Its ids look like {self.ids[0]!r}; correct or remove the others."
            )
        return np.unique(found)

    def ids_in_class(self, label: object) -> pd.Index:
        """The ids of the nodes that carry this label."""
        if self.labels is None:
            raise GraphInputError("The graph has no labels. Choose a label column, or list the nodes by id.")
        if str(label) not in self.labels.categories:
            known = ", ".join(self.labels.categories[:10])
            raise GraphInputError(f"No node has the label {str(label)!r}. Choose one of: {known}.")
        return self.ids[self.labels == str(label)]

    def truth(self, normal_class: str | None = None) -> NDArray[np.int8] | None:
        """1 for an anomaly, 0 for a normal node, -1 where unknown; None if the labels do not say which.

        They say so if a class is named as normal, or if the rarer of two values reads as "anomalous".
        """
        if self.labels is None:
            return None
        known = self.labels.codes >= 0
        if normal_class is not None:
            odd = self.labels != str(normal_class)
        else:
            odd = self.labels.isin([one for one in self.labels.categories if one.lower() in _ANOMALY_WORDS])
            if len(self.labels.categories) != 2 or not 0 < odd.sum() < 0.4 * known.sum():
                return None
        return np.where(known, odd, -1).astype(np.int8)
