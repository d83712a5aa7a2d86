"""Every use of Streamlit's private parts in Python. The rules in assets/app.css rely on its markup too.

Any release of Streamlit may change these parts, so tests/ui/test_streamlit_internals.py tries each one.
"""

from collections.abc import Mapping
from pathlib import Path

import streamlit as st
from click import Abort
from streamlit import env_util, file_util, net_util
from streamlit.web import bootstrap, cli

PATCHES = (
    # When it meets an unknown Origin, Streamlit asks other hosts for this machine's addresses.
    (net_util, "get_external_ip", lambda: None),
    (net_util, "get_internal_ip", lambda: None),
    # To find out that it is not in a REPL, Streamlit reads every module's path during the first page.
    (env_util, "is_repl", lambda: False),
    # Whatever `fileWatcherType` says, Streamlit polls its config files five times a second for ever.
    (bootstrap, "watch_file", lambda *_, **__: False),
)


def apply_patches() -> None:
    """Replace the functions of Streamlit that `PATCHES` lists."""
    for module, name, replacement in PATCHES:
        setattr(module, name, replacement)


def run_streamlit(script: Path, options: Mapping[str, object]) -> None:
    """Run `streamlit run` in this process. Options not given here come from .streamlit/ beside `script`."""
    apply_patches()
    flags = (f"--{name}={value}" for name, value in options.items())
    try:
        cli.main(["run", str(script), *flags], prog_name="streamlit", standalone_mode=False)
    except Abort:  # click turns Ctrl-C into Abort.
        raise KeyboardInterrupt from None


def index_html() -> str:
    """Return the HTML page that Streamlit serves at every path."""
    return Path(file_util.get_static_dir(), "index.html").read_text(encoding="utf-8")


def scroll_to_top(lesson: int) -> None:
    """Scroll to the top of the page whenever `lesson` changes. Streamlit would keep the scroll position."""
    script = f"document.querySelector('[data-testid=stMain]').scrollTo(0, 0) // {lesson}"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
