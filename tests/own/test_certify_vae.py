"""`pacviz.certify_vae`, against runs, against a linear-Gaussian VAE with known truth, and on bad input."""

import copy
import math
import pickle
import shutil
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.distributions import Independent, LogNormal, Normal
from torch.nn import functional as F

import pacviz
from pacviz.bounds import premises
from pacviz.data.comparing import samples
from pacviz.util.arrays import Stream
from tests.own.layers import Forward

NEED_NO_CONSTANT = {"held-out", "held-out-measured", "vae-5.1", "transport"}
ALL = NEED_NO_CONSTANT | {"vae-4.2", "vae-4.3", "vae-5.2", "vae-matched"}
REAL, FIT = np.random.default_rng(0).uniform(size=(2, 60, 2))
MEAN_OF_ABS = math.sqrt(2 / math.pi)  # Of a standard normal number.


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


class Vae(nn.Module):
    """A VAE as researchers write one."""

    def __init__(self, in_encoder=nn.Identity, in_decoder=nn.Identity):
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(2, 8), nn.BatchNorm1d(8), in_encoder(), nn.GELU(), nn.Dropout(0.2)
        )
        self.mu, self.logvar = nn.Linear(8, 3), nn.Linear(8, 3)
        self.decoder = nn.Sequential(
            nn.Linear(3, 8), in_decoder(), nn.ReLU(True), nn.Linear(8, 2), nn.Sigmoid()
        )

    def encode(self, x):
        hidden = self.body(x)
        return self.mu(hidden), self.logvar(hidden)


def certify(vae, real=REAL, fit=FIT, **options):
    options = {"encoder_returns": "mu, logvar", "domain": (0, 1)} | options
    return pacviz.certify_vae(vae.encode, vae.decoder, real, fit, **options)


def returning(vae, form):
    return Forward(lambda x, vae: form(*vae.encode(x)), vae)


def linear(weight):
    layer = nn.Linear(1, 1, bias=False)
    layer.weight.data.fill_(weight)
    return layer


def totals(found):
    return {name: result.total for name, result in found.items()}


@pytest.mark.parametrize("on_a_table", [True, False])
def test_the_modules_of_a_run_give_that_runs_own_terms(
    on_a_table, store, small_run, coarse_measuring, few_test_rows
):
    table = pd.DataFrame(np.random.default_rng(0).uniform([0, 50], [1, 900], (2000, 2)), columns=["a", "b"])
    data = {"data": table} if on_a_table else {"dataset": "circle", "fit_rows": 900}
    folder = small_run(**data, n=900, steps=30, width=16, lam="4*n")
    run, splits = pacviz.Run(folder), store.splits(folder)
    real, fit = (splits.space.to_own_units(rows) for rows in (splits.certificate, splits.fit))
    if on_a_table:  # The columns are found by their names.
        real, fit = (pd.DataFrame(rows[:, ::-1], columns=["b", "a"]) for rows in (real, fit))
    modules = run.modules()
    found = pacviz.certify_vae(modules["encoder"], modules["decoder"], real, fit, lam="4*n")

    measured = run.summary()["measured"]
    assert found.keys() == ALL and found.diameter == run.summary()["diameter"]
    assert (found.k_encoder, found.k_decoder) == pytest.approx(
        (measured["k_encoder"], measured["k_decoder"]), 1e-3
    )
    for name, ours in found.items():
        theirs = run.bound(name)
        assert (ours.status, ours.terms.keys()) == (theirs.status, theirs.terms.keys())
        for term, value in ours.terms.items():
            is_sampled = term == "empirical" or name in ("vae-4.2", "held-out-measured", "vae-matched")
            assert value == pytest.approx(theirs.terms[term], rel=0.15 if is_sampled else 1e-3), (name, term)


def test_the_modules_of_a_run_are_not_certified_on_rows_that_it_trained_on(small_run, store):
    table, fresh = (
        pd.DataFrame(rows, columns=["a", "b"]) for rows in np.random.default_rng(0).random((2, 800, 2))
    )
    folder = small_run(data=table, width=8)
    modules = pacviz.Run(folder).modules()

    def statuses(real):
        return {
            one.status for one in pacviz.certify_vae(modules["encoder"], modules["decoder"], real).values()
        }

    assert statuses(table) == statuses(table.to_numpy()) == {"invalid"} and "certified" in statuses(fresh)
    shutil.rmtree(folder.path)
    assert statuses(table) == {"estimate"}


@pytest.mark.parametrize("shape", [(784,), (1, 28, 28)])
def test_nor_on_the_pictures_that_it_trained_on(small_run, store, shape):
    folder = small_run(dataset="mnist-5k", n=40, steps=2, width=8)
    modules, splits = pacviz.Run(folder).modules(), store.splits(folder)
    for rows, is_seen in [(splits.fit, True), (splits.test, False)]:
        real = splits.space.points(rows[:80]).reshape(-1, *shape)
        found = pacviz.certify_vae(modules["encoder"], modules["decoder"], real)
        assert (found["held-out"].status == "invalid") == is_seen


def test_an_encoder_that_saw_the_rows_keeps_the_papers_theorems_and_loses_the_held_out_bounds():
    vae, held_out = Vae(), {"held-out", "held-out-measured"}
    with pytest.warns(UserWarning, match="held-out"):
        found = certify(vae, encoder_saw_real=True)
    assert found.not_applicable.keys() == held_out
    assert totals(found) == {
        name: total for name, total in totals(certify(vae)).items() if name not in held_out
    }


@pytest.mark.parametrize("a, sigma, w", [(0.8, 0.6, 1.0), (0.2, 0.5, 0.4)])
def test_a_linear_gaussian_vae_has_its_known_terms_and_bounds_above_the_truth(a, sigma, w):
    """x ∼ N(0, 1), q = N(ax, σ²) and g(z) = wz, so every quantity is the mean of a half-normal."""
    real, n = np.random.default_rng(1).normal(size=(500, 1)), 500
    encoder = Forward(lambda x, mean: Normal(mean(x), sigma), linear(a))
    fit = np.random.default_rng(2).normal(size=(500, 1))
    found = pacviz.certify_vae(encoder, linear(w), real, fit, lam="n/2", domain=(-5, 5))

    assert (found.k_encoder, found.k_decoder, found.diameter) == pytest.approx((a, w, 10), rel=1e-6)
    loss, mu = MEAN_OF_ABS * math.hypot(1 - a * w, w * sigma), a * real
    kl = np.sum((mu**2 + sigma**2 - 1) / 2 - math.log(sigma))
    exact = {"kl": kl / (n / 2), "exponential_moment": 100 / 16, "confidence": math.log(20) / (n / 2)}
    for name, term in (
        ("vae-4.3", {"average_distance": a * w * 10}),
        ("vae-5.2", {"latent_gap": w * np.hypot(mu, sigma - 1).mean()}),
    ):
        assert {key: found[name].terms[key] for key in exact | term} == pytest.approx(exact | term, rel=1e-6)
        assert found[name].terms["empirical"] == pytest.approx(loss, rel=0.1)
    truths = dict.fromkeys(("vae-4.3", "held-out", "held-out-measured", "vae-matched"), loss)
    truths |= dict.fromkeys(("vae-5.2", "transport"), MEAN_OF_ABS * abs(1 - w))
    truths["vae-5.1"] = MEAN_OF_ABS * abs(1 - w * math.hypot(a, sigma))
    for name, truth in truths.items():
        assert found[name].status == "certified" and truth <= found[name].total
    assert found["held-out-measured"].total < loss + 0.25


def test_clipping_does_not_flatter_a_decoder_that_leaves_the_domain():
    encoder = Forward(lambda x: Normal(0 * x, 1.0))
    with pytest.warns(UserWarning, match="outside the domain"):
        found = pacviz.certify_vae(encoder, linear(100), REAL[:, :1], FIT[:, :1])
    for result in found.values():
        assert result.total > 100 * MEAN_OF_ABS and result.total == pytest.approx(sum(result.terms.values()))
    assert found.diameter == pytest.approx(np.ptp(FIT[:, 0]))


def test_a_bound_says_that_it_is_about_clipped_outputs_even_if_none_was_seen_to_move():
    """At one code in three million this decoder is so far out that its unclipped loss is above 10,000."""
    vae = Vae()
    vae.decoder = Forward(lambda z, usual: usual(z) + 1e12 * (z[:, :1] - 5).relu(), vae.decoder)
    found = certify(vae)
    for result in found.values():
        assert "outside" not in result.terms
        assert "clipped" in result.scope and premises.NO_FARTHER_ROWS in result.assumptions
    assert "clipped" in str(found)


def test_a_lambda_that_calls_the_original_layers_does_not_train_them():
    vae = Vae()
    wanted, state = totals(certify(vae)), copy.deepcopy(vae.state_dict())
    encoder = Forward(lambda x, its_copy: vae.encode(x), vae)
    found = pacviz.certify_vae(encoder, vae.decoder, REAL, FIT, encoder_returns="mu, logvar", domain=(0, 1))
    assert totals(found) == pytest.approx(wanted, rel=1e-4) and all(part.training for part in vae.modules())
    torch.testing.assert_close(vae.state_dict(), state, rtol=0, atol=0)


def test_an_encoder_that_fails_only_where_there_are_no_rows_keeps_the_other_theorems():
    encoder = Forward(lambda x: Normal(x, 2 - x))
    with pytest.warns(UserWarning):
        found = pacviz.certify_vae(encoder, nn.Sigmoid(), REAL, FIT, domain=(0, 3))
    assert found.keys() == NEED_NO_CONSTANT | {"vae-5.2"}


def test_every_way_to_name_the_encoders_outputs_gives_the_same_bounds():
    vae, pair = Vae(), namedtuple("Pair", "log_var mean")
    wanted = certify(vae)
    assert wanted.keys() == ALL and wanted["vae-4.3"].status == "certified"
    for form, names in [
        (lambda mu, logvar: Independent(Normal(mu, (logvar / 2).exp()), 1), None),
        (lambda mu, logvar: {"logvar": logvar, "mu": mu, "other": None}, None),
        (lambda mu, logvar: pair(logvar, mu), None),
        (lambda mu, logvar: [logvar / 2, mu], "log_sigma, mu"),
        (lambda mu, logvar: (torch.normal(mu, 1.0), mu, (logvar / 2).exp()), "z, mu, sigma"),
    ]:
        found = pacviz.certify_vae(
            returning(vae, form), vae.decoder, REAL, FIT, encoder_returns=names, domain=(0, 1)
        )
        assert totals(found) == pytest.approx(totals(wanted))


def test_the_callers_modules_and_random_state_stay_and_change_no_number():
    vae = Vae()
    vae.mu.eval(), vae.logvar.requires_grad_(False)
    vae.cached = vae.encode(torch.ones(2, 2))[0]  # deepcopy refuses such a tensor.
    encoder = returning(vae, lambda mu, logvar: (mu + torch.randn_like(mu), mu, logvar))
    state, random, modes = (
        copy.deepcopy(vae.state_dict()),
        torch.get_rng_state(),
        [m.training for m in vae.modules()],
    )
    found = pacviz.certify_vae(
        encoder, vae.decoder, REAL, FIT, encoder_returns="z, mu, logvar", domain=(0, 1)
    )
    assert torch.equal(random, torch.get_rng_state()) and modes == [m.training for m in vae.modules()]
    torch.testing.assert_close(vae.state_dict(), state, rtol=0, atol=0)
    torch.manual_seed(1)
    with torch.inference_mode(), torch.autocast("cpu"):
        assert certify(vae.eval()) == found
    assert pickle.loads(pickle.dumps(found)).k_encoder == found.k_encoder


def test_other_units_scale_the_bounds_and_standardising_undoes_that():
    vae = Vae()
    encoder = Forward(lambda x, vae: vae.encode((x - 7) / 1000), vae)
    decoder = Forward(lambda z, vae: 7 + 1000 * vae.decoder(z), vae)

    def in_thousands(**options):
        rows = (7 + 1000 * REAL, 7 + 1000 * FIT)
        return pacviz.certify_vae(
            encoder, decoder, *rows, encoder_returns="mu, logvar", domain=(7, 1007), **options
        )

    plain, large = certify(vae), in_thousands()
    assert (large.k_encoder, large.k_decoder) == pytest.approx(
        (plain.k_encoder / 1000, plain.k_decoder * 1000)
    )
    assert large["held-out"].total == pytest.approx(1000 * plain["held-out"].total)
    assert totals(in_thousands(scaling="column")) == pytest.approx(totals(certify(vae, scaling="column")))


@pytest.mark.parametrize("network, given", [("encoder", {"vae-5.2"}), ("decoder", set())])
def test_a_layer_with_no_bound_is_named_and_the_other_theorems_are_given(network, given):
    vae = Vae(**{f"in_{network}": lambda: nn.LayerNorm(8)})
    with pytest.warns(UserWarning, match="LayerNorm"):
        found = certify(vae)
    assert found.keys() == NEED_NO_CONSTANT | given and found.not_applicable.keys() == ALL - found.keys()
    assert getattr(found, f"k_{network}") is None and all(one.status == "certified" for one in found.values())
    with pytest.raises(KeyError, match="body.2" if network == "encoder" else r"layer '1'"):
        found["vae-4.3"]
    assert "LayerNorm" in str(found) and "LayerNorm" in found._repr_html_()


@pytest.mark.parametrize("low", [0, -1])
def test_pictures_reach_a_convolutional_vae_in_their_own_shape_and_units(low):
    real, fit = low + (1 - low) * torch.rand(2, 40, 3, 4, 6)
    heads = nn.Conv2d(3, 4, 2, 2)
    encoder = Forward(lambda x, heads: heads(x.float()).chunk(2, dim=1), heads)  # So it stays in float32.
    decoder = nn.Sequential(nn.ConvTranspose2d(2, 3, 2, 2), nn.Tanh() if low else nn.Sigmoid())
    options = {"domain": (-1, 1)} if low else {}
    found = pacviz.certify_vae(encoder, decoder, real, fit, encoder_returns="mu, logvar", **options)

    assert found.keys() == ALL and found.diameter == pytest.approx((1 - low) * math.sqrt(72))
    with torch.no_grad():
        mu, logvar = encoder(real)
        loss = (decoder(mu + (logvar / 2).exp() * torch.randn_like(mu)) - real).flatten(1).norm(dim=1).mean()
    terms = found["vae-4.3"].terms
    assert terms["kl"] == pytest.approx(float((mu**2 + logvar.exp() - 1 - logvar).sum() / 2 / 40), rel=1e-4)
    assert terms["empirical"] == pytest.approx(float(loss), rel=0.05) and "outside" not in terms
    seen = pacviz.certify_vae(encoder, decoder, real, real.flip(0), encoder_returns="mu, logvar", **options)
    assert seen["held-out"].status == "invalid"


def test_the_signs_withdraw_every_certificate():
    vae, rng = Vae(), np.random.default_rng(3)

    def statuses(real, fit=FIT, **options):
        return {
            result.status for name, result in certify(vae, real, fit, **options).items() if name != "vae-4.2"
        }

    assert statuses(np.concatenate([REAL, FIT[:40]])) == {"invalid"}
    assert statuses(np.tile(rng.uniform(size=(100, 2)), (2, 1))) == {"invalid"}
    walk = 0.5 + rng.normal(0, 0.01, (300, 2)).cumsum(axis=0)
    assert statuses(walk) == {"estimate"} and statuses(walk, independent=True) == {"certified"}

    real = rng.uniform(size=(200, 2))
    vae.decoder = Forward(
        lambda z: torch.from_numpy(real)[(1e6 * z[:, 0]).long() % 200]
    )  # It learned by heart.
    with pytest.warns(UserWarning):
        assert statuses(real) == {"invalid"}


def test_without_fit_rows_no_certificate_row_moves_the_domain():
    vae, real = Vae(), np.concatenate([REAL, FIT])
    first = certify(vae, real, None, domain=None)
    moved = real.copy()
    moved[samples.random_order(120, Stream.DATA)[30:]] *= 1.5
    second = certify(vae, moved, None, domain=None)
    assert (first.n, first.diameter) == (90, second.diameter)
    assert second["held-out"].terms["outside"] > first["held-out"].terms["outside"]


def test_what_each_network_may_have_seen_is_declared():
    found = certify(Vae())
    wanted = dict.fromkeys(("held-out", "held-out-measured"), premises.UNSEEN) | {
        "vae-matched": premises.FIT_ROWS_APART
    }
    for name, result in found.items():
        assert (
            pacviz.Assumption("declared", wanted.get(name, premises.DECODER_UNSEEN).text)
            in result.assumptions
        )


def bad_inputs():
    vae = Vae()

    def encoder(form, names="mu, logvar"):
        return {"encoder": returning(vae, form), "encoder_returns": names}

    return vae, {
        "encoder_returns=": {"encoder_returns": None},
        "not 'mu'": {"encoder_returns": "mu"},
        "names 3": {"encoder_returns": "z, mu, logvar"},
        "not a positive": {"encoder_returns": "mu, sigma"},
        "contradicts": encoder(lambda mu, logvar: Normal(mu, logvar.exp())),
        "LogNormal": encoder(lambda mu, logvar: LogNormal(mu, logvar.exp()), None),
        "one tensor": encoder(lambda *both: torch.cat(both, 1)),
        "one σ for each": encoder(lambda mu, logvar: (mu, logvar[:, :2])),
        "each time": encoder(lambda mu, logvar: (F.dropout(mu), logvar)),
        "rest of the batch": encoder(lambda mu, logvar: (mu - mu.mean(0), logvar)),
        "plain function": {"encoder": lambda x: vae.encode(x)},
        "fails on a batch": {"real": REAL[:, :1], "fit": None},
        "this tuple": {"decoder": Forward(lambda z: (z, z))},
        "returns the shape": {"decoder": nn.Identity()},
        "NaN": {"decoder": Forward(lambda z: z[:, :2].log())},
        "text in 'c'": {"real": pd.DataFrame({"a": REAL[:, 0], "c": ["x", "y"] * 30}), "fit": None},
        "bytes": {"real": np.full((30, 4, 4), 200, np.uint8), "fit": None},
        "scaling applies": {"real": np.zeros((30, 4, 4)), "fit": None, "scaling": "column"},
        "λ": {"lam": "best"},
        "δ": {"delta": 2},
        "sigma0": {"sigma0": 1},
    }


def test_bad_input_gets_one_line():
    vae, cases = bad_inputs()
    usual = {
        "encoder": vae.encode,
        "decoder": vae.decoder,
        "real": REAL,
        "fit": FIT,
        "encoder_returns": "mu, logvar",
    }
    for cause, changes in cases.items():
        with pytest.raises(pacviz.InputError, match=cause) as raised:
            pacviz.certify_vae(**usual | changes)
        assert "\n" not in str(raised.value)
