"""Measures as normal scores: how far a node stands from the nodes of its own type, whatever the unit."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from dualsvdae.features.content import asinh
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.signal import Measure
from dualsvdae.rows import Floats, Positions

KNOTS = 29  # quantiles, a quarter of a standard deviation apart
BODY, TAIL = 0.75, 0.95  # beyond TAIL, a score grows with the value as it did from BODY to TAIL
FEWEST = 6  # values, to say what is usual


class Peers:
    """A rank gives the score in the body of a distribution. In its tails the distance does, as the highest
    of a smooth tail and a value that is ten times the next have the same rank.

    A measure that the graph lacks, or that does not apply to a node, is NaN.
    """

    def __init__(self, preparation: Preparation, names: Sequence[str], measures: dict[str, Measure]) -> None:
        self.names, self._codes = list(names), preparation.type_codes
        absent = np.full(len(self._codes), np.nan, np.float32)
        self._values = [measures[name].values if name in measures else absent for name in names]
        self._scales = [
            preparation.by_type(f"scale of {name}", partial(preparation.topology.sample, values), _fit_scale)
            for name, values in zip(names, self._values, strict=True)
        ]

    def scores(self, nodes: Positions | slice) -> Floats:
        """(n, measures)"""
        codes = self._codes[nodes]
        scores = np.empty((len(self.names), len(codes)), np.float32)
        present = np.flatnonzero(np.bincount(codes))
        for code in present:
            some = np.flatnonzero(codes == code) if len(present) > 1 else slice(None)
            for row, values, scale in zip(scores, self._values, self._scales, strict=True):
                row[some] = _score(values[nodes][some], scale[code])
        return scores.T


def _score(values: Floats, scale: np.ndarray) -> np.ndarray:
    (unit, low_slope, high_slope), knots, scores = scale[:3], scale[3 : 3 + KNOTS], scale[3 + KNOTS :]
    logs = asinh(values.clip(-1e30, 1e30) / unit)
    found = _interpolate(logs, knots, scores)
    for beyond, end, slope in (
        (np.flatnonzero(logs < knots[0]), knots[0], low_slope),
        (np.flatnonzero(logs > knots[-1]), knots[-1], high_slope),
    ):
        found[beyond] += 2 * asinh((logs[beyond] - end) * slope / 2)
    return found


def _interpolate(x: np.ndarray, knots: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`np.interp`. Comparing with every knot is three times as fast as its binary search."""
    passed = (x > knots[:, None]).view(np.int8).sum(axis=0, dtype=np.int8).astype(np.intp)
    slopes, before = np.zeros(len(knots) + 1), np.arange(-1, len(knots)).clip(min=0)
    np.divide(
        scores[1:] - scores[:-1], knots[1:] - knots[:-1], out=slopes[1:-1], where=knots[1:] > knots[:-1]
    )
    return scores[before].take(passed) + (x - knots[before].take(passed)) * slopes.take(passed)


def _fit_scale(sample: Floats) -> np.ndarray:
    """The unit of the logarithm, the slopes of both tails, the knots, and their scores."""
    values = np.sort(sample[~np.isnan(sample)].astype(np.float64).clip(-1e30, 1e30))
    if len(values) < FEWEST:
        return np.r_[1.0, np.zeros(2 + 2 * KNOTS)]
    unit = np.median(np.abs(values[values != 0])) / 2 if values.any() else 0.5
    logs = asinh(values / unit)

    def at(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Quantiles and their normal scores. Equal values share their middle rank."""
        found = logs[np.rint(shares * (len(logs) - 1)).astype(int)]
        return found, ndtri((logs.searchsorted(found) + logs.searchsorted(found, "right")) / 2 / len(logs))

    ends, slopes = [], []
    for body, tail, last in (1 - BODY, 1 - TAIL, 0), (BODY, TAIL, 1):
        rise, gain = (np.diff(one).item() for one in at(np.array([body, tail])))
        varies = abs(rise) > 1e-3  # where nearly all have one value, such as 0 cycles, only ranks can tell
        ends.append(tail if varies else last)
        slopes.append(gain / rise if varies else 2.0)
    return np.r_[unit, slopes, *at(ndtr(np.linspace(-3.5, 3.5, KNOTS)).clip(*ends))]
