"""A proof as a chain: the true quantity, then one larger expression after another, up to the bound.

The *allowance* is the term that a bound adds because λ and the step may be chosen after seeing results.
"""

from dataclasses import dataclass, replace

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Result, round_up
from pacviz.course.blocks import Formula, Link

_SAMPLED = "the mean loss in it is taken with one sampled code for each row, which the next step pays for"
_ALLOWANCE = (
    "The theorem is for one model and one λ, fixed in advance. So pacviz shares δ among the steps at which "
    "this run could have stopped and, if the bound has a λ slider, the slider's values. It also pays for any "
    "average that it took by sampling. **Each certificate holds alone:** if you train again with other "
    "settings and keep the best run, the allowance does not pay for that choice. The app's Certify page "
    "compares runs at a shared δ."
)


@dataclass(frozen=True)
class Step:
    """One inequality of a proof. `formula` is what is proved so far, and `value` is its right-hand side.

    The field `here` is a text that repeats the step with the run's numbers. The field `picture` is a key of
    `pictures.PICTURES`.
    """

    name: str
    sentence: str
    formula: Formula
    reference: str
    picture: str
    value: float
    here: str
    estimate_because: str | None = None
    links: tuple[Link, ...] = ()

    @property
    def value_text(self) -> str:
        """The value as text: rounded up if it is exact, and after ≈ if it is an estimate."""
        return f"≈ {short(self.value)}" if self.estimate_because else round_up(self.value)


@dataclass(frozen=True)
class Chain:
    """The steps of one proof on one run, and the bound that they end on."""

    steps: tuple[Step, ...]
    result: Result

    @property
    def crossing(self) -> int | None:
        """The index of the step where the bound turns vacuous for good, or None if it ends non-vacuous."""
        if not self.result.vacuous or (ceiling := self.result.ceiling) is None:
            return None
        return 1 + max((index for index, step in enumerate(self.steps) if step.value < ceiling), default=0)

    def loss(self, index: int) -> float:
        """Return how much the step at `index` loosens the bound: its value minus the previous step's value.

        The result can be negative if either value is only an estimate.
        """
        return self.steps[index].value - self.steps[index - 1].value

    def is_rough(self, index: int) -> bool:
        """Return whether the `loss` of the step at `index` is only an estimate."""
        return any(step.estimate_because for step in self.steps[index - 1 : index + 1])

    def loss_text(self, index: int) -> str:
        """Return the `loss` of the step at `index` as text, after ≈ if it is an estimate."""
        text = short(self.loss(index))
        return f"≈ {text}" if self.is_rough(index) else text

    def label(self, index: int) -> str:
        """Return the number and the name of the step at `index`."""
        return f"{index}. {self.steps[index].name}" if index else self.steps[0].name


def short(value: float) -> str:
    """Format a value with three digits. Floating-point noise below 1e-12 is shown as 0."""
    return f"{round(value, 12) + 0:.3g}".replace("-", "−")


def before_allowance(result: Result) -> float:
    """Return the bound's total minus its allowance, which leaves the value of the theorem's formula."""
    return result.total - result.terms.get("allowance", 0)


def chain(result: Result, *steps: Step) -> Chain:
    """Complete a proof whose `steps` end on the theorem's formula.

    A last step adds the allowance, if the result has one. If the result is not certified, every step is
    marked as an estimate.
    """
    if "allowance" in result.terms:
        allowance = Step(
            "The allowance",
            _ALLOWANCE,
            Formula(steps[-1].formula.latex, {**steps[-1].formula.terms, "allowance": r"\ldots"}),
            "Added by pacviz: a union bound, as in section F of the VAE paper's supplement",
            "terms",
            result.total,
            f"That costs {short(result.terms['allowance'])}, and gives the bound in the lab.",
            links=(Link("Compare runs at a shared δ", "certify", {"source": "runs"}),),
        )
        if (sources := THEOREMS[result.id].from_evidence) and sources.sampling_error:
            steps = (*steps[:-1], replace(steps[-1], estimate_because=_SAMPLED))
        steps = (*steps, allowance)
    if doubt := result.invalid_because or result.estimate_because:
        steps = tuple(replace(step, estimate_because=step.estimate_because or doubt) for step in steps)
    return Chain(steps, result)
