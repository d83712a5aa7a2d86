"""Advice on how many rows would tighten a model's bound. It is a rough forecast, not a guarantee."""

import math

from pacviz.bounds import certificate
from pacviz.bounds.catalogue.measured import UPPER
from pacviz.bounds.certificate import Evidence
from pacviz.bounds.formulas.moments import mean_square

# What a small sample adds to the upper bound, as a share of the distance between the data and its mean.
_TOO_COSTLY, _AFFORDABLE = 0.2, 0.1
_CERTIFICATE_SHARE = 0.45  # Of a file's rows.


def advice_on_sample_size(evidence: Evidence, delta: float) -> list[str]:
    """Return advice on how many rows would tighten the upper bound on W₁, as a list of one text.

    The list is empty if that bound does not apply, or if the small sample size n adds little to it.
    """
    known = evidence.measured
    if UPPER.unmet(known) or not known.get("mean_transport"):
        return []
    terms = certificate.result(UPPER, evidence, evidence.launch_lam, delta).terms
    planned_kl = known.get("planned_kl") or 0
    shrinking = ("exponential_moment", "confidence", "allowance", *(["kl"] if planned_kl else []))
    price = sum(terms.get(name, 0) for name in shrinking)
    if price <= _TOO_COSTLY * known["mean_transport"]:
        return []
    wanted = _AFFORDABLE * known["mean_transport"]
    # At its best λ the price is about √(2·(KL + ln(2/δ))·mean r²·(1/n + 1/m)), here with m = 4n.
    usual = 2.5 * (planned_kl + math.log(2 / delta)) * mean_square(known["radii"]) / wanted**2
    n = max(usual, known["n"] * price / wanted)
    return [
        f"With n = {known['n']:,}, the small sample alone adds {price:.2g} to W₁'s upper bound. "
        f"About {_rounded(n)} certificate rows, or a file of {_rounded(n / _CERTIFICATE_SHARE)} rows, "
        f"would bring that to {wanted:.2g}."
    ]


def _rounded(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}"
