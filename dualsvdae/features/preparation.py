"""What every step of turning a graph into model inputs needs at hand."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dualsvdae.features.topology import Topology
from dualsvdae.rows import Feature, GraphPart, Matrix, Positions

T = TypeVar("T")
FOLDS = 5
FEWEST_PEERS = 20  # of a type, to say what is usual for it


@dataclass(frozen=True, kw_only=True, eq=False)
class Preparation:
    graph: GraphPart
    features: Matrix
    columns: tuple[Feature, ...]
    topology: Topology
    types: tuple[str, ...] = ()  # the node types that have statistics of their own
    statistics: dict[str, np.ndarray]  # empty before a fit; afterwards the model's, for any other graph
    checkpoint: Callable[[str], None] = lambda stage: None  # reports a stage, and raises to stop
    _shared: dict[Any, Any] = field(default_factory=dict, init=False)

    def statistic(self, name: str, estimate: Callable[[], np.ndarray]) -> np.ndarray:
        """A statistic of the graph that was fitted: new data is measured with the old yardstick."""
        if name not in self.statistics:
            self.statistics[name] = np.ascontiguousarray(estimate())
        return self.statistics[name]

    def remembered(self, name: str, estimate: Callable[[], Any]) -> Any:
        """Such a statistic in any shape that JSON holds."""
        stored = self.statistic(
            name, lambda: np.frombuffer(bytearray(json.dumps(estimate()), "ascii"), np.uint8)
        )
        return json.loads(stored.tobytes())

    def shared(self, make: Callable[[Self], T]) -> T:
        """What several signals start from, such as rows sorted by node and time, made once."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return self._shared[make]

    @cached_property
    def type_codes(self) -> Positions:
        """For each node held, 1 + its type's place in `types`. A node of any other type has 0."""
        types = self.graph.node_types
        return (pd.Index(self.types, dtype="str").get_indexer(types.categories) + 1)[types.codes]

    @cached_property
    def folds(self) -> NDArray[np.int8]:
        """A number below FOLDS for each node held, which depends only on its id.

        What could memorise nodes is fitted once without each fold, and a node is measured by the fit that
        left its fold out. So the nodes of the fitted graph are as unseen as those of next week's.
        """
        return (self.graph.keys % FOLDS).astype(np.int8)

    def by_type(
        self, name: str, sample: Callable[[], np.ndarray], estimate: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """A statistic for each type code, from values of the sampled nodes.

        That of code 0, and of a type with few nodes, is of all nodes.
        """

        def each() -> np.ndarray:
            everyone = estimate(values := sample())
            groups = (self.sampled_types == code for code in range(1, len(self.types) + 1))
            return np.stack(
                [
                    everyone,
                    *(estimate(values[x]) if FEWEST_PEERS <= x.sum() < len(x) else everyone for x in groups),
                ]
            )

        return self.statistic(name, each)

    @cached_property
    def sampled_types(self) -> Positions:
        return self.topology.sample(self.type_codes)

    def release(self) -> None:
        """Drop what was shared, which is as large as the graph."""
        self._shared.clear()
