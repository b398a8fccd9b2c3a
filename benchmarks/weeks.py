"""The weekly routine, replayed on the Fraud Detection Handbook's simulated card payments.

python -m benchmarks.weeks FOLDER            # the alerts of each week, beside a fresh run without a project
python -m benchmarks.weeks FOLDER --cost     # the time to add a week, after 9 weeks and after 90

FOLDER holds week1.csv.gz to week9.csv.gz, truth.csv.gz for the first eight, and cards-new-in-week9.csv.
"""

import io
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import print_table
from dualsvdae import DualSVDAE, Graph, TopN, read_graph
from dualsvdae.settings import Settings, resolve
from dualsvdae.workspace import steps
from dualsvdae.workspace.exports import write_csv
from dualsvdae.workspace.runs import Run
from dualsvdae.workspace.store import Store

ALERTS, WEEKS = TopN(50), 9
AGES, TIMED = (9, 90), 5  # from each of these numbers of weeks on, so many are timed
CARD, TIME, LABEL = "CUSTOMER_ID", "TX_DATETIME", "TX_FRAUD"


def add(store: Store, rows: pd.DataFrame | Path, settings: Settings) -> Run:
    project = store.find_project("cards")
    graph = read_graph(rows, schema=project.schema if project else None)
    return steps.add_period(graph, "cards", settings, rule=ALERTS, store=store)


def with_fraud(graph: Graph, rows: pd.DataFrame) -> set[str]:
    """The cards and terminals on a fraudulent row. Only the analyst sees the label."""
    fraud = rows[rows[LABEL] == 1]
    named = [f"{column}:{one}" for column in graph.type_counts for one in fraud[column].unique()]
    return set(graph.ids[graph.positions(named)])


def judge(run: Run, guilty: set[str]) -> None:
    """The analyst decides every alert."""
    raised = set(run.result.graph.ids[run.alerts().nodes])
    run.verdicts.record(raised & guilty, "anomalous")
    run.verdicts.record(raised - guilty, "normal")


def replay(
    store: Store, periods: dict[str, pd.DataFrame], compromised: set[str], new_cards: set[str], seed: int
) -> Iterator[list[object]]:
    """A compromised card or terminal is confirmed once it was on a fraudulent row. Others are cleared."""
    so_far: set[str] = set()
    for name, rows in periods.items():
        run = add(store, rows.drop(columns=LABEL), resolve("default", seed=seed))
        graph, alerts = run.result.graph, run.alerts()
        fresh = DualSVDAE(seed=seed).fit(replace(graph, past=None)).result_.flag(ALERTS)
        fraud, cleared = with_fraud(graph, rows), set(alerts.verdicts.query("verdict == 'normal'").index)
        figures: list[object] = [name]
        for flags in alerts, fresh:
            ids = set(graph.ids[flags.nodes])
            figures += [len(ids & fraud), len(ids & cleared), len(ids & new_cards) if name == "9" else "–"]
        yield figures
        so_far |= fraud
        judge(run, so_far & compromised)


def print_figures(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    print_table([dict(zip(header, map(str, row), strict=True)) for row in rows])


def print_alerts(folder: Path, weeks: list[pd.DataFrame], seed: int) -> None:
    new_cards = {f"{CARD}:{one}" for one in pd.read_csv(folder / "cards-new-in-week9.csv")[CARD]}
    truth = pd.read_csv(folder / "truth.csv.gz").query("label == 1")
    compromised = set(truth["column"] + ":" + truth["id"].astype(str))
    counts = ["on a fraudulent row", "cleared before", f"of the {len(new_cards)} new cards"]
    header = ["week", *(f"{way}: {count}" for way in ("project", "fresh run") for count in counts)]
    at_once = {"1 to 8": pd.concat(weeks[:-1]), "9": weeks[-1]}
    for title, periods, guilty in (
        ("Week by week", {str(number): rows for number, rows in enumerate(weeks, 1)}, compromised),
        ("Eight weeks at once", at_once, compromised),
        ("Eight weeks at once, with every alert cleared", at_once, set()),
    ):
        with tempfile.TemporaryDirectory() as home:
            print(f"\n{title}: of {ALERTS.n} alerts")
            print_figures(header, replay(Store(Path(home)), periods, guilty, new_cards, seed))


def print_cost(weeks: list[pd.DataFrame]) -> None:
    """From the file to the ranked CSV. Later weeks are the nine again, moved in time."""
    times = []
    with tempfile.TemporaryDirectory() as home:
        store, path = Store(Path(home) / "store"), Path(home) / "week.csv"
        for before in range(max(AGES) + TIMED):
            rows = weeks[before % WEEKS].drop(columns=LABEL)
            rows[TIME] = pd.to_datetime(rows[TIME]) + pd.Timedelta(weeks=before - before % WEEKS)
            rows.to_csv(path, index=False)
            timed, start = any(0 <= before - age < TIMED for age in AGES), time.perf_counter()
            run = add(store, path, resolve("default", epochs=None if timed else 1))
            if timed:
                write_csv(run.result, run.alerts(), io.BytesIO())
                middle = time.perf_counter()
                alone = DualSVDAE().fit(read_graph(path)).result_
                write_csv(alone, alone.flag(ALERTS), io.BytesIO())
                times.append((middle - start, time.perf_counter() - middle))
            judge(run, with_fraud(run.result.graph, weeks[before % WEEKS]))
    means = zip(AGES, np.reshape(times, (len(AGES), TIMED, 2)).mean(axis=1), strict=True)
    print_figures(
        ["weeks before", "adding a week (s)", "scoring it alone (s)", "ratio"],
        ([f"{x} to {x + TIMED - 1}", f"{a:.1f}", f"{b:.1f}", f"{a / b:.2f}"] for x, (a, b) in means),
    )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cost", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    tables = [pd.read_csv(args.folder / f"week{number}.csv.gz") for number in range(1, WEEKS + 1)]
    if args.cost:
        print_cost(tables)
    else:
        print_alerts(args.folder, tables, args.seed)
