"""Each rule's promise, checked on scores whose truth is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dualsvdae.detection.flags import (
    FalseAlarmRate,
    FalseDiscoveryRate,
    OutsideSpheres,
    Ranking,
    TopN,
    apply_rule,
    tail_break,
)
from dualsvdae.errors import SettingsError


def ranking(scores, calibration=()):
    scores = np.asarray(scores, dtype=np.float32)
    order = np.argsort(-scores, kind="stable")
    return Ranking(scores, order, np.sort(np.float32(calibration)), np.ones(len(scores), dtype=bool))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    scores=st.lists(st.integers(-20, 20), min_size=1, max_size=60),
    calibration=st.lists(st.integers(-20, 20), min_size=20, max_size=80),
    rate=st.sampled_from([0.05, 0.1, 0.25, 0.9]),
)
def test_flags_are_the_top_of_the_ranking_and_agree_with_p_values_despite_ties(scores, calibration, rate):
    ranked = ranking(scores, calibration)
    assert (apply_rule(FalseAlarmRate(rate), ranked).mask == (ranked.p_values() <= rate)).all()
    for rule in FalseAlarmRate(rate), FalseDiscoveryRate(rate), TopN(7), OutsideSpheres():
        flags = apply_rule(rule, ranked)
        assert (ranked.scores[flags.mask] >= flags.threshold).all()
        assert (ranked.scores[~flags.mask] <= flags.threshold).all()
        assert flags.count == flags.mask.sum()


def test_the_rates_hold_on_average():
    rng, alarms, discoveries, found = np.random.default_rng(0), [], [], []
    for _ in range(300):
        ranked = ranking(np.r_[rng.normal(size=900), rng.normal(4, 1, 100)], rng.normal(size=399))
        alarms.append(apply_rule(FalseAlarmRate(0.05), ranked).mask[:900].mean())
        mask = apply_rule(FalseDiscoveryRate(0.2), ranked).mask
        discoveries.append(mask[:900].sum() / max(mask.sum(), 1))
        found.append(mask[900:].mean())
    assert np.mean(alarms) == pytest.approx(0.05, abs=0.003)
    assert 0.14 < np.mean(discoveries) < 0.2
    assert np.mean(found) > 0.9


def test_too_few_normal_nodes_for_the_rate_is_said():
    assert apply_rule(FalseAlarmRate(0.05), ranking([1, 99], range(19))).count == 1
    with pytest.raises(SettingsError, match=r"needs 19 .* there are 18.*at least 5.3 %"):
        apply_rule(FalseAlarmRate(0.05), ranking([1, 99], range(18)))


@pytest.mark.parametrize("draw", ["normal", "exponential", "lognormal"])
def test_a_tail_break_is_found_only_where_there_is_one(draw):
    rng = np.random.default_rng(0)
    samples = [np.sort(getattr(rng, draw)(size=3000))[::-1] for _ in range(50)]
    assert sum(tail_break(scores) is not None for scores in samples) <= 1
    assert tail_break(np.r_[np.linspace(4, 3, 40) * samples[0][0], samples[0]]) == 40
