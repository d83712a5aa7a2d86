"""The lab's panel as a static page, for one run, a sweep's runs or the examples.

A *frame* is a run's measurements at one step of training.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pacviz.bounds.glossary import MEANINGS
from pacviz.course.static.document import asset, document, packed, script, style
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference
from pacviz.runs.home.labels import run_label, run_tag, run_title
from pacviz.runs.home.store import Store
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.sweeps.results import Results
from pacviz.util.errors import InputError
from pacviz.util.text import Json, printable
from pacviz.views.panel.feed import ViewOptions, hideable, snapshot
from pacviz.views.sweep_text import best_sentence

_MAX_FRAME_BYTES = 5_500_000  # For all frames together, so that a whole page stays under 6 MB.
_SMALL_FRAME_BYTES = 20_000  # Few compressed frames are smaller than this.
_EACH_BOUND_ALONE = "Each run's bound holds alone, and does not pay for picking that run."
_SOME_COMBINATIONS = "Not every combination is stored, so moving one setting may move another."


@dataclass(frozen=True)
class Page:
    """A static HTML page that shows one or more runs.

    `names` maps a run's id to the name that its owner gave it.
    """

    title: str
    runs: Sequence[RunFolder]
    names: dict[str, str | None]
    note: str = ""

    @staticmethod
    def of_run(store: Store, run: RunFolder) -> "Page":
        """Return the page of one run, or raise an InputError if the run has nothing to show."""
        if why_not := why_no_page(run):
            raise InputError(why_not)
        name = store.name(run)
        return Page(name or run_title(run), [run], {run.id: name})

    @staticmethod
    def of_sweep(store: Store, sweep: Sweep) -> "Page":
        """Return the page of a sweep's runs that have a result."""
        results = Results(sweep)
        runs = [cell.run for cell in results.cells if cell.run and not why_no_page(cell.run)]
        if not runs:
            raise InputError(f"Sweep {sweep.id} can be saved as a page once one of its runs has finished.")
        note = best_sentence(results, results.headline) or ""
        if len(runs) < len(results.cells):
            note = f"Only {len(runs)} of the sweep's {len(results.cells)} runs had a result. {note}"
        data = ", ".join(dict.fromkeys(run.launch.data.name for run in runs))
        title = f"A sweep of the {sweep.design.kind.label} on {data}"
        names = {run.id: store.name(run) for run in runs}
        return Page(title, runs, names, note)

    @staticmethod
    def of(store: Store, name: str) -> "Page":
        """Return the page of the run or the sweep whose id is `name`."""
        if sweep := Sweep.with_id(store, name):
            return Page.of_sweep(store, sweep)
        try:
            run = store.open(name)
        except InputError:
            missing = f"There is no run or sweep {name!r}."
            raise InputError(
                missing, in_a_terminal="`pacviz runs` and `pacviz sweep list` list them."
            ) from None
        return Page.of_run(store, run)

    def html(self) -> str:
        """Return the page as one HTML file, with its scripts and its data inside."""
        max_bytes = _MAX_FRAME_BYTES // len(self.runs)
        packs = "".join(f"<script>{packed_run(run, max_bytes)}</script>\n" for run in self.runs)
        body = f"<main>{asset('panel/lab/panel.html')}</main>\n{packs}{script('static/lab.js')}"
        listed = catalogue([self.runs], self.runs[0], self.names, self.note) | {"alone": True}
        return document(printable(self.title), f"<style>{style()}</style>", body, listed)


def own_data(run: RunFolder) -> DataReference | None:
    """Return the user's own data that a run trained on, or None for a built-in dataset."""
    return None if run.settings.dataset else run.launch.data


def disclosure(data: DataReference | None) -> str | None:
    """Return the warning that a saved page reveals rows of the user's data, or None if `data` is None."""
    if data is None:
        return None
    return (
        f"The page holds rows of {data.name}, as its pictures show them, and the names of the columns. "
        "Whoever gets the page can read them."
    )


def why_no_page(run: RunFolder) -> str | None:
    """Say why a run cannot be saved as a page, or return None if it can."""
    if (progress := run.progress()).active:
        return f"Run {run.id} can be saved as a page once it has ended."
    if progress.state == "failed" or not run.frame_lines():
        return f"Run {run.id} ended with no bound to show, so it cannot be saved as a page."
    return None


def packed_run(run: RunFolder, max_bytes: int = _MAX_FRAME_BYTES) -> str:
    """Return a run's data as a script, with as many frames as fit in `max_bytes`, and at least two."""
    most = max_bytes // _SMALL_FRAME_BYTES
    while True:
        held = snapshot(run, ViewOptions(run.settings.delta), most_frames=max(most, 2))
        text = packed(run.id, held.news())
        if len(text) <= max_bytes or len(held.frames) <= 2:
            return text
        most = len(held.frames) * max_bytes // len(text)


def catalogue(
    groups: Sequence[Sequence[RunFolder]], first: RunFolder, names: dict[str, str | None], note: str = ""
) -> Json:
    """Return the list of a page's runs, for assets/static/stored-runs.js.

    The runs come in `groups`. On the page, a menu chooses the group, and sliders choose a run within the
    group.
    """
    return {
        "first": first.id,
        "groups": [_group(runs, names) for runs in groups],
        "hideable": hideable(first.settings.family),
        "unlisted": [],  # The runs that the menu names only while they are on show.
        "glossary": MEANINGS,
        "note": note,
    }


def _group(runs: Sequence[RunFolder], names: dict[str, str | None]) -> Json:
    """Describe a group of runs, with a control for each setting in which the runs differ."""
    texts = {run.id: _setting_texts(run) for run in runs}
    controls: list[Json] = []
    for name, field in type(runs[0].settings).model_fields.items():
        having = [run for run in runs if name in texts[run.id]]
        values = {
            texts[r.id][name]: r.plan.lam if name == "lam" else dict(r.recipe.settings)[name] for r in having
        }
        if len(values) > 1 and len({getattr(run.settings, name) for run in having}) > 1:
            numeric = all(isinstance(value, int | float) for value in values.values())
            stops = sorted(values, key=values.__getitem__) if numeric else [*values]
            nickname, about = runs[0].settings.slider_guides.get(name, ("", field.description))
            control = {"name": name, "label": field.title, "nickname": nickname, "help": about}
            controls.append(control | {"texts": stops, "numeric": numeric})
    swept = [control["name"] for control in controls]
    entries = [
        {
            "run": run.id,
            "tag": run_tag(run, "Stored run"),
            "title": " · ".join(filter(None, [names.get(run.id), run_title(run)])),
            "label": run_label(run, names.get(run.id), with_model=len(run.settings.family.models) > 1),
            "delta": run.settings.delta,
            "settings": {name: texts[run.id].get(name) for name in swept},
            "defaulted": [name for name in swept if getattr(run.settings, name) is None],
            "fixed": {"model": run.launch.model} | {k: v for k, v in texts[run.id].items() if k not in swept},
        }
        for run in runs
    ]
    is_whole_grid = len(runs) >= math.prod(len(control["texts"]) for control in controls)
    note = _EACH_BOUND_ALONE if is_whole_grid else f"{_SOME_COMBINATIONS} {_EACH_BOUND_ALONE}"
    return {"controls": controls, "runs": entries, "note": note if controls else ""}


def _setting_texts(run: RunFolder) -> dict[str, str]:
    """Return the text of each setting that applies to a run.

    The text is the value that the user entered, or else the default that the run used.
    """
    asked, used = dict(run.settings), dict(run.recipe.settings)
    values = {name: used[name] if value is None else value for name, value in asked.items()}
    return {
        name: f"{value:.12g}".replace("e-0", "e-")
        if isinstance(value, float)
        else str(value).removesuffix(".0")
        for name, value in values.items()
        if run.settings.applies(name, asked)
    }
