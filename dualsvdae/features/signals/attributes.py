"""How odd a node's row of the attribute matrix is."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from dualsvdae.features.content import WIDTH, Content, covariance
from dualsvdae.features.preparation import FOLDS, Preparation
from dualsvdae.features.signals.signal import Coordinate, Fact, Measure, Parts, Side, due_to, signal
from dualsvdae.rows import Floats, Matrix, Positions

RIDGE = 0.05  # on unit variances; a column that the others all but determine keeps some leeway


@signal("values")
def values(preparation: Preparation) -> Iterator[Coordinate]:
    """How extreme the node's own numbers are."""
    yield _over_columns(preparation, "values", "attribute", from_edges=False)


@signal("activity")
def activity(preparation: Preparation) -> Iterator[Coordinate]:
    """How extreme the numbers that sum up its edges are."""
    yield replace(_over_columns(preparation, "activity", "structure", from_edges=True), weight=0.5)


@signal("conditional_residual")
def conditional_residual(preparation: Preparation) -> Iterator[Coordinate]:
    """How badly one of its numbers goes with the others. In the 4-norm, the worst column dominates."""
    content = preparation.shared(Content)

    def fit() -> Floats:
        z, folds = (
            content.z_scores(content.few, ~content.from_edges),
            preparation.topology.sample(preparation.folds),
        )
        return np.stack([_fit_precision(z[folds[:: content.stride] != fold]) for fold in range(FOLDS)])

    precisions = preparation.statistic("precision", fit)

    def residuals(z: Floats, nodes: Positions | slice) -> Floats:
        folds = preparation.folds[nodes] % len(precisions)
        for fold, precision in enumerate(precisions if precisions.size else ()):
            z[folds == fold] = z[folds == fold] @ precision
        return z

    yield _over_columns(preparation, "conditional_residual", "attribute", False, residuals, norm=4)


@signal("words")
def words(preparation: Preparation) -> Iterator[Measure | Coordinate]:
    """The length of its row of word counts, over the mean length."""
    content = preparation.shared(Content)
    lengths, counts = both = np.zeros((2, len(preparation.topology.degrees)), np.float32)

    def of(nodes: slice, rows: Matrix) -> np.ndarray:
        cells = rows[:, content.words].astype(np.float64)
        return np.c_[np.sqrt((cells**2).sum(axis=1)), cells.sum(axis=1)].clip(max=1e30)

    if len(content.words):
        content.fill(both.T, of)
    mean = preparation.statistic(
        "mean_length", lambda: preparation.topology.sample(lengths).mean() + np.float32(1e-30)
    )
    measure = Measure(
        name="words",
        values=counts,
        say=lambda node: Fact(f"its word counts add up to {counts[node]:,.0f}"),
        side="attribute",
        context=True,
    )
    causes = due_to(measure) if len(content.words) else lambda nodes: Parts()
    yield Coordinate(name="words", values=lengths / mean, side="attribute", causes=causes, least_spread=0.2)
    if len(content.words):
        yield measure


def _over_columns(
    preparation: Preparation,
    name: str,
    side: Side,
    from_edges: bool,
    deviations: Callable[[Floats, Positions | slice], Floats] = lambda z, nodes: z,
    norm: int = 2,
) -> Coordinate:
    """The norm of a deviation for each numeric column, of the node's own or of those that sum up edges."""
    content, found = preparation.shared(Content), np.zeros(len(preparation.topology.degrees), np.float32)
    which = content.from_edges == from_edges

    def of(nodes: slice, rows: Matrix) -> Floats:
        squares = deviations(content.z_scores(rows, which), nodes) ** 2
        return np.sqrt(np.linalg.norm(squares, norm // 2, axis=1))

    if which.any():
        content.fill(found, of)

    def causes(nodes: Positions) -> Parts:
        rows = preparation.features[nodes]
        columns = np.zeros(rows.shape, np.float32)
        columns[:, content.numbers[which]] = deviations(content.z_scores(rows, which), nodes) ** 4
        return Parts(columns)

    return Coordinate(name=name, values=found, side=side, causes=causes)


def _fit_precision(z: Floats) -> Floats:
    """The map from z-scores to each column's standardised residual, given the node's other columns."""
    if not 1 < z.shape[1] <= 4 * WIDTH:
        return np.empty((0, 0), dtype=np.float32)
    precision = np.linalg.inv(covariance(z) + RIDGE * np.eye(z.shape[1]))
    return (precision / np.sqrt(precision.diagonal())).astype(np.float32)
