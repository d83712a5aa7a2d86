"""Build command-line flags from the pydantic models that declare the settings."""

import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from pacviz.util.errors import InputError
from pacviz.util.numbers import plain_number

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def flags(form: type[BaseModel], names: list[str] | None = None, defaults: bool = True) -> list[Parameter]:
    """Build one flag for each field of `form`, or only for the fields in `names`.

    Values arrive as text, so that `form` alone validates them. With `defaults`, the help names each default.
    """
    parameters = []
    for name in names or form.model_fields:
        field = form.model_fields[name]
        flag = f"--{name.replace('_', '-')}"
        annotation: Any
        if field.annotation is bool:
            annotation = Annotated[bool | None, typer.Option(flag, help=field.description)]
        else:
            has_default = defaults and field.default is not None and not field.is_required()
            about = f"{field.description} Default: {field.default}." if has_default else field.description
            annotation = Annotated[str | None, typer.Option(flag, help=about, metavar="X")]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return parameters


def whole_number(text: str | int) -> int:
    """Parse a flag's value as a whole number, written like 10000, 10,000 or 1e4."""
    try:
        return int(plain_number(str(text), "it", whole=True))
    except (InputError, ValueError):
        raise typer.BadParameter(f"{text!r} is not a whole number, such as 10000, 10,000 or 1e4.") from None


def check_seed(seed: int) -> None:
    """Refuse a --seed that does not fit in 32 bits."""
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1:,}, not {seed:,}.")


def with_flags(parameters: list[Parameter]) -> Callable[[Any], Any]:
    """Return a decorator that shows typer these flags in place of a command's `**values`."""

    def decorate(command: Any) -> Any:
        declared = inspect.signature(command).parameters.values()
        own = [p.replace(kind=p.KEYWORD_ONLY) for p in declared if p.kind != p.VAR_KEYWORD]
        command.__signature__ = inspect.Signature([*parameters, *own])
        command.__annotations__ = {p.name: p.annotation for p in (*parameters, *own)}
        return command

    return decorate


def given_flags(values: dict[str, str | None]) -> dict[str, str]:
    """Return the flags that the user typed, without the ones that were left out."""
    return {name: value for name, value in values.items() if value is not None}
