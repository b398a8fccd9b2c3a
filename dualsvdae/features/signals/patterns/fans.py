"""Fan-in and fan-out: many distinct partners in a time too short for the node's own pace."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.histories import Histories
from dualsvdae.features.signals.history import History
from dualsvdae.features.signals.patterns.payments import (
    CHANCE,
    FEWEST,
    RUSH,
    Payments,
    blank,
    episode,
    payments,
)
from dualsvdae.features.signals.patterns.runs import best_of_each, distinct_since, window_starts
from dualsvdae.features.signals.signal import Fact, Measure, signal
from dualsvdae.features.summaries import spans
from dualsvdae.rows import Figures, Positions

SCALES = (1 / 64, 1 / 8, 1)  # of the window: a fan of minutes would be lost in a window of days


@signal("fans")
def fans(preparation: Preparation) -> Iterator[Measure]:
    for one in preparation.shared(payments):
        yield _measure(one, one.received, "fan-in")
        yield _measure(one, one.paid, "fan-out")


def fewest_partners(rows: Figures, share: Figures) -> Positions:
    """How many make a fan in this share of a life, for nodes that have this many rows in all of it."""
    expected = rows * share
    fewest = np.maximum(FEWEST, np.ceil(RUSH * expected)).astype(np.int64)
    # Each row starts a window, in which the other rows fall as in a Poisson process.
    while (likely := rows * pdtrc(fewest - 2, expected) > CHANCE / len(SCALES)).any():
        fewest += likely
    return fewest


def _measure(one: Payments, side: Histories, name: str) -> Measure:
    role, ledger, windows = side.role, one.ledger, one.window * np.array(SCALES)
    pace_of, paces = pd.factorize(side.counts + 1j * one.lives)  # many nodes share one
    fewest = np.array([fewest_partners(paces.real, (x + one.tick) / paces.imag) for x in windows])
    widths, first, stop = side.each(lambda own: _widest(own, windows, fewest[:, pace_of[own.nodes]]))
    values = blank(side) + widths.astype(np.float32)

    def say(node: int) -> Fact:
        if not len(fan := History(role, node).rows[first[node] : stop[node]]):
            return Fact(f"no {name}")
        fan = fan[ledger.rows.source[fan] != ledger.rows.target[fan]]
        return episode(ledger, role.say_partners(values[node]), fan)

    return Measure(name=name + ledger.suffix, values=values, say=say)


def _widest(side: History, windows: Figures, enough: Positions) -> Positions:
    """Three rows: the partners in each node's widest fan, and where it starts and stops among its rows."""
    found = np.zeros((3, len(side.nodes)), np.int32)
    for window, fewest in zip(windows, enough, strict=True):
        places = _crowded(side, fewest, window)
        places = places[side.partner[places] >= 0]
        nodes = side.node[places]
        first = window_starts(nodes, side.time[places], window)
        widths = distinct_since(side.partner[places], first)
        last = best_of_each(nodes, widths)
        last = last[(widths[last] >= fewest[nodes[last]]) & (widths[last] > found[0, nodes[last]])]
        starts = side.starts[nodes[last]]
        found[:, nodes[last]] = widths[last], places[first[last]] - starts, places[last] + 1 - starts
    return found


def _crowded(side: History, fewest: Positions, window: float) -> Positions:
    """All places of the nodes that have enough rows in some window. Only their partners are counted."""
    tries = np.maximum(side.counts - fewest + 1, 0)
    first = spans(side.starts[:-1], tries)
    lengths = side.time[first + np.repeat(fewest - 1, tries)] - side.time[first]
    nodes = np.unique(side.node[first[lengths <= window]])
    return spans(side.starts[nodes], side.counts[nodes])
