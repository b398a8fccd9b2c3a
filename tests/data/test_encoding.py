"""Ids are numbered alike, however many there are."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dualsvdae.data.build import encoding
from dualsvdae.data.build.ids import number_nodes

cells = st.lists(st.none() | st.text("ab7é", max_size=4), max_size=40)


def column(values):
    """In two chunks, of which the second is a slice."""
    whole = pa.array(values, pa.string())
    return pa.chunked_array([whole[: len(values) // 3], whole[len(values) // 3 :]])


@pytest.mark.parametrize("batch", [3, 1000])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(keys=cells, others=cells)
def test_listed_nodes_come_first_and_the_rest_by_length_and_text(batch, keys, others):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "BATCH", batch)
        found = number_nodes([column(keys)], [column(others)], "exact")
    listed = [one for one in dict.fromkeys(keys) if one is not None]
    rest = sorted(set(others) - {None, *listed}, key=lambda one: (len(one.encode()), one.encode()))
    assert (found.ids.to_pylist(), found.listed) == (listed + rest, len(listed))
    for written, nodes in zip((keys, others), found.positions, strict=True):
        assert [[*listed, *rest, None][node] for node in nodes] == written


def test_spellings_of_one_id_meet_across_buckets_and_types_of_column(monkeypatch):
    monkeypatch.setattr(encoding, "BATCH", 16)
    numbers = np.random.default_rng(0).integers(50, size=200)
    found = number_nodes(
        [], [column([f"{x}.0" for x in numbers]), pa.chunked_array([numbers])], "whole numbers"
    )
    for nodes in found.positions:
        assert found.ids.take(nodes).to_pylist() == list(map(str, numbers))
