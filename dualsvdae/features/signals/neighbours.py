"""The same of those that a node deals with: their mean, least and largest, and the mean two steps away."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.histories import Histories, each_role, facing
from dualsvdae.features.signals.history import History, ratio
from dualsvdae.features.signals.ledger import Reach
from dualsvdae.features.signals.phrases import plural, show
from dualsvdae.features.signals.role import Role
from dualsvdae.features.signals.signal import Fact, Measure, measured, signal
from dualsvdae.features.summaries import LARGEST, largest_of_runs, least_of_runs
from dualsvdae.rows import Floats, Positions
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
        yield from (near := around.measures(own["neighbours"], extremes=True))
        yield from around.measures(near[0])

    circles, means = {}, {}

    def one_step(everyone: Histories) -> Iterator[Measure]:
        role, other = everyone.role, facing(preparation, everyone)
        starts = np.append(0, everyone.each(lambda one: one.partners).cumsum())
        partners = everyone.each(lambda one: one.partner[one.new_partner])
        circles[everyone] = circle = Circle(preparation, starts, partners, role)
        names = (name.format(role.ledger.kind.amount) + other.role.name for name in OF_PARTNERS)
        found = [circle.measures(own[x], not role.is_entity) for x in names if x in own]
        means[everyone] = [mean for mean, *_ in found]
        yield from means[everyone]
        yield from (extreme for _, *extremes in found for extreme in extremes)

    def two_steps(everyone: Histories) -> Iterator[Measure]:
        if not everyone.role.is_entity:
            for mean in means[facing(preparation, everyone)]:
                yield from circles[everyone].measures(mean)

    yield from each_role(preparation, one_step)
    yield from each_role(preparation, two_steps)


class Circle:
    """Each node's neighbours, or its partners in one role. Those that have no value are not counted."""

    def __init__(
        self, preparation: Preparation, starts: np.ndarray, others: Positions, role: Role | None = None
    ) -> None:
        self._reach, self._role = preparation.shared(Reach), role
        places, width = self._reach.places(others), len(self._reach.fetch(preparation.topology.degrees))
        parts = [starts[x.start : x.stop + 1].astype(places.dtype) for x in slices(len(starts) - 1, BATCH)]
        ones = np.ones(max(x[-1] - x[0] for x in parts), np.float32)
        self._batches = [
            sparse.csr_array((ones[: x[-1] - x[0]], places[x[0] : x[-1]], x - x[0]), (len(x) - 1, width))
            for x in parts
        ]

    def measures(self, of: Measure, extremes: bool = False) -> list[Measure]:
        """The mean, and perhaps the largest and the least."""
        table = self._reach.fetch(of.values)
        filled, known = np.nan_to_num(table), (~np.isnan(table)).astype(np.float32)

        def summarise(links: sparse.csr_array) -> Floats:
            found = np.full((3 if extremes else 1, links.shape[0]), np.nan, np.float32)
            found[0] = ratio((links @ filled).clip(-LARGEST, LARGEST), links @ known)
            if extremes:
                values, some = table.take(links.indices), np.flatnonzero(np.diff(links.indptr))
                found[1:, some] = [
                    how(values, links.indptr[some]) for how in (largest_of_runs, least_of_runs)
                ]
            return found

        found = np.hstack(in_threads(summarise, self._batches))
        return [self._measure(word, of, values) for word, values in zip(WORDS, found, strict=False)]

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


def _name(role: Role | None) -> str:
    """Such as "merchants", or "receivers" where both ends are of one type."""
    if role is None:
        return "neighbours"
    if role.partner_noun != "partner" or not role.verb:
        return plural(role.partner_noun)
    return "receivers" if role.verb == " sent" else "senders"
