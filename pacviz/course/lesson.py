"""The parts of a lesson. The app and the static site draw these parts, and know no particular lesson."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pacviz.course.blocks import Block
from pacviz.course.exercise import Exercise, Random

State = Mapping[str, Any]  # The value of each control, and the seed.

# The headings and notes that all lessons share.
WORDS = {
    "predict": "Predict first",
    "prediction": "Your prediction",
    "right": ":green-badge[Right]",
    "wrong": ":orange-badge[Not quite]",
    "try": "Try it",
    "seed": "Seed: another one draws new data",
    "answer": "The answer",
    "locked": "It appears here once you have made your prediction.",
    "held": "{control} changes nothing here: this link holds “{other}” at “{value}”.",
}


@dataclass(frozen=True)
class Control:
    """A slider over numbers, or a choice among names. `stops` maps each allowed value to its text."""

    name: str
    label: str
    stops: Mapping[Any, str]
    default: float | str
    implies: State = field(default_factory=dict)  # The values that other controls take when this one moves.
    # A subset of the stops for the static site, which must store every combination of them.
    static_stops: Collection[float] = ()


@dataclass(frozen=True)
class Prediction:
    """A multiple-choice question. `choices` maps each answer to its feedback.

    `right` is the index of the correct answer.
    """

    prompt: str
    choices: Mapping[str, str]
    right: int

    def feedback(self, index: int) -> str:
        """Return whether the answer at `index` is right, followed by its explanation."""
        return f"{WORDS['right' if index == self.right else 'wrong']} {[*self.choices.values()][index]}"


@dataclass(frozen=True)
class Experiment:
    """A task for the student, its controls, and the function that returns the blocks for their values."""

    task: str
    controls: tuple[Control, ...]
    show: Callable[[State], list[Block]]


def experiment(task: str, *controls: Control) -> Callable[[Callable[[State], list[Block]]], Experiment]:
    """Return a decorator that makes an `Experiment` from the function that shows its outcome."""
    return lambda show: Experiment(task, controls, show)


@dataclass(frozen=True)
class Lesson:
    """A lesson's parts, in reading order.

    Parts that contain computed numbers are stored as functions, so that nothing is computed until the part is
    shown.
    """

    title: str
    question: str
    setting: Callable[[], list[Block]]
    prediction: Callable[[], Prediction]
    experiments: tuple[Experiment, ...]
    answer: Callable[[State], list[Block]]
    exercise: Callable[[Random], Exercise]  # For `pacviz exercises`.
    seeded: bool = False  # Whether the lesson draws random data from a seed, instead of showing stored runs.

    @property
    def controls(self) -> list[Control]:
        """The controls of all the lesson's experiments."""
        return [control for each in self.experiments for control in each.controls]

    def state(self, **changes: Any) -> State:
        """Return the lesson's starting state: {name: default value} for each control, and the seed 0.

        Keyword arguments override these values.
        """
        return {"seed": 0} | {control.name: control.default for control in self.controls} | changes


def numbers(*values: float) -> dict[float, str]:
    """Return {value: label} for the values that a slider can take, such as {1000: "1,000"}."""
    return {value: f"{value:,.10g}" for value in values}


def hideable(lessons: Mapping[int, Lesson]) -> list[str]:
    """Return the names of the controls and sections that `hide=` in a lesson's URL can remove.

    The list covers all the lessons together, so the same `hide=` is accepted by every lesson.
    """
    controls = (control.name for lesson in lessons.values() for control in lesson.controls)
    numbered = (name for names in namesakes(lessons).values() for name in names)
    return [*dict.fromkeys(["lesson", "seed", "guess", "answer", "links", *controls, *numbered])]


def namesakes(lessons: Mapping[int, Lesson]) -> dict[str, list[str]]:
    """Return the names that controls of several lessons share, as {"lam": ["2.lam", "4.lam"]}.

    In `hide=`, a name with a lesson's number hides the control of that lesson alone.
    """
    numbered = defaultdict(list)
    for number, lesson in lessons.items():
        for name in dict.fromkeys(control.name for control in lesson.controls):
            numbered[name].append(f"{number}.{name}")
    return {name: names for name, names in numbered.items() if len(names) > 1}


def hidden_on_leaving(lessons: Mapping[int, Lesson], number: int) -> dict[str, list[str]]:
    """Return what each shared name in `hide=` becomes when a visitor goes from lesson `number` to another.

    The name means the control of lesson `number`. If that lesson has no such control, it means all of them.
    """
    return {
        name: [own] if (own := f"{number}.{name}") in names else names
        for name, names in namesakes(lessons).items()
    }
