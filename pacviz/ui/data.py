"""The Data page: a file or a drawing on the left; on the right, what training would see of it."""

from contextlib import suppress
from itertools import islice

import streamlit as st

from pacviz.bounds.result import round_up
from pacviz.data.datasets import DATASETS
from pacviz.data.drawing import Drawing
from pacviz.errors import InputError
from pacviz.exports import csv_text
from pacviz.figures.data import domain_figure
from pacviz.runs.inspection import Inspection
from pacviz.runs.shelf import UserData
from pacviz.runs.store import Store
from pacviz.settings import make_settings
from pacviz.ui.address import Address
from pacviz.ui.chart import show_chart
from pacviz.ui.data_drawing import choose_drawing
from pacviz.ui.data_table import choose_table
from pacviz.ui.data_view import DataView, control
from pacviz.ui.table import show_table
from pacviz.ui.text import plain, show_error, show_text
from pacviz.ui.visitor import current_store
from pacviz.ui.workers import workers

_SOURCES = {"table": "A table", "drawing": "A drawing"}
_LABS = {"vae": ("Train a VAE", "pages/vae.py"), "wgan": ("Train a GAN", "pages/gan.py")}
_SEEN, _DRAFTS = "data-seen", "data-drafts"
_PREVIEW_ROWS, _PREVIEW_COLUMNS, _LISTED = 8, 12, 50
_STYLE = """<style>
.st-key-data-page [data-testid="stVerticalBlock"] { gap: 0.55rem; }
.st-key-data-page h4 { padding: 0 0 0.9rem; overflow-wrap: anywhere; }
.st-key-data-page [data-testid="stAlertContainer"] p { font-size: 0.93rem; line-height: 1.35; }
</style>"""


def show_data() -> None:
    store, address = current_store(), Address(DataView, "data", ["upload"])
    st.html(_STYLE)
    faults = st.container()
    page = st.container(key="data-page")
    left, right = page.columns([3, 7], gap="medium")
    try:
        with left:
            seen, origin = _choose(store, address)
        with right:
            _describe(store, address, seen, origin)
    except InputError as error:
        with right:
            show_error(_in_the_pages_words(str(error)))
            st.caption("Your runs and the data that you loaded before are unchanged.")
    with page:
        _offered(store)
    with faults:
        address.show_faults()
    address.write()


def _choose(store: Store, address: Address[DataView]) -> tuple[Inspection, str | None]:
    """The data, and which upload or sketch it comes from unless it is an example."""
    with control(address, "source"):
        st.radio(
            "Source",
            _SOURCES,
            format_func=_SOURCES.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
            **address.bind("source"),
        )
    if address.values.source == "table":
        data, origin = choose_table(store, address)
    else:
        data, is_own = choose_drawing(address)
        origin = "sketch" if is_own else None
    seen: Inspection | None = st.session_state.get(_SEEN)
    if seen is None or seen.data is not data:
        seen = st.session_state[_SEEN] = Inspection(data)
    _ = seen.splits
    return seen, origin


def _describe(store: Store, address: Address[DataView], seen: Inspection, origin: str | None) -> None:
    data, space = seen.data, seen.splits.space
    drawn = isinstance(data.source, Drawing)
    if origin:
        _offer_draft(store, origin, data)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"#### {'' if origin else 'Example: '}{plain(data.name)}", width="stretch")
        pressed = [model for model, (label, _) in _LABS.items() if st.button(label, type="primary")]
        to_sweep = st.button("Sweep")
    with st.container():
        try:
            _go_on(store, data, pressed, to_sweep)
        except InputError as error:
            show_error(str(error))

    picture, facts = st.columns([3, 2], gap="medium")
    with picture:
        _picture(address, seen, drawn)
    with facts:
        sizes = "**{fit:,}** fit, **{certificate:,}** certificate and **{test:,}** test".format(**seen.sizes)
        if drawn:
            show_text(f"A drawing can be sampled without limit. By default a run draws {sizes} points.")
        else:
            show_text(
                f"**{data.reference.rows:,} rows** are kept and {seen.dropped_count:,} dropped. "
                f"The kept rows split into {sizes} rows."
            )
        assert space.domain.diameter is not None
        show_text(
            f"The domain has diameter Δ = {round_up(space.domain.diameter)}. Bounds are in {space.units}."
        )
        if not drawn:
            st.markdown(seen.clipped_text)
            st.caption(
                "The picture and the table show fit rows only, so that your choices cannot lean on the "
                "certificate's rows. Notes and warnings look at all rows. Changing Header line or Separator "
                "can reshuffle the splits, so settle those first."
            )
        if not (origin or drawn):
            st.caption(DATASETS["penguins"].about)
    for warning in seen.warnings:
        st.warning(plain(warning), icon=":material/warning:")
    if not drawn:
        _left_out(seen)
        _preview(seen)


def _picture(address: Address[DataView], seen: Inspection, drawn: bool) -> None:
    names = seen.splits.space.columns
    wanted = [address.values.x, address.values.y][: len(names)]
    others = (name for name in names if name not in wanted)
    shown = [name if name in names else next(others) for name in wanted] if len(names) > 2 else list(names)
    at = [names.index(name) for name in shown]
    ranges = " and ".join(f"{names[i]} from {seen.domain[i, 0]:g} to {seen.domain[i, 1]:g}" for i in at)
    show_chart(
        domain_figure(seen.fit_rows[:, at], seen.domain[at], shown, square=drawn),
        key="fit-rows",
        alt=f"{len(seen.fit_rows):,} fit rows and the domain, which spans {ranges}.",
        height=430 if drawn else 310,
    )
    if len(names) > 2:
        address.set(x=shown[0], y=shown[1])
        with st.container(horizontal=True):
            for axis in "xy":
                with control(address, axis):
                    st.selectbox(f"{axis} axis", names, label_visibility="collapsed", **address.bind(axis))


def _left_out(seen: Inspection) -> None:
    if notes := seen.data.reference.notes:
        with st.container(height=200 if len(notes) > 8 else "content", border=False):
            st.markdown("\n".join(f"- {plain(_in_the_pages_words(note))}" for note in notes))
    if not (count := seen.dropped_count):
        return
    header = ["line", "reason"]
    with st.expander(f"Dropped rows ({count:,})"):
        caption = "Each dropped row" if count <= _LISTED else f"The first {_LISTED} dropped rows"
        show_table(header, list(islice(seen.dropped(), _LISTED)), key="dropped-rows", caption=caption)
        if count > _LISTED:
            st.download_button(
                f"All {count:,} (CSV)",
                lambda: csv_text(header, seen.dropped()).encode("utf-8-sig"),
                "dropped-rows.csv",
                on_click="ignore",
            )


def _preview(seen: Inspection) -> None:
    space = seen.splits.space
    assert space.scaling is not None
    names = space.columns[:_PREVIEW_COLUMNS]
    lines = {
        "domain from": seen.domain[:, 0].tolist(),
        "domain to": seen.domain[:, 1].tolist(),
        "centred on": space.scaling.centre,
        "divided by": space.scaling.spread,
    } | {f"fit row {at}": row for at, row in enumerate(seen.fit_rows[:_PREVIEW_ROWS].tolist(), 1)}
    part = f", first {len(names)} of {len(space.columns):,} columns" if names != space.columns else ""
    rows = [[label, *values[: len(names)]] for label, values in lines.items()]
    show_table(["", *names], rows, key="preview", caption=f"In your own units{part}")


def _offer(store: Store, data: UserData) -> None:
    if not store.shelf.path(data.reference).exists():
        store.check_room(0, sum(array.nbytes for array in data.arrays().values()))
    with store.writing():
        store.shelf.offer(data)


def _offer_draft(store: Store, origin: str, data: UserData) -> None:
    """Loaded data is offered at once. Each change of it takes the place of the last, unless that was used."""
    drafts: dict[str, tuple[str, bool]] = st.session_state.setdefault(_DRAFTS, {})
    last, is_draft = drafts.get(origin, ("", False))
    if last == data.reference.id:
        return
    is_new = all(reference.id != data.reference.id for reference in store.shelf.offered())
    _offer(store, data)
    drafts[origin] = data.reference.id, is_new
    if is_draft:
        with store.writing():
            store.shelf.withdraw(last)


def _go_on(store: Store, data: UserData, models: list[str], to_sweep: bool) -> None:
    if not (models or to_sweep):
        return
    _offer(store, data)
    drafts = st.session_state.get(_DRAFTS, {})
    drafts |= {origin: (last, False) for origin, (last, _) in drafts.items() if last == data.reference.id}
    for model in models:
        run = store.submit(make_settings(model, _within_limits(store, model, data)), data)
        workers().wake()
        # On a first run, Theorem 4.3 is usually vacuous.
        view = {"bound": "held-out"} if model == "vae" else {}
        st.switch_page(_LABS[model][1], query_params={"run": run.id, **view})
    st.switch_page("pages/sweeps.py", query_params={"data": data.reference.id})


def _within_limits(store: Store, model: str, data: UserData) -> dict[str, int]:
    """The settings that a classroom server needs lowered."""
    if store.limits is None:
        return {}
    usual = make_settings(model, {})
    sizes = {
        "n": (len(data.splits(usual).certificate), store.limits.max_n),
        "steps": (sum(steps for steps, _ in usual.stages().values()), store.limits.max_steps),
    }
    return {name: most for name, (size, most) in sizes.items() if size > most}


def _offered(store: Store) -> None:
    def withdraw(data_id: str) -> None:
        with suppress(OSError):  # It stays on the list, for all to see.
            store.shelf.withdraw(data_id)

    if offered := store.shelf.offered():
        whom = (
            ", to you alone. Anyone with a run's link can see some of its fit rows." if store.visitor else ""
        )
        st.caption(f"**Offered in the labs and in sweeps**{whom}")
    for reference in offered:
        st.button(
            f"Remove {plain(reference.label)}",
            key=f"withdraw-{reference.id}",
            on_click=withdraw,
            args=(reference.id,),
            type="tertiary",
            icon=":material/close:",
        )


def _in_the_pages_words(message: str) -> str:
    """The reader names flags; here they are controls."""
    for flag, words in (
        (" with --decimal . or --decimal ,", " under Decimal mark"),
        ("pass --decimal ,", "set Decimal mark to Comma"),
        ("--decimal", "Decimal mark"),
        ("pass --separator", "set Separator to"),
        ("--separator", "Separator"),
        ("pass --header", "set Header line to"),
        ("--header", "Header line"),
        ("--columns", "Columns"),
        ("--domain", "Domain"),
    ):
        message = message.replace(flag, words)
    return message
