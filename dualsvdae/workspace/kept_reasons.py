"""A large run keeps the reasons of its highest ranks, since they need signals that take long to make again.

They are a cache: another release, or a damaged file, only means that they are worked out anew.
"""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dualsvdae import __version__
from dualsvdae.workspace import parts

if TYPE_CHECKING:
    from dualsvdae.detection.reasons import Reason
    from dualsvdae.detection.result import Result

LARGE = 1_000_000  # nodes and edges together, whose signals take seconds
_FILE = f"reasons-{__version__}.parquet"
_PLAIN = "name", "text", "share", "side", "path"


def write_reasons(folder: Path, result: Result) -> None:
    from dualsvdae.detection.result import EXPLAINED

    graph, nodes = result.graph, result.order[:EXPLAINED]
    if graph.n_nodes + max(graph.n_edges, len(graph.edge_rows or ())) < LARGE:
        return
    by_node = result.reasons(nodes)
    reasons = [one for some in by_node for one in some]
    rows = np.concatenate([np.empty(0, np.int64), *(one.rows for one in reasons)])
    columns = {name: [getattr(one, name) for one in reasons] for name in _PLAIN} | {
        "node": nodes.repeat([len(some) for some in by_node]),
        "rows": parts.to_lists(np.cumsum([0, *(len(one.rows) for one in reasons)]), rows),
    }
    pq.write_table(pa.table(columns), folder / _FILE, write_page_checksum=True)


def read_reasons(folder: Path) -> dict[int, list[Reason]]:
    from dualsvdae.detection.reasons import Reason

    found = defaultdict(list)
    with (
        suppress(OSError, KeyError, pa.ArrowException),
        pq.ParquetFile(folder / _FILE, page_checksum_verification=True) as file,
    ):
        table = file.read()
        ends, rows = parts.from_lists(table["rows"])
        for at, one in enumerate(table.select(["node", *_PLAIN]).to_pylist()):
            node, path = one.pop("node"), tuple(one.pop("path"))
            found[node].append(Reason(**one, rows=rows[ends[at] : ends[at + 1]], path=path))
    return dict(found)
