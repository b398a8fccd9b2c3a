"""Look, decide, teach and hand over."""

import re
from urllib.parse import parse_qs, quote, urlsplit

import networkx as nx
import numpy as np
import pandas as pd
from playwright.sync_api import expect

from benchmarks.browser import Server

RIGHT_HALF = [(0.5, 0.02), (0.98, 0.02), (0.98, 0.98), (0.5, 0.98), (0.5, 0.1)]
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(2)</script>",
    "<a href=http://example.invalid>link</a>",
    "![x](http://example.invalid/x.png) **b** `c`",
    "=1+1",
    'say "hi" it\'s $x$ %{y} &amp;',
    ":red[r] :smile: :material/home: a -> b",
    "www.example.invalid me@example.invalid",
]


def open_report(tab, path):
    report = path.rename(path.with_suffix(".html"))
    tab.page.context.set_offline(True)
    tab.page.goto(report.as_uri())
    expect(tab.page.locator("#spheres .point").first).to_be_visible()
    expect(tab.page.locator(".picker canvas").first).to_be_visible()


def test_an_investigation_outlasts_a_kill(new_tab, tmp_path):
    with Server(tmp_path) as server:
        tab = (
            new_tab(server)
            .run_demo()
            .draw_lasso("spheres", RIGHT_HALF)
            .close_lasso()
            .see("What sets them apart")
        )
        lassoed = re.search(r"([\d,]+) nodes lassoed", tab.part("lasso").inner_text())[1]
        tab.see(f"of {lassoed} nodes")
        with tab.choosing():
            tab.click_row("ranked", 2)
        expect(tab.cell("ranked", 2, 1)).to_contain_text(picked := tab.chosen)
        neighbour = tab.click_neighbour()
        assert [node["label"] for node in tab.network_nodes()[:2]] == [picked, neighbour]
        tab.tab("Values").tab("Network").see("Only this node")
        link = tab.page.url
        assert parse_qs(urlsplit(link).query)["node"] == [neighbour]
        with tab.choosing():
            tab.type("Note", "Same ring; call the branch", enter=False).press("Anomalous")

        server.kill()
        server.start()
        tab.visit().press("Open").see("Why it stands out")
        tab.type("Search", neighbour).until_chosen(neighbour).see("verdict: anomalous")
        tab.visit(link.removeprefix(f"{server.url}/")).until_chosen(neighbour)
        expect(tab.page.get_by_role("textbox", name="Note")).to_have_value("Same ring; call the branch")
        tab.press("Learn from my verdicts").see("What moved")

        table = pd.read_csv(tab.download("CSV of all nodes"), index_col="node")
        assert table.loc[neighbour, ["verdict", "note"]].tolist() == [
            "anomalous",
            "Same ring; call the branch",
        ]
        assert set(table.index[table["flagged"]]) <= set(nx.read_graphml(tab.download("GraphML for Gephi")))
        open_report(tab, tab.download("HTML report"))
        expect(tab.page.get_by_role("row").filter(has_text="call the branch")).to_contain_text(neighbour)


def test_views_follow_one_selection_and_two_tabs_keep_each_others_verdicts(new_tab, tmp_path):
    with Server(tmp_path) as server:
        tab = new_tab(server).run_demo()
        first = tab.chosen
        other = new_tab(server, tab.page.url.removeprefix(f"{server.url}/")).until_chosen(first)
        with other.choosing():
            other.click_row("ranked", 4)
        fifth = other.chosen
        with other.choosing():
            other.press("Unsure")
        with tab.choosing():
            tab.press("Normal")
        expect(tab.cell("ranked", 0, 4)).to_have_text("normal")
        expect(tab.cell("ranked", 4, 4)).to_have_text("unsure")
        tab.press("Undo").until_chosen(first)
        expect(tab.cell("ranked", 0, 4)).to_have_text("")

        tab.press("Filter").press("unsure").see("of 1 node")
        expect(tab.cell("ranked", 0, 1)).to_contain_text(fifth)
        tab.press("Clear filters").see("of 50 nodes").select("Column", "balance").type("Value", "much").see(
            "needs a number"
        )
        tab.press("Clear filters").page.keyboard.press("Escape")

        for name in "Values", "Its row", "Its edges", "Similar nodes":
            expect(
                tab.tab(name).page.get_by_role("tabpanel", name=name).locator("canvas").first
            ).to_be_visible()
        with tab.choosing():
            tab.click_row("similar", 0)
        tab.tab("Network").tab("Groups").click_row("groups", 0).see("Why they are one case")
        size = tab.cell("groups", 0, 1).text_content()
        assert sum(node.get("borderWidth", 0) > 1 for node in tab.network_nodes()) == int(size)
        tab.press("Anomalous")
        expect(tab.cell("groups", 0, 3)).to_have_text(size)

        tab.go("Explore").see("Inspect it")
        expect(tab.page.get_by_text("Working out the map")).to_have_count(0)
        tab.click_point("spheres", 0).until_chosen(first)
        with tab.choosing():
            tab.click_point("tsne", -1)
        chosen = tab.chosen
        tab.draw_lasso("tsne", RIGHT_HALF).close_lasso().see("on the t-SNE map").press("Clear lasso")
        expect(tab.part("lasso")).to_have_count(0)
        tab.click_point("tsne", -1).until_chosen(chosen).go("Inspect").until_chosen(chosen)


def test_hostile_text_stays_text(new_tab, server, tmp_path):
    rng = np.random.default_rng(0)
    ids = [*HOSTILE, *(f"n{i}" for i in range(72))]
    nodes = pd.DataFrame({"id": ids} | {name: rng.normal(size=len(ids)).round(2) for name in HOSTILE})
    for i, name in enumerate(HOSTILE):
        nodes.loc[i, name] = 500
    pairs = [*((HOSTILE[0], other) for other in HOSTILE[1:]), *rng.choice(ids, (300, 2))]
    edges = pd.DataFrame(pairs, columns=["source", "target"]).assign(**{HOSTILE[2]: HOSTILE[0]})
    files = tmp_path / "nodes.csv", tmp_path / "**edges** <img src=x>.csv"
    nodes.to_csv(files[0], index=False)
    edges.to_csv(files[1], index=False)

    tab = new_tab(server, "data").upload(*files).train().go("Inspect")
    injected = tab.page.locator("img[src=x], img[src*=invalid], a[href*=invalid], .katex")
    for name in HOSTILE:
        tab.type("Search", name).until_chosen(name)
        assert parse_qs(urlsplit(tab.page.url).query)["node"] == [name]
        tab.type("Note", name, enter=False).press("Unsure").see("verdict: unsure")
        expect(injected).to_have_count(0)
    tab.type("Search", HOSTILE[0]).until_chosen(HOSTILE[0])
    for node in tab.network_nodes()[:3]:
        tab.picture("network").hover(position=node["at"])
        expect(tab.page.locator(".vis-tooltip")).to_contain_text(node["title"].split("\n")[0])
    tab.click_point("spheres", 0)
    assert tab.page.locator(".hovertext .nums").text_content() in ids
    expect(injected).to_have_count(0)

    table = pd.read_csv(tab.download("CSV of all nodes"), dtype=str)
    assert not any(str(cell).startswith("=") for cell in [*table.columns, *table.to_numpy().ravel()])
    assert set(HOSTILE) <= set(nx.read_graphml(tab.download("GraphML for Gephi")))
    report = tab.download("HTML report")
    tab.visit(f"inspect?run={quote(HOSTILE[3])}").see("There is no result yet")
    expect(injected).to_have_count(0)
    open_report(tab, report)
    assert set(HOSTILE) <= set(tab.page.locator("td.name").all_inner_texts())
    assert set(HOSTILE) <= set(tab.page.locator("td.note").all_inner_texts())
    expect(injected).to_have_count(0)
