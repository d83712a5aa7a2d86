"""Repeated rows that show a premise to have failed. The statistical tests are in `data/repeats.py`."""

from pacviz.bounds.result import Assumption
from pacviz.data import repeats
from pacviz.util.arrays import Floats


def of_real(real: Floats, fit: Floats | None) -> Assumption:
    if fit is not None and repeats.copied(real, fit):
        fault = "The real rows repeat fit rows more often than chance explains; keep the two apart."
    elif repeats.duplicated(real):
        fault = "The real rows repeat each other as independent rows do not; remove the duplicates."
    else:
        return Assumption("checked", "No more real rows are duplicates, or fit rows, than chance explains.")
    return Assumption("violated", fault)


def of_generated(
    real: Floats, fit: Floats | None, generated: Floats, trained_on: Floats | None
) -> Assumption:
    """`real` includes any rows that were set aside, since they too show whether the model saw this table."""
    if trained_on is not None and repeats.copied(real, trained_on):
        fault = "The real rows repeat rows that this run was trained on; give rows that it never saw."
    elif repeats.copied(real, generated):
        fault = "The generated rows copy real rows more often than chance explains, so the model saw them."
    elif fit is not None and (
        repeats.in_the_same_order(fit, generated) or repeats.dealt_from(fit, generated)
    ):
        fault = "The generated rows are the fit rows, which must be other rows."
    elif repeats.duplicated(generated):
        fault = "The generated rows repeat each other as independent draws do not; use each draw once."
    else:
        return Assumption("checked", "No more generated rows are copies or duplicates than chance explains.")
    return Assumption("violated", fault)
