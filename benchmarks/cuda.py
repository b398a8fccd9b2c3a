"""Check CUDA against the CPU on generated graphs, and time both. The status is 1 if they disagree.

python -m benchmarks.cuda [--nodes 100000]

It needs no download. The first fit on each device is of a small graph, and is not timed.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmarks.measure import print_table
from benchmarks.shapes import write_graph
from benchmarks.transactions import write_transactions
from dualsvdae import DualSVDAE, DualSVDAEError, Graph, Result, read_graph
from dualsvdae.devices import choose_device, describe_device

LARGEST_GAP = 0.01  # between one model's scores on the two devices, in their standard deviations
LEAST_CORRELATION = 0.9  # of two models: each device draws its own random numbers


def fit(graph: Graph, preset: str, device: str) -> tuple[Result, float]:
    """With a tenth of the nodes as normal. A copy of the graph has none of the inputs of an earlier fit."""
    start = time.perf_counter()
    result = DualSVDAE(preset=preset, device=device).fit(replace(graph), graph.ids[::10]).result_
    return result, time.perf_counter() - start


def compare(graph: Graph, preset: str, device: str) -> tuple[dict[str, str], bool]:
    (here, slow), (there, fast) = (fit(graph, preset, one) for one in ("cpu", device))
    gap = np.abs(here.apply_to(replace(graph), device).scores - here.scores).max() / here.scores.std()
    correlation = spearmanr(here.scores, there.scores).statistic
    agrees = bool(gap <= LARGEST_GAP and correlation >= LEAST_CORRELATION and there.reasons(there.order[:1]))
    return {
        "graph": f"{graph.name}, {graph.n_nodes:,} nodes",
        "preset": preset,
        "CPU s": f"{slow:.1f}",
        "device s": f"{fast:.1f}",
        "ratio": f"{slow / fast:.1f}×",
        "one model's largest gap": f"{gap:.1e}",
        "two models' rank correlation": f"{correlation:.3f}",
        "agree": "yes" if agrees else "NO",
    }, agrees


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--nodes", type=int, default=10**5, help="preset paper gets a tenth of them")
    parser.add_argument("--device", default="cuda", help="'cpu' tries the check itself, without a GPU")
    args = parser.parse_args(arguments)
    try:
        print(
            f"{describe_device(choose_device(args.device))} against {describe_device(choose_device('cpu'))}"
        )
    except DualSVDAEError as error:
        parser.error(str(error))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_transactions(table := folder / "transactions.csv", 10 * args.nodes)
        large, small = (read_graph(*write_graph(folder, "plain", x)) for x in (args.nodes, args.nodes // 10))
        cases = (read_graph(table), "default"), (large, "default"), (small, "paper")
    for device in "cpu", args.device:
        fit(small, "default", device)
    rows, agreements = zip(*(compare(graph, preset, args.device) for graph, preset in cases), strict=True)
    print_table(list(rows))
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
