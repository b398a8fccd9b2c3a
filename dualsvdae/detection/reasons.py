"""Why a node scores as it does: the largest parts of its score that are facts outside the usual."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import torch

from dualsvdae.detection.scorer import Scorer
from dualsvdae.detection.usual import Usual
from dualsvdae.detection.wording import Wording
from dualsvdae.features.content import CELLS
from dualsvdae.features.signals.histories import Extreme
from dualsvdae.features.signals.signal import Fact, Side
from dualsvdae.rows import Floats, Positions

MOST = 3
SMALLEST_SHARE = 0.02  # of any reason but the first
CANDIDATES = 40  # of the largest parts; the rest are too small to explain anything
NEIGHBOURHOOD = -1  # in place of a figure
NEARLY = 1 / 3  # two facts are one if their values, and their rows, differ by no more than this share


@dataclass(frozen=True, eq=False, slots=True)
class Reason:
    name: str  # of a feature or a measure, "neighbourhood" or "mix"
    text: str
    share: float  # of all that makes the node odder than usual
    side: Side
    rows: Positions = field(default_factory=lambda: np.empty(0, np.int64))  # of `graph.edge_rows`
    path: tuple[int, ...] = ()  # the nodes of a cycle or chain, in order


class Reasoner:
    """Explains the nodes held here. `ids` are those of the whole graph. All ranks must call it together."""

    def __init__(self, scorer: Scorer, ids: pd.Index) -> None:
        self.scorer, self.ids, self.usual = scorer, ids, Usual(scorer)
        self.wording, self._width = Wording(self.usual), len(self.usual.columns)
        self._figures = {name: at for at, name in enumerate(scorer.measures, self._width)}
        self._counts = [x for x in self.usual.measures if x.name.startswith("edge rows")]

    def explain(self, nodes: Positions) -> list[list[Reason]]:
        step = max(1, min(2**14, CELLS // (self._width + len(self._figures))))
        return [some for at in range(0, len(nodes), step) for some in self._explain(nodes[at : at + step])]

    def _explain(self, places: Positions) -> list[list[Reason]]:
        parts = self.scorer.contributions(places)
        amounts = torch.from_numpy(
            np.column_stack([parts.columns, *parts.measures.values(), parts.neighbourhood])
        )
        shares, causes = (amounts / amounts.sum(dim=1, keepdim=True).clamp(min=1e-30)).topk(
            min(CANDIDATES, amounts.shape[1])
        )
        # A summary of edges that is also a measure is said as the measure, which knows its rows.
        own = (
            self._figures.get(x.name, at) if x.from_edges else at for at, x in enumerate(self.usual.columns)
        )
        figures = np.array([*own, *(self._figures[name] for name in parts.measures), NEIGHBOURHOOD])
        leading = [None] * len(places) if parts.leading is None else parts.leading.tolist()
        about = (
            self.usual.types[places].tolist(),
            self.usual.cells(places),
            self.usual.neighbour_means(places),
        )
        tops = figures[causes.numpy()], shares.numpy()
        waiting = nodes = list(map(_Node, places.tolist(), *about, leading, *self._offers(places, *tops)))
        # In each turn every node offers its next largest part, and all that offer one figure go together.
        for turn in range(shares.shape[1]):
            offers, waiting = defaultdict(list), [node for node in waiting if node.moves_to(turn)]
            for node in waiting:
                offers[node.figures.item(turn), node.code].append(node)
            for (figure, code), some in offers.items():
                self._consider(figure, code, some)
        each = zip(nodes, *tops, strict=True)
        return [node.reasons() or self._rarest(node) or self._mix(*top) for node, *top in each]

    def _offers(self, places: Positions, figures: Positions, shares: Floats) -> tuple[Positions, Floats]:
        """Each node's parts in order, without the measures that are usual for its type: most of them."""
        shares, width = shares.copy(), figures.shape[1]
        some = np.flatnonzero((figures >= self._width) & (shares > 0))
        keys = [figures.flat[some], self.usual.types[places[some // width]]]
        for (figure, code), among in pd.Series(some).groupby(keys).indices.items():
            span, at = self.usual.range(figure, code), some[among]
            values = self.usual.values(figure, places[at // width])
            shares.flat[at[~((values < span.low) | (values > span.high))]] = 0
        order = (shares <= 0).argsort(axis=1, kind="stable")
        return np.take_along_axis(figures, order, 1), np.take_along_axis(shares, order, 1)

    def _consider(self, figure: int, code: int, nodes: list["_Node"]) -> None:
        """Only what stands out, and echoes no earlier reason, is worded. `nodes` are of the type `code`."""
        earlier = {x for node in nodes for x in node.kept if min(x, figure) != NEIGHBOURHOOD}
        echoed, new = {x for x in earlier if self.usual.echoes(x, figure, code)}, []
        for node in nodes:
            value = node.values[figure] = self._value(figure, node)
            if figure != NEIGHBOURHOOD and not self.wording.stands_out(figure, code, value):
                # A value that is usual by itself may still not go with the node's other values.
                if figure < self._width and (text := self.wording.mismatch(figure, code, node.cells)):
                    node.keep(figure, Reason(self.usual.name(figure), text, node.share, "attribute"))
            elif echoed.isdisjoint(node.kept):
                new.append(node)
            else:
                node.add_share(next(x for x in node.kept if x in echoed))
        for node, reason in zip(new, self._word(figure, code, new) if new else [], strict=True):
            if reason.text:
                node.keep(figure, reason)

    def _mix(self, figures: Positions, shares: Floats) -> list[Reason]:
        """Where no figure lies outside the usual, say so, and what the score rests on."""
        largest = zip(figures[:MOST].tolist(), shares[:MOST].tolist(), strict=True)
        parts = [(figure, share) for figure, share in largest if share > 0]
        names = dict.fromkeys(
            "its place in the graph" if x < 0 else f"“{self.usual.name(x)}”" for x, _ in parts
        )
        text = f"no one figure is unusual; its score comes from {' and '.join(names)}"
        return [Reason("mix", text, sum(share for _, share in parts), "structure")] if parts else []

    def _rarest(self, node: "_Node") -> list[Reason]:
        """Where the score comes from usual values in an odd mix: the node's rarest figure, with no share."""
        found = []
        for figure in *np.flatnonzero(np.abs(node.cells) > 0).tolist(), *self.usual.plain.values():
            if self.wording.stands_out(figure, node.code, value := self._value(figure, node)):
                found.append((self.usual.as_far_out(figure, node.code, value), figure))
        node.share = 0.0
        return self._word(min(found)[1], node.code, [node]) if found else []

    def _value(self, figure: int, node: "_Node") -> float:
        if figure < self._width:
            return node.cells.item(figure) if figure >= 0 else math.nan
        return self.usual.measures[figure - self._width].values.item(node.place)

    def _word(self, figure: int, code: int, nodes: list["_Node"]) -> list[Reason]:
        """One for each node. It has no text if there is nothing to say."""
        if figure == NEIGHBOURHOOD:
            return [Reason("neighbourhood", self._say_neighbours(x), x.share, "structure") for x in nodes]
        if figure < self._width:
            return [self._feature(figure, node) for node in nodes]
        measure, places = self.usual.measures[figure - self._width], [node.place for node in nodes]
        facts = (
            measure.say_each(np.array(places)) if isinstance(measure, Extreme) else map(measure.say, places)
        )
        usually = f"; {self.wording.usually[code]} {self.wording.say_usual(figure, code)}"
        return [
            Reason(measure.name, self._say(fact) + usually, node.share, measure.side, fact.rows, fact.path)
            for node, fact in zip(nodes, facts, strict=True)
        ]

    def _say(self, fact: Fact) -> str:
        return f"{fact.text}: {' → '.join(self.ids[one] for one in fact.path)}" if fact.path else fact.text

    def _say_neighbours(self, node: "_Node") -> str:
        mean = np.nan if node.leading is None else node.means.item(node.leading)
        degree = self.usual.topology.degrees.item(node.place)
        return self.wording.neighbourhood(node.leading, node.code, degree, mean)

    def _feature(self, column: int, node: "_Node") -> Reason:
        feature = self.usual.columns[column]
        text = self.wording.sentence(column, node.code, node.cells.item(column), node.means.item(column))
        if not feature.from_edges:
            return Reason(feature.name, text, node.share, "attribute")
        # Its rows come from the measures that count them: a search of all rows would take too long.
        rows = np.concatenate([np.empty(0, np.int64), *(x.say(node.place).rows for x in self._counts)])
        return Reason(feature.name, text, node.share, "structure", np.unique(rows))


@dataclass(eq=False, slots=True)
class _Node:
    """A node whose reasons are being chosen."""

    place: int
    code: int  # of its type
    cells: np.ndarray  # its features
    means: np.ndarray  # its neighbours'
    leading: int | None  # the feature in which its neighbourhood is oddest
    figures: Positions  # the largest parts of its score, in order
    shares: np.ndarray
    share: float = 0.0  # of the part that it offers now
    values: dict[int, float] = field(default_factory=dict)  # of the figures offered so far
    kept: dict[int, Reason] = field(default_factory=dict)  # by figure

    def moves_to(self, turn: int) -> bool:
        self.share = self.shares.item(turn)
        return len(self.kept) < MOST and (self.share >= SMALLEST_SHARE if self.kept else self.share > 0)

    def keep(self, figure: int, reason: Reason) -> None:
        for other, earlier in self.kept.items():
            if _same_fact(earlier, reason, (self.values[other], self.values[figure])):
                self.add_share(other)
                return
        self.kept[figure] = reason

    def add_share(self, figure: int) -> None:
        """A reason takes over the shares of those that say the same."""
        self.kept[figure] = replace(self.kept[figure], share=self.kept[figure].share + self.share)

    def reasons(self) -> list[Reason]:
        return sorted(self.kept.values(), key=lambda reason: -reason.share)


def _same_fact(earlier: Reason, later: Reason, values: tuple[float, float]) -> bool:
    """One payment may be the largest, a jump and far above the median; 17 rows may be 17 within a day."""
    one, other = earlier.rows, later.rows
    fewer, more = sorted((len(one), len(other)))
    if not fewer or earlier.path != later.path:
        return False
    if fewer <= 2 and one.item(0) == other.item(0) and earlier.side == later.side:
        return True
    if fewer < (1 - NEARLY) * more or not math.isclose(*values, rel_tol=NEARLY):
        return False
    return len(set(one.tolist()).intersection(other.tolist())) >= (1 - NEARLY) * more
