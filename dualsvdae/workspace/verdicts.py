"""An analyst's verdicts and notes on the nodes of one project."""

import getpass
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from dualsvdae.errors import SettingsError, StorageError
from dualsvdae.graph import Graph
from dualsvdae.rows import UNTYPED, Positions
from dualsvdae.workspace.database import insert, now, storable, transaction

VERDICTS = ("anomalous", "normal", "unsure")
UNDECIDED = "undecided"  # takes a verdict back, and keeps its history
AMENDS = timedelta(minutes=10)  # a note that its author edits within this time stays one entry


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A log of actions, in which the latest verdict and the latest note on a node stand.

    A node is kept by type and bare id, so it is found in any period. Callers name it as `graph` does.
    """

    path: Path
    project: str
    graph: Graph
    follows: int  # of the rows on which verdicts are given
    run: str | None = None

    def record(
        self,
        node_ids: Iterable[object],
        verdict: str | None,
        note: str | None = None,
        author: str | None = None,
    ) -> int:
        """Returns the action's id, for `undo`, once it is on disk. None leaves a verdict or note as it is."""
        if verdict not in (*VERDICTS, UNDECIDED, None):
            raise SettingsError(
                f"The verdict is {verdict!r}; choose one of: {', '.join(VERDICTS)}, {UNDECIDED}."
            )
        nodes = identify(self.graph, [node_ids] if isinstance(node_ids, str) else map(str, node_ids))
        marks = set(nodes.itertuples(index=False, name=None))
        with transaction(self.path, write=True) as database:
            if verdict is None:
                self._drop_draft_note(database, marks, author or system_user())
            return self.add(database, marks, verdict, note, author)

    def add(
        self,
        database: sqlite3.Connection,
        marks: Iterable[tuple[str, str, str]],
        verdict: str | None,
        note: str | None,
        author: str | None,
        time: str | None = None,
    ) -> int:
        """One action, within the caller's transaction. A mark is a row of `identify`."""
        table, key = ("runs", self.run) if self.run else ("projects", self.project)
        if not database.execute(f"SELECT 1 FROM {table} WHERE id = ?", (key,)).fetchone():
            raise StorageError(
                f"Nothing was saved: this {table[:-1]} has been deleted. Open another run, and decide there."
            )
        row = {
            "project": self.project,
            "follows": self.follows,
            "verdict": verdict,
            "note": note and storable(note),
            "author": storable(author or system_user()),
            "created": time or now(),
        }
        action = insert(database, "actions", row)
        database.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?)", ((action, *x) for x in marks))
        return action

    def undo(self, action_id: int) -> None:
        """Take back that action alone: earlier verdicts on its nodes stand again, and later ones stay."""
        with transaction(self.path, write=True) as database:
            database.execute("DELETE FROM actions WHERE id = ? AND project = ?", (action_id, self.project))

    def revision(self) -> tuple[int, int]:
        """The last action's id and the number of actions: it changes whenever the verdicts do."""
        with transaction(self.path) as database:
            query = "SELECT coalesce(max(id), 0), count(*) FROM actions WHERE project = ?"
            last, actions = database.execute(query, (self.project,)).fetchone()
        return last, actions

    def current(self) -> pd.DataFrame:
        """The project's standing verdicts and notes, indexed by node id, oldest first."""
        return latest(self.log())[["verdict", "note"]]

    def standing(self) -> pd.DataFrame:
        """Those on the graph's nodes, with their `position`, and the last action's `author` and `time`."""
        return latest(self.log().query("position >= 0"))

    def history(self, node_ids: Iterable[object]) -> pd.DataFrame:
        """Every action on these nodes of the graph, oldest first. What one left as it was is missing."""
        log = self.log()
        log = log[log["position"].isin(self.graph.positions(node_ids))]
        return log[["node", "verdict", "note", "author", "time"]].reset_index(drop=True)

    def log(self) -> pd.DataFrame:
        """A row for each action and node, oldest first. `position` is -1 for a node that the graph lacks."""
        with transaction(self.path) as database:
            log = read_log(database, self.project)
        log["position"] = at = locate(self.graph, log)
        namesakes = self.graph.places(log["node"]) >= 0
        absent = log["node"].mask(namesakes, log["type"] + ":" + log["id"])
        return log.assign(node=absent.mask(at >= 0, self.graph.ids.array.take(at)))

    def _drop_draft_note(
        self, database: sqlite3.Connection, marks: set[tuple[str, str, str]], author: str
    ) -> None:
        query = "SELECT * FROM actions WHERE project = ? ORDER BY id DESC LIMIT 1"
        last = database.execute(query, (self.project,)).fetchone()
        if last is None or last["verdict"] is not None or last["author"] != author:
            return
        marked = database.execute("SELECT type, id, node FROM marks WHERE action = ?", (last["id"],))
        recent = datetime.now(UTC) - datetime.fromisoformat(last["created"]) < AMENDS
        if recent and set(map(tuple, marked)) == marks:
            database.execute("DELETE FROM actions WHERE id = ?", (last["id"],))


def read_log(database: sqlite3.Connection, project: str) -> pd.DataFrame:
    texts = ["type", "id", "node", "verdict", "note", "author", "time"]
    rows = database.execute(
        "SELECT action, follows, type, marks.id, node, verdict, note, author, created "
        "FROM actions JOIN marks ON action = actions.id WHERE project = ? ORDER BY action, node",
        (project,),
    )
    log = pd.DataFrame(map(tuple, rows), columns=["action", "follows", *texts])
    log = log.astype({"action": int, "follows": int} | dict.fromkeys(texts, "str"))
    return log.assign(time=pd.to_datetime(log["time"], utc=True, format="ISO8601"))


def latest(log: pd.DataFrame, by: str | list[str] = "node") -> pd.DataFrame:
    """What stands for each node, oldest first. `follows` is the verdict's; no verdict or note is ""."""
    log = log.assign(follows=log["follows"].where(log["verdict"].notna()))
    table = log.groupby(by, sort=False).last().sort_values("action", kind="stable")
    table = table.fillna({"verdict": "", "note": ""}).replace({"verdict": {UNDECIDED: ""}})
    return table[(table["verdict"] != "") | (table["note"] != "")]


def identify(graph: Graph, node_ids: Iterable[str]) -> pd.DataFrame:
    """The `type`, bare `id` and written form, `node`, of each. One that the graph lacks may be UNTYPED."""
    names = pd.Series(list(map(storable, node_ids)), dtype="str")
    nodes = pd.DataFrame({"type": UNTYPED, "id": names, "node": names})
    for name in graph.node_types.categories:
        typed = names.str.startswith(f"{name}:")
        nodes.loc[typed, "type"], nodes.loc[typed, "id"] = name, names[typed].str.slice(len(name) + 1)
    found = graph.find(names)
    nodes.loc[found >= 0] = describe(graph, found[found >= 0]).to_numpy()
    return nodes


def describe(graph: Graph, nodes: Positions) -> pd.DataFrame:
    """As `identify`, for positions."""
    columns = {"type": graph.node_types[nodes], "id": graph.bare_ids[nodes], "node": graph.ids[nodes]}
    return pd.DataFrame(columns).astype("str")


def locate(graph: Graph, nodes: pd.DataFrame) -> Positions:
    """The position of each row of `identify`, or -1. If either side has no type, the written form decides."""
    typed, written = graph.locate(nodes["type"], nodes["id"]), graph.places(nodes["node"])
    untyped = (nodes["type"] == UNTYPED).to_numpy() | (graph.node_types[written] == UNTYPED)
    return np.where((typed < 0) & untyped, written, typed)


def system_user() -> str:
    with suppress(OSError, KeyError):  # a container's user may have no name
        return getpass.getuser()
    return ""
