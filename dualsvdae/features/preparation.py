"""What every step of turning a graph into model inputs needs at hand."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dualsvdae.features.topology import Topology
from dualsvdae.graph import Feature, Matrix


@dataclass(frozen=True, kw_only=True)
class Preparation:
    features: Matrix
    columns: tuple[Feature, ...]
    topology: Topology
    statistics: dict[str, np.ndarray]  # empty before a fit; afterwards the model's, for any other graph
    checkpoint: Callable[[str], None] = lambda stage: None  # reports a stage, and raises to stop

    def learn(self, name: str, estimate: Callable[[], np.ndarray]) -> np.ndarray:
        """A statistic of the graph that was fitted: new data is measured with the old yardstick."""
        if name not in self.statistics:
            self.statistics[name] = np.ascontiguousarray(estimate())
        return self.statistics[name]
