"""`help()` helps: each public name has a docstring in NumPy's form, whose example runs."""

import doctest
import inspect
import re
from functools import cached_property

import pytest

import pacviz
from tests.tiny import without_workers


def public_objects():
    """Each name in `pacviz.__all__`, and each public method and property that pacviz defines on a class.

    A property needs no example of its own if its class explains it under Attributes, as in NumPy.
    """
    found = {}
    for name in pacviz.__all__:
        found[name] = public = getattr(pacviz, name)
        bases = public.__mro__ if inspect.isclass(public) else ()
        attributes = listed_names(sections(inspect.getdoc(public) or "").get("Attributes", ""))
        for base in (base for base in bases if base.__module__.startswith("pacviz")):
            for member, value in vars(base).items():
                if isinstance(value, classmethod | staticmethod):
                    value = value.__func__
                is_property = isinstance(value, property | cached_property)
                is_explained = is_property and value.__doc__ and member in attributes
                if (is_property or inspect.isfunction(value)) and not (is_explained or member[0] == "_"):
                    found.setdefault(f"{name}.{member}", value)
    return found


def sections(docstring):
    """The text under each underlined heading."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def listed_names(section):
    """The names that a section such as Parameters explains, each on an indented line below it."""
    entries = re.findall(r"^([*\w][*\w, ]*?)(?: : .*)?\n {4}\S", section, flags=re.MULTILINE)
    return [name.strip("* ") for entry in entries for name in entry.split(",")]


PUBLIC = public_objects()


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_docstring_has_numpys_form(name):
    public = PUBLIC[name]
    docstring = inspect.cleandoc(public.__doc__ or "")
    summary, found = docstring.partition("\n\n")[0], sections(docstring)
    assert summary.endswith(".") and "\n" not in summary
    assert ">>> " in found.get("Examples", "")
    if inspect.isclass(public):
        assert listed_names(found.get("Parameters", "") + found.get("Attributes", ""))
    else:
        assert found.get("Returns", "").strip()
    if inspect.isfunction(public):
        parameters = [each for each in inspect.signature(public).parameters if each not in ("self", "cls")]
        assert listed_names(found.get("Parameters", "")) == parameters


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    """One home for all the examples, so that the sweep that several of them ask for is trained once."""
    return tmp_path_factory.mktemp("docstrings")


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_in_a_public_docstring_prints_what_it_says(name, shared_home, monkeypatch):
    monkeypatch.setenv("PACVIZ_HOME", str(shared_home))
    without_workers(monkeypatch)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__ or "", {}, name, None, 0)
    report = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert outcome.attempted and not outcome.failed, "".join(report)
