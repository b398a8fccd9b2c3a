"""What the edges alone say of each node, in time linear in the size of the graph."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from dualsvdae.features.preparation import Preparation
from dualsvdae.graph import Feature, Positions

PairWeight = Callable[[Positions, Positions, Positions], NDArray[np.floating]]

STRUCTURAL_COLUMNS = tuple(
    Feature(name, from_edges=True)
    for name in ("neighbours", "typical neighbour's neighbours", "share of neighbour pairs linked")
)
PAIRS_A_NODE = (6, 400)  # the fewest and the most pairs of a node's neighbours that are checked
PAIRS_A_ROUND = 1_000_000


def with_attributes(preparation: Preparation) -> Preparation:
    """STRUCTURAL_COLUMNS stand in when a graph has no attributes."""
    if preparation.columns:
        return preparation
    degrees = preparation.topology.degrees.astype(np.float32)
    typical = np.expm1(preparation.topology.neighbour_mean(np.log1p(degrees)[:, None]))[:, 0]
    triangles, _ = count_triangles(preparation, lambda node, first, second: np.ones(len(node)))
    features = np.stack([degrees, typical, triangles / np.maximum(degrees * (degrees - 1) / 2, 1)], axis=1)
    return replace(preparation, features=features, columns=STRUCTURAL_COLUMNS)


def count_triangles(preparation: Preparation, weight: PairWeight) -> NDArray[np.float32]:
    """Two rows: the linked pairs u, v of each node's neighbours, and the sum of weight(node, u, v).

    Exact for a node with few pairs. Otherwise it is scaled up from pairs spread evenly over all of them,
    which depend on nothing but the node's own list, so that every process would choose the same.
    """
    topology = preparation.topology
    indptr, indices = topology.adjacency.indptr, topology.adjacency.indices
    degrees = topology.degrees.astype(np.int64)
    pairs = degrees * (degrees - 1) // 2
    limit = int(np.clip(4 * PAIRS_A_ROUND // topology.n_nodes, *PAIRS_A_NODE))
    checked, total = np.minimum(pairs, limit), np.zeros((2, len(degrees)))
    rounds = topology.n_nodes * limit // PAIRS_A_ROUND + 1
    for nodes in np.array_split(np.arange(len(degrees)), rounds):
        preparation.checkpoint("Counting triangles")
        node = np.repeat(nodes, checked[nodes])
        turn = np.arange(len(node)) - np.repeat(checked[nodes].cumsum() - checked[nodes], checked[nodes])
        # Pair p joins place p mod d of the list to the place 1 + p div d further on, which covers each once.
        # The golden ratio scatters the picks within their even strides.
        scatter = (turn * 0.6180339887 + 0.5) % 1
        pair = ((turn + scatter) * (pairs[node] / checked[node])).astype(np.int64)
        ahead, place = np.divmod(pair, degrees[node])
        first = indices[indptr[node] + place]
        second = indices[indptr[node] + (place + ahead + 1) % degrees[node]]
        closed = topology.linked(first, second)
        np.add.at(total[0], node[closed], 1.0)
        np.add.at(total[1], node[closed], weight(node[closed], first[closed], second[closed]))
    return (total * pairs / np.maximum(checked, 1)).astype(np.float32)
