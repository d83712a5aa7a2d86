"""The command that trains a run again, and the claims of a run that `verify` must take on trust."""

import shlex
from collections.abc import Iterator

from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Launch


def repeat_command(run: RunFolder) -> str:
    """Return the POSIX shell command that trains a run again.

    It spells out the defaults, in case they change.
    """
    values = run.recipe.settings.model_dump()
    words = ["pacviz", "train", run.launch.model, *([] if run.settings.dataset else run.launch.data.flags())]
    for name, value in values.items():
        if value is not None and run.settings.applies(name, values):
            text = repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
            words += [f"--{name.replace('_', '-')}", text]
    return shlex.join(words)


def repeat_caveats(run: RunFolder) -> list[str]:
    """Return sentences on what the repeat command needs, and on how its result will differ from the run."""
    caveats = [
        (not run.settings.dataset, f"Run it in the folder that holds {run.launch.data.name}, as a file."),
        (run.progress().state == "stopped", "This run was stopped; the command trains to the end."),
        (run.plan.lam_was_picked, "This run's allowance pays for picking its λ; the command's does not."),
        (not run.recipe.is_usual, "This run's recipe has other rates or layers than the command's."),
    ]
    return [text for applies, text in caveats if applies]


def taken_on_trust(launch: Launch) -> list[str]:
    """Return a sentence for each claim of a run that `verify` cannot recompute."""
    return [f"Taken on trust: {claim}." for claim in _claims(launch)]


def _claims(launch: Launch) -> Iterator[str]:
    plan, data = launch.plan, launch.data
    yield "the weights were trained as the recipe says, which only repeating the run can show"
    yield (
        f"the settings, λ = {plan.lam:,.6g} and δ = {launch.recipe.settings.delta:g} among them, "
        "were fixed without seeing a result on the certificate rows, beyond what the allowance pays for"
    )
    if launch.recipe.defaults_from_other_tables and launch.recipe.settings.dataset:
        yield "the defaults were chosen on other tables, and not on this dataset's certificate rows"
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
