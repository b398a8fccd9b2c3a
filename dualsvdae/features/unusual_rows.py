"""How unusual each edge row is, and why: by the figures whose extremes are the nodes' measures."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.change import change_figures
from dualsvdae.features.signals.edge_columns import column_figures
from dualsvdae.features.signals.flows import extremes
from dualsvdae.features.signals.histories import Histories, histories
from dualsvdae.features.signals.history import History, RowFigure
from dualsvdae.features.signals.phrases import noun
from dualsvdae.features.signals.role import Role
from dualsvdae.features.signals.sharing import sharing_figures
from dualsvdae.features.signals.timing import shortest_gap
from dualsvdae.rows import UNTYPED, Figures, Floats, Positions

Subject = Callable[[Preparation, Histories], Iterable[RowFigure]]

USUAL = 0.05  # a figure counts for a row only if no more than this share of the rows go as far
UNUSUAL = 2.0  # the score of one row in a hundred, from which a row is worth marking


@dataclass(frozen=True, kw_only=True, eq=False)
class UnusualRows:
    scores: Floats  # for each of `graph.edge_rows`: −log10 of the share of rows that are as unusual
    _causes: list[tuple[Role, RowFigure]]
    _cause: NDArray[np.int16]  # of each row, the figure in which it is rarest; -1 if it is usual in all
    _node: Positions  # the node in whose history that is

    @cached_property
    def marked(self) -> NDArray[np.bool_]:
        return self.scores >= UNUSUAL

    def say(self, row: int) -> str:
        """The row's main reason, or "" if it has none."""
        if self._cause[row] < 0:
            return ""
        role, figure = self._causes[self._cause[row]]
        own = History(role, self._node.item(row))
        places, values = np.flatnonzero(role.ledger.numbers[own.rows] == row), figure.of(own)
        at = places[np.nanargmin(values[places]) if figure.low else np.nanargmax(values[places])]
        text = figure.say(own, at, values.item(at))
        return text if figure.of_row_alone else f"{_say_node(own)}: {text}"


def unusual_rows(preparation: Preparation) -> UnusualRows:
    """Each subject adds the log of how rare the row is among those of its kind, in its rarest figure."""
    preparation = replace(preparation)  # what it shares is then its own to release, whatever other threads do
    rows = len(preparation.graph.edge_rows or ())
    total, rarest = np.zeros((2, rows), np.float32)
    cause, node = np.full(rows, -1, np.int16), np.zeros(rows, np.int32)
    causes: list[tuple[Role, RowFigure]] = []
    with np.errstate(over="ignore", invalid="ignore"):
        for subject in _size, column_figures, _change, _pace, sharing_figures:
            in_subject = np.zeros(rows, np.float32)
            for everyone, figure in _figures(preparation, subject):
                places, shares = _tail(everyone.each(figure.of) * (-1 if figure.low else 1), USUAL)
                numbers, rarity = everyone.ledger.numbers[everyone.role.rows[places]], -np.log10(shares)
                in_subject[numbers] = np.maximum(in_subject[numbers], rarity)
                rarer = rarity > rarest[numbers]
                numbers, places = numbers[rarer], places[rarer]
                rarest[numbers], cause[numbers], node[numbers] = (
                    rarity[rarer],
                    len(causes),
                    everyone.node_at(places),
                )
                causes.append((everyone.role, figure))
            total += in_subject
    preparation.release()
    scores = np.zeros(rows, np.float32)
    places, shares = _tail(total, (total > 0).sum() / max(rows, 1))
    scores[places] = -np.log10(shares)
    return UnusualRows(scores=scores, _causes=causes, _cause=cause, _node=node)


def _figures(preparation: Preparation, subject: Subject) -> Iterator[tuple[Histories, RowFigure]]:
    """Of the two ends of the rows. What is true of a row alone needs only one of them."""
    for everyone in preparation.shared(histories):
        for figure in () if everyone.role.is_entity else subject(preparation, everyone):
            if not (figure.of_row_alone and everyone.role.verb == " received"):
                yield everyone, figure


def _size(preparation: Preparation, everyone: Histories) -> Iterable[RowFigure]:
    return extremes(everyone.ledger.amount) if everyone.ledger.amount else ()


def _change(preparation: Preparation, everyone: Histories) -> Iterable[RowFigure]:
    return change_figures(everyone)


def _pace(preparation: Preparation, everyone: Histories) -> Iterable[RowFigure]:
    return [shortest_gap(everyone)] if everyone.ledger.windows else []


def _say_node(own: History) -> str:
    graph = own.ledger.preparation.graph
    name, its_type = graph.ids[node := own.nodes.item()], graph.node_types[node]
    if its_type in graph.qualified:
        return name
    if its_type != UNTYPED:
        return f"{noun(its_type)} {name}"
    return f"{ {' sent': 'sender', ' received': 'receiver'}.get(own.role.verb, UNTYPED) } {name}"


def _tail(values: Figures | Floats, most: float) -> tuple[Positions, Figures]:
    """The places of the highest values, in rising order, and for each the share that are at least as high."""
    known = values[~np.isnan(values)]
    if not (room := round(most * len(known))):
        return np.empty(0, np.int64), np.empty(0)
    floor = np.partition(known, -room - 1)[-room - 1] if room < len(known) else -np.inf
    places = np.flatnonzero(values > floor)
    places = places[values[places].argsort()]
    return places, (len(places) - values[places].searchsorted(values[places])) / len(known)
