"""A lab's settings in its address, with every value spelled out."""

from collections.abc import Mapping
from typing import Any

from pacviz.errors import InputError
from pacviz.settings import Settings, make_settings


def to_link(settings: Settings) -> dict[str, str]:
    return {name: "" if value is None else str(value) for name, value in settings.model_dump().items()}


def from_link(start: Settings, link: Mapping[str, str]) -> tuple[Settings, list[str]]:
    """`start` with each good value of the link, and a line for each that was ignored."""
    values: dict[str, Any] = start.model_dump()
    faults = []
    for name, text in link.items():
        try:
            if name == "data":
                raise InputError(
                    f"A link cannot open the file {text!r}; choose “Your CSV file” and upload it."
                )
            values = make_settings(start.model, values | {name: text or None}).model_dump()
        except InputError as error:
            faults.append(f"Ignored in the link: {error}")
    return make_settings(start.model, values), faults
