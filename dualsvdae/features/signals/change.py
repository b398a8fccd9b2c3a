"""A node against its own past within the data: jumps, bursts, new partners and waking after a silence."""

from collections.abc import Iterator

import numpy as np

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.flows import usual_size
from dualsvdae.features.signals.histories import Histories, history_signal
from dualsvdae.features.signals.history import History, Mask, RowFigure, ratio
from dualsvdae.features.signals.phrases import count, number
from dualsvdae.features.signals.signal import Fact, Measure
from dualsvdae.rows import Figures


@history_signal("change")
def change(preparation: Preparation, everyone: Histories) -> Iterator[Measure]:
    yield from (everyone.extreme(figure) for figure in change_figures(everyone))
    if everyone.ledger.windows:
        yield from _lately(everyone)


def change_figures(everyone: Histories) -> Iterator[RowFigure]:
    ledger, name = everyone.ledger, everyone.ledger.kind.amount
    if ledger.amount is not None:
        yield RowFigure(
            name=f"largest {name} against own median", of=_over_median, say=_say_over_median, unit="times"
        )
    if not ledger.windows:
        return
    if ledger.amount is not None:
        yield RowFigure(
            name=f"largest jump of {name}", of=_jump, say=_say_jump, unit="times", rows=_largest_before
        )
    yield RowFigure(
        name="longest silence against earlier gaps",
        of=_silence,
        say=_say_silence,
        unit="times",
        rows=lambda own, at: np.array([at - 1]),
    )
    yield _burst(everyone, ledger.windows[0])
    yield _new_partners(everyone, ledger.windows[0])


def _over_median(own: History) -> Figures:
    return ratio(np.abs(own.amount), usual_size(own).take(own.node))


def _say_over_median(own: History, at: int, times: float) -> str:
    return f"{own.say_row(at)} was {number(times)} times its own median"


def _jump(own: History) -> Figures:
    sizes = np.where(np.isnan(own.time), np.nan, np.abs(own.amount))
    return ratio(sizes, own.earlier_largest(sizes))


def _largest_before(own: History, at: int) -> np.ndarray:
    first = own.around(at).start
    return first + np.fmax(np.abs(own.amount[first:at]), 0).argmax(axis=0, keepdims=True)


def _say_jump(own: History, at: int, times: float) -> str:
    before = own.ledger.say_amount(own.rows[_largest_before(own, at)[0]])
    return f"after {before} at most, {own.say_row(at)} was {number(times)} times as much"


def _silence(own: History) -> Figures:
    """A gap over the mean of the node's gaps before it, which counts as one short window at least."""
    firsts, gap = own.starts.take(own.node), own.gap
    earlier = np.arange(len(firsts)) - firsts - 1
    usual = ratio(own.time - gap - own.time.take(firsts), earlier)
    return gap / np.maximum(usual, own.ledger.windows[0])


def _say_silence(own: History, at: int, times: float) -> str:
    ledger, first = own.ledger, own.around(at).start
    usual = (own.time.item(at - 1) - own.time.item(first)) / (at - 1 - first)
    silence = (
        f"{ledger.say_length(abs(own.time.item(at) - own.time.item(at - 1)))} without a row{own.role.verb}"
    )
    text = f"woke{ledger.say_when(own.rows[at])} after {silence}"
    over = "over " if usual < ledger.windows[0] else ""
    return f"{text}, {over}{number(times)} times its earlier mean gap of {ledger.say_length(usual)}"


def _burst(everyone: Histories, window: float) -> RowFigure:
    """The rows in a window over the node's rows per window before it, which count as one at least."""
    length, start = everyone.ledger.say_length(window), everyone.ledger.start

    def rate_before(own: History, at: int | slice = slice(None)) -> Figures:
        windows = (own.time[at] - start) / window - 1
        earlier = own.window_starts(window)[at] - own.starts.take(own.node[at])
        return earlier / np.where(windows >= 1, windows, np.nan)

    def of(own: History) -> Figures:
        return (np.arange(1, len(own.rows) + 1) - own.window_starts(window)) / np.maximum(rate_before(own), 1)

    def say(own: History, at: int, times: float) -> str:
        rows, rate = own.role.say_rows(len(own.window(at, window))), rate_before(own, at).item()
        before = f"{number(times)} times its earlier {number(rate) if rate > 1 else 'rate of at most 1'}"
        return f"{rows} within {length}{own.say_ending(at)}, {before} per {length.removeprefix('1 ')}"

    return RowFigure(
        name=f"largest burst in {length}",
        of=of,
        say=say,
        unit="times",
        rows=lambda own, at: own.window(at, window),
    )


def _new_partners(everyone: Histories, window: float) -> RowFigure:
    """Only once the node has a past: in its first window every partner is new."""
    length = everyone.ledger.say_length(window)

    def of(own: History) -> Figures:
        has_past = own.window_starts(window) > own.starts.take(own.node)
        return np.where(has_past & ~np.isnan(own.time), own.in_window(own.new_partner, window), np.nan)

    def say(own: History, at: int, partners: float) -> str:
        return f"{own.role.say_partners(partners, 'new ')} within {length}{own.say_ending(at)}"

    def rows(own: History, at: int) -> np.ndarray:
        return (places := own.window(at, window))[own.new_partner[places]]

    return RowFigure(name=f"most new partners in {length}", of=of, say=say, rows=rows)


def _lately(everyone: Histories) -> Iterator[Measure]:
    """The last long window of the data against all that came before it."""
    ledger, window = everyone.ledger, everyone.ledger.windows[1]
    cut, length = ledger.end - window, ledger.say_length(window).removeprefix("1 ")
    windows_before = (cut - ledger.start) / window

    def recent(own: History) -> Mask:
        return own.time > cut

    def say_rows(own: History, rise: float) -> Fact:
        lately = np.flatnonzero(recent(own))
        before = f"{number((own.time <= cut).sum() / windows_before)} per {length} before"
        text = f"{own.role.say_rows(len(lately))} in the last {length}, against {before}"
        return own.fact(f"{text}: a change of {number(rise)}", lately if len(lately) else None)

    def rise_of_rows(own: History) -> Figures:
        before = own.total(own.time <= cut) / (windows_before if windows_before >= 1 else np.nan)
        return np.where(own.counts, own.total(recent(own)) - before, np.nan)

    yield everyone.measure(f"rise of rows in the last {length}", rise_of_rows, say_rows)
    if ledger.amount is None:
        return

    def say_amounts(own: History, times: float) -> Fact:
        lately = np.flatnonzero(recent(own))
        before = count((own.time <= cut).sum(), "row")
        text = f"mean {own.ledger.kind.amount} of {own.role.say_its(len(lately))} in the last {length}"
        return own.fact(
            f"{text} was {number(times)} times that of its {before} before",
            lately,
        )

    def rise_of_amounts(own: History) -> Figures:
        sizes, known = np.fmax(np.abs(own.amount), 0), ~np.isnan(own.amount)
        now, before = (
            ratio(own.total(sizes * x), own.total(known & x)) for x in (recent(own), own.time <= cut)
        )
        return ratio(now, before)

    name = f"rise of {ledger.kind.amount} in the last {length}"
    yield everyone.measure(name, rise_of_amounts, say_amounts, unit="times")
