"""A simulated analyst, who takes verdicts from the true labels, with and without learning from them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from dualsvdae.detection.detector import DualSVDAE
from dualsvdae.detection.feedback import learn
from dualsvdae.evaluation.journal import Journal, Record, Trial
from dualsvdae.evaluation.methods import DEFAULT
from dualsvdae.evaluation.splits import Truth
from dualsvdae.evaluation.tables import MISSING, by_seed, markdown, mean_sd
from dualsvdae.evaluation.trials import Scope, load, truth_of
from dualsvdae.graph import Graph

GRAPHS = ("amazon_fraud", "reddit", "books", "facebook_tam")
ROUNDS, EACH = 10, 10


def tables(journal: Journal, scope: Scope) -> Iterator[str]:
    trials = [
        Trial(
            {"graph": name, "verdicts": ROUNDS * EACH, "seed": seed, "settings": DEFAULT.describe()},
            partial(_trial, name, seed),
        )
        for name in scope.graphs_among(GRAPHS)
        for seed in range(scope.seeds)
    ]
    if not trials:
        return
    rows = []
    for graph, found in journal.run("analyst", trials).groupby("graph", sort=False):
        fixed, learning, ceiling = (
            by_seed(found, figure).mean() for figure in ("fixed", "learning", "ceiling")
        )
        ratios = [f"{count / fixed:.2f}" if fixed > 0 else MISSING for count in (learning, ceiling)]
        counts = mean_sd(found, "fixed", 1), mean_sd(found, "learning", 1), f"{ceiling:.0f}"
        rows.append([graph, *counts, *ratios])
    header = ["graph", "fixed ranking", "learning", "ceiling", "learning ÷ fixed", "ceiling ÷ fixed"]
    yield markdown(f"Anomalies found in {ROUNDS * EACH} verdicts, given {EACH} at a time", header, rows)


def play(graph: Graph, truth: Truth, seed: int) -> Record:
    """Each round judges the highest-ranked nodes that have no verdict yet."""
    first = result = DualSVDAE(seed=seed).fit(graph).result_
    judged = np.empty(0, dtype=np.int64)
    for number in range(ROUNDS):
        if number:
            normal, anomalous = (graph.ids[judged[truth[judged] == label]] for label in (0, 1))
            result = learn(first, normal=normal, anomalous=anomalous)
        judged = np.append(judged, result.order[~np.isin(result.order, judged)][:EACH])
    return {
        "fixed": int((truth[first.order[: len(judged)]] == 1).sum()),
        "learning": int((truth[judged] == 1).sum()),
        "ceiling": min(len(judged), int((truth == 1).sum())),
    }


def _trial(name: str, seed: int) -> Record:
    return play(load(name), truth_of(name), seed)
