"""A lab's settings in its address, with every value spelled out."""

from collections.abc import Mapping
from typing import Any

from pacviz.errors import InputError
from pacviz.settings import Settings, make_settings
from pacviz.ui.address import ignored


def to_link(settings: Settings) -> dict[str, str]:
    values = settings.model_dump()
    return {
        name: "" if value is None else str(value)
        for name, value in values.items()
        if settings.applies(name, values) and (value or name != "dataset")
    }


def from_link(start: Settings, link: Mapping[str, str]) -> tuple[Settings, list[str]]:
    """`start` with each good value of the link, and a line for each that was ignored."""
    values: dict[str, Any] = start.model_dump()
    faults = []
    # In the order of declaration, since a setting may apply only with an earlier one.
    order = {name: index for index, name in enumerate(values)}
    for name, text in sorted(link.items(), key=lambda item: order.get(item[0], -1)):
        try:
            changed = values | {name: text or None}
            kept = {
                key: value for key, value in changed.items() if key == name or start.applies(key, changed)
            }
            kept |= {
                key: moved for key, moved in start.moved_defaults(values, kept).items() if key not in link
            }
            values = make_settings(start.model, kept).model_dump()
        except InputError as error:
            faults.append(ignored(error))
    return make_settings(start.model, values), faults
