import plotly.graph_objects as go
import pytest

from pacviz.bounds.catalogue import TYPED
from pacviz.calculator.presets import starting_values
from pacviz.calculator.typed import make_case
from pacviz.views import calculator

EXTREMES = [{}, {"empirical": 0, "kl": 0, "n": 1}, {"kl": 1e300}, {"lam": 1e-300, "kl": 0, "delta": 1e-300}]


@pytest.mark.parametrize("theorem", TYPED.values(), ids=TYPED)
def test_every_theorem_can_be_drawn_from_its_starting_values_and_from_extreme_ones(theorem):
    for changes in EXTREMES:
        case = make_case(theorem, starting_values(theorem) | changes)
        drawn = [
            calculator.term_bars(case, [case]),
            calculator.against_lam([case]),
            calculator.against_n([case]),
        ]
        typed_moment = "moment" in theorem.inputs
        assert (drawn[1] is None) == (typed_moment or "lam" not in theorem.inputs)
        assert (drawn[2] is None) == typed_moment
    for figure in filter(None, drawn):
        go.Figure(figure)
