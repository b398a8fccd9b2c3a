"""The queue: which nodes are left to review, and which a search and the filters leave."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dualsvdae.graph import Graph
from dualsvdae.rows import Positions, dense
from dualsvdae.views.cells import Condition, as_text, contains

if TYPE_CHECKING:
    from dualsvdae.detection.result import Result

UNDECIDED = "none yet"
SEARCHED_COLUMNS = 20


@dataclass(frozen=True)
class Filters:
    """Those that no verdict changes."""

    types: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    condition: Condition = field(default_factory=Condition)


def narrow(result: Result, nodes: Positions, filters: Filters) -> Positions:
    """Those of `nodes` that pass, in the same order."""
    if filters.types:
        nodes = nodes[result.graph.node_types[nodes].isin(filters.types)]
    if filters.condition:
        nodes = nodes[filters.condition.holds(_cells(result, str(filters.condition.column), nodes))]
    if filters.kinds and len(nodes):
        nodes = nodes[result.kinds(nodes).isin(filters.kinds)]
    return nodes


def with_verdict(nodes: Positions, wanted: Collection[str], verdicts: Mapping[int, str]) -> Positions:
    if UNDECIDED in wanted:
        return nodes[~np.isin(nodes, [node for node, one in verdicts.items() if one not in wanted])]
    return nodes[np.isin(nodes, [node for node, one in verdicts.items() if one in wanted])]


def next_undecided(queue: Positions, after: int, decided: Collection[int]) -> int | None:
    """The next node of the queue without a verdict, going round to the top if need be."""
    start = int(np.argmax(queue == after)) if len(queue) else 0
    reach = len(decided) + 2
    ahead = [*queue[start : start + reach].tolist(), *queue[:reach].tolist()]
    return next((node for node in ahead if node != after and node not in decided), None)


def search(result: Result, text: str) -> Positions:
    """The nodes with this text in their id or in a text column, such as a name, in any case.

    Those with exactly this id come first, and then the rest by rank. "type:text" looks in that type alone.
    """
    graph = result.graph
    ids = graph.bare_ids.str.lower()
    exact, partial = np.asarray(ids == text.lower()), contains(ids, text)
    if (rows := graph.node_rows) is not None:
        for name in rows.select_dtypes(["str", "string", "category"]).columns[:SEARCHED_COLUMNS]:
            partial = partial | contains(rows[name], text)
    for name in graph.node_types.categories:
        if text.lower().startswith(f"{name.lower()}:"):
            bare, of_type = text[len(name) + 1 :].strip().lower(), graph.node_types == name
            exact = exact | (of_type & (ids == bare))
            partial = partial | (of_type & contains(ids, bare))
    first = result.order[exact[result.order]]
    same_case = [text.endswith(one) for one in graph.bare_ids[first]]
    first = first[np.argsort(np.logical_not(same_case), kind="stable")]
    return np.concatenate([first, result.order[(partial & ~exact)[result.order]]])


def columns(result: Result) -> list[str]:
    """What can be filtered on: the user's columns, then the features that the model makes of them."""
    own = [] if result.graph.node_rows is None else list(result.graph.node_rows.columns)
    return list(
        dict.fromkeys([*own, *(x.name for x in result.model.encoder.columns if x.kind != "category")])
    )


def own_row(graph: Graph, node: int) -> pd.DataFrame:
    """The node's row as the user gave it, a line for each column that it has a value in."""
    if graph.node_rows is None:
        return pd.DataFrame({"column": [], "value": []})
    cells = as_text(graph.node_rows.iloc[[node]].dropna(axis="columns"))
    return pd.DataFrame({"column": cells.columns.astype("str"), "value": cells.to_numpy().ravel()})


def _cells(result: Result, column: str, nodes: Positions) -> pd.Series:
    """The user's column, or else the feature of that name."""
    graph, encoder = result.graph, result.model.encoder
    if graph.node_rows is not None and column in graph.node_rows:
        return graph.node_rows[column].take(nodes)
    index = [one.name for one in encoder.columns].index(column)
    values = pd.Series(dense(graph.remember(encoder.transform, key=encoder)[:, [index]]).ravel()[nodes])
    return pd.to_datetime(values, unit="D") if encoder.columns[index].kind == "date" else values
