"""Results on disk as they come, a line of JSON each, so that an interrupted benchmark can resume."""

import json
import platform
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from dualsvdae import __version__
from dualsvdae.errors import DualSVDAEError, GraphInputError, StorageError

Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Trial:
    key: Record  # all that decides the result: graph, method, settings, seed and so on
    measure: Callable[[], Record]


class Journal:
    def __init__(self, path: Path, *, again: bool = False) -> None:
        """With `again`, results from before are measured anew."""
        self.path = path
        self._done: dict[str, Record] = {}
        with suppress(FileNotFoundError):
            for line in [] if again else path.read_bytes().splitlines():
                with suppress(ValueError, KeyError, TypeError):  # a line that a kill cut short
                    record = json.loads(line)
                    if record["versions"]["dualsvdae"] == __version__:
                        self._done[_name(record["key"])] = record

    def run(self, title: str, trials: Sequence[Trial]) -> pd.DataFrame:
        """A row a trial, with its key and its figures. One that failed has an `error`, and is not kept."""
        waiting = [trial for trial in trials if _name(trial.key) not in self._done]
        if reused := len(trials) - len(waiting):
            _say(f"{title}: {reused} of {len(trials)} results are from {self.path}; --again measures anew.")
        start, failed = time.monotonic(), {}
        for number, trial in enumerate(waiting, 1):
            began = time.monotonic()
            try:
                figures = trial.measure()
            except GraphInputError:
                raise
            except DualSVDAEError as error:
                figures = failed[_name(trial.key)] = {"error": str(error)}
            else:
                self._append(trial.key, figures | {"seconds": round(time.monotonic() - began, 3)})
            left = (time.monotonic() - start) / number * (len(waiting) - number)
            what = ", ".join(f"{name} {value}" for name, value in trial.key.items() if name != "settings")
            outcome = f": {figures['error']}" if "error" in figures else ""
            _say(f"{title} {number}/{len(waiting)}, about {left / 60:.0f} min left: {what}{outcome}")
        found = {name: record["figures"] for name, record in self._done.items()} | failed
        return pd.DataFrame([trial.key | found[_name(trial.key)] for trial in trials])

    def _append(self, key: Record, figures: Record) -> None:
        record = {"key": key, "figures": figures, "at": datetime.now(UTC).isoformat(), "versions": versions()}
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a") as file:
                file.write(f"\n{json.dumps(record)}")  # the line break first closes a line that was cut short
        except OSError as error:
            raise StorageError(
                f"Could not write {self.path}: {error.strerror}. Free some disk space or choose another "
                "--folder. The results so far are kept."
            ) from error
        self._done[_name(key)] = record


def versions() -> Record:
    found: Record = {"dualsvdae": __version__, "python": platform.python_version()}
    for package in "torch", "dgl", "numpy", "scipy", "scikit-learn":
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found | {"machine": platform.machine(), "threads": torch.get_num_threads()}


def _name(key: Record) -> str:
    return json.dumps(key, sort_keys=True)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
