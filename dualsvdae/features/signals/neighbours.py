"""The same of those that a node deals with: their mean, least and largest, and the mean two steps away."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.histories import Histories, each_role, facing
from dualsvdae.features.signals.history import History, ratio
from dualsvdae.features.signals.ledger import Reach
from dualsvdae.features.signals.phrases import plural, show
from dualsvdae.features.signals.role import Role
from dualsvdae.features.signals.signal import Fact, Measure, measured, signal
from dualsvdae.rows import Figures, Floats, Positions
from dualsvdae.threads import in_threads, slices

# How much a partner does, how regularly, and in what amounts. All its measures would be five times as many.
OF_PARTNERS = "edge rows", "rows per partner", "mean gap", "total {}", "mean {}", "variation of {}"
WORDS = "mean", "largest", "least"
BATCH = 2**15  # nodes


@signal("neighbours", pools=True)
def neighbours(preparation: Preparation) -> Iterator[Measure]:
    """Of partners it takes the side that faces the node, such as what a user's merchants receive."""
    own, adjacency = preparation.shared(measured), preparation.graph.adjacency
    if "neighbours" in own:
        around = Circle(preparation, adjacency.indptr, adjacency.indices)
        yield from (near := around.measures(own["neighbours"], WORDS))
        yield from around.measures(near[0], ["mean"])

    circles, means = {}, {}

    def one_step(everyone: Histories) -> Iterator[Measure]:
        role, other = everyone.role, facing(preparation, everyone)
        starts = np.append(0, everyone.each(lambda one: one.partners).cumsum())
        partners = everyone.each(lambda one: one.partner[one.new_partner])
        circles[everyone] = circle = Circle(preparation, starts, partners, role)
        names = (name.format(role.ledger.kind.amount) + other.role.name for name in OF_PARTNERS)
        found = [circle.measures(own[x], WORDS[:1] if role.is_entity else WORDS) for x in names if x in own]
        means[everyone] = [mean for mean, *_ in found]
        yield from means[everyone]
        yield from (extreme for _, *extremes in found for extreme in extremes)

    def two_steps(everyone: Histories) -> Iterator[Measure]:
        if not everyone.role.is_entity:
            for mean in means[facing(preparation, everyone)]:
                yield from circles[everyone].measures(mean, ["mean"])

    yield from each_role(preparation, one_step)
    yield from each_role(preparation, two_steps)


class Circle:
    """Each node's neighbours, or its partners in one role. Those that have no value are not counted."""

    def __init__(
        self, preparation: Preparation, starts: np.ndarray, others: Positions, role: Role | None = None
    ) -> None:
        self._reach, self._role = preparation.shared(Reach), role
        self._starts, self._places = starts.astype(np.int64), self._reach.places(others)

    def measures(self, of: Measure, words: Sequence[str]) -> list[Measure]:
        """One for each of these of the WORDS."""
        table = self._reach.fetch(of.values)

        def summarise(nodes: slice) -> Floats:
            starts = self._starts[nodes.start : nodes.stop + 1]
            values, some = table.take(self._places[starts[0] : starts[-1]]), np.flatnonzero(np.diff(starts))
            found = np.full((len(words), len(starts) - 1), np.nan, np.float32)
            for row, word in zip(found, words, strict=True):
                row[some] = _REDUCE[word](values, starts[some] - starts[0])
            return found

        found = np.hstack(in_threads(summarise, slices(len(self._starts) - 1, BATCH)))
        return [self._measure(word, of, values) for word, values in zip(words, found, strict=True)]

    def _measure(self, word: str, of: Measure, values: Floats) -> Measure:
        role, whose = self._role, _name(self._role)
        further, _, what = of.name.rpartition("' mean of ")
        text = f"among its {whose}, the {word} “{what}” is"
        if further:
            text = f"among the {further} of its {whose}, the mean “{what}” is"

        def say(node: int) -> Fact:
            said = f"{text} {show(values.item(node), of.unit)}"
            return Fact(said) if role is None else History(role, node).fact(said)

        entity = f"{role.column} " if role and role.is_entity else ""
        name = f"{entity}{whose}' {word} of {of.name}"
        return Measure(
            name=name, values=values, say=say, tail=of.tail, unit=of.unit, grows=of.grows, context=True
        )


def _means(values: Floats, starts: Positions) -> Figures:
    blank = np.isnan(values)
    totals = np.add.reduceat(np.where(blank, 0, values), starts, dtype=np.float64)
    return ratio(totals, np.add.reduceat(~blank, starts, dtype=np.int32))


_REDUCE: dict[str, Callable[[Floats, Positions], np.ndarray]] = {
    "mean": _means,
    "largest": np.fmax.reduceat,
    "least": np.fmin.reduceat,
}


def _name(role: Role | None) -> str:
    """Such as "merchants", or "receivers" where both ends are of one type."""
    if role is None:
        return "neighbours"
    if role.partner_noun != "partner" or not role.verb:
        return plural(role.partner_noun)
    return "receivers" if role.verb == " sent" else "senders"
