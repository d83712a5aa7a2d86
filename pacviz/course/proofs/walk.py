"""A proof as blocks to read: its staircase chart, then each step."""

from collections.abc import Callable

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import round_up, sentence
from pacviz.course.blocks import Block, Chart
from pacviz.course.examples import ShownRun
from pacviz.course.lesson import Control, Experiment, State
from pacviz.course.proofs import gan, vae
from pacviz.course.proofs.chain import Chain
from pacviz.course.proofs.pictures import PICTURES, staircase
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.util.errors import InputError
from pacviz.views import captions

PROOFS: dict[str, Callable[[ShownRun, float | None], Chain]] = {
    "vae-4.3": vae.theorem_4_3,
    "vae-matched": vae.matched,
    "vae-5.2": vae.theorem_5_2,
    "gan-3.1-ii": gan.theorem_3_1,
}
TITLE = "The proof, with numbers"
_TASK = (
    "A proof is a chain of inequalities. It starts from what we want to know, and each step swaps something "
    "unknown for something at least as large, until all that is left can be computed."
)
HOW_TO_READ = (
    "Each row is one step, with the value that the chain has reached. Its bar is what the step gives away. "
    "**Hatched** bars and ≈ mark estimates, which need not obey the inequalities. **Solid** bars end on "
    "exact values."
)


def proofs_of(run: RunFolder) -> dict[str, str]:
    """Return {id: name} for each of the run's bounds that has a worked proof."""
    met = {theorem.id for theorem in report.applicable(run)[0]}
    return {bound_id: THEOREMS[bound_id].name for bound_id in PROOFS if bound_id in met}


def proofs_page(run: ShownRun) -> Experiment:
    """Return all of a run's proofs as one `Experiment`, with controls that choose the bound and λ.

    The controls are named `bound` and `bound_lam`, like the matching parameters in the URL of a lab page.
    """
    if not (names := proofs_of(run.run)):
        *first, last = (THEOREMS[bound_id].name for bound_id in PROOFS if bound_id != "vae-matched")
        raise InputError(
            f"This run has none of the bounds that have a worked proof: {', '.join(first)} and {last}."
        )
    lams = {lam: f"{lam:,.6g}" for lam in run.plan.lam_grid}
    controls = (
        Control("bound", "The proof of", names, next(iter(names))),
        Control("bound_lam", "λ in the bound", lams, run.plan.lam),
    )
    about_run = captions.of_run(run.run, run.frame.step, delta=run.delta)

    def show(state: State) -> list[Block]:
        title = f"The proof of {THEOREMS[state['bound']].name}"
        return [
            block.with_caption([title, block.alt, about_run]) if isinstance(block, Chart) else block
            for block in walk(run, state["bound"], state["bound_lam"])
        ]

    return Experiment(_TASK, controls, show)


def walk(run: ShownRun, bound_id: str, lam: float | None = None) -> list[Block]:
    """Return the blocks of one proof. They hold no text from a user, so they need no escaping."""
    chain = PROOFS[bound_id](run, lam)
    about_lam = ""
    if not THEOREMS[bound_id].has_slider:
        about_lam = "This bound has a λ of its own, and ignores the slider."
    elif (scale := run.run.settings.lam_scale) != 1:
        about_lam = f"The critic's K is {scale:g}, so λ below stands for λ′ = Kλ = {chain.result.lam:,.6g}."
    blocks: list[Block] = [staircase(chain), where_it_loses(chain), HOW_TO_READ]
    blocks.append(" ".join(filter(None, [sentence(chain.result), captions.units(run.run), about_lam])))
    for index in range(len(chain.steps)):
        blocks += [f"### {chain.label(index)}", *step_blocks(run, chain, index)]
        if bound_id == "vae-4.3" and chain.steps[index].picture == "all pairs":
            blocks += _replacement(run, lam)
    return [*blocks, run.link(bound_id, "Samples", lam)]


def where_it_loses(chain: Chain) -> str:
    """Say at which step the bound turns vacuous, and which step loosens it most."""
    most, crossing = max(range(1, len(chain.steps)), key=chain.loss), chain.crossing
    subject = "That step also" if most == crossing else f"Step {most} ({chain.steps[most].name})"
    verb = "seems to give" if chain.is_rough(most) else "gives"
    text = f"{subject} {verb} away the most: {chain.loss_text(most)}."
    if chain.result.invalid_because:
        return "**An assumption fails, so this chain proves nothing.**"
    if crossing is None:
        return f"**The chain ends below the ceiling.** {text}"
    before, after = chain.steps[crossing - 1 : crossing + 1]
    by = " by these estimates," if chain.is_rough(crossing) else ""
    return (
        f"**The bound turns vacuous at step {crossing} ({after.name}):**{by} it goes from "
        f"{before.value_text} to {after.value_text}, past the ceiling of "
        f"{round_up(chain.result.ceiling or 0)}. {text}"
    )


def step_blocks(run: ShownRun, chain: Chain, index: int) -> list[Block]:
    """Return one step's explanation, formula, numbers, picture and source."""
    step = chain.steps[index]
    picture, caption = PICTURES[step.picture](run, chain.result)
    kind = "estimate" if step.estimate_because else "exact"
    if index == len(chain.steps) - 1:
        kind = chain.result.status
    numbers = {f"{'After this step' if index else 'Value'} ({kind})": step.value_text}
    remarks = [step.here]
    if index:
        numbers["Given away"] = chain.loss_text(index)
    if index == chain.crossing:
        remarks.append("**The bound turns vacuous here.**")
    if step.estimate_because:
        remarks.append(f"Only an estimate: {step.estimate_because}.")
    if index and round(chain.loss(index), 12) < 0:
        remarks.append("The value falls here, which shows how rough the estimates are.")
    source = f"{caption} Source of this step: {step.reference}.".strip()
    return [step.sentence, step.formula, numbers, " ".join(remarks), picture, source, *step.links]


def _replacement(run: ShownRun, lam: float | None) -> list[Block]:
    """Return a remark on the proof step that compares all pairs of rows, with a link to a tighter proof.

    The tighter proof is that of the bound `vae-matched`, which avoids the step. Return an empty list if the
    run does not have that bound.
    """
    if "vae-matched" not in proofs_of(run.run):
        return []
    result = run.bound("vae-matched")
    return [
        "**This is the step that `vae-matched` replaces.** It compares each new point with one partner, "
        f"needs no diameter after that, and ends on {round_up(result.total)} ({result.status}).",
        run.proof_link("The proof with partners", "vae-matched", lam),
    ]
