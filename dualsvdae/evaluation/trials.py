"""The benchmark's graphs, what may be known of them, and one method's trial on one of them."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from dualsvdae.data import BUILTIN, read_graph
from dualsvdae.detection.detector import DualSVDAE
from dualsvdae.detection.flags import FalseAlarmRate, calibration_needed
from dualsvdae.errors import GraphInputError
from dualsvdae.evaluation.journal import Record, Trial
from dualsvdae.evaluation.methods import Method, auc_on, measure_on
from dualsvdae.evaluation.splits import Split, Truth, given_split, paper_split
from dualsvdae.files import home
from dualsvdae.graph import Graph

NOMINAL = FalseAlarmRate(0.05)

PROTOCOL, NOTHING = "60 % of one class", "nothing"
SOME_NORMAL, FEW_OF_EACH = "15 % of normal nodes", "80 normal nodes and 20 anomalies"
SPLITS: dict[str, Callable[[Truth, int], Split]] = {
    PROTOCOL: paper_split,
    NOTHING: given_split,
    SOME_NORMAL: lambda truth, seed: given_split(truth, seed, round(0.15 * (truth == 0).sum())),
    FEW_OF_EACH: partial(given_split, normal=80, anomalous=20),
}


@dataclass(frozen=True)
class Scope:
    """How much of a part to run."""

    seeds: int = 5
    graphs: Sequence[str] = ()  # all, if empty
    methods: Sequence[str] = ()  # likewise; a part of the name is enough

    def graphs_among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.graphs or name in self.graphs]

    def methods_among(self, methods: Iterable[Method]) -> list[Method]:
        wanted = [part.lower() for part in self.methods] or [""]
        return [method for method in methods if any(part in method.name.lower() for part in wanted)]


@lru_cache(maxsize=1)
def load(name: str) -> Graph:
    if name in BUILTIN:
        return read_graph(name)
    folder = Path(os.environ.get("DUALSVDAE_DATASETS") or home() / "datasets").expanduser()
    if not (path := folder / "npz" / f"{name}.npz").is_file():
        raise GraphInputError(
            f"The graph {name} is not built in, and there is no file {path}. Put it there, set "
            "DUALSVDAE_DATASETS to the folder that holds npz/, or choose other graphs with --graphs."
        )
    return read_graph(path)


def truth_of(name: str, normal_class: str | None = None) -> Truth:
    if (truth := load(name).truth(normal_class)) is None:
        raise GraphInputError(f"The graph {name} has no labels that mark its anomalies. Use another file.")
    return truth


def classes_of(name: str) -> list[str]:
    if (labels := load(name).labels) is None:
        raise GraphInputError(f"The graph {name} has no classes. Use a file with labels.")
    return list(labels.categories)


def trials_on(graph: str, known: str, methods: Sequence[Method], seeds: int) -> list[Trial]:
    """Under the paper's protocol, each class in turn is the normal one."""
    classes: list[str | None] = [*classes_of(graph)] if known == PROTOCOL else [None]
    return [
        Trial(
            {"graph": graph, "known": known, "method": method.name, "seed": seed}
            | ({"class": normal_class} if normal_class else {})
            | {"settings": method.describe()},
            partial(_measure, graph, known, normal_class, method, seed),
        )
        for method in methods
        for seed in range(seeds)
        for normal_class in classes
    ]


def _measure(graph: str, known: str, normal_class: str | None, method: Method, seed: int) -> Record:
    split = SPLITS[known](truth_of(graph, normal_class), seed)
    fitted = method.fit(load(graph), split.training, split.validation, seed)
    metrics = measure_on(fitted.scores, split.test)
    figures: Record = {"auc": metrics.auc, "ap": metrics.ap, "chosen": fitted.chosen}
    if type(fitted.detector) is DualSVDAE:
        result = fitted.detector.result_
        figures["structure_auc"] = auc_on(result.structure_distance, split.test)
        figures["attribute_auc"] = auc_on(result.attribute_distance, split.test)
        figures["loss"] = [float(f"{step.loss:.4g}") for step in result.history]
        if len(result.calibration) >= calibration_needed(NOMINAL.rate):
            figures["false_alarms"] = float(result.flag(NOMINAL).mask[split.test.normal].mean())
    return figures
