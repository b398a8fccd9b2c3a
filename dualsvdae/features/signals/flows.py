"""How much a node does, with how many, and in what amounts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.histories import Histories, facing, history_signal
from dualsvdae.features.signals.history import History, RowFigure, ratio
from dualsvdae.features.signals.ledger import Quantity, Reach
from dualsvdae.features.signals.phrases import count, exact, number, percent, plural, show
from dualsvdae.features.signals.role import Role
from dualsvdae.features.signals.signal import Fact, Measure
from dualsvdae.features.summaries import deviation_of, summarise_edges
from dualsvdae.rows import Feature, Figures

FEWEST_ROWS = 3  # of which a median says what is usual


@history_signal("counts")
def counts(preparation: Preparation, everyone: Histories) -> Iterator[Measure]:
    options: dict[str, Any] = {"side": "structure", "grows": True}
    yield everyone.measure("edge rows", lambda own: own.counts, _say_rows, **options)
    yield everyone.measure("partners", lambda own: own.partners, _say_partners, **options)
    yield everyone.measure(
        "rows per partner", lambda own: ratio(own.counts, own.partners), _say_repeats, **options
    )
    if everyone.role.verb == " sent" and everyone.ledger.kind.summarised:
        summaries = preparation.graph.remember(summarise_edges)
        shares = summaries[Feature("reciprocity" + everyone.ledger.suffix, from_edges=True)]
        yield _reciprocity(everyone, facing(preparation, everyone).role, shares)


@history_signal("amounts")
def amounts(preparation: Preparation, everyone: Histories) -> Iterator[Measure]:
    if everyone.ledger.amount is not None:
        yield from _amounts(preparation, everyone, everyone.ledger.amount)


def extremes(quantity: Quantity) -> tuple[RowFigure, RowFigure]:
    """The largest and the least of a column of numbers."""

    def figure(word: str) -> RowFigure:
        def say(own: History, at: int, value: float) -> str:
            row, ledger = own.rows[at], own.ledger
            cell = f"as {'low' if word == 'least' else 'high'} as {exact(quantity.cells.item(row))}"
            times = f", {_say_figure(quantity, value)}" if quantity.unit else ""
            if quantity is ledger.amount:
                cell += ledger.say_currency(row)
                return f"{quantity.name}{own.role.verb} was {cell}{ledger.say_when(row)}{times}"
            return f"{quantity.name} was {cell} on a row{own.role.verb}{ledger.say_when(row)}{times}"

        return RowFigure(
            name=f"{word} {quantity.name}",
            of=lambda own: own.values(quantity),
            say=say,
            unit=quantity.unit,
            low=word == "least",
            of_row_alone=True,
        )

    return figure("largest"), figure("least")


def mean_of(everyone: Histories, quantity: Quantity, **options: Any) -> Measure:
    def say(own: History, mean: float) -> Fact:
        rows = own.say_known(own.values(quantity))
        return own.fact(f"mean {quantity.name} of {rows} is {_say_figure(quantity, mean)}")

    options |= {"tail": "both", "unit": quantity.unit}
    return everyone.measure(
        f"mean {quantity.name}", lambda own: own.mean(own.values(quantity)), say, **options
    )


def usual_size(own: History) -> Figures:
    """Of each node's amounts, if it has enough of them."""
    return np.where(own.counts >= FEWEST_ROWS, own.median_size, np.nan)


def against_partner(preparation: Preparation, everyone: Histories) -> RowFigure:
    """A row's amount over the median of those that its counterparty has on that side."""
    other, reach = facing(preparation, everyone), preparation.shared(Reach)
    usual = reach.fetch(other.each(usual_size).astype(np.float32))
    name, verb = everyone.ledger.kind.amount, other.role.verb or " had"

    def of(own: History) -> Figures:
        return ratio(np.abs(own.amount), np.where(own.partner >= 0, usual.take(reach.places(own.partner)), 0))

    def say(own: History, at: int, times: float) -> str:
        return (
            f"{own.say_row(at)} was {number(times)} times the median that the {own.role.partner_noun}{verb}"
        )

    return RowFigure(name=f"largest {name} against partner's median", of=of, say=say, unit="times")


def _amounts(preparation: Preparation, everyone: Histories, amount: Quantity) -> Iterator[Measure]:
    name, (largest, least) = amount.name, extremes(amount)
    yield everyone.measure(
        f"total {name}", lambda own: np.fmax.reduce(_totals(own)), _say_total, grows=True, unit=amount.unit
    )
    yield mean_of(everyone, amount)
    yield everyone.extreme(largest, grows=True)
    yield everyone.extreme(least, tail="both")

    def say_median(own: History, size: float) -> Fact:
        what = f"{name}, without its sign," if (own.amount < 0).any() else name
        rows = own.say_known(own.amount)
        return own.fact(f"median {what} of {rows} is {_say_figure(amount, size)}")

    yield everyone.measure(
        f"median {name}", lambda own: own.median_size, say_median, tail="both", unit=amount.unit
    )

    def say_spread(own: History, share: float) -> Fact:
        rows = own.say_known(own.amount)
        return own.fact(f"{name} of {rows} varies by {percent(share)} of its mean")

    yield everyone.measure(f"variation of {name}", _variation, say_spread, tail="both", unit="share")

    gap = against_partner(preparation, everyone)
    yield everyone.extreme(gap)

    def typical(own: History) -> Figures:
        times = gap.of(own)
        return np.exp(own.mean(np.log(np.where(times > 0, times, np.nan))))

    def say_typical(own: History, times: float) -> Fact:
        whose = f"its {plural(own.role.partner_noun)}'"
        return own.fact(f"{name}{own.role.verb} is typically {number(times)} times {whose} median")

    yield everyone.measure(
        f"typical {name} against partner's median", typical, say_typical, tail="both", unit="times"
    )


def _variation(own: History) -> Figures:
    known = own.known(own.amount)
    deviation = deviation_of(known, own.total(own.amount), own.total(own.amount**2))
    return np.where(known > 1, ratio(deviation, own.mean(np.abs(own.amount))), np.nan)


def _totals(own: History) -> list[Figures]:
    """One for each currency, since no sum goes over two."""
    if (currency := own.ledger.currency) is None:
        return [own.total(own.amount)]
    codes = own.cells(currency.codes)
    used = np.flatnonzero(np.bincount(codes + 1, minlength=1)) - 1
    totals = [np.where(own.total(codes == x) > 0, own.total(own.amount * (codes == x)), np.nan) for x in used]
    return [*totals, np.where(own.counts, np.nan, 0)]


def _say_total(own: History, total: float) -> Fact:
    amount, places = own.ledger.amount, np.arange(len(own.rows))
    assert amount is not None
    if not len(places):
        return Fact(f"{own.role.say_rows(0)}, so its total {amount.name} is 0")
    if own.ledger.currency is not None:
        codes = own.ledger.currency.codes[own.rows]
        places = np.flatnonzero(codes == np.unique(codes)[np.nanargmax(_totals(own))])
    cells = amount.cells[own.rows[places]]
    text = f"total {amount.name} of {own.role.say_its(len(places))} is {exact(np.nansum(cells).item())}"
    text += own.ledger.say_currency(own.rows[places[0]])
    text += f", {_say_figure(amount, total)}" if amount.unit else ""
    return own.fact(text, places[np.argsort(-np.abs(cells), kind="stable")])


def _say_figure(quantity: Quantity, value: float) -> str:
    return show(value, quantity.unit) + (" the currency's median" if quantity.unit else "")


def _say_rows(own: History, rows: float) -> Fact:
    return own.fact(own.role.say_rows(len(own.rows)))


def _say_partners(own: History, partners: float) -> Fact:
    return own.fact(own.role.say_partners(partners), np.flatnonzero(own.new_partner))


def _say_repeats(own: History, each: float) -> Fact:
    role = own.role
    partners = count(own.new_partner.sum(), role.partner_noun)
    return own.fact(f"{role.say_rows(len(own.rows))} for {partners}, {number(each)} each")


def _reciprocity(sent: Histories, received: Role, shares: Figures) -> Measure:
    def say(own: History, share: float) -> Fact:
        senders = History(received, own.nodes.item()).partner
        both = np.isin(own.partner, senders) & (own.partner >= 0)
        partners = count((np.union1d(own.partner, senders) >= 0).sum(), "partner")
        text = f"has rows both ways with {(both & own.new_partner).sum():,} of its {partners}"
        return own.fact(f"{text} ({percent(share)})", np.flatnonzero(both) if both.any() else None)

    shares = np.where(sent.counts + np.diff(received.starts), shares, np.nan)
    measure = sent.measure(
        "", lambda own: shares[own.nodes], say, side="structure", unit="share", tail="both"
    )
    return replace(measure, name="reciprocity" + sent.ledger.suffix)
