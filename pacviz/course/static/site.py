"""The static site: the course, the proofs and the example labs as files with relative links.

A page loads its data from the folder `files`. Browsers forbid that to a sandboxed frame on a disk, so each
page also ends with a spare copy of what it opens on: every lesson, or one run.
"""

import html
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from importlib.resources import files
from string import Template

from pacviz.course.examples import ShownRun
from pacviz.course.handout import as_markdown, exercises, handout
from pacviz.course.lesson import WORDS, hidden_on_leaving, hideable
from pacviz.course.lessons import LESSONS
from pacviz.course.markup import unbroken
from pacviz.course.proofs.walk import TITLE, proofs_of, proofs_page
from pacviz.course.static import lab, lessons
from pacviz.course.static.document import asset, document, packed, script, style
from pacviz.course.static.prose import plain_markdown_to_html
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.labels import run_label
from pacviz.runs.home.listing import examples, variants
from pacviz.util.text import Json
from pacviz.views.panel.feed import FRONT_EXAMPLE

_SEEDS = 3
_ARTICLE = '<article class="st-key-learn"></article>'
_MENU = {"learn": "Learn", "proof": "Proofs", "vae": "VAE lab", "gan": "GAN lab", "exercises": "Exercises"}
_OPENS_ON = {"vae": "example-vae-two-gaussians", "gan": "example-wgan-ring"}
_FIRST_VAE = _OPENS_ON["vae"]  # The Proofs page opens on it too.
# A run that is only another stop of a slider is there for its last frame, so its replay is shortened.
_STOP_BYTES, _VARIANT_BYTES = 500_000, 200_000


def site_files(seed: int) -> Iterator[tuple[str, Callable[[], str]]]:
    """Yield each file's path with the function that builds its text. Listing the paths is quick."""
    seeds = [(seed + step) % 2**32 for step in range(_SEEDS)]
    proved = [ShownRun(run) for run in (*examples(), *variants()) if proofs_of(run)]
    course = {number: cache(partial(_packed_lesson, number, seeds)) for number in LESSONS}
    proofs = {shown.run.id: cache(partial(_packed_proofs, shown)) for shown in proved}
    plotly = cache(lambda: packed("plotly", json.dumps(_plotly())))

    def learn_page() -> str:
        spares = [build() for build in (*course.values(), plotly)]
        return _page("learn", _MENU["learn"], _ARTICLE, _scripts("learn", spares), _course(seeds))

    def proof_page() -> str:
        spares = [build() for run_id, build in proofs.items() if run_id == _FIRST_VAE]
        return _page("proof", TITLE, _ARTICLE, _scripts("proof", [*spares, plotly()]), _proofs(proved))

    yield "index.html", partial(_front_page, seeds)
    yield "exercises.html", lambda: _page("exercises", _MENU["exercises"], _exercises(seed))
    yield "learn.html", learn_page
    yield "proof.html", proof_page
    for family in _OPENS_ON:
        yield f"{family}.html", partial(_lab_page, family)

    yield "files/plotly.js", _plotly
    yield from ((f"files/lesson-{number}.js", build) for number, build in course.items())
    yield from ((f"files/proof-{run_id}.js", build) for run_id, build in proofs.items())
    for first, *stops in _groups(examples()):
        if first.id != _FIRST_VAE:  # Only one page shows that run, and holds it.
            yield f"files/{first.id}.js", partial(lab.packed_run, first)
        yield from ((f"files/{run.id}.js", partial(lab.packed_run, run, _STOP_BYTES)) for run in stops)
    for run in variants():
        yield f"files/{run.id}.js", partial(lab.packed_run, run, _VARIANT_BYTES)


def _plotly() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")


def _scripts(code: str, spares: Iterable[str]) -> str:
    """Return the script `code` from assets/static, followed by spare data for which it need not wait."""
    return script(f"static/{code}.js", at_once=True) + "".join(f"<script>{each}</script>" for each in spares)


def _course(seeds: list[int]) -> Json:
    return {
        "titles": {number: lesson.title for number, lesson in LESSONS.items()},
        "words": WORDS,
        "hideable": hideable(LESSONS),
        "hiddenOnLeaving": {number: hidden_on_leaving(LESSONS, number) for number in LESSONS},
        "seeds": seeds,
    }


def _lab_page(family: str) -> str:
    return _page(family, _MENU[family], asset("panel/lab/panel.html"), *_lab(_OPENS_ON[family]))


def _front_page(seeds: list[int]) -> str:
    """Return the app's start page, with the course's contents below it."""
    scripts, listed = _lab(FRONT_EXAMPLE)
    main = asset("panel/lab/panel.html") + _contents(seeds)
    return _page("index", "A course on PAC-Bayes bounds", main, scripts, listed | {"page": "start"})


def _packed_lesson(number: int, seeds: list[int]) -> str:
    # An exercise may send the student to a lesson with a seed of its own.
    asked = [one.link.query for one in exercises(seeds[0]).values() if one.link and one.link.page == "learn"]
    more = [query["seed"] for query in asked if query["lesson"] == number and "seed" in query]
    return packed(f"lesson-{number}", lessons.lesson_json(number, [*dict.fromkeys([*seeds, *more])]))


def _packed_proofs(shown: ShownRun) -> str:
    return packed(f"proof-{shown.run.id}", lessons.proofs_json(proofs_page(shown)))


def _page(name: str, title: str, main: str, scripts: str = "", catalogue: Json | None = None) -> str:
    """Return a page with the site's menu. `main` and `scripts` are HTML."""
    links = "".join(
        f'<a href="{page}.html"{" aria-current=page" if page == name else ""}>{text}</a>'
        for page, text in _MENU.items()
    )
    menu = f'<nav class="pv-menu"><a href="index.html">{asset("logo.svg")}</a>{links}</nav>'
    body = f"{menu}\n<main>{main}</main>\n{scripts}"
    return document(f"{title} · pacviz", f"<style>{style()}</style>", body, catalogue)


def _contents(seeds: list[int]) -> str:
    listed = "".join(
        f'<li><a href="learn.html?lesson={number}">{html.escape(lesson.title)}</a> '
        f"{html.escape(unbroken(lesson.question))}</li>"
        for number, lesson in LESSONS.items()
    )
    return Template(asset("static/index.html")).substitute(lessons=listed, seeds=", ".join(map(str, seeds)))


def _exercises(seed: int) -> str:
    sheet = handout(seed, answers=False, url="")
    for listed, exercise in zip(sheet["exercises"], exercises(seed).values(), strict=True):
        link = exercise.link
        listed["links"] = {link.label: lessons.address(link)} if link and link.page in lessons.PAGES else {}
    return f'<article class="st-key-learn pv-sheet">{plain_markdown_to_html(as_markdown(sheet))}</article>'


def _proofs(proved: list[ShownRun]) -> Json:
    runs = {
        shown.run.id: {
            "label": run_label(shown.run, None, with_model=True),
            "caption": shown.caption,
            "unlisted": shown.run in variants(),
            "bounds": [*proofs_of(shown.run)],
            "lams": shown.run.plan.lam_grid,
            "fixed": {"delta": shown.delta, "frame": shown.frame.index, "best": ""},
        }
        for shown in proved
    }
    hidden = ["run", "bound", "bound_lam", "links"]
    return {"title": TITLE, "runs": runs, "first": _OPENS_ON["vae"], "hideable": hidden, "words": WORDS}


def _lab(run_id: str) -> tuple[str, Json]:
    """Return the scripts and the catalogue of a lab that opens on this run. The scripts hold the run."""
    first = next(run for run in examples() if run.id == run_id)
    runs = (run for run in (*examples(), *variants()) if run.settings.family is first.settings.family)
    listed = lab.catalogue(_groups(runs), first, {}) | {"unlisted": [run.id for run in variants()]}
    return f"<script>{lab.packed_run(first)}</script>{script('static/lab.js')}", listed


def _groups(runs: Iterable[RunFolder]) -> list[list[RunFolder]]:
    """Group the runs among which a lab's sliders move: those of one kind of model on one dataset."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.settings.trainer, run.launch.data.name].append(run)
    return [*groups.values()]
