"""Refit with an analyst's verdicts, and show what that changed."""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from dualsvdae.detection.detector import DualSVDAE
from dualsvdae.detection.result import Result
from dualsvdae.model.training import Callback

LEARNING_RATE = 4.5e-3  # three times a first fit's: verdicts must be able to overturn the starting point


def learn(
    result: Result,
    *,
    normal: Iterable[object] = (),
    anomalous: Iterable[object] = (),
    callback: Callback | None = None,
) -> Result:
    """Fit again with these verdicts as labels, in place of any earlier ones, and over what else was known.

    Nodes judged normal count as cleared, never as calibration: they were looked at because they were odd.
    Only preset `default` can use anomalies, so a run of preset `paper` is refitted with that.
    """
    graph, settings = result.graph, result.settings
    cleared, odd = graph.positions(normal), graph.positions(anomalous)
    kept = asdict(settings) if settings.preset == "default" else {"seed": settings.seed}
    detector = DualSVDAE(**kept).set_params(learning_rate=LEARNING_RATE)
    judged = np.union1d(cleared, odd)
    overruled = np.union1d(result.known.judged, judged)
    refitted = detector.fit(
        graph,
        normal=graph.ids[np.setdiff1d(result.normal, odd)],
        anomalous=graph.ids[np.union1d(np.setdiff1d(result.anomalous, overruled), odd)],
        cleared=graph.ids[np.union1d(np.setdiff1d(result.known.cleared, overruled), cleared)],
        callback=callback,
    ).result_
    return replace(refitted, known=replace(refitted.known, judged=judged))


def movers(before: Result, after: Result, most: int = 30) -> pd.DataFrame:
    """The nodes whose rank changed by the largest factor, indexed by position. Judged nodes are left out."""
    factor = np.abs(np.log((before.ranks + 10) / (after.ranks + 10)))  # + 10: from 1 to 3 is no news
    factor[np.r_[after.anomalous, after.known.cleared]] = 0
    nodes = np.argpartition(-factor, min(most, len(factor) - 1))[:most]
    nodes = nodes[factor[nodes] > 0]
    old, new = before.ranks[nodes], after.ranks[nodes]
    table = {
        "node": after.graph.ids.array.take(nodes),
        "rank before": old,
        "rank now": new,
        "moved": np.where(new < old, "up", "down"),
    }
    return pd.DataFrame(table, index=nodes).sort_values("rank now")
