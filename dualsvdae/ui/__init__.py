"""The dashboard's session state, background jobs and widgets: the only Streamlit in the package."""
