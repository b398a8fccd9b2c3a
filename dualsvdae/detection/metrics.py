"""How well a ranking and its flags match true labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

CURVE_POINTS = 400


@dataclass(frozen=True, kw_only=True, eq=False)
class Metrics:
    nodes: int
    anomalies: int
    auc: float
    ap: float
    precision: float  # these three are of the flags; precision is NaN if nothing is flagged
    recall: float
    false_alarm_rate: float
    roc: tuple[np.ndarray, np.ndarray]  # false-alarm rate, recall
    pr: tuple[np.ndarray, np.ndarray]  # recall, precision


def auc(normal_scores: np.ndarray, anomalous_scores: np.ndarray) -> float:
    """scikit-learn's figure, without the input checks that would take longer than a training step."""
    usual = np.sort(normal_scores)
    below = usual.searchsorted(anomalous_scores, "left") + usual.searchsorted(anomalous_scores, "right")
    return float(below.mean() / 2 / len(usual))


def measure(odd: NDArray[np.bool_], scores: np.ndarray, flagged: NDArray[np.bool_]) -> Metrics | None:
    """None unless there are both normal nodes and anomalies."""
    if odd.all() or not odd.any():
        return None
    _, alarms, _, hits, _ = metrics.confusion_matrix_at_thresholds(odd, scores)
    recall, precision, alarm_rate = hits / hits[-1], hits / (hits + alarms), alarms / alarms[-1]
    # The curves change fastest at the top of the ranking, so they are sampled most densely there.
    shown = (
        np.unique(np.linspace(0, len(hits) ** 0.5, CURVE_POINTS) ** 2 // 1)
        .astype(int)
        .clip(max=len(hits) - 1)
    )
    return Metrics(
        nodes=len(odd),
        anomalies=int(hits[-1]),
        auc=float(np.trapezoid(np.r_[0, recall], np.r_[0, alarm_rate])),
        ap=float(np.diff(recall, prepend=0) @ precision),
        precision=float(odd[flagged].mean()) if flagged.any() else np.nan,
        recall=float(flagged[odd].mean()),
        false_alarm_rate=float(flagged[~odd].mean()),
        roc=(np.r_[0, alarm_rate[shown], 1], np.r_[0, recall[shown], 1]),
        pr=(recall[shown], precision[shown]),
    )
