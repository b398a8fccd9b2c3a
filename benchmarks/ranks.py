"""Memory on each rank as ranks are added, all on this machine over loopback.

python -m benchmarks.ranks [--nodes 1000000] [--ranks 1 2 4]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd
from scipy.stats import spearmanr

from benchmarks.measure import fresh, print_table, run_watched
from benchmarks.shapes import write_graph


def run(nodes: int, ranks: int, folder: Path) -> tuple[float, float, pd.Series]:
    """Seconds, the largest peak of any rank, and the scores by id."""
    files = fresh(write_graph, folder, "plain", nodes, True)
    command = [
        sys.executable,
        "-m",
        "dualsvdae",
        "score",
        *files,
        "--save",
        "run",
        "--out",
        folder / "out.csv",
    ]
    shared = {"WORLD_SIZE": str(ranks), "DUALSVDAE_HOME": str(folder), "GLOO_SOCKET_IFNAME": "lo"}
    shared |= {"OMP_NUM_THREADS": "1", "DUALSVDAE_RENDEZVOUS": (folder / f"meet-{nodes}-{ranks}").as_uri()}
    own = [{**shared, "RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(ranks)]
    seconds, peaks = run_watched(*[command] * ranks, environments=own)
    return seconds, max(peaks), fresh(read_scores, folder / "out.csv")


def read_scores(path: Path) -> pd.Series:
    return pd.read_csv(path, usecols=["node", "score"]).sort_values("node")["score"].reset_index(drop=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10**6)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4])
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        _, bare, _ = run(2000, 2, Path(name))
        runs = [run(args.nodes, ranks, Path(name)) for ranks in args.ranks]
    for ranks, (seconds, peak, scores) in zip(args.ranks, runs, strict=True):
        rows.append(
            {
                "ranks": str(ranks),
                "seconds": f"{seconds:.0f}",
                "peak GB a rank": f"{peak:.2f}",
                f"less {bare:.2f} GB for a tiny graph": f"{peak - bare:.2f}",
                "rank correlation with the first row": f"{spearmanr(scores, runs[0][2]).statistic:.4f}",
            }
        )
    print_table(rows)


if __name__ == "__main__":
    main()
