"""`pacviz bound ID`: compute a theorem's bound from numbers that the user types."""

from dataclasses import asdict
from typing import Annotated

import typer

from pacviz.bounds.catalogue import TYPED
from pacviz.bounds.result import round_up
from pacviz.calculator.case import Case, inputs_of, required_inputs
from pacviz.calculator.inputs import TypedInputs, read
from pacviz.calculator.sample_size import samples_needed
from pacviz.calculator.typed import find_typed, make_case
from pacviz.calculator.wording import best_lam_line, sentence, small_kl_warning, term_label
from pacviz.cli.common.options import Json, flags, given_flags, with_flags
from pacviz.cli.common.output import print_json, print_table, say
from pacviz.util.errors import InputError
from pacviz.util.tables import Table

BoundId = Annotated[str, typer.Argument(metavar="ID", help=f"The theorem: one of {', '.join(TYPED)}.")]


@with_flags(flags(TypedInputs))
def bound(bound_id: BoundId, as_json: Json = False, **values: str | None) -> None:
    """Compute a bound from numbers that you give. Each theorem needs only some of these flags."""
    theorem, typed = find_typed(bound_id), given_flags(values)
    target = read(typed).get("target")
    if missing := [name for name in required_inputs(theorem) if name not in (*typed, "delta")]:
        raise InputError(f"{theorem.id} also needs {_as_flags(missing)}.")
    case = make_case(theorem, typed)
    used = {*inputs_of(theorem), "target"}
    if "lam" in used and "n" in typed["lam"].lower():
        used.add("n")
    if ignored := [name for name in typed if name not in used]:
        say(f"Ignored, since {theorem.id} has no such input: {_as_flags(ignored)}.", stderr=True)
    needed = samples_needed(case, target) if target else None
    if as_json:
        print_json(case.result().to_dict() | ({"samples_needed": asdict(needed)} if needed else {}))
        return
    _print_case(case)
    if needed:
        say(needed.text)
    if warning := small_kl_warning(case, read(typed).get("n")):
        say(warning, stderr=True)


def _as_flags(names: list[str]) -> str:
    return ", ".join(f"--{name.replace('_', '-')}" for name in names)


def _print_case(case: Case) -> None:
    """Print a bound's terms, its total and its assumptions."""
    result = case.result()
    say(f"{case.theorem.name}, from typed inputs{f', at λ = {result.lam:,.6g}' if result.lam else ''}")
    rows = [[term_label(name), f"{term:.4g}"] for name, term in result.terms.items()]
    rows += [
        ["total", round_up(result.total)],
        ["status", result.status],
        ["vacuous", "yes" if result.vacuous else "no"],
    ]
    print_table(Table(["", result.id], rows))
    say(sentence(case))
    for assumption in result.assumptions:
        say(f"  {assumption.state}: {assumption.text}")
    if result.lam:
        say(best_lam_line(case))
