"""Results as Plotly figures, pyvis networks and an HTML report. Nothing here imports Streamlit."""
