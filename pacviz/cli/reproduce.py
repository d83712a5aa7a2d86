"""`pacviz reproduce`."""

from typing import Annotated

import typer

from pacviz.cli.common.options import Json, flags, given, with_flags
from pacviz.cli.common.output import print_json, print_table, say
from pacviz.cli.fid import scorer
from pacviz.cli.sweep import Fresh, Scheduler, sweep_of, train_sweep
from pacviz.models.catalogue import MODELS
from pacviz.runs.disk.scores import Scoring
from pacviz.runs.home.store import Store
from pacviz.runs.papers import mnist
from pacviz.runs.papers.catalogue import EXPERIMENTS, find_experiment
from pacviz.runs.sweeps.results import Results
from pacviz.util.errors import InputError
from pacviz.util.exports import cell_text


@with_flags(flags(MODELS["wgan"], mnist.CHANGEABLE, defaults=False) + flags(Scoring))
def reproduce(
    name: Annotated[str, typer.Argument(metavar="EXPERIMENT", help=f"One of {', '.join(EXPERIMENTS)}.")],
    scheduler: Scheduler = None,
    fresh: Fresh = False,
    as_json: Json = False,
    **values: str | None,
) -> int:
    """Repeat an experiment of the papers, beside its published results. Run it again to resume.

    Only gan-mnist takes settings. Its own are the dataset mnist, the preset paper and the device auto.
    With --features none it trains and certifies, and computes no score.
    """
    experiment, changes, score = find_experiment(name), given(values), None
    if name == mnist.NAME:
        scoring = {key: changes.pop(key) for key in Scoring.model_fields if key in changes}
        experiment = mnist.experiment(changes)
        if scoring.get("features") != "none":
            score = scorer(scoring, Store().check(experiment.design.cells[0], None)[2])
    elif changes:
        raise InputError(f"--{next(iter(changes))} applies only to {mnist.NAME}.")
    sweep = sweep_of(experiment.design, None, fresh, scheduler)
    code = train_sweep(sweep, scheduler)
    for run in sweep.runs():
        if score and code != 130 and run and run.progress().state == "finished":
            score(run)
    document = experiment.document(Results(sweep))
    if as_json:
        print_json(document)
        return code
    say(experiment.title)
    header, rows = experiment.table(document["rows"])
    print_table(header, [list(map(cell_text, row)) for row in rows])
    for line in document["findings"] + document["discrepancies"]:
        say(f"- {line}")
    return code
