"""Real ranks on loopback, which meet through a file."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from scipy.stats import spearmanr

from dualsvdae import DualSVDAE, read_graph
from dualsvdae.data.datasets.demo import demo_tables
from dualsvdae.distributed.messages import pack, unpack
from dualsvdae.distributed.ranks import joined
from dualsvdae.errors import SettingsError
from dualsvdae.features.signals.signal import latest_signals
from dualsvdae.rows import dense
from dualsvdae.workspace.exports import write_csv
from dualsvdae.workspace.store import Store

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Writes the tables, some of whose nodes have no row, and returns a function that starts the ranks."""
    monkeypatch.chdir(tmp_path)
    accounts, transfers, _ = demo_tables(nodes=1500)
    accounts[:1400].to_parquet("accounts.parquet", row_group_size=700)
    (tmp_path / "transfers").mkdir()
    for number in range(3):
        transfers[number::3].to_parquet(f"transfers/part-{number}.parquet", index=False)
    (tmp_path / "normal.txt").write_text("\n".join(accounts["account"][:500]))
    started = []

    def start_ranks(count, *arguments, script=None):
        shared = {"WORLD_SIZE": str(count), "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
        shared["DUALSVDAE_RENDEZVOUS"] = (tmp_path / "meet").as_uri()
        score = ["-m", "dualsvdae", "score", "--device", "cpu", "--out", "out.csv"]
        command = [sys.executable, *(score if script is None else [script]), *arguments]
        for rank in range(count):
            own = {**os.environ, **shared, "RANK": str(rank), "LOCAL_RANK": str(rank)}
            started.append(subprocess.Popen(command, env=own, stderr=subprocess.PIPE, text=True))
        return started

    yield start_ranks
    for process in started:
        process.kill()


def finish(processes):
    """What the first rank said."""
    said = [process.communicate(timeout=300)[1] for process in processes]
    assert not any(process.returncode for process in processes), "\n".join(said)
    return said[0]


def write_typed_tables():
    """Users and shops that share ids, two kinds of edge, and a currency and a class that one slice lacks."""
    rng, rows = np.random.default_rng(0), 6000
    (Path("shop") / "payments").mkdir(parents=True)
    payments = pd.DataFrame(
        {
            "user_id": rng.integers(0, 700, rows),
            "merchant_id": pd.array(rng.integers(0, 150, rows), "Int64"),
            "time": (pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 10**7, rows), "s")).astype(
                str
            ),
            "amount": rng.lognormal(3, 1, rows).round(2),
            "currency": np.where(np.arange(rows) < 500, "JPY", "EUR"),
            "channel": rng.choice(["web", "till"], rows),
            "is_fraud": np.arange(rows) >= rows - 30,
        }
    )
    payments["card_number"] = [
        f"c{user + rng.integers(2)}" if user % 5 else None for user in payments["user_id"]
    ]
    payments.loc[3, "merchant_id"], payments.loc[[7, rows - 1], "time"] = None, "2024-02-31 10:00:00"
    payments.to_parquet("shop/payments/part-0.parquet", row_group_size=1000)
    logins = {
        "user_id": rng.integers(0, 720, 2000),
        "device_id": [f"d{x}" for x in rng.integers(0, 400, 2000)],
    }
    pd.DataFrame(logins).to_parquet("shop/logins.parquet")
    users = np.r_[rng.permutation(650), 5, 9]
    tiers = np.where(np.arange(652) < 20, "gold", "plain")
    pd.DataFrame(
        {"user_id": users, "age": rng.integers(18, 80, 652), "tier": tiers, "plan": "one"}
    ).to_parquet("shop/users.parquet")


def assert_agrees_with_one_process(files, normal=None):
    graph, saved = read_graph(*files), Store().open("shared")
    assert saved.graph.schema == graph.schema
    assert saved.graph.ids.equals(graph.ids)
    assert list(saved.graph.node_types) == list(graph.node_types)
    assert saved.model.columns == saved.graph.columns == graph.columns
    assert not (saved.graph.adjacency != graph.adjacency).nnz
    for (kind, _, rows), (same, _, expected) in zip(
        saved.graph.edge_rows.by_kind(), graph.edge_rows.by_kind(), strict=True
    ):
        assert kind == same
        np.testing.assert_array_equal(rows.links(), expected.links())
    np.testing.assert_allclose(dense(saved.graph.features), dense(graph.features), rtol=1e-4, atol=1e-5)

    local = [one for one in latest_signals() if not one.whole_graph]
    with patch("dualsvdae.detection.fitted.latest_signals", lambda: local):
        alone = DualSVDAE(device="cpu").fit(graph, normal).result_
    assert saved.model.signals == alone.model.signals
    assert spearmanr(saved.scores, alone.scores).statistic >= 0.99
    assert any("need the whole graph" in note for note in saved.notes)
    write_csv(saved, saved.flag(), "again.csv")
    written, reopened = (pd.read_csv(name, dtype=str) for name in ("out.csv", "again.csv"))
    assert list(written["node"]) == list(reopened["node"])
    assert (written["reasons"] == reopened["reasons"])[:200].mean() > 0.95  # rounding breaks ties either way
    np.testing.assert_allclose(saved.apply_to(graph).scores, saved.scores, rtol=1e-3, atol=1e-3)
    assert written["group_id"].equals(reopened["group_id"])
    return saved.graph, graph


def test_ranks_give_one_processs_graph_and_ranking_as_a_saved_run(start):
    files = "accounts.parquet", "transfers"
    finish(start(2, *files, "--normal", "normal.txt", "--save", "shared"))
    assert_agrees_with_one_process(files, Path("normal.txt").read_text().split())


def test_ranks_agree_with_one_process_on_typed_transactions(start):
    write_typed_tables()
    said = finish(start(2, "shop", "--save", "shared"))
    saved, graph = assert_agrees_with_one_process(["shop"])
    assert set(saved.type_counts) == {"user_id", "merchant_id", "card_number", "device_id"}
    assert saved.qualified == graph.qualified == ("user_id", "merchant_id")
    assert pd.Series(saved.labels).equals(pd.Series(graph.labels))
    assert "2 in time (edges), such as '2024-02-31" in said
    assert "empty source or target: 1." in said


def test_ranks_read_awkward_tables_from_samples_as_one_process_reads_them_whole(start):
    rng, names = np.random.default_rng(0), np.array([f"n{i}" for i in range(3000)])
    pairs = np.unique(np.sort(rng.integers(0, 3000, (4000, 2))), axis=0)
    both_ways = pd.DataFrame(names[np.r_[pairs, pairs[:, ::-1]]], columns=["source", "target"])
    paid = pd.DataFrame(rng.integers(0, 300, (800, 2)), columns=["payer", "payee"])
    amounts = [f"{'CAD' if row < 790 else 'JPY'} {row}.50" for row in range(800)]
    tables = {
        "plain/edges": both_ways,
        "plain/nodes": pd.DataFrame({"id": names, "line": range(3000), "age": rng.integers(1, 90, 3000)}),
        "indexed/region=EU/edges": paid[:500].assign(amount=amounts[:500]),
        "indexed/region=NA/edges": paid[500:].assign(amount=amounts[500:]),
        "indexed/nodes": pd.DataFrame({"age": rng.integers(1, 90, 300)}).rename_axis("account"),
        "tiny/edges": both_ways[:2],
        "tiny/nodes": pd.DataFrame({"id": both_ways["source"][:1], "vector": [[1.0, 2.0]]}),
    }
    rare = [f"rare{seed}" for seed in range(8)]  # so few edges go both ways that only some samples have one
    for name in rare:
        edges = np.unique(np.sort(rng.integers(0, 3000, (30_000, 2))), axis=0)
        edges = edges[edges[:, 0] < edges[:, 1]]
        edges = rng.permutation(np.r_[edges, edges[::8000, ::-1]])
        tables[f"{name}/edges"] = pd.DataFrame(names[edges], columns=["source", "target"])
    for name, table in tables.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        table.to_parquet(f"{name}.parquet", row_group_size=700)
    finish(start(3, "plain", "indexed", "tiny", *rare, script=Path(__file__).with_name("read_as_rank.py")))


def test_a_message_comes_back_whole_and_holds_no_objects():
    frame = pd.DataFrame({"flag": pd.array([True, None]), "day": pd.to_datetime(["2024-01-31", None])})
    matrix, codes = sparse.csr_array(np.eye(3, dtype=np.float32)), pd.Categorical(["b", None, "a"])
    sent = {
        "arrays": (np.arange(6.0).reshape(2, 3).T, np.empty((0, 2), bool), np.array(["é", None])),
        7: [frame, matrix, codes, None],
    }
    back = unpack(memoryview(bytearray().join(pack(sent))))
    np.testing.assert_equal(back["arrays"], sent["arrays"])
    assert back[7][0].equals(frame) and not (back[7][1] != matrix).nnz and back[7][2].equals(codes)
    for code in print, np.array([print]):
        with pytest.raises(TypeError):
            pack(code)
    forged = bytearray().join(pack(np.zeros(1, "<f8"))).replace(b'"<f8"', b'"|O8"')
    with pytest.raises(ValueError, match="OBJECT"):
        unpack(memoryview(forged))


def test_more_ranks_than_gpus_are_refused_by_name(monkeypatch):
    gpus = torch.cuda.device_count()
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(gpus + 1))
    with pytest.raises(SettingsError, match=f"has {gpus} GPU.*--device cpu"), joined(torch.device("cuda")):
        pass


def test_a_dead_rank_ends_the_job_and_leaves_nothing(start, tmp_path):
    first, second = start(2, "accounts.parquet", "transfers", "--epochs", "1000")
    assert any("Training" in line for line in first.stderr)
    second.kill()
    assert "Another rank stopped" in first.communicate(timeout=300)[1]
    assert first.returncode == 1
    assert not Store().runs()
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["normal.txt"], "not a Parquet file"),
        (["transfers", "--exclude", "typo"], "no column or feature 'typo'"),
    ],
)
def test_every_rank_says_what_is_wrong_with_the_input(start, arguments, message):
    for process in start(2, *arguments):
        assert message in process.communicate(timeout=300)[1]
        assert process.returncode == 1
