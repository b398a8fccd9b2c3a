"""The histories of all nodes in one role, and the measures that are made of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.history import History, Mask, RowFigure
from dualsvdae.features.signals.ledger import ledgers
from dualsvdae.features.signals.phrases import percent
from dualsvdae.features.signals.role import Role, roles
from dualsvdae.features.signals.signal import Fact, Measure, Signal, signal
from dualsvdae.features.summaries import LARGEST, run_starts
from dualsvdae.rows import Positions
from dualsvdae.threads import in_threads

T = TypeVar("T")
Of = Callable[[History], np.ndarray]

BATCH = 2**18  # rows of all roles together: few enough that a batch's columns stay in the cache


@dataclass(frozen=True, kw_only=True, eq=False)
class Extreme(Measure):
    """Each node's most extreme row. Finding it again takes about as long for many nodes as for one."""

    say_each: Callable[[Positions], list[Fact]]  # of nodes that have a value


class Histories:
    """Batches of consecutive nodes, cut alike for all roles of a ledger, and measured side by side.

    So that their columns can be freed, no `say` may refer to the histories that made its measure.
    """

    def __init__(self, role: Role, bounds: list[int]) -> None:
        self.role, self.ledger, self.bounds = role, role.ledger, bounds
        self.counts = np.diff(role.starts)
        self.batches = [History(role, slice(*ends)) for ends in pairwise(bounds)]

    def each(self, of: Of) -> np.ndarray:
        """What `of` gives for each node, or for each row, along its last axis."""
        return np.concatenate(in_threads(of, self.batches), axis=-1)

    def node_at(self, places: Positions) -> Positions:
        """Whose rows these are, for places in `role.rows`."""
        return self.role.starts.searchsorted(places, side="right") - 1

    def measure(self, name: str, of: Of, say: Callable[[History, float], Fact], **options: Any) -> Measure:
        """`say` gets one node's history and its value. `options` are those of `Measure`."""
        role, fields = self.role, self._fields(name, of) | options
        return Measure(say=lambda node: say(History(role, node), fields["values"].item(node)), **fields)

    def extreme(self, figure: RowFigure, **options: Any) -> Measure:
        """Each node's most extreme row."""
        role, pick = self.role, History.least if figure.low else History.largest

        def say_each(nodes: Positions) -> list[Fact]:
            values = figure.of(own := History(role, nodes))
            ties = np.flatnonzero(values == pick(own, values)[own.node])
            places = ties[run_starts(own.node[ties])].tolist()
            return [own.fact(figure.say(own, at, values.item(at)), evidence(own, at)) for at in places]

        def evidence(own: History, at: int) -> np.ndarray:
            others = figure.rows(own, at) if figure.rows else np.empty(0, int)
            return np.concatenate([[at], others[others != at]]) if len(others) else np.array([at])

        fields = self._fields(figure.name, lambda own: pick(own, figure.of(own)))
        fields |= {"tail": "low" if figure.low else "high", "unit": figure.unit} | options
        return Extreme(say=lambda node: say_each(np.array([node]))[0], say_each=say_each, **fields)

    def share(self, name: str, which: Callable[[History], Mask], what: str, **options: Any) -> Measure:
        """The share of a node's rows on which `what` holds."""

        def say(own: History, share: float) -> Fact:
            found, rows = np.flatnonzero(which(own)), own.role.say_its(len(own.rows))
            some = "" if len(found) == len(own.rows) else f"{len(found):,} of "
            text = f"{what} on {some}{rows} ({percent(share)})"
            return own.fact(text, found if len(found) else None)

        return self.measure(
            f"share of {name}", lambda own: own.mean(which(own)), say, unit="share", **options
        )

    def _fields(self, name: str, of: Of) -> dict[str, Any]:
        values = self.each(lambda own: of(own).clip(-LARGEST, LARGEST).astype(np.float32))
        return {"name": name + self.role.name, "values": values, "side": "attribute"}


def histories(preparation: Preparation) -> list[Histories]:
    """One for each role in each ledger. For `preparation.shared`."""
    found = []
    for ledger in preparation.shared(ledgers):
        parts = roles(ledger)
        starts = np.sum([role.starts for role in parts], axis=0)
        cuts = np.unique(starts.searchsorted(np.arange(BATCH, starts[-1], BATCH), side="right") - 1)
        found += [Histories(role, [0, *cuts[cuts > 0].tolist(), len(starts) - 1]) for role in parts]
    return found


def history_signal(name: str) -> Callable[[Callable[[Preparation, Histories], Iterable[Measure]]], Signal]:
    """Make a signal of a function that measures one role."""

    def register(measure: Callable[[Preparation, Histories], Iterable[Measure]]) -> Signal:
        return signal(name)(lambda preparation: each_role(preparation, partial(measure, preparation)))

    return register


def each_role(preparation: Preparation, measure: Callable[[Histories], Iterable[T]]) -> Iterator[T]:
    for everyone in preparation.shared(histories):
        preparation.checkpoint("Measuring the edge rows")
        yield from measure(everyone)


def facing(preparation: Preparation, everyone: Histories) -> Histories:
    """The role in which their partners have these rows."""
    first, *others = (one for one in preparation.shared(histories) if one.ledger is everyone.ledger)
    return others[0] if everyone is first and everyone.ledger.kind.directed else first
