"""A lab: settings on the left, and on the right the run that they describe, or the nearest stored one."""

import threading
from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from pacviz.data.download import downloads_shown
from pacviz.errors import InputError
from pacviz.runs.folder import RunFolder
from pacviz.runs.nearest import distance, nearest
from pacviz.runs.origin import origin
from pacviz.runs.record import DataReference
from pacviz.runs.resume import why_not_resumable
from pacviz.runs.store import examples, is_example
from pacviz.settings import MODELS, Settings, make_settings
from pacviz.ui import links, panel_view
from pacviz.ui.address import HIDE, ignored, read_hidden, unless_hidden, write_address
from pacviz.ui.downloads import download_bar
from pacviz.ui.labels import run_label, run_title
from pacviz.ui.panel import set_view, show_panel
from pacviz.ui.samples import samples_button
from pacviz.ui.text import show_error
from pacviz.ui.visitor import current_store
from pacviz.ui.widgets import Form
from pacviz.ui.workers import workers

_RECENT = 60
_NOT_SETTINGS = {"model", "run", "data", HIDE, *panel_view.KEYS}


def show_lab(first_examples: dict[str, str]) -> None:
    """The lab of one or more models, each given with the example that it opens on."""
    models = list(first_examples)
    model = models[0]
    controls = dict.fromkeys(name for kind in models for name in MODELS[kind].model_fields)
    hidden, faults = read_hidden(
        st.query_params, ["model", *controls, "train", "run", "samples", *panel_view.CONTROLS]
    )
    if st.query_params.get("model", model) not in models:
        faults.append(ignored(f"This lab has no model {st.query_params['model']!r}."))
    if len(models) > 1:
        if "model" not in st.session_state:
            st.session_state["model"] = _linked_model(models)
        with st.sidebar, unless_hidden("model", hidden):
            model = st.radio(
                "Model",
                models,
                format_func=lambda name: MODELS[name].label,
                key="model",
                horizontal=True,
                label_visibility="collapsed",
                # The address describes the other model's settings, which this one must not take for a link.
                on_change=lambda: st.query_params.from_dict({HIDE: ",".join(hidden)} if hidden else {}),
            )
    _Lab(model, first_examples[model], hidden).show(faults)


def _linked_model(models: list[str]) -> str:
    """The model that the link names, or that of its run, or that of the visitor's latest run."""
    store, link = current_store(), st.query_params
    named = [link.get("model")]
    with suppress(InputError):
        named.append(store.open(link.get("run", "")).launch.model)
    if not link:
        named += [run.launch.model for run in store.readable_runs(_RECENT)[0]]
    return next((name for name in named if name in models), models[0])


class _Lab:
    def __init__(self, model: str, example: str, hidden: list[str]) -> None:
        self.model, self.example, self.hidden = model, example, hidden
        self.store, self.form = current_store(), Form(MODELS[model])
        self.run_key = self.form.key("run")

    def show(self, faults: list[str]) -> None:
        own = [run for run in self.store.readable_runs(_RECENT)[0] if run.launch.model == self.model]
        if self.run_key not in st.session_state:
            self._arrive(own, faults)
        self._open_started()
        chosen, faults = self._chosen(), st.session_state.pop("faults", [])
        stored = {run.id: run for run in (*own, *examples(), chosen) if run.launch.model == self.model}
        data = self._data_on_offer(chosen)
        try:
            settings, data_id = self._settings(), self.form.data_id
            moved = distance(chosen, settings, data_id) > 0
        except InputError as error:
            settings, data_id, moved, faults = chosen.settings, chosen.launch.data.id, False, [str(error)]
        with st.sidebar:
            self._sidebar(chosen, stored, data)
        if chosen.id in (run.id for run in self._starts()[1]):  # Only now has the browser been told.
            self._starts()[1].clear()
        with st.container():  # Always there, so that a message never moves the panel and remounts it.
            for fault in faults:
                show_error(fault)

        shown = chosen
        if moved and not chosen.progress().active:
            finished = [run for run in stored.values() if run.progress().state == "finished"]
            shown = nearest([chosen, *finished], settings, data_id)
        tag = "Example" if is_example(shown) else "Your run" if self.store.owns(shown) else "Shared with you"
        title = run_title(shown)
        if imported := origin(shown):
            tag = imported.text.capitalize()
        if distance(shown, settings, data_id) > 0 and not shown.progress().active:
            tag, title = "Preview", f"nearest stored run: {title}. Press Train for your settings."
        view = show_panel(
            shown, tag=tag, title=title, delta=settings.delta, hidden=self.hidden, on_retrain=self._retrain
        )
        own_data = {} if settings.dataset else {"data": str(data_id)}
        link = {"model": self.model, "run": shown.id, **own_data, **links.to_link(settings), **view}
        write_address(link, self.hidden)

    def _sidebar(self, chosen: RunFolder, stored: dict[str, RunFolder], data: list[DataReference]) -> None:
        form, hidden = self.form, self.hidden

        def widget(name: str, *words: str) -> None:
            with unless_hidden(name, hidden):
                form.widget(name, *words)

        st.caption("**Needs training**")
        with unless_hidden("dataset", hidden):
            form.data_widget(data)
        widget("lam", "λ, as the training weight", form.kind.usual_lam)
        for names in (form.sliders(), ["n", "seed"]):
            for start in range(0, len(names), 2):
                for column, name in zip(st.columns(2), names[start : start + 2], strict=False):
                    with column:
                        widget(name)
        with unless_hidden("train", hidden):
            left, right = st.columns(2)
            left.button("Train", type="primary", width="stretch", on_click=self._train)
            can_stop = chosen.progress().active and self.store.owns(chosen)
            if self.store.owns(chosen) and why_not_resumable(chosen) is None:
                about = "Go on from where this run broke off."
                right.button("Resume", width="stretch", help=about, on_click=self._resume)
            else:
                right.button("Stop", width="stretch", disabled=not can_stop, on_click=self._stop)
        more = [*form.choices(), "steps"]
        shown = [name for name in more if name not in hidden]
        with unless_hidden("more", [] if shown else ["more"]), st.expander(", ".join(shown).capitalize()):
            for name in more:
                widget(name)

        st.caption("**Answers at once**")
        widget("delta", "δ, the chance of being wrong", "0.05")
        labels = {run_id: run_label(run, self.store.name(run)) for run_id, run in stored.items()}
        with unless_hidden("run", hidden):
            st.selectbox(
                "Run", labels, format_func=labels.__getitem__, key=self.run_key, on_change=self._reopen
            )
        with unless_hidden("samples", hidden):
            samples_button(chosen, "samples")

    def _data_on_offer(self, chosen: RunFolder) -> list[DataReference]:
        """The visitor's data, and that of the run on show. A choice that has been withdrawn gives way."""
        data = [*self.store.shelf.offered(), *([] if chosen.settings.dataset else [chosen.launch.data])]
        if self.form.data_id not in (None, *(reference.id for reference in data)):
            self._choose(chosen)
        return data

    def _arrive(self, own: list[RunFolder], faults: list[str]) -> None:
        """Open the link's run, or else the visitor's latest, or else the example."""
        link = st.query_params.to_dict()
        usable = (run for run in own if run.progress().state != "failed")
        run = next(usable, self.store.open(self.example))
        if "run" in link:
            try:
                linked = self.store.open(link["run"])
                if linked.settings.model != self.model:
                    raise InputError(f"Run {linked.id} is of another model, the {linked.settings.label}.")
                run = linked
            except InputError as error:
                faults.append(ignored(error))
        values = {name: text for name, text in link.items() if name not in _NOT_SETTINGS}
        if not values.get("dataset"):
            values.pop("dataset", None)
        data_id = run.launch.data.id
        if wanted := link.get("data"):
            if wanted == run.launch.data.id or self.store.shelf.offers(wanted):
                data_id, values["dataset"] = wanted, ""
            else:
                faults.append(ignored(f"You have loaded no data {wanted!r}; load it on the Data page."))
        settings, refused = links.from_link(run.settings, values)
        st.session_state[self.run_key] = run.id
        self.form.fill(settings, data_id)
        st.session_state["faults"] = faults + refused + set_view(run, link)

    def _settings(self) -> Settings:
        return make_settings(self.model, self.form.values())

    def _chosen(self) -> RunFolder:
        try:
            run = self.store.open(st.session_state[self.run_key])
            _ = run.settings, run.progress()
        except InputError as error:
            st.session_state["faults"] = [str(error)]
            self._choose(run := self.store.open(self.example))
        return run

    def _choose(self, run: RunFolder) -> None:
        st.session_state[self.run_key] = run.id
        self.form.fill(run.settings, run.launch.data.id)

    def _reopen(self) -> None:
        self._choose(self._chosen())

    def _train(self) -> None:
        self._start(self._submit)

    def _submit(self) -> RunFolder:
        settings, chosen, data_id = self._settings(), self._chosen(), self.form.data_id
        before = chosen.settings
        same_data = settings.dataset == before.dataset and data_id in (None, chosen.launch.data.id)
        in_hand = self.store.owns(chosen) and chosen.progress().active and not chosen.stop_requested
        if same_data and before == settings and in_hand:
            return chosen  # A second click.
        data = None
        if data_id:
            shelf = self.store.shelf
            data = shelf.find(data_id) if shelf.offers(data_id) else self.store.user_data(chosen)
        # What was picked on this certificate split, a λ or a run of a sweep, stays picked when trained again.
        is_table = settings.on_images or (
            chosen.launch.data.sha256 and chosen.launch.data.kind == "table"
        )  # Split alike at any seed.
        if same_data and settings.lam == before.lam and (is_table or settings.seed == before.seed):
            return self.store.submit(settings, data, chosen.plan.lam_was_picked, chosen.launch.sweep)
        return self.store.submit(settings, data)

    def _retrain(self, run_id: str, lam: float) -> None:
        self._start(lambda: self.store.retrain(self.store.open(run_id), lam, self._settings().delta))

    def _resume(self) -> None:
        def resume() -> RunFolder:
            if not (run := self._chosen()).progress().active:  # Or else this is a second click.
                self.store.resume(run)
            return run

        self._start(resume)

    def _start(self, submit: Callable[[], RunFolder]) -> None:
        starting, started = self._starts()
        try:
            with starting, downloads_shown(download_bar):
                started.append(submit())
            workers().wake()
            self._open_started()
        except InputError as error:
            st.session_state["faults"] = [str(error)]

    def _starts(self) -> tuple[threading.Lock, list[RunFolder]]:
        """A rerun can overtake a button's callback and cut it off from the session. Both still see these."""
        starting, started = st.session_state.setdefault(self.form.key("starts"), (threading.Lock(), []))
        return starting, started

    def _open_started(self) -> None:
        starting, started = self._starts()
        with starting:  # Waits for a callback that this rerun has overtaken.
            pass
        if started:
            self._choose(run := started[-1])
            if run.launch.sweep and "best" in st.query_params:
                set_view(run, {"best": st.query_params["best"]})

    def _stop(self) -> None:
        try:
            self.store.stop(self._chosen())
        except InputError as error:
            st.session_state["faults"] = [str(error)]
