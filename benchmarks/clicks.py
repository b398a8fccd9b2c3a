"""Time the dashboard in Chromium, from each action to the picture that answers it.

python -m benchmarks.clicks pubmed
python -m benchmarks.clicks accounts.csv transfers.csv
python -m benchmarks.clicks --demo-nodes 1000000
"""

import argparse
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.browser import Server, Tab, chromium
from dualsvdae.data import BUILTIN
from dualsvdae.data.datasets.demo import demo_tables

LASSO = [(0.3, 0.02), (0.98, 0.02), (0.98, 0.98), (0.3, 0.98), (0.3, 0.1)]


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"| {what} | {time.perf_counter() - start:.2f} |", flush=True)


@contextmanager
def redrawn(tab: Tab, key: str) -> Iterator[None]:
    before = tab.picture(key).evaluate("box => box.wanted")
    yield
    changed = "([key, before]) => document.querySelector(`.st-key-${key} .picker`).wanted !== before"
    tab.page.wait_for_function(changed, arg=[key, before])
    tab.settle()


def detect(tab: Tab, sources: list[str]) -> None:
    tab.go("Data")
    with timed("Select or upload, and read"):
        if sources[0] in BUILTIN:
            tab.select("Built-in graph", sources[0])
        else:
            tab.upload(*map(Path, sources))
        tab.see("Data quality")
    with timed("Open Train"):
        tab.press("Continue to Train").see("Trains on")
    epochs = tab.page.get_by_role("spinbutton", name="Epochs").input_value()
    tab.type("Epochs", "100000").press("Train").see(re.compile(r"epoch [\d,]{2,} of"))
    with timed("Stop, until training halts"):
        tab.press("Stop").see(re.compile("Stopped"))
    with timed("Stop, from then until the result is scored and saved"):
        tab.see("Stopped after")
    tab.type("Epochs", epochs)
    with timed("Train and save"):
        tab.press("Train").see("Finished, and saved")
    with timed("Open Explore, until the first t-SNE picture"):
        tab.go("Explore").picture("tsne")
    tab.page.get_by_text("Working out the map").wait_for(state="detached")


def investigate(tab: Tab) -> None:
    tab.settle()
    for plot, index in ("tsne", -1), ("spheres", 0):
        with timed(f"Click a point ({plot})"), tab.choosing():
            tab.click_point(plot, index)
    with timed("Open Inspect"):
        tab.go("Inspect").picture("network")
    with timed("Click a row"), tab.choosing():
        tab.click_row("ranked", 3)
    with timed("Click a pyvis neighbour"):
        neighbour = tab.click_neighbour()
    with timed("Two hops"), redrawn(tab, "network"):
        tab.press("2 hops")
    with redrawn(tab, "network"):
        tab.press("1 hop")
    for name in "Values", "Its row", "Its edges", "Similar nodes", "History", "Network":
        with timed(f"Card: {name}"):
            panel = tab.tab(name).page.get_by_role("tabpanel", name=name)
            panel.locator("canvas, table").or_(
                panel.get_by_text(re.compile("no columns|No verdict"))
            ).first.wait_for()
    for verdict in "Anomalous", "Normal":
        with timed(f"Verdict ({verdict.lower()}), and on to the next"), tab.choosing():
            tab.press(verdict)
        tab.page.wait_for_selector("body:not(.just-decided)", state="attached")  # it guards double clicks
    with timed("Undo"), tab.choosing():
        tab.press("Undo")
    with timed("Search"):
        tab.type("Search", neighbour).until_chosen(neighbour)
    tab.type("Search", "")
    with timed("Show all nodes"):
        tab.press("All").see(re.compile(r"of [\d,]{5,} nodes$"))
    tab.press("Filter")
    with timed("Filter by kind"):
        tab.press("structure").see("Filter (1)")
    tab.press("Clear filters").page.keyboard.press("Escape")
    tab.draw_lasso("spheres", LASSO)
    with timed("Let go of a lasso"):
        tab.close_lasso()
    tab.press("Clear lasso").press("Flag rule")
    with timed("Move the flag rule"):
        tab.type("Nodes to flag", "300").see(re.compile(r"^300 of"))
    tab.page.keyboard.press("Escape")
    with timed("List the groups"):
        tab.tab("Groups").see(re.compile(r"of [\d,]+ groups?$|No flagged nodes are linked"))
    if tab.part("groups").count():
        with timed("Click a group"), tab.choosing():
            tab.click_row("groups", 0)
    with timed("Learn from my verdicts"):
        tab.press("Learn from my verdicts").see("What moved")
    for name in "Case file", "CSV of flagged nodes", "CSV of all nodes", "GraphML for Gephi", "HTML report":
        with timed(f"Export: {name}"):
            tab.download(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="*", default=["demo"], help="a built-in name or files; 1,000+ nodes")
    parser.add_argument("--demo-nodes", type=int, help="upload a demo network of this size, as two CSV files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        sources = arguments.sources
        if arguments.demo_nodes:
            sources = [f"{folder}/accounts.csv", f"{folder}/transfers.csv"]
            for path, table in zip(sources, demo_tables(nodes=arguments.demo_nodes)[:2], strict=True):
                table.to_csv(path, index=False)
        server = Server(Path(folder, "home"), through_cli=True)
        tab = Tab(browser, server)
        print("| Action | Seconds |\n|---|---:|")
        try:
            with timed("Start the server, until Home shows"):
                server.start()
                tab.visit().see("Run the demo")
            detect(tab, sources)
            investigate(tab)
            memory = psutil.Process(server.process.pid).memory_info().rss
            server.kill()
            server.start()
            tab.visit()
            with timed("Open the run after a restart"):
                tab.press("Open").picture("network")
            with timed("From then until its reasons show"):
                tab.see("Why it stands out")
            tab.go("Home")
            while psutil.Process(server.process.pid).cpu_percent(interval=1) > 10:
                pass  # the first run's signals are still being made
            with timed("Open another run, until its network and reasons show"):
                tab.page.get_by_role("button", name="Open", exact=True).first.click()
                tab.picture("network")
                tab.see("Why it stands out")
            print(f"\nThe server held {memory / 1e9:.1f} GB after the exports.")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
