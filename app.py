"""The dashboard. Start it with `streamlit run app.py`, or `dualsvdae app` once installed."""

import streamlit as st

from dualsvdae.ui import frame

frame.run(
    [
        st.Page("pages/home.py", title="Home", icon=":material/home:", default=True),
        st.Page("pages/data.py", title="Data", icon=":material/table:"),
        st.Page("pages/train.py", title="Train", icon=":material/tune:"),
        st.Page("pages/explore.py", title="Explore", icon=":material/scatter_plot:"),
        st.Page("pages/inspect.py", title="Inspect", icon=":material/search:"),
        st.Page("pages/compare.py", title="Compare", icon=":material/balance:"),
    ]
)
