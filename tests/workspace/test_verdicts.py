import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dualsvdae.errors import SettingsError
from dualsvdae.workspace.store import Store


def standing(graph_key="graph"):
    return {node: tuple(row) for node, *row in Store().verdicts(graph_key).current().itertuples()}


def test_the_latest_verdict_stands_and_undo_takes_back_one_action_alone():
    one, two = Store().verdicts("graph"), Store().verdicts("graph")
    first = one.record(["007", "7"], "anomalous", "a ring")
    second = two.record(["7"], "normal", "'; DROP TABLE marks; --")
    assert standing() == {"007": ("anomalous", "a ring"), "7": ("normal", "'; DROP TABLE marks; --")}
    two.undo(second)
    assert standing()["7"] == ("anomalous", "a ring")
    two.record("7", "unsure")
    one.undo(first)
    two.undo(second)
    assert standing() == {"7": ("unsure", "")}


def test_verdicts_belong_to_their_graph():
    action = Store().verdicts("graph").record(["a"], "normal")
    Store().verdicts("other").undo(action)
    assert (list(standing()), standing("other")) == (["a"], {})
    assert list(Store().verdicts("other").current()) == ["verdict", "note"]


def test_an_unknown_verdict_is_refused():
    with pytest.raises(SettingsError, match="anomalous, normal, unsure"):
        Store().verdicts("graph").record(["a"], "fraud")


def test_tabs_that_write_at_once_lose_nothing():
    with ThreadPoolExecutor(8) as pool:
        actions = set(pool.map(lambda node: Store().verdicts("graph").record([node], "normal"), range(80)))
    assert len(actions) == len(standing()) == 80


def test_a_verdict_outlasts_a_kill():
    code = "import os; from dualsvdae.workspace.store import Store; "
    code += "Store().verdicts('graph').record(['a'], 'unsure', 'kept'); os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    assert standing() == {"a": ("unsure", "kept")}
