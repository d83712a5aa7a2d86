"""The Calculator page: inputs on the left, and on the right the bounds and their curves.

The page also says how many rows would bring a bound down to a target.
"""

from typing import Any

import streamlit as st

from pacviz.bounds.result import round_up
from pacviz.bounds.theorem import KlKind, Theorem
from pacviz.calculator import curves
from pacviz.calculator.case import Case
from pacviz.calculator.presets import PRESETS
from pacviz.calculator.sample_size import samples_needed
from pacviz.calculator.typed import make_case
from pacviz.calculator.wording import best_lam_line, sentence, small_kl_warning, term_label
from pacviz.ui.calculator import controls
from pacviz.ui.calculator.state import LEFT_OUT, CalculatorAddress, CalculatorView, current_address
from pacviz.ui.widgets.components import inputs_and_results, show_chart
from pacviz.ui.widgets.text import escape_markdown, show_error, show_formula
from pacviz.util.errors import InputError
from pacviz.views.calculator import against_lam, against_n, term_bars
from pacviz.views.captions import of_case
from pacviz.views.paper import captioned


def show_calculator() -> None:
    address = current_address()
    outcomes = [_outcome(theorem, address.values) for theorem in address.values.theorems]
    controls.choosers(address)
    inputs, results = inputs_and_results()
    with inputs:
        controls.input_rows(address)
    with results:
        _results(outcomes, address)
    with st.container(key="calculator-foot"):
        address.show_faults()
        readings = (
            small_kl_warning(one, address.values.inputs["n"]) for one in outcomes if isinstance(one, Case)
        )
        if warning := next(filter(None, readings), None):
            st.warning(escape_markdown(warning), icon=":material/warning:")
        st.container(key="calculator-totals").markdown(
            " · ".join(map(_total, address.values.theorems, outcomes))
        )
    address.write()


def _total(theorem: Theorem, outcome: Case | InputError) -> str:
    """Return a theorem's total as one line, for small screens where the results are far from the inputs."""
    total = f"**{round_up(outcome.total)}**" if isinstance(outcome, Case) else "no number; see why below"
    return f"{theorem.name} gives {total}"


def _results(outcomes: list[Case | InputError], address: CalculatorAddress) -> None:
    view = address.values
    cases = [outcome for outcome in outcomes if isinstance(outcome, Case)]
    columns = st.columns(2 if view.beside else [3, 2], gap="xsmall")
    for index, (theorem, outcome) in enumerate(zip(view.theorems, outcomes, strict=True)):
        with columns[index], _card(f"theorem-{index}"):
            _statement(theorem, view)
            if isinstance(outcome, Case):
                _breakdown(outcome, cases, index)
            else:
                show_error(str(outcome))
    if not view.beside:
        with columns[1], _card("assumptions"):
            _assumptions(view.theorem, outcomes[0], view)
    if cases:
        _curves(cases, address)
    if view.beside:
        for index, column in enumerate(st.columns(2, gap="xsmall")):
            with column, _card(f"assumptions-{index}"):
                _assumptions(view.theorems[index], outcomes[index], view)


def _outcome(theorem: Theorem, view: CalculatorView) -> Case | InputError:
    try:
        return make_case(theorem, view.inputs)
    except InputError as refusal:
        return refusal


def _card(name: str) -> Any:
    return st.container(key=f"calculator-card-{name}", border=True, height="stretch")


def _statement(theorem: Theorem, view: CalculatorView) -> None:
    left_out = LEFT_OUT.keys() - view.inputs.keys()
    latex = {term: formula for term, formula in theorem.latex.items() if term not in left_out}
    if "m" in theorem.inputs and "m" not in left_out:
        latex["exponential_moment"] = latex["exponential_moment"].replace("n}", r"\min(m,n)}")
    st.markdown(f"**{theorem.name}.** {escape_markdown(theorem.about)}")
    show_formula(rf"{theorem.quantity.latex} \le", latex)


def _breakdown(case: Case, reach: list[Case], index: int) -> None:
    terms = ", ".join(f"{term_label(name)} {term:.4g}" for name, term in case.terms.items())
    alt = f"The terms of {case.theorem.name} as bars: {terms}."
    figure = captioned(term_bars(case, reach), [f"The terms of {case.theorem.name}", of_case(case)], 280)
    show_chart(figure, key=f"terms-{index + 1}", alt=alt, height=165)
    vacuous = ":orange-badge[vacuous] " if case.result().vacuous else ""
    st.markdown(f":gray-badge[formula] {vacuous}{escape_markdown(sentence(case))}")


def _assumptions(theorem: Theorem, outcome: Case | InputError, view: CalculatorView) -> None:
    preset = PRESETS.get(view.preset or "")
    if isinstance(outcome, Case) and preset and "kl" in theorem.inputs:
        if preset.published and preset.bound_id == theorem.id:
            st.markdown(f"**Published: {preset.published:g}. Here: {round_up(outcome.total)}.**")
        st.caption(escape_markdown(preset.note))
    st.markdown(f"**{theorem.name} assumes**, and nothing here is checked:")
    listed = outcome.result().assumptions if isinstance(outcome, Case) else theorem.premises
    st.caption("\n".join(f"- {escape_markdown(assumption.text)}" for assumption in listed))


def _curves(cases: list[Case], address: CalculatorAddress) -> None:
    def each(lines: list[str]) -> str:
        names = [f"**{case.theorem.name}:** " if len(cases) > 1 else "" for case in cases]
        return "  \n".join(name + escape_markdown(line) for name, line in zip(names, lines, strict=True))

    by_lam, by_n, needed = st.columns([5, 6, 4], gap="xsmall")
    with by_lam, _card("lam"):
        lines = [best_lam_line(case) for case in cases]
        st.markdown("**Against λ**")
        if figure := against_lam(cases):
            figure = captioned(figure, ["The bound against λ", *map(of_case, cases), " ".join(lines)])
            show_chart(
                figure, key="against-lambda", alt=f"The bound against λ. {' '.join(lines)}", height=215
            )
        st.caption(each(lines))
    with by_n, _card("n"):
        st.markdown("**Against n**")
        if figure := against_n(cases):
            held = dict.fromkeys(map(_held_as_n_grows, cases))
            figure = captioned(figure, ["The bound against n", *map(of_case, cases), *held])
            alt = "The bound against n, for each way of setting λ, above the empirical loss."
            show_chart(figure, key="against-n", alt=alt, height=215)
        st.caption(each([_held_as_n_grows(case) for case in cases]))
    with needed, _card("needed"):
        st.markdown("**How many rows for a bound of ε?**")
        controls.input_row(address, "target")
        st.markdown(each([samples_needed(case, address.values.inputs["target"]).text for case in cases]))


def _held_as_n_grows(case: Case) -> str:
    """Return the caption that says which inputs stay fixed in the chart of the bound against n."""
    if reason := curves.why_no_curves(case):
        return f"There is no curve: {reason}."
    if "kl" not in case.values:
        return "The empirical loss stays as typed."
    if case.theorem.kl_kind is not KlKind.SUM_OVER_ROWS:
        return f"The KL stays as typed; m {'does too' if 'm' in case.values else 'follows n'}."
    ends = " The curves end where the confidence does." if "a" in case.values else ""
    return f"The KL per row stays as typed, so its sum grows.{ends}"
