"""The parts of an exercise. A seed draws the exercise's numbers, and pacviz computes the answers."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import round_down, round_up
from pacviz.calculator.case import Case
from pacviz.calculator.typed import make_case
from pacviz.course.blocks import Link

T = TypeVar("T")
Random = np.random.Generator


@dataclass(frozen=True)
class Part:
    """One question of an exercise, with its answer and its worked solution.

    `check` links to a page of the app on which a student can check the answer.
    """

    ask: str
    value: float
    working: str
    check: Link | None = None

    @property
    def answer(self) -> str:
        """The answer as text, rounded for the answer key."""
        return f"{self.value:,}" if isinstance(self.value, int) else f"{self.value:,.4g}"


class BoundPart(Part):
    """A question whose answer is an upper bound, and so is rounded up."""

    @property
    def answer(self) -> str:
        return round_up(self.value)


class ChancePart(Part):
    """A question whose answer is a probability, shown as a percentage."""

    @property
    def answer(self) -> str:
        return f"{self.value:.2%}"


class LowerBoundPart(Part):
    """A question whose answer is a lower bound, and so is rounded down."""

    @property
    def answer(self) -> str:
        return round_down(self.value)


@dataclass(frozen=True)
class Exercise:
    """The given facts and the questions of an exercise. `link` leads to the page where students work."""

    given: str
    parts: tuple[Part, ...]
    link: Link | None = None


def pick(rng: Random, *options: T) -> T:
    """Return one of the options at random."""
    return options[rng.integers(len(options))]


def between(rng: Random, low: float, high: float) -> float:
    """Return a random number from `low` to `high`, with two decimals."""
    return round(float(rng.uniform(low, high)), 2)


def typed_case(bound_id: str, **typed: Any) -> Case:
    """Return the theorem `bound_id` with the keyword arguments as its inputs, for the calculator.

    The input n is kept even if the theorem does not use it, since the calculator always shows n.
    """
    return make_case(THEOREMS[bound_id], typed).with_values(n=typed["n"])


def in_calculator(case: Case, label: str = "the calculator", **more_inputs: float | str) -> Link:
    """Return a link that opens the calculator with the theorem and the input values of `case`."""
    return Link(label, "calculator", {"bound": case.theorem.id, **more_inputs, **case.values})
