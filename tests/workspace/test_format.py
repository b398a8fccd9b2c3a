"""Every release opens the stores of the formats before it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from dualsvdae import FalseAlarmRate, TopN
from dualsvdae.workspace.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(shutil.copytree(Path(__file__).with_name("store-v1"), tmp_path / "store"))


def test_version_1_lists_its_runs_and_verdicts(store):
    default, paper = store.runs()
    assert (default.name, default.rule, default.normal_class) == ("default", FalseAlarmRate(0.1), "normal")
    assert (paper.name, paper.rule, paper.settings.preset, paper.nodes) == ("paper", TopN(7), "paper", 100)
    assert store.verdicts(paper.graph_key).current().to_numpy().tolist() == [
        ["unsure", ""],
        ["anomalous", "=1+1, «café»"],
    ]


@pytest.mark.parametrize("name", ["default", "paper"])
def test_a_run_of_version_1_explains_itself_and_scores_as_it_did(store, name):
    result = store.open(name)
    graph = result.graph
    assert (graph.ids[0], list(graph.edge_rows.attributes)) == ("A001", ["amount", "time"])
    assert graph.node_rows["balance"].min() > 0
    assert result.table(result.flag(store.info(name).rule))["reasons"].iloc[0]
    np.testing.assert_allclose(
        result.apply_to(graph).scores, result.scores, atol=1e-3 * np.ptp(result.scores)
    )


def test_a_graph_keeps_the_key_that_version_1_gave_it(store, tmp_path):
    assert Store(tmp_path / "new").save(store.open("paper")).graph_key == store.info("paper").graph_key
