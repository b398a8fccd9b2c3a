"""Downloads. Each file is made when its button is pressed, by the code that the CLI uses."""

import io
import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from dualsvdae.ui.runs import Run
from dualsvdae.ui.session import session
from dualsvdae.workspace import exports
from dualsvdae.workspace.store import Store


def menu(run: Run) -> None:
    result, flags, info = run.result, session().flags(), run.info

    def verdicts() -> Any:
        return Store().verdicts(info.graph_key).current()

    def written(write: Callable[..., None], **options: bool) -> bytes:
        write(result, flags, target := io.BytesIO(), verdicts=verdicts(), **options)
        return target.getvalue()

    def report() -> str:
        from dualsvdae.views.report import report_html

        return report_html(result, flags, verdicts(), info.name)

    stem = re.sub(r"[^\w.]+", "-", info.name).strip("-.")[:80] or "run"
    with st.popover("Export", icon=":material/download:"):
        for label, make, ending, mime in (
            (
                "CSV of flagged nodes",
                lambda: written(exports.write_csv, flagged_only=True),
                "-flagged.csv",
                "text/csv",
            ),
            ("CSV of all nodes", lambda: written(exports.write_csv), ".csv", "text/csv"),
            ("GraphML for Gephi", lambda: written(exports.write_graphml), ".graphml", "application/xml"),
            ("HTML report", report, ".html", "text/html"),
        ):
            st.download_button(label, make, stem + ending, mime, on_click="ignore", width="stretch")
        st.caption("With reasons, verdicts and notes.  \nThe report opens offline.")
