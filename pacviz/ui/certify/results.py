"""The right side of the Certify page: the intervals, the verdicts, and where each model is wrong."""

import json
from collections.abc import Callable

import streamlit as st

from pacviz.distances.comparing.findings import Findings
from pacviz.ui.data.declarations import independence_tick
from pacviz.ui.data.held import HeldFile
from pacviz.ui.widgets.components import show_chart
from pacviz.ui.widgets.tables import show_table
from pacviz.ui.widgets.text import escape_markdown, show_error, show_warning
from pacviz.views.comparison import MOST_PLOTTED_COLUMNS, ComparisonReport, DistanceReport
from pacviz.views.comparison_file import HOLDS_REAL_ROWS, report_html
from pacviz.views.intervals import chart_height, key_html, titled

_PICTURES_KEY = (
    "Where the samples differ: real pictures of the kind that each model lacks, and its own in excess."
)
_KEYS = {
    1: "Where the samples differ: the distributions of :blue[**real**] and :orange[**generated**] rows.",
    2: "Where the samples differ: :blue[**too few**] generated rows, and :orange[**too many**]. "
    "The dots are real rows.",
}


def show_findings(found: Findings, reword: Callable[[str], str], real: HeldFile | None = None) -> None:
    """Show each model's intervals, which models are proved nearer, the pictures and the assumptions.

    `reword` adapts a warning's text to this page. `real` is the uploaded file of real rows. It records
    whether the visitor has declared the rows independent.
    """
    shown = ComparisonReport(found)
    with st.container():
        for reason in shown.reasons("invalid"):
            show_error(reason)
        for reason in (*shown.reasons("estimate"), *shown.copiers):
            show_warning(reason)
        if real and (shown.looks_dependent or real.choices.get("independent")):
            independence_tick(real)
        for warning in found.reference.warnings:
            show_warning(reword(warning))
    leading, *others = shown.by_distance
    _show_intervals(shown, leading)
    _show_pictures(shown, found)
    for part in others:
        _show_intervals(shown, part)
    for sentence in shown.disagreements:
        st.info(escape_markdown(sentence))
    show_table(shown.table, key="intervals-table", caption=shown.caption, about=shown.table_notes)
    _show_diagnosis(shown)
    for line in shown.remarks:
        if line not in found.reference.warnings:
            (st.markdown if line in found.notes else st.caption)(escape_markdown(reword(line)))
    with st.expander("Assumptions"):
        st.markdown(
            "\n".join(f"- **{one.state}**: {escape_markdown(reword(one.text))}" for one in shown.assumptions)
        )
    _show_downloads(found)


def _show_intervals(shown: ComparisonReport, part: DistanceReport) -> None:
    distance, figure = part.distance, shown.intervals(part)
    st.markdown(distance.meaning.replace(distance.title, f"**{distance.title}**", 1))
    st.html(key_html(figure))
    figure["layout"] |= {"showlegend": False, "margin": {"l": 8, "r": 12, "t": 4, "b": 8}}
    alt, height = f"{part.caption} The table below has the numbers.", 40 + chart_height(figure)
    show_chart(figure, key=f"intervals-{distance.name}", alt=alt, height=height, min_width=320)
    lines = [*(part.verdicts or [part.caption]), *shown.forecasts(part)]
    st.markdown("  \n".join(map(escape_markdown, lines)))


def _show_pictures(shown: ComparisonReport, found: Findings) -> None:
    pictures, columns = list(shown.pictures.items()), min(len(found.reference.columns), 2)
    if pictures and (columns or shown.has_witness_examples):
        st.markdown(_KEYS.get(columns, _PICTURES_KEY))
    across = 2 if len(pictures) in (1, 2, 4) or not columns else 3
    places = [place for _ in pictures[::across] for place in st.columns(across)]
    for index, (place, (name, picture)) in enumerate(zip(places, pictures, strict=False)):
        with place:
            alt = f"Where {name} has too few rows, in blue, and too many, in orange."
            alt = alt if columns else f"Real pictures, above pictures of {name}."
            show_chart(titled(picture, name), key=f"difference-{index + 1}", alt=alt, height=260)


def _show_diagnosis(shown: ComparisonReport) -> None:
    diagnoses = {name: one for name, one in shown.diagnoses.items() if one.intervals}
    if not diagnoses:
        return
    with st.expander("Where a model is wrong: each column, and examples"):
        name = st.selectbox("Model", diagnoses) if len(diagnoses) > 1 else next(iter(diagnoses))
        diagnosis = diagnoses[name]
        show_table(diagnosis.columns_table, key="columns-table", caption=diagnosis.columns_caption)
        figure, height = diagnosis.columns_figure(MOST_PLOTTED_COLUMNS)
        which = "Each column" if len(diagnosis.intervals) <= MOST_PLOTTED_COLUMNS else "The worst columns"
        st.markdown(f"{which}: the distributions of :blue[**real**] and :orange[**generated**] rows.")
        alt = f"Real and generated values in the columns of {name}. The table above has the numbers."
        show_chart(figure, key="columns", alt=alt, height=height, min_width=620)
        for key, (caption, table) in zip(
            ("missing", "excess"), diagnosis.example_tables.items(), strict=True
        ):
            show_table(table, key=f"{key}-rows", caption=caption)
        st.caption(diagnosis.examples_caption)


def _show_downloads(found: Findings) -> None:
    downloads: list[tuple[str, Callable[[], str], str, str, str]] = [
        (
            "Report, with some real rows",
            lambda: report_html(found),
            "html",
            "text/html",
            f"One HTML file. {HOLDS_REAL_ROWS}",
        ),
        (
            "JSON",
            lambda: json.dumps(found.to_dict()),
            "json",
            "application/json",
            "Every number, with pacviz's version, the options and a hash of each input.",
        ),
    ]
    with st.container(horizontal=True):
        for label, make, ending, mime, about in downloads:
            st.download_button(
                label,
                make,
                f"comparison.{ending}",
                mime,
                help=about,
                on_click="ignore",
                icon=":material/download:",
            )
