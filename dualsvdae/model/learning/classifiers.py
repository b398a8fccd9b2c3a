"""Boosted trees of two kinds and a logistic regression. Each gives log-odds, and each input's part."""

from dataclasses import dataclass
from typing import Any, Self

import lightgbm
import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from dualsvdae.rows import Floats

ROUNDS = 50
_TREES: dict[str, Any] = {
    "objective": "binary",
    "learning_rate": 0.15,
    "num_leaves": 15,
    "feature_fraction": 0.3,
    "lambda_l2": 1,
    "max_bin": 63,
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,  # the folds run side by side
    "verbose": -1,
}
MEMBERS = 3
RIDGE = 30.0  # on the regression's weights, in examples


@dataclass(frozen=True, eq=False)
class Classifiers:
    """Greedy trees find sharp thresholds; randomised trees and the regression do better with few examples."""

    boosters: tuple[lightgbm.Booster, ...]
    linear: np.ndarray  # a weight for each input, then the intercept

    @classmethod
    def fit(cls, rows: Floats, odd: np.ndarray, weights: np.ndarray, leaf: int, seed: int) -> Self:
        """`leaf` is the fewest examples in a leaf. With examples of one kind only, all log-odds are 0."""
        if odd.all() or not odd.any():
            return cls((), np.zeros(rows.shape[1] + 1))
        options = _TREES | {"min_data_in_leaf": leaf, "seed": seed % 2**31}
        data = lightgbm.Dataset(rows, odd, weight=weights, params=options)
        boosters = tuple(lightgbm.train(options | {"extra_trees": x}, data, ROUNDS) for x in (False, True))
        return cls(boosters, _regress(np.nan_to_num(rows), odd, weights))

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        return cls(
            tuple(lightgbm.Booster(model_str=text) for text in saved["trees"]), np.array(saved["linear"])
        )

    def to_dict(self) -> dict[str, Any]:
        return {"trees": [one.model_to_string() for one in self.boosters], "linear": self.linear.tolist()}

    def log_odds(self, rows: Floats) -> np.ndarray:
        """(n, MEMBERS), on one thread: batches and folds run side by side."""
        found = np.zeros((len(rows), MEMBERS))
        for member, booster in enumerate(self.boosters if len(rows) else ()):
            found[:, member] = booster.predict(rows, raw_score=True, num_threads=1)
        found[:, -1] = np.nan_to_num(rows) @ self.linear[:-1].astype(np.float32) + self.linear[-1]
        return found

    def parts(self, rows: Floats, weights: np.ndarray) -> np.ndarray:
        """(n, inputs): what each input adds to the members' log-odds under these weights."""
        found = np.nan_to_num(rows) * (weights[-1] * self.linear[:-1]).astype(np.float32)
        for weight, booster in zip(weights.tolist(), self.boosters if len(rows) else (), strict=False):
            found += weight * _path_parts(booster, rows)
        return found


def _path_parts(booster: lightgbm.Booster, rows: Floats) -> np.ndarray:
    """Each split on a row's way down a tree credits its input with the change in value (Saabas, 2014).

    TreeSHAP would take longer than all else that goes into the reasons.
    """
    trees, leaves = booster.dump_model()["tree_info"], _TREES["num_leaves"]
    by_leaf = np.zeros((len(trees), leaves, rows.shape[1]), np.float32)

    def descend(tree: int, node: dict[str, Any], parts: np.ndarray) -> None:
        if "split_feature" not in node:
            by_leaf[tree, node.get("leaf_index", 0)] = parts
            return
        for child in node["left_child"], node["right_child"]:
            below, value = parts.copy(), child.get("leaf_value", child.get("internal_value"))
            below[node["split_feature"]] += value - node["internal_value"]
            descend(tree, child, below)

    for number, tree in enumerate(trees):
        descend(number, tree["tree_structure"], np.zeros(rows.shape[1]))
    reached = np.reshape(booster.predict(rows, pred_leaf=True), (len(rows), -1))
    reached = reached + leaves * np.arange(len(trees))
    ways = np.ones(reached.size, np.float32), reached.ravel(), np.arange(len(rows) + 1) * len(trees)
    return sparse.csr_array(ways, (len(rows), leaves * len(trees))) @ by_leaf.reshape(-1, rows.shape[1])


def _regress(rows: Floats, odd: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def loss(linear: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = linear[:-1]
        log_odds = rows @ slopes.astype(np.float32) + linear[-1]
        errors = (weights * (expit(log_odds) - odd)).astype(np.float32)
        value = weights @ (np.logaddexp(0, log_odds) - odd * log_odds) + RIDGE * slopes @ slopes / 2
        return value, np.r_[errors @ rows + RIDGE * slopes, errors.sum()]

    return minimize(loss, np.zeros(rows.shape[1] + 1), jac=True, method="L-BFGS-B", options={"maxiter": 50}).x
