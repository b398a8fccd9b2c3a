"""The check of CUDA against the CPU, with the CPU in both places."""

from dataclasses import replace

from benchmarks import cuda
from dualsvdae import Result
from tests.graphs import communities


def test_it_passes_equal_devices_and_fails_one_that_scores_otherwise(monkeypatch):
    graph, apply_to = communities(), Result.apply_to
    assert cuda.compare(graph, "default", "cpu")[1]
    monkeypatch.setattr(Result, "apply_to", lambda *x: replace(y := apply_to(*x), scores=1.1 * y.scores))
    row, agrees = cuda.compare(graph, "default", "cpu")
    assert (row["agree"], agrees) == ("NO", False)
