"""How a setting is declared, and how a value that it refuses is explained."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from pacviz.util.errors import InputError, described
from pacviz.util.numbers import plain_number

Form = TypeVar("Form", bound=BaseModel)
When = tuple[str, tuple[str, ...]]
ARCHITECTURE = ("latent", "width", "depth")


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
    """`stops` are what the app's slider offers; any value within the limits is valid.

    A setting with `when` = (another setting, some values) means something only with one of those values,
    and one with `unless` only with none of them. A model takes a new value of a `live` one between two steps.
    """
    extra: dict[str, Any] = {"stops": list(stops), "when": when, "unless": unless, "live": live}
    return Field(default, title=title, description=help_text, json_schema_extra=extra, **limits)


def lipschitz(
    default: float, title: str, help_text: str, when: When | None = None, unless: When | None = None
) -> Any:
    stops = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 16)
    return setting(default, title, help_text, stops, when, unless, live=True, ge=0.001, le=1000)


def architecture(name: str, usual: str, unless: When | None = None) -> Any:
    """`usual` is the default in words. The largest networks still fit in an archive."""
    meaning, least, most = {
        "latent": ("The size of the latent z", 1, 128),
        "width": ("The units in each hidden layer", 2, 512),
        "depth": ("The number of hidden layers", 1, 8),
    }[name]
    help_text = f"{meaning}, from {least} to {most}. Default: {usual}."
    return setting(None, name.capitalize(), help_text, unless=unless, ge=least, le=most)


def validated(form: type[Form], values: Mapping[str, Any], **options: Any) -> Form:
    """Or an InputError that names the first value at fault. A number may be typed as 1e4 or 10,000."""
    plain = dict(values)
    for name, value in values.items():
        if isinstance(value, str) and (kind := number_kind(form, name)):
            plain[name] = plain_number(value, called(form, name), whole=kind is int)
    try:
        return form.model_validate(plain, **options)
    except ValidationError as error:
        raise InputError(_explain(form, error.errors()[0], values)) from None


def one_value(name: str, value: Any) -> Any:
    """A Python caller's setting, with a number of NumPy or torch made plain."""
    if getattr(value, "ndim", None) == 0:
        return value.item()
    if isinstance(value, str) or not isinstance(value, Collection):
        return value
    if name == "dataset":
        raise InputError(f"dataset takes a name, not {described(value)}; give your own rows as data=.")
    raise InputError(f"{name} takes one value, not {described(value)}; pacviz.sweep takes a list of them.")


def number_kind(form: type[BaseModel], name: str) -> type | None:
    """`int` or `float`, if the form has such a field and it holds a number."""
    annotation = form.model_fields[name].annotation if name in form.model_fields else None
    return next((kind for kind in (int, float) if annotation in (kind, kind | None)), None)


def called(form: type[BaseModel], name: str) -> str:
    """A field's name in messages, such as `δ (delta)`."""
    title = form.model_fields[name].title
    return name if title in (None, name, name.capitalize()) else f"{title} ({name})"


def _explain(form: type[BaseModel], fault: ErrorDetails, typed: Mapping[str, Any]) -> str:
    """One line for a value that pydantic refused."""
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        return str(cause)
    if not fault["loc"]:
        return fault["msg"]
    name = str(fault["loc"][0])
    if name not in form.model_fields:
        return f"{name!r} is not a setting here; the settings are {', '.join(form.model_fields)}."
    field = form.model_fields[name]
    words = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
    limits = " and ".join(
        f"{word} {getattr(limit, key):,}"
        for key, word in words.items()
        for limit in field.metadata
        if hasattr(limit, key)
    )
    if fault["type"] == "literal_error":
        wanted = fault["ctx"]["expected"]
    elif limits:
        wanted = f"{'a whole number' if 'int' in str(field.annotation) else 'a number'} {limits}"
    else:
        wanted = {
            "int": "a whole number",
            "float": "a number",
            "finite": "a number",
            "bool": "true or false",
        }.get(fault["type"].partition("_")[0], "text")
    wanted = wanted.replace("number at least", "number of at least")
    value = typed[name] if name in typed and number_kind(form, name) else fault["input"]
    return f"{called(form, name)} must be {wanted}, not {described(value)}."
