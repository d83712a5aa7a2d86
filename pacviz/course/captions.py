"""What a lesson's chart says of itself when it is saved."""

from dataclasses import replace

from pacviz.bounds.catalogue import THEOREMS
from pacviz.course.blocks import Block, Chart, Link
from pacviz.course.lesson import State
from pacviz.course.lessons import LESSONS
from pacviz.runs.home.store import Store
from pacviz.views import captions
from pacviz.views.paper import captioned


def with_captions(number: int, state: State, blocks: list[Block]) -> list[Block]:
    return [
        replace(block, figure=captioned(block.figure, _caption(number, state, blocks, block.alt)))
        if isinstance(block, Chart)
        else block
        for block in blocks
    ]


def _caption(number: int, state: State, beside: list[Block], alt: str) -> list[str]:
    """With the controls' values, and the results and the run that stand beside the chart."""
    lesson = LESSONS[number]
    controls = {control.label: control.stops[state[control.name]] for control in lesson.controls}
    controls |= {"Seed": str(state["seed"])} if lesson.seeded else {}
    lines = [f"pacviz, lesson {number}: {lesson.question}", alt]
    for block in beside:
        match block:
            case dict():
                lines.append(_listed(block))
            case Link(query={"run": run, "bound": bound_id}):
                theorem = THEOREMS[bound_id]
                lines.append(f"The bound is {theorem.name}, on {theorem.quantity.text}.")
                lines.append(captions.of_run(Store().open(run)))
    return [*lines, f"All the lesson's controls: {_listed(controls)}"]


def _listed(values: dict[str, str]) -> str:
    return "; ".join(f"{label} = {text}" for label, text in values.items()) + "."
