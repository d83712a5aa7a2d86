"""What `verify` cannot recompute from a run's recipe, its data and its weights."""

from collections.abc import Iterator

from pacviz.runs.disk.record import Launch


def taken_on_trust(launch: Launch) -> list[str]:
    """One sentence for each claim of this run that rests on its author's word."""
    return [f"Taken on trust: {claim}." for claim in _claims(launch)]


def _claims(launch: Launch) -> Iterator[str]:
    plan, data = launch.plan, launch.data
    yield "the weights were trained as the recipe says, which only repeating the run can show"
    yield (
        f"the settings, λ = {plan.lam:,.6g} and δ = {launch.recipe.settings.delta:g} among them, "
        "were fixed without seeing a result on the certificate rows, beyond what the allowance pays for"
    )
    if plan.lam_was_picked:
        yield f"λ was picked from another run's grid of {len(plan.lam_grid)} values, and no more"
    else:
        yield "λ was not picked by looking at another run's bound"
    if launch.sweep:
        yield f"the run's sweep had {launch.sweep.size} runs, and no more"
    else:
        yield "the run is not the best of a sweep, or of several tries"
    if data.images_sha256:
        yield "the images are independent draws"
    elif data.sha256 and data.kind == "table":
        yield (
            "the stored table is what its name, its column names and its notes say, "
            "and its rows are independent draws"
        )
        yield "the warnings about the rest of the table's file, such as its gaps and its dates, are complete"
    yield "the earlier frames, the pictures, and any U that is stored higher than it is recomputed"
