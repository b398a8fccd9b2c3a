"""The one graph type: every reader makes it, and everything else takes it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from dualsvdae.errors import GraphInputError

Matrix: TypeAlias = NDArray[np.float32] | sparse.csr_array
Positions = NDArray[np.integer]

_ANOMALY_WORDS = {"1", "1.0", "true", "t", "yes", "y", "fraud", "fraudulent", "illicit", "spam", "bot"}
_ANOMALY_WORDS |= {"anomaly", "anomalous", "outlier", "abnormal", "malicious", "suspicious", "bad"}


@dataclass(frozen=True)
class Feature:
    """One column of the attribute matrix.

    A `number` is in the user's own units and a `date` in days since 1970. A `flag` is 0 or 1. A `category`
    is 1 where the user's `column` holds `level`; a `word` counts `level` in the text of `column`.
    """

    name: str
    kind: Literal["number", "date", "flag", "category", "word"] = "number"
    column: str = ""
    level: str = ""
    from_edges: bool = False  # summarises the node's edge rows, such as the amount that it sent


@dataclass(frozen=True, kw_only=True, eq=False)
class EdgeRows:
    """The edges as the user gave them, with repeats and self-loops."""

    source: Positions
    target: Positions
    attributes: pd.DataFrame  # a row an edge, without the endpoints; may have no columns
    directed: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Graph:
    """An attributed graph. Node i is `ids[i]`, and row i of every matrix and table."""

    ids: pd.Index  # distinct text, as the user typed it
    adjacency: sparse.csr_array  # (N, N) from `undirected`
    features: Matrix  # (N, D) finite float32; D may be 0
    columns: tuple[Feature, ...]  # (D,) with distinct names
    name: str = "graph"
    labels: pd.Categorical | None = None  # text, missing where unknown; for evaluation only
    node_rows: pd.DataFrame | None = None  # the user's own node columns, without the id
    edge_rows: EdgeRows | None = None
    synthetic: bool = False

    def __post_init__(self) -> None:
        nodes = len(self.ids)
        if self.adjacency.shape != (nodes, nodes) or self.features.shape != (nodes, len(self.columns)):
            raise GraphInputError(
                f"There are {nodes} ids and {len(self.columns)} column names, but the adjacency has shape "
                f"{self.adjacency.shape} and the attributes {self.features.shape}. Give one row a node."
            )

    def __repr__(self) -> str:
        return f"Graph({self.name!r}, nodes={self.n_nodes}, edges={self.n_edges}, features={self.n_features})"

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
    def degrees(self) -> Positions:
        return np.diff(self.adjacency.indptr)

    def neighbours(self, node: int) -> Positions:
        return self.adjacency.indices[self.adjacency.indptr[node] : self.adjacency.indptr[node + 1]]

    def positions(self, ids: Iterable[object]) -> Positions:
        """The sorted, distinct row numbers of nodes given by id."""
        wanted = pd.Index([ids] if isinstance(ids, str) else [str(one) for one in ids], dtype="str")
        found = np.flatnonzero(self.ids.isin(wanted))
        if len(unknown := wanted.difference(self.ids[found], sort=False)):
            raise GraphInputError(
                f"{len(unknown)} id(s) are not in the graph, such as {unknown[0]!r}. "
                f"Its ids look like {self.ids[0]!r}; correct or remove the others."
            )
        return found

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


def undirected(source: Positions, target: Positions, nodes: int) -> sparse.csr_array:
    """The symmetric 0/1 adjacency (float32, sorted indices) of these edges, without loops or repeats."""
    keep = source != target
    ends = source[keep].astype(np.int32, copy=False), target[keep].astype(np.int32, copy=False)
    one_way = sparse.coo_array((np.ones(len(ends[0]), dtype=bool), ends), shape=(nodes, nodes)).tocsr()
    return (one_way + one_way.T).astype(np.float32)


def dense(matrix: Matrix) -> NDArray[np.float32]:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
