"""Many cards to a user, and many users to a device."""

from collections.abc import Iterator

import numpy as np

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.histories import Histories, histories, history_signal
from dualsvdae.features.signals.history import History, RowFigure, ratio
from dualsvdae.features.signals.ledger import Reach
from dualsvdae.features.signals.phrases import count, noun, number, plural
from dualsvdae.features.signals.signal import Fact, Measure
from dualsvdae.rows import Figures, Positions


@history_signal("sharing")
def sharing(preparation: Preparation, everyone: Histories) -> Iterator[Measure]:
    """An entity's own count of sources is its measure "partners"."""
    kind = everyone.ledger.kind
    if everyone.role.is_entity:
        yield _distinct(everyone, kind.target, everyone.ledger.rows.target)
    for column in kind.entities:
        if column != everyone.role.column:
            yield from _use_of(everyone, column)
    yield from (
        everyone.extreme(x, side="structure", grows=True) for x in sharing_figures(preparation, everyone)
    )


def sharing_figures(preparation: Preparation, everyone: Histories) -> Iterator[RowFigure]:
    for entity in preparation.shared(histories):
        if entity.ledger is everyone.ledger and entity.role.is_entity and entity is not everyone:
            yield _sources_of(preparation.shared(Reach), entity)


def _sources_of(reach: Reach, entity: Histories) -> RowFigure:
    """How many sources use a row's card or device."""
    column, source = entity.role.column, entity.role.partner_noun
    sources = reach.fetch(entity.each(lambda own: own.partners))

    def of(own: History) -> Figures:
        used = own.cells(own.ledger.rows.entities[column])
        return np.where(used >= 0, sources[reach.places(used)], np.nan)

    def say(own: History, at: int, users: float) -> str:
        when = own.ledger.say_when(own.rows[at])
        return f"the {noun(column)} on the row{when} is used by {count(users, source)}"

    return RowFigure(name=f"most {plural(source)} to a {column}", of=of, say=say, of_row_alone=True)


def _use_of(everyone: Histories, column: str) -> Iterator[Measure]:
    used = everyone.ledger.rows.entities[column]
    distinct = _distinct(everyone, column, used)
    yield distinct

    def say(own: History, each: float) -> Fact:
        first = own.first_seen(own.cells(used))
        both = f"{count(first.sum(), noun(column))} for {count(own.new_partner.sum(), own.role.partner_noun)}"
        return own.fact(f"has {both}, {number(each)} each", np.flatnonzero(first))

    things = np.where(distinct.values > 0, distinct.values, np.nan)
    yield everyone.measure(
        f"{column} per partner", lambda own: ratio(things[own.nodes], own.partners), say, side="structure"
    )
    yield everyone.share(
        f"rows without {column}", lambda own: own.cells(used) < 0, f"{column} is missing", context=True
    )


def _distinct(everyone: Histories, column: str, nodes: Positions) -> Measure:
    def say(own: History, things: float) -> Fact:
        verb = "used" if own.role.verb == " sent" else "was seen with"
        return own.fact(
            f"{verb} {count(things, noun(column))}", np.flatnonzero(own.first_seen(own.cells(nodes)))
        )

    def things(own: History) -> Figures:
        return own.total(own.first_seen(own.cells(nodes)))

    return everyone.measure(f"distinct {column}", things, say, side="structure", grows=True)
