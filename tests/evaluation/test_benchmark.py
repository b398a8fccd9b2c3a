import argparse
import json
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dualsvdae import benchmark
from dualsvdae.errors import DualSVDAEError, TrainingError
from dualsvdae.evaluation import analyst, detection, methods, reproduction, trials
from dualsvdae.evaluation.journal import Journal, Trial
from dualsvdae.evaluation.tables import mean_sd


@pytest.fixture
def run(capsys, tmp_path):
    def command(line):
        benchmark.add_arguments(parser := argparse.ArgumentParser())
        benchmark.run(parser.parse_args([*line.split(), "--folder", str(tmp_path)]))
        return capsys.readouterr()

    return command


def cells(table, name):
    return next(line for line in table.splitlines() if line.startswith(f"| {name} |")).split(" | ")[1:]


def test_an_interrupted_benchmark_goes_on_where_it_was(tmp_path):
    path, calls = tmp_path / "results.jsonl", []

    def measure(seed):
        calls.append(seed)
        if calls == [0, 1]:
            raise KeyboardInterrupt
        return {"auc": seed}

    three = [Trial({"seed": seed}, partial(measure, seed)) for seed in range(3)]
    with pytest.raises(KeyboardInterrupt):
        Journal(path).run("part", three)
    path.write_text(path.read_text() + '\n{"key": {"seed": 1}, "fig')
    for _ in range(2):
        assert Journal(path).run("part", three)["auc"].tolist() == [0, 1, 2]
    assert calls == [0, 1, 1, 2]
    Journal(path, again=True).run("part", three)
    assert calls[4:] == [0, 1, 2]


def test_a_failed_trial_shows_in_the_table_and_is_not_kept(tmp_path):
    def collapse():
        raise TrainingError("collapsed")

    path = tmp_path / "results.jsonl"
    found = Journal(path).run("part", [Trial({"seed": 0}, lambda: {"auc": 1}), Trial({"seed": 1}, collapse)])
    assert mean_sd(found, "auc") == "1 of 2 failed"
    assert "collapsed" not in path.read_text()


def test_the_spread_is_over_seeds_of_the_mean_over_classes():
    assert mean_sd(pd.DataFrame({"seed": [0, 0, 1, 1], "auc": [0.5, 0.9, 0.7, 0.9]}), "auc") == "75.0 ± 7.1"


def test_table_3_on_cora_sets_measured_beside_published_and_records_how(run, shared, tmp_path):
    output = run("table3 --graphs cora --methods raw --seeds 2")
    measured, _, _, published = cells(output.out, "OC-SVM (Raw)")[0].split()
    assert 70 < float(measured) < 90 and published == "(60.9)"
    assert "table3 14/14" in output.err
    record = json.loads((tmp_path / "results.jsonl").read_text().splitlines()[-1])
    assert (record["key"]["seed"], record["key"]["settings"]["nu"]) == (1, [0.5, 0.1])
    assert record["versions"].keys() >= {"dualsvdae", "python", "torch"}
    again = run("table3 --graphs cora --methods raw --seeds 2")
    assert again.out == output.out and "14 of 14 results are from" in again.err


def test_ablations_and_the_four_figures(run, communities, monkeypatch, tmp_path):
    for module in trials, reproduction:
        monkeypatch.setattr(module, "load", lambda name: communities)
    monkeypatch.setattr(reproduction, "MOST_EPOCHS", 2)
    monkeypatch.setattr(methods, "OC_GCN", methods.NO_TRAINING)
    monkeypatch.setattr(benchmark, "find_spec", lambda name: None)
    output = run("table4 figures --graphs cora --seeds 1").out
    assert cells(output, "wo-De_both")[0].endswith("(77.2)")
    pages = {path.stem: path.read_text() for path in tmp_path.glob("*.html")}
    assert sorted(pages) == ["paper-beta", "paper-classes", "paper-learning", "paper-tsne"]
    assert '"name":"Anomalous"' in pages["paper-tsne"]


def test_detection_on_a_real_graph_and_on_the_demo(run, shared, monkeypatch):
    monkeypatch.setattr(detection, "DEMOS", {"small": {"nodes": 500}})
    nothing, some, reasons = run("detection --graphs facebook_tam demo --seeds 1").out.split("###")[1:]
    assert float(cells(nothing, "facebook_tam")[0]) > 70
    assert "false alarms" not in nothing and 0 < float(cells(some, "facebook_tam")[4]) < 20
    assert float(cells(reasons, "small")[1]) >= 80


def test_the_analyst_teaches_only_what_was_judged_and_never_judges_twice(communities, monkeypatch):
    truth, lessons = communities.truth("a"), []

    def learn(first, normal, anomalous):
        lessons.append((communities.positions(normal), communities.positions(anomalous)))
        return SimpleNamespace(order=np.argsort(-truth))

    monkeypatch.setattr(analyst, "learn", learn)
    found = analyst.play(communities, truth, 0)
    assert [len(normal) + len(odd) for normal, odd in lessons] == list(range(10, 100, 10))
    assert all(not truth[normal].any() and truth[odd].all() for normal, odd in lessons)
    assert found["fixed"] < found["learning"] == 90 + len(lessons[0][1]) <= found["ceiling"] == 100


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("table5", "no part 'table5'"),
        ("--seeds 0", "1 or more"),
        ("--graphs kora", "no graph 'kora'"),
        ("analyst --graphs cora", "none of those graphs"),
        ("detection --graphs acm", "there is no file .*acm.npz"),
    ],
)
def test_a_wrong_request_names_its_remedy(run, monkeypatch, tmp_path, line, words):
    monkeypatch.setenv("DUALSVDAE_DATASETS", str(tmp_path))
    with pytest.raises(DualSVDAEError, match=words):
        run(line)


def test_the_arguments_load_no_heavy_library():
    code = "import sys, dualsvdae.benchmark; print({'numpy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
