"""`pacviz fid`."""

from collections.abc import Callable, Mapping

from pacviz.cli.common.options import Json, flags, given, with_flags
from pacviz.cli.common.output import print_json, progress_bar, say
from pacviz.cli.runs import RunId
from pacviz.models.catalogue import validated
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.scores import Score, Scoring
from pacviz.runs.home.store import Store
from pacviz.util.errors import InputError


def scorer(values: Mapping[str, str], recipe: Recipe) -> Callable[[RunFolder], Score]:
    """A function that scores runs of this recipe. Bad options are refused now, before any run trains."""
    scoring = validated(Scoring, values)
    if not recipe.settings.on_images:
        raise InputError("FID is for runs on images.")
    if scoring.samples > recipe.fit_rows:
        raise InputError(
            f"samples can be at most {recipe.fit_rows:,}, the fit images, not {scoring.samples:,}."
        )
    from pacviz.runs.fid import Scorer

    loaded = Scorer(scoring)

    def score(run: RunFolder) -> Score:
        with progress_bar() as bar:
            task = bar.add_task("features", total=scoring.samples)
            return loaded.score(Store(), run, lambda done: bar.update(task, completed=done))

    return score


@with_flags(flags(Scoring))
def fid(run: RunId, as_json: Json = False, **values: str | None) -> None:
    """Score a run on images by FID. It needs the extra `fid`."""
    folder = Store().open(run)
    score = scorer(given(values), folder.recipe)(folder)
    if as_json:
        print_json({"run": folder.id, "name": score.name, **score.model_dump()})
    else:
        say(f"{score.name}: {score.value:.2f}, on {score.samples:,} samples, with {score.features}")
