"""A chart that shows why the theorems for data on a manifold are useful.

A cube's diameter grows with its dimension, and so does a bound that uses the diameter. The manifold theorems
use the manifold's Lipschitz constant K* instead, which does not grow.
"""

import numpy as np

from pacviz.bounds.terms import TERMS
from pacviz.bounds.theorem import Theorem
from pacviz.models.catalogue import Settings
from pacviz.models.plan import Plan
from pacviz.util.text import Json
from pacviz.views.elements import PINK, axis, line, marks
from pacviz.views.panel.about import ABOUT

_DIMENSIONS = np.arange(2, 101)


def dimension_scenes(plan: Plan, theorems: list[Theorem], settings: Settings) -> list[Json]:
    """Plot the exponential-moment term of two theorems against the dimension D of the data.

    One theorem uses the domain's diameter, and the other uses the manifold. Return a list with that one
    chart. The list is empty unless the data lies on a known manifold in a bounded domain, and `theorems` has
    both kinds.
    """
    manifold, diameter, here = plan.space.manifold, plan.space.domain.diameter, len(plan.space.columns)
    if manifold is None or diameter is None:
        return []
    by_diameter, by_manifold = (
        next((theorem for theorem in theorems if name in theorem.inputs), None)
        for name in ("diameter", "k_star")
    )
    if by_diameter is None or by_manifold is None:
        return []
    known = {
        "n": plan.n,
        "m": plan.n,
        "lam": plan.lam * settings.lam_scale,
        "diameter": diameter * np.sqrt(_DIMENSIONS / here),
        "k_star": max(manifold.k_star, dict(settings).get("k_generator", 0)),
        "dim": manifold.dim,
    }
    lines, values_here = [], []
    for theorem, name, dash in ((by_diameter, "by diameter", "solid"), (by_manifold, "by manifold", "dash")):
        # The moment uses none of the inputs that training gives, so any value serves for those.
        moment = theorem.terms(dict.fromkeys(theorem.inputs, 0.5) | known)["exponential_moment"]
        values = np.broadcast_to(moment, _DIMENSIONS.shape)
        label = f"{name} ({theorem.name.split()[1]})"
        lines.append(line(label, _DIMENSIONS, values, TERMS["exponential_moment"].colour, dash, width=3))
        values_here.append(values[here - _DIMENSIONS[0]])
    dots = marks("this run", [here, here], values_here, PINK, "circle", 10) | {"showlegend": False}
    layout = {
        "xaxis": axis(f"dimension D (this run: {here})"),
        "yaxis": axis("exponential moment", rangemode="tozero"),
    }
    return [
        {
            "name": "Dimension",
            "about": ABOUT["Dimension"],
            "ownAxes": True,
            "data": [*lines, dots],
            "layout": layout,
        }
    ]
