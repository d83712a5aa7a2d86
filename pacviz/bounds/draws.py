"""The union bound for a generator that is drawn from a posterior which pacviz did not train.

A bound's own λ plans for a KL that is fixed beforehand. Nothing is known of a user's posterior beforehand, so
there is a grid of plans, and the draw's log density ratio picks one. The user may also train further and draw
again. δ is shared among all pairs of a draw and a plan, so any of their bounds may be quoted.
"""

# In nats. At δ = 0.05 the nearest plan makes the terms that depend on λ at most 12% larger than the best λ.
PLANNED_KLS = (0.0, *(4.0**power for power in range(2, 11)))


def nearest_plan(log_density_ratio: float) -> float:
    """Return the planned KL that is nearest to the ratio on a logarithmic scale, or 0 for a small ratio.

    >>> nearest_plan(-3), nearest_plan(7), nearest_plan(50), nearest_plan(1e9)
    (0.0, 0.0, 64.0, 1048576.0)
    """
    if log_density_ratio < PLANNED_KLS[1] / 2:
        return 0.0
    return next((plan for plan in PLANNED_KLS[1:] if log_density_ratio < 2 * plan), PLANNED_KLS[-1])


def share_of_draw(number: int, plan: float) -> float:
    """Return the fraction of δ for one plan of a posterior's draw with this number, counting from 1.

    Draw k gets 1/(k(k + 1)), which sums to 1 over all draws. The plan 0 takes half of that, and the other
    plans share the rest equally.

    >>> share_of_draw(1, 0), round(1 / share_of_draw(2, 64))
    (0.25, 108)
    """
    of_plan = 1 / (2 * (len(PLANNED_KLS) - 1)) if plan else 1 / 2
    return of_plan / (number * (number + 1))
