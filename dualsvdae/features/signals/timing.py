"""When a node acts: its rhythm, its gaps and its busiest moments."""

from collections.abc import Iterator

import numpy as np

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.histories import Histories, history_signal
from dualsvdae.features.signals.history import History, Mask, RowFigure, ratio
from dualsvdae.features.signals.phrases import number
from dualsvdae.features.signals.signal import Fact, Measure
from dualsvdae.features.summaries import burstiness
from dualsvdae.rows import Figures

NIGHT = 6 / 24  # from midnight, in the time zone of the data


@history_signal("timing")
def timing(preparation: Preparation, everyone: Histories) -> Iterator[Measure]:
    if everyone.ledger.windows:
        yield from _timing(everyone)


def shortest_gap(everyone: Histories) -> RowFigure:
    def say(own: History, at: int, gap: float) -> str:
        apart = f"{own.ledger.say_length(gap)} apart" if gap else "at the same time"
        return f"{own.role.say_rows(2)} {apart}{own.ledger.say_when(own.rows[at])}"

    return RowFigure(
        name="shortest gap",
        of=lambda own: own.gap,
        say=say,
        unit=everyone.ledger.unit_of_length,
        low=True,
        rows=lambda own, at: np.array([at - 1]),
    )


def busiest(everyone: Histories, window: float) -> RowFigure:
    """The rows in the window that ends with each row."""
    length = everyone.ledger.say_length(window)

    def of(own: History) -> Figures:
        return np.arange(1.0, len(own.rows) + 1) - own.window_starts(window)

    def say(own: History, at: int, rows: float) -> str:
        return f"{own.role.say_rows(rows)} within {length}{own.say_ending(at)}"

    return RowFigure(
        name=f"most rows in {length}", of=of, say=say, rows=lambda own, at: own.window(at, window)
    )


def _timing(everyone: Histories) -> Iterator[Measure]:
    ledger = everyone.ledger
    for word, times in ("first", lambda own: own.first_time), ("last", lambda own: own.last_time):

        def say_end(own: History, _: float, word: str = word) -> Fact:
            at = np.nanargmin(own.time) if word == "first" else np.nanargmax(own.time)
            return own.fact(
                f"its {word} row{own.role.verb} was{own.ledger.say_when(own.rows[at])}", np.array([at])
            )

        unit = "date" if ledger.kind.dated else "step"
        yield everyone.measure(f"{word} time", times, say_end, tail="both", context=True, unit=unit)

    unit = ledger.unit_of_length
    yield everyone.measure("active span", _span, _say_span, tail="both", context=True, grows=True, unit=unit)
    yield everyone.measure("mean gap", _mean_gap, _say_mean_gap, tail="low", unit=unit)
    yield everyone.extreme(shortest_gap(everyone))
    yield everyone.measure("burstiness", _burstiness, _say_burstiness, tail="both")
    for window in ledger.windows:
        yield everyone.extreme(busiest(everyone, window))
    if ledger.kind.dated and ledger.remembered(
        "has hours", lambda: bool(np.nansum(ledger.sample(ledger.time) % 1))
    ):
        yield everyone.share("rows at night", _at_night, "the time is between 00:00 and 06:00", context=True)


def _span(own: History) -> Figures:
    return own.last_time - own.first_time


def _mean_gap(own: History) -> Figures:
    return ratio(_span(own), own.known(own.time) - 1)


def _burstiness(own: History) -> Figures:
    return burstiness(own.known(own.time) - 1, _span(own), own.total(own.gap**2))


def _at_night(own: History) -> Mask:
    return own.time - np.floor(own.time) < NIGHT


def _say_span(own: History, span: float) -> Fact:
    return own.fact(f"{own.say_known(own.time)} span {own.ledger.say_length(span)}", np.arange(len(own.rows)))


def _say_mean_gap(own: History, gap: float) -> Fact:
    text = f"{own.say_known(own.time)} are {own.ledger.say_length(gap)} apart on average"
    return own.fact(text, np.arange(len(own.rows)))


def _say_burstiness(own: History, bursts: float) -> Fact:
    how = "in bursts" if bursts > 0 else "at even intervals"
    figure = f"burstiness {number(bursts)}, where clockwork has -1 and chance 0"
    return own.fact(f"{own.say_known(own.time)} come {how}: {figure}", np.arange(len(own.rows)))
