"""The measures of the other signals, pooled into how odd a node is for its type."""

from collections.abc import Callable, Iterator

import numpy as np

from dualsvdae.features.content import covariance
from dualsvdae.features.preparation import FOLDS, Preparation
from dualsvdae.features.signals.peers import Peers
from dualsvdae.features.signals.phrases import percent
from dualsvdae.features.signals.signal import Coordinate, Fact, Measure, Parts, Side, due_to, measured, signal
from dualsvdae.rows import Floats, Positions
from dualsvdae.threads import in_threads, slices

RIDGE = 0.2  # on unit variances; measures that nearly repeat each other would otherwise magnify noise
# The furthest share is left out and the rest fitted again, so fraud cannot hide itself.
TRIMMED, REFITS = 0.15, 2
FITTED_ROWS, CHUNK = 10_000, 20_000
LEAST_SPREAD = 0.3  # of a distance among normal scores

Rows = Positions | slice


@signal("behaviour", pools=True)
def behaviour(preparation: Preparation) -> Iterator[Measure | Coordinate]:
    """An odd mix of measures, one extreme measure, and the company of nodes with an odd mix."""
    rows, links = _Pool(preparation, "attribute"), _Pool(preparation, "structure")
    (mix, extreme), (_, link_extreme) = rows.distances(), links.distances()
    yield rows.coordinate("odd mix of rows", mix, rows.mix_parts)
    yield rows.coordinate("extreme of rows", extreme, rows.extreme_parts)
    # The measures of links are fewer and coarser: small counts, most of them equal.
    yield links.coordinate("extreme of links", link_extreme, links.extreme_parts, weight=1 / 3)
    yield from _company(preparation, mix)


class _Pool:
    """The measures of one side that can make a node odd by themselves."""

    def __init__(self, preparation: Preparation, side: Side) -> None:
        self.preparation, self.side, measures = preparation, side, preparation.shared(measured)
        tails = preparation.remembered(
            f"{side} measures",
            lambda: {x.name: x.tail for x in measures.values() if x.side == side and not x.context},
        )
        self.peers = Peers(preparation, list(tails), measures)
        ends = {"low": (-np.inf, 0), "high": (0, np.inf), "both": (-np.inf, np.inf)}
        self.tails = np.array([ends[tail] for tail in tails.values()], np.float32).reshape(-1, 2).T
        self.shapes = preparation.by_type(f"{side} shapes", self._sample, _fit_shapes)

    def coordinate(
        self, name: str, values: Floats, parts: Callable[[Floats, Rows], Floats], weight: float = 1
    ) -> Coordinate:
        def causes(nodes: Positions) -> Parts:
            return Parts(
                measures=dict(zip(self.peers.names, parts(self._scores(nodes), nodes).T, strict=True))
            )

        return Coordinate(
            name=name, values=values, side=self.side, causes=causes, weight=weight, least_spread=LEAST_SPREAD
        )

    def distances(self) -> Floats:
        """Two rows: the Mahalanobis distance, and the 6-norm, which the few worst measures dominate."""
        found = np.zeros((2, len(self.preparation.type_codes)), np.float32)

        def fill(part: slice) -> None:
            z = self._scores(part)
            found[0, part] = np.sqrt(self._terms(z, part).sum(axis=1).clip(min=0))
            found[1, part] = self.extreme_parts(z, part).sum(axis=1) ** (1 / 6)

        if self.peers.names:
            in_threads(fill, slices(found.shape[1], CHUNK))
        return found

    def extreme_parts(self, z: Floats, nodes: Rows) -> Floats:
        squares = np.square(z.clip(*self.tails))
        return squares * squares * squares

    def mix_parts(self, z: Floats, nodes: Rows) -> Floats:
        """A measure counts as far as it both adds to the distance and stands out by itself."""
        return self._terms(z, nodes).clip(min=0) * np.square(z)

    def _terms(self, z: Floats, nodes: Rows) -> Floats:
        """The terms of the squared distance, one a measure."""
        groups = self.preparation.type_codes[nodes] * FOLDS + self.preparation.folds[nodes]
        terms = np.empty(z.T.shape, np.float32)  # a measure's scores lie together in memory
        for group in np.flatnonzero(np.bincount(groups)):
            shape, some = self.shapes[divmod(group, FOLDS)], np.flatnonzero(groups == group)
            offset = z.T.take(some, axis=1) - shape[:1].T
            terms[:, some] = offset * (shape[1:] @ offset)
        return terms.T

    def _scores(self, nodes: Rows) -> Floats:
        scores = self.peers.scores(nodes)
        return np.fmax(scores, 0) + np.fmin(scores, 0)  # 0 for NaN

    def _sample(self) -> Floats:
        topology = self.preparation.topology
        nodes = topology.held(topology.sampled)
        return np.concatenate(topology.gather(np.c_[self.preparation.folds[nodes], self._scores(nodes)]))


def _fit_shapes(sample: Floats) -> Floats:
    """Without each fold, which the first column gives: the mean, above the inverse of the covariance."""
    sample = sample[:: len(sample) // FITTED_ROWS + 1]
    folds, z, shapes = sample[:, 0], sample[:, 1:].astype(np.float32), []
    for fold in range(FOLDS):
        kept = rows = z[folds != fold] if (folds != fold).any() else z
        for _ in range(1 + REFITS):
            mean, precision = kept.mean(axis=0), np.linalg.inv(covariance(kept) + RIDGE * np.eye(z.shape[1]))
            squared = np.einsum("ij,ij->i", (rows - mean) @ precision.astype(np.float32), rows - mean)
            kept = rows[squared <= np.quantile(squared, 1 - TRIMMED)]
        shapes.append(np.vstack([mean, precision]))
    return np.array(shapes, np.float32)


def _company(preparation: Preparation, mix: Floats) -> Iterator[Measure | Coordinate]:
    """Fraud comes in groups that use the same merchants, cards or devices."""
    topology = preparation.topology
    limits = preparation.by_type(
        "odd company", lambda: topology.sample(mix), lambda x: np.quantile(x, 1 - TRIMMED)
    )
    odd = (mix > limits[preparation.type_codes]).astype(np.float32)
    share = topology.two_hop_mean(odd)

    def say(node: int) -> Fact:
        return Fact(f"{percent(share[node])} of the nodes that share its neighbours have unusual rows")

    yield (
        measure := Measure(
            name="unusual nodes two hops away", values=share, say=say, unit="share", context=True
        )
    )
    yield Coordinate(
        name="odd company",
        values=np.nan_to_num(share),
        side="structure",
        causes=due_to(measure),
        least_spread=TRIMMED,
    )
