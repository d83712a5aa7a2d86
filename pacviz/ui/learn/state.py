"""The values of a lesson's controls, kept in the page's address so that a link restores them.

A slider's *stops* are the values that it can take.
"""

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Annotated, Any

import streamlit as st
from pydantic import BaseModel, BeforeValidator, create_model

from pacviz.course.lesson import hidden_on_leaving, hideable
from pacviz.course.lessons import LESSONS
from pacviz.models.catalogue import Settings
from pacviz.ui.widgets.address import HIDE, Address
from pacviz.util.errors import InputError

_HIDEABLE = hideable(LESSONS)
_MOST_LISTED = 15


def _find(value: Any, stops: Collection[Any]) -> Any:
    """Return the stop that equals `value`, which may be a number as text, or None if there is none."""
    with suppress(TypeError, ValueError):
        value = float(value)
    return next((stop for stop in stops if stop == value), None)


def _one_of(name: str, stops: Collection[Any], default: Any) -> tuple[Any, Any]:
    """Return the type and the default of a pydantic field that accepts only these stops."""

    def check(value: Any) -> Any:
        if value is None or (found := _find(value, stops)) is not None:
            return value if value is None else found
        listed = [str(stop).removesuffix(".0") for stop in stops]
        listed = listed if len(listed) <= _MOST_LISTED else [*listed[:3], "…", listed[-1]]
        raise InputError(f"{name} must be one of {', '.join(listed)}, not {value!r}.")

    return Annotated[Any, BeforeValidator(check)], default


@cache
def lesson_form(number: int) -> type[BaseModel]:
    """Return the pydantic model that checks the values in a link to this lesson."""
    lesson = LESSONS[number]
    fields: dict[str, Any] = {
        "lesson": _one_of("lesson", LESSONS, number),
        **{
            control.name: _one_of(control.name, control.stops, control.default) for control in lesson.controls
        },
        "seed": (int, Settings.model_fields["seed"]),
        "guess": _one_of("guess", range(1, len(lesson.prediction().choices) + 1), None),
    }
    return create_model("Lesson", **fields)


class LessonAddress(Address[Any]):
    """The address of a lesson, in which `hide=` may name a control as "lam" or as "2.lam"."""

    def shows(self, control: str) -> bool:
        return super().shows(control) and super().shows(f"{self.values.lesson}.{control}")


def current_address() -> Address[Any]:
    """Return the address of the linked lesson or, without a link, of the lesson that was open last."""
    link = st.query_params.to_dict()
    number = (_find(link.get("lesson"), LESSONS) if link else st.session_state.get("learn-last")) or 1
    form = lesson_form(number)
    others = [name for name in _HIDEABLE if name not in form.model_fields]
    address = LessonAddress.current(form, f"learn-{number}", others)
    st.session_state["learn-last"] = number
    st.session_state.setdefault("learn-visited", {})[number] = dict(address.values)
    return address


def link_to(number: int, address: Address[Any]) -> dict[str, str]:
    """Return the URL query that opens lesson `number` with its controls as the visitor last set them.

    The current lesson's seed and its list of hidden controls carry over.
    """
    numbered = hidden_on_leaving(LESSONS, address.values.lesson)
    hidden = dict.fromkeys(each for name in address.hidden for each in numbered.get(name, [name]))
    left = st.session_state["learn-visited"].get(number, {})
    link = {"lesson": number, **left, "seed": address.values.seed, HIDE: ",".join(hidden) or None}
    return {name: str(value) for name, value in link.items() if value is not None}
