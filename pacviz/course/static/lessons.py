"""A lesson or a run's proofs, computed in advance for every combination of the controls' values.

A slider's *stops* are the values that it can take.
"""

import html
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from pacviz.course.blocks import Block, Chart, Link, render
from pacviz.course.lesson import WORDS, Control, Experiment, State
from pacviz.course.lessons import LESSONS
from pacviz.course.markup import unbroken, with_tooltips
from pacviz.course.outcomes import answer_blocks, with_captions
from pacviz.course.static.prose import to_html
from pacviz.util.text import Json
from pacviz.views.paper import figure_json

PAGES = ("learn", "proof", "vae", "gan")  # The pages of the app that the static site also has.


def address(link: Link) -> str:
    """Return a link's address on the static site."""
    return replace(link, page=f"{link.page}.html").address


def lesson_json(number: int, seeds: Sequence[int]) -> str:
    """Return a lesson as JSON for assets/static/lesson.js.

    The JSON holds what the lesson shows for every combination of the controls' values and `seeds`.
    """

    def outcomes(show: Callable[[State], list[Block]]) -> list[int]:
        """Compute what `show` displays for every combination of the controls' values.

        A lesson that also has a seed has thousands of combinations, so its charts get no captions, to keep
        the page small.
        """
        return sheet.outcomes(show if lesson.seeded else lambda at: with_captions(number, at, show(at)))

    lesson, texts = LESSONS[number], {seed: str(seed) for seed in seeds}
    seeding = [Control("seed", WORDS["seed"], texts, seeds[0], static_stops=seeds)] if lesson.seeded else []
    sheet, prediction = _Sheet([*lesson.controls, *seeding], seed=seeds[0]), lesson.prediction()
    return sheet.json(
        question=unbroken(lesson.question),
        setting=sheet.blocks(lesson.setting()),
        prompt=_text_html(prediction.prompt),
        choices=[
            {"label": _text_html(label), "feedback": _text_html(prediction.feedback(index))}
            for index, label in enumerate(prediction.choices)
        ],
        experiments=[
            {
                "task": _text_html(each.task),
                "controls": [control.name for control in each.controls],
                "outcome": outcomes(each.show),
            }
            for each in lesson.experiments
        ],
        answer=outcomes(lambda state: answer_blocks(lesson, state)),
    )


def proofs_json(proofs: Experiment) -> str:
    """Return a run's proofs as JSON for assets/static/proof.js, for every value of the controls."""
    sheet = _Sheet(proofs.controls)
    return sheet.json(task=_text_html(proofs.task), outcome=sheet.outcomes(proofs.show))


def _text_html(markdown: str) -> str:
    return to_html(str(render(markdown)))


def _with_static_stops(control: Control) -> Control:
    """Return the control with only the stops that the static site offers."""
    kept = control.static_stops or control.stops
    return replace(control, stops={value: text for value, text in control.stops.items() if value in kept})


def _control_json(control: Control, controls: Mapping[str, Control]) -> Json:
    """Describe a control for the page's script, which refers to each value by its index."""
    return {
        "name": control.name,
        "label": control.label,
        "labelHtml": with_tooltips(control.label),
        "values": [*control.stops],
        "texts": [*control.stops.values()],
        "start": [*control.stops].index(control.default),
        "implies": {name: [*controls[name].stops].index(to) for name, to in control.implies.items()},
        "hasFewerStops": bool(control.static_stops),
    }


class _Sheet:
    """The data that assets/static/sheet.js draws.

    Most texts and charts are the same for many values of the controls. So each piece of JSON is stored once,
    in a list called the pool, and is referred to by its index in that list.
    """

    def __init__(self, controls: Iterable[Control], **fixed: Any) -> None:
        self.controls = {control.name: _with_static_stops(control) for control in controls}
        combinations = product(*(control.stops for control in self.controls.values()))
        self.states = [fixed | dict(zip(self.controls, values, strict=True)) for values in combinations]
        self.places: dict[str, int] = {}

    def json(self, **page: Any) -> str:
        """Return the JSON of the whole page: its parts, its controls and the pool."""
        page["controls"] = [_control_json(control, self.controls) for control in self.controls.values()]
        return f'{{"page":{figure_json(page)},"pool":[{",".join(self.places)}]}}'

    def outcomes(self, show: Callable[[State], list[Block]]) -> list[int]:
        """Call `show` for every state, which is a combination of the controls' values, and store its blocks.

        Return the index in the pool of each state's blocks. The states are ordered with the last control
        varying fastest. If two states differ only in values that `show` does not read, `show` is called once
        for both.
        """
        known: dict[tuple[str, ...], dict[tuple[Any, ...], int]] = {}

        def outcome(state: State) -> int:
            for names, found in known.items():
                if (values := tuple(map(state.get, names))) in found:
                    return found[values]
            place = self.blocks(show(watched := _RecordingState(state)))
            names = tuple(sorted(watched.read))
            known.setdefault(names, {})[tuple(map(state.get, names))] = place
            return place

        return [outcome(state) for state in self.states]

    def place(self, piece: Any) -> int:
        """Add a piece of JSON to the pool, unless it is there already, and return its index."""
        return self.places.setdefault(figure_json(piece), len(self.places))

    def blocks(self, blocks: list[Block]) -> int:
        """Add a list of blocks to the pool, and return its index.

        Links to pages that the static site does not have are left out.
        """
        shown = (block for block in blocks if not isinstance(block, Link) or block.page in PAGES)
        return self.place([self.place(self._drawable(render(block))) for block in shown])

    def _drawable(self, block: str | Chart | Link) -> Json:
        """Return a rendered block in the form that the page's script draws.

        A text or a link becomes HTML. A chart's parts go into the pool, and are referred to by index.
        """
        match block:
            case str():
                return {"html": to_html(block)}
            case Chart(figure, alt, height):
                traces = [self.place(trace) for trace in figure["data"]]
                return {
                    "traces": traces,
                    "layout": self.place(figure["layout"]),
                    "paper": self.place(figure.get("paper", {})),
                    "alt": alt,
                    "height": height,
                }
            case Link():
                to, label = map(html.escape, (address(block), block.static_label or block.label))
                return {"html": f'<a class="pv-link" href="{to}">→ {label}</a>', "control": "links"}


class _RecordingState(Mapping[str, Any]):
    """A mapping of the controls' values that records which keys are read."""

    def __init__(self, state: State) -> None:
        self._state, self.read = state, set[str]()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return self._state[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._state)

    def __len__(self) -> int:
        return len(self._state)
