"""Certifying a posterior's draw on the rows that trained it: what each bound pays, and what is refused."""

import copy
import io
import json
import math
import re

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import pacviz
from pacviz.bounds.draws import PLANNED_KLS, nearest_plan, share_of_draw
from tests.own.gaussians import far_from_the_data, gaussian_rows, sample, trained

pytestmark = pytest.mark.usefixtures("coarse_measuring")
REAL, FIT = gaussian_rows(300), gaussian_rows(100, seed=1)


@pytest.fixture(scope="module")
def posterior():
    return trained(REAL)


@pytest.fixture(scope="module")
def generator(posterior):
    return posterior.generator(sample)


def ends(found):
    return found.lower, found.upper, found.kernel.lower, found.kernel.upper


def nats(end, *terms):
    """Return what these terms add to an upper bound, or take from a lower one, times λ."""
    return sum(end.terms[term] for term in terms) * end.lam * (1 if end.side == "upper" else -1)


def assert_pays(found, generator, delta):
    """Each end gets half of δ, of which draw k has 1/(k(k + 1)), and its planned KL 1/2 or 1/18."""
    share = delta / 2 / (generator.number * (generator.number + 1))
    share /= 2 if generator.log_density_ratio < 8 else 18
    assert found.status == found.kernel.status == "certified"
    for end in ends(found):
        assert nats(end, "kl") == pytest.approx(generator.log_density_ratio)
        assert nats(end, "confidence", "allowance") == pytest.approx(-math.log(share))


def test_every_bound_pays_the_ratio_and_every_view_shows_it(generator):
    found = pacviz.certify(REAL, generator, FIT)
    assert generator.log_density_ratio > 1
    assert_pays(found, generator, 0.05)
    (model,) = json.loads(json.dumps(found.to_dict()))["models"]
    assert [model["bounds"][end.id]["terms"]["kl"] for end in ends(found)] == [
        end.terms["kl"] for end in ends(found)
    ]
    assert (model["input"]["source"], model["copying"]) == ("posterior", None)
    for text in (repr(found), found._repr_html_(), found.to_csv(), found.to_latex()):
        assert all(f"{end.terms['kl']:.3g}" in text for end in (found.upper, found.kernel.upper))
    (column,) = found._findings.column_intervals(found._model).values()
    for end in (column.lower, column.upper):
        assert nats(end, "kl") == pytest.approx(generator.log_density_ratio)

    held_out = pacviz.certify(REAL, gaussian_rows(2000, seed=2), FIT)
    only_here = [
        one.text for one in set(found.assumptions) - set(held_out.assumptions) if one.state == "declared"
    ]
    assert any("prior" in text and "sampling function" in text for text in only_here)
    assert len(set(held_out.assumptions) - set(found.assumptions)) == 1  # That the model never saw the rows.


def test_asking_again_gives_the_same_certificate(posterior, generator):
    first = pacviz.certify(REAL, generator).to_dict()
    (loaded := far_from_the_data()).load_state_dict(posterior.state_dict())
    generator.sample(10)
    for again in (generator, *(each.generator(sample) for each in (copy.deepcopy(posterior), loaded))):
        torch.seed()
        assert pacviz.certify(REAL, again).to_dict() == first


def test_a_draw_after_more_training_pays_more_and_models_share_delta_too():
    posterior = trained(REAL, seed=1)
    models = {"first": posterior.generator(sample), "rows": gaussian_rows(2000, seed=2) + 5}
    models["second"] = trained(REAL, 5, posterior).generator(sample)
    found = pacviz.compare(REAL, models, FIT, delta=0.1)
    for number, name in enumerate(("first", "second"), 1):
        assert models[name].number == number
        assert_pays(found[name], models[name], 0.1 / 3)
    assert not any("kl" in end.terms for end in ends(found["rows"]))
    assert set(found.nearer) == {("first", "rows"), ("second", "rows")}
    assert found.table()["copying"].notna().to_dict() == {"first": False, "second": False, "rows": True}
    assert pd.read_csv(io.StringIO(found.to_csv()))["real rows"].dropna().tolist() == [300] * 3


def test_the_shares_of_all_draws_and_plans_add_up_to_at_most_one():
    total = sum(share_of_draw(number, plan) for number in range(1, 2000) for plan in PLANNED_KLS)
    assert 0.999 < total <= 1


def test_the_nearest_plan_costs_little_more_than_a_plan_for_the_very_ratio():
    for ratio in (0, *np.geomspace(0.1, 1e6, 200)):
        plan = nearest_plan(ratio)
        assert plan in PLANNED_KLS
        paid, planned = (kl - math.log(0.025 * share_of_draw(1, plan)) for kl in (ratio, plan))
        # With the moment λ, the planned λ is √planned, and the least total would be 2√paid.
        assert paid / planned**0.5 + planned**0.5 < 1.12 * 2 * paid**0.5


def test_no_choice_reads_the_certificate_rows(generator):
    usual, other = (pacviz.certify(rows, generator, FIT) for rows in (REAL, 3 * gaussian_rows(300, seed=3)))
    assert [end.lam for end in ends(usual)] == [end.lam for end in ends(other)]
    assert all(usual.to_dict()[key] == other.to_dict()[key] for key in ("domain", "scaling"))


def test_features_and_pictures_pay_too(generator):
    first, second = (pacviz.certify(REAL, generator, features=np.tanh) for _ in range(2))
    assert_pays(first, generator, 0.05)
    assert first.to_dict() == second.to_dict()

    torch.manual_seed(0)
    painter = pacviz.Posterior(nn.Sequential(nn.Linear(16, 16), nn.Sigmoid(), nn.Unflatten(1, (4, 4))), 0.1)
    nn.init.ones_(painter.shift)
    drawn = painter.generator(lambda net, count: net(torch.randn(count, 16)))
    assert_pays(pacviz.certify(torch.rand(100, 4, 4), drawn), drawn, 0.05)


def test_the_ways_around_the_price_are_refused(posterior, generator):
    samples = generator.sample(1000)
    for unpaid in (
        posterior,
        generator.sample,
        lambda count: posterior(torch.randn(count, 1)),
        posterior(torch.randn(1000, 1)),
        torch.cat([posterior(torch.randn(100, 1)) for _ in range(10)]).detach().numpy(),
        samples,
        samples.double().numpy()[:500, 0],
        pd.DataFrame(samples),
    ):
        with pytest.raises(pacviz.InputError, match="pay"):
            pacviz.certify(REAL, unpaid)
    with pytest.raises(pacviz.InputError, match="pay"):
        pacviz.certify(REAL, generator, features=posterior)
    assert pacviz.certify(REAL, generator, fit=REAL).status == "invalid"


def test_a_loader_is_refused_with_a_way_that_works(generator):
    dataset = TensorDataset(torch.tensor(REAL))
    loader = DataLoader(dataset, 10, shuffle=True)
    for real in (dataset, loader):
        with pytest.raises(pacviz.InputError, match=r"torch\.cat"):
            pacviz.certify(real, generator)
    assert_pays(pacviz.certify(torch.cat([batch[0] for batch in loader]), generator), generator, 0.05)


def test_on_held_out_rows_the_drawn_module_needs_no_price(generator):
    net = generator.module()
    found = pacviz.certify(gaussian_rows(300, seed=4), lambda count: sample(net, count))
    assert found.status == "certified" and "kl" not in found.upper.terms


def test_copies_are_allowed_only_as_far_as_the_draw_pays_for_them():
    def picked(net, count):
        return net(torch.randint(300, (count,)))

    rows = torch.tensor(REAL)
    learned = pacviz.Posterior(nn.Embedding.from_pretrained(0 * rows, freeze=False), 1.0)
    learned.shift.data.copy_(rows[:, 0])
    nn.init.constant_(learned.log_ratio, -20)
    found = pacviz.certify(REAL, learned.generator(picked), FIT, independent=True)
    assert found.status == "certified" and found.upper.vacuous
    (copied,) = re.findall(r"\d+", " ".join(found.notes))
    assert 270 <= int(copied) <= 300

    in_the_prior = pacviz.Posterior(nn.Embedding.from_pretrained(rows, freeze=False), 1e-12).generator(picked)
    in_the_function = trained(REAL).generator(lambda net, count: rows[torch.randint(300, (count,))])
    for unpaid in (in_the_prior, in_the_function):
        assert pacviz.certify(REAL, unpaid, FIT, independent=True).status == "invalid"


def test_a_draw_does_not_decide_on_which_rows_other_models_are_measured(posterior):
    def with_gaps(rows):
        return np.where(np.random.random(rows.shape) < 0.1, np.nan, rows)

    np.random.seed(0)
    real, others = with_gaps(REAL), gaussian_rows(2000, seed=2)
    gappy = posterior.generator(lambda net, count: with_gaps(sample(net, count).numpy()))
    with pytest.raises(pacviz.InputError, match="gaps"):
        pacviz.compare(real, {"drawn": gappy, "other": others})
    assert_pays(pacviz.compare(real, {"drawn": gappy, "other": with_gaps(others)})["drawn"], gappy, 0.025)

    # The other model's gaps decide nothing if they are in a column that the draw lacks.
    def with_colours(rows):
        colours = np.random.choice(["red", "blue", None], len(rows))
        return pd.DataFrame({"x": rows[:, 0], "colour": colours})

    named = posterior.generator(
        lambda net, count: pd.DataFrame({"x": with_gaps(sample(net, count).numpy())[:, 0]})
    )
    with pytest.raises(pacviz.InputError, match="may not decide"):
        pacviz.compare(with_colours(real), {"drawn": named, "other": with_colours(others)})
