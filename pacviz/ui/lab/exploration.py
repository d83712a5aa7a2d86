"""A lab's view of a model that keeps training while the user moves its sliders.

When a setting changes, the bound's terms are recomputed at once from the last measurement.

A *recipe* is a run's settings with every default filled in. *Evidence* is the measurements and facts from
which a model's bounds are computed. *Live* settings are those that may change during training, such as λ.
To *explore* a model is to keep training it while a user moves its sliders. A *lab* is the page on which a
user trains and inspects one family of models. Its *panel* is the script that draws the controls and charts
in the browser.
"""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, cast

from pacviz.bounds import certificate
from pacviz.bounds.certificate import Evidence
from pacviz.data.checks import Checks
from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.kinds import Synthetic
from pacviz.data.page_words import pointing_to_the_data_page
from pacviz.data.signs import Signs
from pacviz.data.splits import Splits, check_n
from pacviz.distances.evidence import build_evidence
from pacviz.explore.forecast import costs_at_n
from pacviz.explore.pool import ExplorerPool, Seat
from pacviz.explore.start import Start, fixed_values
from pacviz.explore.wire import Message
from pacviz.models.catalogue import Settings
from pacviz.models.plan import make_plan
from pacviz.models.recipe import Recipe, make_recipe
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder, shown_rows
from pacviz.runs.disk.record import DataReference
from pacviz.runs.home.limits import Limits
from pacviz.runs.home.listing import is_example
from pacviz.runs.home.sources import packaged, reference_of, splits_of
from pacviz.runs.home.user_data import UserData
from pacviz.ui.lab.form import Form
from pacviz.ui.panel.view import read_columns
from pacviz.util.errors import DivergedError
from pacviz.util.text import Json
from pacviz.views import captions
from pacviz.views.panel import breakdown
from pacviz.views.panel.dimension import dimension_scenes
from pacviz.views.panel.images import ImageScenes
from pacviz.views.panel.scene import Scenes
from pacviz.views.panel.standing import standing

_BECAUSE = "you are exploring"
_preparing = threading.Lock()


class Exploration:
    """A model that a lab explores. No worker starts on it before the first call of `steer`.

    `on_news` is called from another thread whenever a measurement arrives. The model starts from the weights
    of one of the `trained` runs, if one has the same data and networks.
    """

    def __init__(
        self,
        form: Form,
        data: UserData | None,
        pool: ExplorerPool,
        on_news: Callable[[], None],
        limits: Limits | None = None,
        trained: Iterable[RunFolder] = (),
    ) -> None:
        settings = form.settings.model_copy(update={"n": None})
        data = data or packaged(settings)
        splits = _splits(settings, data)
        start = Start.from_seed(settings, splits)
        if limits:  # The limits on the steps and on n apply only to runs.
            limits.check_size(make_recipe(settings.model_copy(update={"steps": 2}), splits).changed(n=2))
        self.data, self.recipe, self._shape = reference_of(settings, data), start.recipe, _shape(form)
        self.start = start.with_weights_of(*(run for run in trained if _same(run.launch.data, self.data)))
        self._usual_n, self._rows = (
            start.recipe.n,
            sum(map(len, (splits.fit, splits.certificate, splits.test))),
        )
        self._plan = make_plan(start.recipe, self.start.splits)
        self._shown_rows = shown_rows(self.start.splits)
        self._news: Message | None = None
        self._measured: Message | None = None  # The last message, unless that was an error.
        self._drawn: tuple[object, object, Json] = (None, None, {})
        self._scenes: tuple[object, Scenes | ImageScenes | None, list[Json]] = (None, None, [])

        def take_news(news: Message) -> None:
            self._news, self._measured = news, news if news.arrays else None
            on_news()

        self.seat = Seat(pool, self.start, take_news)

    def can_take(self, form: Form) -> bool:
        """Return whether this model can take the form's settings without being built anew."""
        return _shape(form) == self._shape

    def steer(self, form: Form) -> None:
        """Send the model those of the form's settings that can change during training.

        If a value is invalid, raise an InputError and leave the model as it was.
        """
        settings, n = form.settings, form.settings.n or self._usual_n
        if self.data.same_at_any_seed:
            check_n(n, self._usual_n, self._rows)
        space, typed = self.start.space, dict(settings)
        usual = {"n": n, "lam": settings.default_lam(n, space), **settings.default_sizes(space)}
        values = {
            name: usual[name] if typed[name] is None else typed[name] for name in self.recipe.live_values
        }
        recipe = self.recipe.changed(**values)
        _ = recipe.lam  # Refuses a multiple of n that is too large.
        if values != self.seat.orders.get("values"):
            self.seat.steer(values)
        self.recipe = recipe

    def state(self, axes: str, candidates: int = 1) -> Json:
        """Return the parts of the panel's state that describe the explored model, all from the same
        measurement.

        Each bound is a forecast of what Train would certify, so it has all of a run's terms. `candidates` is
        the number of runs among which that run would share δ.
        """
        recipe, news, measured, space = self.recipe, self._news, self._measured, self.start.space
        evidence = self._evidence(recipe, measured, candidates)
        theorems = recipe.settings.theorems()
        unmet = {t.id: reason for t in theorems if (reason := t.unmet(evidence.measured))}
        met = [theorem for theorem in theorems if theorem.id not in unmet]
        bounds = {}
        for theorem in met:
            over_grid = breakdown.over_grid if measured else breakdown.formula_terms
            with suppress(DivergedError):  # The bound overflows at this λ or δ.
                bounds[theorem.id] = over_grid(theorem, evidence, recipe.settings.delta)
        activity, stands = self._activity(news), None
        if measured:
            is_trained = activity["state"] == "settled"
            stands = standing(evidence, recipe.settings.delta, recipe, space.dimension, is_trained)
        scenes, picture = self._pictures(axes, measured)
        plan = self._plan.model_copy(update={"n": recipe.n, "lam": recipe.lam})
        return {
            "head": {
                "opensOn": report.headline_among(met, recipe.settings).id,
                "columns": space.columns,
                "bounds": [
                    breakdown.describe(t.id, evidence.lam_scale != 1, self.start.outside is not None)
                    | {"unmet": unmet.get(t.id)}
                    for t in theorems
                ],
                "units": space.units if self.data.sha256 else "",
                "notes": [*map(pointing_to_the_data_page, self.data.notes)],
            },
            "about": f"An explored model, not a run. {captions.of_recipe(recipe, self.data, steps=None)}",
            "scenes": scenes,
            "charts": dimension_scenes(plan, met, recipe.settings),
            "assumptions": {t.id: [*map(vars, certificate.assumptions(t, evidence))] for t in met},
            "terms": {"bounds": bounds, "lam": recipe.lam * recipe.settings.lam_scale},
            "picture": picture,
            "standing": stands,
            "activity": activity,
        }

    def _evidence(self, recipe: Recipe, news: Message | None, candidates: int) -> Evidence:
        """Return the evidence at the recipe's settings, from the last measurement.

        Before the first measurement it holds placeholders, and no term that depends on them is shown.
        """
        settings = recipe.settings
        made_up: dict[str, Any] = dict.fromkeys(recipe.measures, 0.5)
        made_up |= {"loss_shortfall": [[0.0, 1.0]], "copies": 1.0}
        measured = dict(news.about["measured"]) if news else made_up
        measured = settings.family.estimate_at(recipe, measured, len(self.start.splits.certificate))
        space = self.start.space
        measured |= costs_at_n(measured, recipe.n, space)
        return build_evidence(
            measured,
            {"n": recipe.n, "outside": self.start.outside, **space.facts(), **settings.facts(space)},
            # A doubt makes every bound an estimate, and leaves it the allowance that a run would pay.
            [Checks(doubt=_BECAUSE), Checks.of_signs(self.data.signs or Signs(), self.data)],
            candidates=candidates,
            lam=recipe.lam,
            lam_scale=settings.lam_scale,
        )

    def _pictures(self, axes: str, news: Message | None) -> tuple[list[Json], Json | None]:
        """Return the figures of the lab's pictures, and the newest points to draw in them.

        The points come from `news`, the model's last measurement, and are None before the first one. Both
        results are cached.
        """
        arrays: Mapping[str, Any] = news.arrays if news else {}
        wanted, scenes, figures = self._scenes
        space, rows = self.start.space, self._shown_rows
        if self.recipe.settings.trains_on_n_rows and not space.is_image:
            rows = rows[: self.recipe.n]  # Show only the rows that train it, so that memorising can be seen.
        key = axes, bool(arrays), len(rows)
        if scenes is None or wanted != key:
            scenes = (
                ImageScenes(rows) if space.is_image else Scenes(self._plan, rows, read_columns(space, axes))
            )
            self._scenes = key, scenes, (figures := scenes.figures(arrays))
        if news is None:
            return figures, None
        if self._drawn[0] is not news or self._drawn[1] is not scenes:
            about = {name: news.about[name] for name in ("step", "move")}
            self._drawn = news, scenes, about | {"scene": scenes.patches(arrays)}
        return figures, self._drawn[2]

    def _activity(self, news: Message | None) -> Json:
        """Return the status that the panel shows: learning, settled, waiting or failed."""
        move, seat = self.seat.orders["move"], self.seat
        about = news.about if news and news.about["move"] == move else {}
        state = "learning"
        text = "Learning the prior" if news and news.about.get("stage") == "prior" else "Learning"
        if about.get("fault"):
            state, text = "failed", about["fault"]
        elif about.get("settled"):
            state, text = "settled", "Settled"
        elif seat.worker is None and not seat.resting:
            state, text = (
                "waiting",
                "The picture waits: this server is training as many models as it can just now.",
            )
        elif not self._measured:
            state, text = (
                "waiting",
                "The model is starting. The terms that need no measurement already follow the sliders.",
            )
        elif self.start.space.is_image:
            text += ": on images this takes a while"
        return {"state": state, "text": text, "move": move}


def rehearse(run: RunFolder, pool: ExplorerPool) -> None:
    """Have an example on a synthetic dataset pictured once, unseen, before anyone moves one of its sliders.

    This fills the caches of the server and the worker, which is most of the work of a first picture.
    """
    if not is_example(run) or not isinstance(DATASETS[str(run.settings.dataset)], Synthetic):
        return
    with _preparing:
        if run.id in pool.rehearsed:
            return
        pool.rehearsed.add(run.id)
    form = Form.of(run)
    (unseen := Exploration(form, None, pool, lambda: None, trained=[run])).state(axes="")
    pool.rehearse(unseen.start)


def _splits(settings: Settings, data: UserData | None) -> Splits:
    """Return the splits at the data's usual n. A small synthetic dataset is drawn once for a whole class."""
    if data or settings.fit_rows or not isinstance(DATASETS[str(settings.dataset)], Synthetic):
        return splits_of(settings, data)
    with _preparing:  # Or tabs that begin together would all miss the cache.
        return _usual_splits(str(settings.dataset), settings.seed)


@lru_cache(maxsize=4)
def _usual_splits(dataset: str, seed: int) -> Splits:
    return cast(Synthetic, DATASETS[dataset]).splits(None, seed)


def _same(one: DataReference, other: DataReference) -> bool:
    return (one.id, one.images_sha256) == (other.id, other.images_sha256)


def _shape(form: Form) -> tuple[object, ...]:
    return form.settings.model, form.data_id, fixed_values(form.settings)
