"""The public readers."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dualsvdae.data.builtin import BUILTIN, builtin_tables
from dualsvdae.data.frames import from_frame
from dualsvdae.data.matrices import compact, from_arrays
from dualsvdae.data.report import Report
from dualsvdae.data.research import load_npz
from dualsvdae.data.roles import Roles
from dualsvdae.data.tables import Preview, Table
from dualsvdae.errors import GraphInputError
from dualsvdae.graph import EdgeRows, Feature, Graph, undirected


@dataclass(frozen=True, eq=False)
class Reading:
    """A graph, and how it was read."""

    graph: Graph
    roles: Roles
    tables: tuple[Preview, ...]
    report: Report


def read_graph(*sources: Any, roles: Roles | None = None, **overrides: Any) -> Graph:
    return read(*sources, roles=roles, **overrides).graph


def read_ids(path: str | Path) -> list[str]:
    return [line.strip() for line in Path(path).read_text("utf-8-sig").splitlines() if line.strip()]


def read(*sources: Any, roles: Roles | None = None, **overrides: Any) -> Reading:
    roles = replace(roles or Roles(), **overrides)
    if isinstance(graph := sources[0], Graph):
        return Reading(graph, roles, (), Report(nodes=graph.n_nodes, edges=graph.n_edges))
    tables: list[Table] = []
    for one in sources:
        if isinstance(one, pd.DataFrame):
            tables.append(from_frame(f"table {len(tables) + 1}", one))
        elif one in BUILTIN:
            tables += builtin_tables(one)
        elif not Path(one).is_file():
            raise GraphInputError(f"There is no file {one}. Check the name.")
        elif Path(one).suffix == ".npz":
            tables += from_arrays(Path(one).name, load_npz(Path(one)))
        else:
            tables.append(from_frame(Path(one).name, pd.read_csv(one)))
    tables.sort(key=lambda table: table.data.column(0).unique().__len__() / len(table.data))
    edges = tables[0].data.to_pandas()
    ends = edges.iloc[:, :2].astype("str")
    tables[0].holds = "edges"
    if len(tables) > 1:
        nodes, tables[1].holds = tables[1].data.to_pandas(), "nodes"
    else:
        nodes = pd.DataFrame({"node": pd.unique(ends.to_numpy().ravel())})
    key = nodes.columns[0]
    ids = pd.Index(nodes.pop(key).astype("str"))
    source, target = (ids.get_indexer(ends[name]) for name in ends)
    label = next((name for name in nodes if name in (roles.label, "label", "class")), "")
    labels = pd.Categorical(nodes[label].astype("str").str.removesuffix(".0")) if label else None
    columns, values = [], []
    for name, cells in nodes.items():
        if name == label:
            continue
        if cells.dtype == "str":
            for level in sorted(cells.dropna().unique())[:50]:
                columns.append(Feature(f"{name} = {level}", "category", name, level))
                values.append(cells == level)
        elif cells.dtype.kind == "M":
            columns.append(Feature(name, "date", name))
            values.append((cells - pd.Timestamp(0)).dt.days)
        else:
            columns.append(Feature(name, "flag" if cells.isin([0, 1]).all() else "number", name))
            values.append(cells.fillna(0))
    features = compact(np.array(values, dtype=np.float32).reshape(len(values), len(ids)).T)
    if (matrix := tables[-1].matrix) is not None:
        features, columns = matrix, [Feature(f"feature {i}") for i in range(matrix.shape[1])]
    graph = Graph(
        ids=ids,
        adjacency=undirected(source, target, len(ids)),
        features=features,
        columns=tuple(columns),
        name=Path(sources[0]).stem if isinstance(sources[0], str | Path) else "graph",
        labels=labels,
        node_rows=nodes,
        edge_rows=EdgeRows(source=source, target=target, attributes=edges.iloc[:, 2:], directed=True),
        synthetic=isinstance(sources[0], str) and sources[0] == "demo",
    )
    roles = replace(
        roles, edge_table=tables[0].name, source=ends.columns[0], target=ends.columns[1], key=key, label=label
    )
    report = Report(nodes=len(ids), edges=graph.n_edges, features=len(columns), edge_rows=len(edges))
    return Reading(graph, roles, tuple(table.preview() for table in tables), report)
