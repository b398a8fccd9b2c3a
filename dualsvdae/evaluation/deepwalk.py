"""DeepWalk (Perozzi et al. 2014): skip-gram with negative sampling on DGL's random walks."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch.nn.functional import embedding

from dualsvdae.dgl_backend import load_dgl

WIDTH, WALKS, LENGTH, WINDOW, NEGATIVES = 64, 10, 20, 5, 5
RATE, BATCH = 0.3, 64  # walks a step


def deepwalk(adjacency: sparse.csr_array, seed: int, checkpoint: Callable[[], None]) -> NDArray[np.float32]:
    """(N, WIDTH). A node without edges keeps its small random start."""
    dgl, nodes = load_dgl("DeepWalk"), adjacency.shape[0]
    dgl.seed(seed % 2**31)
    graph = dgl.graph(tuple(torch.tensor(end).long() for end in adjacency.tocoo().coords), num_nodes=nodes)
    generator = torch.Generator().manual_seed(seed)
    degrees = torch.tensor(np.diff(adjacency.indptr))
    linked, noise = degrees.nonzero().ravel(), (degrees.double() ** 0.75).cumsum(0)
    words = _Table((torch.rand(nodes, WIDTH, generator=generator) - 0.5) / WIDTH)
    contexts = _Table(torch.zeros(nodes, WIDTH))

    # Each walk meets itself and LENGTH random nodes, so that all its pairs are one small matrix product.
    apart = (torch.arange(LENGTH) - torch.arange(LENGTH)[:, None]).abs()
    near = (WINDOW + 1 - apart).clamp(min=0) * (apart > 0) / WINDOW  # nearer words weigh more, as in word2vec
    weight = torch.cat([near, (near.sum(dim=1, keepdim=True) * NEGATIVES / LENGTH).expand(-1, LENGTH)], dim=1)
    wanted = (torch.arange(2 * LENGTH) < LENGTH).float()
    for _ in range(WALKS if len(linked) else 0):
        starts = linked[torch.randperm(len(linked), generator=generator)]
        for walks in dgl.sampling.random_walk(graph, starts, length=LENGTH - 1)[0].split(BATCH):
            checkpoint()
            drawn = torch.rand(walks.shape, generator=generator, dtype=noise.dtype) * noise[-1]
            others = torch.cat([walks, torch.searchsorted(noise, drawn)], dim=1)
            u, v = embedding(walks, words.vectors), embedding(others, contexts.vectors)
            slope = weight * (wanted - torch.sigmoid(u @ v.mT))  # (BATCH, LENGTH, 2 LENGTH)
            words.climb(walks.ravel(), (slope @ v).flatten(0, 1))
            contexts.climb(others.ravel(), (slope.mT @ u).flatten(0, 1))
    return words.vectors.numpy()


class _Table:
    """Vectors under row-wise Adagrad, which keeps a hub's many updates from adding up to a leap."""

    def __init__(self, vectors: torch.Tensor) -> None:
        self.vectors, self.squares = vectors, torch.full((len(vectors),), 1e-2)

    def climb(self, rows: torch.Tensor, gradient: torch.Tensor) -> None:
        self.squares.index_add_(0, rows, gradient.square().sum(dim=1))
        self.vectors.index_add_(0, rows, gradient * self.squares[rows, None].rsqrt(), alpha=RATE)
