"""Fit the classifiers and their blend, and apply both to any graph."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from dualsvdae.features.inputs import Inputs
from dualsvdae.features.preparation import FOLDS, Preparation
from dualsvdae.known import Precedents
from dualsvdae.model.learning.blend import Examples, Mask, fit_blend
from dualsvdae.model.learning.classifiers import MEMBERS, Classifiers
from dualsvdae.model.learning.evidence import Evidence
from dualsvdae.rows import Floats, Positions
from dualsvdae.settings import Settings
from dualsvdae.threads import in_threads

FEWEST_NORMAL = 5  # known normal nodes, to compare with the unlabelled ones
# With more anomalies than either, that comparison adds nothing to what the anomalies themselves teach.
ENOUGH_ANOMALIES, ANOMALIES_A_NORMAL = 100, 0.1
MOST_EXAMPLES = 8_000  # of each group, in one fit
UNLABELLED_WEIGHT, SUSPECT_WEIGHT = 60.0, 1.0  # in labels, for all of each group together
UNLABELLED_EXAMPLES = 1_000
SIGNALS_PRIOR, ENCODERS_PRIOR, MEMBER_PRIOR = 1.2, 0.2, 0.6  # weights in the blend, before any label
UNAIDED_ENCODERS = (
    0.5  # of the signals' weight, for encoders that only learn from the chances, as without labels
)
LEAST_SIGNALS = 0.01  # keeps the order of the types that no label speaks for
NOISY_BELOW = 2_000  # known normal nodes; with fewer, their comparison with the rest must earn its weight
CHUNK = 10_000
SIGNALS = "all signals"  # the column of a precedent's evidence that stands for `Pool.signals`


@dataclass(frozen=True, kw_only=True, eq=False)
class Pool:
    """The nodes that a fit learns from: the labelled ones, and a fair sample of their types."""

    nodes: Positions  # in the whole graph, ascending
    folds: np.ndarray
    normal: Mask
    anomalous: Mask
    cleared: Mask
    unlabelled: Mask
    suspects: Mask  # the unlabelled nodes that are oddest by the signals
    signals: Floats  # each node's weighted squared coordinates, summed


class Lesson:
    """What the labels taught, on one graph. All of it is among the statistics that a model saves."""

    def __init__(self, preparation: Preparation, inputs: Inputs) -> None:
        saved = preparation.remembered("lesson", dict)
        self.signals_weight, self.encoders_weight = saved["signals"], saved["encoders"]
        self.attribute_share: float = saved["attribute share"]
        self.evidence = Evidence(
            preparation, inputs, preparation.statistics["anomalous keys"], saved["sides"]
        )
        self._tasks = [
            ([*map(Classifiers.from_dict, x["folds"])], np.array(x["weights"])) for x in saved["tasks"]
        ]
        self._folds = preparation.folds
        self.taught = np.isin(preparation.type_codes, saved["types"])
        log_odds = np.full(len(self.taught), saved["middle"])
        taught = np.flatnonzero(self.taught)

        def apply(nodes: Positions) -> None:
            log_odds[nodes], rows = 0, self.evidence.of(nodes)
            for classifiers, weights, some in self._by_fold(nodes):
                log_odds[nodes[some]] += classifiers.log_odds(rows[some]) @ weights

        batches = np.array_split(taught, len(taught) // CHUNK + 1)
        in_threads(apply, batches, lambda: preparation.checkpoint("Applying what the labels taught"))
        # A squared coordinate cannot be negative, so the most ordinary nodes are drawn together.
        self.squared = np.logaddexp(0, log_odds - saved["floor"]).astype(np.float32)

    def parts(self, nodes: Positions) -> Floats:
        """(n, causes of the evidence): what each adds to the log-odds."""
        rows = self.evidence.of(nodes)
        parts = np.zeros(rows.shape, np.float32)
        for classifiers, weights, some in self._by_fold(nodes):
            parts[some] += classifiers.parts(rows[some], weights)
        return parts * self.taught[nodes, None]

    def _by_fold(self, nodes: Positions) -> list[tuple[Classifiers, np.ndarray, Mask]]:
        return [
            (classifiers, weights, self._folds[nodes] % len(folds) == fold)
            for folds, weights in self._tasks
            for fold, classifiers in enumerate(folds)
        ]


def teach(
    preparation: Preparation,
    inputs: Inputs,
    pool: Pool,
    encoders: np.ndarray,
    settings: Settings,
    precedents: Precedents | None = None,
) -> tuple[np.ndarray, bool]:
    """Put a lesson among the statistics. Return each pooled node's chance of being anomalous, and whether
    the encoders' first directions have earned their place.

    `encoders` stands for the encoders' part of each node's score, worked out without the node's fold.
    """
    preparation.checkpoint("Learning from the labels")
    topology, rng = preparation.topology, np.random.default_rng(settings.seed)
    keys, present = topology.lookup(preparation.graph.keys, pool.nodes[pool.anomalous]), pool.nodes
    if precedents:
        keys = np.union1d(keys, precedents.evidence.index[precedents.anomalous])
    anomalous = preparation.statistic("anomalous keys", lambda: keys)
    sides = [
        side for side, weight in (("structure", 1 - settings.beta), ("attribute", settings.beta)) if weight
    ]
    evidence = Evidence(preparation, inputs, anomalous, sides)
    rows = np.concatenate(topology.gather(evidence.of(topology.held(pool.nodes))))
    if precedents:  # a measure that their period lacked counts as usual, and so does the encoders' part
        earlier = precedents.evidence.reindex(columns=evidence.names, fill_value=0).to_numpy(np.float32)
        rows, encoders = np.r_[rows, earlier], np.r_[encoders, np.full(len(earlier), np.median(encoders))]
        pool = _with_precedents(pool, precedents)
    unlike_normal, like_anomalies = _unlike_normal(pool), _like_anomalies(pool, rng)

    tasks, columns = [], [np.log1p(pool.signals), encoders]
    prior = [SIGNALS_PRIOR * _trust(pool), ENCODERS_PRIOR * _trust(pool)]
    if unlike_normal and pool.anomalous.sum() < min(ENOUGH_ANOMALIES, ANOMALIES_A_NORMAL * pool.normal.sum()):
        # Unlabelled nodes are examples here, so each node keeps the classifiers that did not see it.
        folds, log_odds = _cross_fit(rows, _balanced(unlike_normal, rng), pool.folds, 20, settings.seed)
        tasks.append(folds)
        prior += [MEMBER_PRIOR / (1 + NOISY_BELOW / pool.normal.sum())] * MEMBERS
        columns += list(log_odds.T)
    if like_anomalies:
        folds, log_odds = _cross_fit(rows, like_anomalies, pool.folds, 2, settings.seed, and_all=True)
        tasks.append(folds[FOLDS:])
        prior += [MEMBER_PRIOR] * MEMBERS
        columns += list(log_odds.T)

    parts = np.column_stack(columns)
    usual = pool.unlabelled if pool.unlabelled.any() else ~pool.anomalous
    labelled = like_anomalies and Examples(pool.anomalous, like_anomalies.weights)
    weights, chances = fit_blend(
        parts - np.median(parts[usual], axis=0), np.array(prior), unlike_normal, labelled
    )

    log_odds, members = parts[usual, 2:] @ weights[2:], weights[2:].reshape(-1, MEMBERS)
    telling = rows[np.argsort(-chances)[:200]]
    sizes = sum(
        (np.abs(x[0].parts(telling, w)).sum(axis=0) for x, w in zip(tasks, members, strict=True)),
        np.full(rows.shape[1], 1e-9),
    )
    lesson: dict[str, Any] = {
        "signals": max(weights[0], LEAST_SIGNALS),
        "encoders": max(weights[1], UNAIDED_ENCODERS * weights[0]),
        "tasks": [
            {"folds": [one.to_dict() for one in x], "weights": w.tolist()}
            for x, w in zip(tasks, members, strict=True)
        ],
        "floor": np.quantile(log_odds, 0.05),
        "middle": np.median(log_odds),
        "attribute share": sizes[[cause.side == "attribute" for cause in evidence.causes]].sum()
        / sizes.sum(),
        "sides": sides,
        "types": np.unique(topology.lookup(preparation.type_codes, present)).tolist(),
    }
    preparation.remembered("lesson", lambda: topology.gather(lesson)[0])
    return chances[: len(present)], weights[1] > UNAIDED_ENCODERS * weights[0]


def _with_precedents(pool: Pool, precedents: Precedents) -> Pool:
    count = len(precedents.anomalous)
    added = {
        "nodes": np.full(count, -1),
        "folds": (precedents.evidence.index.to_numpy() % FOLDS).astype(pool.folds.dtype),
        "anomalous": precedents.anomalous,
        "cleared": ~precedents.anomalous,
        "signals": precedents.evidence[SIGNALS].to_numpy(np.float32),
    }
    neither = np.zeros(count, bool)
    return Pool(**{x.name: np.r_[getattr(pool, x.name), added.get(x.name, neither)] for x in fields(pool)})


def _trust(pool: Pool) -> float:
    """In the idea that anomalies are unusual. It falls once most of the nodes looked at were cleared, and
    some anomaly is known to go on instead.
    """
    hits, misses = pool.anomalous.sum(), pool.cleared.sum()
    return min(2 * (hits + 1) / (hits + misses + 2), 1) ** 2 if hits else 1.0


def _unlike_normal(pool: Pool) -> Examples | None:
    if min(pool.normal.sum(), pool.unlabelled.sum()) < FEWEST_NORMAL:
        return None
    return Examples(pool.unlabelled, (pool.normal | pool.unlabelled).astype(np.float64))


def _like_anomalies(pool: Pool, rng: np.random.Generator) -> Examples | None:
    """Unlabelled nodes are weak examples of normal ones. Until an anomaly is known, the suspects stand in
    for some, so that the first cleared nodes already teach.
    """
    if not (pool.anomalous | pool.cleared).any():
        return None
    odd = pool.anomalous if pool.anomalous.any() else pool.suspects
    weights = (
        _at_most(pool.normal, MOST_EXAMPLES, rng)
        | _at_most(pool.anomalous, MOST_EXAMPLES, rng)
        | pool.cleared
    ) * 1.0
    for group, weight in (
        (pool.unlabelled & ~pool.suspects, UNLABELLED_WEIGHT),
        (pool.suspects, SUSPECT_WEIGHT),
    ):
        some = _at_most(group, UNLABELLED_EXAMPLES, rng)
        weights[some] = min(_trust(pool) * weight / max(some.sum(), 1), 1)
    return Examples(odd, weights)


def _balanced(examples: Examples, rng: np.random.Generator) -> Examples:
    """At most MOST_EXAMPLES of each group, and the odd group as heavy as the other."""
    odd, usual = (
        _at_most((examples.weights > 0) & (examples.odd == x), MOST_EXAMPLES, rng) for x in (True, False)
    )
    return Examples(examples.odd, usual + odd * usual.sum() / odd.sum())


def _at_most(group: Mask, most: int, rng: np.random.Generator) -> Mask:
    some = np.zeros_like(group)
    some[rng.permutation(np.flatnonzero(group))[:most]] = True
    return some


def _cross_fit(
    rows: Floats, examples: Examples, folds: np.ndarray, leaf: int, seed: int, and_all: bool = False
) -> tuple[list[Classifiers], np.ndarray]:
    """The classifiers without each fold, then perhaps with all, and each node's log-odds without its fold."""
    log_odds = np.empty((len(rows), MEMBERS))

    def fit(fold: int) -> Classifiers:
        some = (examples.weights > 0) & (folds != fold)
        classifiers = Classifiers.fit(rows[some], examples.odd[some], examples.weights[some], leaf, seed)
        log_odds[folds == fold] = classifiers.log_odds(rows[folds == fold])
        return classifiers

    return in_threads(fit, range(FOLDS + and_all)), log_odds
