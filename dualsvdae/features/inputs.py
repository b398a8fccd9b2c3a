"""The inputs of preset `default`: content, its diffusion over the graph, and the signals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dualsvdae.features.content import Content, encoded
from dualsvdae.features.diffusion import diffused_content
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.signal import Coordinate, Measure, Signal, measured
from dualsvdae.rows import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Inputs:
    encoder: Content
    content: Floats  # (N, width)
    diffused: Floats  # (N, width)
    measures: dict[str, Measure]
    coordinates: list[Coordinate]
    signals: Floats  # (N, coordinates + 1), standardised within each type; the last is the degree


def prepare(preparation: Preparation, signals: Sequence[Signal]) -> Inputs:
    """No label plays a part, so every fit on a graph shares the inputs and statistics of the first."""
    if preparation.statistics:
        return _prepare(preparation, signals)
    key = preparation.columns, preparation.types, preparation.topology.device, tuple(signals)
    inputs, statistics = preparation.graph.remember(
        lambda _: (_prepare(preparation, signals), dict(preparation.statistics)), key
    )
    preparation.statistics.update(statistics)
    return inputs


def _prepare(preparation: Preparation, signals: Sequence[Signal]) -> Inputs:
    topology, fitting = preparation.topology, not preparation.statistics
    content, excluded = preparation.shared(encoded), {name.casefold() for name in preparation.graph.excluded}
    measures, coordinates = preparation.shared(measured), []
    for signal in sorted(signals, key=lambda one: one.pools):
        preparation.checkpoint(f"Measuring {signal.name.replace('_', ' ')}")
        for found in signal.measure(preparation):
            if isinstance(found, Coordinate):
                coordinates.append(found)
            elif found.name.casefold() not in excluded:
                measures[found.name] = found

    raw = np.column_stack(
        [*(one.values for one in coordinates), np.log1p(topology.degrees, dtype=np.float32)]
    )
    least = [*(one.least_spread for one in coordinates), 0]
    scaling = preparation.by_type(
        "signal_scaling", lambda: topology.sample(raw), lambda sample: _middle_and_spread(sample, least)
    )
    middle, spread = scaling[preparation.type_codes].transpose(1, 0, 2)

    encoder = preparation.shared(Content)
    preparation.release()  # before the diffusion takes its memory
    diffused = diffused_content(preparation, content, fitting)
    topology.release()
    return Inputs(
        encoder=encoder,
        content=content,
        diffused=diffused,
        measures=measures,
        coordinates=coordinates,
        signals=(raw - middle) / spread,
    )


def _middle_and_spread(sample: Floats, least: Sequence[float]) -> Floats:
    middle = np.median(sample, axis=0)
    spread = 1.25 * np.abs(sample - middle).mean(axis=0)  # the standard deviation, were it normal
    spread = np.maximum(spread, least, dtype=np.float32)
    return np.stack([middle, np.where(spread > 1e-6, spread, 1)])
