"""A page shows no backticks, flags, commands or environment variables in a message.

Any message from below the command line can reach a page, in an error, a tooltip, an assumption or a caption.
"""

import ast
import re
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import pacviz
from pacviz import cli
from pacviz.data.page_words import in_the_pages_words

PACKAGE = Path(pacviz.__file__).parent
FOR_A_TERMINAL = re.compile(
    r"`|(?<![\w-])--[a-z]|\bpacviz (train|sweep|runs|show|verify|certify|sample|export|reproduce)\b"
    r"|PACVIZ_|\bterminal\b|pip install"
)
# Code that only a command or a Python program runs.
NEVER_ON_A_PAGE = (
    "cli/",
    "api/",
    "runs/fid.py",
    "runs/sweeps/cluster.py",
    "runs/home/sources.py",
    "data/page_words.py",
)
NO_MESSAGE_ON_A_PAGE = (
    "call `follow`",  # For a program that drives a trainer.
    "`pacviz sweep wgan` takes several",  # For `pacviz reproduce`.
    "export default",  # JavaScript.
)
NOT_YET_REWORDED = ("This lab failed (X); the server's terminal",)
MARKDOWN = ("course/lessons/", "course/proofs/")  # Here backticks set a name as code, and are not shown.


def sentences(path):
    """Yield each text of several words in a module, but no docstring and no advice for a terminal."""

    def within(node):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        if isinstance(node, ast.keyword) and node.arg == "in_a_terminal":
            return
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        else:
            for child in ast.iter_child_nodes(node):
                yield from within(child)

    return (text for text in within(ast.parse(path.read_text("utf-8"))) if text.count(" ") > 2)


def test_no_message_that_a_page_can_show_is_for_a_terminal():
    shown = [
        in_the_pages_words(text)
        for path in PACKAGE.rglob("*.py")
        if not path.relative_to(PACKAGE).as_posix().startswith(NEVER_ON_A_PAGE + MARKDOWN)
        for text in sentences(path)
        if not any(known in text for known in NO_MESSAGE_ON_A_PAGE + NOT_YET_REWORDED)
    ]
    assert len(shown) > 1000
    assert [text for text in shown if FOR_A_TERMINAL.search(text)] == []


def test_an_error_or_a_warning_on_any_page_names_a_control_for_a_flag_and_keeps_a_users_words():
    def page():
        from pacviz.ui.widgets.text import show_error, show_warning

        for show in (show_error, show_warning):
            show("Columns '`a`' and '--exclude' are constant; declare a range with --domain.")

    shown = AppTest.from_function(page).run()
    for text in (shown.error[0].value, shown.warning[0].value):
        assert r"'\`a\`' and '--exclude'" in text and "--domain" not in text and "Domain" in text


@pytest.mark.parametrize(
    ("command", "advice"), [("show nothing", "pacviz runs"), ("sweep show nothing", "pacviz sweep list")]
)
def test_a_terminal_still_gets_its_advice(command, advice, capsys):
    assert cli.run(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert advice in line
