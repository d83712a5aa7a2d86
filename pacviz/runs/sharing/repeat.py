"""The command that trains a run again, and the ways in which its result may differ."""

import shlex

from pacviz.runs.disk.folder import RunFolder


def repeat_command(run: RunFolder) -> str:
    """Return the POSIX shell command that trains a run again.

    The command includes the settings that were left at their defaults, since a later pacviz may have others.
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
        (not run.settings.dataset, f"Run it in the folder that holds the data file {run.launch.data.name}."),
        (run.progress().state == "stopped", "This run was stopped; the command trains to the end."),
        (
            run.plan.lam_was_picked,
            "This run's λ was picked after seeing results, so its bound includes an extra term. The "
            "command treats λ as fixed in advance, and leaves that term out.",
        ),
        (
            not run.recipe.is_usual,
            "This run used other rates of learning or other layer sizes than the command will, so the"
            " results will differ.",
        ),
    ]
    return [text for applies, text in caveats if applies]
