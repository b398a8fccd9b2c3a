"""CSV that a spreadsheet shows as it was written, and never runs."""

import csv
import io
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dualsvdae.rows import Positions

BLOCK = 2**15  # rows turned into text at a time
# Text that already starts with apostrophes gets one more, so that no two ids become the same.
_FORMULA = r"^'*([\t\r\n]|[\s\pZ\pC]*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"

Columns = Mapping[str, pa.Array]


def csv_pieces(
    ours: Columns, theirs: Columns | None = None, rows: Positions | None = None, marked: bool = True
) -> Iterator[bytes]:
    """Our columns, then these `rows` of the user's. Excel misreads all but ASCII unless it is `marked`."""
    theirs = theirs or {}
    names = defused(pa.array(distinct(list(ours), theirs), pa.string()))
    texts = filter(_is_text, (names, *ours.values(), *theirs.values()))
    if marked and not all(pc.all(pc.string_is_ascii(column), min_count=0).as_py() for column in texts):
        yield BOM_UTF8
    csv.writer(header := io.StringIO()).writerow(names.to_pylist())
    yield header.getvalue().removesuffix("\r\n").encode() + b"\n"

    def text(start: int) -> bytes:
        columns = [column.slice(start, BLOCK) for column in ours.values()]
        columns += [
            column.take(rows[start : start + BLOCK]) for column in theirs.values() if rows is not None
        ]
        table = pa.table([defused(column) for column in columns], list(map(str, range(len(columns)))))
        options = pyarrow.csv.WriteOptions(include_header=False, batch_size=2**12)
        pyarrow.csv.write_csv(table, sink := pa.BufferOutputStream(), options)
        return sink.getvalue().to_pybytes()

    starts = np.arange(0, max(map(len, ours.values()), default=0), BLOCK)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for some in np.array_split(starts, len(starts) // 32 + 1):  # bounds the text that waits for the disk
            yield from pool.map(text, some)


def columns_of(frame: pd.DataFrame) -> dict[str, pa.Array]:
    return {str(name): plain(column) for name, column in frame.items()}


def plain(column: pd.Series | pd.Categorical | pd.Index | np.ndarray) -> pa.Array:
    """One piece, with NaN as null, without dictionary codes, and with times no finer than they need to be."""
    if isinstance(values := pa.array(column, from_pandas=True), pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_timestamp(values.type):
        with suppress(pa.ArrowInvalid):  # it has fractions of a second
            values = values.cast(pa.timestamp("s", values.type.tz))
        if pc.all(pc.equal(pc.floor_temporal(values, unit="day"), values)).as_py():
            values = values.cast(pa.date32())
    return values


def distinct(ours: list[str], theirs: Iterable[str]) -> list[str]:
    """Our names stay. A user's column that would repeat one, in any case, gets `input_` in front."""
    names, taken = list(ours), {name.lower() for name in ours}
    for name in theirs:
        while name.lower() in taken:
            name = f"input_{name}"
        names.append(name)
        taken.add(name.lower())
    return names


def defused(column: pa.Array) -> pa.Array:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    if not _is_text(column):
        return column
    risky = pc.match_substring_regex(column, _FORMULA)
    if pc.any(risky).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(column, _NUMBER))
        column = pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
    return pc.if_else(pc.equal(column, ""), None, column)


def restored(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The text as it was before `defused`."""
    marked = pc.and_(pc.starts_with(column, "'"), pc.match_substring_regex(column, _FORMULA))
    return pc.if_else(marked, pc.utf8_slice_codeunits(column, 1), column)


def _is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))
