"""The laundering shapes against brute force, planted cases and chance."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import torch

from dualsvdae.features.preparation import Preparation
from dualsvdae.features.signals.patterns import chains, fans, relays, structuring
from dualsvdae.features.signals.patterns.payments import CHANCE, HORIZON, payments
from dualsvdae.features.signals.signal import Measure
from dualsvdae.features.topology import Topology
from dualsvdae.graph import Graph
from dualsvdae.rows import EdgeKind, EdgeRows, undirected

SHAPES = fans.fans, chains.pass_through, chains.cycles, chains.scatter_gather, structuring.structuring
KIND = EdgeKind(amount="amount", time="time", dated=True, directed=True)
START = 19_000


def prepared(rows, nodes, statistics=None, kind=KIND):
    source, target = rows["source"].to_numpy(np.int32), rows["target"].to_numpy(np.int32)
    edges = EdgeRows(
        source=source,
        target=target,
        attributes=pd.DataFrame(index=range(len(rows))),
        kinds=(replace(kind, currency="currency" if "currency" in rows else ""),),
        amount=rows["amount"].to_numpy(float) if kind.amount else None,
        time=rows["time"].to_numpy(float) + START,
        currency=pd.Categorical(rows["currency"]) if "currency" in rows else None,
    )
    ids = pd.RangeIndex(nodes).astype("str")
    graph = Graph(ids=ids, adjacency=undirected(source, target, nodes), edge_rows=edges)
    return Preparation(
        graph=graph,
        features=np.empty((nodes, 0), np.float32),
        columns=(),
        topology=Topology(graph.adjacency, torch.device("cpu")),
        statistics={} if statistics is None else statistics,
    )


def measures(preparation):
    return {
        one.name: one for shape in SHAPES for one in shape.measure(preparation) if isinstance(one, Measure)
    }


def ordinary(seed, nodes=200, rows=2000, circle=40):
    rng = np.random.default_rng(seed)
    source = rng.integers(nodes, size=rows)
    return pd.DataFrame(
        {
            "source": source,
            "target": source // circle * circle + rng.integers(circle, size=rows),
            "amount": rng.lognormal(5, 1, rows).round(2),
            "time": rng.integers(90 * 24, size=rows) / 24,
        }
    )


def with_rows(rows, *more):
    return pd.concat([rows, pd.DataFrame(list(more), columns=rows.columns)], ignore_index=True)


def crowded(seed):
    """Bursts of like amounts among a few accounts, with tied times, loops and empty cells."""
    rng, rows = np.random.default_rng(seed), ordinary(seed, 40, 300)
    for _ in range(12):
        few, amount, day = rng.choice(40, 6), rng.choice([940, 2900, 333]), rng.integers(88)
        burst = [
            (*rng.choice(few, 2), amount - step * rng.integers(3), day + step // 2 / 24) for step in range(20)
        ]
        origin, goal, *between = rng.choice(40, rng.integers(5, 9), replace=False)
        sent = rng.uniform(20, 200, len(between))
        burst += [(origin, one, x, day) for one, x in zip(between, sent, strict=True)]
        burst += [(one, goal, 0.99 * x, day + 0.5) for one, x in zip(between, sent, strict=True)]
        rows = with_rows(rows, *burst)
    rows.loc[rng.choice(len(rows), 8), "time"] = np.nan
    rows.loc[rng.choice(len(rows), 8), "amount"] = np.nan
    return rows.sample(frac=1, random_state=seed, ignore_index=True)


@pytest.fixture(params=range(3))
def case(request, monkeypatch):
    monkeypatch.setattr("dualsvdae.features.signals.histories.BATCH", [2**18, 100, 7][request.param])
    rows = crowded(request.param)
    preparation = prepared(rows, 40)
    return rows, preparation.shared(payments)[0], preparation.shared(relays.relays)[0], measures(preparation)


def test_fans_are_the_most_distinct_partners_in_any_window(case):
    rows, one, _, found = case
    for name, own, other in ("fan-out", "source", "target"), ("fan-in", "target", "source"):
        for node, all_rows in rows.dropna(subset="time").groupby(own):
            times, partners = all_rows.loc[all_rows[other] != node, ["time", other]].to_numpy().T
            widest = 0
            for window in one.window * np.array(fans.SCALES):
                most = max(len(set(partners[(times <= end) & (times >= end - window)])) for end in times)
                share = (window + one.tick) / one.lives[[node]]
                if most >= fans.fewest_partners(np.array([len(all_rows)]), share):
                    widest = max(widest, most)
            assert found[name].values[node] == widest == rows[other][found[name].say(node).rows].nunique()
        assert np.nanmax(found[name].values) >= 4


@pytest.mark.parametrize("chunk", [7, 4096])
def test_a_relay_is_the_least_likely_of_the_latest_receipts(case, chunk, monkeypatch):
    rows, one, _, _ = case
    monkeypatch.setattr(relays, "CHUNK", chunk)
    (found,) = relays.relays(one.ledger.preparation)
    low, high = ranks = np.zeros((2, len(rows)))
    for paid in one.paid.batches:
        ranks[:, paid.rows] = relays.amount_ranks(one.ledger)(paid, np.arange(len(paid.rows)))
    known = rows["amount"].notna() & rows["time"].notna()
    np.testing.assert_allclose(high[known], rows["amount"].rank(method="max", pct=True)[known], atol=0.01)
    timed, expected = list(rows.dropna(subset="time").sort_values("time", kind="stable").itertuples()), {}
    for out in timed:
        receipts = [row for row in timed if row.target == out.source]
        chances = [
            len(receipts)
            * (out.time - row.time + one.tick)
            / one.lives[out.source]
            * min(1, 2 * (high[[row.Index, out.Index]].max() - low[[row.Index, out.Index]].min()))
            for row in [row for row in receipts if row.time <= out.time][-relays.LOOKBACK :]
            if len({row.source, out.source, out.target}) == 3
        ]
        if min(chances, default=1) <= relays.PLAUSIBLE:
            expected[out.Index] = min(chances)
    assert dict(zip(found.payment.tolist(), found.chance, strict=True)) == pytest.approx(expected, rel=1e-3)
    assert (rows["target"][found.receipt].to_numpy() == rows["source"][found.payment]).all()
    assert len(expected) > 100


def test_cycles_are_the_chains_of_relays_that_close(case):
    rows, one, found, by_name = case
    before = {out: (came, x) for out, came, x in zip(found.payment, found.receipt, found.chance, strict=True)}
    cycles = set()
    for last in before:
        chain, home = [last], rows["target"][last]
        chance = one.paid.counts[home]
        while chain[0] in before and rows["source"][chain[0]] != home and len(chain) < chains.LONGEST:
            chance *= before[chain[0]][1]
            chain.insert(0, before[chain[0]][0])
        members = rows["source"][chain]
        unlikely = chance <= CHANCE * relays.PLAUSIBLE ** (len(chain) - 2)
        if members.iloc[0] == home and members.is_unique and unlikely:
            cycles.add(frozenset(members))
    expected = np.bincount([node for members in cycles for node in members], minlength=40)
    np.testing.assert_array_equal(np.nan_to_num(by_name["cycles"].values), expected)
    assert expected.any()
    for node in np.flatnonzero(expected):
        fact = by_name["cycles"].say(node)
        assert list(pairwise(fact.path)) == list(rows.loc[fact.rows, ["source", "target"]].itertuples(False))
        assert node in fact.path and rows["time"][fact.rows].is_monotonic_increasing


def test_scatter_gather_is_the_most_intermediaries_between_two_accounts(case):
    rows, one, found, by_name = case
    came, went = (rows.loc[some].reset_index(drop=True) for some in (found.receipt, found.payment))
    paths = came.assign(goal=went["target"])[(went["amount"] / came["amount"]).between(0.9, 1)]
    expected = np.zeros(40)
    for (origin, goal), some in paths.sort_values("time").groupby(["source", "goal"]):
        windows = (some["time"].between(end - HORIZON * one.window, end) for end in some["time"])
        between = max((set(some["target"][inside]) for inside in windows), key=len)
        if len(between) >= 3 + one.paid.counts[origin] * one.received.counts[goal] // len(rows):
            members = [origin, goal, *between]
            expected[members] = np.maximum(expected[members], len(between))
    np.testing.assert_array_equal(by_name["scatter-gather"].values, expected)
    assert expected.any()


def test_passes_and_structuring_cite_rows_that_bear_them_out(case):
    rows, one, _, found = case
    passes, under = found["pass-through"], found["amounts just under a limit out"]
    assert np.nanmax(passes.values) > 1 and np.nanmax(under.values) > 2
    for node in np.flatnonzero(passes.values > 0):
        came, went = (rows.loc[some] for some in passes.say(node).rows.reshape(-1, 2).T)
        assert came.index.nunique() == went.index.nunique() == passes.values[node]
        assert {*came["target"], *went["source"]} == {node}
        assert (went["amount"] / came["amount"].to_numpy()).between(0.9, 1).all()
        assert (went["time"] - came["time"].to_numpy()).between(0, one.window).all()
    for node in np.flatnonzero(under.values > 0):
        cited = rows.loc[(fact := under.say(node)).rows]
        limit = float(fact.text.split()[5].replace(",", ""))
        assert len(cited) == under.values[node] and set(cited["source"]) == {node}
        assert cited["amount"].between(0.9 * limit, limit, "left").all()
        assert np.ptp(cited["time"]) <= one.window


PLANTED = [
    *((one, (one + 1) % 5 + 10, 700 - 9 * (one - 10), 20 + 0.75 * (one - 10)) for one in range(10, 15)),
    *((20, one, 400 + one, 30) for one in range(50, 54)),
    *((one, 21, 390 + one, 30.5) for one in range(50, 54)),
    *((30, one, 60, 40 + one / 24 % 0.25) for one in range(102, 114)),
    *((one, 31, 60, 50 + one / 24 % 0.25) for one in range(102, 114)),
    *((32, 33, amount, 60 + day) for day, amount in enumerate([9900, 9500, 9999.99, 9700])),
    (150, 34, 2500, 70),
    (34, 151, 2450.5, 70.125),
]


def test_planted_shapes_are_said_as_a_case_file_would():
    found = measures(prepared(with_rows(ordinary(0), *PLANTED), 200))
    for name, node, text, path in [
        ("cycles", 12, "in a cycle of 5 accounts within 3 days", (10, 11, 12, 13, 14, 10)),
        ("scatter-gather", 20, "paid 4 accounts that all passed it on to one receiver within 12 hours", None),
        ("scatter-gather", 52, "one of 4 accounts that relayed payments from one sender", (20, 52, 21)),
        ("fan-out", 30, "sent to 1", ()),
        ("fan-in", 31, "received from 1", ()),
        ("amounts just under a limit out", 32, "sent 4 amounts just under 10,000 within 3 days", ()),
        ("amounts just under a limit in", 33, "received 4 amounts just under 10,000 within 3 days", ()),
        (
            "pass-through",
            34,
            "passed 1 payment straight on (2,500 in and 2,450.50 out within 3 hours)",
            (150, 34, 151),
        ),
    ]:
        fact = found[name].say(node)
        assert fact.text.startswith(text) and path in (None, fact.path), name
    assert found["fan-out"].values[30] >= 12 and found["fan-in"].values[31] >= 12


def test_planted_chains_are_rarer_than_any_coincidence():
    preparation = prepared(with_rows(ordinary(0), *PLANTED), 200)
    for shape, planted in (chains.cycles, range(10, 15)), (chains.scatter_gather, [20, 21, *range(50, 54)]):
        *_, rarity = shape.measure(preparation)
        assert rarity.values[planted].min() > 1 + np.delete(rarity.values, planted).max()


def test_time_order_matters():
    backwards = [(*row[:3], 90 - row[3]) for row in PLANTED]
    found = measures(prepared(with_rows(ordinary(0), *backwards), 200))
    assert (
        found["cycles"].values[12]
        == found["scatter-gather"].values[20]
        == found["pass-through"].values[34]
        == 0
    )


def test_amounts_of_two_currencies_never_match():
    rows = with_rows(ordinary(0), *PLANTED)
    assert measures(prepared(rows.assign(currency="EUR"), 200))["pass-through"].say(34).text.count("EUR") == 2
    found = measures(prepared(rows.assign(currency=np.resize(["EUR", "USD"], len(rows))), 200))
    assert found["pass-through"].values[34] == found["amounts just under a limit out"].values[32] == 0


@pytest.mark.parametrize("rows", [6_000, 100_000])
def test_shapes_are_rare_by_chance_however_dense_the_graph(rows):
    for name, found in measures(prepared(ordinary(1, 1000, rows), 1000)).items():
        assert np.mean(found.values > 0) < 5 * CHANCE, name


def test_the_unit_of_time_changes_nothing():
    rows = with_rows(ordinary(0), *PLANTED)
    days = measures(prepared(rows, 200))
    hours = measures(
        prepared(rows.assign(time=(rows["time"] * 24).round()), 200, kind=replace(KIND, dated=False))
    )
    for name in days:
        np.testing.assert_array_equal(days[name].values, hours[name].values)
    assert hours["cycles"].say(12).text.endswith("within 72 steps")


def test_new_rows_are_measured_with_the_fitted_window():
    fitted = prepared(ordinary(0), 200)
    measures(fitted)
    other = prepared(ordinary(1, rows=20_000), 200, fitted.statistics)
    assert other.shared(payments)[0].window == fitted.shared(payments)[0].window


def test_a_tight_cycle_needs_no_amounts():
    rows = with_rows(ordinary(0), *((one, (one + 1) % 4, 0, 20 + one / 86400) for one in range(4)))
    found = measures(prepared(rows, 200, kind=replace(KIND, amount="")))
    assert found["cycles"].say(0).path == (0, 1, 2, 3, 0) and "pass-through" not in found


@pytest.mark.parametrize("change", [{"time": np.nan}, {"time": 3}, {"amount": np.nan}, {"amount": -1e300}])
def test_degenerate_columns_give_the_same_measures(change):
    found = measures(prepared(ordinary(0).assign(**change), 201))
    assert len(found) == 7
    for one in found.values():
        assert np.isnan(one.values[200]) and one.say(0).text


def test_each_kind_of_edge_has_its_own_measures_which_cite_the_graphs_rows():
    rows = with_rows(ordinary(0), *PLANTED)
    preparation = prepared(rows, 200)
    kinds = tuple(replace(KIND, name=name) for name in ("cards", "wires", "none this week"))
    edges = replace(preparation.graph.edge_rows, kinds=kinds, kind=(rows.index >= 1000).astype(np.int16))
    found = measures(replace(preparation, graph=replace(preparation.graph, edge_rows=edges)))
    assert len(found) == 21 and np.isnan(found["cycles (none this week)"].values).all()
    assert found["cycles (wires)"].say(12).rows.tolist() == list(range(2000, 2005))


def test_a_hub_has_no_shape_for_being_busy():
    rows = ordinary(2, 20_000, 400_000)
    rows.loc[::4, "source"] = rows.loc[1::4, "target"] = 0
    found = measures(prepared(rows, 20_000))
    assert [name for name, one in found.items() if one.values[0] > 0] == []
