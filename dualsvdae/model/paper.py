"""Preset `paper`: a GCN and an MLP on the raw attributes, with the whole graph encoded at every step."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
import torch
from scipy import sparse

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.products import Rows, SparseRows
from dualsvdae.features.scaling import unit_sum_rows
from dualsvdae.features.signals.signal import Signal
from dualsvdae.known import Known
from dualsvdae.model.layers import GCN, MLP
from dualsvdae.model.network import EMBEDDING, Batch, Network, Sides
from dualsvdae.model.preset import Contributions, Preset, shares
from dualsvdae.model.reconstruction import Pairs, attribute_error, structure_error
from dualsvdae.rows import GraphPart, Matrix, Positions, dense
from dualsvdae.settings import Settings

HIDDEN = (64, 64)  # as in the authors' program
SAMPLED_COLUMNS = 256
BATCH = 20_000  # the most nodes in one step's loss: more than any graph of the paper has


class PaperPreset(Preset):
    def __init__(self, preparation: Preparation, signals: Sequence[Signal] = ()) -> None:
        super().__init__(preparation)
        self.matrix = unit_sum_rows(self.preparation)
        self.training_threads = 1 if self.topology.n_nodes < 10_000 else None
        self.x = self.rows(np.arange(self.topology.n_nodes))

    @staticmethod
    def bytes_needed(graph: GraphPart, features: Matrix) -> int:
        nodes, columns = features.shape
        return 9_000 * nodes + 850 * graph.adjacency.nnz + 4_000 * columns + 60 * features.size

    def network(self, settings: Settings, generator: torch.Generator) -> Network:
        widths = (self.matrix.shape[1], *HIDDEN, EMBEDDING)
        return Network(GCN(widths, generator), MLP(widths, generator), MLP(widths[::-1], generator), settings)

    def enclosed(self, known: Known) -> Positions:
        if len(known.normal):
            return np.union1d(known.normal, known.cleared)
        return np.arange(self.topology.n_nodes)

    def caveats(self, known: Known) -> list[str]:
        if len(known.fitted):
            return []
        return [
            "Preset paper learns what is normal from nodes that are known to be, and none was given. With "
            "nothing to go on, its ranking may be no better than chance. Name some, or use preset default."
        ]

    def begin(self, network: Network, known: Known, generator: torch.Generator) -> Iterator[Batch]:
        with torch.no_grad():
            z = self.embedder(network)(np.arange(self.topology.n_nodes))
        network.structure_sphere.centre, network.attribute_sphere.centre = (side.mean(dim=0) for side in z)
        nodes = np.random.default_rng(network.settings.seed).permutation(self.enclosed(known))
        parts = np.array_split(nodes, math.ceil(len(nodes) / BATCH))
        return map(next, cycle([self.batches(np.sort(part), generator) for part in parts]))

    def batches(self, nodes: Positions, generator: torch.Generator) -> Iterator[Batch]:
        """The same nodes at every step; only the sampled columns of A change."""
        x, total = self.rows(nodes), self.topology.n_nodes
        owner, neighbour = (self.tensor(end).long() for end in self.topology.adjacency[nodes].tocoo().coords)
        pairs = Pairs(owner=owner, neighbour=neighbour, edge_weight=1 / total, columns=owner[:0])
        structure, rows = (self.x, self.topology.convolve), self.tensor(nodes).long()
        while True:
            columns = torch.randint(total, (SAMPLED_COLUMNS,), generator=generator, device=self.device)
            pairs = replace(pairs, columns=columns)
            yield Batch(
                structure=structure, rows=rows, attributes=x, normal=len(nodes), target=x, pairs=pairs
            )

    def embedder(self, network: Network) -> Callable[[Positions], Sides]:
        z_s = network.structure_encoder(self.x, self.topology.convolve)
        return lambda nodes: Sides(z_s[self.tensor(nodes)], network.attribute_encoder(self.rows(nodes)))

    @torch.no_grad()
    def squared_distances(self, network: Network, nodes: Positions) -> Sides:
        """Without spheres (the ablation wo-OC), a node's reconstruction errors stand in for its distances."""
        if "spheres" not in network.settings.without:
            return super().squared_distances(network, nodes)
        batch = next(self.batches(nodes, torch.Generator(self.device).manual_seed(network.settings.seed)))
        z_graph = network.structure_encoder(*batch.structure)
        z = Sides(z_graph[batch.rows], network.attribute_encoder(batch.attributes))
        structure = structure_error(z.structure, z_graph, batch.pairs)
        attribute = attribute_error(network.attribute_decoder, network.fuse(z), batch.target)
        return Sides(structure.clamp(min=0).cpu(), attribute.clamp(min=0).cpu())

    def contributions(self, network: Network, nodes: Positions) -> Contributions:
        """The attribute distance goes to the columns by gradient times input. The structure's stays whole."""
        beta = network.settings.beta
        structure, attribute = (side.numpy() for side in self.squared_distances(network, nodes))
        columns = np.zeros((len(nodes), len(self.preparation.columns)), np.float32)
        if list(network.attribute_encoder.parameters()):
            x = self.tensor(dense(self.matrix[nodes])).requires_grad_()
            squared = network.attribute_sphere.squared_distance(network.attribute_encoder(x))
            columns = shares((torch.autograd.grad(squared.sum(), x)[0] * x).detach().cpu().numpy())
        return Contributions(columns * beta * attribute[:, None], {}, (1 - beta) * structure)

    def rows(self, nodes: Positions) -> Rows:
        rows = self.matrix[nodes]
        return SparseRows(rows, self.device) if isinstance(rows, sparse.csr_array) else self.tensor(rows)
