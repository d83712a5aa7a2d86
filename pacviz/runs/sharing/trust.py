"""The claims of a run that `verify` must take on trust."""

from collections.abc import Iterator

from pacviz.runs.disk.record import Launch


def taken_on_trust(launch: Launch) -> list[str]:
    """Return a sentence for each claim of a run that `verify` cannot recompute."""
    return [f"Taken on trust: {claim}." for claim in _claims(launch)]


def _claims(launch: Launch) -> Iterator[str]:
    plan, data = launch.plan, launch.data
    yield "the weights were trained as the recipe says, which only repeating the run can show"
    yield (
        f"the settings, λ = {plan.lam:,.6g} and δ = {launch.recipe.settings.delta:g} among them, "
        "were fixed without seeing a result on the certificate rows, except for the choices of λ "
        "and of the stopping step that the bound already accounts for"
    )
    if launch.recipe.defaults_from_other_tables and launch.recipe.settings.dataset:
        yield "the defaults were chosen on other tables, and not on this dataset's certificate rows"
    if plan.lam_was_picked:
        yield (
            f"λ was picked from another run's grid of {len(plan.lam_grid)} values, and no more values "
            "were tried"
        )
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
        yield (
            "no warning is missing about the parts of the original file that were not stored, such as"
            " empty cells and date columns"
        )
    yield (
        "the measurements before the last step, the pictures, and any stored matching cost U that"
        " is above its recomputed value (which only loosens the bound)"
    )
