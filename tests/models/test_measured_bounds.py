"""What the models give the bounds with a measured moment."""

import dataclasses
import math

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from pacviz.bounds import certificate
from pacviz.bounds.catalogue import THEOREMS
from pacviz.distances.wasserstein import W1
from pacviz.distances.wasserstein import measurements as distance
from tests.support import build_model

BEFOREHAND = ("copies", "reach", "fit_radii", "pilot_radii", "fit_witness", "pilot_witness")
BEFOREHAND += ("fit_reconstruction", "fit_losses")
MODELS = [("vae", "ring"), ("wgan", "ring"), ("ebgan", "ring"), ("vae", "mnist-5k"), ("wgan", "mnist-5k")]


def small_model(name, dataset="ring", fit_rows=120):
    def cut(splits):
        return dataclasses.replace(splits, fit=splits.fit[:fit_rows], test=splits.test[:40])

    model = build_model(name, cut, dataset=dataset, n=40, steps=12)
    model.train()
    return model


def own_lams(model):
    known = model.evidence()
    met = [t for t in model.settings.final_theorems() if not t.unmet(known.measured) and not t.has_slider]
    return known.measured, {t.id: certificate.result(t, known, model.recipe.lam, 0.05).lam for t in met}


@pytest.mark.parametrize(("name", "dataset"), MODELS)
def test_no_witness_centre_or_lam_depends_on_a_certificate_row_or_a_scored_point(name, dataset, monkeypatch):
    model, given, measure = small_model(name, dataset), [], distance.measure
    monkeypatch.setattr(distance, "measure", lambda samples: given.append(samples) or measure(samples))
    before, lams = own_lams(model)
    assert {"w1-upper", "w1-lower"} <= lams.keys()
    fit, fakes, pilots = given[0].fit, given[0].fakes, given[0].pilots
    assert fit is model.splits.fit
    assert len({row.tobytes() for row in (*fakes, *pilots)}) == len(fakes) + len(pilots)

    model.splits = dataclasses.replace(model.splits, certificate=model.splits.test)
    monkeypatch.setattr(distance, "measure", lambda s: measure(dataclasses.replace(s, fakes=s.fakes / 2)))
    after, same_lams = own_lams(model)
    assert same_lams == lams
    assert [after.get(key) for key in BEFOREHAND] == [before.get(key) for key in BEFOREHAND]
    assert all(after[key] != before[key] for key in ("radii", "fake_radii", "witness", "fake_witness"))


def test_a_gan_pays_its_ratio_at_both_ends_and_a_vae_pays_none():
    known = small_model("wgan").evidence()
    dearer = dataclasses.replace(known, measured={**known.measured, "log_density_ratio": 3.0})
    usual, found = W1.interval(known, 0.05), W1.interval(dearer, 0.05)
    assert (found.lower.lam, found.upper.lam) == (usual.lower.lam, usual.upper.lam)
    assert (found.lower.terms["kl"], found.upper.terms["kl"]) == (-3 / found.lower.lam, 3 / found.upper.lam)
    # A generator that saw the rows, and has no ratio to pay, gets neither end.
    seen = {name: value for name, value in known.measured.items() if name != "log_density_ratio"}
    assert W1.interval(dataclasses.replace(known, measured=seen), 0.05) is None
    found = W1.interval(small_model("vae").evidence(), 0.05)
    assert "kl" not in found.lower.terms | found.upper.terms


@pytest.mark.parametrize("fit_rows", [120, 25])
def test_the_matched_bound_pays_for_its_sampled_codes_without_the_constant(fit_rows):
    model = small_model("vae", fit_rows=fit_rows)
    known, real, fit = model.evidence(), model.splits.certificate, model.splits.fit
    bound, measured = certificate.result(THEOREMS["vae-matched"], known, 1, 0.05), known.measured
    cost = np.linalg.norm(real[:, None] - np.resize(fit, real.shape), axis=2)
    u = bound.lam * np.linalg.norm(real - fit.mean(axis=0), axis=1) / 40
    price = math.log(4 / 0.05)
    distance_to_fit = (
        cost[linear_sum_assignment(cost)].mean() + (price - (np.log(1 - u) + u).sum()) / bound.lam
    )
    total = measured["fit_reconstruction"] + 6.4 * math.sqrt(price / 80)
    total += (1 + measured["k_encoder"] * measured["k_decoder"]) * distance_to_fit
    assert total <= bound.total <= 1.001 * total


@pytest.mark.parametrize("name", ["vae", "wgan"])
def test_after_the_first_an_estimate_matches_nothing_more_than_the_papers_bounds_need(name, monkeypatch):
    model, calls = small_model(name), []
    model.measure(0, final=False)
    for module in ("distances.wasserstein.transport", "models.measuring"):
        monkeypatch.setattr(f"pacviz.{module}.transport_cost", lambda *_, **__: calls.append(1) or 1.0)
    measured = model.measure(1, final=False).scalars
    assert len(calls) == {"vae": 3, "wgan": 2}[name]
    known = {"n": 40, **model.space.facts(), **model.settings.facts(model.space), **measured}
    assert THEOREMS["w1-upper"].unmet(known) is None and THEOREMS["w1-lower"].unmet(known)
