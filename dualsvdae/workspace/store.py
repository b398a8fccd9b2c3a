"""Saved runs. A run exists once its row is in the database, which happens after its files are whole."""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
import uuid
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, get_args
from weakref import WeakKeyDictionary

from dualsvdae import __version__
from dualsvdae.detection.flags import Rule
from dualsvdae.errors import SettingsError, StorageError
from dualsvdae.files import home
from dualsvdae.graph import Graph
from dualsvdae.settings import Settings
from dualsvdae.workspace.database import transaction
from dualsvdae.workspace.draft import Draft
from dualsvdae.workspace.graph_format import GraphPart, graph_key, read_graph
from dualsvdae.workspace.parts import checksum
from dualsvdae.workspace.run_format import read_result, to_json, write_model
from dualsvdae.workspace.verdicts import Verdicts

if TYPE_CHECKING:
    from dualsvdae.detection.fitted import Model
    from dualsvdae.detection.result import Result
    from dualsvdae.model.preset import Known

NAME_LENGTH = 200
_RULES = {rule.__name__: rule for rule in get_args(Rule)}

# The last run saved or opened with each graph in memory, so that retraining does not write the graph again.
_stored: WeakKeyDictionary[Graph, RunInfo] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    id: str
    name: str
    created: datetime
    version: str  # of the package that made the run
    graph_key: str  # the graph's verdicts are kept under this
    graph_name: str
    nodes: int
    synthetic: bool
    settings: Settings
    normal_class: str | None
    rule: Rule | None
    graph_checksum: str  # of the graph's folder, and its name
    checksum: str  # of the run's folder


class Store:
    """The runs and verdicts under `DUALSVDAE_HOME`. It holds no connection, so any thread may use it."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or home() / "workspace"
        self._database = self.folder / "workspace.sqlite"

    def runs(self) -> list[RunInfo]:
        """Newest first."""
        with transaction(self._database) as database:
            return [self._decode(row) for row in database.execute("SELECT * FROM runs ORDER BY rowid DESC")]

    def info(self, id_or_name: str) -> RunInfo:
        """Of several runs with one name, the newest."""
        runs = self.runs()
        name = " ".join(id_or_name.split())
        for found in [run for run in runs if run.id == id_or_name], [run for run in runs if run.name == name]:
            if found:
                return found[0]
        names = ", ".join(repr(run.name) for run in runs[:5])
        remedy = f"The latest are: {names}." if runs else "Train in the dashboard, or use score --save NAME."
        raise StorageError(f"There is no saved run {id_or_name!r}; it may have been deleted. {remedy}")

    def open(self, id_or_name: str) -> Result:
        info = self.info(id_or_name)
        run_folder, graph_folder = self.folder / "runs" / info.id, self._graph_folder(info)
        try:
            for folder, expected in (run_folder, info.checksum), (graph_folder, info.graph_checksum):
                if checksum(folder) != expected:
                    raise OSError(f"files in {folder} are missing or have changed")
            result = read_result(run_folder, read_graph(graph_folder, info.graph_name), info.settings)
        except OSError as error:
            raise StorageError(
                f"The saved run {info.name!r} is damaged: {error}. Restore that folder from a backup, or "
                "train again on the same data, which keeps your verdicts, and then delete this run."
            ) from error
        _stored[result.graph] = info
        return result

    def save(
        self,
        result: Result,
        name: str | None = None,
        rule: Rule | None = None,
        normal_class: str | None = None,
    ) -> RunInfo:
        graph, draft = result.graph, self.draft()
        try:
            earlier = _stored.get(graph)
            with draft.writing():
                if earlier and checksum(self._graph_folder(earlier)) != earlier.graph_checksum:
                    earlier = None
            if earlier is None:
                draft.write_graph(0, GraphPart.whole(graph))
            draft.write_scores(0, result.scores, result.structure_distance, result.attribute_distance)
            _stored[graph] = self.commit(
                draft,
                result.model,
                result.known,
                graph_name=graph.name,
                nodes=graph.n_nodes,
                synthetic=graph.synthetic,
                notes=result.notes,
                name=name,
                rule=rule,
                normal_class=normal_class,
                graph_of=earlier,
            )
            return _stored[graph]
        finally:
            draft.discard()

    def draft(self) -> Draft:
        """Begin a save. What killed saves left behind goes first, as its space may be needed."""
        self._sweep()
        return Draft.under(self.folder / "drafts")

    def commit(
        self,
        draft: Draft,
        model: Model,
        known: Known,
        *,
        graph_name: str,
        nodes: int,
        synthetic: bool = False,
        notes: tuple[str, ...] = (),
        name: str | None = None,
        rule: Rule | None = None,
        normal_class: str | None = None,
        graph_of: RunInfo | None = None,
    ) -> RunInfo:
        """Make a run of a draft whose parts are all written. With `graph_of`, it shares that run's graph."""
        name = None if name is None else _checked(name)
        with draft.writing():
            draft.check_whole(self._graph_folder(graph_of) if graph_of else draft.graph, nodes)
            write_model(draft.run, model, known, notes)
            for path in *draft.folder.glob("*/*.json"), *draft.folder.glob("*/*.safetensors"):
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            row = {
                "id": (run_id := uuid.uuid4().hex[:12]),
                "created": datetime.now(UTC).isoformat(),
                "version": __version__,
                "graph_key": graph_of.graph_key if graph_of else graph_key(draft.graph),
                "graph_name": graph_name,
                "nodes": nodes,
                "synthetic": synthetic,
                "settings": to_json(asdict(model.settings)),
                "normal_class": normal_class,
                "rule": _encode_rule(rule),
                "graph_checksum": (
                    graph_sum := graph_of.graph_checksum if graph_of else checksum(draft.graph)
                ),
                "checksum": checksum(draft.run),
            }
        with transaction(self._database, write=True) as database:
            row["name"] = name or _unused_name(database, graph_name)
            self._place_graph(draft, graph_sum)
            _move(draft.run, self.folder / "runs" / run_id)
            database.execute(f"INSERT INTO runs ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        draft.discard()
        return self.info(run_id)

    def rename(self, run_id: str, name: str) -> None:
        run_id, name = self.info(run_id).id, _checked(name)
        with transaction(self._database, write=True) as database:
            if database.execute("SELECT 1 FROM runs WHERE name = ? AND id != ?", (name, run_id)).fetchone():
                raise SettingsError(f"Another run is called {name!r}. Choose a different name.")
            database.execute("UPDATE runs SET name = ? WHERE id = ?", (name, run_id))

    def set_rule(self, run_id: str, rule: Rule | None) -> None:
        """Remember how the run's nodes are flagged. A run that has been deleted is passed over."""
        with transaction(self._database, write=True) as database:
            database.execute("UPDATE runs SET rule = ? WHERE id = ?", (_encode_rule(rule), run_id))

    def delete(self, run_id: str) -> None:
        """The graph and its verdicts go with the last run that uses them."""
        info = self.info(run_id)
        with transaction(self._database, write=True) as database:
            database.execute("DELETE FROM runs WHERE id = ?", (info.id,))
            database.execute(
                "DELETE FROM actions WHERE graph_key = ? AND graph_key NOT IN (SELECT graph_key FROM runs)",
                (info.graph_key,),
            )
        self._sweep()

    def verdicts(self, graph_key: str) -> Verdicts:
        return Verdicts(self._database, graph_key)

    def _graph_folder(self, info: RunInfo) -> Path:
        return self.folder / "graphs" / info.graph_checksum

    def _place_graph(self, draft: Draft, expected: str) -> None:
        """Keep one copy of a graph. A damaged copy is replaced, which mends the runs that share it."""
        place = self.folder / "graphs" / expected
        if not draft.graph.exists():
            if not place.exists():
                raise StorageError("The graph was deleted in another tab during this save. Train again.")
        elif checksum(place) != expected:
            shutil.rmtree(place, ignore_errors=True)
            _move(draft.graph, place)

    def _sweep(self) -> None:
        """Remove the folders that no run uses. A commit moves its folders in under the same lock."""
        with transaction(self._database, write=True) as database:
            used = {name for row in database.execute("SELECT id, graph_checksum FROM runs") for name in row}
            for folder in *self.folder.glob("runs/*"), *self.folder.glob("graphs/*"):
                if folder.name not in used:
                    shutil.rmtree(folder, ignore_errors=True)
        for draft in filter(Draft.abandoned, map(Draft, self.folder.glob("drafts/*"))):
            draft.discard()

    def _decode(self, row: sqlite3.Row) -> RunInfo:
        try:
            settings, rule = json.loads(row["settings"]), json.loads(row["rule"] or "null")
            decoded = {
                "created": datetime.fromisoformat(row["created"]),
                "synthetic": bool(row["synthetic"]),
                "settings": Settings(**settings | {"without": tuple(settings["without"])}),
                "rule": rule and _RULES[rule.pop("rule")](**rule),
            }
        except (ValueError, TypeError, KeyError) as error:
            raise StorageError(
                f"The entry for the run {row['name']!r} in {self._database} cannot be read ({error}). "
                f"It was made by dualsvdae {row['version']}: use that release, or restore a backup."
            ) from error
        return RunInfo(**dict(row) | decoded)


def _checked(name: str) -> str:
    if not (name := " ".join(name.split())):
        raise SettingsError("A run's name cannot be empty. Type a few words.")
    return name[:NAME_LENGTH].encode(errors="replace").decode()


def _unused_name(database: sqlite3.Connection, graph_name: str) -> str:
    taken = {name for (name,) in database.execute("SELECT name FROM runs")}
    stem = graph_name[: NAME_LENGTH - 20]
    return next(name for number in count(1) if (name := _checked(f"{stem}, run {number}")) not in taken)


def _encode_rule(rule: Rule | None) -> str | None:
    return None if rule is None else to_json({"rule": type(rule).__name__, **asdict(rule)})


def _move(folder: Path, place: Path) -> None:
    place.parent.mkdir(exist_ok=True)
    folder.rename(place)
