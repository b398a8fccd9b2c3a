"""The levels of a category and the words of a text: choosing them, and finding them in cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dualsvdae.features.summaries import spans
from dualsvdae.rows import Positions

MOST_LEVELS, MOST_WORDS = 100, 300
JUDGED = 200_000  # cells enough for a median, or for the commonest words
FEW_LEVELS = 20  # of more than this, those that occur once are pooled
OTHER = "(other)"
WORD_BREAK, LIST_BREAK = r"[^\pL\pN\pM]+", r"\s*[;,|]\s*"


def folded(cells: Any) -> Any:
    """Text without the differences that people do not mean: letter case, width and a final full stop."""
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(cells, "NFKC")), r"(\pL)\.$", r"\1")


def commonest_spellings(filled: pa.ChunkedArray) -> pd.DataFrame:
    """By folded text, commonest first: the `level` as most cells spell it, and the `count` of cells."""
    level, count = filled.value_counts().flatten()
    found = pa.table({"key": folded(level), "level": level, "count": count}).to_pandas()
    found = found.sort_values(["count", "level"], ascending=[False, True])
    found["count"] = found.groupby("key")["count"].transform("sum")
    return (
        found.drop_duplicates("key").sort_values(["count", "key"], ascending=[False, True]).set_index("key")
    )


def fit_levels(cells: pd.Series) -> list[str]:
    """In alphabetical order, and then OTHER if some are too rare to keep."""
    found = commonest_spellings(_text(cells).drop_null())
    kept = (found if len(found) <= FEW_LEVELS else found[found["count"] > 1])[:MOST_LEVELS]
    names = sorted(set(kept["level"]) - {OTHER})
    return [*names, OTHER] if len(names) < len(found) else names


def level_codes(cells: pd.Series, names: Sequence[str]) -> Positions:
    """Each cell's place in `names`; -1 for a blank, and for a new level unless there is an OTHER."""
    column = _text(cells)
    distinct = column.unique().drop_null()
    other = len(names) - 1 if names[-1] == OTHER else -1
    level_of = pc.fill_null(pc.index_in(folded(distinct), folded(pa.array(names, distinct.type))), other)
    return pc.fill_null(level_of.take(pc.index_in(column, distinct)), -1).to_numpy()


def fit_words(cells: pd.Series, is_list: bool) -> list[str]:
    """The commonest, in alphabetical order. In prose a word has two letters or more, and recurs."""
    _, places, spelled = _tokens(_text(cells[:: len(cells) // JUDGED + 1]), is_list)
    found = pa.table({"word": spelled, "count": np.bincount(places, minlength=len(spelled))})
    found, least = found.group_by("word").aggregate([("count", "sum")]), 1 if is_list else 2
    found = found.filter((pc.utf8_length(pc.field("word")) >= least) & (pc.field("count_sum") >= least))
    found = found.sort_by([("count_sum", "descending"), ("word", "ascending")])
    return sorted(found["word"][:MOST_WORDS].to_pylist())


def word_codes(cells: pd.Series, names: Sequence[str], is_list: bool) -> tuple[Positions, Positions]:
    """The row of every word that is in `names`, and its place there."""
    rows, places, spelled = _tokens(_text(cells), is_list)
    codes = pc.fill_null(pc.index_in(spelled, pa.array(names, spelled.type)), -1).to_numpy().take(places)
    known = np.flatnonzero(codes >= 0)
    return rows[known], codes[known]


def _tokens(cells: pa.ChunkedArray, is_list: bool) -> tuple[Positions, Positions, pa.Array]:
    """The row of every word, or item of a list, and the place of its text in the array that comes third.

    Patterns are slow, so the cells are cut at the usual mark first, and each distinct piece is read once.
    """
    cut = pc.split_pattern(cells.combine_chunks(), ";" if is_list else " ")
    rows, pieces = pc.list_parent_indices(cut).to_numpy(), cut.flatten().dictionary_encode()
    plain = pc.utf8_trim_whitespace(pc.utf8_lower(pc.utf8_normalize(pieces.dictionary, "NFKC")))
    words = pc.split_pattern_regex(plain, LIST_BREAK if is_list else WORD_BREAK)
    starts, which = words.offsets.to_numpy(), pieces.indices.to_numpy()
    counts = np.diff(starts).take(which)
    return rows.repeat(counts), spans(starts.take(which), counts), words.flatten()


def _text(cells: pd.Series) -> pa.ChunkedArray:
    return pa.table({"": cells.astype("str")})[0].cast(pa.large_string())
