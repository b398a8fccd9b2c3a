import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from dualsvdae.data import Roles, read, read_graph

SETS = "polblogs_gml excel_ma_grants d3_miserables pajek_usair97 snap_as20 bitcoin_otc amlsim_sample"
SETS += " neo4j_import mtx_chesapeake"


@pytest.mark.parametrize("name", SETS.split())
def test_published_files_give_their_true_counts_with_no_options(shared, name):
    expected = json.loads((shared / "wild/expected.json").read_text())[name]
    paths = [shared / "wild" / name / file for file in expected["files"]]
    reading = read(*paths)
    report = reading.report.to_dict()
    for count in "nodes", "edges", "edge_rows", "self_loop_rows", "repeated_rows", "isolated_nodes":
        assert report[count] == expected[count], count
    assert reading.roles.label == (expected["label_column"] or "")
    if expected["label_counts"]:
        assert report["label_counts"] == {key.lower(): x for key, x in expected["label_counts"].items()}
    if isinstance(expected["source_column"], str):
        assert reading.roles.source == expected["source_column"]
        assert reading.roles.target == expected["target_column"]

    again = read(*reversed(paths), roles=Roles(**json.loads(json.dumps(asdict(reading.roles)))))
    assert again.report == reading.report
    assert again.graph.columns == reading.graph.columns
    assert again.graph.ids.equals(reading.graph.ids)


@pytest.mark.parametrize("name", ["cora", "citeseer", "pubmed"])
def test_planetoid_graphs_equal_their_npz_edition(shared, name):
    built, saved = read_graph(name), read_graph(shared / f"datasets/npz/{name}.npz")
    assert (built.adjacency != saved.adjacency).nnz == 0
    assert (built.features != saved.features).nnz == 0
    assert (pd.factorize(built.labels)[0] == pd.factorize(saved.labels)[0]).all()
    if name == "cora":
        assert len(built.ids_in_class("Neural_Networks")) == 818


def test_bond_labels_become_truth_and_no_column_is_added(shared):
    graph = read_graph("inj_cora")
    assert (graph.n_nodes, graph.n_features, graph.truth().sum()) == (2708, 1433, 138)
    assert read_graph(shared / "datasets/bond/disney.pt.zip").features.shape == (124, 28)


def test_cora_as_two_csv_files_gives_the_same_sparse_matrix(shared, tmp_path):
    cora = read_graph("cora")
    nodes = pd.DataFrame(cora.features.toarray().astype(int)).assign(label=cora.labels)
    nodes.rename_axis("id").to_csv(tmp_path / "nodes.csv")
    source, target = sparse.triu(cora.adjacency).nonzero()
    pd.DataFrame({"source": source, "target": target}).to_csv(tmp_path / "edges.csv", index=False)

    graph = read_graph(tmp_path / "nodes.csv", tmp_path / "edges.csv")
    used = np.flatnonzero(cora.features.sum(axis=0))
    assert [feature.name for feature in graph.columns] == list(map(str, used))
    assert (graph.features != cora.features[:, used]).nnz == 0
    assert (graph.adjacency != cora.adjacency).nnz == 0
    assert list(graph.labels) == list(cora.labels)
