"""One browser tab's lab, which shows either a stored run or a model that is being explored.

Everything on the page, and the page's URL, is computed from `Lab.state`.

To *explore* a model is to keep training it while a user moves its sliders.

A *lab* is the page on which a user trains and inspects one family of models. Its *panel* is the script
that draws the controls and charts in the browser.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pacviz.data.page_words import pointing_to_the_data_page
from pacviz.explore.pool import ExplorerPool
from pacviz.models.catalogue import FAMILIES
from pacviz.models.family import Family
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference
from pacviz.runs.home.labels import run_label, run_tag, run_title
from pacviz.runs.home.listing import examples, is_example, variants
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.lab import actions, links
from pacviz.ui.lab.controls import ControlLimits, describe_controls
from pacviz.ui.lab.exploration import Exploration
from pacviz.ui.lab.form import Form, own_data_id
from pacviz.ui.lab.hidden import Hidden
from pacviz.ui.panel.view import read_view
from pacviz.ui.server.downloads import NO_SAMPLES, OF_A_FRAME, sample_file
from pacviz.ui.widgets.address import read_hidden
from pacviz.ui.widgets.data_options import check_settled, trainable
from pacviz.util.errors import DivergedError, InputError
from pacviz.util.text import Json
from pacviz.views.panel.feed import FRONT_EXAMPLE, ViewOptions, hideable, last_bounds

_RECENT, _MOST_DAMAGED = 60, 3
_ROW_COUNTS = ("n", "fit_rows")


@dataclass(frozen=True)
class Page:
    """A page that shows one family's lab."""

    family: Family
    opens_latest: bool = True  # Whether it opens on the visitor's latest run, if there is one.

    @property
    def models(self) -> list[str]:
        return list(self.family.models)


PAGES = {name: Page(family) for name, family in FAMILIES.items()}
PAGES["start"] = Page(FAMILIES["gan"], opens_latest=False)


class Lab:
    """The state of one tab's lab.

    It shows `run`, or `exploration` if there is one; Back then returns to `run`.
    """

    def __init__(
        self,
        store: Store,
        page: Page,
        link: Mapping[str, str],
        pool: ExplorerPool,
        on_news: Callable[[], None],
    ) -> None:
        self.store, self.page, self._pool, self._on_news = store, page, pool, on_news
        self.exploration: Exploration | None = None
        self.shown = 0  # Counts the models that have been on show, so that the panel notices each new one.
        self._refused: dict[str, tuple[str, str]] = {}  # By setting: the bad text, and its error.
        self._own_data: UserData | None = None
        self._visible, self._delta_just_moved = True, False
        self._retrained: dict[str, RunFolder] = {}  # The runs with a picked λ, even if since deleted.
        hidden, faults = read_hidden(link, hideable(page.family))
        self._reload_lists()

        linked, run_faults = links.linked_run(store, link, page.models)
        self._show_run(linked or self._opening_run(link))
        form, form_faults = links.linked_form(store, link, self.form, page.models, hidden)
        self.view, view_faults = read_view(self.run, link)
        self.hidden = Hidden.of(hidden, self.view)
        self.faults = [*faults, *run_faults, *form_faults]
        try:
            self._show_form(form, explore="from" in link)
        except InputError as error:
            self.faults.append(str(error))
        if self.exploration:  # An explored model may have bounds and pictures that the run lacks.
            self.view |= {name: link[name] for name in ("bound", "scene", "axes") if name in link}
        else:
            self.faults += view_faults
        self._list_runs()

    def obey(self, order: Mapping[str, Any]) -> None:
        """Carry out an order from the panel. An error is added to `faults`, for the panel to show."""
        self.faults = [] if order.keys() & {"set", "open", "press"} else self.faults
        try:
            if order.get("press") != "train":  # Training does not read the shown run's folder.
                self._recover_if_run_deleted()
            if "visible" in order:
                self._visible = bool(order["visible"])
                if self.exploration:
                    self.exploration.seat.pause(not self._visible)
            self.view |= {"axes": order["axes"]} if "axes" in order else {}
            for name, text in order.get("set", {}).items():
                self._set(name, text)
            if "open" in order:
                self._open(self.store.open(order["open"]))
            if "press" in order:
                self._press(order["press"], order)
        except InputError as error:
            self.faults.append(str(error))
        if "set" not in order:
            self._reload_lists()
            self._list_runs()

    def close(self) -> None:
        """Stop exploring, and free the worker process to train another visitor's model."""
        if self.exploration:
            self.exploration.seat.leave()
        self.exploration = None

    def state(self) -> Json:
        """Return everything that the panel shows, in named parts, so that only changed parts need be sent."""
        run, exploration, limits = self.run, self.exploration, self.store.limits
        recipe, data = self._recipe, exploration.data if exploration else run.launch.data
        if not exploration:
            recipe = recipe.changed(delta=self.form.settings.delta)
        own = [each for each in (*self._offered, run.launch.data, data) if self._is_own(each)]
        space = exploration.start.space if exploration else run.plan.space
        choices = ControlLimits(
            self.page.models, own, data.same_at_any_seed, limits.max_n if limits else None, space
        )
        texts = {name: text for name, (text, _) in self._refused.items()}
        link = links.to_link(self.form, run, bool(exploration), self.hidden.names)
        faults = [*self.faults, *(fault for _, fault in self._refused.values())]
        return {
            "shown": self._heading(data) | {"number": self.shown, "delta": self.form.settings.delta},
            "view": {"of": self.shown, **self.view},
            "link": link | ({"best": "true"} if "best" in self.view else {}),
            "hidden": self.hidden.names,
            "servesFigures": not exploration,
            "controls": describe_controls(self.form, recipe, choices, texts),
            "runs": {"labels": self._labels, "damaged": self._damaged},
            "faults": [*map(pointing_to_the_data_page, dict.fromkeys(faults))],
            "lastBounds": self._last_bounds(),
            **(exploration.state(self.view.get("axes", ""), self._picks().candidates) if exploration else {}),
        }

    @property
    def _recipe(self) -> Recipe:
        """The recipe of the model on show. A stored run's recipe keeps its δ when the form's moves."""
        return (self.exploration or self.run).recipe

    def _picks(self) -> actions.Picks:
        best = self.run if "best" in self.view else None
        return actions.picks(self.form, self._recipe.lam, [*self._retrained.values()], best)

    def _set(self, name: str, text: str) -> None:
        """Set one control from its text.

        A refused text stays in its box, and does not block other controls.
        """
        try:
            try:
                self._change(self.form, name, text)
            except InputError:
                if name != "dataset":
                    raise
                form = self.form
                for count in _ROW_COUNTS:  # The new data may have fewer rows.
                    if count not in self.hidden.names:
                        form = form.with_value(count, "", self.hidden.names)
                self._change(form, name, text)
        except InputError as error:
            if name in ("model", "dataset"):
                self.faults.append(str(error))
            else:
                self._refused[name] = text, str(error)
        else:
            self._delta_just_moved = name == "delta"
            self._refused = {k: v for k, v in self._refused.items() if k != name and k in self.form.values}

    def _change(self, form: Form, name: str, text: str) -> None:
        form = form.with_value(name, text, pinned=self.hidden.names)
        if form.settings.model not in self.page.models:
            raise InputError(f"This lab has no model {text!r}; choose one from its menu of models.")
        self._show_form(form)

    def _show_form(self, form: Form, explore: bool = False, afresh: bool = False) -> None:
        """Show the model that the form describes: the stored run if it matches, or else an explored model.

        If the form is invalid, raise an InputError and leave the lab as it was.
        """
        if self.exploration and self.exploration.can_take(form) and not afresh:
            self.exploration.steer(form)
        elif self.exploration or explore or afresh or not form.describes(self.run):
            trained = () if afresh else (self.run, *examples(), *variants())
            new = Exploration(form, self._data(form), self._pool, self._on_news, self.store.limits, trained)
            new.seat.orders["paused"] = not self._visible
            new.steer(form)
            self.close()
            self.exploration, self.shown = new, self.shown + 1
        self.form = form

    def _show_run(self, run: RunFolder, as_best: bool = False) -> None:
        run.progress()  # This refuses a run that is deleted or damaged.
        form = Form.of(run)
        links.check_model(run, self.page.models)
        self.close()
        self.run, self.form, self.shown, self._refused = run, form, self.shown + 1, {}
        self.view = {"best": "true"} if as_best and run.launch.sweep else {}
        self._delta_just_moved = False
        self._retrained |= {run.id: run} if run.plan.lam_was_picked else {}

    def _open(self, run: RunFolder, as_best: bool = False) -> None:
        """Show a run from the Run box or the Back button, unless that would change a hidden control."""
        if (form := self.hidden.form_for(run, self.form)) is None:
            raise InputError(f"Run {run.id} differs in a setting that this page's link keeps fixed.")
        self._show_run(run, as_best)
        self.form, self.view = form, {**self.view, **self.hidden.view}

    def _show_new_run(self, run: RunFolder) -> None:
        """Show a run that has just been queued. The choices that do not apply to it stay set aside."""
        set_aside = self.form.set_aside
        self._show_run(run, as_best="best" in self.view)
        self.form = replace(self.form, set_aside=set_aside)

    def _press(self, button: str, order: Mapping[str, Any]) -> None:
        store, run, as_best = self.store, self.run, "best" in self.view
        if button == "reset":
            self._show_form(self.form.at_defaults(but=self.hidden.names), afresh=True)
            self._refused = {}
        elif button == "back":
            self._open(run, as_best)
        elif button == "train" and not self._refused:
            data = self._data(self.form)
            if self.exploration or not actions.is_training(store, run, self.form, data):
                self._show_new_run(actions.train(store, self.form, data, self._recipe, self._picks()))
        elif self.exploration or order.get("run") != run.id:
            return  # The press was for a run that is no longer on show.
        elif button == "retrain":
            self._show_new_run(store.retrain(run, order["lam"], self.form.settings.delta, as_best=as_best))
        elif button == "stop":
            store.stop(run)
        elif button == "resume" and not run.progress().active:
            store.resume(run)
            self.shown += 1

    def _recover_if_run_deleted(self) -> None:
        """Switch to exploring if the shown run has been deleted, and point the Back button at an example."""
        try:
            self.run.progress()
        except InputError as error:
            self.faults.append(str(error))
            self.run = links.example_on(
                self.page.family.example_dataset, [self.form.settings.model, *self.page.models]
            )
            self.view.pop("best", None)
            self._reload_lists()
            try:
                self._show_form(self.form, explore=True)
            except InputError:  # The run's data was deleted too.
                self._show_run(self.run)
            self._list_runs()

    def _opening_run(self, link: Mapping[str, str]) -> RunFolder:
        """Return the run that the lab opens on when its link names none."""
        if not self.page.opens_latest and links.suits_front_example(link):
            return self.store.open(FRONT_EXAMPLE)
        model = link.get("model")
        models = [model] if model and model in self.page.models else self.page.models
        own = (run for run in self._recent if run.launch.model in models and run.progress().state != "failed")
        latest = next(own, None) if self.page.opens_latest else None
        return latest or links.example_on(self.page.family.example_dataset, [*models, *self.page.models])

    def _reload_lists(self) -> None:
        """Read the visitor's runs and data again, since other tabs may have changed them."""
        recent, damaged = self.store.readable_runs(_RECENT)
        self._recent = [run for run in recent if run.launch.model in self.page.models]
        self._retrained |= {run.id: run for run in self._recent if run.plan.lam_was_picked}
        self._damaged, self._offered = damaged[:_MOST_DAMAGED], trainable(self.store)

    def _list_runs(self) -> None:
        """Fill the Run box with the runs that can be shown without changing a hidden control."""
        shipped = (run for run in examples() if run.launch.model in self.page.models)
        listed = {run.id: run for run in (*self._recent, *shipped, self.run)}.values()
        on_show = None if self.exploration else self.run.id
        self._labels = {
            run.id: self._label(run)
            for run in listed
            if run.id == on_show or self.hidden.allow(run, self.form)
        }

    def _label(self, run: RunFolder) -> str:
        return run_label(run, self.store.name(run), with_model=len(self.page.models) > 1)

    def _is_own(self, data: DataReference) -> bool:
        return data.id in (self.form.data_id, own_data_id(self.run)) or data in self._offered

    def _data(self, form: Form) -> UserData | None:
        """Return the visitor's data that the form names, or None for a named dataset.

        Data that this lab has loaded stays usable after it is withdrawn or its run is deleted.
        """
        if form.data_id is None:
            return None
        held = self._own_data.reference if self._own_data else None
        if self.store.data.offers(form.data_id):
            check_settled(self.store, offered := self.store.data.reference(form.data_id))
            if held != offered:  # The Data page can change a declaration, which leaves the id as it is.
                self._own_data = self.store.data.load(offered)
        elif held is None or held.id != form.data_id:
            of_the_run = form.has_data_of(self.run)
            self._own_data = (
                self.store.user_data(self.run) if of_the_run else self.store.data.find(form.data_id)
            )
        return self._own_data

    def _heading(self, data: DataReference) -> Json:
        run, owned = self.run, self.store.owns(self.run)
        if self.exploration:
            title = f"{self.form.settings.label} on {data.name}"
            heading = {"tag": "Exploring", "title": title, "from": run_title(run), "samples": NO_SAMPLES}
            back = f"Back to {'the example' if is_example(run) else 'the run'}"
            return heading | ({"back": back} if run.id in self._labels else {})
        file = sample_file(run)
        heading = {"tag": run_tag(run, "Your run" if owned else "Shared with you"), "title": run_title(run)}
        downloads = {"samples": file.about, "earlierSamples": OF_A_FRAME, "file": file.name}
        return heading | {"run": run.id, "owned": owned, **downloads}

    def _last_bounds(self) -> Json | None:
        """Return the stored run's final bounds at the new δ, if the visitor has just moved the slider of δ.

        The panel can then update its numbers at once. Return None at any other time.
        """
        if self._delta_just_moved and not self.exploration:
            with suppress(InputError, DivergedError):
                return last_bounds(
                    self.run, ViewOptions(self.form.settings.delta, as_best="best" in self.view)
                )
        return None
