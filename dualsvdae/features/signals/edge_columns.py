"""The other columns of a node's rows: channels, countries, flags, balances and dates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from dualsvdae.features.encoder import figures
from dualsvdae.features.levels import folded
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.flows import FEWEST_ROWS, extremes, mean_of
from dualsvdae.features.signals.histories import Histories, each_role
from dualsvdae.features.signals.history import History, Mask, RowFigure, ratio
from dualsvdae.features.signals.ledger import Ledger, Quantity, ledgers
from dualsvdae.features.signals.phrases import count, exact, number
from dualsvdae.features.signals.signal import Fact, Measure, signal
from dualsvdae.rows import Figures, Positions

LEVELS = 8  # the commonest of a column get a measure each; the others show as rare
TEXTS = 1_000  # the commonest cells of a text column, among which its levels are looked for
EQUAL = 1e-9  # of an amount: closer than this, a number is the same but for rounding


@dataclass(frozen=True, eq=False)
class Category:
    name: str
    codes: Positions  # for each row; -1 for a blank
    levels: np.ndarray  # as the user spelled them
    one_in: Figures  # by code: all rows over those with that level; the last is NaN, for a blank
    common: dict[str, int]  # the levels that were commonest in the fit, and their codes here or -2
    medians: Figures | None  # by code, as `one_in`: of the amounts, without their signs


@dataclass(frozen=True, eq=False)
class Flag:
    name: str
    yes: Mask


Column = Category | Flag | Quantity


@signal("edge columns")
def edge_columns(preparation: Preparation) -> Iterator[Measure]:
    columns = preparation.shared(_columns)

    def measure(everyone: Histories) -> Iterator[Measure]:
        for column in columns[everyone.ledger]:
            if isinstance(column, Category):
                yield from _category(everyone, column)
            elif isinstance(column, Flag):
                yield _flag(everyone, column)
            else:
                yield from _number(everyone, column)
        for name in everyone.ledger.kind.columns:
            yield from _blanks(everyone, name)

    return each_role(preparation, measure)


def column_figures(preparation: Preparation, everyone: Histories) -> Iterator[RowFigure]:
    for column in preparation.shared(_columns)[everyone.ledger]:
        if isinstance(column, Category):
            yield _rarity(column)
            if column.medians is not None:
                yield _against_level(everyone, column)
        elif isinstance(column, Flag):
            yield _yes(column.yes, f"{column.name} is yes")
        else:
            yield from extremes(column)
            if (amount := everyone.ledger.amount) is not None:
                yield _yes(_all_of(amount, column), f"{amount.name} is all of {column.name}")


def _columns(preparation: Preparation) -> dict[Ledger, list[Column]]:
    return {ledger: list(_read_columns(ledger)) for ledger in preparation.shared(ledgers)}


def _read_columns(ledger: Ledger) -> Iterator[Column]:
    for name, kind in ledger.kind.columns.items():
        cells = ledger.rows.attributes[name]
        if kind in ("number", "flag"):
            yield _read_number(ledger, name, figures(cells))
        elif kind != "date":
            yield _read_category(ledger, name, cells)
        elif ledger.time is not None and ledger.kind.dated:  # a date itself would differ every week
            yield Quantity(f"days from {name} to {ledger.kind.time}", ledger.time - figures(cells))
    if ledger.currency is not None:
        yield _read_category(ledger, ledger.kind.currency, pd.Series(ledger.currency))


def _read_number(ledger: Ledger, name: str, cells: Figures) -> Flag | Quantity:
    def is_flag() -> bool:
        return bool(np.isin(np.nan_to_num(ledger.sample(cells)), [0, 1]).all())

    return (
        Flag(name, cells > 0)
        if ledger.remembered(f"{name} is a flag", is_flag)
        else ledger.quantity(name, cells)
    )


def _read_category(ledger: Ledger, name: str, cells: pd.Series) -> Category:
    """The codes are the same on all ranks: levels come commonest first, each in its commonest spelling."""
    codes, spellings = pd.factorize(cells)
    if is_text := ledger.kind.columns.get(name) == "text":  # millions of cells, of which few recur
        kept = np.argsort(-np.bincount(codes + 1, minlength=1)[1:], kind="stable")[:TEXTS]
        codes, spellings = pd.Index(kept).get_indexer(codes), spellings[kept]
    spellings = pd.Index(spellings, dtype="str")
    here = np.bincount((codes + 1) * ledger.counted_here, minlength=len(spellings) + 1)[1:]
    counts = pd.concat(ledger.preparation.topology.gather(pd.Series(here, spellings))).groupby(level=0).sum()
    found = counts.sort_values(ascending=False, kind="stable").rename_axis("level").reset_index(name="rows")
    found = found.groupby(_folded(found["level"])).agg({"level": "first", "rows": "sum"})
    found = found.sort_values("rows", ascending=False, kind="stable")
    recoded = np.append(found.index.get_indexer(_folded(spellings)), -1)
    codes = recoded.astype(np.min_scalar_type(-len(found) - 2))[codes]

    common = ledger.remembered(
        f"levels of {name}", lambda: list(found["level"][found["rows"] > 1].head(LEVELS))
    )
    places, medians = found.index.get_indexer(_folded(common)), None
    if ledger.amount is not None and name != ledger.kind.currency and not is_text:
        sizes = np.abs(ledger.sample(ledger.amount.figures))
        by_level = pd.Series(sizes).groupby(ledger.sample(codes))
        medians = np.append(
            by_level.median()[by_level.count() >= FEWEST_ROWS].reindex(range(len(found))), np.nan
        )
    return Category(
        name=name,
        codes=codes,
        levels=found["level"].to_numpy(object),
        one_in=np.append(found["rows"].sum() / found["rows"], np.nan),
        common=dict(zip(common, np.where(places < 0, -2, places).tolist(), strict=True)),
        medians=medians,
    )


def _folded(levels: Iterable[str]) -> pd.Index:
    return pd.Index(folded(pa.array(pd.array(levels, "str"), pa.large_string())), dtype="str")


def _rarity(column: Category) -> RowFigure:
    def say(own: History, at: int, one_in: float) -> str:
        row = own.rows[at]
        level = column.levels[column.codes[row]]
        return f"{column.name} was {level}{own.ledger.say_when(row)}, as on one row in {number(one_in)}"

    def alike(own: History, at: int) -> np.ndarray:
        its = own.around(at)
        return its.start + (column.codes[own.rows[its]] == column.codes[own.rows[at]]).nonzero()[0]

    return RowFigure(
        name=f"rarest {column.name}",
        of=lambda own: column.one_in.take(own.cells(column.codes)),
        say=say,
        of_row_alone=True,
        rows=alike,
    )


def _against_level(everyone: Histories, column: Category) -> RowFigure:
    medians = column.medians
    assert medians is not None

    def say(own: History, at: int, times: float) -> str:
        level = column.levels[column.codes[own.rows[at]]]
        return f"{own.say_row(at)} was {number(times)} times the median where {column.name} is {level}"

    return RowFigure(
        name=f"largest {everyone.ledger.kind.amount} for its {column.name}",
        of=lambda own: ratio(np.abs(own.amount), medians.take(own.cells(column.codes))),
        say=say,
        unit="times",
        of_row_alone=True,
    )


def _category(everyone: Histories, column: Category) -> Iterator[Measure]:
    def say(own: History, levels: float) -> Fact:
        first = np.flatnonzero(own.first_seen(own.cells(column.codes)))
        rows = own.role.say_its(len(own.rows))
        named = ", ".join(column.levels[column.codes[own.rows[first[:4]]]]) + (
            ", …" if len(first) > 4 else ""
        )
        return own.fact(f"{rows} have {count(levels, 'value')} of {column.name} ({named})", first)

    def distinct(own: History) -> Figures:
        levels = own.total(own.first_seen(own.cells(column.codes)))
        return np.where(levels, levels, np.nan)

    if everyone.ledger.kind.columns.get(column.name) != "text":  # in which nearly every cell is rare
        yield everyone.measure(f"distinct {column.name}", distinct, say, grows=True)
        yield everyone.extreme(_rarity(column))
        if column.medians is not None:
            yield everyone.extreme(_against_level(everyone, column))
    for level, code in column.common.items():

        def has(own: History, code: int = code) -> Mask:
            return own.cells(column.codes) == code

        name, what = f"rows with {column.name} = {level}", f"{column.name} is {level}"
        yield everyone.share(name, has, what, context=True)


def _flag(everyone: Histories, column: Flag) -> Measure:
    name, what = f"rows with {column.name}", f"{column.name} is yes"
    return everyone.share(name, lambda own: own.cells(column.yes), what, tail="both")


def _number(everyone: Histories, column: Quantity) -> Iterator[Measure]:
    largest, least = extremes(column)
    yield mean_of(everyone, column, context=True)  # the two extremes already speak for both tails
    yield everyone.extreme(largest)
    yield everyone.extreme(least)
    if (amount := everyone.ledger.amount) is None:
        return
    yield everyone.extreme(_against_amount(amount, column), context=True)
    ledger, same, what = everyone.ledger, _all_of(amount, column), f"{amount.name} is all of {column.name}"
    if ledger.remembered(what, lambda: bool(ledger.sample(same).any())):
        yield everyone.share(f"rows where {what}", lambda own: own.cells(same), what)


def _all_of(amount: Quantity, column: Quantity) -> Mask:
    """Whether each row's amount is the whole of the number, as when a balance is emptied."""
    sizes = np.abs(amount.cells)
    return np.abs(column.cells - sizes) < EQUAL * sizes


def _against_amount(amount: Quantity, column: Quantity) -> RowFigure:
    def say(own: History, at: int, times: float) -> str:
        cell = exact(column.cells.item(own.rows[at]))
        return f"{own.say_row(at)} was {number(times)} times its {column.name} of {cell}"

    return RowFigure(
        name=f"largest {amount.name} against {column.name}",
        of=lambda own: ratio(np.abs(own.cells(amount.cells)), own.cells(column.cells)),
        say=say,
        of_row_alone=True,
        unit="times",
    )


def _blanks(everyone: Histories, name: str) -> Iterator[Measure]:
    ledger = everyone.ledger
    blank = ledger.rows.attributes[name].isna().to_numpy()
    if ledger.remembered(f"{name} has blanks", lambda: bool(ledger.sample(blank).any())):
        yield everyone.share(
            f"rows without {name}", lambda own: own.cells(blank), f"{name} is missing", context=True
        )


def _yes(rows: Mask, what: str) -> RowFigure:
    return RowFigure(
        name=what, of=lambda own: own.cells(rows).astype(float), say=lambda *_: what, of_row_alone=True
    )
