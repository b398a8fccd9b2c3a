"""Generated graphs for the timing benchmarks, in shapes that hurt."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from scipy import sparse

SHAPES = {
    "plain": "nine edges in ten stay within one of 20 communities",
    "hubs": "three edges in ten end at one of ten hubs",
    "repeats": "each pair is listed ten times on average, with an amount and a time",
    "wide": "10,000 sparse columns, 40 filled a node, in an .npz file",
}
COMMUNITIES, RING = 20, 10


def write_graph(folder: Path, shape: str, nodes: int, parquet: bool = False) -> list[Path]:
    """Half the anomalies have three columns far off (or another community's words); half form rings."""
    rng = np.random.default_rng(0)
    community = np.arange(nodes) % COMMUNITIES
    odd = rng.choice(nodes, nodes // (200 * RING) * 2 * RING, replace=False)
    tampered, rings = np.split(odd, 2)
    label = np.isin(np.arange(nodes), odd).astype(np.int8)
    source, target = _edges(rng, shape, nodes, rings.reshape(-1, RING))
    if shape == "wide":
        community[tampered] = (community[tampered] + 7) % COMMUNITIES
        own = 500 * community[:, None] + rng.integers(500, size=(nodes, 20)) ** 2 // 500
        words = np.c_[own, rng.integers(10_000, size=(nodes, 20))].ravel()
        x = sparse.csr_array(
            (np.ones(len(words), np.float32), (np.arange(len(words)) // 40, words)), (nodes, 10_000)
        )
        a = sparse.csr_array((np.ones(len(source), np.float32), (source, target)), (nodes, nodes))
        parts = {
            f"{name}_{part}": getattr(m, part)
            for name, m in (("adj", a), ("attr", x))
            for part in ("data", "indices", "indptr", "shape")
        }
        np.savez(folder / "graph.npz", labels=label, **parts)
        return [folder / "graph.npz"]
    x = (
        rng.standard_normal((32, nodes), np.float32)
        + rng.normal(size=(32, COMMUNITIES)).astype(np.float32)[:, community]
    )
    x[rng.integers(32, size=(3, len(tampered))), tampered] += 10
    x[::4] = 100 * np.exp(x[::4] / 2)  # heavy tails
    ids = pc.binary_join_element_wise("acct-", pa.array(rng.permutation(nodes)).cast(pa.string()), "")
    columns = {f"measure_{number}": values.round(2) for number, values in enumerate(x)}
    edges = {"source": ids.take(source), "target": ids.take(target)}
    if shape == "repeats":
        edges["amount"] = rng.lognormal(4, 1, len(source)).round(2)
        edges["time"] = np.datetime64("2024-01-01T00:00:00") + rng.integers(10**7, size=len(source))
    paths = [folder / f"{name}.{'parquet' if parquet else 'csv'}" for name in ("nodes", "edges")]
    for path, table in zip(paths, ({"id": ids, **columns, "label": label}, edges), strict=True):
        if parquet:
            pyarrow.parquet.write_table(pa.table(table), path, row_group_size=2**17)
        else:
            pyarrow.csv.write_csv(pa.table(table), path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return paths


def _edges(rng: np.random.Generator, shape: str, nodes: int, rings: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(RING, 1)
    planted = np.stack([rings[:, first].ravel(), rings[:, second].ravel()])
    count = 10 * nodes - planted.shape[1]
    source, target = ends = rng.integers(nodes // COMMUNITIES * COMMUNITIES, size=(2, count), dtype=np.int32)
    inside = rng.random(count, np.float32) < 0.9
    target += inside * (source % COMMUNITIES - target % COMMUNITIES)
    if shape == "hubs":
        target[: 3 * count // 10] %= 10
    if shape == "repeats":
        ends = ends[:, rng.integers(nodes, size=count)]
    return np.concatenate([ends, planted], axis=1, dtype=np.int32)[:, rng.permutation(10 * nodes)]
