"""A fitted model: how it is made from a graph, and how it is applied to one."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dualsvdae.detection import shift
from dualsvdae.detection.flags import held_out_count
from dualsvdae.detection.leaks import leaking_columns
from dualsvdae.detection.metrics import auc
from dualsvdae.detection.scorer import NetworkScorer, Scored, Scorer
from dualsvdae.devices import free_bytes
from dualsvdae.errors import SettingsError, TrainingError
from dualsvdae.features.encoder import Encoder
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.signal import latest_signals, saved_signal
from dualsvdae.features.topology import Topology
from dualsvdae.graph import Graph
from dualsvdae.known import Known
from dualsvdae.memory import check_memory, free_memory
from dualsvdae.model.default import DefaultPreset
from dualsvdae.model.network import Sides
from dualsvdae.model.paper import PaperPreset
from dualsvdae.model.preset import Preset
from dualsvdae.model.training import Callback, Progress, Stopped, train
from dualsvdae.rows import Feature, GraphPart, Matrix, Positions
from dualsvdae.settings import Settings

PRESET_TYPES: dict[str, type[Preset]] = {"default": DefaultPreset, "paper": PaperPreset}
FEWEST_NODES = 10
VALIDATED = 3_000  # nodes of each group

Validation = tuple[Positions, Callable[[np.ndarray], float]]  # nodes, and how good their scores are


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """All that is needed to score a graph with these columns. Arrays and numbers only, so no pickle."""

    settings: Settings
    preset_type: type[Preset]
    encoder: Encoder
    types: tuple[str, ...]
    signals: tuple[tuple[str, int], ...]  # names and versions
    statistics: dict[str, np.ndarray]
    weights: dict[str, np.ndarray]
    calibration: NDArray[np.float32]  # ascending scores of the held-out normal nodes
    history: tuple[Progress, ...]
    recalibration: NDArray[np.float32] | None = None  # in its place, on a graph that has shifted

    @property
    def columns(self) -> tuple[Feature, ...]:
        return self.encoder.columns

    def attach(self, graph: Graph, device: torch.device) -> Scorer:
        """Prepare a graph's inputs as those of the fitted graph were, and rebuild the network."""
        preparation = Preparation(
            graph=graph,
            features=graph.remember(self.encoder.transform, key=self.encoder),
            columns=self.columns,
            topology=Topology(graph.adjacency, device),
            types=self.types,
            statistics=dict(self.statistics),
        )
        preset = self.preset_type(preparation, [saved_signal(*one) for one in self.signals])
        network = preset.network(self.settings, torch.Generator())
        network.load_state_dict({name: torch.tensor(value) for name, value in self.weights.items()})
        return NetworkScorer(preset, network.to(device), self.encoder)


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    model: Model
    scorer: Scorer
    scored: Scored  # of the nodes held here
    notes: tuple[str, ...] = ()


def fit_model(
    graph: GraphPart,
    encoder: Encoder,
    topology: Topology,
    known: Known,
    settings: Settings,
    *,
    callback: Callback,
    validation: Validation | None = None,
    preset_type: type[Preset] | None = None,
) -> Fit:
    """Prepare, train, score and calibrate. The same on one process as on each of several."""

    def checkpoint(stage: str) -> None:
        if callback(Progress(stage, epochs=settings.epochs)):
            raise Stopped("Stopped before training began, so there is no result. Train again when ready.")

    # The graph remembers its preparation, which must not keep the caller alive once this fit is over.
    during_fit = weakref.ref(checkpoint)
    preset_type = preset_type or PRESET_TYPES[settings.preset]
    checkpoint("Preparing")
    notes = []
    if leaking := leaking_columns(graph, topology, known):
        encoder = encoder.without(leaking)
        notes.append(
            f"Left out {', '.join(map(repr, leaking))}: one value marks nearly every known normal node and "
            "hardly any known anomaly, so it gives the label away. If it is known before a case is, put it "
            "back with include."
        )
    features = graph.remember(encoder.transform, key=encoder)
    _check_size(preset_type, graph, features, topology)
    types = tuple(
        sorted({name for some in topology.gather(list(graph.node_types.categories)) for name in some})
    )
    preparation = Preparation(
        graph=graph,
        features=features,
        columns=encoder.columns,
        topology=topology,
        types=types,
        statistics={},
        checkpoint=lambda stage: report(stage) if (report := during_fit()) else None,
    )
    signals = [one for one in latest_signals() if topology.is_whole or not one.whole_graph]
    preset = preset_type(preparation, signals)
    if left_out := [one.name for one in latest_signals() if one not in signals]:
        notes.append(f"Several ranks leave out the signals that need the whole graph: {', '.join(left_out)}.")
    network = preset.network(settings, torch.Generator().manual_seed(settings.seed)).to(topology.device)
    batches = preset.begin(network, known, torch.Generator(topology.device).manual_seed(settings.seed + 1))

    validation = validation or _against_unlabelled(preset, known)

    def validate() -> float:
        assert validation
        nodes, quality = validation
        return quality(network.score(preset.squared_distances(network, nodes)).numpy())

    with threadpool_limits(preset.training_threads, "openmp"):
        history = train(network, batches, callback, validate if validation else None)
    topology.broadcast_weights(network)
    callback(Progress("Scoring", len(history), settings.epochs))
    squared = preset.squared_distances(network, np.arange(len(topology.degrees)))
    enclosed = preset.enclosed(known)
    network.update_radii(Sides(*(preset.tensor(topology.lookup(side.numpy(), enclosed)) for side in squared)))
    scored = Scored.of(network, squared)
    scores = scored.scores
    _check_spread(
        topology.gather([float(x) for x in (scores.min(), scores.max(), network.weigh(squared).max())])
    )
    scorer, some = (
        NetworkScorer(preset, network, encoder),
        topology.sampled[:: len(topology.sampled) // shift.SAMPLE + 1],
    )
    if len(known.held_out):
        sample = partial(topology.lookup, nodes=some)
        keys = topology.lookup(graph.keys, known.held_out)
        unseen, fitted = sample(scores), np.isin(some, known.normal)
        unseen[fitted] = np.resize(
            topology.lookup(scores, known.held_out), fitted.sum()
        )  # as they would score
        preparation.statistics.update(shift.reference(shift.figures(scorer, sample), unseen, keys))
    model = Model(
        settings=settings,
        preset_type=preset_type,
        encoder=encoder,
        types=types,
        signals=tuple((one.name, one.version) for one in preset.signals),
        statistics=preparation.statistics,
        weights={name: value.cpu().numpy() for name, value in network.state_dict().items()},
        calibration=np.sort(topology.lookup(scores, known.held_out)),
        history=tuple(history),
    )
    return Fit(model=model, scorer=scorer, scored=scored, notes=(*notes, *preset.caveats(known)))


def _against_unlabelled(preset: Preset, known: Known) -> Validation | None:
    """Without validation labels: the AUC of unlabelled nodes against normal ones rises with the true AUC."""
    normal = known.normal[:: len(known.normal) // VALIDATED + 1]
    others = np.setdiff1d(preset.topology.sampled, known.fitted)
    others = others[:: len(others) // VALIDATED + 1]
    if not (preset.picks_epoch and len(normal) and len(others)):
        return None
    return np.r_[normal, others], lambda scores: auc(scores[: len(normal)], scores[len(normal) :])


def hold_out(known: Known, settings: Settings, nodes: int) -> Known:
    """Check the labels, and hold out some of the normal nodes."""
    normal, anomalous = known.normal, known.anomalous
    if len(anomalous) and not PRESET_TYPES[settings.preset].learns_from_anomalies:
        raise SettingsError(
            "Preset paper cannot learn from known anomalies. Use preset default, or leave them out."
        )
    if 2 * len(anomalous) > nodes:
        raise SettingsError(
            f"{len(anomalous):,} of the {nodes:,} nodes are named as anomalous, which leaves too few to "
            "learn what is normal. Check that the lists are not swapped."
        )
    count = held_out_count(len(normal), settings.held_out)
    shuffled = np.random.default_rng(settings.seed).permutation(normal)
    return replace(known, normal=np.sort(shuffled[count:]), held_out=np.sort(shuffled[:count]))


def _check_size(preset_type: type[Preset], graph: GraphPart, features: Matrix, topology: Topology) -> None:
    if topology.n_nodes < FEWEST_NODES:
        raise TrainingError(
            f"The graph is too small to train on: it has {topology.n_nodes} node(s), and learning what is "
            f"normal takes at least {FEWEST_NODES}. Add more of your data."
        )
    needed = preset_type.bytes_needed(graph, features)
    if preset_type.needs_graph_on_device:
        remedy, free = "Use preset default, which needs far less.", free_bytes(topology.device)
    else:
        remedy = "Close other programs, leave out columns, or share the graph among machines with torchrun."
        free = free_memory()
    check_memory("Training", needed, TrainingError, remedy, free)


def _check_spread(extremes: list[list[float]]) -> None:
    """From each process: its lowest and highest score, and its largest distance."""
    scores, distances = np.hsplit(np.array(extremes), [2])
    if not np.isfinite(scores).all():
        raise TrainingError("Some scores are not finite. Lower the learning rate, and train again.")
    if np.ptp(scores) <= 1e-5 * distances.max() + 1e-14:
        raise TrainingError(
            "Every node got the same score, so a ranking would mean nothing. Either nothing tells the nodes "
            "apart (add edges, or columns that vary), or the spheres collapsed to a point (use preset "
            "default, fewer epochs or a lower learning rate)."
        )
