"""What a Python caller may pass, and the one line that anything else gets."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch

import pacviz
from pacviz import cli

ROWS = np.random.default_rng(0).normal([0, 3], 1, (200, 2))
FRAME = pd.DataFrame(ROWS, columns=["a", "b"])
EXAMPLE = "example-vae-circle"


def train(data=FRAME, **settings):
    return pacviz.train("vae", data=data, **{"steps": 2, "width": 4} | settings)


def test_rows_in_memory_give_the_run_that_their_file_gives(tmp_path):
    def bounds(data):
        return {name: bound | {"scope": ""} for name, bound in train(data).summary()["bounds"].items()}

    np.save(tmp_path / "rows.npy", ROWS)
    from_file = bounds(tmp_path / "rows.npy")
    forms = [ROWS, ROWS.tolist(), torch.tensor(ROWS, requires_grad=True), FRAME, pa.table(FRAME)]
    forms += [FRAME.astype("Float64").set_index(FRAME.index[::-1]), FRAME.astype(object)]
    for data in forms:
        assert bounds(data) == from_file, type(data)


def test_a_run_keeps_its_rows_and_their_names_and_verifies():
    frame = FRAME.copy()
    run = train(frame)
    pd.testing.assert_frame_equal(frame, FRAME)
    frame[:] = 0
    assert list(run.sample(3)) == ["a", "b"]
    assert cli.run(["verify", run.id]) == 0
    assert list(train(FRAME["b"]).sample(3)) == ["b"]


def test_what_is_left_out_is_said_where_train_was_called():
    frame = FRAME.assign(kind="x", b=FRAME["b"].mask(FRAME.index < 3))
    with pytest.warns(UserWarning) as said:
        run = train(frame)
    assert run.summary()["columns"] == ["a", "b"]
    text = " ".join(str(each.message) for each in said)
    assert "'kind'" in text and "3 rows" in text and "--" not in text
    assert {each.filename for each in said} == {__file__}


@pytest.mark.parametrize("domain", [(-5, 9), [(-5, 9), (-5, 9)], np.array([[-5, 9]] * 2), "-5:9"])
def test_a_domain_is_a_pair_or_a_pair_for_each_column(domain):
    assert train(domain=domain, scaling="none").summary()["diameter"] == pytest.approx(14 * 2**0.5)


def test_the_numbers_and_lists_of_numpy_pandas_and_torch_are_taken():
    run = train(columns=FRAME.columns[::-1], seed=np.int64(3), lam=torch.tensor(50.0), delta=np.float64(0.1))
    summary = run.summary()
    assert (summary["columns"], summary["settings"]["seed"], summary["lam"]) == (["b", "a"], 3, 50)
    assert run.bound("vae-5.1", lam=np.float32(25), delta=torch.tensor(0.5)).confidence == 0.5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pacviz.train("vae", dataset=FRAME), "not this DataFrame; give your own rows as data="),
        (lambda: pacviz.train("vae", dataset=ROWS), "as data="),
        (lambda: pacviz.sweep("vae", dataset=FRAME), "as data="),
        (lambda: pacviz.train(FRAME), "no model this DataFrame"),
        (lambda: pacviz.train("vae", dataset="ring", columns=["a"]), "^columns applies only"),
        (lambda: train(dataset="ring"), "either a dataset"),
        (lambda: train(lam=[1, 2]), "pacviz.sweep takes a list"),
        (lambda: train(seed=FRAME["a"]), "one value, not this Series"),
        (lambda: train(domain=(1, 2, 3)), r"^domain takes \(low, high\)"),
        (lambda: train(domain=5), r"^domain takes \(low, high\)"),
        (lambda: train(domain=(5, -5)), "the lower one first"),
        (lambda: train(domain=[(0, 1)] * 3), "3 ranges"),
        (lambda: train(columns=["c"]), "'c'"),
        (lambda: train(scaling=ROWS), "scaling must be"),
        (lambda: train(sheet="2024"), "^data: sheet applies only to a file"),
        (lambda: train(np.zeros((9, 4, 4))), r"\(rows, columns\), not \(9, 4, 4\)"),
        (lambda: train(FRAME[:0]), "empty"),
        (lambda: train(FRAME[:3]), "rows"),
        (lambda: train(ROWS * 1j), "numbers|numeric"),
        (lambda: train(3), "not this int"),
        (lambda: pacviz.sweep("vae", dataset="ring", lam=[]), "no values"),
        (lambda: pacviz.sweep("vae", dataset="ring", lam=ROWS), "one value"),
        (lambda: pacviz.bound("held-out", n=FRAME, empirical=0, diameter=1), "this DataFrame"),
        (lambda: pacviz.bound(FRAME), "this DataFrame"),
        (lambda: pacviz.open_run(3), "no run '3'"),
        (lambda: pacviz.open_run(FRAME), "no run"),
        (lambda: pacviz.open_run(EXAMPLE).bound("vae-4.3", lam=1e-320), "too large to compute"),
        (lambda: pacviz.open_run(EXAMPLE).bound("vae-4.3", lam=ROWS), "one value"),
        (lambda: pacviz.open_run(EXAMPLE).sample("3"), "whole number .* not '3'"),
        (lambda: pacviz.open_run(EXAMPLE).history("gan-3.1-ii"), "choose from"),
        (lambda: pacviz.open_run(EXAMPLE).plot(kind="pie"), "choose from terms"),
        (lambda: pacviz.open_run(EXAMPLE).plot("held-out", kind="lam"), "no λ"),
    ],
)
def test_bad_input_is_one_line_in_the_words_of_python_and_stores_nothing(call, cause):
    with pytest.raises(pacviz.InputError, match=cause) as refusal:
        call()
    text = str(refusal.value)
    assert "\n" not in text and "--" not in text and len(text) < 300
    assert pacviz.list_runs() == []
