"""Every decision about the tables. With a schema in hand, nothing is guessed."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin

from dualsvdae.errors import GraphInputError

ColumnKind = Literal["number", "flag", "date", "category", "list", "text"]
ColumnRole = Literal[
    "key", "source", "target", "entity",
    "amount", "amount in", "direction", "currency", "time", "month", "day", "time of day",
    "label", "attribute", "left out",
]  # fmt: skip
IdSpelling = Literal["exact", "whole numbers", "lower case", "upper case"]
DateUnit = Literal["", "s", "ms", "us", "ns", "excel", "yyyymmdd", "yyyymmddhhmmss"]
DateOrder = Literal["day-first", "month-first"]
DecimalMark = Literal["point", "comma"]

ID_ROLES = ("key", "source", "target", "entity")
_REPEATABLE = ("entity", "attribute", "left out")
_OF_NODES = ("key", "label", "attribute", "left out")
ROLE_KINDS: dict[ColumnRole, tuple[ColumnKind, ...]] = {  # the roles that need figures
    "amount": ("number",),
    "amount in": ("number",),
    "time": ("date", "number"),
}


@dataclass(frozen=True)
class ColumnType:
    """What a column's cells are, and how they are spelled."""

    kind: ColumnKind
    decimal: str = "."
    formats: tuple[str, ...] = ()  # of a date in text
    unit: DateUnit = ""  # of a date that is a number, such as seconds since 1970
    literal: tuple[str, ...] = ()  # cells that are values here and mean "missing" elsewhere, such as NA
    blank: Literal["", "no", "0"] = ""  # what an empty cell stands for, such as "no" where the others say "Y"
    last_year: int = 2068  # the latest year that two digits can mean


@dataclass(frozen=True, kw_only=True)
class ColumnSchema:
    name: str
    role: ColumnRole
    type: ColumnType
    node_type: str = ""  # of the ids in a key, source, target or entity
    separators: str = ""  # between the ids, where a target names several nodes in a cell
    reason: str = ""  # why it is left out


@dataclass(frozen=True, kw_only=True)
class TableSchema:
    """A table is known by its columns, never by its file."""

    name: str  # the kind of edge, or the type of node
    holds: Literal["edges", "nodes"]
    columns: tuple[ColumnSchema, ...]
    headed: bool = True  # False where the columns are only numbered
    separator: str = ""  # of a text file
    encoding: str = ""
    first_row: int | None = None  # for nodes without a key, the id that the edges use for the first row
    directed: bool = False
    pays: bool = False  # the amounts are money
    statement: bool = False  # the rows are the source's own, so those that come in start at the target
    summarised: bool = True  # False where the edge rows say no more than the adjacency does

    def with_role(self, *roles: ColumnRole) -> tuple[ColumnSchema, ...]:
        return tuple(column for column in self.columns if column.role in roles)

    def name_of(self, role: ColumnRole) -> str:
        """The column that has this role, or "" if none has."""
        return next((column.name for column in self.columns if column.role == role), "")

    @property
    def bipartite(self) -> bool:
        return len({end.node_type for end in self.with_role("source", "target")}) == 2

    def describe(self) -> str:
        """The edges in words, such as "user_id pays merchant_id, using card_number and device_id"."""
        if self.statement:
            verb = "pays and is paid by" if self.pays else "links to and from"
        else:
            verb = "pays" if self.pays else "links to" if self.directed else "is linked with"
        used = [column.name for column in self.with_role("entity")]
        using = f", using {', '.join([*used[:-2], ' and '.join(used[-2:])])}" if used else ""
        return f"{self.name_of('source')} {verb} {self.name_of('target')}{using}"


@dataclass(frozen=True, kw_only=True)
class NodeType:
    name: str
    ids: IdSpelling = "exact"  # how ids that are written in several ways become one
    qualified: bool = False  # it shares ids with another type, so its nodes are written "type:id"


@dataclass(frozen=True, kw_only=True)
class Schema:
    tables: tuple[TableSchema, ...]  # the main edges first
    node_types: tuple[NodeType, ...] = ()
    unused: tuple[tuple[str, ...], ...] = ()  # the columns of each table that is no part of the graph
    excluded: tuple[str, ...] = ()  # features that are left out
    included: tuple[str, ...] = ()  # columns that the user put back, whatever they seem to be
    # What the user said about spelling. The columns' types hold what followed from it.
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    header: bool | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if not self.tables or self.tables[0].holds != "edges":
            raise _mistake("tables", "must start with a table that holds edges")
        for table in self.tables:
            if problem := _problem(table, [one.name for one in self.node_types]):
                raise _mistake(f"the table {table.name!r}", problem)
        kinds = [table.name for table in self.tables if table.holds == "edges"]
        for what, names in ("kinds of edge", kinds), ("node types", [one.name for one in self.node_types]):
            if len(set(names)) < len(names):
                raise _mistake(f"two {what}", "have one name")

    def describe(self) -> str:
        """The graph in one sentence, without a full stop."""
        return "; ".join(dict.fromkeys(table.describe() for table in self.tables if table.holds == "edges"))

    def to_json(self) -> str:
        """Whatever has its default value is left unsaid."""
        return json.dumps(_encoded(self), indent=2, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            return cls.from_dict(json.loads(text))
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise GraphInputError(f"The schema is not JSON: {error}. Correct it, or save it again.") from None

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> Self:
        return _decoded(cls, given, "")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return cls.from_json(Path(path).read_bytes())
        except OSError as error:
            raise GraphInputError(
                f"Cannot open the schema {path}: {error.strerror}. Check the path."
            ) from None


def _mistake(where: str, problem: str) -> GraphInputError:
    return GraphInputError(f"In the schema, {where} {problem}. Correct it, or save the schema again.")


def _problem(table: TableSchema, node_types: list[str]) -> str | None:
    roles = Counter(column.role for column in table.columns)
    needed = ["source", "target"] if table.holds == "edges" else ["key"] if table.first_row is None else []
    if lacking := [role for role in needed if role not in roles]:
        return f"has no column with the role {lacking[0]!r}"
    if repeated := [role for role, count in roles.items() if count > 1 and role not in _REPEATABLE]:
        return f"has several columns with the role {repeated[0]!r}"
    if len({column.name for column in table.columns}) < len(table.columns):
        return "lists a column twice"
    if table.holds == "nodes" and table.name not in node_types:
        return "holds nodes, and is not named after one of the node_types"
    if "amount" not in roles and ("amount in" in roles or (table.statement and "direction" not in roles)):
        return "has flows in two directions, and no column with the role 'amount'"
    if roles.keys() & {"month", "day"} and not roles.keys() >= {"time", "month", "day"}:
        return "has a date in parts, which takes the roles 'time' (for the year), 'month' and 'day'"
    for column in table.columns:
        if column.role not in _OF_NODES if table.holds == "nodes" else column.role == "key":
            return f"holds {table.holds}, so {column.name!r} cannot have the role {column.role!r}"
        if column.role in ID_ROLES and column.node_type not in node_types:
            return f"gives {column.name!r} the node type {column.node_type!r}, which is not in node_types"
        if column.type.kind not in ROLE_KINDS.get(column.role, (column.type.kind,)):
            return f"has a {column.type.kind} as its {column.role}: {column.name!r}"
        if column.type.decimal not in (".", ","):
            return f"gives {column.name!r} a decimal mark that is neither '.' nor ','"
    return None


def _encoded(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_encoded(item) for item in value]
    if not is_dataclass(value):
        return value
    said = {one.name: getattr(value, one.name) for one in fields(value)}
    return {one.name: _encoded(said[one.name]) for one in fields(value) if said[one.name] != one.default}


def _decoded(kind: Any, value: Any, where: str) -> Any:
    """A JSON value as the annotated type. `where` is its path, such as "tables[0].columns[2].role"."""
    origin, choices = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):  # always "... | None"
        return None if value is None else _decoded(choices[0], value, where)
    if origin is Literal:
        if value not in choices:
            raise _mistake(where, f"is {value!r}, which is none of {', '.join(map(repr, choices))}")
        return value
    if origin is tuple:
        if not isinstance(value, list | tuple):
            raise _mistake(where, "must be a list")
        return tuple(_decoded(choices[0], item, f"{where}[{place}]") for place, item in enumerate(value))
    if kind in (str, bool, int):
        if type(value) is not kind:
            wanted = {str: "text in quotes", bool: "true or false", int: "a whole number"}[kind]
            raise _mistake(where, f"must be {wanted}")
        return value
    known, name = {one.name: one for one in fields(kind)}, where or "the top level"
    if not isinstance(value, Mapping):
        raise _mistake(name, "must be an object in braces")
    if unknown := [key for key in value if key not in known]:
        raise _mistake(name, f"has {unknown[0]!r}, which is none of {', '.join(known)}")
    if absent := [key for key, one in known.items() if one.default is MISSING and key not in value]:
        raise _mistake(name, f"lacks {absent[0]!r}")
    return kind(
        **{key: _decoded(known[key].type, x, f"{where}.{key}".lstrip(".")) for key, x in value.items()}
    )
