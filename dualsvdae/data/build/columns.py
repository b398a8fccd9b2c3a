"""A table's cells as the types that its schema gives them."""

import pyarrow as pa

from dualsvdae.data.build.report import Report
from dualsvdae.data.schema.parsing import Parsed, parse
from dualsvdae.errors import GraphInputError
from dualsvdae.schema import ID_ROLES, ColumnSchema, ColumnType, TableSchema
from dualsvdae.threads import in_threads

_SLIPS = 2  # unreadable cells that a table of any size may have
_THREADED = 50_000  # rows, from which threads pay for themselves


def parse_columns(schema: TableSchema, data: pa.Table, report: Report) -> dict[str, Parsed]:
    """Every column of the schema that these rows have, except the ids. A label stays as it is written."""
    cells = dict(zip(data.column_names, data.columns, strict=True))
    columns = [x for x in schema.columns if x.role not in ID_ROLES and x.name in cells]

    def convert(column: ColumnSchema) -> Parsed:
        return parse(ColumnType("text") if column.role == "label" else column.type, cells[column.name])

    parsed = in_threads(convert, columns) if len(data) > _THREADED else list(map(convert, columns))
    for column, found in zip(columns, parsed, strict=True):
        # Most amounts and times must be readable. An attribute may have been given its type for a few cells.
        allowed = (len(data) - found.missing) * (10 if column.role == "attribute" else 1)
        if column.role in ("left out", "label"):
            report.left_out[column.name] = column.reason or "it is the label, and never evidence"
        elif found.unparsed > max(_SLIPS, allowed):
            raise GraphInputError(
                f"The schema reads {column.name!r} as a {column.type.kind}, but it holds values such as "
                f"{found.example[:60]!r}. Write it as before, or give the column its type again."
            )
        elif found.unparsed:
            title = column.name if schema.holds == "nodes" else f"{column.name} (edges)"
            report.unparsed[title] = report.unparsed.get(title, 0) + found.unparsed
            report.examples.setdefault(title, found.example[:60])
    return {column.name: found for column, found in zip(columns, parsed, strict=True)}
