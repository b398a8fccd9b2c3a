import numpy as np
import pytest

from dualsvdae.errors import SettingsError
from dualsvdae.views import queue
from dualsvdae.views.cells import Condition
from dualsvdae.views.queue import Filters


@pytest.mark.parametrize(
    ("column", "test", "value", "query"),
    [
        ("balance", "is at least", "9000", "balance >= 9000"),
        ("opened", "is at most", "2016-01-01", "opened <= '2016-01-01'"),
        ("region", "is", "north", "region == 'North'"),
        ("segment", "contains", "HOUSE", "segment == 'household'"),
        ("paperless", "is", "true", "paperless"),
    ],
)
def test_a_column_filter_agrees_with_pandas_and_keeps_the_ranking(demo_result, column, test, value, query):
    nodes = queue.narrow(demo_result, demo_result.order, Filters(condition=Condition(column, test, value)))
    assert sorted(nodes) == demo_result.graph.node_rows.query(query).index.tolist() != []
    assert (np.diff(demo_result.ranks[nodes]) > 0).all()


def test_features_from_edges_and_kinds_filter_too(demo_result):
    graph = demo_result.graph
    index, feature = next((i, one) for i, one in enumerate(graph.columns) if one.from_edges)
    assert feature.name in queue.columns(demo_result)
    nodes = queue.narrow(
        demo_result, demo_result.order, Filters((), ("structure",), Condition(feature.name, value="5"))
    )
    assert set(demo_result.kinds(nodes)) == {"structure"} and graph.features[nodes, index].min() >= 5


def test_a_value_of_the_wrong_type_is_explained(demo_result):
    with pytest.raises(SettingsError, match="opened needs a date"):
        queue.narrow(demo_result, demo_result.order, Filters(condition=Condition("opened", value="soon")))


def test_search_reads_ids_and_text_columns_literally(demo_result):
    graph = demo_result.graph
    assert graph.ids[queue.search(demo_result, "a0007")].tolist() == ["A0007"]
    assert (
        sorted(queue.search(demo_result, "north"))
        == graph.node_rows.query("region == 'North'").index.tolist()
    )
    assert not len(queue.search(demo_result, "A.*("))


def test_verdicts_filter_the_queue_and_are_skipped_on_the_way_to_the_next():
    nodes, verdicts = np.array([5, 3, 8, 1]), {3: "normal", 1: "unsure"}
    assert queue.with_verdict(nodes, ("normal",), verdicts).tolist() == [3]
    assert queue.with_verdict(nodes, (queue.UNDECIDED, "unsure"), verdicts).tolist() == [5, 8, 1]
    assert [queue.next_undecided(nodes, after, verdicts) for after in (5, 8, 99)] == [8, 5, 5]
    assert queue.next_undecided(nodes[:2], 5, verdicts) is None


def test_search_puts_the_exact_id_first_in_any_case(hub_result):
    found = hub_result.graph.ids[queue.search(hub_result, "N77")]
    assert found[0] == "n77" and len(found) == 111
    assert (np.diff(hub_result.ranks[hub_result.graph.find(found[1:])]) > 0).all()


def test_search_takes_bare_and_typed_ids(typed_result):
    def found(text):
        return typed_result.graph.ids[queue.search(typed_result, text)].tolist()

    assert set(found("7")[:2]) == {"user_id:7", "merchant_id:7"}
    assert found("Merchant_ID:7")[0] == "merchant_id:7" and len(found("merchant_id:7")) == 3
    assert found("device_id:d4")[0] == found("d4")[0] == "D4"
    assert found("user") == []


def test_the_queue_is_filtered_by_type(typed_result):
    nodes = queue.narrow(typed_result, typed_result.order, Filters(types=("device_id",)))
    assert len(nodes) == 50 and typed_result.graph.ids[nodes].str.startswith("D").all()
