"""A run as a folder: the model, what was known, and a score for each node."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import safetensors.numpy

from dualsvdae.features.encoder import Encoder
from dualsvdae.graph import Graph
from dualsvdae.known import Known
from dualsvdae.settings import Settings
from dualsvdae.workspace import parts
from dualsvdae.workspace.kept_reasons import read_reasons

if TYPE_CHECKING:
    from dualsvdae.detection.fitted import Model
    from dualsvdae.detection.result import Result

PER_NODE = ("score", "structure_distance", "attribute_distance")


def to_json(values: dict[str, Any]) -> str:
    return json.dumps(values, default=lambda number: number.item())  # settings may be NumPy numbers


def write_scores_part(folder: Path, number: int, *per_node: np.ndarray) -> None:
    parts.write_part(folder / "scores", number, pa.table(list(per_node), PER_NODE))


def write_model(folder: Path, model: Model, known: Known, notes: tuple[str, ...]) -> None:
    groups = {
        "statistics": model.statistics,
        "weights": model.weights,
        "known": {name: x for name, x in vars(known).items() if name != "precedents"},
        "calibration": {"scores": model.calibration}
        | ({} if model.recalibration is None else {"anew": model.recalibration}),
    }
    arrays = {
        f"{group}/{name}": np.asarray(values, order="C")
        for group, members in groups.items()
        for name, values in members.items()
    }
    (folder / "model.safetensors").write_bytes(safetensors.numpy.save(arrays))
    description = {
        "encoder": model.encoder.to_dict(),
        "types": model.types,
        "signals": model.signals,
        "history": [asdict(step) for step in model.history],
        "notes": notes,
    }
    (folder / "model.json").write_text(to_json(description))


def read_result(folder: Path, graph: Graph, settings: Settings, device: str = "auto") -> Result:
    from dualsvdae.detection.fitted import PRESET_TYPES, Model
    from dualsvdae.detection.result import Result
    from dualsvdae.model.training import Progress

    description = json.loads((folder / "model.json").read_text())
    arrays = safetensors.numpy.load((folder / "model.safetensors").read_bytes())

    def group(wanted: str) -> dict[str, np.ndarray]:
        return {
            name.split("/", 1)[1]: x.copy() for name, x in arrays.items() if name.startswith(f"{wanted}/")
        }

    model = Model(
        settings=settings,
        preset_type=PRESET_TYPES[settings.preset],
        encoder=Encoder.from_dict(description["encoder"]),
        types=tuple(description["types"]),
        signals=tuple((name, version) for name, version in description["signals"]),
        statistics=group("statistics"),
        weights=group("weights"),
        calibration=group("calibration")["scores"],
        recalibration=group("calibration").get("anew"),
        history=tuple(Progress(**step) for step in description["history"]),
    )
    scores, structure, attribute = map(parts.to_array, parts.read_table(folder / "scores").columns)
    return Result(
        graph=graph,
        model=model,
        known=Known(**group("known"), precedents=None),
        scores=scores,
        structure_distance=structure,
        attribute_distance=attribute,
        notes=tuple(description["notes"]),
        device=device,
        explained=read_reasons(folder),
    )
