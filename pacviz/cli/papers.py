"""`pacviz reproduce`, which repeats the papers' experiments, and `pacviz fid`, their score for images."""

from collections.abc import Callable, Mapping
from typing import Annotated

import typer

from pacviz.cli.common.options import Json, flags, given_flags, with_flags
from pacviz.cli.common.output import print_json, print_table, say
from pacviz.cli.runs import RunId
from pacviz.cli.sweep import Fresh, Scheduler, find_or_create_sweep, train_sweep
from pacviz.models.catalogue import MODELS, validated
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import Score, Scoring
from pacviz.runs.home.store import Store
from pacviz.runs.papers import mnist
from pacviz.runs.papers.catalogue import EXPERIMENTS, find_experiment
from pacviz.runs.sweeps.results import Results
from pacviz.util.errors import InputError
from pacviz.util.progress import progress


@with_flags(flags(MODELS["wgan"], mnist.CHANGEABLE, defaults=False) + flags(Scoring))
def reproduce(
    name: Annotated[str, typer.Argument(metavar="EXPERIMENT", help=f"One of {', '.join(EXPERIMENTS)}.")],
    scheduler: Scheduler = None,
    fresh: Fresh = False,
    as_json: Json = False,
    **values: str | None,
) -> int:
    """Repeat one of the papers' experiments.

    Our results are printed beside the published ones. Run the same command again to resume. Only gan-mnist
    takes settings: it defaults to the dataset mnist, the preset paper and the device auto. With --features
    none, gan-mnist trains and certifies but computes no FID.
    """
    experiment, changes, score = find_experiment(name), given_flags(values), None
    if name == mnist.NAME:
        scoring = {key: changes.pop(key) for key in Scoring.model_fields if key in changes}
        experiment = mnist.experiment(changes)
        if scoring.get("features") != "none":
            score = make_scorer(scoring, Store().check(experiment.design.cells[0], None)[2])
    elif changes:
        raise InputError(f"--{next(iter(changes))} applies only to the experiment {mnist.NAME}.")
    sweep = find_or_create_sweep(experiment.design, None, fresh, scheduler)
    code = train_sweep(sweep, scheduler)
    for run in sweep.runs():
        if score and code != 130 and run and run.progress().state == "finished":
            score(run)
    document = experiment.document(Results(sweep))
    if as_json:
        print_json(document)
        return code
    say(experiment.title)
    print_table(experiment.table(document["rows"]))
    for line in document["findings"] + document["discrepancies"]:
        say(f"- {line}")
    return code


def make_scorer(values: Mapping[str, str], recipe: Recipe) -> Callable[[RunFolder], Score]:
    """Return a function that computes a run's FID. Bad options are refused now, before any run trains."""
    scoring = validated(Scoring, values)
    if not recipe.settings.on_images:
        raise InputError("FID is for runs on images; choose a dataset of images, such as mnist.")
    if scoring.samples > recipe.fit_rows:
        raise InputError(
            f"The FID's number of samples can be at most {recipe.fit_rows:,}, the number of training "
            f"images, not {scoring.samples:,}; lower --samples."
        )
    from pacviz.runs.fid import Scorer

    loaded = Scorer(scoring)

    def score(run: RunFolder) -> Score:
        with progress(scoring.samples, keep=True) as show:
            show("features", 0)
            return loaded.score(Store(), run, lambda done: show("features", done))

    return score


@with_flags(flags(Scoring))
def fid(run: RunId, as_json: Json = False, **values: str | None) -> None:
    """Score a run on images by Fréchet inception distance (FID).

    This command needs the extra pacviz[fid].
    """
    folder = Store().open(run)
    score = make_scorer(given_flags(values), folder.recipe)(folder)
    if as_json:
        print_json({"run": folder.id, "name": score.name, **score.model_dump()})
    else:
        say(f"{score.name}: {score.value:.2f}, on {score.samples:,} samples, with {score.features}")
