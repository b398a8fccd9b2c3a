"""Preset `default`: propagation is done ahead, so a step costs the same on any graph."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from dualsvdae.features.content import asinh
from dualsvdae.features.inputs import prepare
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.signal import Signal
from dualsvdae.features.topology import SAMPLE
from dualsvdae.known import Known
from dualsvdae.model.attribution import Attribution
from dualsvdae.model.contrast import START, Contrast, contrast, discriminants
from dualsvdae.model.layers import MLP, Dense
from dualsvdae.model.learning.evidence import Evidence
from dualsvdae.model.learning.lesson import SIGNALS, Lesson, Pool, teach
from dualsvdae.model.network import Batch, Network, Sides
from dualsvdae.model.preset import Contributions, Preset
from dualsvdae.model.reconstruction import Pairs
from dualsvdae.rows import Floats, GraphPart, Matrix, Positions
from dualsvdae.settings import PRESETS, Settings
from dualsvdae.threads import serial_blas

BATCH, COLUMNS, HIDDEN = 256, 64, 64
LEARNED = 26  # the dimensions of an embedding that are trained; each coordinate of a signal adds one
SUSPECTS = 0.05  # the share of unlabelled nodes, oddest by the signals, that is taken for anomalous at first
# At the preset's own β, the signals of both sides weigh alike, and 0.15 times as much as a learned dimension.
BALANCE = {"structure": 1 / (1 - PRESETS["default"].beta), "attribute": 1 / PRESETS["default"].beta}
GAIN = 0.15


class SignalEncoder(nn.Module):
    """[x, e] -> z = [unit(x W + b + 0.3 MLP(x)), gain · e], where e is each signal's excess.

    The unit length bounds what is learned, and keeps it from collapsing to the origin.
    """

    gain: Tensor

    def __init__(self, width: int, fixed: int, generator: torch.Generator) -> None:
        super().__init__()
        self.linear = Dense(width, LEARNED, generator)
        self.mlp = MLP((width, HIDDEN, LEARNED), generator)
        self.register_buffer("gain", torch.zeros(fixed))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.cat(
            [nn.functional.normalize(self.learned(rows)), self.gain * rows[:, -len(self.gain) :]], dim=1
        )

    def learned(self, rows: Tensor) -> Tensor:
        """The centre lies along the first coordinate, so the lower that is, the odder the node."""
        x = rows[:, : -len(self.gain)]
        return self.linear(x) + 0.3 * self.mlp(x)

    @torch.no_grad()
    def start(self, odder: np.ndarray, gain: np.ndarray) -> None:
        """Begin as a linear map: the first coordinate falls along `odder`, and the others keep lengths."""
        self.linear.weight.mul_((3 * len(odder) / LEARNED) ** 0.5)
        for zeroed in self.linear.bias, *self.mlp.last.parameters():
            zeroed.zero_()
        self.linear.weight[:, 0], self.linear.bias[0] = torch.tensor(-odder), START
        self.gain.copy_(torch.tensor(gain))


class DefaultPreset(Preset):
    training_threads = 1
    learns_from_anomalies = True
    needs_graph_on_device = False
    picks_epoch = False

    @serial_blas()
    def __init__(self, preparation: Preparation, signals: Sequence[Signal] = ()) -> None:
        super().__init__(preparation)
        self.signals = tuple(signals)
        self.inputs = prepare(self.preparation, signals)
        self.measures, self.fixed = dict(self.inputs.measures), len(self.inputs.coordinates)
        self.lesson: Lesson | None = None
        self._load_lesson()

    @staticmethod
    def bytes_needed(graph: GraphPart, features: Matrix) -> int:
        (nodes, columns), sorted_rows = features.shape, 0
        if (rows := graph.edge_rows) is not None:  # each party holds them, with their amounts and times
            each = 20 + 16 * (rows.amount is not None) + 24 * (rows.time is not None)
            sorted_rows = len(rows) * (2 + len(rows.entities)) * each
        by_node = nodes * (1_000 + 12 * min(columns, 256))
        return 200_000_000 + by_node + 10 * graph.adjacency.nnz + 4_000 * columns + sorted_rows

    def network(self, settings: Settings, generator: torch.Generator) -> Network:
        content, signals = self.inputs.content.shape[1], self.inputs.signals.shape[1]
        structure, attribute = (
            SignalEncoder(content + signals, self.fixed, generator) for _ in Sides._fields
        )
        width = LEARNED + self.fixed
        return Network(structure, attribute, MLP((width, HIDDEN, content), generator), settings, width)

    def enclosed(self, known: Known) -> Positions:
        return known.normal if len(known.normal) else np.setdiff1d(self.topology.sampled, known.anomalous)

    @serial_blas()
    def begin(self, network: Network, known: Known, generator: torch.Generator) -> Iterator[Batch]:
        topology, settings, coordinates = self.topology, network.settings, self.inputs.coordinates
        gains = np.array(
            [
                [GAIN * BALANCE[side] * x.weight * (x.side == side) for x in coordinates]
                for side in Sides._fields
            ]
        )
        pool, x = self._pool(known, [1 - settings.beta, settings.beta] @ gains)
        directions, distances = discriminants(
            [side[:, : -self.fixed].numpy() for side in x], pool, settings.beta
        )
        chances = pool.suspects.astype(np.float64)
        if len(known.fitted) or known.precedents:
            chances, earned = teach(
                self.preparation, self.inputs, pool, distances, settings, known.precedents
            )
            directions = [direction if earned else 0 * direction for direction in directions]
            self._load_lesson()
        for side, direction, gain in zip(Sides._fields, directions, gains, strict=True):
            encoder_of(network, side).start(direction, np.sqrt(gain))
            network.get_buffer(f"{side}_sphere.centre")[0] = 1
        beside = self.rows(topology.lookup(topology.one_neighbour(), pool.nodes)).structure
        return self._batches(
            Sides(*map(self.tensor, x)), self.tensor(beside), contrast(pool, chances), generator
        )

    def _pool(self, known: Known, gains: np.ndarray) -> tuple[Pool, Sides]:
        """Held-out nodes count as unlabelled, exactly like the unseen normal nodes that they stand for."""
        topology, preparation, everyone = self.topology, self.preparation, self.topology.sampled
        types = topology.lookup(preparation.type_codes, known.fitted)
        if known.precedents:
            types = np.r_[types, pd.Index(preparation.types).get_indexer(known.precedents.types) + 1]
        if (taught := np.isin(preparation.sampled_types, types)).any():
            everyone = everyone[taught]  # labels on users say nothing of merchants
        groups = known.normal[:: len(known.normal) // SAMPLE + 1], known.anomalous, known.cleared
        nodes = np.unique(np.concatenate([np.setdiff1d(everyone, known.fitted), *groups]))
        normal, anomalous, cleared = (np.isin(nodes, group) for group in groups)
        x, unlabelled = self.rows(nodes), ~(normal | anomalous | cleared)
        for (
            side
        ) in x:  # a coordinate that is the same for all would only use up the margin of those pushed out
            side[:, -self.fixed :] *= side[:, -self.fixed :].diff(dim=0).any(dim=0)
        signals = x.attribute[:, -self.fixed :].square().numpy() @ gains
        limit = np.quantile(signals[unlabelled], 1 - SUSPECTS) if unlabelled.any() else np.inf
        pool = Pool(
            nodes=nodes,
            folds=topology.lookup(preparation.folds, nodes),
            normal=normal,
            anomalous=anomalous,
            cleared=cleared,
            unlabelled=unlabelled,
            suspects=unlabelled & (signals >= limit),
            signals=signals,
        )
        return pool, x

    def _load_lesson(self) -> None:
        if "lesson" in self.preparation.statistics:
            self.lesson = Lesson(self.preparation, self.inputs)
            self.measures |= self.lesson.evidence.nearby

    def _batches(
        self, x: Sides, beside: Tensor, start: Contrast, generator: torch.Generator
    ) -> Iterator[Batch]:
        """The structure encoder sees pulled nodes, pushed ones, the former's neighbours, and others."""
        pull, push = (
            self.tensor(weights.cumsum()[:-1] / weights.sum()) for weights in (start.pull, start.push)
        )
        width = x.attribute.shape[1] - self.fixed
        noise = self.tensor(np.repeat([start.noise / width**0.5, 0], [width, self.fixed])).float()
        place = torch.arange(3 * BATCH + COLUMNS, device=self.device)
        owner, _, neighbour, others = place.split(BATCH)
        pairs = Pairs(owner=owner, neighbour=neighbour, edge_weight=0.5, columns=others)

        def draw(cumulative: Tensor) -> Tensor:
            return torch.searchsorted(cumulative, torch.rand(BATCH, generator=generator, device=self.device))

        def blur(rows: Tensor) -> Tensor:
            return rows.addcmul(noise, torch.randn(rows.shape, generator=generator, device=self.device))

        while True:
            nodes = torch.cat([pulled := draw(pull), draw(push)])
            columns = torch.randint(len(beside), (COLUMNS,), generator=generator, device=self.device)
            structure, attributes = (side.index_select(0, nodes) for side in x)
            yield Batch(
                structure=(torch.cat([blur(structure), beside[pulled], x.structure[columns]]),),
                rows=place[: 2 * BATCH],
                attributes=blur(attributes),
                normal=BATCH,
                target=attributes[:BATCH, : self.inputs.content.shape[1]],
                pairs=pairs,
            )

    def rows(self, nodes: Positions) -> Sides:
        """What each encoder takes for these nodes, wherever they are held. On the CPU."""
        return self._rows(lambda values: self.topology.lookup(values, nodes))

    def evidence(self, nodes: Positions) -> pd.DataFrame:
        preparation = replace(self.preparation, statistics=dict(self.preparation.statistics))
        anomalous = preparation.statistics.get("anomalous keys", np.empty(0, np.uint64))
        evidence = Evidence(preparation, self.inputs, anomalous, Sides._fields)
        frame = pd.DataFrame(evidence.of(nodes), preparation.graph.keys[nodes], evidence.names)
        weights = GAIN * np.array([one.weight for one in self.inputs.coordinates], np.float32)
        excess = self._rows(lambda values: values[nodes]).attribute[:, -self.fixed :]
        return frame.assign(**{SIGNALS: excess.square().numpy() @ weights})

    def embedder(self, network: Network) -> Callable[[Positions], Sides]:
        return lambda nodes: self._embed(network, nodes)

    def contributions(self, network: Network, nodes: Positions) -> Contributions:
        """Each dimension's part of the distances is exact, and counts as far as it exceeds the usual."""
        found, beta = Attribution(self.inputs, nodes, self.preparation.features[nodes]), network.settings.beta
        some = np.arange(0, len(self.topology.degrees), len(self.topology.degrees) // 500 + 1)
        with torch.no_grad():
            own, typical = (self._embed(network, at) for at in (nodes, some))
        taught, inputs = np.zeros(len(nodes), np.float32), self._rows(lambda values: values[nodes])
        for side, weight, z, usual, x in zip(
            Sides._fields, (1 - beta, beta), own, typical, inputs, strict=True
        ):
            centre = network.get_buffer(f"{side}_sphere.centre")
            parts = (
                weight
                * (_squares(z, centre) - 0.9 * _squares(usual, centre).median(dim=0).values)
                .relu()
                .cpu()
                .numpy()
            )
            x = self.tensor(x).requires_grad_()
            found.add_learned(side, parts[:, 0], x, -encoder_of(network, side).learned(x)[:, 0])
            found.coordinates += parts[:, 1 : 1 + self.fixed]
            taught += parts[:, 1 + self.fixed :].sum(axis=1)
        if self.lesson:
            found.add_taught(self.lesson, taught)
        return found.finish(set(self.measures))

    def _embed(self, network: Network, nodes: Positions) -> Sides:
        """A lesson stretches the learned dimensions and the signals' by their weights, and adds its own."""
        x = Sides(*map(self.tensor, self._rows(lambda values: values[nodes])))
        z = Sides(network.structure_encoder(x.structure), network.attribute_encoder(x.attribute))
        if (lesson := self.lesson) is None:
            return z
        signals = (
            network.weigh(Sides(*(side[:, LEARNED:].square().sum(dim=1, keepdim=True) for side in z))) + 1e-9
        )
        fixed = (lesson.signals_weight * signals.log1p() / signals).sqrt()
        fixed = fixed.where(~self.tensor([one.standing for one in self.inputs.coordinates]), 1)
        learned = (lesson.encoders_weight * self.tensor(lesson.taught[nodes, None])).sqrt()
        taught, stretched = self.tensor(lesson.squared[nodes, None]), []
        for side, one, share in zip(
            Sides._fields, z, (1 - lesson.attribute_share, lesson.attribute_share), strict=True
        ):
            centre = network.get_buffer(f"{side}_sphere.centre")[:LEARNED]
            parts = (
                centre.lerp(one[:, :LEARNED], learned),
                fixed * one[:, LEARNED:],
                (BALANCE[side] * share * taught).sqrt(),
            )
            stretched.append(torch.cat(parts, dim=1))
        return Sides(*stretched)

    def _rows(self, pick: Callable[[Floats], Floats]) -> Sides:
        arrays = self.inputs.diffused, self.inputs.content, self.inputs.signals
        diffused, content, signals = map(pick, arrays)
        # Near 0 for a low signal, linear for a high one, logarithmic for an extreme one.
        high = signals[:, : self.fixed]
        softplus = np.maximum(high, 0) + np.log(1 + np.exp(-np.abs(high)))
        rest = 0.3 * asinh(signals), 3 * asinh(softplus / 3)
        return Sides(*(torch.from_numpy(np.hstack([own, *rest])) for own in (diffused, content)))


def encoder_of(network: Network, side: str) -> SignalEncoder:
    encoder = network.get_submodule(f"{side}_encoder")
    assert isinstance(encoder, SignalEncoder)
    return encoder


def _squares(z: Tensor, centre: Tensor) -> Tensor:
    """The learned dimensions together, then each of the others, in which the centre is 0."""
    return torch.cat(
        [(z[:, :LEARNED] - centre[:LEARNED]).square().sum(dim=1, keepdim=True), z[:, LEARNED:].square()],
        dim=1,
    )
