"""Tables of nodes as one row a node. Tables may list other nodes, other columns or both."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from dualsvdae.data.build.columns import parse_columns
from dualsvdae.data.build.report import Report
from dualsvdae.data.schema.labels import to_labels
from dualsvdae.data.tables import Table
from dualsvdae.rows import Feature, Matrix, Positions, dense, is_sparse
from dualsvdae.schema import ColumnKind, TableSchema


@dataclass
class NodeRows:
    frame: pd.DataFrame | None
    columns: dict[str, ColumnKind]  # those that are evidence
    labels: pd.Categorical | None


def read_node_rows(
    parts: Sequence[tuple[TableSchema, pa.Table, Positions]], nodes: int, report: Report
) -> NodeRows:
    """Each part has the node of each row, or -1. Of several rows for a node, the first filled cell counts."""
    frames, evidence, label = [], {}, None
    owners: dict[str, tuple[ColumnKind, TableSchema]] = {}
    for place, (schema, data, rows) in enumerate(parts, 1):
        parsed, frame = parse_columns(schema, data, report), {}
        for column in (column for column in schema.columns if column.name in parsed):
            kind, owner = owners.setdefault(title := column.name, (column.type.kind, schema))
            if owner != schema and column.role != "label" and (kind != column.type.kind or not schema.headed):
                title = f"{column.name} ({schema.name if owner.name != schema.name else f'table {place}'})"
            frame[title] = parsed[column.name].values
            if column.role == "attribute":
                evidence[title] = column.type.kind
            elif column.role == "label":
                label = title
                frame[title] = frame[title].fillna(column.type.blank) if column.type.blank else frame[title]
        frames.append(pd.DataFrame(frame, rows, copy=False))
    if not frames:
        return NodeRows(None, {}, None)
    merged = frames[0] if len(frames) == 1 else pd.concat(frames)
    if not merged.index.is_unique:
        merged = merged.groupby(level=0, sort=False).first()
    everyone = pd.RangeIndex(nodes)  # even where no row moves, `reindex` would copy every column
    merged = merged.set_axis(everyone) if merged.index.equals(everyone) else merged.reindex(everyone)
    labels = to_labels(pa.table({"": merged[label]})[0].cast(pa.string())) if label else None
    return NodeRows(merged, evidence, labels)


def without_constants(rows: NodeRows, report: Report) -> dict[str, ColumnKind]:
    """The columns that say something about these nodes. The schema keeps the others, for other data."""
    assert rows.frame is not None
    kept = {}
    for name, kind in rows.columns.items():
        cells = rows.frame[name]
        if cells[:200].nunique() < 2 and (distinct := cells.nunique()) < 2:
            report.left_out[name] = "it is the same wherever it is filled" if distinct else "it has no values"
            continue
        kept[name] = kind
        if missing := int(cells.isna().sum()):
            report.filled[name] = missing
    return kept


def ready_matrix(
    parts: Sequence[tuple[Table, Positions]], nodes: int, report: Report
) -> tuple[Matrix | None, tuple[Feature, ...]]:
    """The tables' own attribute matrices, side by side and in node order."""
    blocks, names = [], list[str]()
    for table, rows in parts:
        if (matrix := table.matrix) is None:
            continue
        own = table.matrix_names or [f"feature {len(names) + place}" for place in range(matrix.shape[1])]
        if isinstance(matrix, np.ndarray):
            unknown = np.nonzero(~np.isfinite(matrix))[1]
        else:
            unknown = matrix.indices[~np.isfinite(matrix.data)]
        report.filled |= {own[place]: int(count) for place, count in enumerate(np.bincount(unknown)) if count}
        if not np.array_equal(rows, np.arange(nodes)):
            have, first = np.unique(rows, return_index=True)
            picks = np.ones((have >= 0).sum(), np.float32), (have[have >= 0], first[have >= 0])
            matrix = sparse.csr_array(picks, shape=(nodes, matrix.shape[0])) @ matrix
            if (absent := nodes - len(picks[0])) and not table.node_types:
                report.notes.append(f"{absent:,} node(s) have no row in {table.name}, and get zeros for it.")
        blocks.append(matrix)
        names += own
    if len(blocks) > 1:
        whole = sparse.hstack([*map(sparse.csr_array, blocks)], "csr")
        blocks = [whole if is_sparse(whole.nnz, *whole.shape) else dense(whole)]
    return next(iter(blocks), None), tuple(map(Feature, names))
