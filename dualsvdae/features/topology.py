"""Every question that the features and the model ask of the edges."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from dualsvdae.devices import free_bytes
from dualsvdae.features.products import LinearMap, Product, edge_sum
from dualsvdae.rows import Positions
from dualsvdae.threads import in_threads, slices

T = TypeVar("T")
Values = TypeVar("Values", np.ndarray, sparse.csr_array)

SAMPLE = 50_000  # nodes from which statistics are taken and training draws, so that neither grows with N
RESTART, HOPS = 0.1, 10  # personalised PageRank


class Topology:
    """The rows of the adjacency that this process holds: all of them, unless a subclass shares them out.

    Arrays of values have a row for each node held here; `nodes` are positions in the whole graph.
    """

    first = 0  # the position of the first node held here

    def __init__(self, adjacency: sparse.csr_array, device: torch.device) -> None:
        self.adjacency, self.device = adjacency, device
        self.n_nodes: int = adjacency.shape[1]
        self.degrees = np.diff(adjacency.indptr)

    @property
    def is_whole(self) -> bool:
        return len(self.degrees) == self.n_nodes

    def lookup(self, values: Values, nodes: Positions) -> Values:
        return values[nodes]

    def gather(self, value: T) -> list[T]:
        """The value of every process, in every process."""
        return [value]

    def linked(self, these: Positions, those: Positions) -> NDArray[np.bool_]:
        """Whether each pair is an edge, by a binary search among the first one's neighbours."""
        starts, neighbours = self.adjacency.indptr, self.adjacency.indices

        def search(part: slice) -> NDArray[np.bool_]:
            nodes, wanted = these[part] - self.first, those[part]
            at, left = starts.take(nodes).astype(np.intp), self.degrees.take(nodes)
            undecided = np.flatnonzero(left > 1)
            while len(undecided):
                place, size, other = at[undecided], left[undecided], wanted[undecided]
                for _ in range(5):  # enough for most nodes; only hubs go round again
                    half = size >> 1
                    place += half * (neighbours.take(place + half) <= other)
                    size -= half
                at[undecided], left[undecided] = place, size
                undecided = undecided[size > 1]
            found = left > 0
            found[found] = neighbours.take(at[found]) == wanted[found]
            return found

        return np.concatenate(in_threads(search, slices(len(these), 2**15)))

    def neighbour_sum(self, h: Tensor) -> Tensor:
        """A h. A is symmetric, so the backward pass is the same product."""
        return LinearMap.apply(h, self._sum, self._sum)

    def broadcast_weights(self, module: torch.nn.Module) -> None:
        """Make the weights equal in every process."""

    def release(self) -> None:
        """Drop the product, which may hold a copy of the edges."""
        vars(self).pop("_sum", None)

    @cached_property
    def sampled(self) -> Positions:
        return np.sort(
            np.random.default_rng(0).choice(self.n_nodes, min(SAMPLE, self.n_nodes), replace=False)
        )

    def held(self, nodes: Positions) -> Positions:
        """The places here of those of these nodes that this process holds."""
        return nodes[(self.first <= nodes) & (nodes < self.first + len(self.degrees))] - self.first

    def sample(self, values: Values) -> Values:
        return self.lookup(values, self.sampled)

    def one_neighbour(self) -> Positions:
        """A neighbour of each node, spread evenly over its list; an isolated node stands for itself."""
        nodes = np.arange(len(self.degrees)) + self.first
        has = self.degrees > 0
        nodes[has] = self.adjacency.indices[self.adjacency.indptr[:-1][has] + nodes[has] % self.degrees[has]]
        return nodes

    def convolve(self, h: Tensor) -> Tensor:
        """D^-½ (A + I) D^-½ h, the propagation of Eq. 2, where D counts each node's self-loop too."""
        h = h * self._scale
        return (self.neighbour_sum(h) + h) * self._scale

    def neighbour_mean(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """0 for an isolated node."""
        out = np.empty_like(values)
        for part in self._column_chunks(values):
            out[:, part] = self.neighbour_sum(torch.tensor(values[:, part], device=self.device)).cpu().numpy()
        out /= np.maximum(self.degrees, 1).astype(np.float32)[:, None]
        return out

    def two_hop_mean(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """Where two random steps from each node end, unless back at it. NaN if they cannot end elsewhere."""
        once = np.c_[self.neighbour_mean(values[:, None]), 1 / np.maximum(self.degrees, 1)].astype(np.float32)
        twice, back = self.neighbour_mean(once).T
        elsewhere = np.where((self.degrees > 0) & (back < 0.999), 1 - back, np.nan)
        means = (twice - back * values) / elsewhere
        return np.where(means < 1e-4, 0, means)  # rounding would give the node's own value away

    def diffuse(self, values: NDArray[np.float32], checkpoint: Callable[[], None]) -> NDArray[np.float32]:
        """Personalised PageRank: h ← (1 − α) convolve(h) + α x, run on D^-½ h to save passes over memory."""
        out, step = np.empty_like(values), (1 - RESTART) * self._scale.square()
        for part in self._column_chunks(values):
            start = torch.tensor(values[:, part], device=self.device).mul_(self._scale)
            h = start
            for _ in range(HOPS):
                checkpoint()
                h = self.neighbour_sum(h).add_(h).mul_(step).add_(start, alpha=RESTART)
            out[:, part] = h.div_(self._scale).cpu().numpy()
        return out

    def _column_chunks(self, values: np.ndarray) -> list[slice]:
        """Columns propagate apart from each other, so a few at a time bound the working memory."""
        widest = int(np.clip(self._spare_bytes() // (20 * self.n_nodes), 1, 64))
        width = math.ceil(
            values.shape[1] / math.ceil(values.shape[1] / widest)
        )  # a narrow pass is no cheaper
        return [slice(start, start + width) for start in range(0, values.shape[1], width)]

    def _spare_bytes(self) -> int:
        return free_bytes(self.device)

    @cached_property
    def _sum(self) -> Product:
        return edge_sum(self.adjacency, self.device)

    @cached_property
    def _scale(self) -> Tensor:
        return torch.tensor(self.degrees + 1, dtype=torch.float32, device=self.device).rsqrt()[:, None]
