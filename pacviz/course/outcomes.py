"""The parts of a lesson that change with its controls, and captions for the charts that a student saves."""

from pacviz.bounds.catalogue import THEOREMS
from pacviz.course.blocks import Block, Chart, Link
from pacviz.course.lesson import Lesson, State
from pacviz.course.lessons import LESSONS
from pacviz.runs.home.store import Store
from pacviz.views import captions


def answer_blocks(lesson: Lesson, state: State) -> list[Block]:
    """Return the lesson's question again, followed by its answer."""
    return [f"*{lesson.question}*", *lesson.answer(state)]


def with_captions(number: int, state: State, blocks: list[Block]) -> list[Block]:
    """Give each chart among the blocks of lesson `number` the caption that it is saved with."""
    return [
        block.with_caption(_caption(number, state, blocks, block.alt)) if isinstance(block, Chart) else block
        for block in blocks
    ]


def _caption(number: int, state: State, beside: list[Block], alt: str) -> list[str]:
    """Return the lines of a saved chart's caption.

    The caption names the lesson and the values of its controls. `beside` holds the blocks that are shown with
    the chart, and any results or run that they mention go into the caption too.
    """
    lesson = LESSONS[number]
    controls = {control.label: control.stops[state[control.name]] for control in lesson.controls}
    if lesson.seeded:
        controls["Seed"] = str(state["seed"])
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
