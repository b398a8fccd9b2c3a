"""Decide everything about some tables, and write it down as a schema."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from dualsvdae.data.schema.candidates import Candidate
from dualsvdae.data.schema.declaring import declare_roles, declare_schema
from dualsvdae.data.schema.evidence import Evidence
from dualsvdae.data.schema.flows import Flows, direction_and_repeats
from dualsvdae.data.schema.layout import find_layout
from dualsvdae.data.schema.matching import Matched, match_tables
from dualsvdae.data.schema.node_types import find_node_types
from dualsvdae.data.tables import Table, listed, no_column
from dualsvdae.errors import GraphInputError
from dualsvdae.roles import Roles
from dualsvdae.schema import ColumnRole, ColumnSchema, ColumnType, NodeType, Schema, TableSchema

_SPELLING = "dates", "decimal", "header", "encoding"
_FOLLOWS: dict[ColumnRole, str] = {
    "amount in": "amount", "direction": "statement", "month": "time", "day": "time", "time of day": "time",
}  # fmt: skip


def decide(tables: list[Table], roles: Roles) -> tuple[Schema, Matched]:
    """The schema of these tables, from `join_parts`, and the part of it that reads each one that is used.

    Whatever `roles.schema` decided stands, except where the other roles differ from it.
    """
    if (schema := roles.schema) is None:
        return _guess(tables, roles, {})
    changes, (main, *others) = roles.changes(), [{x.name for x in one.columns} for one in schema.tables]
    chosen = next((set(x.columns) for x in tables if roles.edge_table in x.parts), main)
    if not roles.adds_edges and chosen != main and chosen in [*others, *map(set, schema.unused)]:
        return _guess(tables, replace(changes, edge_table=roles.edge_table), {})  # it is another graph
    matched = match_tables(tables, schema, roles)
    if not changes.said():
        return schema, matched
    for table, was in matched.items():
        declare_schema(table, was, changes)
    columns = tuple(name for name in changes.include if name not in schema.excluded)
    new, matched = _guess(list(matched), replace(changes, include=columns), matched)
    kept = {name: getattr(schema, name) for name in _SPELLING if getattr(changes, name) is None}
    earlier = {one.name: one for one in schema.node_types}
    kept["node_types"] = tuple(earlier.get(one.name, one) for one in new.node_types)
    kept["excluded"] = tuple(name for name in schema.excluded + new.excluded if name not in changes.include)
    return replace(new, unused=schema.unused, included=schema.included + new.included, **kept), matched


def _guess(tables: list[Table], roles: Roles, earlier: Matched) -> tuple[Schema, Matched]:
    for table in tables:
        declare_roles(table, roles)
    layout = find_layout(tables, roles)
    ids = layout.edges | {x: [key] if isinstance(key, Candidate) else [] for x, key in layout.nodes.items()}
    _check_names(roles, list(layout.edges), list(layout.nodes))
    types, evidence = find_node_types(layout, roles), Evidence(layout, ids, roles, earlier)
    matched: Matched = {}
    for table, own in ids.items():
        if table in layout.edges:
            statement = table.declared.statement if matched or roles.statement is None else roles.statement
            flows = _flows(own, evidence, statement, earlier.get(table), roles)
            columns = evidence.columns(table, flows.roles) | _id_columns(own, types, earlier.get(table))
            name = _kind_name(table, [one.name for one in matched.values()], alone=len(layout.edges) == 1)
            one = _as_edges(_table(table, name, columns), flows, roles)
        else:
            columns = evidence.columns(table, {}) | _id_columns(own, types, None)
            one = _table(table, (types[own[0]] if own else next(iter(types.values()))).name, columns)
            one = replace(one, first_row=key) if isinstance(key := layout.nodes[table], int) else one
        matched[table] = one
    schema = Schema(
        tables=tuple(matched.values()),
        node_types=tuple(dict.fromkeys(types.values())),
        unused=tuple(tuple(table.columns) for table in tables if table not in matched),
        excluded=tuple(name.strip() for name in roles.exclude if not any(x.find(name) for x in ids)),
        included=tuple(dict.fromkeys(name for table in ids for name in table.declared.include)),
        **{name: getattr(roles, name) for name in _SPELLING},
    )
    return schema, matched


def _check_names(roles: Roles, edges: list[Table], nodes: list[Table]) -> None:
    named = [(role, getattr(roles, role)) for role in ("time", "amount", "currency", "label")]
    for role, name in named + [("entity", name) for name in roles.entity or ()]:
        tables = nodes + edges if role == "label" else edges
        if name and not any(table.find(name) for table in tables):
            raise no_column(role, name, tables)
    if unknown := [x for x in (*roles.include, *roles.types) if not any(y.find(x) for y in edges + nodes)]:
        raise GraphInputError(f"There is no column {listed(unknown)} to put back or retype. Check the name.")


def _table(table: Table, name: str, columns: dict[str, ColumnSchema]) -> TableSchema:
    return TableSchema(
        name=name,
        holds="nodes",
        columns=tuple(columns[column] for column in table.columns),
        headed=table.headed,
        separator=table.separator,
        encoding=table.encoding,
    )


def _id_columns(
    ids: list[Candidate], types: dict[Candidate, NodeType], was: TableSchema | None
) -> dict[str, ColumnSchema]:
    roles: list[ColumnRole] = ["key"] if len(ids) == 1 else ["source", "target"]
    roles += ["entity" for _ in ids[2:]]
    found = {
        x.name: ColumnSchema(name=x.name, role=role, type=ColumnType("category"), node_type=types[x].name)
        for x, role in zip(ids, roles, strict=False)
    }
    if len(ids) > 1 and not ids[0].separators:  # in the source as well, they are a part of the ids
        target, earlier = ids[1], was.columns if was else ids
        marks = next((column.separators for column in earlier if column.name == target.name), "")
        if target.filled and all("@" in cell for cell in target.filled):  # the next mail may have several
            marks = ";,|"
        found[target.name] = replace(found[target.name], separators=marks)
    return found


def _flows(
    ids: list[Candidate], evidence: Evidence, statement: bool | None, was: TableSchema | None, roles: Roles
) -> Flows:
    table = ids[0].table
    given = {role: getattr(table.declared, role) for role in ("time", "amount", "currency")}
    for role, main in _FOLLOWS.items():
        if was and getattr(roles, main) is None and was.name_of(role) in ("", *evidence.free(table)):
            given[role] = was.name_of(role)
    return Flows(ids[0], ids[1], evidence.findings[table], evidence.free(table), given, statement)


def _kind_name(table: Table, taken: list[str], alone: bool) -> str:
    """Several kinds of edge are called after their files, which play no part in finding them again."""
    stem = re.sub(r"[\W\d_]*(\..*)?$", "", PurePosixPath(table.name.split(": ")[-1]).name[:100], count=1)
    name = table.kind or ("edges" if alone or not stem else stem)
    return f"{name} {len(taken) + 1}" if name in taken else name


def _as_edges(schema: TableSchema, flows: Flows, roles: Roles) -> TableSchema:
    directed = bool(schema.name_of("time") or flows.pays or flows.statement or schema.bipartite)
    repeats = False
    if not (directed or flows.table.bare):
        directed, repeats = direction_and_repeats(flows.source, flows.target)
    directed = next(x for x in (roles.directed, flows.table.declared.directed, directed) if x is not None)
    says_more = directed or repeats or bool(schema.with_role("time", "amount", "attribute"))
    schema = replace(schema, holds="edges", directed=directed, summarised=says_more)
    return replace(schema, pays=flows.pays, statement=flows.statement)
