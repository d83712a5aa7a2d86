"""Checks that the code, tests/surface.txt and the docs agree on the public names."""

import ast
import dataclasses
import inspect
import json
import re
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Literal, get_args, get_origin

import numpy as np
import pytest

import pacviz
from pacviz import cli
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Status
from pacviz.bounds.terms import TERMS
from pacviz.calculator.inputs import TypedInputs
from pacviz.course.lessons import LESSONS
from pacviz.course.static.site import site_files
from pacviz.data.named.datasets import DATASETS, penguins_file
from pacviz.data.options import DataOptions, Preparation
from pacviz.models.catalogue import MODELS
from pacviz.runs.disk.local_findings import Score
from pacviz.runs.disk.record import State
from pacviz.runs.home import limits
from pacviz.runs.home.listing import examples
from pacviz.runs.home.store import Store
from pacviz.runs.papers import mnist
from pacviz.runs.papers.catalogue import EXPERIMENTS
from pacviz.runs.sweeps.folder import Sweep
from pacviz.ui.calculator.state import view_form
from pacviz.ui.certify.state import CertifyView
from pacviz.ui.data.state import DataView
from pacviz.ui.learn.proof import ProofView
from pacviz.ui.learn.state import lesson_form
from pacviz.ui.panel.view import VIEW_KEYS
from pacviz.ui.runs.page import RunsView
from pacviz.ui.sweeps.form import SweepsView
from pacviz.util.locations import APP_ROOT
from tests.commands import COMMANDS, ROOT, flags_of
from tests.data.idx import put_images
from tests.tiny import shrink_runs

LISTING = Path(__file__).with_name("surface.txt")
DOCS = APP_ROOT / "docs"
REFERENCE = (DOCS / "reference.md").read_text("utf-8")
RESULT = {*pacviz.bound("held-out", n=1, empirical=0, diameter=1).to_dict()}


def listed(prefix):
    """Return {heading: names} from surface.txt, for the headings that start with `prefix`."""
    text = re.sub("#.*\n", "", LISTING.read_text("utf-8"))
    groups = re.findall(r"^(\S.*)\n((?: .*\n)*)", text, re.MULTILINE)
    return {heading: set(names.split()) for heading, names in groups if heading.startswith(prefix)}


def assert_listed(prefix, found):
    """Fail unless surface.txt lists exactly the names that were found, under headings with this prefix."""
    found, frozen = {prefix + heading: set(names) for heading, names in found.items()}, listed(prefix)

    def beyond(these, those):
        lines = (
            f"{heading}\n    {' '.join(sorted(names - those.get(heading, set())))}\n"
            for heading, names in these.items()
            if heading not in those or names - those[heading]
        )
        return "".join(lines)

    if gone := beyond(frozen, found):
        pytest.fail(
            "These public names are gone. Restore them, or, if users gain by the change, give the upgrade "
            f"step in CHANGELOG.md and remove them from tests/{LISTING.name}:\n{gone}",
            pytrace=False,
        )
    if new := beyond(found, frozen):
        pytest.fail(
            "These names are new, and users would rely on them. If they are meant to be public, add them to "
            f"tests/{LISTING.name} and to the docs:\n{new}",
            pytrace=False,
        )


def parameters(function):
    """Return a function's parameters. The positional ones are joined, because their order is public too."""
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"
    ]
    first = [each for each in bare if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return [str(inspect.Signature(first)).replace(" ", ""), *map(str, bare[len(first) :])]


def python_names():
    found = {"pacviz": [*pacviz.__all__, *({"__version__"} & vars(pacviz).keys())]}
    for name in pacviz.__all__:
        if not inspect.isclass(thing := getattr(pacviz, name)):
            found[f"{name}()"] = parameters(thing)
            continue
        bases = [base for base in reversed(thing.__mro__) if base.__module__.startswith("pacviz")]
        members = {key: each for base in bases for key, each in vars(base).items() if not key.startswith("_")}
        fields = (
            [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        )
        found[name] = [*fields, *members]
        found |= {f"{name}.{key}()": parameters(m) for key, m in members.items() if inspect.isfunction(m)}
    return found


def keywords(form):
    """Yield the names of a form's fields, and each choice of a field, as in `device=cpu`."""
    for name, field in form.model_fields.items():
        yield name
        for kind in (field.annotation, *get_args(field.annotation)):
            yield from (f"{name}={choice}" for choice in get_args(kind) if get_origin(kind) is Literal)


def test_the_python_names():
    found = python_names() | {
        "bound(**inputs)": keywords(TypedInputs),
        "train(**file options)": keywords(DataOptions),
    }
    found |= {f'train("{model}", **settings)': keywords(kind) for model, kind in MODELS.items()}
    assert_listed("python: ", found)
    assert issubclass(pacviz.InputError, ValueError)


def test_the_commands_and_their_flags():
    def spelled(command):
        if arguments := [each.metavar for each in command.params if each.param_type_name == "argument"]:
            yield ",".join(arguments)
        for each in command.params:
            if each.param_type_name == "option":
                yield from (flag + "=" * (not each.is_flag) + "!" * each.required for flag in each.opts)

    assert_listed("command: pacviz", {"": spelled(ROOT)} | {f" {w}": spelled(c) for w, c in COMMANDS.items()})


def variables():
    paths = [*(APP_ROOT / "pacviz").rglob("*.py"), APP_ROOT / "scripts" / "check_platform.py"]
    sources = "".join(path.read_text("utf-8") for path in paths)
    return set(re.findall(r"\bPACVIZ_[A-Z_]+", sources)) - {limits.VARIABLE}  # The classroom's is private.


def test_the_names_that_users_type_or_read():
    found = {
        "bounds": THEOREMS,
        "terms": TERMS,
        "statuses of a bound": get_args(Status),
        "states of a run": get_args(State),
        "datasets": DATASETS,
        "experiments": EXPERIMENTS,
        "example runs": (run.id for run in examples()),
        "environment variables": variables(),
    }
    assert_listed("names: ", found)


def page_paths():
    for call in ast.walk(ast.parse((APP_ROOT / "app.py").read_text("utf-8"))):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "st.Page":
            options = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
            yield "/" + (
                "" if options.get("default") else options.get("url_path", Path(call.args[0].value).stem)
            )


def test_the_pages_and_the_keys_of_their_links():
    forms = {
        "/calculator": view_form("vae-4.3"),
        "/sweeps": SweepsView,
        "/proof": ProofView,
        "/runs": RunsView,
        "/certify": CertifyView,
        "/data": DataView,
    }
    forms |= {f"/learn?lesson={number}": lesson_form(number) for number in LESSONS}
    found = {"paths": page_paths(), "the panel's view": VIEW_KEYS}
    found["a site's"] = takewhile(lambda name: "/" not in name, (name for name, _ in site_files(0)))
    assert_listed("pages: ", found | {path: form.model_fields for path, form in forms.items()})


def keys(document, path=""):
    """Yield a JSON document's keys as dotted paths, with `<result>` for a result and `*` for a bound's id."""
    for item in document if isinstance(document, list) else ():
        yield from keys(item, path)
    if not isinstance(document, dict):
        return
    if document.keys() >= RESULT:
        yield f"{path}<result>"
        document = {key: value for key, value in document.items() if key not in RESULT}
    for key, value in document.items():
        if path.endswith(("bounds.", "best.", "not_applicable.")):
            yield from keys(value, f"{path}*.")
        elif key != "picture":  # A picture is private.
            yield path + key
            # The keys of these are listed elsewhere, or are the names of libraries or the labels of links.
            if key not in ("settings", "versions", "links"):
                yield from keys(value, f"{path}{key}.")


def finished_with(run_id, design):
    """Store a finished sweep, in which the given run stands for every combination."""
    sweep = Sweep.create(store := Store(), design)
    for index in range(len(design.cells)):
        sweep.assign(index, store.open(run_id))


def test_the_keys_of_each_json_document(home, tmp_path, monkeypatch, capsys):
    shrink_runs(monkeypatch)
    score = Score(architecture="inception_v3", value=1)
    monkeypatch.setattr("pacviz.cli.papers.make_scorer", lambda *_: lambda run: score)  # Avoids a download.
    monkeypatch.setattr("pacviz.runs.papers.mnist.stored_scores", lambda run: [score])
    found = {}

    def document(heading, *arguments, code=0):
        assert cli.run([*heading.split(), *map(str, arguments), "--json"]) == code, capsys.readouterr().err
        printed = json.loads(capsys.readouterr().out)
        found.setdefault(heading, set()).update(keys(printed))
        return printed

    trained = {model: document(f"train {model}", "--dataset=penguins") for model in MODELS}
    document("train vae", "--dataset=penguins", "--lam=1e-60", code=1)
    run = trained["vae"]["run"]
    assert document("show", run) == trained["vae"]
    Store().open(run).set_state("stopped")
    assert document("resume", run).keys() == trained["vae"].keys()
    assert cli.run(["export", run, "--out", str(tmp_path / "run.zip")]) == 0
    document("import", tmp_path / "run.zip")
    document("verify", run)
    document("runs")
    document("fid", "example-wgan-fashion-mnist")
    document("data", penguins_file())
    for name, rows in zip(
        ("real", "generated", "fit"), np.random.default_rng(0).random((3, 40)), strict=True
    ):
        np.save(tmp_path / name, rows)
    document("certify", *(f"--{name}={tmp_path / name}.npy" for name in ("real", "generated", "fit")))
    document("exercises", "--answers")
    typed = document("bound", "held-out", "--n=9", "--empirical=0", "--diameter=1", "--target=0.1")
    found["<result>"] = RESULT | {f"assumptions.{key}" for key in typed["assumptions"][0]}

    swept = document("sweep vae", "--dataset=penguins", "--lam=1e-60,n", code=1)
    assert document("sweep show", swept["sweep"]) == swept
    assert document("sweep resume", swept["sweep"], code=1).keys() == swept.keys()
    document("sweep list")
    for alike in ("show", "resume", "sweep show", "sweep resume"):
        del found[alike]

    for name, example in {"vae-table-1": "vae-two-gaussians", "gan-figure-1": "wgan-ring"}.items():
        finished_with(f"example-{example}", EXPERIMENTS[name].design)
        document(f"reproduce {name}")
    put_images(home)
    finished_with("example-wgan-fashion-mnist", mnist.experiment({"preset": "small"}).design)
    document("reproduce gan-mnist", "--preset=small", "--features=none")
    assert_listed("json: ", found)


@cache
def tables():
    """Return every table of the docs, as rows of cells, without its header."""
    text = "\n".join(page.read_text("utf-8") for page in sorted(DOCS.glob("*.md")))
    return [
        [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in table.splitlines()[2:]]
        for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE)
    ]


def names_in(table):
    """Return the names in a table's first column, as Python spells them."""
    return {name.replace("-", "_") for row in table for name in re.findall(r"`-*(\w[\w-]*)", row[0])}


def table_of(names):
    """Return the table whose first column has most of the given names, whatever its page or heading."""
    return max(tables(), key=lambda table: len(names_in(table) & set(names)))


def test_the_docs_have_each_input_file_option_limit_variable_and_dataset():
    datasets = {name.replace("-", "_") for name in DATASETS}
    forms = TypedInputs, Preparation, limits.Limits
    for names in (*(set(form.model_fields) for form in forms), variables(), datasets):
        assert names_in(table_of(names)) == names


def test_the_docs_have_each_setting_with_its_default():
    for model, kind in MODELS.items():
        table = [row for row in table_of(kind.model_fields) if row[1] == "all" or f"`{model}`" in row[1]]
        assert names_in(table) == kind.model_fields.keys()
        for name, _, default, _ in table:
            if (declared := kind.model_fields[name.strip("`")].default) is not None:
                assert default.split(";")[0].strip("`") == str(declared).removesuffix(".0"), name


def test_the_reference_has_each_command_with_exactly_its_flags():
    groups = {"[file options]": Preparation, "[inputs]": TypedInputs, "[limits]": limits.Limits}
    documented = {}
    commands = max(tables(), key=lambda table: sum(row[0].startswith("`pacviz ") for row in table))
    for usage, *_ in commands:
        words = re.match(r"`pacviz \[?(sweep [a-z]+|[a-z]+)", usage)[1]
        for model in MODELS if "MODEL" in usage else [""]:
            forms = [
                form for word, form in (groups | {"[settings]": MODELS.get(model)}).items() if word in usage
            ]
            flags = {f"--{name.replace('_', '-')}" for form in forms for name in form.model_fields}
            flags |= set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", usage))
            documented.setdefault(f"{words} {model}".strip(), set()).update(flags)
    assert documented == {words: flags_of(command) for words, command in COMMANDS.items()}


def test_the_reference_has_each_python_name_and_each_json_key():
    def has(name):
        return re.search(rf"`[^`\n]*\b{re.escape(name)}\b[^`\n]*`", REFERENCE)

    python = {
        word
        for names in python_names().values()
        for name in names
        for word in re.findall(r"[a-z_]\w*", name, re.I)
    }
    json_keys = {
        path.split(".")[-1]
        for paths in listed("json: ").values()
        for path in paths
        if "measured." not in path
    }
    assert [name for name in (python - {"None"}) | (json_keys - {"<result>"}) if not has(name)] == []
