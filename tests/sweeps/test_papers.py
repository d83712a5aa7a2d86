"""The shipped results against the papers. The slow test shows that the command still makes them."""

import json

import numpy as np
import pytest
import torch

from pacviz import cli
from pacviz.bounds.published import VAE_TABLES
from pacviz.data.named.datasets import DATASETS
from pacviz.models.catalogue import VaeSettings
from pacviz.models.vae.trainer import Vae
from pacviz.runs.disk.files import MB
from pacviz.runs.home.room import bytes_under
from pacviz.runs.papers.catalogue import EXPERIMENTS
from pacviz.util.locations import ASSETS
from tests.tiny import shrink_runs


def check_table(rows, table):
    assert len(rows) == 9
    for row, published in zip(rows, table.rows, strict=True):
        assert row["lam"] == pytest.approx(20_000 / published.n_over_lam)
        assert row["true_risk"] == pytest.approx(published.true_risk, rel=0.08)
        assert row["empirical"] == pytest.approx(published.empirical, rel=0.08)
        assert row["exponential_moment"] == pytest.approx(published.exponential_moment, rel=0.005)
        assert row["average_distance"] == pytest.approx(table.average_distance, rel=0.005)
        terms = ("empirical", "kl", "average_distance", "exponential_moment", "confidence")
        assert row["total"] == pytest.approx(sum(row[term] for term in terms))
        assert row["total"] < row["certified"]


def check_figure(rows):
    assert [row["sigma0"] for row in rows] == [1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1]
    for form in ("gan-3.1-i", "gan-3.1-ii"):
        *others, worst = (row["bounds"][form]["total"] for row in rows)
        assert worst > 2 * max(others)
    for row in rows:
        assert abs(row["train_risk"] - row["test_risk"]) < 0.03
        certified = row["bounds"]["gan-3.1-ii"]
        assert certified["status"] == "certified"
        assert certified["total"] >= certified["true_risk"]


def check(name, rows):
    check_table(rows, VAE_TABLES[int(name[-1]) - 1]) if name.startswith("vae") else check_figure(rows)


PLOTTED = ["vae-table-1", "vae-table-2", "gan-figure-1", "gan-figure-2"]


@pytest.mark.parametrize("name", PLOTTED)
def test_the_shipped_results_are_of_this_design_and_show_the_papers_findings(name):
    experiment = EXPERIMENTS[name]
    shipped = experiment.shipped()
    assert shipped["settings"] == {key: list(values) for key, values in experiment.design.values.items()}
    assert shipped["findings"] == experiment.findings(shipped["rows"])
    assert shipped["discrepancies"] == list(experiment.discrepancies)
    check(name, shipped["rows"])


@pytest.mark.parametrize(
    ("name", "ratio", "larger", "said"),
    [
        ("vae-table-1", "3.83", 0, "our totals are the smaller"),
        ("vae-table-2", "2.04", 5, "from λ = 10n the true KL is above that, and our totals are the larger"),
    ],
)
def test_each_tables_note_on_the_kl_agrees_with_its_own_rows(name, ratio, larger, said):
    shipped = EXPERIMENTS[name].shipped()
    rows, note = shipped["rows"], shipped["discrepancies"][0]
    assert said in note and "near 2 nats a point" in note
    assert f"{ratio} times ours; ours is the larger in {larger} of 9" in " ".join(shipped["findings"])
    assert f"{rows[-1]['published']['kl'] / rows[-1]['kl']:.2f}" == ratio
    for row in rows:
        assert row["published"]["kl"] * row["lam"] / 20_000 == pytest.approx(2, abs=0.15)
        ours_is_larger = bool(larger) and row["lam"] >= 10 * 20_000
        assert (row["kl"] > row["published"]["kl"]) == ours_is_larger
        assert (row["total"] > row["published"]["total"]) == ours_is_larger


def test_only_table_1_needs_the_note_on_a_smaller_box():
    """The text's 4σ gives these diameters, and the average distance is 2 · 2 · Δ."""
    for name, by_the_text in (("vae-table-1", np.hypot(2.8, 0.8)), ("vae-table-2", 3.8)):
        shipped = EXPERIMENTS[name].shipped()
        printed = shipped["rows"][0]["published"]["average_distance"] / 4
        noted = "a box at 3σ" in " ".join(shipped["discrepancies"])
        assert noted == (printed != pytest.approx(by_the_text, rel=1e-3))
        assert noted == (printed == pytest.approx(np.hypot(2.6, 0.6), rel=1e-3))


@pytest.mark.parametrize(("name", "n"), [("gan-figure-1", 30_000), ("gan-figure-2", 50_000)])
def test_each_figures_notes_agree_with_its_own_rows(name, n):
    shipped = EXPERIMENTS[name].shipped()
    notes, found = " ".join(shipped["discrepancies"]), [row["bounds"] for row in shipped["rows"]]
    assert "can lie below the transport cost" in notes and "n/512 here" in notes
    assert any(each["gan-3.1-i"]["total"] < each["gan-3.1-ii"]["true_risk"] for each in found)
    assert {(each["gan-3.1-i"]["status"], each["gan-3.1-i"]["lam"]) for each in found} == {
        ("estimate", n / 512)
    }


@pytest.mark.slow
@pytest.mark.parametrize("index", [0, 8])
@pytest.mark.parametrize(("table", "used"), list(zip(VAE_TABLES, (1, 2), strict=True)))
def test_sigma_in_place_of_its_log_variance_gives_the_published_kl(table, used, index):
    row, splits = table.rows[index], DATASETS[table.dataset].splits(None, 100)
    settings = VaeSettings(dataset=table.dataset, lam=f"n/{row.n_over_lam}", steps=1200)
    vae = Vae(splits, settings, np.random.default_rng(100))
    vae.train()
    mu, log_sigma = (part.detach().numpy() for part in vae.nets.encode(torch.tensor(splits.test).float()))
    sigma = np.exp(log_sigma)
    theirs = (mu**2 + np.exp(sigma) - sigma - 1).sum(axis=1).mean() / 2
    assert theirs == pytest.approx(row.kl / row.n_over_lam, rel=0.1)
    assert (mu.var(axis=0) > 0.1).sum() == used


@pytest.mark.slow
@pytest.mark.parametrize("name", PLOTTED)
def test_the_command_reproduces_the_paper(name, capsys):
    assert cli.run(["reproduce", name, "--json"]) == 0
    check(name, json.loads(capsys.readouterr().out)["rows"])


def test_the_command_sets_its_own_runs_beside_the_published_rows(monkeypatch, capsys):
    shrink_runs(monkeypatch)
    assert cli.run(["reproduce", "vae-table-2", "--json"]) == 0
    row = json.loads(capsys.readouterr().out)["rows"][1]
    assert row["exponential_moment"] == pytest.approx(40 * 3.8**2 / 8)
    assert row["difference"]["empirical"] == pytest.approx(row["empirical"] - 0.1362)
    assert cli.run(["reproduce", "vae-table-2"]) == 0
    assert "87.59" in capsys.readouterr().out


def test_the_mnist_experiment_refuses_data_that_is_not_images(store, capsys):
    assert cli.run(["reproduce", "gan-mnist", "--dataset=ring", "--preset=small", "--features=none"]) == 2
    assert "an experiment on images" in capsys.readouterr().err
    assert store.run_ids() == []


def test_all_that_ships_stays_under_25_mb():
    assert sum(bytes_under(ASSETS / folder) for folder in ("examples", "papers", "sweeps")) < 25 * MB
