"""A lab: settings on the left, and on the right the run that they describe, or the nearest stored one."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from pacviz.errors import InputError
from pacviz.runs.folder import RunFolder
from pacviz.runs.nearest import distance, nearest
from pacviz.runs.shelf import UserData
from pacviz.runs.store import Store, examples, is_example
from pacviz.settings import MODELS, Settings, make_settings
from pacviz.ui import links
from pacviz.ui.labels import run_label, run_title
from pacviz.ui.panel import show_panel
from pacviz.ui.server import workers
from pacviz.ui.text import show_error
from pacviz.ui.upload import upload_widgets, uploaded_data
from pacviz.ui.widgets import Form

_RECENT = 60


def show_lab(first_examples: dict[str, str]) -> None:
    """The lab of one or more models, each given with the example that it opens on."""
    models = list(first_examples)
    model = models[0]
    if len(models) > 1:
        if "model" not in st.session_state:
            st.session_state["model"] = _linked_model(models)
        # The address describes the other model's settings, which this one must not take for a link.
        model = st.sidebar.radio(
            "Model",
            models,
            format_func=lambda name: MODELS[name].label,
            key="model",
            horizontal=True,
            label_visibility="collapsed",
            on_change=st.query_params.clear,
        )
    _Lab(model, first_examples[model]).show()


def _linked_model(models: list[str]) -> str:
    """The model that the link names, or that of its run, or that of the visitor's latest run."""
    store, link = Store(), st.query_params
    named = [link.get("model")]
    with suppress(InputError):
        named.append(store.open(link.get("run", "")).launch.model)
    if not link:
        named += [run.launch.model for run in store.readable_runs(_RECENT)[0]]
    return next((name for name in named if name in models), models[0])


class _Lab:
    def __init__(self, model: str, example: str) -> None:
        self.model, self.example = model, example
        self.store, self.form = Store(), Form(MODELS[model])
        self.run_key = self.form.key("run")

    def show(self) -> None:
        own = [run for run in self.store.readable_runs(_RECENT)[0] if run.launch.model == self.model]
        if self.run_key not in st.session_state:
            self._arrive(own)
        chosen, faults = self._chosen(), st.session_state.pop("faults", [])
        stored = {run.id: run for run in (*own, *examples(), chosen) if run.launch.model == self.model}
        try:
            settings = self._settings()
            moved = distance(chosen, settings) > 0
        except InputError as error:
            settings, moved, faults = chosen.settings, False, [str(error)]
        with st.sidebar:
            self._sidebar(chosen, stored)
        with st.container():  # Always there, so that a message never moves the panel and remounts it.
            for fault in faults:
                show_error(fault)

        shown = chosen
        if moved and not chosen.progress().active:
            finished = [run for run in stored.values() if run.progress().state == "finished"]
            shown = nearest([chosen, *finished], settings)
        tag, title = "Example" if is_example(shown) else "Your run", run_title(shown)
        if distance(shown, settings) > 0 and not shown.progress().active:
            tag, title = "Preview", f"nearest stored run: {title}. Press Train for your settings."
        show_panel(shown, tag=tag, title=title, delta=settings.delta, on_retrain=self._retrain)
        if (
            link := {"model": self.model, "run": chosen.id, **links.to_link(settings)}
        ) != st.query_params.to_dict():
            st.query_params.from_dict(link)

    def _sidebar(self, chosen: RunFolder, stored: dict[str, RunFolder]) -> None:
        form = self.form
        st.caption("**Needs training**")
        form.widget("dataset")
        if "dataset" not in form.values():
            upload_widgets(None if chosen.settings.dataset else chosen.launch.data.name)
        form.widget("lam", "λ, as the training weight", form.kind.usual_lam)
        for names in (form.sliders(), ["n", "seed"]):
            for start in range(0, len(names), 2):
                for column, name in zip(st.columns(2), names[start : start + 2], strict=False):
                    with column:
                        form.widget(name)
        left, right = st.columns(2)
        left.button("Train", type="primary", width="stretch", on_click=self._train)
        right.button("Stop", width="stretch", disabled=not chosen.progress().active, on_click=self._stop)
        more = [*form.choices(), "steps"]
        with st.expander(", ".join(more).capitalize()):
            for name in more:
                form.widget(name)

        st.caption("**Answers at once**")
        form.widget("delta", "δ, the chance of being wrong", "0.05")
        labels = {run_id: run_label(run) for run_id, run in stored.items()}
        st.selectbox("Run", labels, format_func=labels.__getitem__, key=self.run_key, on_change=self._reopen)

    def _arrive(self, own: list[RunFolder]) -> None:
        """Open the link's run, or else the visitor's latest, or else the example."""
        link, faults = st.query_params.to_dict(), []
        link.pop("model", None)
        usable = (run for run in own if run.progress().state != "failed")
        run = next(usable, self.store.open(self.example))
        if "run" in link:
            try:
                linked = self.store.open(link.pop("run"))
                if linked.settings.model != self.model:
                    raise InputError(f"Run {linked.id} is of another model, the {linked.settings.label}.")
                run = linked
            except InputError as error:
                faults.append(f"Ignored in the link: {error}")
        settings, ignored = links.from_link(run.settings, link)
        self._choose(run, settings)
        st.session_state["faults"] = faults + ignored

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

    def _choose(self, run: RunFolder, settings: Settings | None = None) -> None:
        st.session_state[self.run_key] = run.id
        self.form.fill(settings or run.settings)

    def _reopen(self) -> None:
        self._choose(self._chosen())

    def _train(self) -> None:
        def submit() -> RunFolder:
            settings, chosen = self._settings(), self._chosen()
            data = None if settings.dataset else self._own_data(chosen)
            same_data = settings.dataset == chosen.settings.dataset and (
                data is None or data.reference.sha256 == chosen.launch.data.sha256
            )
            if (
                same_data
                and chosen.settings == settings
                and chosen.progress().active
                and not chosen.stop_requested
            ):
                return chosen  # A second click.
            # A λ that was picked on this certificate split stays picked when Train is pressed again.
            same_pick = same_data and (settings.lam, settings.seed) == (
                chosen.settings.lam,
                chosen.settings.seed,
            )
            return self.store.submit(settings, data, lam_was_picked=same_pick and chosen.plan.lam_was_picked)

        self._start(submit)

    def _own_data(self, chosen: RunFolder) -> UserData:
        if data := uploaded_data() or (None if chosen.settings.dataset else self.store.user_data(chosen)):
            return data
        raise InputError("There is no file to train on: upload a CSV file, or choose a dataset.")

    def _retrain(self, run_id: str, lam: float) -> None:
        self._start(lambda: self.store.retrain(self.store.open(run_id), lam, self._settings().delta))

    def _start(self, submit: Callable[[], RunFolder]) -> None:
        try:
            self._choose(submit())
            workers().wake()
        except InputError as error:
            st.session_state["faults"] = [str(error)]

    def _stop(self) -> None:
        with suppress(OSError):
            self._chosen().request_stop()
