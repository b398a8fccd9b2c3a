"""An analyst's verdicts on the nodes of one graph."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from dualsvdae.errors import SettingsError
from dualsvdae.workspace.database import transaction

VERDICTS = ("anomalous", "normal", "unsure")


@dataclass(frozen=True)
class Verdicts:
    """A log of actions, in which the latest for a node stands. So nothing is ever overwritten."""

    path: Path
    graph_key: str

    def record(self, node_ids: Iterable[object], verdict: str, note: str = "") -> int:
        """Returns the action's id, for `undo`, once it is on disk."""
        if verdict not in VERDICTS:
            raise SettingsError(f"The verdict is {verdict!r}; choose one of: {', '.join(VERDICTS)}.")
        nodes = {node_ids} if isinstance(node_ids, str) else set(map(str, node_ids))
        note = note.encode(errors="replace").decode()  # a browser can send half of a surrogate pair
        with transaction(self.path, write=True) as database:
            (action,) = database.execute(
                "INSERT INTO actions (graph_key, verdict, note) VALUES (?, ?, ?) RETURNING id",
                (self.graph_key, verdict, note),
            ).fetchone()
            database.executemany("INSERT INTO marks VALUES (?, ?)", ((action, node) for node in nodes))
        return action

    def undo(self, action_id: int) -> None:
        """Take back that action alone: earlier verdicts on its nodes stand again, and later ones stay."""
        with transaction(self.path, write=True) as database:
            database.execute(
                "DELETE FROM actions WHERE id = ? AND graph_key = ?", (action_id, self.graph_key)
            )

    def current(self) -> pd.DataFrame:
        """The standing verdict and note, indexed by node id, oldest first."""
        with transaction(self.path) as database:
            # With max(), SQLite takes the other columns from the row that holds the maximum.
            rows = database.execute(
                "SELECT node, verdict, note, max(id) AS latest FROM actions JOIN marks ON action = id "
                "WHERE graph_key = ? GROUP BY node ORDER BY latest, node",
                (self.graph_key,),
            ).fetchall()
        table = pd.DataFrame([row[:3] for row in rows], columns=["node", "verdict", "note"], dtype="str")
        return table.set_index("node")
