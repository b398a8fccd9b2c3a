"""Cells under a known column type. Nothing is guessed here, so a cell reads the same in any company."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dualsvdae.data.cells import MISSING, Column, text
from dualsvdae.data.schema import dates, numbers
from dualsvdae.rows import Figures
from dualsvdae.schema import ColumnType

DASHES = ("-", "--", "–", "—")
_MISSING = {spelled for x in MISSING for spelled in (x, x.upper(), x.title())} | {"NaN", "NaT"}
FALSE = ("false", "f", "no", "n", "0", "0.0", "falsch", "nein", "faux", "non", "falso", "não")
TRUE = (
    "true",
    "t",
    "yes",
    "y",
    "1",
    "1.0",
    "wahr",
    "ja",
    "vrai",
    "oui",
    "verdadero",
    "verdadeiro",
    "sí",
    "sim",
)
LIST_BREAK = r"""['"]?\s*[;,|][\s;,|]*['"]?"""


class Parsed(NamedTuple):
    values: Any  # a column for a frame: numbers, nullable booleans, datetime64 or text
    figures: Figures | None  # dates in days since 1970; None for text of any kind
    missing: int  # with the unparsed
    unparsed: int = 0  # filled cells that are not of the type, such as 31 November
    example: str = ""  # the first of those


def parse(type: ColumnType, cells: Column) -> Parsed:
    if type.kind not in ("number", "flag", "date"):
        cells = _texts(type, without_missing(text(cells), type.literal))
        return Parsed(pd.array(cells.cast(pa.large_string()), dtype="str"), None, cells.null_count)

    if cells.type == pa.string():
        cells = without_missing(cells, type.literal)
    values, figures = {"number": _numbers, "flag": _flags, "date": _dates}[type.kind](type, cells)
    unknown = np.isnan(figures)
    if not unknown.any():
        return Parsed(values, figures, 0)
    failed = text(cells.filter(unknown)).drop_null()
    return Parsed(values, figures, int(unknown.sum()), len(failed), failed[0].as_py() if len(failed) else "")


def parse_date_parts(year: Column, month: Column, day: Column) -> Parsed:
    """The month is a number or a name."""
    cells = pc.binary_join_element_wise(*map(text, (day, month, year)), "-")
    cells = numbers.rewritten(cells, [(r"[.,]0+\b", "")])  # whole numbers that were floats
    return parse(ColumnType("date", formats=("%d-%m-%Y", "%d-%b-%Y", "%d-%B-%Y")), cells)


def without_missing(cells: Column, literal: tuple[str, ...] = ()) -> Column:
    missing = pc.is_in(cells, pa.array(_MISSING.difference(literal)))
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


def _texts(type: ColumnType, cells: Column) -> Column:
    if type.kind == "list":
        cells = pc.utf8_trim(pc.replace_substring_regex(cells, LIST_BREAK, ";"), "[]{}'\" ;")
        return without_missing(cells)
    if type.kind == "category" and pc.any(pc.ends_with(cells, ".0")).as_py():  # a code that was a float
        return pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1")
    return cells


def _numbers(type: ColumnType, cells: Column) -> tuple[Any, Figures]:
    figures = numbers.parse(text(cells) if pa.types.is_timestamp(cells.type) else cells, type.decimal)
    if type.blank:
        figures = np.where(cells.is_null(nan_is_null=True), float(type.blank), figures)
    if len(figures) and (figures[:50] % 1 == 0).all() and (np.rint(figures) == figures).all():
        largest = max(figures.max(), -figures.min())
        if largest <= 2**53:  # beyond which a float is whole by rounding
            return figures.astype(np.int8 if largest <= 1 else np.int64), figures
    return figures, figures


def _flags(type: ColumnType, cells: Column) -> tuple[Any, Figures]:
    """Where a blank means no, any word but a no is a tick, such as "x" or the name of a sanctions list."""
    cells = text(cells)
    distinct = cells.unique()
    words = pd.Series(pc.utf8_lower(distinct), dtype="str")
    meanings = np.where(words.isin(FALSE), 0, np.where(words.isin(TRUE), 1, np.nan))
    if type.blank:
        meanings = np.where(words.isna(), type.blank.lower() in TRUE, np.nan_to_num(meanings, nan=1))
    figures = meanings[pc.index_in(cells, distinct).to_numpy()]
    return pd.arrays.BooleanArray(figures == 1, np.isnan(figures)), figures


def _dates(type: ColumnType, cells: Column) -> tuple[Any, Figures]:
    if type.unit and not pa.types.is_timestamp(cells.type):
        times = dates.from_count(numbers.parse(cells, type.decimal), type.unit)
    else:
        times = dates.parse(cells, type.formats, type.last_year)
    return times, (times - np.datetime64(0, "us")) / np.timedelta64(1, "D")
