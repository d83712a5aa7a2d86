"""What the Sweeps page holds in its address, and the form that starts a sweep."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, Literal, Self, get_args

import streamlit as st
from pydantic import BaseModel, ValidationInfo, create_model, model_validator

from pacviz.models.catalogue import MODELS, Settings, WganSettings
from pacviz.runs.home.store import Store
from pacviz.runs.papers.catalogue import EXPERIMENTS, find_experiment
from pacviz.runs.sweeps.design import Design, make_design, readings
from pacviz.ui.widgets.address import LINKED, Address, bind_widget, ignored_in_link
from pacviz.ui.widgets.data_options import check_settled, data_id, data_options, trainable
from pacviz.ui.widgets.text import escape_markdown, show_error
from pacviz.util.errors import InputError
from pacviz.util.fields import deciding_settings

_SETTINGS = list(dict.fromkeys(name for kind in MODELS.values() for name in kind.model_fields))
_OPENS_ON = WganSettings
_USUAL_DATASET = _OPENS_ON.family.suggested_sweep["dataset"]


class _FixedFields(BaseModel, frozen=True):
    """The fields of the Sweeps page's URL that are the same for every model.

    The subclass `SweepsView` adds a text field for each setting of the models. `data` is the id of the user's
    own data. When `data` is set, the setting `dataset` is ignored.
    """

    tab: Literal["sweep", "papers"] = "sweep"
    sweep: str = ""
    bound: str = ""
    paper: str = next(iter(EXPERIMENTS))
    model: str = _OPENS_ON.model
    data: str = ""

    def texts(self) -> dict[str, str]:
        """Return the text in each setting's box, for the settings that apply to the chosen model and data."""
        kind, entered = MODELS[self.model], dict(self) | ({"dataset": ""} if self.data else {})

        def applies(name: str) -> bool:
            named = (*kind.hint(name, "when"), *kind.hint(name, "unless"))
            others = [other for other in named if other in kind.model_fields]
            lists = (map(str.strip, entered[other].split(",")) for other in others)
            return any(kind.applies(name, dict(zip(others, each, strict=True))) for each in product(*lists))

        return {name: entered[name] for name in kind.model_fields if applies(name)}

    @model_validator(mode="after")
    def _makes_a_sweep(self, info: ValidationInfo) -> Self:
        if info.context == LINKED:  # Only a link is refused. A typed list stays in its box to be corrected.
            find_experiment(self.paper)
            make_design(self.model, self.texts() if self.model in MODELS else {})
        return self


_TEXTS: dict[str, Any] = dict.fromkeys(_SETTINGS, (str, "")) | {"dataset": (str, _USUAL_DATASET)}
SweepsView = create_model("SweepsView", __base__=_FixedFields, **_TEXTS)
SweepsAddress = Address[_FixedFields]


def form_of(design: Design) -> dict[str, str]:
    """Return the text to put in each of the form's boxes in order to repeat this sweep."""
    texts = {name: ", ".join(design.values.get(name, ())) for name in _SETTINGS}
    return {"model": design.model, "data": design.data.id if design.data else "", **texts}


def _parts(text: str) -> list[str]:
    return [*filter(None, map(str.strip, text.split(",")))]


def _usual(kind: type[Settings], name: str, texts: Mapping[str, str]) -> str:
    """Return a setting's default value as text, given the `texts` of the form.

    If the default differs among the sweep's runs, or depends on the data, return the word "default".
    """
    lists = {other: parts for other in deciding_settings(kind) if (parts := _parts(texts.get(other, "")))}
    chosen = [dict(zip(lists, each, strict=True)) for each in product(*lists.values())]
    forms = [kind.model_construct(None, **each, **kind.defaults_with(each)) for each in chosen]
    usual, *others = {form.usual_lam if name == "lam" else getattr(form, name) for form in forms}
    return "default" if usual is None or others else str(usual)


def show_form(address: SweepsAddress, store: Store, start: Callable[[], None]) -> None:
    """Show the form for a new sweep. Its Train button calls `start`."""
    try:
        if address.values.data:
            check_settled(store, store.data.reference(address.values.data))
    except InputError as error:
        address.report(ignored_in_link(error))
        address.set(data="", dataset=dict(address.values)["dataset"] or _USUAL_DATASET)
    view, kind = address.values, MODELS[address.values.model]
    texts = view.texts()

    def change_model(model: str) -> None:
        suggested = dict(MODELS[model].family.suggested_sweep)
        address.move(model=model, **dict.fromkeys(_SETTINGS, "") | suggested)

    def change_data(option: str) -> None:
        own = data_id(option)
        address.set(data=own or "", dataset="" if own else option)

    def box(name: str) -> None:
        field = kind.model_fields[name]
        if address.shows(name):
            usual = _usual(kind, name, texts)
            st.text_input(str(field.title), help=field.description, placeholder=usual, **address.bind(name))

    def pills(name: str) -> None:
        """Show a setting's few values as buttons, of which one or several can be chosen."""
        field, chosen = kind.model_fields[name], _parts(texts[name])
        bound = bind_widget(f"sweeps-pills-{name}", chosen, lambda new: address.set(**{name: ", ".join(new)}))
        options = get_args(field.annotation)
        label = str(field.title) if chosen else f"{field.title}: {field.default} by default"
        st.pills(label, options, selection_mode="multi", help=field.description, **bound)

    st.caption("**A new sweep.** Put commas between values.")
    models = {name: each.label for name, each in MODELS.items()}
    address.choice(
        st.radio, "Model", "model", models, change_model, horizontal=True, label_visibility="collapsed"
    )
    if address.shows("dataset") and address.shows("data"):
        options = data_options(trainable(store))
        chosen = next((option for option in options if data_id(option) == view.data), texts["dataset"])
        options.setdefault(chosen, chosen)  # Several named datasets, from a link or a command.
        bound = bind_widget("sweeps-dataset", chosen, change_data)
        st.selectbox("Dataset", options, format_func=options.__getitem__, **bound)
    deciding = [name for name in deciding_settings(kind) if name != "dataset" and name in texts]
    for name in filter(address.shows, deciding):
        pills(name)
    main = [name for name in texts if name in ("lam", "seed") or kind.hint(name, "stops")]
    for name in sorted(main, key=lambda name: name == "seed"):
        box(name)
    more = [name for name in texts if name not in (*main, *deciding, "dataset") and address.shows(name)]
    titles = ", ".join(str(kind.model_fields[name].title) for name in more)
    with st.expander(titles) if more else st.container():
        for name in more:
            box(name)
    with st.container():
        for line in readings(kind, texts):
            st.info(escape_markdown(line))
    try:
        size = len(make_design(view.model, texts).cells)
    except InputError as error:
        show_error(str(error))
        return
    if address.shows("train"):
        label = f"Train {size} runs" if size > 1 else f"Train {size} run"
        st.button(label, type="primary", width="stretch", on_click=start)
