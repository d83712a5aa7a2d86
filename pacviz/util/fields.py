"""Settings as pydantic fields: how to declare one, and how to explain a value that it refuses."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from pacviz.util.errors import InputError, described
from pacviz.util.numbers import plain_number

Form = TypeVar("Form", bound=BaseModel)
When = Mapping[str, tuple[str, ...]]  # {the name of another setting: some of its values}
ARCHITECTURE = ("latent", "width", "depth")
_LIMIT_WORDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
# What a field wants, by pydantic's code for the error.
_TYPE_WORDS = (
    dict.fromkeys(("int_type", "int_parsing", "int_parsing_size", "int_from_float"), "a whole number")
    | dict.fromkeys(("float_type", "float_parsing", "finite_number"), "a number")
    | dict.fromkeys(("bool_type", "bool_parsing"), "true or false")
)


def setting(
    default: Any,
    title: str,
    help_text: str,
    stops: tuple[float, ...] = (),
    when: When | None = None,
    unless: When | None = None,
    live: bool = False,
    **limits: Any,
) -> Any:
    """Declare a setting with its title, its help and its `limits`, such as `ge=0`.

    `stops` are the values on the app's slider; any value within the limits is valid. `when={name: values}`
    makes the setting apply only while each named setting has one of its values, and `unless` only while each
    has none of them. A `live` setting can change between two training steps.
    """
    extra: dict[str, Any] = {"stops": list(stops), "when": when or {}, "unless": unless or {}, "live": live}
    return Field(default, title=title, description=help_text, json_schema_extra=extra, **limits)


def lipschitz(
    default: float, title: str, help_text: str, when: When | None = None, unless: When | None = None
) -> Any:
    """Declare a setting that is a network's Lipschitz constant."""
    stops = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 16)
    return setting(default, title, help_text, stops, when, unless, live=True, ge=0.001, le=1000)


def architecture(name: str, usual: str, unless: When | None = None) -> Any:
    """Declare a setting for a network's size. `name` is "latent", "width" or "depth".

    `usual` is the text that follows "Default:" in the setting's help. The upper limits keep the weights small
    enough that a run can still be exported to an archive.
    """
    meaning, least, most = {
        "latent": ("The size of the latent z", 1, 128),
        "width": ("The units in each hidden layer", 2, 512),
        "depth": ("The number of hidden layers", 1, 8),
    }[name]
    help_text = f"{meaning}, from {least} to {most}. Default: {usual}."
    return setting(None, name.capitalize(), help_text, unless=unless, ge=least, le=most)


def deciding_settings(form: type[BaseModel]) -> list[str]:
    """Return the settings whose values decide which other settings apply, such as `generator`."""
    declared: list[Any] = [*filter(None, (field.json_schema_extra for field in form.model_fields.values()))]
    return [*dict.fromkeys(name for extra in declared for name in (*extra["when"], *extra["unless"]))]


def validated(form: type[Form], values: Mapping[str, Any], **options: Any) -> Form:
    """Build the pydantic model `form` from `values`, or raise an InputError that names the first bad one.

    A number may be typed as 1e4 or 10,000.
    """
    plain = dict(values)
    for name, value in values.items():
        if isinstance(value, str) and (kind := number_kind(form, name)):
            plain[name] = plain_number(value, called(form, name), whole=kind is int)
    try:
        return form.model_validate(plain, **options)
    except ValidationError as error:
        raise InputError(_explain(form, error.errors()[0], values)) from None


def one_value(name: str, value: Any) -> Any:
    """Return a keyword argument as one plain Python value. A list or an array raises an InputError."""
    if getattr(value, "ndim", None) == 0:
        return value.item()
    if isinstance(value, str) or not isinstance(value, Collection):
        return value
    if name == "dataset":
        raise InputError(f"dataset takes a name, not {described(value)}; give your own rows as data=.")
    raise InputError(f"{name} takes one value, not {described(value)}; pacviz.sweep takes a list of them.")


def number_kind(form: type[BaseModel], name: str) -> type | None:
    """Return `int` or `float` if the form's field `name` holds such a number, and otherwise None."""
    annotation = form.model_fields[name].annotation if name in form.model_fields else None
    return next((kind for kind in (int, float) if annotation in (kind, kind | None)), None)


def called(form: type[BaseModel], name: str) -> str:
    """Return a field's name as messages give it, such as `δ (delta)`."""
    title = form.model_fields[name].title
    return name if title in (None, name, name.capitalize()) else f"{title} ({name})"


def _explain(form: type[BaseModel], fault: ErrorDetails, typed: Mapping[str, Any]) -> str:
    """Say in one line which value pydantic refused, and what the setting must be."""
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        return str(cause)
    if not fault["loc"]:
        return fault["msg"]
    name = str(fault["loc"][0])
    if name not in form.model_fields:
        return f"{name!r} is not a setting here; the settings are {', '.join(form.model_fields)}."
    value = typed[name] if name in typed and number_kind(form, name) else fault["input"]
    return f"{called(form, name)} must be {_requirement(form, name, fault)}, not {described(value)}."


def _requirement(form: type[BaseModel], name: str, fault: ErrorDetails) -> str:
    """Say what a field accepts, from its type and limits. pydantic would name only the broken limit."""
    if fault["type"] == "literal_error":
        return str(fault["ctx"]["expected"])
    field = form.model_fields[name]
    limits = {
        key: getattr(limit, key) for key in _LIMIT_WORDS for limit in field.metadata if hasattr(limit, key)
    }
    if not limits:
        return _TYPE_WORDS.get(fault["type"], "text")
    kind = "a whole number" if number_kind(form, name) is int else "a number"
    if next(iter(limits)) == "ge":
        kind += " of"
    return f"{kind} {' and '.join(f'{_LIMIT_WORDS[key]} {value:,}' for key, value in limits.items())}"
