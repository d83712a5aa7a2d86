"""The table of theorems. The calculator, the command line and the labs offer every theorem listed here."""

from collections.abc import Collection

from pacviz.bounds.catalogue import gan, kernel, measured, vae
from pacviz.bounds.theorem import Theorem
from pacviz.util.errors import InputError, described

THEOREMS = {
    theorem.id: theorem for theorem in (*vae.THEOREMS, *gan.THEOREMS, *measured.THEOREMS, *kernel.THEOREMS)
}
# The theorems that the calculator offers. Lower bounds and the kernel distance need samples.
TYPED = {
    bound_id: theorem
    for bound_id, theorem in THEOREMS.items()
    if theorem.side == "upper" and theorem not in kernel.THEOREMS
}


def theorems_for(supplied: set[str]) -> list[Theorem]:
    """Return the theorems that need no more than the measurements and facts named in `supplied`."""
    return [theorem for theorem in THEOREMS.values() if theorem.from_evidence and theorem.needs <= supplied]


def find_theorem(bound_id: str, among: Collection[Theorem] = THEOREMS.values()) -> Theorem:
    """Return the theorem with this id, or raise an InputError that lists the ids to choose from."""
    for theorem in among:
        if isinstance(bound_id, str) and theorem.id == bound_id:
            return theorem
    raise InputError(
        f"There is no bound {described(bound_id)} here; choose from {', '.join(t.id for t in among)}."
    )
