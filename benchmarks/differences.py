"""What each of preset `default`'s departures from the paper buys: AUC with that one part switched off.

python -m benchmarks.differences
"""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.measure import print_table
from dualsvdae import DualSVDAE
from dualsvdae.evaluation.methods import auc_on
from dualsvdae.evaluation.trials import NOTHING, PROTOCOL, SOME_NORMAL, SPLITS, classes_of, load, truth_of
from dualsvdae.features import signals
from dualsvdae.model import contrast, default

CASES = [("cora", PROTOCOL), ("pubmed", PROTOCOL), ("inj_cora", NOTHING), ("facebook_tam", NOTHING)]
CASES += [("amazon_fraud", NOTHING), ("amazon_fraud", SOME_NORMAL)]


def without_start(*arguments: Any) -> contrast.Contrast:
    start = contrast.contrast(*arguments)
    return replace(start, directions=[0 * direction for direction in start.directions])


def muted(*names: str) -> AbstractContextManager[Any]:
    def prepare(preparation: Any) -> signals.Inputs:
        inputs = signals.prepare(preparation)
        inputs.signals[:, [list(signals.SIGNALS).index(name) for name in names]] = 0
        return inputs

    return patch.object(default, "prepare", prepare)


VARIANTS: dict[str, tuple[AbstractContextManager[Any], dict[str, Any]]] = {
    "`default`": (nullcontext(), {}),
    "`paper`, no validation": (nullcontext(), {"preset": "paper"}),
    "no diffusion": (patch("dualsvdae.features.topology.HOPS", 0), {}),
    "no attribute signals": (muted("values", "words", "misfit"), {}),
    "no structure signals": (muted("activity", "strangers", "ring"), {}),
    "no discriminant start": (patch.object(default, "contrast", without_start), {}),
    "no pushing out": (patch("dualsvdae.model.network.MARGIN", 0), {}),
    "no input noise": (patch.object(contrast, "NOISE", 0), {}),
    "no decoders": (nullcontext(), {"without": ("structure_decoder", "attribute_decoder")}),
    "one training step": (nullcontext(), {"epochs": 1}),
}


def mean_auc(name: str, known: str, settings: dict[str, Any]) -> float:
    """Over the classes, each with its own seed, or else over three seeds."""
    graph, areas = load(name), []
    for seed, normal_class in enumerate([*classes_of(name)] if known == PROTOCOL else [None] * 3):
        split = SPLITS[known](truth_of(name, normal_class), seed)
        detector = DualSVDAE(seed=seed, **settings).fit(graph, graph.ids[split.training.normal])
        areas.append(auc_on(detector.decision_scores_, split.test))
    return float(100 * np.mean(areas))


if __name__ == "__main__":
    rows = []
    for variant, (change, settings) in VARIANTS.items():
        with change:
            rows.append(
                {"": variant, **{", ".join(case): f"{mean_auc(*case, settings):.1f}" for case in CASES}}
            )
    print_table(rows)
