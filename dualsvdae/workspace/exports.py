"""Files to hand on: the ranked nodes, their signals and the most unusual rows as CSV; GraphML."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dualsvdae.detection.flags import Flags
from dualsvdae.errors import SettingsError
from dualsvdae.files import Target, is_stream, write
from dualsvdae.graph import Graph
from dualsvdae.rows import Positions
from dualsvdae.workspace.alerts import Alerts, Memory, raise_alerts
from dualsvdae.workspace.graphml import RESERVED, graphml
from dualsvdae.workspace.spreadsheet import Columns, columns_of, csv_pieces, distinct, plain

if TYPE_CHECKING:
    from dualsvdae.detection.result import Result

REASONS_LIMIT = 10_000  # rows, beside the flagged ones: a reason takes far longer than the rest of a row
ROWS_LIMIT = 10_000
# Reasons are written without typography, so that a table of plain data stays plain.
_PLAIN = {r"(\d|%)–(\d)": r"\1 to \2", "→": "->", "[“”]": "'", "…": "..."}


def write_csv(
    result: Result,
    flags: Flags,
    target: Target,
    verdicts: pd.DataFrame | None = None,
    flagged_only: bool = False,
    nodes: Positions | None = None,
) -> None:
    """A row for each of `nodes`, by default all, most anomalous first. `Alerts` bring their own verdicts."""
    nodes = result.order if nodes is None else np.asarray(nodes, np.int64)
    nodes = nodes[flags.mask[nodes]] if flagged_only else nodes
    _write_csv(target, _findings(result, flags, nodes, verdicts), _own_columns(result.graph), nodes)


def write_graphml(
    result: Result,
    flags: Flags,
    target: Target,
    verdicts: pd.DataFrame | None = None,
    nodes: Positions | None = None,
) -> None:
    """These nodes or the flagged ones, their neighbours and the edges among them, with the CSV's columns."""
    graph, chosen = result.graph, flags.nodes if nodes is None else np.asarray(nodes, np.int64)
    beside = np.zeros(graph.n_nodes, bool)
    beside[graph.adjacency[chosen].indices] = True
    beside[chosen] = False
    nodes = np.concatenate([chosen, result.order[beside[result.order]]])
    findings, own = _findings(result, flags, nodes, verdicts), _own_columns(graph)
    ours = ["label", *list(findings)[1:]]  # Gephi shows the column "label" beside a node
    names = distinct([*RESERVED, *ours], own)[len(RESERVED) :]
    table = pa.table([*findings.values(), *(column.take(nodes) for column in own.values())], names)
    write(graphml(graph, nodes, table), target)


def write_signals(result: Result, target: Target) -> None:
    """A row a node, in the graph's order: each measure in the user's units, blank where it has none."""
    graph = result.graph
    ours = {"node": plain(graph.ids), "node_type": plain(graph.node_types)}
    _write_csv(target, ours, columns_of(result.signal_table()), np.arange(graph.n_nodes))


def write_rows(result: Result, target: Target) -> None:
    """The most unusual edge rows, each with its reason, its nodes and its own cells."""
    graph = result.graph
    if (edge_rows := graph.edge_rows) is None:
        raise SettingsError(
            f"{graph.name} has only an adjacency, so there are no rows to rank. Give a table of edges."
        )
    unusual = result.unusual_rows
    numbers = np.flatnonzero(unusual.scores > 0)
    numbers = numbers[np.argsort(-unusual.scores[numbers], kind="stable")[:ROWS_LIMIT]]
    rows = edge_rows.take(numbers)
    ours = {
        "row_rank": plain(np.arange(1, len(rows) + 1)),
        "row_score": plain(unusual.scores[numbers]),
        "row_reason": _plain_words(pd.Series(map(unusual.say, numbers.tolist()), dtype="str")),
    }
    kind, source, target_name = rows.kinds[0], "source", "target"
    if rows.kind is None:
        source, target_name = kind.source, kind.target
    else:
        ours["row_kind"] = plain(pd.Categorical.from_codes(rows.kind, [one.name for one in rows.kinds]))
    parties = {source: rows.source, target_name: rows.target, **rows.entities}
    ids = graph.bare_ids if rows.kind is None else graph.ids  # one column may hold several types
    ours |= {name: plain(ids.array.take(nodes, allow_fill=True)) for name, nodes in parties.items()}
    _write_csv(target, ours, columns_of(rows.attributes), np.arange(len(rows)))


def write_table(frame: pd.DataFrame, target: Target) -> None:
    """Any table, without its index, as safely as the others."""
    _write_csv(target, columns_of(frame))


def reasons_note(rows: int) -> str:
    """What to tell whoever exports so many nodes; "" if each gets its reasons."""
    if rows <= REASONS_LIMIT:
        return ""
    return f"Reasons are written for the first {REASONS_LIMIT:,} of the {rows:,} nodes, and all flagged ones."


def _findings(
    result: Result, flags: Flags, nodes: Positions, verdicts: pd.DataFrame | None
) -> dict[str, pa.Array]:
    graph, alerts = result.graph, flags if isinstance(flags, Alerts) else _alerts(result, flags, verdicts)
    table = result.table(flags, nodes, explained=REASONS_LIMIT)
    for node in table.index.intersection(list(alerts.changes)):  # what changed comes first
        change = alerts.changes[node]
        others = [one for one in table.at[node, "reasons"].split(" | ") if one and not one.startswith(change)]
        table.at[node, "reasons"] = " | ".join([f"since it was cleared, it {change}", *others])
    columns = columns_of(table) | {"reasons": _plain_words(table["reasons"])}
    rows = np.full(graph.n_nodes, -1, np.int32)
    rows[alerts.verdicts["position"]] = np.arange(len(alerts.verdicts))
    rows = pa.array(rows[nodes], mask=rows[nodes] < 0)
    columns |= {name: plain(alerts.verdicts[name]).take(rows) for name in ("verdict", "note")}
    return columns | {
        "node_type": plain(graph.node_types[nodes]),
        "group_id": _blank_zeros(_group_ids(result, flags)[nodes]),
        "alert_status": plain(alerts.status[nodes]),
        "previous_rank": _blank_zeros(alerts.previous_rank[nodes]),
    }


def _alerts(result: Result, flags: Flags, verdicts: pd.DataFrame | None) -> Alerts:
    """Of a result that is exported on its own: no alert is older than it, and no verdict either."""
    log = pd.DataFrame({"verdict": [], "note": []}, dtype="str") if verdicts is None else verdicts
    log = log[["verdict", "note"]].astype("str").rename_axis("node").reset_index()
    log = log.assign(position=result.graph.places(log["node"]), action=1, follows=0)
    return raise_alerts(result, flags, log, Memory())


def _group_ids(result: Result, flags: Flags) -> Positions:
    """From 1, for the group with the highest score."""
    from dualsvdae.detection.groups import find_groups

    numbers = np.zeros(result.graph.n_nodes, np.int32)
    for number, group in enumerate(find_groups(result, flags), 1):
        numbers[group.nodes] = number
    return numbers


def _own_columns(graph: Graph) -> dict[str, pa.Array]:
    if graph.node_rows is not None:
        return columns_of(graph.node_rows)
    return {} if graph.labels is None else {"label": plain(graph.labels)}


def _blank_zeros(numbers: Positions) -> pa.Array:
    return pa.array(numbers, mask=numbers == 0)


def _plain_words(texts: pd.Series) -> pa.Array:
    column = plain(texts)
    filled = pc.fill_null(pc.not_equal(column, ""), False)
    some = column.filter(filled)
    for pattern, spelling in _PLAIN.items():
        some = pc.replace_substring_regex(some, pattern, spelling)
    return pc.replace_with_mask(column, filled, some)


def _write_csv(
    target: Target, ours: Columns, theirs: Columns | None = None, rows: Positions | None = None
) -> None:
    write(csv_pieces(ours, theirs, rows, marked=not is_stream(target)), target)
