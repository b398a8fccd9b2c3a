"""The form that every source is brought to before its columns are given a meaning."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from dualsvdae.data.cells import Column
from dualsvdae.errors import GraphInputError
from dualsvdae.roles import Roles
from dualsvdae.rows import Matrix, Positions
from dualsvdae.schema import TableSchema

SAMPLE_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Preview:
    """Enough of a table for a user to choose its columns by."""

    name: str
    columns: tuple[str, ...]
    rows: pd.DataFrame  # the first few
    n_rows: int
    holds: Literal["edges", "nodes"] | None = None
    schema: TableSchema | None = None


class AmbiguousInputError(GraphInputError):
    """The files can be read in several ways. Set the `Roles` field named `field` to one of `candidates`."""

    def __init__(self, message: str, field: str, candidates: Sequence[str | bool] = ()) -> None:
        super().__init__(message, field, candidates)  # all of them, so that it can be pickled
        self.field = field
        self.candidates = tuple(candidates)
        self.tables: tuple[Preview, ...] = ()

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(eq=False)
class Table:
    """Rows from one file, sheet or object, with whatever their format says about them."""

    name: str
    data: pa.Table
    holds: Literal["edges", "nodes"] | None = None
    declared: Roles = field(default_factory=Roles)
    matrix: Matrix | None = None  # ready-made attributes, a row for each row of `data`
    matrix_names: Sequence[str] = ()
    bare: bool = False  # a benchmark's edges, which add no features unless the user asks
    headed: bool = True  # False where the columns are only numbered
    optional: bool = False  # one of a bundle, such as a sheet, which may have nothing to do with the graph
    kind: str = ""  # of edge, where the format names it
    node_types: dict[str, str] = field(default_factory=dict)  # id column -> the type of node in it
    left_out: dict[str, str] = field(default_factory=dict)  # column -> why it says nothing about the graph
    separator: str = ""  # of a text file
    encoding: str = ""
    skipped: Counter[str] = field(default_factory=Counter)  # the file's lines that are no row, by kind
    marks: str = "."  # the decimal marks that the format makes likely
    likely_label: str | None = None  # the class column, if no other is named more like one
    parts: Sequence[str] = ()  # the names of the tables that it was joined from
    examples: pa.Table | None = None  # a fair sample of its rows, where `data` is a selection of them
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return self.data.column_names

    def find(self, name: str) -> str | None:
        """The column that the user means by `name`, in any letter case."""
        alike = [one for one in self.columns if one.casefold() == name.strip().casefold()]
        return name if name in alike else next(iter(alike), None)

    def put(self, name: str, column: Column) -> None:
        self.data = self.data.set_column(self.columns.index(name), name, column)

    def preview(self) -> Preview:
        rows = self.data.slice(0, 8).to_pandas()
        return Preview(self.name, tuple(self.columns), rows, len(self.data), self.holds)


def edge_table(name: str, data: pa.Table, directed: bool | None = None, **fields: Any) -> Table:
    """Edges whose first two columns are the source and the target."""
    declared = Roles(source=data.column_names[0], target=data.column_names[1], directed=directed)
    return Table(name, data, "edges", declared, **fields)


def node_table(name: str, data: pa.Table, label: str | None = None, **fields: Any) -> Table:
    """Nodes whose first column is the key."""
    return Table(name, data, "nodes", Roles(key=data.column_names[0], label=label), **fields)


def sample(data: pa.Table, rows: int = SAMPLE_ROWS) -> pa.Table:
    """A seeded random sample in one chunk, in the rows' own order; all of them if they are few."""
    if len(data) <= rows:
        return data.combine_chunks()
    if not data.num_columns:
        return data
    chosen = sampled_rows(len(data), rows)
    batches = data.to_batches()  # Table.take would first join the chunks into a full copy
    starts = np.cumsum([0, *map(len, batches)])
    parts = np.split(chosen, np.searchsorted(chosen, starts[1:-1]))
    taken = [batch.take(part - start) for batch, part, start in zip(batches, parts, starts, strict=False)]
    return pa.Table.from_batches(taken).combine_chunks()


def sampled_rows(among: int, rows: int) -> Positions:
    return np.sort(np.random.default_rng(0).choice(among, min(rows, among), replace=False))


def listed(names: Sequence[str], most: int = 8) -> str:
    """Names for a message, each cut to a readable length."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


def no_column(role: str, name: str, tables: Sequence[Table]) -> GraphInputError:
    """The error for a column that the user named for `role` and that these tables lack."""
    if not (names := list(dict.fromkeys(column for table in tables for column in table.columns))):
        return GraphInputError(f"There is no column {name!r} to be the {role}. Add the file that has it.")
    where = " or ".join(table.name for table in tables[:3])
    message = f"{where} has no column {name!r}. Choose the {role} from {listed(names)}."
    return AmbiguousInputError(message, role, names)
