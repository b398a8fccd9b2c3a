"""The form that every source is brought to before its columns are given a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from dualsvdae.data.roles import Roles
from dualsvdae.errors import GraphInputError
from dualsvdae.graph import Matrix

SAMPLE_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Preview:
    """Enough of a table for a user to choose its columns by."""

    name: str
    columns: tuple[str, ...]
    rows: pd.DataFrame  # the first few
    n_rows: int
    holds: Literal["edges", "nodes"] | None = None


class AmbiguousInputError(GraphInputError):
    """The files can be read in several ways. Set the `Roles` field named `field` to one of `candidates`."""

    def __init__(self, message: str, field: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.field = field
        self.candidates = tuple(candidates)
        self.tables: tuple[Preview, ...] = ()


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
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return self.data.column_names

    def preview(self) -> Preview:
        rows = self.data.slice(0, 8).to_pandas()
        return Preview(self.name, tuple(self.columns), rows, len(self.data), self.holds)


def sample(data: pa.Table, rows: int = SAMPLE_ROWS) -> pa.Table:
    """A seeded random sample in one chunk, in the rows' own order; all of them if they are few."""
    if len(data) <= rows:
        return data.combine_chunks()
    chosen = np.sort(np.random.default_rng(0).choice(len(data), rows, replace=False))
    batches = data.to_batches()  # Table.take would first join the chunks into a full copy
    starts = np.cumsum([0, *map(len, batches)])
    parts = np.split(chosen, np.searchsorted(chosen, starts[1:-1]))
    taken = [batch.take(part - start) for batch, part, start in zip(batches, parts, starts, strict=False)]
    return pa.Table.from_batches(taken).combine_chunks()
