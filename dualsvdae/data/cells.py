"""Columns of cells, brought to a few plain Arrow types and to clean text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dualsvdae.data import limits
from dualsvdae.threads import in_threads

Column: TypeAlias = pa.ChunkedArray

MISSING = frozenset(  # in lower case
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "#n/a", "\\n", "missing"}
    | {"-", "--", "–", "—", "?", ".", "(null)", "(blank)"}
)
_NO_TEXT = pa.scalar(None, pa.string())
_INVISIBLE = r"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x{200b}\x{200e}\x{200f}\x{feff}]"
FIGURE = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
# For Arrow, whose patterns take linear time on any text.
_ITEM = rf"({FIGURE}|null|None|[nN]a[nN]|NA)"
_VECTOR = rf"^(\[\s*{_ITEM}([,\s]+{_ITEM})*\s*\]|{FIGURE}(, ?{FIGURE}){{2,}})$"
GROUPED = r"^-?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?$"


def raw_bytes(chunk: pa.Array) -> np.ndarray:
    """The bytes of all the cells of a text array, without a copy."""
    if not len(chunk) or chunk.buffers()[2] is None:
        return np.empty(0, np.uint8)
    offsets = np.frombuffer(chunk.buffers()[1], np.int32, chunk.offset + len(chunk) + 1)
    return np.frombuffer(chunk.buffers()[2], np.uint8)[offsets[chunk.offset] : offsets[-1]]


def clean(column: Column) -> Column:
    """Trim text, drop invisible characters, compose accents, and make empty cells null."""
    return each_chunk(_clean, column, pa.string())


def each_chunk(work: Callable[[pa.Array], pa.Array], column: Column, kind: pa.DataType) -> Column:
    """Arrow's own functions take a column's chunks one after another."""
    return pa.chunked_array(in_threads(work, column.chunks), kind)


def is_among(cells: Column, values: pa.Array) -> Column:
    return each_chunk(lambda chunk: pc.is_in(chunk, values), cells, pa.bool_())


def _clean(chunk: pa.Array) -> pa.Array:
    content = raw_bytes(chunk)
    lowest, highest = content.min(initial=64), content.max(initial=64)
    if lowest < 32 or highest > 126:
        chunk = pc.utf8_normalize(pc.replace_substring_regex(chunk, _INVISIBLE, ""), "NFC")
        chunk = pc.replace_substring(chunk, "\u00a0", " ")
    if lowest <= 32 or highest > 126:
        chunk = pc.utf8_trim_whitespace(chunk)
    if len(chunk):
        offsets = np.frombuffer(chunk.buffers()[1], np.int32, len(chunk) + 1, 4 * chunk.offset)
        if (empty := offsets[1:] == offsets[:-1]).sum() > chunk.null_count:
            chunk = pc.if_else(empty, _NO_TEXT, chunk)
    return chunk


def text(column: Column) -> Column:
    """Cells as text. Whole numbers lose their ".0", which they only gained by being stored as floats."""
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**63))
        digits = pc.if_else(whole, column, 0).cast(pa.int64()).cast(pa.string())
        return pc.if_else(whole, digits, column.cast(pa.string()))
    return column if column.type == pa.string() else column.cast(pa.string())


def joined(pieces: Sequence[Column]) -> Column:
    """One column after another, as text if their types differ."""
    if len({piece.type for piece in pieces}) > 1:
        pieces = [text(piece) for piece in pieces]
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], pieces[0].type)


def spell(value: object) -> str | None:
    """A Python value as the text of a cell."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "mM":
        value = value.tolist()
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, list | set | frozenset):
        items = [spell(item) for item in (value if isinstance(value, list) else sorted(map(str, value)))]
        if all(re.fullmatch(FIGURE, item) for item in items if item):
            return f"[{', '.join(item or 'null' for item in items)}]"
        return ";".join(filter(None, items))
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if isinstance(value, date) else str(value)


def spelled(values: Iterable[object]) -> Column:
    return pa.chunked_array([pa.array([spell(value) for value in values], pa.string())])


def normalise_table(name: str, columns: Iterable[tuple[str, Column]], /, **ids: Column) -> pa.Table:
    """A table with distinct names, whose columns hold clean text, numbers, booleans or times.

    The `ids` come first, and stay whole even if they look like vectors.
    """
    plain, copies = {title: clean(column) for title, column in ids.items()}, Counter[str]()
    for given, cells in columns:
        for title, column in _plain(" ".join(given.split()) or "unnamed", cells):
            distinct = title
            while distinct in plain:
                copies[title] += 1
                distinct = f"{title} {copies[title] + 1}"
            plain[distinct] = column
            limits.check(name, "columns", len(plain), limits.COLUMNS)
    return pa.table(plain)


def _plain(name: str, column: Column) -> Iterator[tuple[str, Column]]:
    kind, types = column.type, pa.types
    if kind == pa.string():
        yield from _vector(name, column := clean(column)) or [(name, column)]
    elif types.is_dictionary(kind):
        yield from _plain(
            name, pa.chunked_array([x.dictionary_decode() for x in column.chunks], kind.value_type)
        )
    elif types.is_struct(kind):
        for member, cells in zip(kind, column.flatten(), strict=True):
            yield from _plain(f"{name}.{member.name}", cells)
    elif types.is_floating(kind):
        yield name, column.cast(pa.float64())
    elif types.is_date(kind):
        yield name, column.cast(pa.timestamp("ms"))
    elif types.is_duration(kind):
        yield name, pa.chunked_array([pa.array(column.to_numpy() / np.timedelta64(1, "s"))])
    elif types.is_integer(kind) or types.is_boolean(kind) or types.is_timestamp(kind):
        yield name, column
    elif types.is_decimal(kind):  # whole ones may be ids, which must keep every digit
        try:
            whole = column.cast(pa.decimal256(76, 0))
        except pa.ArrowInvalid:
            whole = None
        yield name, column.cast(pa.string()).cast(pa.float64()) if whole is None else whole.cast(pa.string())
    elif _holds_numbers(kind) and (places := _places(name, column)):
        for title, cells in places:
            yield from _plain(title, cells)
    else:
        try:
            column = column.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            column = spelled(column.to_pylist())
        yield from _plain(name, column)


def _holds_numbers(kind: pa.DataType) -> bool:
    items = getattr(kind, "value_type", pa.null())
    return pa.types.is_integer(items) or pa.types.is_floating(items)


def _vector(name: str, column: Column) -> list[tuple[str, Column]]:
    """Cells such as "[0.5, 1, 2]" as a column for each place."""
    first = next((chunk.drop_null()[:1] for chunk in column.chunks if chunk.null_count < len(chunk)), None)
    if first is None or not re.match(r"\[|[-+.\deE]+,", first[0].as_py()):  # spares Arrow most columns
        return []
    vector, grouped = (pc.match_substring_regex(first, pattern)[0].as_py() for pattern in (_VECTOR, GROUPED))
    if grouped or not vector:
        return []
    return _places(name, pc.split_pattern_regex(pc.utf8_trim(column, "[] \n"), r"[,\s]+"))


def _places(name: str, lists: Column) -> list[tuple[str, Column]]:
    """A column for each place of lists that all have one length; none for other lists."""
    if len(widths := pc.list_value_length(lists).unique().drop_null()) != 1:
        return []
    limits.check(name, "values in a cell", widths[0].as_py(), limits.COLUMNS)
    return [(f"{name}[{place}]", pc.list_element(lists, place)) for place in range(widths[0].as_py())]
