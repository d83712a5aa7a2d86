"""A proof as a chain: the true quantity, then one larger expression after another, up to the bound."""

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
    """`formula` is what has been shown once this step is taken, and `value` is its right side on the run.

    `here` works the step out in the run's numbers. `picture` is a key of `pictures.PICTURES`.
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
        return f"≈ {short(self.value)}" if self.estimate_because else round_up(self.value)


@dataclass(frozen=True)
class Chain:
    steps: tuple[Step, ...]
    result: Result

    @property
    def crossing(self) -> int | None:
        """The step from which on the chain stays at or above the ceiling."""
        if not self.result.vacuous or (ceiling := self.result.ceiling) is None:
            return None
        return 1 + max((index for index, step in enumerate(self.steps) if step.value < ceiling), default=0)

    def loss(self, index: int) -> float:
        """What this step gives away. Between estimates it can come out negative."""
        return self.steps[index].value - self.steps[index - 1].value

    def is_rough(self, index: int) -> bool:
        """Whether that loss rests on an estimate."""
        return any(step.estimate_because for step in self.steps[index - 1 : index + 1])

    def loss_text(self, index: int) -> str:
        return f"{'≈ ' * self.is_rough(index)}{short(self.loss(index))}"

    def label(self, index: int) -> str:
        return f"{index}. {self.steps[index].name}" if index else self.steps[0].name


def short(value: float) -> str:
    """Three digits. Sums in another order differ by less than is rounded away first."""
    return f"{round(value, 12) + 0:.3g}".replace("-", "−")


def before_allowance(result: Result) -> float:
    return result.total - result.terms.get("allowance", 0)


def chain(result: Result, *steps: Step) -> Chain:
    """`steps` end on the theorem's formula. A run then pays its allowance, or has no exact step at all."""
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
