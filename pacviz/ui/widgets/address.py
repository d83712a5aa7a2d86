"""A page's state, kept in the page's address (its URL), so that every view can be shared as a link."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Generic, Self, TypeVar, get_origin

import streamlit as st
from pydantic import BaseModel

from pacviz.data.named.download import downloads_shown
from pacviz.models.catalogue import validated
from pacviz.runs.disk.files import MB
from pacviz.ui.widgets.text import show_error
from pacviz.util.errors import InputError

F = TypeVar("F", bound=BaseModel)
HIDE = "hide"
LINKED = "linked"  # The context in which a form validates a link's values.
_HELD = "address-held"


def ignored_in_link(cause: object) -> str:
    """Return the message that a part of the link was ignored, and why."""
    return f"Ignored in the link: {cause}"


def read_hidden(link: Mapping[str, str], controls: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the controls that the link hides, and a message if the link names an unknown control."""
    names = [name for name in map(str.strip, link.get(HIDE, "").split(",")) if name]
    unknown = [name for name in names if name not in controls]
    faults = [
        ignored_in_link(f"{name!r} cannot be hidden; the controls are {', '.join(controls)}.")
        for name in unknown
    ]
    return [name for name in names if name in controls], faults[:1]


def unless_hidden(control: str, hidden: Collection[str]) -> AbstractContextManager[Any]:
    """Return a container that is invisible if `control` is hidden. Its widgets keep their values."""
    return st.container(key=f"hidden-{control}") if control in hidden else nullcontext()


def hold_address() -> None:
    """Skip updating the browser's URL in this rerun, since browsers limit how often a page may change it."""
    st.session_state[_HELD] = True


def bind_widget(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Return the arguments that make a Streamlit widget show `value`, and pass changes to `on_change`."""
    # Set the value only when it differs. Otherwise every rerun would wipe what is being typed.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


class Address(Generic[F]):
    """The state of one page in one session, kept in step with the page's address.

    The state, `values`, is an instance of the pydantic model `form`, which has a default for each field.
    Get an `Address` from `current`, call `show_faults` where error messages belong, and call `write` at the
    end of the page. `controls` names what a link may hide besides the fields. In the address, a tuple is
    written with commas.
    """

    def __init__(self, form: type[F], key: str, controls: Collection[str]) -> None:
        self.hidden, self.faults = read_hidden(st.query_params.to_dict(), [*form.model_fields, *controls])
        self.form, self.key, self.values = form, key, form()
        self._written: dict[str, str] = {}
        self._changed = False  # Whether a widget changed the state in this rerun, ahead of the address.
        for name, text in st.query_params.to_dict().items():
            if name != HIDE:
                self._read_linked(name, text)

    @classmethod
    def current(cls, form: type[F], key: str, controls: Collection[str] = ()) -> Self:
        """Return the session's `Address` for `key`, or a new one if the visitor has followed a link."""
        link = st.query_params.to_dict()
        address: Self | None = st.session_state.get(f"address-{key}")
        if address is None or (link and link != address._written and not address._changed):
            address = st.session_state[f"address-{key}"] = cls(form, key, controls)
        address._changed = False
        return address

    def shows(self, control: str) -> bool:
        """Return whether the link leaves this control visible."""
        return control not in self.hidden

    def set(self, **changes: Any) -> None:
        """Change fields. If a value is invalid, nothing changes and a message says why."""
        self._changed = True
        try:
            self._change(changes)
        except InputError as error:
            self.report(str(error))

    def move(self, **changes: Any) -> None:
        """Change fields as a side effect of another control.

        A hidden field is left as it is, because the visitor could not change it back.
        """
        self.set(**{name: value for name, value in changes.items() if self.shows(name)})

    def bind(self, name: str, on_change: Callable[[Any], None] | None = None) -> dict[str, Any]:
        """Return the arguments that make a Streamlit widget show a field and change it.

        If `on_change` is given, it receives the new value, and the field is not set.
        """
        value = getattr(self.values, name)
        shown = list(value) if isinstance(value, tuple) else value
        return bind_widget(f"{self.key}-{name}", shown, on_change or (lambda new: self.set(**{name: new})))

    def choice(
        self,
        widget: Callable[..., Any],
        label: str,
        name: str,
        texts: Mapping[Any, str],
        on_change: Callable[[Any], None] | None = None,
        **options: Any,
    ) -> None:
        """Show a field in a `widget` such as `st.radio`, unless hidden. `texts` labels each option."""
        if self.shows(name):
            widget(label, texts, format_func=texts.__getitem__, **self.bind(name, on_change), **options)

    def report(self, fault: str) -> None:
        """Keep an error message until `show_faults` is called."""
        self.faults.append(fault)

    def attempt(self, action: Callable[[], object]) -> None:
        """Run `action`, show the progress of any download, and report any InputError on the page."""
        try:
            with downloads_shown(download_bar):
                action()
        except InputError as error:
            self.report(str(error))

    def show_faults(self) -> None:
        """Show each error message that has been reported, once, and then forget the messages."""
        with st.container():  # Made even when empty, so that a message does not remount what follows.
            for fault in dict.fromkeys(self.faults):
                show_error(fault)
        self.faults.clear()

    def write(self) -> None:
        """Write the state into the browser's address."""
        link = self.link() | ({HIDE: ",".join(self.hidden)} if self.hidden else {})
        if not st.session_state.pop(_HELD, False) and link != st.query_params.to_dict():
            st.query_params.from_dict(link)
        self._written, self._changed = st.query_params.to_dict(), False

    def link(self) -> dict[str, str]:
        """Return the state as the parameters of a link."""
        return {name: _as_text(value) for name, value in self.values}

    def _read_linked(self, name: str, text: str) -> None:
        """Set one field from its text in a link. A bad value is reported and ignored."""
        value: Any = text
        if declared := self.form.model_fields.get(name):
            if get_origin(declared.annotation) is tuple:
                value = tuple(filter(None, text.split(",")))
            elif not text:
                value = declared.get_default(call_default_factory=True)
        try:
            self._change({name: value}, LINKED)
        except InputError as error:
            self.report(ignored_in_link(error))

    def _change(self, changes: Mapping[str, Any], context: str | None = None) -> None:
        values = {**dict(self.values), **changes}
        self.values = validated(self.form, values, extra="forbid", context=context)


def _as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_as_text, value))
    return "" if value is None else str(value)


@contextmanager
def download_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar for a dataset's download. Yield a function of the bytes done and the total."""
    bar = st.progress(0.0, f"{title}: connecting")

    def show(done: int, total: int) -> None:
        bar.progress(done / total if total else 0.0, f"{title}: {done / MB:.1f} MB")

    try:
        yield show
    finally:
        bar.empty()
