"""Building *evidence*: the measurements and facts from which a model's bounds are computed.

Stored runs, trainers, the labs' live models and `certify` all build their evidence here.
"""

from collections.abc import Iterable, Iterator, Sequence

from pacviz.bounds.certificate import Evidence
from pacviz.bounds.premises import NO_FARTHER_ROWS
from pacviz.bounds.result import Assumption
from pacviz.bounds.theorem import Inputs
from pacviz.data.checks import Checks


def build_evidence(
    measurements: Inputs,
    facts: Inputs,
    checks: Sequence[Checks] = (),
    *,
    first_hand: bool = False,
    scope: str = "",
    estimate_because: str | None = None,
    lam: float = 1.0,
    lam_scale: float = 1.0,
    lam_grid: tuple[float, ...] | None = None,
    planned_frames: int = 1,
    candidates: int = 1,
    final: bool = True,
    as_planned: bool = True,
    share_of_draw: float | None = None,
) -> Evidence:
    """Gather all that is known of a model into the evidence from which its bounds are computed.

    `facts` are what was known before measuring: n, the domain's diameter, how far clipping moved the rows
    (`outside`), and how the model was built. They override any of the `measurements` with the same name.
    The `checks` become the assumptions, in their order.

    The keywords are the fields of `Evidence`. Their defaults describe a model that was measured once and
    has one fixed λ, so that its bounds need no union bound over λ or over training steps.
    """
    assumptions = [assumption for source in checks for assumption in _assumptions(source)]
    if facts.get("outside") is not None:
        assumptions.append(NO_FARTHER_ROWS)
    doubt = join_reasons(source.doubt for source in checks)
    return Evidence(
        measured={**measurements, **facts},
        launch_lam=lam,
        lam_grid=(lam,) if lam_grid is None else lam_grid,
        lam_scale=lam_scale,
        planned_frames=planned_frames,
        candidates=candidates,
        doubt=doubt,
        final=final,
        as_planned=as_planned,
        assumptions=tuple(assumptions),
        estimate_because=join_reasons([estimate_because, doubt]) if estimate_because else None,
        first_hand=first_hand,
        scope=scope,
        share_of_draw=share_of_draw,
    )


def join_reasons(reasons: Iterable[str | None]) -> str | None:
    """Join the clauses that say why a bound is only an estimate. Return None if there are none."""
    return "; and ".join(filter(None, reasons)) or None


def _assumptions(source: Checks) -> Iterator[Assumption]:
    if source.violated:
        yield Assumption("violated", source.violated)
    yield from (Assumption("checked", text) for text in source.checked)
    yield from (Assumption("declared", text) for text in source.declared)
