"""A query's rows as a table, from SQLite, DuckDB or PostgreSQL, through Arrow's database drivers (ADBC)."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from dualsvdae.errors import GraphInputError

_FORMS = "sqlite:///FILE, duckdb:///FILE or postgresql://USER@HOST/DATABASE"
_PASSWORD = re.compile(
    r"://[^:/@\s]*:(?P<inline>.*)@|password\s*=\s*(?P<named>'[^']*'|[^&\s]+)", re.IGNORECASE
)


def read_sql(url: str, query: str) -> pd.DataFrame:
    """The rows of one query, for `read_graph`. The database is opened for reading only.

    `url` is sqlite:///FILE, duckdb:///FILE or postgresql://USER@HOST/DATABASE.
    """
    scheme = url.partition("://")[0].partition("+")[0].lower()
    scheme = "postgresql" if scheme == "postgres" else scheme
    if "://" not in url or scheme not in ("sqlite", "duckdb", "postgresql"):
        raise GraphInputError(f"The database's address is not understood. Write {_FORMS}.")
    try:
        failure = import_module("adbc_driver_manager").Error
        driver = import_module(f"adbc_driver_{scheme}.dbapi")
    except ImportError:
        raise GraphInputError(
            "Reading from a database needs its drivers. In a clone of dualsvdae, run: pip install '.[sql]'"
        ) from None
    query = query.strip().rstrip(";")
    try:
        with _connect(driver, scheme, url) as connection, connection.cursor() as cursor:
            if scheme == "postgresql":
                cursor.execute("SET TRANSACTION READ ONLY")
            elif scheme == "sqlite":
                query = _as_text(cursor, query)
            cursor.execute(query)
            table = cursor.fetch_arrow_table()
    except (failure, OSError, pa.ArrowException) as error:
        problem = _hidden(str(error), url)  # raised below, so that no traceback holds the driver's words
    else:
        return _frame(table)
    raise GraphInputError(
        f"The database did not answer the query: {problem} Check the address and the query."
    )


def database_file(url: str) -> Path | None:
    """The file that the address names, if it is of a database that is one."""
    scheme, _, rest = url.partition("://")
    return Path(unquote(rest.removeprefix("/"))) if scheme.lower().startswith(("sqlite", "duckdb")) else None


def database_name(url: str) -> str:
    """A name for the graph, which holds no part of the credentials."""
    if file := database_file(url):
        return file.stem
    found = re.fullmatch(r"[^/]*/(\w+)(\?.*)?", url.rpartition("@")[2].rpartition("://")[2])
    return found[1] if found else "database"


def _connect(driver: Any, scheme: str, url: str) -> Any:
    if (file := database_file(url)) is None:
        return driver.connect(f"postgresql://{url.partition('://')[2]}")
    if not file.is_file():
        raise GraphInputError(
            f"There is no database {file}. Write {scheme}:///FILE, with a fourth slash if from the root."
        )
    if scheme == "sqlite":
        return driver.connect(f"{file.resolve().as_uri()}?mode=ro")
    manager = import_module("adbc_driver_manager.dbapi")
    options = {"path": str(file), "access_mode": "read_only"}
    library = import_module("adbc_driver_duckdb").driver_path()
    return manager.connect(driver=library, entrypoint="duckdb_adbc_init", db_kwargs=options)


def _as_text(cursor: Any, query: str) -> str:
    """A column of SQLite may mix types, which the driver refuses or rounds. Text is read as from a file."""
    cursor.execute(f"SELECT * FROM ({query}\n) LIMIT 0")
    names = ['"' + name.replace('"', '""') + '"' for name in cursor.fetch_arrow_table().column_names]
    cells = ", ".join(f"coalesce(CAST({name} AS TEXT), '') AS {name}" for name in names)
    return f"SELECT {cells} FROM ({query}\n)"


def _frame(table: pa.Table) -> pd.DataFrame:
    if not len(table):
        raise GraphInputError("The query gave no rows. Check its conditions.")
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in columns:
            raise GraphInputError(f"The query gives two columns called {name!r}. Rename one with AS.")
        if isinstance(
            column.type, pa.BaseExtensionType
        ):  # such as PostgreSQL's exact numbers, which come as text
            column = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
        columns[name] = column
    return pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)


def _hidden(text: str, url: str) -> str:
    """A driver may quote the address, or the piece of it that it could not parse."""
    for found in _PASSWORD.finditer(url):
        secret = found["inline"] or found["named"] or ""
        pieces = {secret, unquote(secret), *re.split(r"[@/:?#&]", secret)}
        for piece in sorted(filter(None, pieces), key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(piece)}(?!\w)", "***", text)
    return " ".join(text.split()).rstrip(".") + "."
