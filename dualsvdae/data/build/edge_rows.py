"""Tables of edges as typed, timed rows. Each function also takes any slice of a table's rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import take
from pandas.api.types import union_categoricals

from dualsvdae.data.build.columns import parse_columns
from dualsvdae.data.build.report import Report
from dualsvdae.data.cells import Column, text
from dualsvdae.data.schema.candidates import split_ids, without_placeholders
from dualsvdae.data.schema.flows import TIME_OF_DAY
from dualsvdae.data.schema.labels import to_labels
from dualsvdae.data.schema.numbers import currencies
from dualsvdae.data.schema.parsing import parse_date_parts, without_missing
from dualsvdae.data.vocabulary import WAYS
from dualsvdae.rows import EdgeKind, EdgeRows, Figures, Positions
from dualsvdae.schema import ROLE_KINDS, TableSchema


def with_both_ends(schema: TableSchema, data: pa.Table, report: Report) -> pa.Table:
    """A row for each id in a list of targets, and none that lacks an end."""
    source, (target,) = schema.name_of("source"), schema.with_role("target")
    for column in schema.with_role("source", "target", "entity"):
        if (cells := data[column.name]).type == pa.string():  # no card or device is called "none"
            cells = without_missing(cells) if column.role == "entity" else without_placeholders(cells)
            data = data.set_column(data.column_names.index(column.name), column.name, cells)
    marks = f"[{re.escape(target.separators)}<]"
    if target.separators and pc.any(pc.match_substring_regex(text(data[target.name]), marks)).as_py():
        rows, ids = split_ids(data[target.name], target.separators)
        report.rows_from_lists += len(rows) - len(data)
        data = data.take(rows).set_column(data.column_names.index(target.name), target.name, ids)
    report.edge_rows += len(data)
    empty = pc.or_(*(data[end].is_null(nan_is_null=True) for end in (source, target.name)))
    if count := pc.sum(empty).as_py():
        report.rows_without_endpoint += count
        data = data.filter(pc.invert(empty))
    return data


def read_edge_rows(
    schema: TableSchema, data: pa.Table, nodes: Mapping[str, Positions], report: Report
) -> EdgeRows:
    """`nodes` has the positions that each id column names, and `data` the other columns."""
    parsed, name_of = parse_columns(schema, data, report), schema.name_of
    frame = {name: column.values for name, column in parsed.items()}
    source, target = nodes[name_of("source")], nodes[name_of("target")]
    figures = {column.role: parsed[column.name].figures for column in schema.with_role(*ROLE_KINDS)}
    time, amount, amount_name = figures.get("time"), figures.get("amount"), name_of("amount")
    time_name, dated = name_of("time"), any(x.type.kind == "date" for x in schema.with_role("time"))
    if name_of("day"):
        parts = time_name, name_of("month"), name_of("day")
        time_name, dated = "-".join(parts), True
        frame[time_name], time = parse_date_parts(*(data[name] for name in parts))[:2]
    if time is not None and name_of("time of day"):
        time = time + _part_of_day(data[name_of("time of day")])
    currency_name, currency = _currency(schema, data, frame)
    if amount is not None and (into := figures.get("amount in")) is not None:
        amount_name = f"{amount_name} or {name_of('amount in')}" if "amount" in frame else "amount"
        amount = np.where(np.isnan(amount), into, np.nan_to_num(into) - np.abs(amount))  # what comes in
        frame[amount_name] = np.abs(amount)
    if schema.statement:
        way = name_of("direction")
        inward = _comes_in(way, data[way], report) if way else np.asarray(amount) > 0
        source, target = np.where(inward, target, source), np.where(inward, source, target)
    if amount is not None and (schema.statement or name_of("amount in")):
        amount = np.abs(amount)
    for name, values in (time_name, time), (amount_name, amount):
        if values is not None and (missing := int(np.isnan(values).sum())):
            report.notes.append(f"{missing:,} edge row(s) have no {name!r}. They count for everything else.")
    label = next((x for x in schema.with_role("label") if x.name in frame), None)
    kind = EdgeKind(
        name=schema.name,
        source=name_of("source"),
        target=name_of("target"),
        entities=tuple(column.name for column in schema.with_role("entity")),
        amount=amount_name,
        currency=currency_name,
        time=time_name,
        dated=dated,
        directed=schema.directed,
        summarised=schema.summarised,
        columns={column.name: column.type.kind for column in schema.with_role("attribute")},
    )
    return EdgeRows(
        source=source,
        target=target,
        attributes=pd.DataFrame(frame, pd.RangeIndex(len(source)), copy=False),
        kinds=(kind,),
        entities={name: nodes[name] for name in kind.entities},
        amount=amount,
        currency=currency,
        time=time,
        labels=to_labels(data[label.name], label.type.blank) if label else None,
    )


def _comes_in(name: str, cells: Column, report: Report) -> np.ndarray:
    cells = pc.utf8_lower(text(cells))
    out, into = (
        pc.is_in(cells, pa.array(set().union(*marks))).to_numpy() for marks in zip(*WAYS, strict=True)
    )
    if neither := int((~out & ~into).sum()):
        report.notes.append(
            f"In {neither:,} edge row(s), {name!r} says neither in nor out. They count as out."
        )
    return into


def _part_of_day(cells: Column) -> Figures:
    clock = pc.extract_regex(text(cells), TIME_OF_DAY).combine_chunks()
    hour, minute, second = (
        pd.to_numeric(pc.struct_field(clock, part).to_pandas(), errors="coerce").fillna(0).to_numpy()
        for part in ("hour", "minute", "second")
    )
    half = pc.utf8_lower(pc.struct_field(clock, "half")).to_numpy(zero_copy_only=False)
    hour = np.select([half == "a", half == "p"], [hour % 12, hour % 12 + 12], hour)
    return (hour + (minute + second / 60) / 60) / 24


def _currency(
    schema: TableSchema, data: pa.Table, frame: dict[str, Any]
) -> tuple[str, pd.Categorical | None]:
    """Its column, with "usd" and "USD" as one; or else the amount, if that is written as in "CAD 5.20"."""
    if name := schema.name_of("currency"):
        codes, spellings = pd.factorize(frame[name])
        names = pd.Categorical([x.upper() if len(x) <= 4 else x for x in map(str, spellings)])
        return name, names.take(codes, allow_fill=True)
    if (name := schema.name_of("amount")) and len((written := currencies(data[name])).categories):
        return name, written
    return "", None


def joined_rows(parts: Sequence[EdgeRows]) -> EdgeRows:
    """The rows of several tables, one table after another."""
    if len(parts) == 1:
        return parts[0]
    parts, sizes = _with_distinct_columns(parts), [len(part) for part in parts]
    kinds = {part.kinds[0].name: part.kinds[0] for part in parts}
    codes = np.array([list(kinds).index(part.kinds[0].name) for part in parts], np.int16)

    def end_to_end(pieces: list[Any], empty: float = np.nan) -> Any:
        if (some := next((piece for piece in pieces if piece is not None), None)) is None:
            return None
        blanks = (take(some, np.full(size, -1), allow_fill=True, fill_value=empty) for size in sizes)
        pieces = [blank if piece is None else piece for piece, blank in zip(pieces, blanks, strict=True)]
        return np.concatenate(pieces) if isinstance(some, np.ndarray) else union_categoricals(pieces)

    entities = dict.fromkeys(name for part in parts for name in part.entities)
    fields = "source", "target", "amount", "time", "currency", "labels"
    return EdgeRows(
        attributes=pd.concat([part.attributes for part in parts], ignore_index=True),
        kinds=tuple(kinds.values()),
        kind=np.repeat(codes, sizes) if len(kinds) > 1 else None,
        entities={name: end_to_end([part.entities.get(name) for part in parts], -1) for name in entities},
        **{name: end_to_end([getattr(part, name) for part in parts]) for name in fields},
    )


def _with_distinct_columns(parts: Sequence[EdgeRows]) -> list[EdgeRows]:
    """A column that holds other values than an earlier one of its name gets the name of its kind."""
    holds: dict[str, str] = {}
    found = []
    for part in parts:
        kind, own = part.kinds[0], {x: y.kind.replace("i", "f") for x, y in part.attributes.dtypes.items()}
        names = {x: x if holds.setdefault(x, own[x]) == own[x] else f"{x} ({kind.name})" for x in own}
        amount, currency, time = (names.get(x, "") for x in (kind.amount, kind.currency, kind.time))
        columns = {names[name]: holding for name, holding in kind.columns.items()}
        kind = replace(kind, amount=amount, currency=currency, time=time, columns=columns)
        found.append(replace(part, attributes=part.attributes.rename(columns=names), kinds=(kind,)))
    return found


def labels_of_nodes(rows: EdgeRows, nodes: int, counts: pd.Series) -> pd.Categorical:
    """Each node takes the rarest class among its rows. `counts` has the number of rows in each class."""
    assert rows.labels is not None
    by_rarity = counts.sort_values(ascending=False, kind="stable").index
    rarity = np.append(by_rarity.get_indexer(rows.labels.categories), -1).astype(np.int16)[rows.labels.codes]
    rarest = np.full(nodes + 1, -1, np.int16)  # the last stands for an empty cell
    for party in rows.source, rows.target, *rows.entities.values():
        np.maximum.at(rarest, party, rarity)
    return pd.Categorical.from_codes(rarest[:-1], list(by_rarity)).reorder_categories(list(counts.index))
