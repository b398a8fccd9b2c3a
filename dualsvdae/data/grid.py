"""Find the table in a grid of text: the header, and what people put above, below and between the rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import pyarrow.compute as pc

from dualsvdae.data.cells import Column, settle
from dualsvdae.data.spelling import MISSING
from dualsvdae.data.tables import Table, listed
from dualsvdae.data.vocabulary import KNOWN, says
from dualsvdae.errors import GraphInputError

Row = list[str]

HEAD_ROWS = 300
_TOP_ROWS = 20  # the header is among these
_JUDGED = 60  # columns enough to tell a header from data
_NUMBER = re.compile(r"[-+(]?[$€£]? ?[.,]?\d[\d.,\s]*(e[-+]?\d+)?[%)]?", re.IGNORECASE)
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt)\s*:?", re.IGNORECASE)


@dataclass
class Header:
    names: Row  # empty if the table has none
    start: int  # the index of the first data row
    notes: list[str] = field(default_factory=list)


def _figures(cell: str) -> int:
    """2 for a number, 1 for other text with a digit, such as a date or "A17", 0 for plain words."""
    return 2 if _NUMBER.fullmatch(cell) else int(any(map(str.isdigit, cell)))


def _is_filled(cell: str) -> bool:
    return cell.lower() not in MISSING


def find_header(name: str, rows: list[Row], headed: bool | None) -> Header:
    """Find the header among a table's first rows, whose cells are trimmed.

    A header has words above columns of figures. Failing that, it has familiar names that do not recur below.
    """
    filled = [place for place, row in enumerate(rows) if any(row)]
    if not filled:
        raise GraphInputError(f"{name} is empty. Export it again.")
    cut = [row[:_JUDGED] for row in rows]
    body = [cut[place] for place in filled[min(_TOP_ROWS, (len(filled) + 1) // 2) :]]
    usual = []  # for each column, how much of a figure nearly all its cells are
    for cells in zip_longest(*body, fillvalue=""):
        grades = sorted(_figures(cell) for cell in cells[:50] if _is_filled(cell))
        usual.append(grades[len(grades) // 5] if grades else 0)
    sizes = sorted(len(set(rows[place]) - {""}) for place in filled)

    def weigh(place: int) -> tuple[int, int, int, int]:
        """How many cells are wordier than their column, as usual for it, familiar, and repeated below."""
        row = cut[place]
        below = Counter(cell for other in cut[place + 1 :] if other != row for cell in other)
        figures = [
            (_figures(x), grade) for x, grade in zip(row, usual, strict=False) if grade and _is_filled(x)
        ]
        wordy = sum(own < grade for own, grade in figures)
        repeated = sum(cell in below for cell in row if cell and _figures(cell) < 2)
        return wordy, len(figures) - wordy, sum(says(cell, KNOWN) for cell in row), repeated

    # A title and export details are narrower than the header below them, or set off by an empty row.
    first, chosen, widest = filled[0], None, 0
    for place in filled[:_TOP_ROWS]:
        size, (wordy, typical, familiar, repeated) = len(set(rows[place]) - {""}), weigh(place)
        apart = place > first and not any(rows[place - 1])
        if place == first:
            reads_as_header = wordy > 0 and 2 * repeated <= len(cut[place])
        else:
            reads_as_header = (wordy > typical or (familiar > 0 and not typical)) and not repeated
        if size > widest and place > first and 2 * widest <= sizes[len(sizes) // 2] and size > 1:
            first, chosen = place, place if wordy and 2 * repeated <= len(cut[place]) else None
        elif reads_as_header and (size > widest or (apart and size == widest and (wordy or familiar > 1))):
            first = chosen = place
        widest = max(widest, size)
        if typical > wordy and size >= sizes[len(sizes) // 2] > 2:
            break

    notes = []
    if above := [" ".join(filter(None, row)) for row in rows[:first] if any(row)]:
        notes.append(f"Skipped {len(above)} row(s) above the table in {name}: {listed(above, 3)}.")
    wordy, typical, familiar, repeated = weigh(first)
    if chosen is None:
        if headed is None:
            headed = _counts_columns(rows[first]) or (not typical and (familiar > repeated or not repeated))
            if headed and not familiar and not typical:
                notes.append(
                    f"Took the first row of {name}, {listed(rows[first], 3)}, for column names. "
                    "If it is data, say that there is no header."
                )
        if not headed:
            return Header([], first, notes)
    start = first + 1
    if start < len(rows) and any(rows[start]):
        wordy, typical, _, repeated = weigh(start)
        hinted = wordy > 1 or not rows[start][0] or rows[start][0][0] in "(["
        if wordy and hinted and not (typical or repeated) and all(_figures(x) < 2 for x in rows[start]):
            notes.append(f"Skipped a row of units under the header of {name}: {listed(rows[start], 4)}.")
            start += 1
    return Header(rows[first], start, notes)


def _counts_columns(row: Row) -> bool:
    """True for a header such as ",0,1,2" or "id,2019,2020,2021"."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 6]
    if len(numbers) < 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    return not row[0] or says(row[0], KNOWN) or len(numbers) > 4


def make_table(name: str, header: Header, columns: Sequence[Column]) -> Table:
    """Name the columns, and drop the rows and columns that hold no data."""
    titles = header.names + [""] * len(columns)
    names = titles if header.names else [f"column {place + 1}" for place in range(len(columns))]
    data, notes = settle(name, zip(names, columns, strict=False)), header.notes
    if data.num_columns == len(columns):
        named = [bool(title) or x.null_count < len(x) for title, x in zip(titles, data.columns, strict=False)]
        data = data if all(named) else data.select([place for place, keep in enumerate(named) if keep])
    if data.num_columns and all(column.null_count for column in data.columns):
        data = data.filter(pc.is_valid(pc.coalesce(*data.columns)))
    if len(header.names) > 1 and data.num_columns > 1 and header.names[0]:
        again = pc.equal(data.column(0), header.names[0])
        if pc.any(again).as_py():  # files joined end to end keep their headers
            again = pc.fill_null(pc.and_(again, pc.equal(data.column(1), header.names[1])), False)
            if count := pc.sum(again).as_py():
                data = data.filter(pc.invert(again))
                notes.append(f"Skipped {count:,} repeat(s) of the header in {name}.")
    if len(data) > 1:
        last = [cell for column in data.columns[:_JUDGED] if (cell := column[-1].as_py())]
        worded = [cell for cell in last if _figures(cell) < 2]
        if len(worded) == 1 and _TOTAL.fullmatch(worded[0]):
            data = data.slice(0, len(data) - 1)
            notes.append(f"Skipped a row of totals at the end of {name}.")
    return Table(name, data, headed=bool(header.names), notes=notes)
