"""The measures of rows, time, sharing and position, against slow and plain calculations."""

import gc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

from dualsvdae.data import read, read_graph
from dualsvdae.features.content import asinh
from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.histories import Extreme
from dualsvdae.features.signals.history import History
from dualsvdae.features.signals.signal import SIGNALS, measured
from dualsvdae.features.topology import Topology
from dualsvdae.features.unusual_rows import unusual_rows
from tests.features.payments import payments, slow_measures
from tests.graphs import communities

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NAMES = "counts", "amounts", "timing", "change", "sharing", "edge columns", "position"
NAMES += "cores and components", "neighbours"


def preparation_of(graph, statistics=None):
    topology = Topology(graph.adjacency, torch.device("cpu"))
    statistics = {} if statistics is None else statistics
    return Preparation(
        graph=graph, features=graph.features, columns=graph.columns, topology=topology, statistics=statistics
    )


def measures_of(graph, statistics=None):
    preparation = preparation_of(graph, statistics)
    found = preparation.shared(measured)
    for name in NAMES:
        for measure in SIGNALS[name, 1].measure(preparation):
            assert measure.name not in found
            found[measure.name] = measure
    preparation.release()
    return found


def table_of(graph, statistics=None):
    return pd.DataFrame({name: x.values for name, x in measures_of(graph, statistics).items()}, graph.ids)


def say(graph, name, node):
    return measures_of(graph)[name].say(graph.ids.get_loc(node))


def test_every_measure_of_a_nodes_rows():
    table = payments(1, rows=400, users=40)
    found, expected = table_of(read_graph(table)), slow_measures(table)
    for name in expected:
        nodes = expected.index[
            expected["edge rows" + name[name.rindex(" as " if " as " in name else " ") :]] > 0
        ]
        np.testing.assert_allclose(
            found.loc[nodes, name], expected.loc[nodes, name], 1e-5, 1e-6, err_msg=name
        )
    assert {x for x in found if x.endswith((" out", " in", " as card_id")) and "' " not in x} == set(expected)


def test_the_measures_of_partners():
    table = payments()
    found, pairs = table_of(read_graph(table)), table[["user_id", "merchant_id"]].drop_duplicates()
    theirs = pairs["merchant_id"].map(table.groupby("merchant_id")["amount"].mean()).groupby(pairs["user_id"])
    for word, expected in ("mean", theirs.mean()), ("least", theirs.min()), ("largest", theirs.max()):
        np.testing.assert_allclose(
            found[f"merchants' {word} of mean amount in"][expected.index], expected, 1e-5
        )
    further = pairs["user_id"].map(theirs.mean()).groupby(pairs["merchant_id"]).mean()
    name = "users' mean of merchants' mean of mean amount in"
    np.testing.assert_allclose(found[name][further.index], further, 1e-5)


def test_a_graph_without_rows_has_the_measures_of_position():
    graph = communities(200)
    found, network = table_of(graph), nx.from_scipy_sparse_array(graph.adjacency)
    assert found["core number"].tolist() == list(nx.core_number(network).values())
    assert found["component size"].tolist() == [len(nx.node_connected_component(network, x)) for x in network]
    around = list(nx.average_neighbor_degree(network).values())
    np.testing.assert_allclose(found["neighbours' mean of neighbours"], around, 1e-5)
    rank = np.array(list(nx.pagerank(network).values())) * len(network) / graph.degrees
    np.testing.assert_allclose(found["PageRank per neighbour"], rank, 0.05)


def test_batches_give_the_same_measures(monkeypatch):
    graph = read_graph(payments())
    alone = table_of(graph)
    monkeypatch.setattr("dualsvdae.features.signals.histories.BATCH", 200)
    monkeypatch.setattr("dualsvdae.features.signals.neighbours.BATCH", 16)
    pd.testing.assert_frame_equal(table_of(graph), alone, check_exact=True)


def test_next_week_has_the_same_windows_and_categories():
    table, statistics = payments(), {}
    reading = read(table)
    fitted = table_of(reading.graph, statistics)
    later = table[table["time"] < "2024-03-04"].replace({"phone": "app", "web": "app", "shop": "SHOP"})
    found = table_of(read_graph(later, schema=reading.schema), statistics)
    assert list(found) == list(fitted)
    assert not found["share of rows with channel = web out"].any()
    assert found["share of rows with channel = shop out"].any()
    assert "most rows in 1 hour out" in table_of(read_graph(later))


def test_dates_and_text_on_rows_are_measured_also_when_blank_next_week():
    table, statistics = payments()[["user_id", "merchant_id", "amount", "time"]], {}
    waits = np.arange(len(table)) % 9
    table["shipped"] = table["time"] - pd.to_timedelta(waits, "D")
    table["memo"] = np.where(waits, [f"order {x} of some goods" for x in table.index], "gift for a friend")
    reading = read(table, time="time", types={"memo": "text"})
    found, own = table_of(reading.graph, statistics), table["user_id"] == "u3"
    assert found["mean days from shipped to time out"]["u3"] == pytest.approx(waits[own].mean())
    assert found["share of rows with memo = gift for a friend out"]["u3"] == pytest.approx(
        (waits[own] == 0).mean()
    )
    blank = table.assign(shipped=None, memo=None, amount=np.nan, time=None)
    assert list(table_of(read_graph(blank, schema=reading.schema), statistics)) == list(found)


def test_a_date_that_stands_for_unknown_changes_no_window():
    table = payments()
    table.loc[0, "time"] = pd.Timestamp("2199-12-31")
    name = "rise of rows in the last 7 days in"
    with_stray, without = (table_of(read_graph(rows))[name].dropna() for rows in (table, table[1:]))
    assert (with_stray - without).abs().sum() == pytest.approx(1, abs=1e-3)  # the stray row itself


def test_a_usual_sum_in_yen_is_as_usual_as_one_in_pounds():
    pounds = payments().assign(currency="GBP")
    yen = pounds.assign(currency="JPY", amount=190 * pounds["amount"], balance=190 * pounds["balance"])
    yen = yen.assign(**{name: yen[name] + "y" for name in ("user_id", "merchant_id", "card_id")})
    both = pd.concat([pounds[:1], yen[:1]]).assign(
        user_id="both", card_id=None, merchant_id="m", amount=[10, 3800]
    )
    graph = read_graph(pd.concat([pounds, yen, both]))
    found = table_of(graph).filter(regex="amount|balance")
    np.testing.assert_allclose(found.loc["u3y"], found.loc["u3"], 0.01)
    fact = say(graph, "total amount out", "both")
    assert " is 3,800 JPY, " in fact.text
    assert fact.rows.tolist() == [len(graph.edge_rows) - 1]


def test_each_kind_of_edge_is_measured_apart():
    table = payments()[["user_id", "merchant_id", "amount", "time"]]
    logins = pd.DataFrame({"user_id": ["u1", "u1", "u1", "u2"], "device_id": ["d1", "d2", "d1", "d1"]})
    graph = read_graph(table, logins)
    payment, login = (kind.name for kind in graph.edge_rows.kinds)
    found = table_of(graph).loc["u1"]
    assert found[f"edge rows out ({payment})"] == (table["user_id"] == "u1").sum()
    fact = say(graph, f"partners out ({login})", "u1")
    assert fact.text == f"sent to 2 devices ({login})"
    assert graph.ids[graph.edge_rows.target[fact.rows]].tolist() == ["d1", "d2"]


@pytest.mark.parametrize("seed", range(12))
def test_every_value_is_finite_and_can_be_said_whatever_the_rows(seed):
    """Loops, blanks, one time for all, zeros, negative and vast amounts; directed or not."""
    random = np.random.default_rng(seed)
    rows = random.integers(3, 40)
    table = pd.DataFrame(
        {
            "source": [f"n{x}" for x in (0, *random.integers(6, size=rows - 1))],
            "target": [f"n{x}" for x in (1, *random.integers(6, size=rows - 1))],
            "amount": [1.5, *random.choice([0, -3.5, 2, 2, 1e300, 1e-300, np.nan], rows - 1)],
            "step": [0, *random.choice([[0, np.nan], [0, 1, 1, 7, 50, np.nan]][seed % 4 > 0], rows - 1)],
            "fee": random.choice([0, 2, -1, 1e300, np.nan], rows),
            "currency": random.choice(["GBP", "JPY", None], rows),
        }
    )
    table = table.drop(columns="currency") if seed % 3 else table
    graph = read_graph(table, amount="amount", time="step", directed=bool(seed % 2))
    for name, measure in measures_of(graph).items():
        assert not np.isinf(measure.values).any(), name
        for node in np.flatnonzero(~np.isnan(measure.values)).tolist():
            fact = measure.say(node)
            assert "nan" not in fact.text, name
            assert set(fact.rows) <= set(graph.edge_rows.touching([node])), name
        if isinstance(measure, Extreme):  # in any order, and some twice
            nodes = np.tile(np.flatnonzero(~np.isnan(measure.values))[::-1], 2)
            together, alone = measure.say_each(nodes), map(measure.say, nodes.tolist())
            assert [(x.text, *x.rows) for x in together] == [(x.text, *x.rows) for x in alone], name
    unusual = unusual_rows(preparation_of(graph))
    assert all(unusual.say(row) for row in np.flatnonzero(unusual.scores))


def test_the_measures_keep_no_columns_of_all_rows_alive():
    graph = read_graph(payments())
    measures = measures_of(graph)
    gc.collect()
    assert measures
    assert not [x for x in gc.get_objects() if type(x) is History and x.ledger.rows is graph.edge_rows]


def test_unusual_rows_lead_and_say_why():
    table = payments(rows=3000).astype({"channel": object})
    mine = table.index[table["user_id"] == "u5"]
    table.loc[mine[-1], "amount"], table.loc[7, "channel"] = 25_000.5, "telex"
    unusual = unusual_rows(preparation_of(read_graph(table)))
    assert unusual.scores.argmax() == mine[-1]
    assert "25,000.50" in unusual.say(mine[-1])
    assert unusual.say(7).startswith("channel was telex on ")
    assert unusual.marked.mean() == pytest.approx(0.01, abs=0.002)
    assert unusual.say(unusual.scores.argmin()) == ""


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_fast_asinh_is_numpys(dtype):
    x = np.r_[np.geomspace(1e-9, 1e17, 99), -np.geomspace(1e-9, 1e17, 99), 0, np.nan].astype(dtype)
    np.testing.assert_allclose(asinh(x), np.arcsinh(x), rtol=1e-6, atol=2e-7)
    assert 40 < asinh(np.array([1e30], dtype)).item() < 70
