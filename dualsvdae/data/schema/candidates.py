"""Columns that may hold ids: what their names and a sample of their values say, and how ids are spelled."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dualsvdae.data import vocabulary as words
from dualsvdae.data.cells import Column, is_among, text
from dualsvdae.data.tables import Table, sample
from dualsvdae.data.vocabulary import names_id, noun, says
from dualsvdae.schema import IdSpelling

EXAMPLES = 3000  # rows
_WIDE = 100  # of more columns than this, only those at the sides or with telling names can be ids
_MEASURED = re.compile(
    r"[-+]?\d*[.,](?=\d*[1-9])\d+|\d+[-/:]\d+[-/:]\d\d?\b.*|\d+/\d+/\d+.*|-\d{1,3}|true|false", re.I
)
_SAVETXT = r"^\d\.\d{15,}e\+\d\d$"  # how NumPy saves whole numbers
_WHOLE = rf"^\d+(\.0+)?$|{_SAVETXT}"
_UNIX = 6.3e8, 2.2e9  # the seconds of 1990 and 2040
_CASELESS = r"(?i)^(0x[0-9a-f]{8,}|[0-9a-f-]{32,}|([0-9a-f]{2}[:-]){5}[0-9a-f]{2}|[^@\s]+@[^@\s]+\.[^@\s]+)$"
_ADDRESSEE = r"[^<>;]*<([^<>@]+@[^<>@]+)>"  # Ann Lee <ann@example.com>
# How databases, spreadsheets, pandas and R write an empty cell.
_NO_ID = ["NULL", "\\N", "N/A", "#N/A", "NaN", "nan", "<NA>", "(null)", "(blank)"]
_NO_NUMBER = pa.array([*_NO_ID, "NA", "None"])  # among text ids, these two may be names
_VAGUE = words.word_set("start end in out credit debit following sent received incoming outgoing")
_NAMING = words.ID | words.ENTITY | words.NAME

Ends = tuple[str | None, str | None]


def normalise_ids(cells: Column, spelling: IdSpelling) -> Column:
    """Ids as text, with "7.0" as "7", or hexadecimal ids and mail addresses in one letter case."""
    if cells.type != pa.string() or spelling == "exact":
        return text(cells)
    if spelling == "whole numbers":
        floats = pc.if_else(pc.match_substring_regex(cells, _SAVETXT), cells, None)
        return pc.coalesce(
            text(floats.cast(pa.float64())), pc.replace_substring_regex(cells, r"^(\d+)\.0+$", r"\1")
        )
    cells = pc.replace_substring_regex(cells, f"^{_ADDRESSEE}$", r"\1")
    folded = pc.utf8_lower(cells) if spelling == "lower case" else pc.utf8_upper(cells)
    return pc.if_else(pc.match_substring_regex(cells, _CASELESS), folded, cells)


def without_placeholders(cells: Column) -> Column:
    """Or else every row that lacks an id would meet the others in one node called NULL."""
    if cells.type != pa.string() or not pc.any(empty := is_among(cells, _NO_NUMBER)).as_py():
        return cells
    if not pc.all(pc.or_(empty, pc.match_substring_regex(cells, _WHOLE))).as_py():
        empty = pc.is_in(cells, pa.array(_NO_ID))
    return pc.if_else(empty, None, cells)


def split_ids(cells: Column, separators: str) -> tuple[np.ndarray, Column]:
    """The row and the text of each id in cells that list several. An empty cell gives one missing id."""
    cells = pc.replace_substring_regex(pc.fill_null(text(cells), ""), _ADDRESSEE, r"\1;")
    marks = f"[{re.escape(separators)};]"
    lists = pc.split_pattern_regex(pc.utf8_trim(cells, f"[]{{}}' ;{separators}"), rf"'?(\s*{marks})+\s*'?")
    ids = pc.list_flatten(lists)
    rows = np.repeat(np.arange(len(cells)), pc.list_value_length(lists))
    return rows, pc.if_else(pc.equal(ids, ""), None, ids)


@dataclass(eq=False)
class Candidate:
    table: Table
    name: str
    place: int
    cells: list[str | None]
    matched: float = 0  # the share of its values that are in the key column of another table
    separators: str = ""  # between the ids, if cells list several

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell is not None]

    def _ids(self, cells: Column) -> Column:
        return split_ids(cells, self.separators)[1] if self.separators else cells

    @cached_property
    def spelling(self) -> IdSpelling:
        cells = self._ids(pa.chunked_array([self.filled], pa.string()))
        if pc.all(pc.match_substring_regex(cells, _WHOLE)).as_py():
            return "whole numbers"
        cells = pc.replace_substring_regex(cells, f"^{_ADDRESSEE}$", r"\1")
        if not len(caseless := cells.filter(pc.match_substring_regex(cells, _CASELESS))):
            return "exact"
        return "upper case" if caseless.equals(pc.utf8_upper(caseless)) else "lower case"

    @cached_property
    def values(self) -> frozenset[str]:
        cells = self._ids(pa.chunked_array([self.filled], pa.string()))
        return frozenset(normalise_ids(cells, self.spelling).drop_null().to_pylist())

    def among(self, values: Iterable[str]) -> frozenset[str]:
        """Those of a few values that are anywhere in the whole column."""
        cells = self._ids(self.table.data[self.name])
        if not self.values.issuperset(self.filled):
            cells = normalise_ids(cells, self.spelling)
        return frozenset(text(pa.chunked_array([cells.filter(_is_in(cells, values)).unique()])).to_pylist())

    @cached_property
    def unique(self) -> float:
        return len(set(self.filled)) / max(len(self.filled), 1)

    @cached_property
    def tells_rows_apart(self) -> bool:
        """Among millions of ids a sample has no repeat, so its values are counted in the whole column."""
        if self.unique < 1 or len(self.cells) <= 3 or self.side:
            return False
        found = _is_in(self.table.data[self.name], self.filled)
        return self.measured or pc.sum(found).as_py() == len(self.filled)

    @property
    def numeric(self) -> bool:
        return self.spelling == "whole numbers"

    @cached_property
    def span(self) -> tuple[float, float]:
        numbers = [float(value) for value in self.values] if self.numeric else [0.0]
        return min(numbers), max(numbers)

    @cached_property
    def measured(self) -> bool:
        """Whether it holds fractions, dates, signed numbers or truth values."""
        some = [cell[:40] for cell in self.filled[:50]]
        return not self.separators and 4 * sum(map(bool, map(_MEASURED.fullmatch, some))) > len(some)

    @cached_property
    def clock(self) -> bool:
        """Whether its numbers are Unix times, or rise in steps of a fixed size."""
        named = self.names_thing or self.side
        if named or not self.numeric or self.separators or len(self.values) < 4 or self.span[1] > 2**62:
            return False
        steps = np.diff(np.array(self.filled, float).astype(np.int64))
        unix = any(_UNIX[0] * unit < self.span[0] and self.span[1] < _UNIX[1] * unit for unit in (1, 1000))
        return unix or bool(steps.min() >= 0 and np.gcd.reduce(steps) > 1)

    @cached_property
    def names_thing(self) -> bool:
        named = says(self.name, _NAMING) or names_id(self.name) or self.noun in words.PARTIES
        return named and not says(self.name, words.AMOUNT)

    @cached_property
    def names_measure(self) -> bool:
        """True for "fee" and for a number called "start", but not for "start_node" or "block id"."""
        telling = words.AMOUNT | words.TIME | words.NO_AMOUNT - {"x", "y", "end"}
        measure = says(self.name, telling) or (self.numeric and says(self.name, _VAGUE | {"t"}))
        return measure and not (names_id(self.name) or not _NAMING.isdisjoint(words.words(self.name)[-1:]))

    @cached_property
    def noun(self) -> str:
        return noun(self.name)

    @cached_property
    def party(self) -> int | None:
        """Its place among the words for those who take part in an event."""
        return None if self.measured or self.names_measure else words.PARTIES.get(self.noun)

    @cached_property
    def leaning(self) -> int:
        """-1 if the name has a word for a source, 1 for a target."""
        if self.names_measure or self.measured:
            return 0
        telling = frozenset(words.words(self.name))
        if self.noun in words.THING:  # as in "credit card"
            telling -= _VAGUE
        return bool(telling & words.TARGET) - bool(telling & words.SOURCE)

    @cached_property
    def shapes(self) -> frozenset[str]:
        """How some cells start, with "9" for any digit."""
        return frozenset(re.sub(r"\d", "9", cell[:1]) for cell in self.filled[:200])

    @cached_property
    def side(self) -> int:
        """The leaning of "payer" and "to_account", but not of "lead_source" or "source_type"."""
        plain = (words.SOURCE | words.TARGET).issuperset(words.words(self.name))
        return self.leaning if (self.names_thing or plain) and not says(self.name, words.DETAIL) else 0


def candidates(table: Table) -> list[Candidate]:
    names, said = table.columns, table.declared
    required = {said.key, said.source, said.target, *(said.entity or ())}
    places = [
        place
        for place, name in enumerate(names)
        if len(names) <= _WIDE or not 5 <= place < len(names) - 3 or name in required
        or (says(name, _NAMING | words.SOURCE | words.TARGET) and not name[-1].isdigit())
    ]  # fmt: skip
    rows = sample((table.examples or table.data).select(places), EXAMPLES)
    cells = [without_placeholders(text(column)).to_pylist() for column in rows.columns]
    known = set() if table.holds else {cell for column in cells for cell in column}
    return [
        Candidate(table, names[place], place, column, separators=_separators(column, known) if known else "")
        for place, column in zip(places, cells, strict=True)
    ]


def all_values(columns: Iterable[Candidate]) -> frozenset[str]:
    return frozenset[str]().union(*(column.values for column in columns))


def among_any(columns: Iterable[Candidate], values: frozenset[str]) -> frozenset[str]:
    return frozenset[str]().union(*(column.among(values) for column in columns))


def count_rows(source: Candidate, target: Candidate, pairs: Iterable[Ends]) -> Counter[Ends]:
    """How often each pair of ends occurs in the whole table, among the ids in these few pairs."""
    rows, ids = source.table.data.select([source.name, target.name]), {x for pair in pairs for x in pair if x}
    for side in 0, 1:
        rows = rows.filter(_is_in(rows[side], ids))
    return Counter(zip(text(rows[0]).to_pylist(), text(rows[1]).to_pylist(), strict=True))


def _is_in(cells: Column, ids: Iterable[str]) -> Column:
    if cells.type != pa.int64():  # which is searched without being turned into text
        return is_among(text(cells), pa.array(list(ids), pa.string()))
    numbers = [int(one) for one in ids if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", one)]
    return is_among(cells, pa.array([number for number in numbers if abs(number) < 2**63], pa.int64()))


def _separators(cells: list[str | None], known: set[str | None]) -> str:
    """The marks that split cells into what look like ids, or are whole cells elsewhere in the table."""
    marked = [cell for cell in cells if cell and ("," in cell or ";" in cell or "|" in cell)]
    if not any(re.search(r"[;|]|\d,\d+,\d\d?(,|$)", cell[:100]) for cell in marked):  # unlike any number
        marked = [cell for cell in marked if not re.fullmatch(r"[-\d.,]+", cell)]
    for marks in ";,|", ";|":
        several = [cell for cell in marked if any(mark in cell for mark in marks)][:200]
        if not several:
            break
        items = split_ids(pa.chunked_array([several]), marks)[1].drop_null().to_pylist()
        alike = sum(x in known or bool(re.fullmatch(r"(?=.*[\d@])[\w.@+-]+", x)) for x in items)
        if alike > 0.7 * len(items) and len(items) > len(several):
            return marks
    return ""
