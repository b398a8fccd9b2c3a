"""What a preset supplies to the shared network and training loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.signal import Measure, Signal
from dualsvdae.features.structure import with_attributes
from dualsvdae.known import Known
from dualsvdae.model.network import Batch, Network, Sides
from dualsvdae.rows import Floats, GraphPart, Matrix, Positions
from dualsvdae.settings import Settings


@dataclass(frozen=True, eq=False)
class Contributions:
    """Parts of some nodes' weighted squared distances, none negative."""

    columns: Floats  # (n, D) by feature
    measures: dict[str, Floats]  # (n,) each, by the name of a measure
    neighbourhood: Floats  # (n,) what the structure encoder has learned, which has no plainer cause
    leading: Positions | None = None  # (n,) the feature that adds most to that


class Preset(ABC):
    """One graph's inputs, and the parts and batches that go with them."""

    training_threads: int | None = None  # None for all. With small steps, threads mostly wait for each other.

    learns_from_anomalies = False
    needs_graph_on_device = True
    picks_epoch = True  # its ranking peaks and then fades as training goes on

    def __init__(self, preparation: Preparation, signals: Sequence[Signal] = ()) -> None:
        """`signals` are on offer. Those that it takes are in `self.signals`, which a model saves."""
        self.signals: tuple[Signal, ...] = ()
        self.measures: dict[str, Measure] = {}
        self.preparation, self.topology = with_attributes(preparation), preparation.topology
        self.device = self.topology.device

    @staticmethod
    @abstractmethod
    def bytes_needed(graph: GraphPart, features: Matrix) -> int:
        """An upper estimate of the memory that a fit takes beyond the graph's own."""

    @abstractmethod
    def network(self, settings: Settings, generator: torch.Generator) -> Network:
        """A new network, on the CPU."""

    @abstractmethod
    def begin(self, network: Network, known: Known, generator: torch.Generator) -> Iterator[Batch]:
        """Set the centres (Algorithm 1, line 1), and return the endless batches."""

    @abstractmethod
    def embedder(self, network: Network) -> Callable[[Positions], Sides]:
        """A function from nodes held here to their embeddings under the present weights."""

    @abstractmethod
    def enclosed(self, known: Known) -> Positions:
        """The nodes from whose distances the final radii are taken."""

    @abstractmethod
    def contributions(self, network: Network, nodes: Positions) -> Contributions:
        """For nodes held here."""

    def evidence(self, nodes: Positions) -> pd.DataFrame | None:
        """For nodes held here, if the preset can learn from precedents."""
        return None

    def caveats(self, known: Known) -> list[str]:
        """What the user should know of a fit with these labels."""
        return []

    @torch.no_grad()
    def squared_distances(self, network: Network, nodes: Positions) -> Sides:
        """On the CPU, computed a bounded number of nodes at a time."""
        embed = self.embedder(network)
        parts = [
            network.squared_distances(embed(nodes[at : at + 2**14])) for at in range(0, len(nodes), 2**14)
        ]
        return Sides(*(torch.cat(side).cpu() for side in zip(*parts, strict=True)))

    def tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self.device)


def shares(effects: Floats) -> Floats:
    """Each row's positive entries, scaled to sum 1."""
    positive = np.maximum(effects, 0)
    return positive / np.maximum(positive.sum(axis=1, keepdims=True), 1e-30)
