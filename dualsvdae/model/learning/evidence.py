"""What the classifiers see of a node: every measure, its own numbers, and the known anomalies near it."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

import numpy as np

from dualsvdae.features.content import WIDTH, asinh
from dualsvdae.features.inputs import Inputs
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.peers import Peers
from dualsvdae.features.signals.phrases import count, percent
from dualsvdae.features.signals.signal import Fact, Measure, Side
from dualsvdae.rows import Floats, Positions


class Cause(NamedTuple):
    """What one input of the classifiers stands for."""

    kind: Literal["measure", "coordinate", "column", "neighbourhood"]
    key: str | int  # a measure's name, or the place of a coordinate or a feature
    side: Side


class Evidence:
    """Only of these `sides`, so that at either end of β the other side has no say."""

    def __init__(
        self, preparation: Preparation, inputs: Inputs, anomalous: np.ndarray, sides: Collection[str]
    ) -> None:
        self._preparation, self._inputs = preparation, inputs
        self.nearby = {one.name: one for one in _near_anomalies(preparation, anomalous)}
        named = preparation.remembered(
            "taught measures", lambda: {name: x.side for name, x in inputs.measures.items()}
        )
        self._peers = Peers(preparation, list(named), inputs.measures)
        content = inputs.encoder
        # Wider attributes, and words, are left to the encoders.
        self._own = ~content.from_edges & (len(content.numbers) <= WIDTH)
        own = content.numbers[self._own].tolist()
        causes = [
            *(Cause("measure", name, side) for name, side in named.items()),
            *(Cause("measure", name, one.side) for name, one in self.nearby.items()),
            *(Cause("coordinate", at, one.side) for at, one in enumerate(inputs.coordinates)),
            *(Cause("column", at, "attribute") for at in own),
            *(Cause("neighbourhood", at, "structure") for at in own),
        ]
        self.names = [*named, *self.nearby, *(f"signal {one.name}" for one in inputs.coordinates)]
        self.names += [f"{kind} {preparation.columns[at].name}" for kind in ("own", "nearby") for at in own]
        self.names = [name for name, cause in zip(self.names, causes, strict=True) if cause.side in sides]
        self._kept = np.array([cause.side in sides for cause in causes])
        self.causes = [cause for cause in causes if cause.side in sides]

    def of(self, nodes: Positions) -> Floats:
        """(n, causes) for nodes held here, each about as large as a z-score; NaN where it does not apply."""
        inputs, own = self._inputs, np.flatnonzero(self._own)
        blocks: list[np.ndarray] = [
            self._peers.scores(nodes),
            *(np.log1p(1000 * one.values[nodes, None]) / 2 for one in self.nearby.values()),
            asinh(inputs.signals[nodes, :-1]),
            inputs.encoder.z_scores(self._preparation.features[nodes], self._own).clip(-10, 10),
            inputs.diffused[nodes][:, own] * np.float32(inputs.diffused.shape[1] ** 0.5),
        ]
        # Or else trees would split on rounding, which varies by machine.
        rows = np.rint(np.hstack(blocks) * 256) / 256
        return rows if self._kept.all() else rows[:, self._kept]


def _near_anomalies(preparation: Preparation, anomalous: np.ndarray) -> Iterator[Measure]:
    """`anomalous` are node keys, so they are found in any period. A node's own label never counts."""
    if not len(anomalous):
        return
    topology = preparation.topology
    known = np.isin(preparation.graph.keys, anomalous).astype(np.float32)
    beside, beyond = topology.neighbour_mean(known[:, None])[:, 0], topology.two_hop_mean(known)

    def say_beside(node: int) -> Fact:
        degree = topology.degrees[node]
        return Fact(
            f"known anomalies are {round(beside[node] * degree):,} of its {count(degree, 'neighbour')}"
        )

    def say_beyond(node: int) -> Fact:
        return Fact(f"known anomalies are {percent(beyond[node])} of the nodes that share its neighbours")

    for name, shares, say in ("among neighbours", beside, say_beside), ("two hops away", beyond, say_beyond):
        yield Measure(name=f"known anomalies {name}", values=shares, say=say, unit="share", context=True)
