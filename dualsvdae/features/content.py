"""Attributes of any kind -> at most a few hundred well-scaled numbers a node."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from dualsvdae.features.preparation import Preparation
from dualsvdae.rows import Feature, Floats, Matrix, Positions, dense
from dualsvdae.threads import in_threads, slices

WIDTH = 128  # a wider block of columns is reduced to this many principal components
TOPICS = 32  # the leading components of the words, by which neighbours are compared
VOCABULARY = 100  # this many mostly-zero, non-negative columns are read as word counts
TEXT_WEIGHT = 10**0.5  # the words count for as much as ten numeric columns
CELLS = 4_000_000  # the most cells made dense at a time


class Content:
    """Encodes two blocks of columns. Words get TF-IDF; numbers have their tails drawn in, then z-scores."""

    def __init__(self, preparation: Preparation) -> None:
        self.preparation, statistic = preparation, preparation.statistic
        is_word = statistic("is_word", lambda: _find_words(self._sample, preparation.columns))
        self.words, self.numbers = np.flatnonzero(is_word), np.flatnonzero(~is_word)
        self.from_edges = np.array([preparation.columns[one].from_edges for one in self.numbers], dtype=bool)
        self.scaling = statistic("scaling", lambda: _fit_scaling(self._sample, self.numbers))
        self.idf = statistic("idf", lambda: _fit_idf(_columns(self._sample, self.words)))
        self.number_axes = statistic("number_axes", lambda: _principal_axes(self.z_scores(self.few)))
        self.word_axes = statistic(
            "word_axes", lambda: TEXT_WEIGHT * _principal_axes(self.tf_idf(self._sample))
        )
        self.centre = statistic(
            "centre", lambda: self._project(self.few, self.z_scores(self.few)).mean(axis=0)
        )

    def z_scores(self, rows: Matrix, which: NDArray[np.bool_] | slice = slice(None)) -> Floats:
        """(n, numbers). asinh draws a column's own tail in; a value far beyond that tail counts extra."""
        median, scale, mean, deviation, reach = self.scaling[:, which]
        with np.errstate(over="ignore"):
            z = ((dense(_columns(rows, self.numbers[which])) - median) / scale).clip(-1e30, 1e30)
        found, far = (asinh(z) - mean) / deviation, np.divmod(np.flatnonzero(np.abs(z) > reach), z.shape[1])
        found[far] += 3 * asinh((z[far] - np.copysign(reach[far[1]], z[far])) / reach[far[1]])
        return found

    def tf_idf(self, rows: Matrix) -> sparse.csr_array:
        """(n, words), with rows of unit length."""
        counts = sparse.csr_array(_columns(rows, self.words)).sorted_indices()
        row = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        weighted = counts.data.astype(np.float64) * self.idf[counts.indices]
        counts.data = (weighted / np.sqrt(np.bincount(row, weighted**2) + 1e-100)[row]).astype(np.float32)
        return counts

    def encode(self, rows: Matrix, z: Floats) -> Floats:
        """(n, width), centred and of unit length."""
        return unit_rows(self._project(rows, z) - self.centre)

    @property
    def compared(self) -> Positions:
        """The encoded columns that say what a node is, as opposed to how active it is, if there are any."""
        split = self.number_axes.shape[1]
        own = np.flatnonzero(~self.from_edges) if len(self.numbers) <= WIDTH else np.arange(split)
        found = np.r_[own, split + np.arange(min(self.word_axes.shape[1], TOPICS))]
        return found if len(found) else np.arange(split)

    def to_columns(self, direction: Floats) -> tuple[Floats, Floats]:
        """Directions in the encoded space, as weights on the z-scores and on the TF-IDF values."""
        split = self.number_axes.shape[1]
        return direction[:, :split] @ self.number_axes.T, direction[:, split:] @ self.word_axes.T

    def fill(self, found: Floats, of: Callable[[slice, Matrix], np.ndarray]) -> None:
        """With what `of` gives for some nodes and their features, for all nodes held."""
        preparation, step = self.preparation, max(1, min(2**13, CELLS // max(len(self.numbers), 1)))

        def one(nodes: slice) -> None:
            found[nodes] = of(nodes, preparation.features[nodes])

        in_threads(one, slices(len(found), step), lambda: preparation.checkpoint("Encoding attributes"))

    def _project(self, rows: Matrix, z: Floats) -> Floats:
        numbers = z @ self.number_axes if len(self.numbers) > WIDTH else z
        return np.hstack([numbers, self.tf_idf(rows) @ self.word_axes]) if len(self.words) else numbers

    @cached_property
    def _sample(self) -> Matrix:
        return self.preparation.topology.sample(self.preparation.features)

    @property
    def few(self) -> Matrix:
        """As much of the sample as may be made dense."""
        return self._sample[:: self.stride]

    @property
    def stride(self) -> int:
        return len(self.preparation.topology.sampled) * len(self.numbers) // (8 * CELLS) + 1


def asinh(x: np.ndarray) -> np.ndarray:
    """NumPy has vector instructions for the logarithm, and none for its own arcsinh."""
    size = np.abs(x)
    found = np.sqrt(np.square(np.minimum(size, 1e18)) + 1)  # a larger float32 has no square
    found += size
    return np.copysign(np.log(found, out=found), x, out=found)


def covariance(rows: np.ndarray) -> np.ndarray:
    """(columns, columns), and zero where there are too few rows to tell."""
    centred = rows - rows.sum(axis=0) / max(len(rows), 1)
    return (centred.T @ centred).astype(np.float64) / max(len(rows) - 1, 1)


def encoded(preparation: Preparation) -> Floats:
    """(n, width): the content of every node held."""
    encoder = preparation.shared(Content)
    content = np.empty((len(preparation.topology.degrees), len(encoder.centre)), dtype=np.float32)
    encoder.fill(content, lambda _, rows: encoder.encode(rows, encoder.z_scores(rows)))
    return content


def unit_rows(rows: Floats) -> Floats:
    """In place. A row that is zero but for rounding stays small."""
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-3)[:, None]
    return rows


def _columns(rows: Matrix, which: Positions) -> Matrix:
    return rows if len(which) == rows.shape[1] else rows[:, which]


def _find_words(sample: Matrix, columns: tuple[Feature, ...]) -> NDArray[np.bool_]:
    """The words of a text column, and any bag of words that came as a matrix, its common words included."""
    is_word = np.array([column.kind == "word" for column in columns])
    plain = np.array([column.kind in ("number", "flag") and not column.from_edges for column in columns])
    counts = plain & ((sample < 0).sum(axis=0) == 0)
    rare = counts & ((sample != 0).sum(axis=0) < sample.shape[0] / 2)
    if rare.sum() >= VOCABULARY:
        largest = sparse.coo_array(sample.max(axis=0)).toarray().ravel()
        is_word |= counts & (
            largest / 10 <= np.quantile(largest[rare], 0.9)
        )  # not an amount among the counts
    return is_word


def _fit_idf(counts: Matrix) -> Floats:
    return (np.log((1 + counts.shape[0]) / (1 + (counts != 0).sum(axis=0))) + 1).astype(np.float32)


def _fit_scaling(sample: Matrix, numbers: Positions) -> Floats:
    """Rows: median, scale, mean, deviation and reach, as `z_scores` uses them."""
    scaling = np.empty((5, len(numbers)), dtype=np.float32)
    by_column = sample if isinstance(sample, np.ndarray) else sample.tocsc()
    for place, column in enumerate(numbers):
        x = dense(by_column[:, [column]]).ravel().astype(np.float64)
        away = np.abs(x - (median := np.median(x)))
        if not away.any():
            scaling[:, place] = median, max(abs(median), 1), 0, 1, 1
            continue
        half, most = np.quantile(away[away > 0], [0.5, 0.99], method="lower")
        scale = np.clip(np.minimum(away, 10 * most).mean(), 1e-37, 1e38)  # one wild value cannot set it
        drawn_in = np.arcsinh((x - median) / scale)
        # The floor keeps a rare category, or a column that is nearly always 0, to about 3.5 deviations.
        deviation = max(drawn_in.std(), np.arcsinh(half / scale) / 3.5, 1e-6)
        scaling[:, place] = median, scale, drawn_in.mean(), deviation, max(2 * most / scale, 1)
    return scaling


def _principal_axes(sample: Matrix) -> Floats:
    """(columns, at most WIDTH), the leading ones first. A narrow dense block is left as it is."""
    if not sample.shape[1] or (sample.shape[1] <= WIDTH and isinstance(sample, np.ndarray)):
        return np.eye(sample.shape[1], dtype=np.float32)
    return randomized_svd(sample, min(WIDTH, *sample.shape), n_iter=5, random_state=0)[2].T.astype(np.float32)
