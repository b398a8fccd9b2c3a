"""The SQLite file that lists the runs and holds the verdicts. Its write lock is the store's only lock."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dualsvdae.errors import StorageError

FORMAT = 1
WAIT_SECONDS = 30

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS runs (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, created TEXT NOT NULL, version TEXT NOT NULL,
        graph_key TEXT NOT NULL, graph_name TEXT NOT NULL, nodes INTEGER NOT NULL,
        synthetic INTEGER NOT NULL, settings TEXT NOT NULL,
        normal_class TEXT, rule TEXT, graph_checksum TEXT NOT NULL, checksum TEXT NOT NULL)""",
    # AUTOINCREMENT never reuses an id, so a repeated undo cannot remove another tab's verdict.
    """CREATE TABLE IF NOT EXISTS actions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, graph_key TEXT NOT NULL, verdict TEXT NOT NULL,
        note TEXT NOT NULL, created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
    """CREATE TABLE IF NOT EXISTS marks (
        action INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE, node TEXT NOT NULL,
        PRIMARY KEY (action, node)) WITHOUT ROWID""",
    f"PRAGMA user_version = {FORMAT}",
)


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing. Writers wait for each other, across threads and processes. Reading creates no file."""
    try:
        # A new, empty list would make every saved run look like the leftover of a killed save.
        if any(path.parent.glob("runs/*")) and not (path.exists() and path.stat().st_size):
            raise _damaged(path, "it is missing or empty")
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        place = path if write or path.exists() else ":memory:"
        with closing(sqlite3.connect(place, timeout=WAIT_SECONDS, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("PRAGMA secure_delete = ON")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise StorageError(
                    f"The saved runs in {path.parent} have format {version}, from a newer release; this one "
                    f"reads up to format {FORMAT}. Upgrade dualsvdae, or point DUALSVDAE_HOME elsewhere."
                )
            database.execute("BEGIN IMMEDIATE" if write or not version else "BEGIN")
            for statement in () if version else _SCHEMA:
                database.execute(statement)
            yield database
            database.execute("COMMIT")
    except (OSError, sqlite3.DatabaseError) as error:
        raise _explain(path, error) from error


def unwritable(folder: Path, error: Exception) -> StorageError:
    return StorageError(
        f"Could not save in {folder}: {getattr(error, 'strerror', None) or error}. Free some disk space or "
        "set DUALSVDAE_HOME to a folder that you can write to, then try again. Earlier work is unchanged."
    )


def _explain(path: Path, error: Exception) -> StorageError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the low byte is the primary code
    if code == sqlite3.SQLITE_BUSY:
        return StorageError(f"Another program has held {path} for {WAIT_SECONDS} s. Close it, and try again.")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
        return _damaged(path, error)
    return unwritable(path.parent, error)


def _damaged(path: Path, cause: object) -> StorageError:
    return StorageError(
        f"The list of saved runs, {path}, is damaged ({cause}). Restore it from a backup, or move the "
        f"folder {path.parent} away to start afresh."
    )
