"""Which table is which, and which columns are the endpoints and the key."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from dualsvdae.data import AmbiguousInputError, read, read_graph
from dualsvdae.errors import GraphInputError

TRIANGLE = {("a", "b"), ("b", "c"), ("a", "c")}


def payments(rows=400, nodes=120):
    rng = np.random.default_rng(0)
    one, other = rng.integers(0, nodes, (2, rows))
    return {
        "one": one,
        "other": other,
        "text one": [f"C{x}" for x in one],
        "text other": [f"C{x}" for x in other],
        "row": np.arange(rows),
        "small": rng.integers(1, 6, rows),
        "small too": rng.integers(1, 6, rows),
        "steps": np.sort(rng.integers(0, 50, rows)),
        "unix": np.sort(rng.integers(1.6e9, 1.7e9, rows)),
        "money": rng.lognormal(4, 1, rows).round(2),
        "whole money": rng.integers(1, nodes, rows),
        "kind": rng.choice(["WIRE", "CASH"], rows),
    }


@pytest.mark.parametrize(
    ("header", "contents", "ends"),
    [
        (
            "step,type,amount,nameOrig,oldbalanceOrg,nameDest",
            "steps,kind,money,text one,money,text other",
            (3, 5),
        ),
        (
            "Timestamp,From Bank,Account,To Bank,Account,Paid",
            "unix,small,text one,small too,text other,money",
            (2, 4),
        ),
        ("tran_id,orig_acct,bene_acct,base_amt", "row,one,other,whole money", (1, 2)),
        ("value,to,from", "whole money,other,one", (2, 1)),
        ("id,txId1,txId2", "row,one,other", (1, 2)),
        ("n,employee,employer", "row,text other,text one", (2, 1)),
        ("nr,alpha,beta,gamma", "row,kind,text one,text other", (2, 3)),
        ("year,origin_airport,dest_airport,seats", "small,text one,text other,whole money", (1, 2)),
        (None, "one,other,small,unix", (0, 1)),
        (None, "unix,one,other", (1, 2)),
    ],
)
def test_endpoints_are_found_from_names_and_values(write, header, contents, ends):
    columns = payments()
    frame = pd.DataFrame([columns[name] for name in contents.split(",")], dtype=object).T
    reading = read(write("t.csv", frame.to_csv(index=False, header=header.split(",") if header else False)))
    names = reading.tables[0].columns
    assert (names.index(reading.roles.source), names.index(reading.roles.target)) == ends
    assert reading.report.edge_rows == 400


def test_the_key_is_the_column_that_the_endpoints_match(tables):
    reading = tables("from,to\na,b\nb,c\n", "id,handle,age\n1,c,30\n2,a,41\n3,b,52\n")
    assert (reading.roles.key, list(reading.graph.ids)) == ("handle", ["c", "a", "b"])
    assert [table.holds for table in reading.tables] == ["edges", "nodes"]


def test_a_node_table_with_words_for_directions_is_not_taken_for_edges():
    data, rng = payments(), np.random.default_rng(1)
    counts = {name: rng.integers(0, 120, 120) for name in ["start", "end", "lead_source", "credit_limit"]}
    nodes = pd.DataFrame({"k": range(120), **counts})
    reading = read(nodes, pd.DataFrame({"p": data["one"], "q": data["other"]}))
    assert (reading.roles.source, reading.roles.target, reading.roles.key) == ("p", "q", "k")


def test_two_numbered_lists_without_headers_are_edges_and_a_node_column(write):
    data = payments()
    edges = write("a.txt", "\n".join(f"{a} {b}" for a, b in zip(data["one"], data["other"], strict=True)))
    classes = write("b-labels.txt", "\n".join(f"{node} {node % 7}" for node in range(120)))
    reading = read(classes, edges)
    assert (reading.report.edge_rows, len(reading.graph.ids_in_class("6"))) == (400, 17)


def test_two_keys_that_fit_equally_raise_a_question_that_can_be_answered(tables):
    files = "from,to\n1,2\n2,3\n3,4\n", "old_id,new_id\n1,4\n2,3\n3,2\n4,1\n"
    with pytest.raises(AmbiguousInputError, match="any of 'old_id', 'new_id'") as raised:
        tables(*files)
    question = pickle.loads(pickle.dumps(raised.value))
    assert (question.field, question.candidates) == ("key", ("old_id", "new_id"))
    assert [table.name for table in question.tables] == ["edges.csv", "nodes.csv"]
    assert list(tables(*files, key="NEW_ID").graph.ids) == ["4", "3", "2", "1"]


def test_a_node_table_alone_is_not_read_as_edges(tables):
    with pytest.raises(AmbiguousInputError, match="Add the file with the edges"):
        tables("id,age,region\n" + "".join(f"{i},{20 + i % 30},r{i % 3}\n" for i in range(100)))


def test_ids_that_do_not_meet_are_refused_with_examples(tables):
    with pytest.raises(AmbiguousInputError, match=r"such as '1'.*'001'.*leading zeros"):
        tables("from,to\n1,2\n2,3\n", "id,age\n001,30\n002,41\n003,52\n")


def test_ids_that_nearly_meet_stay_apart_and_are_reported(tables):
    reading = tables("from,to\nann,bob\nbob,Ann\nbob,cy\n", "id,age\nann,30\nbob,41\ncy,52\n")
    assert list(reading.graph.ids) == ["ann", "bob", "cy", "Ann"]
    assert "'Ann' and 'ann'" in reading.report.notes[-1]


def test_whole_numbers_that_became_floats_meet_their_ids(tables, links):
    assert links(tables("from,to\n1,2.0\n2,3.0\n3,\n").graph) == {("1", "2"), ("2", "3")}
    frame = pd.DataFrame({"from": [1, 2, 3], "to": [2, 123456789012, np.nan]})
    assert links(read_graph(frame)) == {("1", "2"), ("123456789012", "2")}


def test_users_and_products_with_the_same_numbers_stay_apart(tables, values):
    files = (
        "user_id,product_id\n1,1\n1,2\n2,1\n3,2\n",
        "id,age\n1,30\n2,41\n3,52\n",
        "product_id,price\n1,5\n2,7\n",
    )
    graph = tables(*files).graph
    assert (graph.n_nodes, graph.n_edges) == (5, 4)
    assert (values(graph)["age"]["user_id:2"], values(graph)["price"]["product_id:2"]) == (41, 7)
    assert tables(files[0], bipartite=False).graph.n_nodes == 3


def test_neo4j_id_groups_keep_their_nodes_apart(tables, links):
    edges = ":START_ID(A),:END_ID(B)\n1,1\n2,1\n"
    graph = tables(edges, "n:ID(A),age:int\n1,30\n2,40\n", "m:ID(B),year:int\n1,1999\n").graph
    assert links(graph) == {("A:1", "B:1"), ("A:2", "B:1")}


def test_edge_tables_of_several_kinds_are_read_together(tables, links):
    reading = tables("sender,receiver,amount\na,b,5\nb,c,7\n", "caller,callee\nc,a\n")
    assert links(reading.graph) == TRIANGLE
    assert reading.graph.edge_rows.attributes["amount"].fillna(0).tolist() == [5, 7, 0]


def test_a_frame_without_ids_describes_the_rows_of_a_matrix(values):
    adjacency = sparse.csr_array(np.eye(3, k=1))
    graph = read_graph(pd.DataFrame({"age": [30, 41, 52]}), adjacency)
    assert values(graph) == {"age": {"0": 30, "1": 41, "2": 52}}
    assert read_graph(graph) is graph


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\nc,a\n",
        "hero,friend\na,b\nb,c\nc,a\n",
        "# Nodes: 3\n# FromNodeId\tToNodeId\na\tb\nb\tc\nc\ta\n",
        "#source,target\na,b\n# a remark, in passing\nb,c\nc,a",
        "sep=;\nfrom;to\na;b\nb;c\nc;a\n",
        'from, to, note\na, b, "x, y"\nb, "c", z\nc, a\n',
        "from,to\na,b\nfrom,to\nb,c\nc,a\n",
        "from,to,amount\n,,EUR\na,b,1\nb,c,2\nc,a,3\nTotal,,6\n",
        '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n"3" "c" "a"\n',
        'from,to,note\na,b,"two\nlines"\nb,c,x\nc,a,y\n',
        "a b 2\nb c\nc a\n",
        "'from','to'\n'a','b'\n'b','c'\n'c','a'\n",
        "a\tb\nb c\nc\t\ta\n",
        ",a,b,c\na,0,1,1\nb,1,0,1\nc,1,1,0\n",
        '{"a": ["b", "c"], "b": ["c"]}',
        '[["a", "b"], ["b", "c"], ["c", "a"]]',
        '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}], "links": [[0, 1], [1, 2], [2, 0]]}',
        '{"graph": {"nodes": {"a": {}, "b": {}, "c": {}}, "edges": [{"from": "a", "to": "b"}, '
        '{"from": "b", "to": "c"}, {"from": "c", "to": "a"}]}}',
        '*Network n\n*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcslist\n1 2 3\n*Edges\n2 3\n',
        "*vertices 3\n1 a\n2 b\n3 c\n*matrix\n0 1 1\n0 0 1\n0 0 0\n",
        '<gexf xmlns="http://gexf.net/1.3"><graph><edges><edge source="a" target="b" type="directed"/>'
        '<edge source="b" target="c"/><edge source="c" target="a"/></edges></graph></gexf>',
    ],
)
def test_ways_to_write_a_triangle(write, links, text):
    reading = read(write("triangle.txt", text))
    assert (links(reading.graph), reading.graph.n_nodes) == (TRIANGLE, 3)
    assert reading.report.rows_without_endpoint == 0


def test_a_first_row_that_could_be_data_is_reported_and_can_be_overruled(tables):
    text = "p,q\na,b\nb,c\n"
    assert "Took the first row" in tables(text).report.notes[0]
    assert tables(text, header=False).graph.n_edges == 3


def test_a_json_map_lists_the_features_of_each_node(write, values):
    graph = read_graph(
        write("e.csv", "id_1,id_2\n0,1\n1,2\n"), write("f.json", '{"1": [30, 4], "0": [4], "2": []}')
    )
    assert values(graph) == {"feature 4": {"0": 1, "1": 1, "2": 0}, "feature 30": {"0": 0, "1": 1, "2": 0}}


def test_graphml_defaults_apply(write, values):
    text = """<graphml><key id="k" for="node" attr.name="size"><default>2</default></key><graph>
    <node id="a"/><node id="b"><data key="k">5</data></node><edge source="a" target="b"/></graph></graphml>"""
    assert values(read_graph(write("g.graphml", text))) == {"size": {"a": 2, "b": 5}}


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"source": "payer"}, "edges.csv has no column 'payer'"),
        ({"key": "who"}, "nodes.csv has no column 'who'"),
        ({"label": "fraud"}, "nodes.csv or edges.csv has no column 'fraud'"),
        ({"amount": "note"}, "'note' of edges.csv does not hold numbers"),
        ({"exclude": ["agee"]}, "no column or feature 'agee'"),
        ({"edge_table": "x.csv"}, "There is no table 'x.csv'"),
        ({"source": "to", "target": "to"}, "Choose two different columns"),
        ({"dates": "sideways"}, "Choose day-first or month-first"),
        ({"encoding": "klingon"}, "choose its encoding"),
    ],
)
def test_a_wrong_option_is_named(tables, roles, message):
    with pytest.raises(GraphInputError, match=message):
        tables("from,to,note\na,b,x\nb,c,y\n", "id,age\na,1\nb,2\nc,4\n", **roles)


def test_a_first_row_whose_words_recur_far_below_is_data(tables):
    reading = tables("ann,bob\n" + "cy,di\ndi,ed\n" * 500 + "ed,ann\n")
    assert (reading.report.edge_rows, reading.graph.n_nodes) == (1002, 5)


def test_a_first_row_of_sizes_is_not_an_edge(tables):
    text = "12 22\n" + "".join(f"{node} {node + 1}\n{node + 1} {node}\n" for node in range(11))
    assert tables(text).graph.n_nodes == 12


def test_konect_two_mode_lists_keep_their_sides_apart(tables):
    assert tables("% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 2\n").graph.n_nodes == 4


def test_neo4j_headers_may_stand_in_their_own_files(write, links, values):
    files = {"people_header.csv": ":ID,age:int", "people.csv": "a,3\nb,4\nc,8"}
    files |= {"knows_header.csv": ":END_ID,:START_ID", "knows.csv": "a,b\nb,c\nc,a"}
    graph = read_graph(*(write(name, text) for name, text in files.items()))
    assert (links(graph), values(graph)["age"]) == (TRIANGLE, {"a": 3, "b": 4, "c": 8})


@pytest.mark.parametrize("first", ["0 0", "0 1", "a a"])
def test_a_narrow_or_repetitive_first_row_is_not_a_title(tables, first):
    assert tables(f"{first}\n0 2 5 9\n1 2 6 8\n2 a 7 7\n2 0 7 3\n").report.edge_rows == 5


def test_ids_that_look_like_vectors_stay_whole(tables, links):
    text = '{"nodes": [{"id": [0, 0]}, {"id": [0, 1]}], "links": [{"source": [0, 0], "target": [0, 1]}]}'
    graph = tables(text).graph
    assert (list(graph.ids), links(graph)) == (["[0, 0]", "[0, 1]"], {("[0, 0]", "[0, 1]")})


def test_a_list_of_names_with_spaces_is_one_column(tables):
    graph = tables("from,to\nAl Li,Bo Yu\nBo Yu,Cy Po", "name\nAl Li\nBo Yu\nCy Po\nDi Wu").graph
    assert list(graph.ids) == ["Al Li", "Bo Yu", "Cy Po", "Di Wu"]


def test_ids_that_a_spreadsheet_rounded_are_reported(tables):
    assert "has rounded" in tables("from,to\n1.23457E+15,1.23458E+15\n7,8\n").report.notes[0]


def test_a_table_with_many_rows_a_node_is_not_taken_for_nodes(tables):
    with pytest.raises(GraphInputError, match="csv has many rows for each 'user'"):
        tables("from,to\na,b\nb,c\n", "user,spent\n" + "a,1.5\nb,2.5\nc,3.5\n" * 9)


def test_links_by_position_are_not_taken_for_ids_that_start_at_one(tables, links):
    text = '{"nodes": [{"id": 1}, {"id": 2}, {"id": 3}], "links": [[0, 1], [0, 2]]}'
    assert links(tables(text).graph) == {("1", "2"), ("1", "3")}


@pytest.mark.parametrize("rule", ["---,---,---", "--,--,--", "-,-,", "=====,,", "____,____,____"])
@pytest.mark.parametrize("place", [1, 7, 13])
def test_a_rule_between_the_rows_is_no_edge(tables, rule, place):
    lines = ["from,to,amount", *(f"a{x},a{(x + 1) % 12},{x}.50" for x in range(12))]
    reading = tables("\n".join([*lines[:place], rule, *lines[place:]]) + "\n")
    assert (reading.graph.n_nodes, reading.report.edge_rows) == (12, 12)
    assert sum(reading.report.skipped_lines.values()) == 2


def test_a_calendar_beside_numbered_nodes_is_not_their_table(write):
    write("export/edges.csv", "source,target\n" + "".join(f"{x},{(x + 1) % 30}\n" for x in range(30)))
    days = write("export/days.csv", "date,rate\n" + "".join(f"2024-01-{x:02},1.{x}\n" for x in range(1, 31)))
    reading = read(days.parent)
    assert reading.graph.node_rows is None
    assert any("Did not use" in note and "days.csv" in note for note in reading.report.notes)


def test_an_array_of_edges_that_counts_from_one_has_no_node_zero(tmp_path):
    np.savez(tmp_path / "edges.npz", edges=[[1, 2], [2, 3], [3, 1]])
    assert list(read_graph(tmp_path / "edges.npz").ids) == ["1", "2", "3"]
    np.savez(tmp_path / "both.npz", edges=[[1, 2], [2, 3], [3, 1]], x=np.eye(4))
    assert list(read_graph(tmp_path / "both.npz").ids) == ["0", "1", "2", "3"]
