"""Types of node, kinds of edge, and the columns that say how much, when and which way."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from dualsvdae.data import AmbiguousInputError, read, read_graph
from dualsvdae.data.tables import sample
from dualsvdae.errors import GraphInputError
from dualsvdae.schema import Schema


def card_log(rows=300):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "txn_id": np.arange(rows) + 70_000,
            "merchant_id": rng.integers(1, 30, rows),
            "merchant_code": rng.choice(np.arange(5400, 5440), rows),
            "device_id": pd.Series(rng.integers(1, 80, rows)).where(rng.random(rows) < 0.8),
            "user_id": rng.integers(1, 60, rows),
            "card_number": [f"4111******{x:04}" for x in rng.integers(0, 90, rows)],
            "card_type": rng.choice(["Debit", "Credit"], rows),
            "paid_at": pd.date_range("2024-01-01", periods=rows, freq="37min"),
            "amount": rng.lognormal(3, 1, rows).round(2),
            "isFraud": (rng.random(rows) < 0.06).astype(int),
        }
    )


def flows(graph):
    rows = graph.edge_rows
    return list(zip(graph.bare_ids[rows.source], graph.bare_ids[rows.target], rows.amount, strict=True))


def test_a_wide_table_has_a_type_of_node_for_each_id_column():
    log = card_log()
    reading = read(log)
    graph, report = reading.graph, reading.report
    assert report.description == "user_id pays merchant_id, using device_id and card_number"
    assert (
        report.node_types == log[["user_id", "merchant_id", "device_id", "card_number"]].nunique().to_dict()
    )
    assert graph.qualified == ("user_id", "merchant_id", "device_id")
    assert flows(graph) == list(
        zip(log.user_id.astype(str), log.merchant_id.astype(str), log.amount, strict=True)
    )
    assert ((graph.edge_rows.entities["device_id"] < 0) == log.device_id.isna()).all()
    assert graph.edge_rows.kinds[0].columns == {"merchant_code": "category", "card_type": "category"}
    first = graph.find([f"user_id:{log.user_id[0]}"])[0]
    assert log.card_number[0] in graph.ids[graph.neighbours(first)]
    assert report.edge_rows + report.entity_edges == report.edges + report.repeated_rows


def test_entities_are_those_that_the_user_names():
    assert list(read(card_log(), entity="merchant_code").report.node_types)[2:] == ["merchant_code"]
    assert len(read(card_log(), entity=()).report.node_types) == 2
    assert "device_id" not in read(card_log(), exclude="device_id").report.node_types


def test_a_label_on_the_edges_labels_the_rows_and_their_nodes_and_is_no_evidence():
    log = card_log().assign(isFlaggedFraud=lambda x: x.isFraud * (x.amount > 30))
    reading = read(log.assign(review=np.where(log.isFraud, "blocked", "passed")))
    graph = reading.graph
    assert (reading.roles.label, list(graph.edge_rows.labels)) == ("isFraud", list(log.isFraud.astype(str)))
    for name in "user_id", "card_number":
        marked = graph.bare_ids[(graph.labels == "1") & (graph.node_types == name)]
        assert set(marked) == set(log[name][log.isFraud == 1].astype(str))
    assert {"isFraud", "isFlaggedFraud", "review"}.isdisjoint(graph.edge_rows.kinds[0].columns)
    assert "gives the label" in reading.report.left_out["review"]


@pytest.mark.parametrize(
    ("ends", "types"),
    [
        ("customer_id,terminal_id", 2),
        ("customer_id,seller_id", 2),
        ("payer,merchant", 2),
        ("student,course", 2),
        ("buyer_id,seller_id", 1),
        ("employee_id,manager_id", 1),
        ("account,counterparty", 1),
        ("p,q", 1),
    ],
)
def test_ends_that_share_numbers_are_one_type_or_two(tables, ends, types):
    assert tables(f"{ends}\n1,2\n2,1\n3,3\n1,3\n").graph.n_nodes == 3 * types


def test_unknown_ends_are_told_apart_by_their_range_or_else_asked_about(tables):
    def text(most):
        return "claim_id,garage_id\n" + "".join(f"{x % 40},{x * 7 % most}\n" for x in range(1, 90))

    assert tables(text(9)).report.node_types == {"claim_id": 40, "garage_id": 9}
    with pytest.raises(AmbiguousInputError, match="use the same numbers") as raised:
        tables(text(41))
    assert [tables(text(41), bipartite=x).graph.n_nodes for x in raised.value.candidates] == [81, 41]


def test_tables_of_edges_are_kinds_that_share_their_types(write, values):
    files = {
        "orders.csv": "user_id,product_id,amount,status\n"
        "1,1,5.5,200\n1,2,6.5,402.5\n2,1,7,200\n3,2,8,200\n2,2,1,200\n",
        "logins.csv": "user_id,device_id,status\n1,1,ok\n2,1,ok\n2,2,failed\n3,1,ok\n",
        "users.csv": "id,size\n1,30\n2,41\n3,52\n",
        "products.csv": "id,size\n1,7\n2,9\n",
    }
    paths = [write(name, text) for name, text in files.items()]
    reading = read(*paths)
    graph, rows = reading.graph, reading.graph.edge_rows
    assert reading.report.node_types == {"user_id": 3, "product_id": 2, "device_id": 2}
    assert [(kind.name, kind.amount, *kind.columns) for kind in rows.kinds] == [
        ("orders", "amount", "status"),
        ("logins", "", "status (logins)"),
    ]
    assert (np.bincount(rows.kind).tolist(), np.nansum(rows.amount)) == ([5, 4], 28)
    assert (values(graph)["size"]["user_id:2"], values(graph)["size"]["product_id:2"]) == (41, 9)
    assert values(read_graph(*reversed(paths), schema=reading.schema)) == values(graph)


def test_a_table_of_users_with_their_devices_describes_the_users():
    users = pd.DataFrame({"user_id": range(1, 60), "device_id": np.arange(59) // 2, "age": range(20, 79)})
    reading = read(card_log(), users.assign(created_at="2020-01-01"))
    assert [table.holds for table in reading.tables] == ["edges", "nodes"]
    with pytest.raises(AmbiguousInputError, match="Add the file with the edges"):
        read(users)


@pytest.mark.parametrize("other", ["from,to\nc,d\nd,e\n", "caller,callee\nc,d\nd,e\n"])
def test_a_chosen_edge_table_is_read_alone(tables, other):
    files = "from,to\na,b\nb,c\nc,a\n", other
    assert tables(*files).graph.n_edges == 5
    reading = tables(*files, edge_table="edges.csv")
    assert (reading.graph.n_edges, reading.report.notes) == (
        3,
        ["Did not use nodes.csv: it is no part of this graph."],
    )
    assert tables(*files, roles=reading.roles).graph.n_edges == 3
    assert tables(*files, edge_table="edges.csv", other_edges=True).graph.n_edges == 5
    assert tables(*files, roles=tables(*files).roles, edge_table="nodes.csv").graph.n_edges == 2


def test_copies_excerpts_and_predictions_in_a_folder_add_no_edges(write, tmp_path):
    edges = pd.DataFrame({"source": np.arange(60) % 20, "target": np.arange(60) * 7 % 23, "amount": 2.5})
    guessed = pd.DataFrame({"source": range(15), "target": range(1, 16), "probability": 0.5})
    files = {"edges": edges, "edges_backup": edges, "top": edges[:20].assign(rank=1), "guessed": guessed}
    for name, table in files.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    report = read(tmp_path).report
    assert (report.edge_rows, sum("Did not use" in note for note in report.notes)) == (60, 3)
    assert read(tmp_path, other_edges=True).report.edge_rows == 95


def test_a_second_list_without_a_header_is_asked_about(write):
    texts = ["".join(f"{x % 20} {x * step % 23}\n" for x in range(rows)) for step, rows in [(7, 60), (5, 40)]]
    paths = write("train.txt", texts[0]), write("test.txt", texts[1])
    with pytest.raises(AmbiguousInputError, match="lists further edges"):
        read(*paths)
    assert [read(*paths, other_edges=answer).report.edge_rows for answer in (True, False)] == [100, 60]


@pytest.mark.parametrize("key", ["txn", "branch_id"])
def test_a_table_of_other_things_is_not_taken_for_the_nodes_whose_numbers_it_shares(key):
    edges = pd.DataFrame({"txn": range(60), "payer": np.arange(60) % 20, "payee": np.arange(60) * 7 % 19})
    other = pd.DataFrame({key: range(60), "size": np.arange(60) % 9})
    with pytest.raises(GraphInputError, match=f"describes the '{key}' of table 1, which are no nodes"):
        read(edges.assign(branch_id=np.arange(60) % 30), other)


def test_captions_and_type_codes_are_not_the_ends():
    rng = np.random.default_rng(0)
    ids = rng.integers(0, 40, (2, 200))
    columns = {"Source Label": [f"n{x % 30}" for x in ids[0]], "Target Label": [f"n{x % 30}" for x in ids[1]]}
    columns |= {"from_code": ids[0] % 3, "to_code": ids[1] % 3, "Source": ids[0], "Target": ids[1]}
    roles = read(pd.DataFrame(columns)).roles
    assert (roles.source, roles.target) == ("Source", "Target")


def test_a_leading_clock_without_a_header_is_the_time(tables):
    rows = [f"{20 * (x // 3)} {100 + x % 11} {100 + x * 5 % 13} A B" for x in range(1, 300)]
    reading = tables("\n".join(rows))
    assert (reading.graph.n_nodes, reading.roles.time) == (13, "column 1")


@pytest.mark.parametrize(
    "spellings",
    [
        ("0xAbCdEf0123456789", "0xabcdef0123456789"),
        ("6F9619FF-8B86-D011-B42D-00C04FC964FF", "6f9619ff-8b86-d011-b42d-00c04fc964ff"),
        ("Ann Lee <Ann@Example.org>", "ann@example.org"),
    ],
)
def test_ids_that_have_no_letter_case_are_one_node(tables, spellings):
    one, other = spellings
    graph = tables(f"from,to\n{one},Bob\nbob,{other}\n", f"id,age\n{one},3\nBob,4\nbob,5\n").graph
    assert list(graph.ids) == [other, "Bob", "bob"]


@pytest.mark.parametrize(
    "cell",
    ["b@x.org; c@x.org", "b@x.org,c@x.org;", "['b@x.org', 'c@x.org']", "Bo, Li <b@x.org>, C <c@x.org>"],
)
def test_a_list_of_recipients_gives_an_edge_for_each(tables, links, cell):
    reading = tables(f'from,to\na@x.org,"{cell}"\nb@x.org,c@x.org\nc@x.org,\n')
    assert {(a[0], b[0]) for a, b in links(reading.graph)} == {("a", "b"), ("a", "c"), ("b", "c")}
    assert (
        reading.report.edge_rows,
        reading.report.rows_from_lists,
        reading.report.rows_without_endpoint,
    ) == (4, 1, 1)


def test_a_list_of_recipients_may_first_occur_under_a_saved_schema(tables):
    roles = tables("from,to\na@x.org,b@x.org\nb@x.org,c@x.org\n").roles
    assert tables("from,to\na@x.org,b@x.org;c@x.org\n", roles=roles).graph.n_edges == 2


def test_names_with_commas_are_no_lists(tables):
    text = 'from,to\nAnn,"Li, Bo"\nAnn,"Acme, Inc."\nBo,"Li, Bo"\n'
    assert set(tables(text).graph.ids) == {"Ann", "Bo", "Li, Bo", "Acme, Inc."}


@pytest.mark.parametrize(
    ("others", "amount"),
    [
        ("gas_price,value,TxnFee(USD)", "value"),
        ("fee_amount,total", "total"),
        ("Amount Received,Amount Paid", "Amount Paid"),
        ("tx_count,base_amt", "base_amt"),
        ("posts", "posts"),
        ("Unnamed: 0,longitude", ""),
        ("unit_price,new_balance", ""),
        ("row,Total Fwd Packets,ttl", ""),
    ],
)
def test_the_amount_is_named_like_one_or_is_the_only_number(tables, others, amount):
    rows = [
        f"n{x},n{x + 1}" + "".join(f",{x * k + 1.5}" for k in range(2, 3 + others.count(",")))
        for x in range(9)
    ]
    assert tables("\n".join([f"from,to,{others}", *rows])).roles.amount == amount


@pytest.mark.parametrize(
    "text",
    [
        "Account,Counterparty,Amount\nA,job,900\nA,shop,-40\nA,rent,-500\n",
        "Account,Payee,Debit,Credit,Balance\nA,job,,900,900\nA,shop,40,,860\nA,rent,500,,360\n",
        "Account,Payee,Paid in,Paid out\nA,job,900,0\nA,shop,0,-40\nA,rent,0,-500\n",
        "Account,Counterparty,Amount,Dr/Cr\nA,job,900,CR\nA,shop,40,DR\nA,rent,500,DR\n",
    ],
)
def test_a_statement_has_flows_in_two_directions(tables, values, text):
    reading = tables(text)
    assert flows(reading.graph) == [("job", "A", 900), ("A", "shop", 40), ("A", "rent", 500)]
    name = reading.graph.edge_rows.kinds[0].amount
    assert [values(reading.graph)[f"total {name} {side}"]["A"] for side in ("in", "out")] == [900, 540]
    head, _, *spent = text.splitlines()
    later = tables(
        "\n".join([head, *spent]), roles=reading.roles, directed=True, label="", exclude="reciprocity"
    )
    assert flows(later.graph) == flows(reading.graph)[1:]


def test_accounts_that_each_pay_once_are_edges(tables):
    assert (
        tables(
            "account,counterparty,amount\n" + "".join(f"a{x},b{x % 3},5.5\n" for x in range(8))
        ).graph.n_edges
        == 8
    )


def test_credits_may_first_occur_under_a_saved_schema(tables):
    roles = tables("Account,Payee,Debit,Credit\nA,shop,40,\nA,rent,500,\n").roles
    assert flows(tables("Account,Payee,Debit,Credit\nA,job,,900\n", roles=roles).graph) == [("job", "A", 900)]


def test_ids_too_many_to_repeat_in_a_sample_are_not_taken_for_row_numbers():
    rng = np.random.default_rng(0)
    users = np.arange(200_000)
    drawn = sample(pa.table({"row": users}), 3000)["row"].to_numpy()
    users[np.setdiff1d(users, drawn)[:3000]] = drawn
    logins = pd.DataFrame({"user_id": users, "device_id": rng.integers(0, 5000, len(users)), "ok": users % 2})
    assert read(logins).report.description == "user_id links to device_id"


def test_in_and_out_columns_add_up_where_the_ends_say_which_way(tables):
    graph = tables("From,To,Value_IN(ETH),Value_OUT(ETH),Fee\na,b,0,2.5,0.1\nb,c,1.5,0,0.2\n").graph
    assert flows(graph) == [("a", "b", 2.5), ("b", "c", 1.5)]


def test_a_few_negative_amounts_are_refunds_or_a_question(tables):
    rows = "".join(f"u{x % 4},m{x % 3},{-5 if x == 0 else 10}\n" for x in range(12))
    assert flows(tables("user,merchant,amount\n" + rows).graph)[:2] == [("u0", "m0", -5), ("u1", "m1", 10)]
    with pytest.raises(AmbiguousInputError, match="a few values of 'amount' are negative"):
        tables("account,counterparty,amount\n" + rows)
    assert flows(tables("account,counterparty,amount\n" + rows, statement=True).graph)[1] == ("m1", "u1", 10)


@pytest.mark.parametrize(
    "text",
    [
        "from,to,Receiving Currency,Amount Paid,Payment Currency\n"
        "a,b,GBP,5,usd\nb,c,GBP,700,JPY\nc,a,GBP,6,USD\nc,b,GBP,1,USD\n",
        "from,to,amount\na,b,USD 5\nb,c,JPY 700\nc,a,USD 6\nc,b,USD 1\n",
    ],
)
def test_each_amount_has_its_currency(tables, text):
    rows = tables(text).graph.edge_rows
    assert (list(rows.currency), rows.amount.tolist()) == (["USD", "JPY", "USD", "USD"], [5, 700, 6, 1])


def test_a_time_of_day_is_added_to_its_date(tables):
    text = "Time,Date,dob,from,to\n06:00:00,1970-01-13,1950-01-01,a,b\n6:00 PM,1970-01-14,1951-01-01,b,c\n"
    assert tables(text).graph.edge_rows.time.tolist() == [12.25, 13.75]


@pytest.mark.parametrize("month", ["{0.month}", "{0.month}.0", "{0:%m}", "{0:%b}", "{0:%B}"])
@pytest.mark.parametrize("prefix", ["", "Tx "])
@pytest.mark.parametrize("step", ["7min", "55h"])
def test_a_date_in_parts_is_the_time(tmp_path, month, prefix, step):
    times = pd.date_range("2024-02-27", periods=300, freq=step)
    parts = {"Year": times.year, "Month": list(map(month.format, times)), "Day": times.strftime("%d")}
    log = card_log().drop(columns="paid_at").assign(**{prefix + x: y for x, y in parts.items()})
    log.assign(Time=times.strftime("%H:%M")).to_csv(path := tmp_path / "cards.csv", index=False)
    graph = read_graph(path)
    saved = Schema.from_json(graph.schema.to_json())
    for rows in graph.edge_rows, read_graph(path, schema=saved, exclude="card_type").edge_rows:
        assert rows.kinds[0].dated
        assert np.allclose(rows.time, (times - pd.Timestamp(0)) / pd.Timedelta(days=1), rtol=0, atol=1e-6)
        assert not rows.kinds[0].columns.keys() & {prefix + part for part in parts}


@pytest.mark.parametrize(("prefix", "first_day"), [("birth_", 1), ("", 0)])
def test_a_birthday_or_a_weekday_makes_no_time(prefix, first_day):
    rows = np.arange(300)
    parts = {"year": 1990 + rows % 30, "month": 1 + rows % 12, "day": first_day + rows % 7}
    log = card_log().drop(columns="paid_at").assign(**{prefix + x: y for x, y in parts.items()})
    assert read_graph(log).edge_rows.time is None


def test_options_take_effect_on_edge_columns():
    def evidence(**roles):
        return (
            read_graph(card_log().assign(points=np.arange(300) % 17 * 3), **roles).edge_rows.kinds[0].columns
        )

    assert evidence(include="txn_id").keys() - evidence().keys() == {"txn_id"}
    assert evidence().keys() - evidence(exclude="Card_Type").keys() == {"card_type"}
    assert (evidence()["points"], evidence(types={"points": "category"})["points"]) == ("number", "category")
    assert (evidence(amount="points", time="txn_id")["amount"], evidence(time="")["paid_at"]) == (
        "number",
        "date",
    )


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"entity": "ip"}, "has no column 'ip'"),
        ({"currency": "ccy"}, "has no column 'ccy'"),
        ({"include": "nothing"}, "no column 'nothing' to put back"),
        ({"include": "user_id"}, "'user_id' of table 1 holds the ids"),
        ({"source": "user_id", "exclude": "user_id"}, "holds the ids"),
        ({"source": "user_id", "label": "user_id"}, "holds ids"),
        ({"time": "amount", "amount": "amount"}, "already has another role"),
        ({"types": {"amount": "money"}}, "Choose from 'number'"),
        ({"amount": "", "statement": True, "exclude": "card_type"}, "no amount to be a statement"),
    ],
)
def test_an_option_that_cannot_be_followed_is_refused(roles, message):
    with pytest.raises(GraphInputError, match=message):
        read(card_log(), **roles)
