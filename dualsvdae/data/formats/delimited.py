"""Tables in text files, separated by commas, tabs, semicolons, bars or spaces."""

import csv
import re
from collections import Counter, deque
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dualsvdae.data import limits
from dualsvdae.data.cells import Column, joined, raw_bytes
from dualsvdae.data.formats.file import File
from dualsvdae.data.formats.grid import HEAD_ROWS, Header, Row, find_header, make_table, usual_width
from dualsvdae.data.tables import Table
from dualsvdae.data.vocabulary import KNOWN, says
from dualsvdae.errors import GraphInputError
from dualsvdae.memory import check_memory
from dualsvdae.roles import Roles

_RULE = r'[|"]? ?:?[-=]{3}[-=+|:,;"\s]*$'  # under the header, in Markdown and from SQL shells
_ROW_COUNT = r"\(?\d+ rows?( affected| selected)?[.)]$"
# "#travel" may be an id, so only a line that starts like this is a comment wherever it stands.
_COMMENT = rf'^\s*([#%]([\s#%]|$)|//\s|```|"?[sS][eE][pP]=..?\s*$|{_RULE}|{_ROW_COUNT})'
_WRAPPED = r"""^\s*(?:'(.*)'|="(.*)")\s*$"""  # the last is how exports keep Excel from dropping zeros
_SPACE = " "

csv.field_size_limit(2**30)


def read_delimited(file: File) -> list[Table]:
    lines = file.head.split("\n")[: 10 * HEAD_ROWS]
    content = [place for place, line in enumerate(lines) if line.strip() and not re.match(_COMMENT, line)]
    if not content:
        raise GraphInputError(f"{file.name} is empty, or has only comments. Export it again.")
    separator = find_separator(file, [lines[place] for place in content[:100]])
    header, width = _header(file, lines, content[0], separator)
    limits.check(file.name, "columns", width, limits.COLUMNS)
    body = lines[header.start :]
    if not any(line.strip() for line in body):
        columns = [pa.chunked_array([], pa.string())] * width
    elif separator == _SPACE and not any('"' in line for line in body):
        columns = _read_spaced(file, header, width)
    else:  # below a plain header, a full row is a row whatever it starts with
        commented = header.start > 0 and lines[header.start - 1].startswith(("#", "%"))
        columns = _without_comments(file, header, _read_separated(file, header, width, separator), commented)
    if separator != _SPACE and any(f'{separator} "' in line for line in lines):
        columns = [pc.replace_substring_regex(column, r'^\s+"(.*)"\s*$', r"\1") for column in columns]
    if all(re.fullmatch(r"\s*[(\[][^()\[\]]+[)\]],?\s*", lines[place]) for place in content):  # tuples
        columns = [pc.utf8_trim(column, "()[], ") for column in columns]
    header.names = [re.sub(_WRAPPED, r"\1\2", title) for title in header.names]
    columns = [_unwrapped(column) for column in columns]

    table = make_table(file.name, header, columns)
    table.separator, table.marks = separator, {";": ".,", ",": "."}.get(separator, "")
    if re.match(r"% ?bip\b", lines[0]):  # KONECT numbers each side of a two-mode graph from 1
        table.declared = Roles(bipartite=True)
    return [table]


def _unwrapped(column: Column) -> Column:
    """Without the single quotes, or Excel's marks for text, if its first cells all have them."""
    first = column[:20].drop_null().to_pylist()
    wrapped = first and all(re.match(_WRAPPED, cell) for cell in first)
    return pc.replace_substring_regex(column, _WRAPPED, r"\1\2") if wrapped else column


def read_zeek(file: File) -> list[Table]:
    """Tabs and no quotes, with the columns' names in a comment."""
    lines = file.head.split("\n")
    names = next(line for line in lines if line.startswith("#fields\t")).split("\t")[1:]
    header = Header(names, next(place for place, line in enumerate(lines) if not line.startswith("#")))
    return [make_table(file.name, header, _read_separated(file, header, len(names), "\t", quote=False))]


def split(line: str, separator: str) -> Row:
    if separator == _SPACE:
        line = line.strip().replace("\t", " ")
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def find_separator(file: File, lines: list[str]) -> str:
    """The schema's mark if it fits, or else the one that splits most rows alike; spaces if none does."""
    lines = lines[: max(10, 200_000 // max(1, *map(len, lines)))]  # fewer where they are long
    for saved in sorted(file.saved, key=lambda table: table.separator == _SPACE):
        if saved.separator and {len(split(line, saved.separator)) for line in lines} == {len(saved.columns)}:
            return saved.separator
    if all(re.match(r"\s*\d+ +\d+(\s|(,\d+)*$)", line) for line in lines):
        return _SPACE
    fits = {}
    for mark in "\t;|,":
        rows = [row for line in lines if len(row := split(line, mark)) > 1]
        if len(rows) > 0.4 * len(lines):
            alike = list(map(len, rows)).count(width := usual_width(rows))
            fits[mark] = round((len(rows) + alike) / len(lines) / 2, 2), mark == "\t", width
    one_column = file.suffix == ".csv" and re.fullmatch(r"\w*[^\W\d]", lines[0])  # its values may have spaces
    best = max(fits, key=lambda mark: fits[mark], default="," if one_column else _SPACE)
    mixed = best == "\t" and fits[best][0] < 1 and len({len(line.split()) for line in lines}) == 1
    return _SPACE if mixed else best


def _header(file: File, lines: list[str], first: int, separator: str) -> tuple[Header, int]:
    """The header, with its start counted in lines, and the number of columns. Comments precede `first`."""
    tidy = (line.strip().replace("\t", " ") if separator == _SPACE else line for line in lines[first:])
    reader = csv.reader((line + "\n" for line in tidy), delimiter=separator, skipinitialspace=True)
    rows, starts = [], [first]
    for row in islice(reader, max(40, min(HEAD_ROWS, 200_000 // len(lines[first])))):
        rows.append([] if re.match(_COMMENT, lines[starts[-1]]) else [cell.strip() for cell in row])
        starts.append(first + reader.line_num)
    width = usual_width(rows)
    rows = [[] if len(row) != width and row and row[0].startswith(("#", "%")) else row for row in rows]
    header = find_header(file, file.name, rows)
    body, header.start = rows[header.start :], starts[header.start]
    if header.start < len(lines) and re.match(_RULE, lines[header.start]):
        header.start += 1
    if first and not header.names:  # the last comment may name the columns, as in SNAP's files, or be a row
        comment, cells = lines[first - 1].lstrip("#% "), split(lines[first - 1], separator)
        for names in split(comment, separator), comment.split():
            if not header.names and len(names) == width and sum(says(x, KNOWN) for x in names) > 1:
                header.names = names
        if separator != _SPACE and len(cells) == width and any(cells[1] in row for row in body if width > 1):
            header.names, header.start = [], first - 1
    if not header.names:  # the last columns may be optional, as weights often are
        return header, max((len(row) for row in body if width <= len(row) <= width + 2), default=width)
    if len(header.names) == width - 1 and all(len(row) == width and row[-1] for row in body[:5] if row):
        header.names = ["", *header.names]  # R leaves out the name of the row names
    return header, len(header.names)


def _read_arrow(file: File, skip: int, width: int, threads: bool = True, **parsing: object) -> list[Column]:
    """Every line becomes a row or reaches the handler of invalid rows, so that each can be accounted for."""
    check_memory(f"Reading {file.name}", 2 * file.path.stat().st_size, GraphInputError)
    names = [str(place) for place in range(width)]
    reading = pyarrow.csv.ReadOptions(
        use_threads=threads,
        block_size=limits.LINE_BYTES,
        skip_rows=skip,
        column_names=names,
        encoding=file.encoding,
    )
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
    )
    try:
        with pa.OSFile(str(file.path)) as source:
            options = pyarrow.csv.ParseOptions(ignore_empty_lines=False, **parsing)
            return pyarrow.csv.read_csv(source, reading, options, converting).columns
    except (UnicodeError, pa.ArrowInvalid) as error:
        if isinstance(error, UnicodeError) or re.search("UTF8|\ufffd", str(error)):
            raise file.unknown_encoding(file.encoding) from None
        raise


def _read_separated(file: File, header: Header, width: int, mark: str, quote: object = '"') -> list[Column]:
    """The columns as text, with short rows padded."""

    def read(threads: bool) -> tuple[list[Column], list[pyarrow.csv.InvalidRow]]:
        uneven = []

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            uneven.append(row)
            return "skip"

        parsing = {"delimiter": mark, "quote_char": quote, "newlines_in_values": True}
        return _read_arrow(
            file, header.start, width, threads, invalid_row_handler=set_aside, **parsing
        ), uneven

    columns, uneven = read(threads=True)
    limits.check(file.name, "cells in rows of another width", len(uneven) * width, limits.CELLS)
    if not all(_is_comment(row.text) for row in uneven):
        del columns
        columns, uneven = read(threads=False)  # only then does Arrow tell where they stood
    rows, places = [], []
    for earlier, (_, _, number, line) in enumerate(uneven):
        if _is_comment(line):
            header.skipped["comment"] += 1
        elif any((row := split(line, mark))[width:]):
            raise _too_wide(file, line, width)
        else:
            rows.append(row[:width] + [""] * (width - len(row)))
            places.append(number - 1 - header.start - earlier)  # the number of even rows above it
            header.short += any(row) and len(row) < width
    if rows:
        order = np.insert(np.arange(even := len(columns[0])), places, even + np.arange(len(rows)))
        for place, cells in enumerate(zip(*rows, strict=True)):
            columns[place] = joined([columns[place], pa.chunked_array([cells], pa.string())]).take(order)
    broken = [x for column in columns for x in column.chunks if raw_bytes(x).min(initial=32) <= ord("\r")]
    if breaks := sum(pc.sum(pc.count_substring_regex(x, r"\r\n?|\n")).as_py() or 0 for x in broken):
        header.skipped["continued cell"] = breaks
        _check_quotes(file, header, pa.chunked_array(broken), mark)
    return columns


def _is_comment(uneven: str) -> bool:
    return "\n" not in uneven and bool(re.match(_COMMENT, uneven) or uneven.lstrip().startswith(("#", "%")))


def _check_quotes(file: File, header: Header, cells: Column, mark: str) -> None:
    """Arrow lets a quote that is never closed swallow the rows after it. Python's strict reader does not."""
    if not len(cells := cells.filter(pc.match_substring_regex(cells, rf"[\r\n].*[{mark}]"))):
        return
    ditto = cells.filter(pc.match_substring_regex(cells, rf"(?s)^[\r\n{mark}].*[{mark}]$"))  # two lone quotes
    try:
        with file.path.open(encoding=file.encoding, newline="") as lines:
            deque(csv.reader(islice(lines, header.start, None), delimiter=mark, strict=True), maxlen=0)
    except csv.Error:
        ditto = cells
    if len(ditto):
        raise GraphInputError(
            f"A quote in {file.name} is not closed, so several rows run together from "
            f"{ditto[0].as_py()[:60]!r}. Close or remove that quote."
        )


def _without_comments(file: File, header: Header, columns: list[Column], commented: bool) -> list[Column]:
    """A comment may have as many cells as a row: by chance, or because a spreadsheet padded it."""
    if all(raw_bytes(chunk).min(initial=255) > ord("%") for chunk in columns[0].chunks):
        return columns
    marked = pc.fill_null(pc.match_substring_regex(columns[0], r"^[#%](\s|$)"), False)
    if not (count := pc.sum(marked).as_py()):
        return columns
    if not commented and len(columns) > 1:
        marked = pc.and_(marked, pc.is_null(pc.coalesce(*columns[1:])))
    header.skipped["comment"] += (comments := pc.sum(marked).as_py())
    if count > comments:
        header.notes.append(f"Read {count - comments:,} full row(s) of {file.name} that start with # or %.")
    return [column.filter(pc.invert(marked)) for column in columns]


def _read_spaced(file: File, header: Header, width: int) -> list[Column]:
    (lines,) = _read_arrow(file, header.start, 1, delimiter="\x1f", quote_char=False)
    lines = pc.ascii_trim_whitespace(pc.fill_null(lines, ""))
    cells = pc.ascii_split_whitespace(lines)
    counts = pc.list_value_length(cells)
    if pc.any(pc.match_substring_regex(lines, r"^([#%(`/]|$)")).as_py():
        unfit = pc.and_(pc.match_substring_regex(lines, "^[#%]"), pc.not_equal(counts, width))
        comment, empty = pc.or_(unfit, pc.match_substring_regex(lines, _COMMENT)), pc.equal(lines, "")
        header.skipped += Counter(comment=pc.sum(comment).as_py(), empty=pc.sum(empty).as_py())
        lines, cells, counts = (x.filter(pc.invert(pc.or_(comment, empty))) for x in (lines, cells, counts))
    if len(wide := lines.filter(pc.greater(counts, width))):
        raise _too_wide(file, wide[0].as_py(), width)
    if short := pc.sum(pc.less(counts, width)).as_py():
        header.short, cells = short, pc.list_slice(cells, 0, width, return_fixed_size_list=True)
    return [pc.list_element(cells, place) for place in range(width)]


def _too_wide(file: File, line: str, width: int) -> GraphInputError:
    return GraphInputError(
        f"{file.name} has {width} column(s), but this row has more cells: {line[:100]!r}. Put quotes around "
        "values that contain the separator, or correct the row. If it is an adjacency list, with a node and "
        "its neighbours on each line, give it the ending .adjlist."
    )
