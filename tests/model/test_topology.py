"""The linear-time graph computations against their textbook forms."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch

from dualsvdae import DualSVDAE
from dualsvdae.dgl_backend import has_dgl
from dualsvdae.features import diffusion, structure
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.products import edge_sum, torch_product
from dualsvdae.features.signals import position
from dualsvdae.features.topology import HOPS, RESTART, Topology
from tests.graphs import communities, make_graph
from tests.oracle import Oracle

CPU = torch.device("cpu")


def triangles(graph):
    preparation = Preparation(
        graph=graph,
        features=graph.features,
        columns=(),
        topology=Topology(graph.adjacency, CPU),
        statistics={},
    )
    exact = nx.triangles(nx.from_scipy_sparse_array(graph.adjacency))
    return structure.count_triangles(preparation, lambda node, u, v: np.ones(len(node)))[0], np.array(
        list(exact.values())
    )


@pytest.mark.skipif(not has_dgl(), reason="needs DGL")
def test_dgl_and_torch_pass_the_same_messages():
    links, h = communities().adjacency[:120], torch.randn(300, 7, generator=torch.Generator().manual_seed(0))
    assert "copy_u_sum" in edge_sum(links, CPU).func.__name__
    torch.testing.assert_close(edge_sum(links, CPU)(h), torch_product(links, CPU)(h))


@pytest.mark.parametrize("spare", [10**9, 20_000], ids=["at once", "three columns at a time"])
def test_diffusion_is_personalised_pagerank(spare, monkeypatch):
    monkeypatch.setattr(Topology, "_spare_bytes", lambda self: spare)
    graph = communities()
    step, h = Oracle(graph, graph.features, []).normalised.numpy(), graph.features
    for _ in range(HOPS):
        h = (1 - RESTART) * step @ h + RESTART * graph.features
    np.testing.assert_allclose(
        Topology(graph.adjacency, CPU).diffuse(graph.features, lambda: None), h, rtol=1e-4
    )


@pytest.mark.parametrize("seed", range(5))
def test_triangles_are_exact_where_degrees_are_small(seed):
    found, exact = triangles(communities(60, seed))
    assert exact.any()
    assert (found == exact).all()


def test_on_a_large_graph_a_ring_is_counted_closely_although_few_pairs_are_checked(monkeypatch):
    monkeypatch.setattr(structure, "PAIRS_A_ROUND", 5_000)
    ends = np.c_[np.random.default_rng(0).integers(5000, size=(2, 25_000)), np.triu_indices(12, 1)]
    found, exact = triangles(make_graph(*ends, np.ones((5000, 1))))
    np.testing.assert_allclose(found[:12], exact[:12], rtol=0.2)


def test_sampled_triangles_are_close_where_degrees_are_large():
    found, exact = triangles(
        make_graph(*np.random.default_rng(0).integers(200, size=(2, 9000)), np.ones((200, 1)))
    )
    assert found.sum() == pytest.approx(exact.sum(), rel=0.02)
    assert np.abs(found / exact - 1).max() < 0.25


@pytest.mark.parametrize("seed", range(4))
def test_links_cores_and_components_with_hubs_and_islands(seed):
    rng = np.random.default_rng(seed)
    ends = np.c_[
        rng.integers(300, size=(2, 100 * (seed + 1))), [np.zeros(80, int), rng.integers(300, size=80)]
    ]
    adjacency = make_graph(*ends, np.zeros((310, 1))).adjacency
    these, those = np.indices(adjacency.shape).reshape(2, -1)
    assert (Topology(adjacency, CPU).linked(these, those) == adjacency.toarray().ravel()).all()
    network, labels = nx.from_scipy_sparse_array(adjacency), position.components(adjacency)
    assert all(set(np.flatnonzero(labels == labels[min(x)])) == x for x in nx.connected_components(network))
    assert position.core_numbers(adjacency, lambda: None).tolist() == list(nx.core_number(network).values())


def test_a_large_graph_diffuses_few_directions_and_its_model_keeps_to_them(monkeypatch):
    graph = communities(600, words=True)
    whole = DualSVDAE().fit(graph, graph.ids_in_class(0)[:100]).result_
    monkeypatch.setattr(diffusion, "MANY_EDGES", 0)
    assert np.allclose(whole.apply_to(replace(graph)).scores, whole.scores, atol=1e-4)
    few = DualSVDAE().fit(replace(graph), graph.ids_in_class(0)[:100]).result_
    assert not np.allclose(few.scores, whole.scores, atol=1e-4)
    assert (
        few.metrics(graph.truth("0"), few.flag()).auc
        > whole.metrics(graph.truth("0"), whole.flag()).auc - 0.01
    )
    monkeypatch.undo()
    assert np.allclose(few.apply_to(replace(graph)).scores, few.scores, atol=1e-4)
