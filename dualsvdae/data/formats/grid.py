"""Find the table in a grid of text: the header, and what people put above, below and between the rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import zip_longest
from string import digits
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dualsvdae.data.cells import MISSING, Column, is_among, joined, normalise_table
from dualsvdae.data.formats.file import File
from dualsvdae.data.tables import Table, listed
from dualsvdae.data.vocabulary import KNOWN, says, words
from dualsvdae.errors import GraphInputError

Row = list[str]

HEAD_ROWS = 300
_TOP_ROWS = 20  # the header is among these
_JUDGED = 60  # columns enough to tell a header from data
_NUMBER = re.compile(r"[-+(]?[$€£]? ?[.,]?\d[\d.,\s]*(e[-+]?\d+)?[%)]?", re.IGNORECASE)
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt)\s*:?", re.IGNORECASE)
_CLOSING = re.compile(
    rf"{TOTAL.pattern}|(average|count|trailer|trl|(closing|ending) balance|total (amount|rows|records)):?"
    r"|(generated|exported|printed) (on|by|at)\b.*|page \d+ of \d+|end of (report|file|statement)",
    re.IGNORECASE,
)


@dataclass
class Header:
    names: Row  # empty if the table has none
    start: int  # the index of the first data row
    notes: list[str] = field(default_factory=list)
    unsure: bool = False  # only that the names do not recur in the first rows speaks for them
    skipped: Counter[str] = field(default_factory=Counter)  # the lines below that are no row, by kind
    short: int = 0  # rows with too few cells


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _figures(cell: str) -> int:
    """2 for a number, 1 for other text with a digit, such as a date or "A17", 0 for plain words."""
    return 2 if _NUMBER.fullmatch(cell) else int(any(map(str.isdigit, cell)))


def _is_filled(cell: str) -> bool:
    return cell.lower() not in MISSING


def _names_columns(row: Row) -> bool:
    """True if no cell is a figure, and several consist of the words that columns are named with."""
    names = [x for x in row if words(x) and KNOWN.issuperset(words(x))]
    return len(names) > 1 and not any(_figures(cell) == 2 for cell in row)


class _Evidence(NamedTuple):
    """Counts of a row's cells. A header has words above figures, or familiar names that do not recur."""

    size: int  # filled; a name repeated over a group of columns counts once
    wordy: int  # have less of a figure than their column does
    typical: int  # have as much of one
    familiar: int
    repeated: int  # are words that occur again below


def _weigh(rows: list[Row], place: int, usual: list[int]) -> _Evidence:
    row = rows[place][:_JUDGED]
    order = sorted if _names_columns(row) else list  # joined files repeat their header, in any order
    others = (other[:_JUDGED] for other in rows[place + 1 :])
    below = {cell for other in others if order(other) != order(row) for cell in other}
    # "Vertex 1" and "Vertex 2" are names above "user7", and ids above "Vertex 7".
    stems, old = [cell.rstrip(digits) for cell in row], {cell.rstrip(digits) for cell in below}
    twins = {stem for stem in set(stems) - old if stems.count(stem) > 1 and says(stem, KNOWN)}
    grades = [
        (0 if stem in twins else _figures(cell), grade)
        for cell, stem, grade in zip(row, stems, usual, strict=False)
        if grade and _is_filled(cell)
    ]
    wordy, cells = sum(own < grade for own, grade in grades), list(filter(None, rows[place]))
    return _Evidence(
        size=len(set(cells)) if wordy and len(cells) > 2 else len(cells),
        wordy=wordy,
        typical=len(grades) - wordy,
        familiar=sum(says(cell, KNOWN) for cell in row),
        repeated=sum(cell in below for cell in row if cell and _figures(cell) < 2),
    )


def _usual_figures(body: list[Row]) -> list[int]:
    """For each column, how much of a figure nearly all its cells are."""
    columns = zip_longest(*(row[:_JUDGED] for row in body[:50]), fillvalue="")
    grades = [sorted(_figures(cell) for cell in cells if _is_filled(cell)) for cells in columns]
    return [some[len(some) // 5] if some else 0 for some in grades]


def _first_row(rows: list[Row], filled: list[int], usual: list[int]) -> int:
    """Where the table starts. A title is narrower than the header below it, or set off by an empty row."""
    width = sorted(sum(map(bool, rows[place])) for place in filled)[len(filled) // 2]
    first, widest, in_data = filled[0], 0, False
    for place in filled[:_TOP_ROWS]:
        size, wordy, typical, familiar, repeated = _weigh(rows, place, usual)
        like_header = (wordy > typical or (familiar > 0 and not typical)) and not repeated
        under_title = 2 * widest <= width and not in_data
        apart = rows[place] != rows[first] and not any(rows[place - 1]) and (wordy > 0 or familiar > 1)
        if _names_columns(rows[first]):  # with several rows of its own, it is a table and no title
            apart &= sum(map(any, rows[first + 1 : place])) < 3
        else:
            apart |= _names_columns(rows[place]) and wordy > 0
        if (size > widest and (like_header or under_title)) or (size == widest and like_header and apart):
            first = place
        widest = max(widest, size)
        in_data |= size > 1 and not familiar and (typical > wordy or repeated == size)
        if typical > wordy and size >= width > 2 and place > filled[0]:
            break
    return first


def _saved_header(file: File, rows: list[Row]) -> tuple[int | None, bool | None]:
    """The row that has the names of a saved table, and whether such a table had a header."""
    for saved in sorted(file.saved, key=lambda table: not table.headed):
        names = {column.name for column in saved.columns}
        for place, row in enumerate(rows[:_TOP_ROWS]):
            if saved.headed and 2 * len(names.intersection(row)) > max(len(names), sum(map(bool, row))):
                return place, True
        if not saved.headed and usual_width(rows) == len(names):
            return None, False
    return None, file.roles.header


def find_header(file: File, name: str, rows: list[Row]) -> Header:
    """Find the header among a table's first rows, whose cells are trimmed."""
    if not (filled := [place for place, row in enumerate(rows) if any(row)]):
        raise GraphInputError(f"{name} is empty. Export it again.")
    usual = _usual_figures([rows[place] for place in filled[min(_TOP_ROWS, (len(filled) + 1) // 2) :]])
    (first, headed), notes, unsure = _saved_header(file, rows), [], False
    first = _first_row(rows, filled, usual) if first is None else first
    if above := [" ".join(filter(None, row)) for row in rows[:first] if any(row)]:
        notes.append(f"Skipped {len(above)} row(s) above the table in {name}: {listed(above, 3)}.")

    size, wordy, typical, familiar, repeated = _weigh(rows, first, usual)
    evident = wordy and (2 * repeated <= size or wordy > 1 + typical)
    if headed is None and not evident:
        headed = _names_by_number(rows[first]) or (not typical and (familiar > repeated or not repeated))
        unsure = not typical and familiar < 2
    if not (headed or evident):
        return Header([], first, notes)
    start = first + 1
    if start < len(rows) and any(units := rows[start]):
        _, wordy, typical, _, repeated = _weigh(rows, start, usual)
        hinted = wordy > 1 or not units[0] or units[0][0] in "(["
        if wordy and hinted and not (typical or repeated) and all(_figures(cell) < 2 for cell in units):
            notes.append(f"Skipped a row of units under the header of {name}: {listed(units, 4)}.")
            start += 1
    return Header(rows[first], start, notes, unsure)


def _names_by_number(row: Row) -> bool:
    """True for a header such as ",17,4,23" or "id,2019,2020,2021"."""
    if len(row) > 2 and not row[0] and all(row[1:]):
        return True
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 6]
    if len(numbers) < 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    return not row[0] or says(row[0], KNOWN) or len(numbers) > 4


def make_table(name: str, header: Header, columns: Sequence[Column]) -> Table:
    """Name the columns, and drop and count the rows that hold no data."""
    titles, notes, above = header.names, header.notes, header.start - bool(header.names)
    if header.unsure and _recurs(titles, columns):
        columns = [joined([pa.chunked_array([[x]]), rest]) for x, rest in zip(titles, columns, strict=True)]
        titles = []
    elif header.unsure and not any(says(title, KNOWN) for title in titles):
        notes.append(
            f"Took the first row of {name}, {listed(titles, 3)}, for column names. "
            "If it is data, say that there is no header."
        )
    if header.short:
        notes.append(
            f"{header.short:,} row(s) of {name} have fewer than {len(columns)} cells. The last cells count "
            "as missing; check that the file was not cut off."
        )
    named = [
        (title if titles else f"column {place}", column)
        for place, (title, column) in enumerate(zip_longest(titles, columns), 1)
        if title or column.null_count < len(column)
    ]
    table = Table(name, normalise_table(name, named), headed=bool(titles), notes=notes)
    table.skipped = header.skipped + Counter({"header": int(table.headed), "above the rows": above})

    def keep(rows: pa.Table, dropped: str) -> None:
        table.skipped += {dropped: len(table.data) - len(rows)}
        table.data = rows

    if named and (rules := _rules(table.data)) is not None:
        keep(table.data.filter(pc.invert(rules)), "comment")
    suspects = np.empty(0, int)  # the rows that may be a further header, first those below an empty row
    if named and all(column.null_count for column in table.data.columns):
        filled = pc.is_valid(pc.coalesce(*table.data.columns))
        empty = np.flatnonzero(~filled.to_numpy())
        suspects = np.unique(empty - np.arange(len(empty)))
        keep(table.data.filter(filled), "empty")
    worded = [x for x in table.columns[:_JUDGED] if x in titles and _figures(x) < 2]
    if len(worded) > 1:
        like_header = is_among(table.data[worded[0]], pa.array(worded))
        suspects = np.append(suspects[:_TOP_ROWS], np.flatnonzero(like_header.to_numpy())[:_TOP_ROWS])
        _check_one_table(table, suspects[suspects < len(table.data)])
        if pc.any(like_header).as_py():
            again = _is_header(worded, table.data.select(worded).columns)
            keep(table.data.filter(pc.invert(again)), "repeated header")
    if closing := _closing_rows(table.data):
        notes.append(f"Skipped {len(closing)} row(s) below the table in {name}: {listed(closing, 3)}.")
        keep(table.data[: -len(closing)], "totals")
    if not titles and _starts_with_sizes(table.data):
        keep(table.data[1:], "numbers of nodes and edges")
    return table


def _rules(data: pa.Table) -> Column | None:
    """The rows of nothing but dashes or the like, which reports draw between sections and above totals."""
    if not any(pc.any(pc.ends_with(data[0], mark)).as_py() for mark in "-=_"):
        return None
    marks = (pc.match_substring_regex(column, r"^[-=_]+$") for column in data.columns)
    if not pc.any(first := next(marks)).as_py():  # as with ids in base64, which end in "="
        return None
    return pc.fill_null(reduce(pc.and_, (pc.fill_null(x, True) for x in marks), first), False)


def _cells(data: pa.Table, place: int) -> Row:
    return [column[place].as_py() or "" for column in data.columns[:_JUDGED]]


def _is_rare(data: pa.Table, at: int, cell: str) -> bool:
    return bool(pc.sum(pc.equal(data.column(at), cell)).as_py() == 1)


def _check_one_table(table: Table, suspects: Iterable[int]) -> None:
    """Refuse rows that stand under another header, where their cells mean something else."""
    titles = table.columns[:_JUDGED]
    for row in (_cells(table.data, place) for place in suspects):
        other = [at for at, cell in enumerate(row) if cell and cell.lower() != titles[at].lower()]
        if _names_columns(row) and other and all(_is_rare(table.data, at, row[at]) for at in other):
            raise GraphInputError(
                f"{table.name} goes on under another header: {listed(list(filter(None, row)))}. Save each "
                "table as a file or sheet of its own."
            )


def _is_header(titles: Row, columns: Sequence[Column]) -> Column:
    """The rows that repeat the header, as where files were joined end to end."""
    alike = [pc.equal(column, title) for title, column in zip(titles[:2], columns, strict=False)]
    return pc.fill_null(pc.and_(alike[0], alike[-1]), False)


def _recurs(titles: Row, columns: Sequence[Column]) -> bool:
    names, data_rows = pa.array(filter(None, titles), pa.string()), pc.invert(_is_header(titles, columns))
    return any(pc.any(pc.and_(pc.is_in(column, names), data_rows)).as_py() for column in columns[:_JUDGED])


def _closing_rows(data: pa.Table) -> list[str]:
    """The last rows, as far as they sum the table up or say where it comes from."""
    found: list[str] = []
    for place in range(len(data) - 1, 0, -1)[:_TOP_ROWS]:
        row = _cells(data, place)
        at = next((at for at, cell in enumerate(row) if cell and _figures(cell) < 2), 0)
        if not (_CLOSING.fullmatch(row[at]) and _is_rare(data, at, row[at])):
            break
        if at and all(row):  # an id, and a firm called Total
            break
        found.insert(0, " ".join(filter(None, row)))
    return found


def _starts_with_sizes(data: pa.Table) -> bool:
    """True if an edge list starts with its numbers of nodes, once or for each side, and of edges."""
    if data.num_columns not in (2, 3) or len(data) < 10:
        return False
    *nodes, edges = [int(x[:18]) if x.isdecimal() else -1 for x in _cells(data, 0) if x] or [0]
    if edges != len(data) - 1 or max(nodes, default=0) > edges:
        return False
    return len(joined(data[1:].columns[:2]).unique()) <= sum(nodes)
