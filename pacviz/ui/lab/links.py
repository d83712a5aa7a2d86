"""Reading and writing a lab's address, in which every setting is spelled out.

The key `run` names the run on show. While a model is explored, `from` names the run to go back to.

To *explore* a model is to keep training it while a user moves its sliders.
"""

from collections.abc import Collection, Mapping, Sequence

from pacviz.models.catalogue import MODELS
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.listing import examples
from pacviz.runs.home.store import Store
from pacviz.ui.lab.form import Form
from pacviz.ui.panel.view import VIEW_KEYS
from pacviz.ui.widgets.address import HIDE, ignored_in_link
from pacviz.ui.widgets.data_options import own_option
from pacviz.util.errors import InputError
from pacviz.util.fields import deciding_settings

_NOT_SETTINGS = {"model", "run", "from", "data", HIDE, *VIEW_KEYS}


def to_link(form: Form, run: RunFolder, exploring: bool, hidden: Sequence[str]) -> dict[str, str]:
    """Return the query that reopens the lab with this form and run."""
    link = {"model": form.settings.model, "from" if exploring else "run": run.id}
    values = {name: "" if value is None else str(value) for name, value in form.values.items()}
    if form.data_id:
        link["data"] = form.data_id
        del values["dataset"]
    if hidden:
        values |= {name: str(value) for name, value in form.set_aside.items() if name in hidden}
        values[HIDE] = ",".join(hidden)
    return link | values


def example_on(dataset: str, models: list[str]) -> RunFolder:
    """Return the shipped example on this dataset, for the first of `models` that has one."""
    shipped = {run.id: run for run in examples()}
    return next(shipped[name] for model in models if (name := f"example-{model}-{dataset}") in shipped)


def suits_front_example(link: Mapping[str, str]) -> bool:
    """Return whether the start page shows its mixture for this link.

    A link with settings or a view, which does not ask for the mixture, is about the default generator.
    """
    return link.keys() <= {HIDE, "details"} or link.get("generator") == "mixture" or "components" in link


def check_model(run: RunFolder, models: list[str]) -> None:
    """Refuse a run whose model is not among `models`."""
    if run.launch.model not in models:
        raise InputError(
            f"Run {run.id} is of another model, the {run.settings.label}; open it from the Runs page."
        )


def linked_run(
    store: Store, link: Mapping[str, str], models: list[str]
) -> tuple[RunFolder | None, list[str]]:
    """Return the run that the link names, if it can be shown, and a message if it had to be ignored."""
    if "run" not in link and "from" not in link:
        return None, []
    try:
        run = store.open(link.get("run", link.get("from", "")))
        check_model(run, [link["model"]] if "run" in link and link.get("model") in models else models)
        run.progress()
    except InputError as error:
        return None, [ignored_in_link(error)]
    return run, []


def linked_form(
    store: Store, link: Mapping[str, str], form: Form, models: list[str], hidden: Collection[str]
) -> tuple[Form, list[str]]:
    """Return `form` with the link's valid values applied, and a message for each value that was ignored."""
    values = {name: text for name, text in link.items() if name not in _NOT_SETTINGS}
    faults = []
    if not values.get("dataset"):
        values.pop("dataset", None)
    if (wanted := link.get("data")) and (wanted == form.data_id or store.data.offers(wanted)):
        values["dataset"] = own_option(wanted)
    elif wanted:
        faults.append(ignored_in_link(f"You have loaded no data {wanted!r}; load it on the Data page."))
    if (model := link.get("model", form.settings.model)) in models:
        values["model"] = model
    else:
        faults.append(ignored_in_link(f"This lab has no model {model!r}."))
    values = _in_order(values, values.get("model", form.settings.model))
    form, refusals = _with_values(form, values, hidden)
    # A value may have clashed with one of the run's values that a later part of the link replaced.
    if refusals:
        form, refusals = _with_values(form, values, hidden)
    return form, [*faults, *refusals]


def _with_values(form: Form, values: Mapping[str, str], hidden: Collection[str]) -> tuple[Form, list[str]]:
    pinned, refusals = set(hidden), []
    for name, text in values.items():
        try:
            form = (form.with_hidden_value if name in hidden else form.with_value)(name, text, pinned)
            pinned.add(name)
        except InputError as error:
            refusals.append(ignored_in_link(error))
    return form, refusals


def _in_order(values: Mapping[str, str], model: str) -> dict[str, str]:
    """Sort a link's values, so that each setting follows those which decide whether it applies."""
    kind = MODELS[model]
    deciding = deciding_settings(kind)
    order = ["model", *sorted(kind.model_fields, key=lambda name: name not in deciding)]
    return {name: values[name] for name in (*order, *values) if name in values}
