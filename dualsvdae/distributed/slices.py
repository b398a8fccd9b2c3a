"""Parquet files on shared storage -> this rank's slice of each table, and the one schema of all ranks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch.distributed as dist

from dualsvdae.data.build.report import Report
from dualsvdae.data.cells import Column, is_among, joined, text
from dualsvdae.data.formats.archives import partitions
from dualsvdae.data.formats.frames import from_arrow
from dualsvdae.data.formats.parquet import open_parquet
from dualsvdae.data.schema.candidates import EXAMPLES
from dualsvdae.data.schema.guess import decide
from dualsvdae.data.schema.matching import Matched, join_parts
from dualsvdae.data.tables import Table, listed, sample, sampled_rows
from dualsvdae.distributed.ranks import even_bounds, gather, offset_and_total
from dualsvdae.errors import GraphInputError
from dualsvdae.roles import Roles
from dualsvdae.schema import Schema, TableSchema

JUDGED = 100_000  # rows of a table from which the schema is decided
_HEAD = 100  # rows that the sample starts with, to show a column that numbers them


def read_slices(paths: Sequence[str], roles: Roles, report: Report) -> tuple[Schema, Matched]:
    slices = {table.name: table for table in map(_read_slice, _parquet_tables(paths, report))}
    samples = {name: _gathered(_sampled(table.data)) for name, table in slices.items()}

    examples: dict[str, pa.Table] = {}

    def decided() -> tuple[Schema, Matched]:
        tables = [
            replace(x, data=samples[x.name], examples=examples.get(x.name), notes=[]) for x in slices.values()
        ]
        return decide(join_parts(tables, roles), roles)

    schema, used = decided()
    for table, one in used.items():
        rows = slices[table.name].data
        plain = one.holds == "edges" and not (roles.schema or one.pays or one.name_of("time"))
        if plain and len(table.data) < sum(gather(len(rows))):
            examples[table.name] = _examples(rows)
            samples[table.name] = _gathered(_between(rows, examples[table.name], one))
            [again] = (decision for x, decision in decided()[1].items() if x.name == table.name)
            used[table] = replace(one, directed=again.directed, summarised=again.summarised)
            schema = replace(schema, tables=tuple(used.values()))

    for table in used:
        report.notes += table.notes
        rows = slices[table.name].data if len(slices[table.name].data) else samples[table.name][:0]
        table.data = rows.select(samples[table.name].column_names).rename_columns(table.columns)
    unused = slices.keys() - {table.name for table in used}
    report.notes += [f"Did not use {name}: it is no part of this graph." for name in sorted(unused)]
    return schema, used


def _parquet_tables(paths: Sequence[str], report: Report) -> list[dict[str, Path]]:
    """Files with the same columns are the parts of one table. Each goes by its path below what was given."""
    groups: dict[frozenset[str], dict[str, Path]] = defaultdict(dict)
    for path in sorted(map(Path, paths)):
        files = sorted(file for file in path.rglob("[!._]*") if file.is_file())
        if others := [file.name for file in files if file.suffix != ".parquet"]:
            report.notes.append(f"Did not use {listed(others)} in {path}: several ranks read only Parquet.")
        for file in [file for file in files if file.suffix == ".parquet"] or [path]:
            try:
                columns = frozenset(open_parquet(file).schema_arrow.names)
            except (OSError, pa.ArrowException):
                raise GraphInputError(
                    f"{file} is not a Parquet file that this rank can read. Several ranks need Parquet on "
                    "storage that all of them share; convert the file, or score on one machine."
                ) from None
            name = file.relative_to(path.parent).as_posix()
            taken = any(some.get(name, file) != file for some in groups.values())
            groups[columns][file.as_posix() if taken else name] = file
    return list(groups.values())


def _read_slice(parts: dict[str, Path]) -> Table:
    sizes = [open_parquet(path).metadata.num_rows for path in parts.values()]
    start, stop = even_bounds(sum(sizes))[dist.get_rank() :][:2]
    tables = [
        _read_rows(name, path, start - earlier, stop - earlier)
        for (name, path), earlier in zip(parts.items(), np.cumsum([0, *sizes]), strict=False)
    ]
    return replace(tables[0], data=_concatenated([table.data for table in tables]))


def _read_rows(name: str, path: Path, start: int, stop: int) -> Table:
    """Those of the rows from `start` to `stop` that this file has."""
    file = open_parquet(path)
    ends = np.cumsum([0, *(file.metadata.row_group(x).num_rows for x in range(file.num_row_groups))])
    start, stop = np.clip([start, stop], 0, ends[-1]).tolist()
    groups = np.flatnonzero((ends[:-1] < stop) & (start < ends[1:]))
    data = file.read_row_groups(groups.tolist()).slice(
        start - ends[groups[0]] if len(groups) else 0, stop - start
    )
    for index in (data.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"]:  # evenly spaced ids are saved only as their range
            ids = index["start"] + index["step"] * np.arange(start, stop)
            data = data.append_column(str(index["name"]), pa.array(ids))
    for column, value in partitions(name).items():
        if column not in data.column_names:
            data = data.append_column(column, pa.repeat(pa.scalar(value, pa.string()), len(data)))
    return from_arrow(name, data.replace_schema_metadata())


def _concatenated(tables: list[pa.Table]) -> pa.Table:
    """The columns that a list or a vector spreads over are not known where there is no row."""
    tables = [table for table in tables if len(table)] or tables[:1]
    if uneven := [name for table in tables for name in set(table.column_names) ^ set(tables[0].column_names)]:
        raise GraphInputError(
            f"Only some rows have {min(uneven)!r}, which several ranks cannot read. Give every part the same "
            "columns and every vector the same length, or score on one machine."
        )
    return pa.table({name: joined([table[name] for table in tables]) for name in tables[0].column_names})


def _gathered(some: pa.Table) -> pa.Table:
    return _concatenated(gather(some))


def _sampled(data: pa.Table) -> pa.Table:
    return pa.concat_tables([data[:_HEAD], sample(data[_HEAD:], JUDGED // dist.get_world_size())])


def _examples(data: pa.Table) -> pa.Table:
    """The very rows that one process would look at. Where few edges go both ways, others may show none."""
    first, total = offset_and_total(len(data))
    rows = sampled_rows(total, EXAMPLES) - first
    return _gathered(data.take(rows[(rows >= 0) & (rows < len(data))]))


def _between(data: pa.Table, examples: pa.Table, schema: TableSchema) -> pa.Table:
    """All the rows between the examples' ends, which show whether edges repeat or are listed both ways."""
    ends = [schema.name_of("source"), schema.name_of("target")]

    def pairs(rows: pa.Table, names: list[str]) -> Column:
        return pc.binary_join_element_wise(*(text(rows[name]) for name in names), "\n")

    wanted = joined([pairs(examples, ends), pairs(examples, ends[::-1])]).drop_null()
    return data.filter(is_among(pairs(data, ends), wanted.combine_chunks()))
