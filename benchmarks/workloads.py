"""Time the work that the other benchmarks leave out: learning, other inputs, preset paper, and reopening.

python -m benchmarks.workloads [learning json text paper reopening] [--nodes 1000000]

Each is done in a fresh process, on generated files. Imports are not timed.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import fresh, peak_gigabytes, print_table
from benchmarks.shapes import write_graph
from benchmarks.transactions import write_transactions
from dualsvdae import DualSVDAE, Graph, read_graph
from dualsvdae.detection.feedback import learn
from dualsvdae.workspace.exports import write_csv
from dualsvdae.workspace.store import Store

Row = dict[str, str]
VERDICTS = 50  # of each kind


def timed(work: str, task: Callable[[], Any]) -> Row:
    """The peak memory is that of the process so far."""
    start, cpu = time.perf_counter(), time.process_time()
    task()
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    return {"work": work, "s": f"{seconds:.2f}", "CPU s": f"{cpu:.2f}", "peak GB": f"{peak_gigabytes():.2f}"}


def learning(folder: Path, nodes: int) -> Iterator[Row]:
    yield fresh(_verdicts, ["pubmed"], "0")
    files = fresh(write_graph, folder, "plain", nodes)
    yield fresh(_verdicts, files, None)
    yield fresh(_labels, files)


def _verdicts(files: list[Path], normal_class: str | None) -> Row:
    graph = read_graph(*files)
    first, truth = DualSVDAE().fit(graph).result_, _truth(graph, normal_class)
    normal, anomalous = (graph.ids[first.order[truth[first.order] == x][:VERDICTS]] for x in (0, 1))
    work = f"learn from {len(normal) + len(anomalous)} verdicts, {graph.n_nodes:,} nodes"
    return timed(work, lambda: learn(first, normal=normal, anomalous=anomalous))


def _labels(files: list[Path]) -> Row:
    graph = read_graph(*files)
    truth = _truth(graph)[::10]
    normal, anomalous = (graph.ids[::10][truth == label] for label in (0, 1))
    return timed(f"fit with {len(truth):,} labels", lambda: DualSVDAE().fit(graph, normal, anomalous))


def _truth(graph: Graph, normal_class: str | None = None) -> np.ndarray:
    truth = graph.truth(normal_class)
    assert truth is not None
    return truth


def json(folder: Path, nodes: int) -> Iterator[Row]:
    write_transactions(table := folder / "rows.csv", nodes)
    pd.read_csv(table).to_json(lines := folder / "rows.jsonl", orient="records", lines=True)
    for name, file in ("CSV", table), ("JSON Lines", lines):
        yield fresh(_read, f"read {nodes:,} rows of {name}", file)


def _read(work: str, file: Path) -> Row:
    return timed(work, lambda: read_graph(file))


def text(folder: Path, nodes: int) -> Iterator[Row]:
    files = fresh(_write_texts, folder, nodes)
    yield fresh(_fit, f"read and fit {nodes:,} nodes with text, lists and categories", files, "default")


def _write_texts(folder: Path, nodes: int) -> list[Path]:
    """A note of 12 words out of 20,000, a list of 3 tags out of 200, and two categories."""
    rng, (accounts, edges) = np.random.default_rng(0), write_graph(folder, "plain", nodes)
    words = np.array(["".join(one) for one in rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (20_000, 6))])

    def joined(count: int, among: int, separator: str) -> list[str]:
        drawn = words[(among * rng.random((nodes, count)) ** 3).astype(int)]
        return [separator.join(row) for row in drawn.tolist()]

    columns = {"note": joined(12, len(words), " "), "tags": joined(3, 200, ";")}
    columns |= {"country": joined(1, 50, ""), "segment": joined(1, 5, "")}
    pd.read_csv(accounts, usecols=["id"]).assign(**columns).to_csv(accounts, index=False)
    return [accounts, edges]


def paper(folder: Path, nodes: int) -> Iterator[Row]:
    for rows in nodes // 10, nodes:
        files = fresh(write_graph, folder, "plain", rows // 10)
        yield fresh(_fit, f"read and fit {rows:,} rows with preset paper", files, "paper")


def _fit(work: str, files: list[Path], preset: str) -> Row:
    return timed(work, lambda: DualSVDAE(preset=preset).fit(read_graph(*files)))


def reopening(folder: Path, nodes: int) -> Iterator[Row]:
    run = fresh(_save, fresh(write_graph, folder, "plain", nodes), folder / "store")
    yield from fresh(_reopen, folder, run, nodes)


def _save(files: list[Path], store: Path) -> str:
    return Store(store).save(DualSVDAE().fit(read_graph(*files)).result_).id


def _reopen(folder: Path, run: str, nodes: int) -> list[Row]:
    store, opened = Store(folder / "store"), []

    def reasons() -> None:
        opened.append(result := store.open(run))
        result.reasons(result.order[:100])

    return [
        timed(f"open a run of {nodes:,} nodes, to its first 100 reasons", reasons),
        timed("write its full CSV", lambda: write_csv(opened[0], opened[0].flag(), folder / "ranked.csv")),
    ]


WORKLOADS = {one.__name__: one for one in (learning, json, text, paper, reopening)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--nodes", type=int, default=10**6, help="nodes, or rows for json and paper")
    args, rows = parser.parse_args(), list[Row]()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {min(unknown)!r}; choose from {', '.join(WORKLOADS)}")
    for name in args.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            for row in WORKLOADS[name](Path(folder), args.nodes):
                print(row, file=sys.stderr)
                rows.append(row)
    print_table(rows)


if __name__ == "__main__":
    main()
