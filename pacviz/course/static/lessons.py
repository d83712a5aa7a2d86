"""A lesson or a run's proofs computed ahead, for every combination of the controls' stops."""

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

PAGES = ("learn", "proof", "vae", "gan")  # The app's pages that the site has too.


def address(link: Link) -> str:
    return replace(link, page=f"{link.page}.html").address


def lesson_json(number: int, seeds: Sequence[int]) -> str:
    """For assets/static/lesson.js."""

    def outcomes(show: Callable[[State], list[Block]]) -> list[int]:
        """A caption names every control, which is too much for a seeded lesson's thousands of states."""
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
    """For assets/static/proof.js."""
    sheet = _Sheet(proofs.controls)
    return sheet.json(task=_text_html(proofs.task), outcome=sheet.outcomes(proofs.show))


def _text_html(markdown: str) -> str:
    return to_html(str(render(markdown)))


def _fewer(control: Control) -> Control:
    kept = control.static_stops or control.stops
    return replace(control, stops={value: text for value, text in control.stops.items() if value in kept})


def _described(control: Control, controls: Mapping[str, Control]) -> Json:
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
    """What assets/static/sheet.js draws. Each piece of JSON is in the pool once, and known by its place."""

    def __init__(self, controls: Iterable[Control], **fixed: Any) -> None:
        self.controls = {control.name: _fewer(control) for control in controls}
        combinations = product(*(control.stops for control in self.controls.values()))
        self.states = [fixed | dict(zip(self.controls, values, strict=True)) for values in combinations]
        self.places: dict[str, int] = {}

    def json(self, **page: Any) -> str:
        page["controls"] = [_described(control, self.controls) for control in self.controls.values()]
        return f'{{"page":{figure_json(page)},"pool":[{",".join(self.places)}]}}'

    def outcomes(self, show: Callable[[State], list[Block]]) -> list[int]:
        """The place of the blocks for each state, the last control fastest.

        A state that agrees with an earlier one on all that `show` read there has the same outcome.
        """
        known: dict[tuple[str, ...], dict[tuple[Any, ...], int]] = {}

        def outcome(state: State) -> int:
            for names, found in known.items():
                if (values := tuple(map(state.get, names))) in found:
                    return found[values]
            place = self.blocks(show(watched := _Watched(state)))
            names = tuple(sorted(watched.read))
            known.setdefault(names, {})[tuple(map(state.get, names))] = place
            return place

        return [outcome(state) for state in self.states]

    def place(self, piece: Any) -> int:
        return self.places.setdefault(figure_json(piece), len(self.places))

    def blocks(self, blocks: list[Block]) -> int:
        shown = (block for block in blocks if not isinstance(block, Link) or block.page in PAGES)
        return self.place([self.place(self._drawable(render(block))) for block in shown])

    def _drawable(self, block: str | Chart | Link) -> Json:
        """Return a rendered block as HTML, or as a chart whose parts are places in the pool."""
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


class _Watched(Mapping[str, Any]):
    """A state that notes which of its values are read."""

    def __init__(self, state: State) -> None:
        self._state, self.read = state, set[str]()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return self._state[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._state)

    def __len__(self) -> int:
        return len(self._state)
