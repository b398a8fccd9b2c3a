"""How a node's attributes go with those of the nodes that it is linked to."""

from collections.abc import Iterator

import numpy as np

from dualsvdae.features.content import Content, encoded, unit_rows
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.phrases import percent
from dualsvdae.features.signals.signal import Coordinate, Fact, Measure, due_to, signal
from dualsvdae.features.structure import count_triangles
from dualsvdae.rows import Floats, Positions


@signal("neighbour_dissimilarity")
def neighbour_dissimilarity(preparation: Preparation) -> Iterator[Measure | Coordinate]:
    """How unlike its neighbours it is, by the mean cosine of their contents."""
    topology, profile = preparation.topology, preparation.shared(_profiles)
    similarity = _dot(profile, topology.neighbour_mean(profile))
    alone = topology.degrees == 0
    similarity[alone] = preparation.statistic("similarity", lambda: np.median(topology.sample(similarity)))
    unlike = np.where(alone, np.float32(np.nan), (1 - similarity) / 2)

    def say(node: int) -> Fact:
        count = topology.degrees[node]
        neighbours = "its one neighbour" if count == 1 else f"its {count:,} neighbours"
        return Fact(f"differs from {neighbours} by {percent(unlike[node])} of the most possible")

    yield (
        measure := Measure(
            name="difference from neighbours", values=unlike, say=say, unit="share", context=True
        )
    )
    yield Coordinate(
        name="neighbour_dissimilarity",
        values=-similarity,
        side="structure",
        causes=due_to(measure),
        weight=1.5 if _has_attributes(preparation) else 0,
        least_spread=0.02,
    )


@signal("dissimilar_triangles")
def dissimilar_triangles(preparation: Preparation) -> Iterator[Measure | Coordinate]:
    """How densely it is knit into triangles, each weighed by how unlike its three pairs are."""
    topology, profile = preparation.topology, preparation.shared(_profiles)

    def usual_cosines() -> Floats:
        others = topology.sample(topology.one_neighbour())
        cosines = _dot(topology.sample(profile), topology.lookup(profile, others))
        linked = cosines[others != topology.sampled]
        return np.quantile(linked if len(linked) else cosines, np.linspace(0, 1, 33)).astype(np.float32)

    cosines = preparation.statistic("edge_cosines", usual_cosines)

    def weight(node: Positions, first: Positions, second: Positions) -> Floats:
        a, b, c = profile[node], topology.lookup(profile, first), topology.lookup(profile, second)
        unlike = np.interp([_dot(a, b), _dot(a, c), _dot(b, c)], cosines, np.linspace(1, 0, len(cosines)))
        return unlike.prod(axis=0) ** 3

    triangles, unlike = count_triangles(preparation, weight)
    degrees = topology.degrees.astype(np.float32)
    pairs = (
        np.maximum(degrees, 1) * (degrees + 3) ** 0.9
    )  # about d², damped so that one triangle is not a ring

    def say(node: int) -> Fact:
        count = f"about {triangles[node]:,.0f} pairs of them"
        return Fact(f"its {degrees[node]:,.0f} neighbours are unlike each other, yet {count} are linked")

    yield (measure := Measure(name="triangles", values=triangles, say=say, context=True, grows=True))
    yield Coordinate(
        name="dissimilar_triangles",
        values=np.sqrt(unlike / pairs),
        side="structure",
        causes=due_to(measure),
        least_spread=0.015,
    )


def _has_attributes(preparation: Preparation) -> bool:
    """Without any, contents only say how active nodes are, and a payer is always unlike a payee."""
    return not all(column.from_edges for column in preparation.columns)


def _profiles(preparation: Preparation) -> Floats:
    return unit_rows(preparation.shared(encoded).take(preparation.shared(Content).compared, axis=1))


def _dot(these: Floats, those: Floats) -> Floats:
    return np.einsum("ij,ij->i", these, those)
