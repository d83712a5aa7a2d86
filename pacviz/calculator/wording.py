"""A case in plain words. Typed numbers earn no certificate, so every claim is conditional."""

from pacviz.bounds.result import percent_down, round_up
from pacviz.bounds.wording import verdict
from pacviz.calculator.case import Case


def sentence(case: Case) -> str:
    return (
        f"If the inputs and assumptions hold, then with probability {percent_down(case.confidence)} "
        f"{case.theorem.quantity.text} is at most {round_up(case.total)}. {verdict(case.terms, case.ceiling)}"
    )


def best_lam_line(case: Case) -> str:
    if case.best_lam is None:
        return f"There is no best λ: {case.no_best_lam_because or 'it is not a finite number'}."
    return f"The best λ is {case.best_lam:,.6g}, which gives {round_up(case.at_best_lam().total)}."
