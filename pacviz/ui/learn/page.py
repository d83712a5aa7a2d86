"""The Learn page: one lesson in one column, from its question to its answer."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from pacviz.course.blocks import Block, Chart, Link, render
from pacviz.course.lesson import WORDS, Control, Prediction
from pacviz.course.lessons import LESSONS
from pacviz.course.markup import unbroken
from pacviz.course.outcomes import answer_blocks, with_captions
from pacviz.ui.learn.state import current_address, link_to
from pacviz.ui.server.streamlit_internals import scroll_to_top
from pacviz.ui.widgets.address import Address, bind_widget
from pacviz.ui.widgets.components import live_slider, show_chart


def show_course() -> None:
    """Show the lesson that the link asks for."""
    address = current_address()
    state = dict(address.values)
    number, lesson = state["lesson"], LESSONS[state["lesson"]]
    scroll_to_top(number)
    with st.container(key="learn"):
        address.show_faults()
        if address.shows("lesson"):
            _contents(address)
        st.header(unbroken(lesson.question), anchor=False)
        show_blocks(lesson.setting(), address, "setting")
        if address.shows("guess"):
            st.subheader(WORDS["predict"], anchor=False)
            _predict(lesson.prediction(), address)
        st.subheader(WORDS["try"], anchor=False)
        for index, experiment in enumerate(lesson.experiments):
            _show_prose(experiment.task)
            with st.container(key=f"learn-card-{index}", border=True):
                for control in experiment.controls:
                    show_control(control, lesson.controls, address)
                show_blocks(
                    with_captions(number, state, experiment.show(state)), address, f"experiment-{index}"
                )
                if index == 0 and lesson.seeded and address.shows("seed"):
                    st.number_input(WORDS["seed"], min_value=0, width=240, **address.bind("seed"))
        with st.container(key="learn-answer"):
            if address.shows("answer"):
                st.subheader(WORDS["answer"], anchor=False)
                if state["guess"] or not address.shows("guess"):
                    answer = with_captions(number, state, answer_blocks(lesson, state))
                    show_blocks(answer, address, "answer")
                else:
                    st.write(WORDS["locked"])
        if address.shows("lesson"):
            _neighbours(address)
    address.write()


def _show_prose(text: str) -> None:
    st.markdown(render(text), unsafe_allow_html=True)


def _contents(address: Address[Any]) -> None:
    """Show the menu of lessons."""

    def go(number: int) -> None:
        st.query_params.from_dict(link_to(number, address))

    titles = {number: f"{number}. {lesson.title}" for number, lesson in LESSONS.items()}
    # One key for all lessons, so that the box keeps the focus.
    bound = bind_widget("learn-contents", address.values.lesson, go)
    st.selectbox("Lesson", titles, format_func=titles.__getitem__, **bound)


def _neighbours(address: Address[Any]) -> None:
    """Show the links to the previous and the next lesson."""
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        for word, number in (("Previous", address.values.lesson - 1), ("Next", address.values.lesson + 1)):
            if number in LESSONS:
                label = f"{word}: {LESSONS[number].title}"
                st.page_link("pages/learn.py", label=label, query_params=link_to(number, address))


def _predict(prediction: Prediction, address: Address[Any]) -> None:
    choices, guess = dict(enumerate(prediction.choices, 1)), address.values.guess
    with st.container(key="learn-card-prediction", border=True):
        _show_prose(prediction.prompt)
        address.choice(
            st.radio, WORDS["prediction"], "guess", choices, index=None, label_visibility="collapsed"
        )
        if guess and address.shows("answer"):
            _show_prose(prediction.feedback(guess - 1))


def show_control(control: Control, controls: Sequence[Control], address: Address[Any]) -> None:
    """Show a slider or radio buttons, or only the control's value if the link hides the control."""

    def moved(to: Any) -> None:
        address.move(**{control.name: to, **control.implies})

    value, text = getattr(address.values, control.name), control.stops.__getitem__
    if not address.shows(control.name):
        _show_prose(f"{control.label}: {text(value)}")
        return
    if isinstance(value, str):
        address.choice(st.radio, control.label, control.name, control.stops, horizontal=True)
    else:
        key = f"{address.key}-{control.name}"
        live_slider(control.label, list(control.stops), value, moved, key=key, format_func=text)
    for other in controls:
        held = getattr(address.values, other.name)
        if not address.shows(other.name) and control.implies.get(other.name, held) != held:
            st.caption(
                WORDS["held"].format(control=control.label, other=other.label, value=other.stops[held])
            )


def show_blocks(blocks: list[Block], address: Address[Any], part: str) -> None:
    """Draw rendered blocks with Streamlit. `part` names their place on the page, and keys their charts."""
    for index, block in enumerate(map(render, blocks)):
        match block:
            case str():
                st.markdown(block, unsafe_allow_html=True)
            case Chart(figure, alt, height):
                show_chart(figure, key=f"{address.key}-{part}-{index}", alt=alt, height=height)
            case Link(label, page) if address.shows("links"):
                st.page_link(
                    f"pages/{page}.py",
                    label=label,
                    query_params=block.params,
                    icon=":material/arrow_forward:",
                )
