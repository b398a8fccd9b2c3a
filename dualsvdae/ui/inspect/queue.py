"""The queue, with its search and filters."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from dualsvdae.detection.flags import KINDS
from dualsvdae.rows import Positions
from dualsvdae.ui.inspect.nodes import node_table
from dualsvdae.ui.state.runs import Run
from dualsvdae.ui.state.session import session
from dualsvdae.ui.widgets import frame
from dualsvdae.ui.widgets.bound import kept
from dualsvdae.ui.widgets.conditions import chosen_condition, condition_fields
from dualsvdae.ui.widgets.tables import paged
from dualsvdae.ui.widgets.text import plain
from dualsvdae.views import queue
from dualsvdae.views.backlog import Backlog
from dualsvdae.views.queue import Filters
from dualsvdae.views.style import counted
from dualsvdae.workspace.projects import STATUSES
from dualsvdae.workspace.verdicts import VERDICTS

TO_REVIEW, FLAGGED, ALL = SCOPES = "To review", "Flagged", "All"
_FILTERS = "queue-filter"


@dataclass(frozen=True, eq=False)
class Listed:
    """The nodes that the queue shows, on all its pages."""

    nodes: Positions
    scope: str | None  # None for a search or a lasso, which look at every node
    narrowed: bool  # by a search, a lasso or a filter


def controls(run: Run) -> None:
    lasso = session().investigation.lasso
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.segmented_control(
            "Show",
            SCOPES,
            required=True,
            label_visibility="collapsed",
            disabled=bool(_search_text() or lasso),
            **kept("queue-scope", TO_REVIEW),
        )
        label = f"Filter ({active})" if (active := _active_filters()) else "Filter"
        with st.popover(label, icon=":material/filter_list:", key="filter"):
            _filter_fields(run)
        st.text_input(
            "Search",
            placeholder="Search by id or name",
            icon=":material/search:",
            label_visibility="collapsed",
            **kept("queue-search", "", _choose_match, gradual=True),
        )


def listed(run: Run) -> Listed:
    """Raises if a filter's value does not suit its column."""
    state, search, lasso = session(), _search_text(), session().investigation.lasso
    scope = None if search or lasso else state.choices.get("queue-scope", TO_REVIEW)
    filters = Filters(_picked("types"), _picked("kinds"), chosen_condition(_FILTERS))
    alerts = run.flags(state.rule)

    def everywhere() -> Positions:
        nodes = _matches(run, search) if search else run.result.order
        if lasso is not None:
            nodes = nodes[np.isin(nodes, lasso.nodes, kind="table")]
        return queue.narrow(run.result, nodes, filters)

    if scope in (TO_REVIEW, FLAGGED):
        nodes = run.backlog(state.rule).nodes if scope == TO_REVIEW else alerts.nodes
        nodes = queue.narrow(run.result, nodes, filters)
    else:
        nodes = run.remember(("queue", search, lasso, filters), everywhere)
    if statuses := _picked("statuses"):
        nodes = nodes[alerts.status[nodes].isin(statuses)]
    if wanted := _picked("verdicts"):
        nodes = queue.with_verdict(nodes, wanted, run.verdicts(state.rule))
    return Listed(nodes, scope, scope is None or _active_filters() > 0)


def table(run: Run) -> Listed:
    shown, chosen = Listed(run.result.order[:0], None, narrowed=False), session().investigation.node
    with st.container(), frame.errors_shown():  # always there, so that the table keeps its place
        shown = listed(run)
        if shown.scope in (TO_REVIEW, FLAGGED):
            _progress(run.backlog(session().rule), session().flags().count, shown.scope)
    if len(nodes := shown.nodes):
        row = next(iter(np.flatnonzero(nodes == chosen).tolist()), None)
        with paged("queue-page", len(nodes), "node", showing=(chosen, len(nodes)), row=row) as page:
            node_table(run, nodes[page], "ranked")
    elif shown.narrowed:
        st.info(
            "No node is left. Widen the search or the filters, or show All.", icon=":material/search_off:"
        )
    return shown


def _progress(backlog: Backlog, flagged: int, scope: str) -> None:
    if not flagged:
        st.info("This rule flags no node. Choose another under **Flag rule**, or show All.")
    elif not backlog.undecided:
        unsure = f", but for {backlog.unsure:,} that you are unsure of" if backlog.unsure else ""
        st.success(
            f"Every flagged node is decided{unsure}. **Learn from my verdicts** finds the next ones.",
            icon=":material/task_alt:",
        )
    elif backlog.note and scope == TO_REVIEW:
        st.info(plain(backlog.note), icon=":material/explore:")
    elif backlog.undecided < flagged:
        st.caption(f"{backlog.undecided:,} of {counted(flagged, 'flagged node')} left to decide.")


def _filter_fields(run: Run) -> None:
    offered = {
        "types": ("Type", list(run.graph.type_counts)),
        "statuses": ("Alert status", STATUSES),
        "kinds": ("Kind", KINDS),
        "verdicts": ("Verdict", (queue.UNDECIDED, *VERDICTS)),
    }
    for name, (label, options) in offered.items():
        if len(options) > 1:
            st.pills(
                label, options, selection_mode="multi", format_func=plain, **kept(f"{_FILTERS}-{name}", [])
            )
    condition_fields(_FILTERS, run.remember("columns", lambda: queue.columns(run.result)))
    st.button("Clear filters", type="tertiary", on_click=lambda: session().forget(_FILTERS))


def _picked(name: str) -> tuple[str, ...]:
    return tuple(session().choices.get(f"{_FILTERS}-{name}", ()))


def _active_filters() -> int:
    picked = [_picked(name) for name in ("types", "statuses", "kinds", "verdicts")]
    return sum(map(bool, [*picked, chosen_condition(_FILTERS)]))


def _search_text() -> str:
    return session().choices.get("queue-search", "").strip()


def _choose_match() -> None:
    investigation = session().investigation
    if text := _search_text():
        investigation.lasso = None
        if len(found := _matches(session().shown, text)):
            investigation.choose(found[0])


def _matches(run: Run, text: str) -> Positions:
    return run.remember(("search", text), lambda: queue.search(run.result, text))
