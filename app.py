"""The entry point of the app. Start it with `pacviz` or with `streamlit run app.py`."""

import streamlit as st

from pacviz.ui.server.app import app_options, rerun_on_reconnecting, take_turn
from pacviz.util.locations import ASSETS


@take_turn()
def main() -> None:
    st.set_page_config(page_title="pacviz", page_icon=ASSETS / "icon.svg", layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(ASSETS / "app.css")
    rerun_on_reconnecting()
    pages = [
        st.Page("pages/start.py", title="Start", default=True),
        st.Page("pages/learn.py", title="Learn"),
        st.Page("pages/proof.py", title="Proofs"),
        st.Page("pages/vae.py", title="VAE lab"),
        st.Page("pages/gan.py", title="GAN lab"),
        st.Page("pages/calculator.py", title="Calculator"),
        st.Page("pages/sweeps.py", title="Sweeps"),
        st.Page("pages/runs.py", title="Runs"),
        st.Page("pages/certify.py", title="Certify"),
        st.Page("pages/data.py", title="Data"),
    ]
    st.navigation(pages, position="top").run()


# `streamlit run` searches the source for a call of `st.App`, so this call must stay in this file.
app = st.App(main, **app_options())
