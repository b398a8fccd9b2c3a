"""Where a node sits in the graph, which the adjacency alone tells."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.phrases import count, number
from dualsvdae.features.signals.signal import Fact, Measure, signal
from dualsvdae.features.summaries import run_starts, spans
from dualsvdae.rows import Positions

DAMPING, ROUNDS = 0.85, 8  # PageRank's usual damping; later rounds hardly change the order of the nodes


@signal("position")
def position(preparation: Preparation) -> Iterator[Measure]:
    topology = preparation.topology
    yield _measure("neighbours", topology.degrees, lambda x: f"has {count(x, 'neighbour')}")

    # With x = PageRank / degree, a round is x ← (1 − d) / degree + d · (the neighbours' mean of x).
    restart = (1 / np.maximum(topology.degrees, 1)).astype(np.float32)[:, None]
    per_neighbour = restart
    for _ in range(ROUNDS):
        preparation.checkpoint("Ranking the nodes' places")
        per_neighbour = (1 - DAMPING) * restart + DAMPING * topology.neighbour_mean(per_neighbour)
    yield _measure(
        "PageRank per neighbour",
        np.where(topology.degrees, per_neighbour[:, 0], np.nan),
        lambda x: f"its PageRank, which averages 1, is {number(x)} per neighbour",
    )


@signal("cores and components", whole_graph=True)
def cores_and_components(preparation: Preparation) -> Iterator[Measure]:
    adjacency = preparation.graph.adjacency
    yield _measure(
        "core number",
        core_numbers(adjacency, lambda: preparation.checkpoint("Peeling the graph")),
        lambda x: f"is in a group where each has at least {count(x, 'neighbour')} among the others",
    )
    component = components(adjacency)
    yield _measure(
        "component size",
        np.bincount(component)[component],
        lambda x: f"its connected part of the graph has {count(x, 'node')}",
    )


def components(adjacency: sparse.csr_array) -> Positions:
    """A label for each node. Two links a node join most of a graph, so only the rest need all of theirs.

    That is Afforest (Sutton, Ben-Nun and Barak, 2018).
    """
    nodes, degrees = np.arange(adjacency.shape[0], dtype=np.int32), np.diff(adjacency.indptr)

    def join(these: Positions, those: Positions, size: int) -> Positions:
        links = sparse.coo_array((np.ones(len(these)), (these, those)), (size, size))
        return connected_components(links, directed=False)[1]

    few = np.minimum(degrees, 2)
    labels = join(nodes.repeat(few), adjacency.indices[spans(adjacency.indptr[:-1], few)], len(nodes))
    sizes = np.bincount(labels)
    rest = nodes[labels != sizes.argmax()]
    others = adjacency.indices[spans(adjacency.indptr[rest], degrees[rest])]
    return join(labels[rest].repeat(degrees[rest]), labels[others], len(sizes))[labels]


def core_numbers(adjacency: sparse.csr_array, checkpoint: Callable[[], None]) -> Positions:
    """The largest k for which a node is left after nodes with fewer than k neighbours are peeled off."""
    starts, degrees = adjacency.indptr, np.diff(adjacency.indptr)
    left, remaining, cores = np.arange(len(degrees)), degrees.copy(), np.full(len(degrees), -1, np.int32)
    while len(left := left[cores[left] < 0]):
        checkpoint()
        core = remaining[left].min()
        peeled, unpeeled = left[remaining[left] == core], len(left)
        while len(peeled):
            cores[peeled], unpeeled = core, unpeeled - len(peeled)
            if not unpeeled:
                break
            touched = adjacency.indices.take(spans(starts[peeled], degrees[peeled]))
            np.subtract.at(remaining, touched, remaining.dtype.type(1))
            touched = touched[remaining.take(touched) <= core]
            touched = np.sort(touched[cores.take(touched) < 0])
            peeled = touched[run_starts(touched)]
    return cores


def _measure(name: str, values: np.ndarray, say: Callable[[float], str]) -> Measure:
    figures = values.astype(np.float32)
    return Measure(
        name=name,
        values=figures,
        say=lambda node: Fact(say(figures.item(node))),
        tail="both",
        grows=True,
        context=True,
    )
