"""What labels and verdicts teach, and what a model saves of its signals."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.metrics import average_precision_score

from dualsvdae import DualSVDAE, read_graph
from dualsvdae.detection.feedback import learn
from dualsvdae.detection.review import plan_review
from dualsvdae.errors import StorageError
from dualsvdae.evaluation.neural import GAE
from dualsvdae.features.signals.signal import SIGNALS, Coordinate, Fact, Measure, due_to, signal
from dualsvdae.model.learning import blend
from dualsvdae.model.learning.classifiers import Classifiers
from dualsvdae.workspace.store import Store
from tests.graphs import communities

USERS, ODD = 1500, 120


def tables(seed=0):
    """The odd users are of ordinary size and pace. They only pay amounts from a narrow band."""
    rng = np.random.default_rng(seed)
    user = rng.integers(USERS, size=6 * USERS)
    amount = np.where(user < ODD, rng.uniform(19, 23, len(user)), rng.lognormal(3, 0.3, len(user)))
    shops = [f"s{one}" for one in rng.integers(3000, size=len(user))]
    payments = pd.DataFrame(
        {"user_id": [f"u{one}" for one in user], "shop_id": shops, "amount": amount.round(2)}
    )
    users = pd.DataFrame({"user_id": [f"u{one}" for one in range(USERS)], "age": rng.integers(18, 80, USERS)})
    return payments, users


@pytest.fixture(scope="module")
def graph():
    return read_graph(*tables())


def ids(*numbers):
    return [f"u{one}" for one in range(*numbers)]


def precision(result):
    """On users whose labels no test here gives."""
    tested = result.graph.find(ids(60, ODD) + ids(800, USERS))
    return average_precision_score(np.arange(len(tested)) < ODD - 60, result.scores[tested])


def test_every_state_of_knowledge_beats_knowing_nothing(graph):
    none, normals, few, many = (
        precision(DualSVDAE().fit(graph, normal, anomalous).result_)
        for normal, anomalous in [
            ((), ()),
            (ids(200, 600), ()),
            (ids(200, 280), ids(20)),
            (ids(200, 800), ids(60)),
        ]
    )
    assert min(normals, few) > max(none, 0.7)
    assert many > 0.9


def test_normal_users_do_not_make_every_shop_odd(graph):
    result = DualSVDAE().fit(graph, ids(200, 600)).result_
    assert result.flag().mask[graph.node_types == "shop_id"].mean() < 0.08


def test_a_taught_run_reopens_and_scores_its_graph_alike(graph):
    result = DualSVDAE().fit(graph, ids(200, 600), ids(10)).result_
    Store().save(result, "taught")
    again = Store().open("taught")
    np.testing.assert_allclose(again.apply_to(read_graph(*tables())).scores, result.scores, atol=1e-3)
    first, second = (one.table(nodes=result.order[:20])["reasons"] for one in (result, again))
    assert first.equals(second)
    assert first.str.contains("amount").mean() > 0.6


def test_at_beta_1_the_classifiers_see_nothing_of_the_links(graph):
    result = DualSVDAE(beta=1).fit(graph, ids(200, 280), ids(20)).result_
    assert {cause.side for cause in result.scorer.preset.lesson.evidence.causes} == {"attribute"}


def test_a_column_that_gives_the_label_away_is_left_out_unless_put_back():
    payments, users = tables()
    users["reviewed"] = np.where(np.arange(USERS) < 60, np.arange(USERS) % 40 + 3, -1)
    left, kept = (
        DualSVDAE(epochs=2).fit(read_graph(payments, users, include=include), ids(200, 400), ids(30)).result_
        for include in ([], ["reviewed"])
    )
    assert "'reviewed'" in left.notes[0]
    assert [one.column for one in left.model.columns if one.column] == ["age"]
    assert not kept.notes


def test_an_undone_verdict_restores_what_was_known(graph):
    first = DualSVDAE(epochs=2).fit(graph, ids(200, 260), ids(3)).result_
    overruled = learn(first, normal=["u0", "u201"], anomalous=["u1", "u200", "u9"])
    assert list(graph.ids[overruled.anomalous]) == ["u1", "u2", "u9", "u200"]
    Store().save(overruled, "overruled")
    undone = learn(Store().open("overruled"))
    assert (undone.anomalous == first.anomalous).all()
    assert (undone.normal == first.normal).all()
    assert not len(undone.known.cleared)


def test_the_queue_explores_only_after_the_top_has_come_back_normal(graph):
    result = DualSVDAE(epochs=2).fit(graph).result_
    top = result.order[:12]
    assert (result.review_order == result.order).all()
    rewarded, disappointed = plan_review(result, top[:6], top[6:]), plan_review(result, top)
    assert not rewarded.note
    assert (rewarded.order == result.order[12:]).all()
    assert "12 of 12" in disappointed.note
    assert sorted(disappointed.order) == sorted(result.order[12:])
    assert list(disappointed.order[:6:2]) == list(result.order[12:15])
    assert np.median(result.ranks[disappointed.order[1:40:2]]) > 200
    assert len(learn(result, normal=graph.ids[top]).review_order) == graph.n_nodes - 12


def test_the_blend_trusts_the_part_that_foretells_the_labels(monkeypatch):
    rng, seen = np.random.default_rng(0), []
    odd = rng.random(6000) < 0.1
    parts = rng.normal(size=(6000, 2)) + np.c_[np.zeros(6000), 4 * odd]
    named = ~odd & (rng.random(6000) < 0.3)
    minimize = blend.minimize
    monkeypatch.setattr(blend, "minimize", lambda loss, *a, **k: seen.append(loss) or minimize(loss, *a, **k))
    unlike_normal, like_anomalies = (
        blend.Examples(~named, np.ones(6000)),
        blend.Examples(odd, 1.0 * (np.arange(6000) < 400)),
    )
    for examples in (unlike_normal, None), (None, like_anomalies), (unlike_normal, like_anomalies):
        (noise, telling), _ = blend.fit_blend(parts, np.array([1.2, 0.2]), *examples)
        assert telling > 2 * noise
    at = rng.normal(size=6)
    np.testing.assert_allclose(
        seen[-1](at)[1], approx_fprime(at, lambda x: seen[-1](x)[0]), rtol=1e-3, atol=1e-2
    )


def test_a_new_signal_is_one_function_and_changes_no_saved_run(graph):
    before = DualSVDAE(epochs=5).fit(graph).result_
    Store().save(before, "before")

    @signal("lucky ids")
    def lucky(preparation):
        values = preparation.graph.ids.str.endswith("777").astype(np.float32)
        yield (measure := Measure(name="sevens", values=values, say=lambda node: Fact("ends in 777")))
        yield Coordinate(name="sevens", values=values, side="attribute", causes=due_to(measure))

    try:
        after, reopened = DualSVDAE(epochs=5).fit(graph).result_, Store().open("before")
        Store().save(after, "after")
        assert "ends in 777" in after.reasons(graph.find(["u777"]))[0][0].text
        assert after.embeddings([0]).fused.shape[1] == before.embeddings([0]).fused.shape[1] + 1
        assert reopened.table(nodes=before.order[:30]).equals(before.table(nodes=before.order[:30]))
        np.testing.assert_allclose(reopened.apply_to(graph).scores, before.scores, atol=1e-5)
    finally:
        del SIGNALS["lucky ids", 1]
    with pytest.raises(StorageError, match="'lucky ids', which this release does not have"):
        Store().open("after").reasons([0])


def test_a_baseline_scores_and_explains_a_second_graph():
    first, second = communities(seed=0), communities(seed=1)
    result = GAE(preset="paper", epochs=30, beta=0).fit(first, first.ids_in_class(0)).detect(second)
    assert np.isfinite(result.scores).all()
    assert result.scores[second.labels != "0"].mean() > result.scores[second.labels == "0"].mean()
    assert result.reasons(result.order[:1])[0]


def test_preset_paper_says_when_it_has_nothing_to_go_on():
    graph = communities()
    alone, taught = (DualSVDAE(preset="paper", epochs=3).fit(graph, x).result_ for x in ((), graph.ids[:30]))
    assert "nothing to go on" in alone.notes[0]
    assert not taught.notes


def test_the_parts_add_up_to_the_log_odds_and_name_the_input_that_decides():
    rows = np.random.default_rng(0).normal(size=(600, 8)).astype(np.float32)
    rows[::7, 2], odd, weights = np.nan, rows[:, 5] > 1, np.array([1.0, 0.5, 2.0])
    fitted = Classifiers.from_dict(Classifiers.fit(rows, odd, np.ones(600), 2, 0).to_dict())
    parts = fitted.parts(rows, weights)
    assert np.ptp(fitted.log_odds(rows) @ weights - parts.sum(axis=1)) < 1e-4
    assert (parts[odd].argmax(axis=1) == 5).mean() > 0.95
