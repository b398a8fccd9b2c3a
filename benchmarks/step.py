"""Preset `paper` against the dense oracle of the tests: one training step, and a whole fit.

python -m benchmarks.step [cora pubmed] [--device cuda]
"""

import argparse
import statistics
import time
from dataclasses import replace
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from benchmarks.measure import fresh, peak_gigabytes, print_table
from dualsvdae import DualSVDAE, read_graph
from dualsvdae.model.network import Sides
from dualsvdae.model.training import Trainer
from tests.graphs import begin
from tests.oracle import Oracle


def time_steps(name: str, literal: bool, device: str) -> tuple[float, float]:
    """The median seconds a step, and this process's peak memory, with 60 % of the largest class as normal."""
    graph = read_graph(name)
    normal = training_nodes(graph)
    preset, network, batches = begin(graph, "paper", normal, device)
    if literal:
        oracle = Oracle(graph, preset.matrix, normal, device)

        def forward(batch: Any) -> tuple[torch.Tensor, Sides]:
            loss, squared = oracle.loss(network)
            return loss, Sides(*squared)

        network.forward = forward
    threadpool_limits(None if literal else preset.training_threads, "openmp")
    trainer, times = Trainer(network), list[float]()
    while len(times) < 5 or (len(times) < 200 and sum(times) < 5):
        start = time.perf_counter()
        trainer.step(next(batches)).tolist()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), peak_gigabytes()


def time_fit(name: str, preset: str, device: str) -> float:
    """The median of three whole fits in one process, preparation and scoring included."""
    graph, times = read_graph(name), []
    normal = graph.ids[training_nodes(graph)]
    for seed in range(3):
        start = time.perf_counter()
        DualSVDAE(preset=preset, seed=seed, device=device).fit(
            replace(graph), normal
        )  # a copy has no inputs yet
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def training_nodes(graph: Any) -> Any:
    largest = graph.positions(graph.ids_in_class(graph.labels.value_counts().idxmax()))
    return largest[: int(0.6 * len(largest))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=["cora", "pubmed"])
    parser.add_argument("--device", default="cpu")
    args, rows = parser.parse_args(), []
    for name in args.graphs:
        (fast, fast_memory), (slow, slow_memory) = (
            fresh(time_steps, name, one, args.device) for one in (False, True)
        )
        fits = {preset: fresh(time_fit, name, preset, args.device) for preset in ("paper", "default")}
        rows.append(
            {
                "graph": name,
                "oracle step": f"{1000 * slow:,.1f} ms, {slow_memory:.2f} GB",
                "`paper` step": f"{1000 * fast:,.1f} ms, {fast_memory:.2f} GB",
                "ratio": f"{slow / fast:.0f}×",
                **{f"`{preset}` fit": f"{seconds:.2f} s" for preset, seconds in fits.items()},
            }
        )
    print_table(rows)


if __name__ == "__main__":
    main()
