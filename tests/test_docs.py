"""Runs the commands and the code that README.md and docs/ show, and follows their links.

The blocks of a page run in order, in this process and in an empty folder. `shrink_runs` makes training tiny.
"""

import ast
import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from packaging.requirements import Requirement

import pacviz
from pacviz import cli
from pacviz.runs.home.listing import examples
from pacviz.util.locations import APP_ROOT
from tests.commands import COMMANDS, ROOT, flags_of
from tests.data.idx import put_images
from tests.tiny import shrink_runs

# The commands that cannot run here, each with the file that runs it instead. `parse` still checks them.
NOT_RUN = {
    r"make\b|python -X utf8 -m pytest": ".ci/run",
    r"git clone|cd |py(thon3?)? -m venv|(python -m )?pip (install|wheel)": "tests/browser/test_installed.py",
    r"pacviz( serve| -|$)|streamlit run": "tests/browser/test_installed.py",  # A server runs for ever.
    r"pacviz site": "tests/browser/test_site.py",  # A whole site takes most of a minute.
    r"location /pacviz/": "tests/browser/test_classroom.py",  # nginx
    r"dask |pacviz .* --scheduler": "tests/sweeps/test_cluster.py",
    r"pacviz (fid|reproduce gan-mnist(?!.*--features none))": "tests/runs/test_images.py",  # A download.
    r"(?s).*\nfrom transformers ": "benchmarks/pictures.py",  # A download.
    r"(?s).*\nfrom sdv\.": "tests/certifying/test_diagnosing.py",  # SDV needs an older pandas than pacviz.
    r"python (-m )?(benchmarks|scripts)\b": "Makefile",  # Minutes each. `make check` checks their types.
}
PAGES = [APP_ROOT / "README.md", *sorted((APP_ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def inline(page, *kinds):
    return [child for token in tokens(page) for child in token.children or () if child.type in kinds]


@pytest.fixture
def readers_folder(home, tmp_path, monkeypatch):
    """Enter a folder with the files that the docs name, and with noise in place of downloaded images."""
    monkeypatch.chdir(tmp_path)
    people = pd.DataFrame(
        np.random.default_rng(0).normal([170, 70], 9, (99, 2)), columns=["height", "weight"]
    )
    people.to_csv("measurements.csv", index=False)
    people.to_excel("people.xlsx", sheet_name="2024", index=False)
    for seed, name in enumerate(
        ("held-out", "flow", "mixture", "flights", "training", "copula", "ctgan", "tvae"), 1
    ):
        others = np.random.default_rng(seed).normal([170, 70], 9, (99, 2))
        pd.DataFrame(others, columns=people.columns).to_csv(f"{name}.csv", index=False)
    for name in ("mnist", "fashion-mnist"):
        put_images(home, name=name)
    shrink_runs(monkeypatch)


def parse(words):
    """Fail unless the program would accept this command line."""
    match words:
        case ["python", "-m", "pip", *rest]:
            parse(["pip", *rest])
        case ["pacviz", *rest]:
            rest = rest if rest and not rest[0].startswith("-") else ["serve", *rest]
            (name,) = (name for name in COMMANDS if name.split() == rest[: len(name.split())])
            COMMANDS[name].make_context(name, rest[len(name.split()) :])
        case ["dask", name, *rest]:
            pytest.importorskip(f"distributed.cli.dask_{name}").main.make_context(name, rest)
        case ["make", *rest]:
            targets = re.findall(r"^([\w-]+):", (APP_ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
            assert {word for word in rest if "=" not in word} <= set(targets)
        case ["pip", *rest]:
            project = tomllib.loads((APP_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
            extras = ",".join(re.findall(r"\[(.*?)\]", " ".join(rest)))
            assert set(filter(None, extras.split(","))) <= project["optional-dependencies"].keys()
        case ["python", "-m", module, *_] if "." in module:
            assert (APP_ROOT / f"{module.replace('.', '/')}.py").exists()
    assert [word for word in words if word.endswith((".py", ".txt")) and not (APP_ROOT / word).exists()] == []


def run_line(line, capsys):
    words = shlex.split(re.sub(r"\.venv[\\/](Scripts|bin)[\\/]", "", line), comments=True)
    variables = dict(word.split("=", 1) for word in words if re.match(r"PACVIZ_\w+=", word))
    if not (words := words[len(variables) :]):
        return
    if any(re.match(pattern, " ".join(words)) for pattern in NOT_RUN):
        parse(words)
        return
    assert words[0] == "pacviz" and not variables, f"Teach this test to run {line!r}, or add it to NOT_RUN."
    words, target = (words[:-2], words[-1]) if words[-2] == ">" else (words, os.devnull)
    words = [pacviz.train("vae", dataset="penguins").id if word == "RUN" else word for word in words]
    code, (out, err) = cli.run(words[1:]), capsys.readouterr()
    assert code == 0, f"{line}\n{err}"
    Path(target).write_text(out, "utf-8")
    assert json.loads(out) is not None if "--json" in words else out or err, line


def check_address(address):
    """Fail unless a link into the app names an existing page, and no run but a shipped example."""
    parts = urlsplit(address)
    assert (APP_ROOT / "pages" / f"{parts.path.strip('/') or 'start'}.py").exists(), address
    run = dict(parse_qsl(parts.query)).get("run", "ID")
    assert run in ("ID", *(example.id for example in examples())), address


def check_tree(text):
    """Fail unless each path in a drawn tree exists. Two spaces separate a line's paths from its remark."""
    folders = {}
    for line in filter(str.strip, text.splitlines()):
        depth = len(line) - len(line.lstrip())
        above = folders[max(d for d in folders if d < depth)] if depth else APP_ROOT
        for name in re.split(r"\s{2,}", line.strip())[0].split(", "):
            assert (above / name).exists(), f"{name!r} is no path; a block of commands must be marked sh."
            folders[depth] = above / name


@each_page
def test_the_blocks_run(page, request, capsys):
    blocks, python = [token for token in tokens(page) if token.type in ("fence", "code_block")], {}
    if blocks:
        request.getfixturevalue("readers_folder")
    for block in blocks:
        match block.info, block.content:
            case "sh" | "bat", text:
                for line in text.replace("\\\n", " ").splitlines():
                    run_line(line, capsys)
            case "python", text if any(re.match(pattern, text) for pattern in NOT_RUN):
                compile(text, page.name, "exec")
            case "python", text:
                exec(compile(text, page.name, "exec"), python)
            case "json", text if json.loads(text).get("format") == "pacviz drawing":
                Path("drawing.json").write_text(text, "utf-8")
                run_line("pacviz data drawing.json", capsys)
            case "nginx", text if any(re.match(pattern, text) for pattern in NOT_RUN):
                assert text.count("{") == text.count("}")
            case "", text if text.startswith("/"):
                for address in text.split():
                    check_address(address)
            case "", text:
                check_tree(text)
            case kind, _:
                pytest.fail(f"Teach this test the {kind!r} block on line {block.map[0] + 1}.")


def test_a_model_trains_and_is_certified_in_20_lines_that_import_no_run(tmp_path):
    (block,) = (t.content for t in tokens(APP_ROOT / "docs" / "architecture.md") if t.info == "python")
    assert len(block.splitlines()) <= 20
    checks = "import sys; assert not [name for name in sys.modules if name.startswith('pacviz.runs')]"
    printed = subprocess.check_output([sys.executable, "-c", block + checks], cwd=APP_ROOT, text=True)
    status, total, terms = printed.split(maxsplit=2)
    # Standardised, the unit square has a diagonal of √24, and Kφ·Kθ is 4.
    assert ast.literal_eval(terms)["average_distance"] == pytest.approx(4 * 24**0.5, rel=0.03)
    assert (status, float(total)) == ("certified", pytest.approx(sum(ast.literal_eval(terms).values())))
    assert not (tmp_path / "home").exists()


def test_what_is_not_run_here_is_covered_by_something_that_exists():
    assert [path for path in NOT_RUN.values() if not (APP_ROOT / path).exists()] == []


def anchors(page):
    """Return the anchors that GitHub gives to a page's headings."""
    titles = (after.content for token, after in pairwise(tokens(page)) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, APP_ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for token in inline(page, "link_open", "image"):
        link = urlsplit(token.attrGet("href") or token.attrGet("src"))
        if not link.scheme:
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            assert target.exists(), link.geturl()
            assert not link.fragment or unquote(link.fragment) in anchors(target), link.geturl()


def test_the_pages_that_the_code_names_exist():
    files = [APP_ROOT / "pyproject.toml", APP_ROOT / "Makefile", *(APP_ROOT / "docs").glob("*.ipynb")]
    for top in ("pacviz", "tests", "scripts", "benchmarks"):
        files += (APP_ROOT / top).rglob("*.py")
    named = {(file, page) for file in files for page in re.findall(r"docs/\w+\.md", file.read_text("utf-8"))}
    assert [(file, page) for file, page in named if not (APP_ROOT / page).exists()] == []


def test_the_readme_leads_to_every_page_and_to_the_changelog():
    linked = {APP_ROOT / token.attrGet("href").partition("#")[0] for token in inline(PAGES[0], "link_open")}
    assert {*PAGES[1:], APP_ROOT / "CHANGELOG.md"} <= linked


@each_page
def test_the_paths_commands_and_flags_in_the_prose_exist(page):
    tops = r"(pacviz|tests|docs|assets|pages|scripts|benchmarks|\.ci|\.streamlit)/"
    every_flag = {"--help"}.union(*map(flags_of, (ROOT, *COMMANDS.values())))
    for span in (token.content for token in inline(page, "code_inline")):
        words = span.split()
        for word in words:
            # A path may start anywhere in the package. Capitals stand for a name of the reader's.
            if (re.match(tops, word) or word.endswith((".py", ".js"))) and not re.search("[A-Z]{2}", word):
                path = word.partition("::")[0]
                places = APP_ROOT.glob(path), *((APP_ROOT / top).rglob(path) for top in ("pacviz", "assets"))
                assert any(map(any, places)), span
        flags = set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", span))
        if words[0] == "pacviz" and re.match("[a-z]", "".join(words[1:2])):
            meant = [command for name, command in COMMANDS.items() if name.split()[0] == words[1]]
            assert meant and flags <= {"--help"}.union(*map(flags_of, meant)), span
        elif words[0] == "pacviz" or span.startswith("--"):
            assert flags <= every_flag, span
        elif words[0] == "make":
            parse(words)
        elif re.match(r"/[a-z]*(\?|$)", span):
            check_address(span)


def test_the_docs_name_no_torch_that_the_package_forbids():
    needed = tomllib.loads((APP_ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    torches = (each for each in map(Requirement, needed) if each.name == "torch")
    (allowed,) = (each.specifier for each in torches if each.marker.evaluate())
    text = " ".join(path.read_text("utf-8") for path in (APP_ROOT / "README.md", *APP_ROOT.glob("docs/*.md")))
    named = re.findall(r"torch(?: |==)(\d+(?:\.\d+)+)", text, re.IGNORECASE)
    assert named
    assert [version for version in named if version not in allowed] == []
