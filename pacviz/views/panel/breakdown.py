"""A model's bounds for every λ of a grid, ready to draw: the browser looks values up and computes none.

A *frame* is a run's measurements at one step of training.
"""

from functools import cache

import numpy as np
from latex2mathml.converter import convert

from pacviz.bounds import certificate
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.certificate import Evidence
from pacviz.bounds.glossary import symbols_in
from pacviz.bounds.result import claim, round_up, verdict
from pacviz.bounds.terms import TERMS
from pacviz.bounds.theorem import Inputs, KlKind, Theorem
from pacviz.util.arrays import Floats
from pacviz.util.text import Json
from pacviz.views.panel import plain
from pacviz.views.panel.origins import pictures_of

# The inputs that training does not move.
_FIXED = {"k_encoder": "Kφ", "k_decoder": "Kθ", "k_sigma": "Kσ", "sigma1": "σ₁", "lam": "λ", "delta": "δ"}
_FIXED |= {"diameter": "Δ", "k_star": "K*", "dim": "d*", "a": "a", "n": "n", "m": "n"}
# The button that leads from a bound to its counterpart, and to the picture of how the two differ.
_SWAPS: dict[str, Json] = {
    "vae-4.3": {
        "text": "Compare each row with a partner",
        "bound": "vae-matched",
        "scene": "Partners",
        "note": "The paper's proof compares each row with all rows, near or far.",
        # Shown when this term alone reaches the ceiling: `cure`, or `otherwise` if both bounds are vacuous.
        "excess": {
            "term": "average_distance",
            "why": "Vacuous, as the paper's proof compares each row with all rows.",
            "cure": "With partners the bound is {total}.",
            "otherwise": "Try Held-out, among the other bounds under Details.",
        },
    },
    "vae-matched": {
        "text": "Compare each row with all rows",
        "bound": "vae-4.3",
        "scene": "All pairs",
        "note": "Beyond the paper: this proof compares each row with one near partner.",
    },
}
WALKED = ("vae-4.3", "vae-matched", "vae-5.2", "gan-3.1-ii")  # The course walks through their proofs.


def _mathml(latex: str) -> str:
    return convert(latex, display="block")


@cache
def describe(bound_id: str, lam_is_scaled: bool, pays_outside: bool = False) -> Json:
    """Describe a theorem for the panel: its name, terms and symbols, which are the same in every frame.

    Set `lam_is_scaled` if the critic's Lipschitz constant K is not 1. The formulas then show λ′ = Kλ in place
    of λ. Set `pays_outside` for a run on a user's table. The formulas then include the term that accounts for
    rows outside the domain.
    """
    theorem = THEOREMS[bound_id]
    lam, lam_latex = ("λ′", r"\lambda\text{′}") if lam_is_scaled and theorem.has_slider else ("λ", r"\lambda")
    latex = {name: text for name, text in theorem.latex.items() if pays_outside or name != "outside"}
    symbols = symbols_in(" ".join([theorem.quantity.latex, *latex.values()]))
    fixed = _FIXED.keys() - (() if theorem.has_slider else {"lam"})  # A bound's own λ follows the model.
    terms = [
        {
            "name": name,
            **vars(TERMS[name]),
            "mathml": _mathml(latex[name].replace(r"\lambda", lam_latex)),
            "fixedBy": _symbols(inputs).replace("λ", lam) if inputs <= fixed else None,
            "pictures": pictures_of(theorem, inputs),
        }
        for name, inputs in _inputs_of_terms(theorem).items()
        if name in latex
    ]
    if theorem.from_evidence and theorem.from_evidence.estimate_because is None:
        terms.append({"name": "allowance", **vars(TERMS["allowance"]), "mathml": "", "pictures": {}})
    return {
        "id": theorem.id,
        "name": theorem.name,
        "about": theorem.about,
        "ladder": theorem.quantity.ladder,
        "mathml": _mathml(rf"\text{{on}}\;{theorem.quantity.latex}"),
        "hasLam": theorem.has_slider,
        "testLabel": theorem.quantity.on_test_rows,
        "swap": _SWAPS.get(bound_id),
        "hasProof": bound_id in WALKED,
        "terms": terms,
        "parts": plain.parts_of(terms),
        **plain.words_of(theorem),
        "symbols": [lam if symbol == "λ" else symbol for symbol in symbols],
    }


def over_grid(theorem: Theorem, evidence: Evidence, delta: float) -> Json:
    """Compute one frame's bound at every λ of the run's grid, as JSON for the panel.

    The lists of terms and totals have one entry for each λ. If the user cannot choose the bound's λ, the
    lists have a single entry.
    """
    lams = evidence.lam_grid if theorem.has_slider else [evidence.launch_lam]
    curve = certificate.curve(theorem, evidence, np.array(lams), delta)
    not_inputs = ("lam", "m") if theorem.has_slider else ("m",)  # A slider gives its own λ.
    at_each_lam = [
        dict(zip(curve.terms, values, strict=True))
        for values in np.transpose(list(curve.terms.values())).tolist()
    ]
    return {
        # A model that never saw the certificate split pays no KL.
        "terms": {name: [0.0] for name in theorem.optional_inputs if name == "kl"}
        | {name: _six_digits(values) for name, values in curve.terms.items()},
        "margin": _six_digits(
            np.sum([values for name, values in curve.terms.items() if name in plain.MARGIN_TERMS], axis=0)
        ),
        "headline": plain.headline(theorem, curve, evidence.scope),
        "total": _six_digits(curve.total),
        "totalText": [round_up(total) for total in curve.total],
        "claim": claim(
            theorem.quantity.text,
            "{total}",
            curve.confidence,
            curve.estimate_because,
            curve.invalid_because,
            scope=evidence.scope,
        ),
        "verdict": [
            "" if curve.invalid_because else verdict(terms, curve.ceiling, curve.true_risk)
            for terms in at_each_lam
        ],
        "vacuous": [curve.ceiling is not None and bool(total >= curve.ceiling) for total in curve.total],
        "status": curve.status,
        "best": curve.best,
        "ceiling": curve.ceiling,
        "ceilingText": curve.ceiling and round_up(curve.ceiling),
        # The calculator shows n even where the formula has none.
        "inputs": {"n": [evidence.measured["n"]]}
        | {name: np.ravel(value).tolist() for name, value in curve.inputs.items() if name not in not_inputs},
        **({} if curve.true_risk is None else {"trueRisk": curve.true_risk}),
        "divergence": _divergence(theorem, {**evidence.measured, **curve.inputs}),
    }


def formula_terms(theorem: Theorem, evidence: Evidence, delta: float) -> Json:
    """Return only the terms that depend on no measurement, to show before a model has been measured."""
    made_up = over_grid(theorem, evidence, delta)
    described = describe(theorem.id, evidence.lam_scale != 1, evidence.measured.get("outside") is not None)
    known = [term["name"] for term in described["terms"] if term.get("fixedBy")]
    ceiling = {name: made_up[name] for name in ("ceiling", "ceilingText")}
    knows_margin = made_up["terms"].keys() & plain.MARGIN_TERMS <= set(known)
    margin = {"margin": made_up["margin"]} if knows_margin else {}
    terms = {name: made_up["terms"][name] for name in known}
    return {"terms": terms, "status": "estimate", **margin, **ceiling}


def _divergence(theorem: Theorem, inputs: Inputs) -> Json | None:
    """Return the KL divergence itself, not divided by λ, or None if the theorem has no KL.

    The panel shows this value because the bound's term KL/λ can mislead. Training with a larger λ can raise
    the KL while KL/λ falls.
    """
    if "kl" not in theorem.inputs or "kl" not in inputs:
        return None
    if theorem.kl_kind is KlKind.SUM_OVER_ROWS:
        return {"nats": inputs["kl"] / inputs["n"], "unit": "nats a row"}
    return {"nats": inputs["kl"], "unit": "nats"}


def _six_digits(values: Floats) -> list[float]:
    return [float(f"{value:.6g}") for value in values.tolist()]


def _symbols(inputs: set[str]) -> str:
    return ", ".join(dict.fromkeys(symbol for name, symbol in _FIXED.items() if name in inputs))


def _inputs_of_terms(theorem: Theorem) -> dict[str, set[str]]:
    """Find which inputs each term depends on, by changing one input at a time."""
    start = dict.fromkeys(theorem.inputs, 0.5)
    before = theorem.terms(start)
    nudged = {name: theorem.terms(start | {name: 0.4}) for name in theorem.inputs}
    return {term: {name for name, after in nudged.items() if after[term] != before[term]} for term in before}
