"""A model's verdict on one graph: scores, and from them flags, kinds, reasons and the table."""

import threading
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray

from dualsvdae.detection import shift
from dualsvdae.detection.fitted import Fit, Model
from dualsvdae.detection.flags import (
    KIND_SHARES,
    KINDS,
    FalseAlarmRate,
    Flags,
    Ranking,
    Rate,
    Rule,
    TopN,
    apply_rule,
    calibration_needed,
    tail_break,
)
from dualsvdae.detection.metrics import Metrics, measure
from dualsvdae.detection.reasons import Reason, Reasoner
from dualsvdae.detection.review import plan_review
from dualsvdae.detection.scorer import Embeddings, Scorer
from dualsvdae.devices import choose_device
from dualsvdae.errors import SettingsError
from dualsvdae.features.unusual_rows import UnusualRows, unusual_rows
from dualsvdae.graph import Graph
from dualsvdae.known import Known
from dualsvdae.model.training import Progress
from dualsvdae.rows import Floats, Positions
from dualsvdae.settings import Settings

EXPLAINED = 10_000  # the table gives reasons for this many of the highest ranks, and for every flagged node


@dataclass(kw_only=True, eq=False, repr=False)
class Result:
    """Arrays have a value a node, in the order of `graph.ids`. `nodes` are positions in that order."""

    graph: Graph
    model: Model
    known: Known
    scores: Floats
    structure_distance: Floats
    attribute_distance: Floats
    notes: tuple[str, ...] = ()  # what the user should know of this result, such as that the data has shifted
    device: str = "auto"
    explained: dict[int, list[Reason]] = field(default_factory=dict)  # the highest ranks' reasons, once made
    _scorer: Scorer | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    @classmethod
    def of(cls, graph: Graph, fit: Fit, known: Known, device: str = "auto") -> Self:
        return cls(
            graph=graph,
            model=fit.model,
            known=known,
            notes=fit.notes,
            device=device,
            _scorer=fit.scorer,
            **fit.scored._asdict(),
        )

    def apply_to(self, graph: Graph, device: str | None = None) -> Self:
        """Score another graph with the same model, and with its calibration as far as that holds."""
        device = device or self.device
        scorer = self.model.attach(graph, choose_device(device))
        scored, model = scorer.score(), self.model
        calibration, note = shift.calibrate(model.statistics, model.calibration, scorer, scored.scores)
        notes = *model.encoder.describe_unused(graph), *filter(None, [note])
        model = replace(model, recalibration=calibration if note else None)
        return self.of(graph, Fit(model=model, scorer=scorer, scored=scored, notes=notes), Known(), device)

    def __repr__(self) -> str:
        return f"Result({self.graph!r}, preset={self.settings.preset!r})"

    def __getstate__(self) -> dict[str, object]:
        """The inputs are left behind, and made again when they are needed."""
        return {one.name: getattr(self, one.name) for one in fields(self) if not one.name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(type(self)(**state)))

    @property
    def settings(self) -> Settings:
        return self.model.settings

    @property
    def history(self) -> list[Progress]:
        return list(self.model.history)

    @property
    def calibration(self) -> Floats:
        return self.model.calibration if self.model.recalibration is None else self.model.recalibration

    @property
    def structure_radius(self) -> float:
        return float(self.model.weights["structure_sphere.radius"])

    @property
    def attribute_radius(self) -> float:
        return float(self.model.weights["attribute_sphere.radius"])

    @cached_property
    def normal(self) -> Positions:
        """Every node named as normal, whether fitted or held out."""
        return np.union1d(self.known.normal, self.known.held_out)

    @property
    def held_out(self) -> Positions:
        return self.known.held_out

    @property
    def anomalous(self) -> Positions:
        return self.known.anomalous

    @cached_property
    def order(self) -> Positions:
        """Most anomalous first; ties keep the order of the graph."""
        return torch.tensor(self.scores).argsort(descending=True, stable=True).numpy()

    @cached_property
    def shuffled_order(self) -> Positions:
        """As `order`, with ties in an order that owes nothing to the file's."""
        return np.lexsort((self.graph.keys, -self.scores))

    @cached_property
    def review_order(self) -> Positions:
        """Every node not yet known to be normal or anomalous, in the order in which to review them."""
        return plan_review(self).order

    @cached_property
    def ranks(self) -> Positions:
        """From 1."""
        ranks = np.empty_like(self.order)
        ranks[self.order] = np.arange(1, len(ranks) + 1)
        return ranks

    @cached_property
    def p_values(self) -> NDArray[np.floating] | None:
        """The chance that an unseen normal node scores as high; None without known normal nodes."""
        return self._ranking.p_values() if len(self.calibration) else None

    @cached_property
    def tail_break(self) -> int | None:
        """How many of the top scores break away from the rest, if any do."""
        return tail_break(self.scores[self.order])

    def default_rule(self) -> Rule:
        if len(self.calibration) >= calibration_needed(FalseAlarmRate.rate):
            return FalseAlarmRate()
        return TopN(int(np.clip(self.graph.n_nodes // 10, 1, 50)))

    def flag(self, rule: Rule | None = None) -> Flags:
        if self.model.recalibration is not None and not len(self.calibration) and isinstance(rule, Rate):
            raise SettingsError(
                "The data has shifted too far from what the model was trained on for a rate to hold. "
                "Flag the top N, or train on this data."
            )
        return apply_rule(rule or self.default_rule(), self._ranking)

    def structure_share(self, nodes: ArrayLike) -> NDArray[np.floating]:
        """The structure sphere's part of how far each node lies outside; if inside both, of its distance."""
        nodes, beta = np.asarray(nodes, dtype=np.int64), self.settings.beta
        weights = np.array([[1 - beta], [beta]])
        squared = np.stack([self.structure_distance[nodes], self.attribute_distance[nodes]]) ** 2
        outside = weights * np.maximum(
            squared - np.square([[self.structure_radius], [self.attribute_radius]]), 0
        )
        parts = np.where(outside.any(axis=0), outside, weights * (squared + 1e-30))
        return parts[0] / parts.sum(axis=0)

    def kinds(self, nodes: ArrayLike) -> pd.Categorical:
        """The sphere that has over three quarters of it ("structure", "attribute"), else "combined"."""
        return pd.Categorical.from_codes(np.digitize(self.structure_share(nodes), KIND_SHARES), KINDS)

    @property
    def scorer(self) -> Scorer:
        """A reopened run makes its inputs again, once, which takes a while."""
        with self._lock:
            if self._scorer is None:
                self._scorer = self.model.attach(self.graph, choose_device(self.device))
            return self._scorer

    def embeddings(self, nodes: ArrayLike) -> Embeddings:
        return self.scorer.embeddings(np.asarray(nodes, dtype=np.int64))

    def signal_table(self) -> pd.DataFrame:
        """Every measure of every node, in the user's units, and missing where it does not apply."""
        values = {name: measure.values for name, measure in self.scorer.measures.items()}
        return pd.DataFrame(values, pd.RangeIndex(self.graph.n_nodes), copy=False)

    @cached_property
    def unusual_rows(self) -> UnusualRows:
        """How unusual each of `graph.edge_rows` is, and why."""
        return unusual_rows(self.scorer.preparation)

    def evidence(self, nodes: ArrayLike) -> pd.DataFrame | None:
        """What a later fit needs to learn from verdicts on these nodes; None if the preset has no signals."""
        return self.scorer.evidence(np.asarray(nodes, dtype=np.int64))

    def reasons(self, nodes: ArrayLike) -> list[list[Reason]]:
        """For each node, the few things that add most to its score, largest first."""
        wanted = np.asarray(nodes, dtype=np.int64).tolist()
        new = np.array([node for node in wanted if node not in self.explained], np.int64)
        made = dict(zip(new.tolist(), self.reasoner.explain(new), strict=True)) if len(new) else {}
        self.explained |= {node: made[node] for node in new[self.ranks[new] <= EXPLAINED].tolist()}
        return [list(made[node] if node in made else self.explained[node]) for node in wanted]

    def table(
        self, flags: Flags | None = None, nodes: ArrayLike | None = None, explained: int = EXPLAINED
    ) -> pd.DataFrame:
        """A row for each of `nodes` (by default all, most anomalous first), indexed by position.

        Flagged nodes have reasons, and so have the first `explained` rows.
        """
        flags = flags or self.flag()
        nodes = self.order if nodes is None else np.asarray(nodes, dtype=np.int64)
        ranks = self.ranks[nodes]
        wanted = flags.mask[nodes] | (np.arange(len(nodes)) < explained)
        texts = ["", *(" | ".join(one.text for one in some) for some in self.reasons(nodes[wanted]))]
        columns = {
            "node": self.graph.ids.array.take(nodes),
            "rank": ranks,
            "score": self.scores[nodes],
            "flagged": flags.mask[nodes],
            "kind": self.kinds(nodes),
            "structure_distance": self.structure_distance[nodes],
            "attribute_distance": self.attribute_distance[nodes],
            "p_value": np.nan if self.p_values is None else self.p_values[nodes],
            "reasons": pd.array(texts, dtype="str").take(wanted.cumsum() * wanted),
        }
        return pd.DataFrame(columns, index=nodes)

    def metrics(self, truth: NDArray[np.int8] | None, flags: Flags) -> Metrics | None:
        """Against `graph.truth()`, on the labelled nodes whose labels the model did not fit."""
        if truth is None:
            return None
        fair = truth >= 0
        fair[self.known.fitted] = False
        return measure(truth[fair] == 1, self.scores[fair], flags.mask[fair])

    @cached_property
    def reasoner(self) -> Reasoner:
        return Reasoner(self.scorer, self.graph.ids)

    @cached_property
    def _ranking(self) -> Ranking:
        unlabelled = np.ones(self.graph.n_nodes, dtype=bool)
        unlabelled[np.concatenate([self.known.fitted, self.held_out, self.known.settled])] = False
        return Ranking(self.scores, self.order, self.calibration, unlabelled)
