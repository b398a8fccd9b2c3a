"""A large run is reopened to its reasons without measuring its signals again."""

import numpy as np
import pytest

from dualsvdae import DualSVDAE, read_graph
from dualsvdae.workspace import kept_reasons
from dualsvdae.workspace.store import Store


def fields_of(by_node):
    return [[(x.name, x.text, x.share, x.side, x.rows.tolist(), x.path) for x in some] for some in by_node]


@pytest.fixture
def saved(monkeypatch):
    monkeypatch.setattr(kept_reasons, "LARGE", 0)
    monkeypatch.setattr("dualsvdae.detection.result.EXPLAINED", 100)
    result = DualSVDAE(epochs=2).fit(read_graph("demo")).result_
    Store().save(result, "large")
    return result


def test_the_highest_ranks_come_back_without_the_signals_and_the_others_with_them(saved):
    opened, top = Store().open("large"), saved.order[:100]
    assert fields_of(opened.reasons(top)) == fields_of(saved.reasons(top))
    assert any(one.path for some in opened.reasons(top) for one in some)
    assert opened._scorer is None
    mixed = saved.order[np.r_[150, 3, 151]]
    texts = ([[one.text for one in some] for some in x.reasons(mixed)] for x in (opened, saved))
    assert next(texts) == next(texts)


@pytest.mark.parametrize("damage", [lambda x: x[:-9], lambda x: x[:999] + bytes(50) + x[1049:]])
def test_a_damaged_file_only_costs_time(saved, damage):
    (path,) = Store().folder.glob("runs/*/reasons-*")
    path.write_bytes(damage(path.read_bytes()))
    opened = Store().open("large")
    assert not opened.explained
    assert opened.reasons(saved.order[:1])[0][0].text == saved.reasons(saved.order[:1])[0][0].text
