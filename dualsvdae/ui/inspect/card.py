"""The head of the card: the chosen node or group, and why it stands out."""

import numpy as np
import pandas as pd
import streamlit as st

from dualsvdae.detection.groups import Group
from dualsvdae.detection.profile import sets_apart
from dualsvdae.ui.inspect import details
from dualsvdae.ui.state.runs import Run
from dualsvdae.ui.state.session import session
from dualsvdae.ui.widgets.text import plain
from dualsvdae.views.history import last_verdict
from dualsvdae.views.style import counted, shorten


def heading(run: Run) -> None:
    investigation, rule = session().investigation, session().rule
    if investigation.group is not None:
        st.subheader(
            f"A group of {counted(len(investigation.group.nodes), 'flagged node')}",
            anchor=False,
            width="stretch",
        )
        return
    node, graph, alerts = investigation.node, run.graph, run.flags(rule)
    marks = [":orange-badge[◆ flagged]" if alerts.mask[node] else ":gray-badge[not flagged]"]
    if len(graph.type_counts) > 1:
        marks.append(f":gray-badge[{plain(graph.node_types[node])}]")
    marks.append(f":blue-badge[{run.result.kinds([node])[0]}]")
    if verdict := run.verdicts(rule).get(node):
        marks.append(f":violet-badge[verdict: {verdict}]")
    elif pd.notna(status := alerts.status[node]):
        marks.append(f":green-badge[{status}]")
    st.subheader(plain(shorten(graph.ids[node], 200)), anchor=False, width="content")
    st.markdown(" ".join(marks), width="stretch")


def why(run: Run, *, links: bool) -> None:
    """With `links`, each reason leads to its rows."""
    if (group := session().investigation.group) is not None:
        _why_a_group(run, group)
        return
    node, alerts = session().investigation.node, run.flags(session().rule)
    st.caption(" · ".join(_facts(run, node, int(alerts.previous_rank[node]))))
    if alerts.status[node] == "returned":
        _returned(run, run.graph.ids[node], alerts.verdicts["note"], alerts.changes[node])
    if not run.warming.done and node not in run.result.explained:
        st.caption("Working out the reasons…")
        return
    st.markdown("**Why it stands out**" if alerts.mask[node] else "**What is least usual about it**")
    if not (reasons := run.reasons(np.array([node]))[0]):
        st.markdown("- No single column or signal drives its score.")
    for number, reason in enumerate(reasons):
        with st.container(horizontal=True, wrap=False, gap="xsmall"):
            st.markdown(f"- {plain(reason.text)} :gray[({reason.share:.0%})]", width="stretch")
            if links and len(reason.rows):
                st.button(
                    counted(len(reason.rows), "row"),
                    f"reason-{node}-{number}",
                    on_click=details.show_rows_of,
                    args=(reason.name,),
                    size="small",
                )


def _returned(run: Run, name: str, notes: pd.Series, change: str) -> None:
    note = f": “{plain(notes[name])}”" if notes[name] else "."
    st.warning(
        f"**Returned.** {plain(last_verdict(run.saved.verdicts.history([name])))}{note}  \n"
        f"**What changed:** {plain(change)}",
        icon=":material/replay:",
    )


def _facts(run: Run, node: int, previous_rank: int) -> list[str]:
    result = run.result
    share = float(result.structure_share([node])[0])
    facts = [f"Rank {result.ranks[node]:,} of {run.graph.n_nodes:,}"]
    if previous_rank:
        facts.append(f"was {previous_rank:,} in the period before")
    facts += [f"score {result.scores[node]:.3g}", f"{share:.0%} structure, {1 - share:.0%} attributes"]
    if result.p_values is not None:
        facts.append(f"p-value {result.p_values[node]:.2g}")
    for name, known in ("normal", result.normal), ("anomalous", result.anomalous):
        if node in known:
            facts.append(f"known to the model as {name}")
    return facts


def _why_a_group(run: Run, group: Group) -> None:
    lines = run.remember(("apart", group.nodes.tobytes()), lambda: sets_apart(run.result, group.nodes))
    st.markdown(
        "\n".join(["**Why they are one case**", *(f"- {plain(line)}" for line in [group.why, *lines])])
    )
