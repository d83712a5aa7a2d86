"""Links from other pages to the lab that shows a run."""

import streamlit as st

from pacviz.runs.disk.folder import RunFolder


def lab_page(run: RunFolder) -> str:
    """Return the path of the lab page that shows this run."""
    return f"pages/{run.settings.family.name}.py"


def lab_link(run: RunFolder, label: str, **view: str) -> None:
    """Show a link that opens a run in its lab. `view` adds parameters to the link."""
    query = {"run": run.id, **view}
    st.page_link(lab_page(run), label=label, query_params=query, icon=":material/open_in_new:")
