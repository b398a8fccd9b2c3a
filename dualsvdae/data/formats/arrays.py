"""Graphs that come as arrays: an adjacency or edge index, an attribute matrix and labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from dualsvdae.data import limits
from dualsvdae.data.tables import Table, edge_table, listed, node_table
from dualsvdae.data.vocabulary import CLASS, SPLIT, says
from dualsvdae.errors import GraphInputError
from dualsvdae.rows import Matrix, is_sparse

# What the parts are called in gnn-benchmark, PyG, DGL and the MATLAB sets of anomaly detection papers.
_ADJACENCY = ("adj", "adj_matrix", "adjacency", "network", "a", "homo", "w", "net")
_ATTRIBUTES = ("attr", "attr_matrix", "attributes", "node_features", "features", "feature", "feat", "x", "h")
_LABELS = ("labels", "label", "node_labels", "y", "gnd", "group")
_NAMES = ("node_names", "node_ids", "attr_names", "class_names")
_EDGE_VALUES = 100  # more than so many an edge are an embedding, of no use as columns


def refuse_pickle(name: str) -> GraphInputError:
    return GraphInputError(
        f"{name} holds pickled Python objects, which can run code and are never opened. Where you trust the "
        "file, load it in Python and save the graph as plain arrays (.npz), CSV or GraphML."
    )


def from_arrays(name: str, arrays: Mapping[str, Any]) -> list[Table]:
    """Make an edge table and a node table of named arrays, whose nodes are numbered from 0.

    An array that must not be opened is given as the error to raise if it is needed.
    """
    parts = {str(key).lower(): array for key, array in arrays.items()}
    if (adjacency := _take(parts, *_ADJACENCY)) is not None:
        links = edge_table(f"{name}: edges", _from_adjacency(name, adjacency), bare=True)
        parts["num_nodes"] = adjacency.shape[0]
    elif (index := _take(parts, "edge_index", "edges")) is not None:
        own = {title: parts.pop(title) for title in list(parts) if title.startswith("edge_")}
        links = _edges(f"{name}: edges", own | {"edge_index": index.T if "edges" in arrays else index})
    else:
        _take(parts, *parts)
        raise GraphInputError(
            f"{name} holds no adjacency matrix or edge list, only {listed(list(arrays)) or 'other data'}. "
            "Save the graph under the name adj_matrix, Network or edge_index."
        )
    nodes = _nodes(name, parts, links.data.columns[:2])
    if (ids := nodes.data["node"]).type == pa.string():
        for side in "source", "target":
            links.put(side, ids.take(links.data[side]))
    return [links, nodes]


def from_typed_arrays(name: str, nodes: Mapping[str, Any], edges: Mapping[Any, Any]) -> list[Table]:
    """`nodes` has named arrays for each type, and `edges` for each (type, kind of edge, type)."""
    ends: dict[str, list[Any]] = {node_type: [] for node_type in nodes}
    if len(edges) == len({*nodes, *(node_type for kind in edges for node_type in kind[::2])}) == 1:
        own = {f"edge_{key.removeprefix('edge_')}": x for key, x in next(iter(edges.values())).items()}
        return from_arrays(name, {**next(iter(nodes.values()), {}), **own})
    tables = []
    for (start, kind, end), parts in edges.items():
        types = {"source": start, "target": end}
        tables.append(_edges(f"{name}: {start} {kind} {end}", dict(parts), kind=kind, node_types=types))
        for side, node_type in types.items():
            ends.setdefault(node_type, []).append(tables[-1].data[side])
    for node_type, numbers in ends.items():
        table = _nodes(f"{name}: {node_type}", dict(nodes.get(node_type, {})), numbers, node_type)
        table.node_types = {node_type: node_type}
        if table.matrix is not None:
            table.matrix_names = [f"{node_type} feature {at}" for at in range(table.matrix.shape[1])]
        tables.append(table)
    return tables


def _edges(name: str, parts: dict[str, Any], **fields: Any) -> Table:
    """The edge table of an index, with a column for each value that the other arrays give every edge."""
    index = np.asarray(_take(parts, "edge_index"))
    if index.ndim != 2 or 2 not in index.shape or index.dtype.kind not in "iuf" or (index % 1 != 0).any():
        raise GraphInputError(f"The edges in {name} are not pairs of node numbers. Save them as 2 × E.")
    source, target = (index if len(index) == 2 else index.T).astype(np.int64)
    columns = {"source": source, "target": target}
    for title, more in list(parts.items()):
        fits = isinstance(more, np.ndarray) and more.shape[:1] == source.shape and more.dtype.kind in "biuf"
        if fits and more.size <= _EDGE_VALUES * len(source) and not says(title, CLASS | SPLIT):
            places = np.column_stack([parts.pop(title)]).astype(float).T
            columns |= {f"{title}[{at}]" if len(places) > 1 else title: x for at, x in enumerate(places)}
    return edge_table(name, pa.table(columns), bare=True, notes=_unused(name, parts), **fields)


def _unused(name: str, parts: Mapping[str, Any]) -> list[str]:
    return [f"Not used from {name}: {listed(list(parts))}."] if parts else []


def _take(parts: dict[str, Any], *names: str) -> Any:
    found = next((parts.pop(one) for one in names if one in parts), None)
    if isinstance(found, Exception):
        raise found
    return found


def _nodes(name: str, parts: dict[str, Any], ends: Sequence[Any], key: str = "node") -> Table:
    """The node table of the arrays in `parts`, which the node numbers in `ends` must fit."""
    attributes, labels, stated = _take(parts, *_ATTRIBUTES), _take(parts, *_LABELS), _take(parts, "num_nodes")
    matrix = None if attributes is None else attribute_matrix(name, attributes)
    used = np.concatenate([[0], *ends])
    sizes = [] if stated is None else [int(np.asarray(stated).item())]
    sizes += [] if matrix is None else [matrix.shape[0]]
    sizes += [max(labels.shape)] if labels is not None and labels.size > 1 else []
    limits.check_shape(name, count := sizes[0] if sizes else int(used.max()) + 1, len(used) // 2)
    if matrix is not None and matrix.shape[0] != count:
        raise GraphInputError(
            f"{name} has {count} nodes but {matrix.shape[0]} rows of attributes. Give one row a node."
        )
    if used.min() < 0 or used.max() >= count:
        raise GraphInputError(
            f"The edges in {name} use node numbers {used.min()} to {used.max()}, but there are {count} "
            "nodes. Number them from 0."
        )
    names = {x: parts.pop(x) for x in _NAMES if isinstance(parts.get(x), np.ndarray)}
    first = int(not (sizes or parts) and used[1:].min(initial=count) == 1)  # as R, Julia and MATLAB count
    rows = {key: _names(names.get("node_names", names.get("node_ids")), count) or np.arange(first, count)}
    notes = []
    if labels is not None and (classes := _classes(labels, count, names.get("class_names"))) is not None:
        rows["label"] = classes
    elif labels is not None:
        notes.append(f"The labels in {name} were not used: they do not give each node one class.")
    for title, more in list(parts.items()):  # further values a node, such as an age, are ordinary columns
        if getattr(more, "shape", ()) == (count,) and matrix is None and title not in rows:
            rows[title] = parts.pop(title).astype(float if more.dtype.kind == "f" else more.dtype)
    notes += _unused(name, parts)
    titles = () if matrix is None else _names(names.get("attr_names"), matrix.shape[1])
    label = "label" if "label" in rows else None
    return node_table(
        f"{name}: nodes", pa.table(rows), label, matrix=matrix, matrix_names=titles, notes=notes
    )


def weighted(source: Any, target: Any, weight: Any) -> pa.Table:
    edges = pa.table({"source": source, "target": target, "weight": weight})
    return edges.drop_columns("weight") if (weight == 1).all() else edges


def _from_adjacency(name: str, adjacency: Any) -> pa.Table:
    if adjacency.ndim != 2 or adjacency.shape[0] != adjacency.shape[1]:
        raise GraphInputError(
            f"The adjacency in {name} has shape {adjacency.shape}. Give a square matrix, with a row and a "
            "column for each node."
        )
    limits.check_shape(name, adjacency.shape[0])
    entries = sparse.coo_array(_checked(adjacency).astype(np.float64))
    real = (entries.data != 0) & ~np.isnan(entries.data)
    return weighted(entries.row[real], entries.col[real], entries.data[real])


def attribute_table(name: str, given: Any, first: int = 0) -> Table:
    """A node table of an attribute matrix, whose rows are numbered from `first`."""
    matrix = attribute_matrix(name, given)
    return node_table(name, pa.table({"node": np.arange(first, first + matrix.shape[0])}), matrix=matrix)


def attribute_matrix(name: str, given: Any) -> Matrix:
    """A float32 copy, sparse if it is wide and mostly zero."""
    if given.ndim == 1:
        given = given.reshape(-1, 1)
    if given.ndim != 2 or given.dtype.kind not in "biuf":
        raise GraphInputError(f"The attributes in {name} are not a matrix of numbers. Give one row a node.")
    limits.check_shape(name, given.shape[0])
    limits.check(name, "attribute columns", given.shape[1], limits.MATRIX_COLUMNS)
    with np.errstate(over="ignore"):
        matrix = _checked(given).astype(np.float32)
    filled = matrix.count_nonzero() if sparse.issparse(matrix) else np.count_nonzero(matrix)
    if is_sparse(int(filled), *matrix.shape):
        (matrix := sparse.csr_array(matrix)).sum_duplicates()
        return matrix
    return matrix.toarray() if sparse.issparse(matrix) else np.ascontiguousarray(matrix)


def _checked(matrix: Any) -> Any:
    """SciPy trusts the index arrays of a sparse matrix, and crashes on damaged ones."""
    if sparse.issparse(matrix) and matrix.format in ("csr", "csc"):
        matrix.check_format(full_check=True)
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("its row pointers go backwards")
    return matrix


def _names(given: Any, count: int) -> Sequence[str]:
    names = [] if given is None else np.ravel(given).astype(str).tolist()
    return names if len(names) == len(set(names)) == count else ()


def _classes(labels: Any, nodes: int, names: Any) -> pa.Array | None:
    """One class a node, from a vector or one-hot rows. A lone -1 or an empty row is unknown."""
    if labels.ndim == 2 and labels.shape[0] == nodes and labels.shape[1] > 1:
        members = sparse.csr_array(_checked(labels) != 0)
        if (np.diff(members.indptr) > 1).any():
            return None
        labels = members @ np.arange(1, labels.shape[1] + 1) - 1
    elif np.prod(labels.shape) != nodes:
        return None
    labels = np.ravel(_checked(labels).toarray() if sparse.issparse(labels) else labels)
    if labels.dtype.kind not in "biuf":
        return pa.array(labels.astype(str))
    labels = labels.astype(np.float64)
    signs = set(np.unique(labels)) == {-1, 1}  # two classes, as support vector machines write them
    unknown = np.isnan(labels) | ((labels == -1) & (not signs))
    known = labels[~unknown]
    if names is not None and np.isin(known, range(names.size)).all():
        numbers = pa.array(np.where(unknown, 0, labels).astype(int), mask=unknown)
        return pa.array(names.ravel().astype(str)).take(numbers)
    return pa.array(labels, mask=unknown)
