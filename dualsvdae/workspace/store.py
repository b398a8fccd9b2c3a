"""Saved runs, each in its project."""

from __future__ import annotations

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import pandas as pd
from scipy import sparse

from dualsvdae import __version__
from dualsvdae.detection.flags import Rule
from dualsvdae.errors import SettingsError, StorageError
from dualsvdae.files import flush
from dualsvdae.graph import Graph
from dualsvdae.known import Known
from dualsvdae.schema import Schema
from dualsvdae.workspace import folders, graph_format, placing
from dualsvdae.workspace.database import insert, now, storable
from dualsvdae.workspace.draft import Draft
from dualsvdae.workspace.kept_reasons import write_reasons
from dualsvdae.workspace.parts import checksum
from dualsvdae.workspace.projects import ProjectStore
from dualsvdae.workspace.records import Place, RunInfo, checked_name, encode_rule, tidy_name, unused_name
from dualsvdae.workspace.run_format import read_result, to_json, write_model
from dualsvdae.workspace.verdicts import Verdicts

if TYPE_CHECKING:
    from dualsvdae.detection.fitted import Model
    from dualsvdae.detection.result import Result

# The last run saved or opened with each graph in memory, so that retraining does not write the graph again.
_stored: WeakKeyDictionary[Graph, RunInfo] = WeakKeyDictionary()
_NO_NODES = Graph(ids=pd.Index([""], dtype="str"), adjacency=sparse.csr_array((1, 1)))  # no id is blank


class _GraphGoneError(StorageError):
    """The stored copy that a save meant to share has been deleted or damaged."""


class Store(ProjectStore):
    """Projects, runs and verdicts under `DUALSVDAE_HOME`. It holds no connection: any thread may use it."""

    def runs(self, project: str | None = None) -> list[RunInfo]:
        """Newest first."""
        project = project and self.project(project).id
        with self.transaction() as database:
            query = "SELECT * FROM runs WHERE project = coalesce(?, project) ORDER BY rowid DESC"
            return [RunInfo.decode(row) for row in database.execute(query, (project,))]

    def info(self, id_or_name: str) -> RunInfo:
        """Of several runs with one name, the newest."""
        with self.transaction() as database:
            query = "SELECT * FROM runs WHERE id = :key OR name = :key ORDER BY id = :key DESC, rowid DESC"
            if row := database.execute(query, {"key": tidy_name(id_or_name)}).fetchone():
                return RunInfo.decode(row)
        names = ", ".join(repr(run.name) for run in self.runs()[:5])
        remedy = f"The latest are: {names}." if names else "Train in the dashboard, or use score --save NAME."
        raise StorageError(f"There is no saved run {id_or_name!r}; it may have been deleted. {remedy}")

    def newest_run(self, project: str, up_to: int) -> RunInfo | None:
        """Of the last period that has a run, among the project's up to this id."""
        with self.transaction() as database:
            query = "SELECT * FROM runs WHERE project = ? AND period <= ? ORDER BY period DESC, rowid DESC"
            row = database.execute(query, (project, up_to)).fetchone()
        return row and RunInfo.decode(row)

    def open(self, id_or_name: str) -> Result:
        info = self.info(id_or_name)
        with self.reading(info) as (run_folder, graph_folder):
            for folder, expected in (run_folder, info.checksum), (graph_folder, info.graph_checksum):
                if checksum(folder) != expected:
                    raise OSError(f"files in {folder} are missing or have changed")
            graph = graph_format.read_graph(graph_folder, info.graph_name, info.synthetic)
            result = read_result(run_folder, graph, info.settings, _usable(info.device))
        _stored[graph] = info
        return result

    @contextmanager
    def reading(self, info: RunInfo) -> Iterator[tuple[Path, Path]]:
        """The folders of a run and of its graph."""
        try:
            yield folders.run_folder(self.folder, info.id), self.graph_folder(info.graph_checksum)
        except (OSError, ValueError) as error:
            self.info(info.id)  # says so if it was deleted meanwhile
            raise StorageError(
                f"The saved run {info.name!r} is damaged: {error}. Restore that folder from a backup, or "
                "train again on the same data, which keeps your verdicts, and then delete this run."
            ) from error

    def place_of(self, graph: Graph) -> Place:
        """Beside the graph's own run, else the latest with the same ids and links, else in a new project."""
        with self.transaction() as database:
            query = "SELECT project, period, follows FROM runs WHERE id = ?"
            if graph in _stored and (own := database.execute(query, (_stored[graph].id,)).fetchone()):
                return Place(**own)
            return placing.find_graph(database, _key(graph))[0]

    def save(
        self,
        result: Result,
        name: str | None = None,
        rule: Rule | None = None,
        normal_class: str | None = None,
        **details: Any,
    ) -> RunInfo:
        """`details` are as for `commit`."""
        graph = result.graph
        details |= {"name": name, "rule": rule, "normal_class": normal_class, "notes": result.notes}
        details |= {"graph_name": graph.name, "nodes": graph.n_nodes, "synthetic": graph.synthetic}
        details |= {"schema": graph.schema, "graph_key": _key(graph), "device": result.device}
        details.setdefault("place", self.place_of(graph))
        draft = self.draft()
        try:
            draft.write_scores(0, result.scores, result.structure_distance, result.attribute_distance)
            with draft.writing():
                write_reasons(draft.run, result)
            if earlier := _stored.get(graph):
                with suppress(_GraphGoneError):
                    _stored[graph] = self.commit(
                        draft, result.model, result.known, graph_of=earlier, **details
                    )
                    return _stored[graph]
            draft.write_graph(0, graph)
            _stored[graph] = self.commit(draft, result.model, result.known, **details)
            return _stored[graph]
        finally:
            draft.discard()

    def check_writable(self) -> None:
        """Fail now, rather than after the training whose result is to be saved."""
        draft = self.draft()
        with draft.writing():
            draft.folder.mkdir(parents=True)
        draft.discard()

    def draft(self) -> Draft:
        """Begin a save. What killed saves left behind goes first, as its space may be needed."""
        self.sweep()
        return Draft.under(self.folder / "drafts")

    def commit(
        self,
        draft: Draft,
        model: Model,
        known: Known,
        *,
        graph_name: str,
        nodes: int,
        schema: Schema | None = None,
        synthetic: bool = False,
        notes: tuple[str, ...] = (),
        name: str | None = None,
        stem: str | None = None,
        rule: Rule | None = None,
        normal_class: str | None = None,
        anomalous_class: str | None = None,
        device: str = "auto",
        place: Place | None = None,
        raised: pd.DataFrame | None = None,
        graph_key: str | None = None,
        graph_of: RunInfo | None = None,
    ) -> RunInfo:
        """Make a run of a draft whose parts are all written. With `graph_of`, it shares that run's graph.

        Without a `name` it is called `stem`, with a number if that is taken. `raised` is as for `set_rule`.
        """
        name, graph_name = name if name is None else checked_name(name), storable(graph_name)
        with draft.writing():
            if graph_of is None:
                draft.check_whole(nodes)
                if schema:
                    graph_format.write_schema(draft.graph, schema)
            write_model(draft.run, model, known, notes)
            for path in *draft.folder.glob("*/*.json"), *draft.folder.glob("*/*.safetensors"):
                flush(path)
            row = {
                "id": (run_id := uuid.uuid4().hex[:12]),
                "created": now(),
                "version": __version__,
                "graph_key": graph_key or graph_format.stored_graph_key(draft.graph),
                "graph_name": graph_name,
                "nodes": nodes,
                "synthetic": synthetic,
                "settings": to_json(asdict(model.settings)),
                "stopped_after": next((x.epoch for x in model.history[-1:] if x.epoch < x.epochs), 0),
                "device": device,
                "normal_class": normal_class,
                "anomalous_class": anomalous_class,
                "rule": encode_rule(rule),
                "graph_checksum": (stored := graph_of.graph_checksum if graph_of else checksum(draft.graph)),
                "checksum": checksum(draft.run),
            }
        with self.transaction(write=True) as database:
            if graph_of is None:
                folders.place_graph(self.folder, draft.graph, stored)
            elif checksum(self.graph_folder(stored)) != stored:
                raise _GraphGoneError("The graph was deleted during this save. Train again.")
            row |= placing.enter(database, place, row, self.graph_folder(stored))
            row["name"] = name or unused_name(database, "runs", stem or graph_name, "" if stem else "run")
            folders.move(draft.run, folders.run_folder(self.folder, run_id))
            insert(database, "runs", row)
            _keep_alerts(database, run_id, raised)
            info = RunInfo.decode(database.execute("SELECT * FROM runs WHERE id = ?", (run_id,)).fetchone())
        draft.discard()
        with suppress(StorageError):  # the run is saved; the next sweep can do the rest
            self.sweep()
        return info

    def rename(self, run_id: str, name: str) -> None:
        run_id, name = self.info(run_id).id, checked_name(name)
        with self.transaction(write=True) as database:
            if database.execute("SELECT 1 FROM runs WHERE name = ? AND id != ?", (name, run_id)).fetchone():
                raise SettingsError(f"Another run is called {name!r}. Choose a different name.")
            database.execute("UPDATE runs SET name = ? WHERE id = ?", (name, run_id))

    def set_rule(self, run_id: str, rule: Rule | None, raised: pd.DataFrame | None = None) -> None:
        """Remember how the run's nodes are flagged. A run that has been deleted is passed over.

        `raised` has the `type`, `id` and `status` of the alerts. A period keeps those of its newest run.
        """
        with self.transaction(write=True) as database:
            database.execute("UPDATE runs SET rule = ? WHERE id = ?", (encode_rule(rule), run_id))
            _keep_alerts(database, run_id, raised)

    def delete(self, run_id: str) -> None:
        """Periods and verdicts stay. A project with one period, and no verdict or other run, goes too."""
        info = self.info(run_id)
        with self.transaction(write=True) as database:
            folders.delete_runs(database, self.folder, [info.id])
            database.execute(
                "DELETE FROM projects WHERE id = :id "
                "AND (SELECT count(*) FROM periods WHERE project = :id) < 2 "
                "AND id NOT IN (SELECT project FROM runs UNION SELECT project FROM actions)",
                {"id": info.project},
            )
        self.sweep()

    def verdicts(self, key: str) -> Verdicts:
        """Those of a project, given by its id or name or by the `graph_key` of one of its runs.

        Nodes are named as in that graph, or in the project's newest period.
        """
        with self.transaction() as database:
            place, stored = placing.find_graph(database, key)
        project, follows = place.project or self.project(key).id, place.follows
        if place.project is None and (periods := self.history(project)):
            stored, follows = periods[-1].graph_checksum, placing.follows(periods[:-1])
        nodes = _NO_NODES
        if stored:
            with suppress(OSError, ValueError):  # verdicts outlast a damaged graph
                nodes = graph_format.read_nodes(self.graph_folder(stored))
        return Verdicts(self.database, project, nodes, follows)


def _usable(device: str) -> str:
    """A run that was made on a GPU may be opened where there is none."""
    return "cpu" if device == "cpu" else "auto"


def _key(graph: Graph) -> str:
    return _stored[graph].graph_key if graph in _stored else graph.remember(graph_format.graph_key)


def _keep_alerts(database: sqlite3.Connection, run_id: str, raised: pd.DataFrame | None) -> None:
    query = "SELECT id, period FROM runs WHERE period = (SELECT period FROM runs WHERE id = ?)"
    newest = database.execute(f"{query} ORDER BY rowid DESC", (run_id,)).fetchone()
    if raised is not None and newest and newest["id"] == run_id:
        database.execute("DELETE FROM alerts WHERE period = ?", (newest["period"],))
        rows = raised[["type", "id", "status"]].itertuples(index=False, name=None)
        database.executemany("INSERT INTO alerts VALUES (?, ?, ?, ?)", ((newest["period"], *x) for x in rows))
