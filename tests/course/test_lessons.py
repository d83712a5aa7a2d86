import re
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import pacviz
from pacviz.bounds.glossary import symbols_in
from pacviz.bounds.result import round_up
from pacviz.calculator.typed import make_case
from pacviz.course.blocks import Chart, Formula, Link
from pacviz.course.examples import TRAINING_LAM, vae_trained_at
from pacviz.course.lessons import LESSONS, dimension, fencing, gan, generation, losing
from pacviz.course.proofs.estimates import points_of
from pacviz.course.proofs.walk import PROOFS
from pacviz.models.catalogue import FAMILIES
from pacviz.ui.calculator.state import view_form
from pacviz.ui.panel.view import read_view
from pacviz.ui.widgets.address import LINKED
from pacviz.views.panel.feed import hideable


def states(lesson):
    """Each stop of each control in turn."""
    return [lesson.state(**{control.name: stop}) for control in lesson.controls for stop in control.stops]


def shown(lesson, state):
    return [block for experiment in lesson.experiments for block in experiment.show(state)]


def results(blocks):
    return {label: text for block in blocks if isinstance(block, dict) for label, text in block.items()}


def total(run, bound_id, **options):
    return pacviz.open_run(f"example-{run}").bound(bound_id, **options).total


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_every_stop_gives_a_whole_lesson_whose_links_lead_to_its_numbers(lesson, store):
    for state in states(lesson):
        blocks = shown(lesson, state)
        for block in (*lesson.setting(), *blocks, *lesson.answer(state)):
            if isinstance(block, Formula):
                assert symbols_in(" ".join([block.latex, *block.terms.values()]))
            elif isinstance(block, Chart):
                assert block.figure["data"] and block.alt
            elif not isinstance(block, Link):
                assert not re.search(r"\b(nan|inf|None)\b", str(block))
        links = [block for block in blocks if isinstance(block, Link)]
        assert links
        for link in links:
            if link.page in ("proof", "certify") or "from" in link.query or lesson is fencing.LESSON:
                continue  # These have tests of their own.
            if link.page == "calculator":
                form = view_form(link.params["bound"])
                typed = form.model_validate(link.params, extra="forbid", context=LINKED)
                totals = [make_case(theorem, typed.inputs).total for theorem in typed.theorems]
            else:
                view, faults = read_view(store.open(link.params["run"]), link.params)
                run = pacviz.open_run(link.params["run"])
                totals = [run.bound(view["bound"], lam=view["bound_lam"]).total]
                assert faults == []
            assert set(map(round_up, totals)) <= set(results(blocks).values())


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_every_control_changes_what_is_shown(lesson):
    for control in lesson.controls:
        first, *_, last = control.stops
        assert control.default in control.stops
        before, after = (results(shown(lesson, lesson.state(**{control.name: s}))) for s in (first, last))
        assert before != after, control.name


@pytest.mark.parametrize(
    ("number", "played"), [(4, ["lam"]), (5, ["k_encoder", "k_decoder"]), (7, ["sigma0"])]
)
def test_a_lesson_links_to_its_run_with_only_its_own_sliders(number, played, store):
    for state in states(LESSONS[number]):
        stored, live = (block for block in shown(LESSONS[number], state) if isinstance(block, Link))
        run, hidden = store.open(live.params["from"]), live.params["hide"].split(",")
        assert run.id == stored.params["run"] and read_view(run, live.params)[1] == []
        assert set(hidden) <= set(hideable(FAMILIES[live.page]))
        assert [name for name in type(run.settings).model_fields if name not in hidden] == played


def test_the_drawn_matching_costs_scipys_wasserstein_distance():
    best, random = (generation.pairs(LESSONS[6].state(matching=kind)) for kind in ("best", "random"))
    costs = [np.linalg.norm(real - fake, axis=1).mean() for real, fake in (best, random)]
    assert costs[0] == pytest.approx(stats.wasserstein_distance_nd(*random))
    assert costs[0] < costs[1]


def test_the_course_does_not_load_torch():
    script = "import sys, pacviz.course.handout; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


# The prose draws conclusions from the shipped runs. These tests fail if retrained ones no longer bear it out.


def test_the_vae_lessons_say_what_their_runs_show():
    runs = [vae_trained_at(trained) for trained in TRAINING_LAM.stops]
    assert [run.plan.lam / run.plan.n for run in runs] == list(TRAINING_LAM.stops)
    assert len({run.plan.lam_grid for run in runs}) == 1
    losses, kls, gaps, distances = np.transpose(
        [
            [run.measured[k] for k in ("reconstruction", "kl_sum", "latent_gap", "test_transport")]
            for run in runs
        ]
    )
    assert (np.diff(losses) < 0).all() and (np.diff(kls) > 0).all() and (np.diff(gaps) > 0).all()
    assert distances[3] > distances[2]
    assert distances.argmax() == np.argmin([run.bound("vae-5.2", run.plan.n).total for run in runs]) == 0
    assert 0 < runs[1].curve("vae-5.1", runs[1].plan.lam_grid).best < len(runs[1].plan.lam_grid) - 1

    stiff, usual = (pacviz.open_run(f"example-vae-two-gaussians{k}").bound("vae-4.3") for k in ("-k1", ""))
    assert stiff.vacuous and stiff.total < usual.total
    assert stiff.terms["empirical"] > usual.terms["empirical"]


def test_the_gan_lessons_say_what_their_runs_show():
    usual, wide = (pacviz.open_run(f"example-wgan-ring{s}").bound("gan-3.1-ii") for s in ("", "-sigma-0.1"))
    assert wide.terms["empirical"] - usual.terms["empirical"] > wide.terms["kl"] - usual.terms["kl"] > 0
    assert total("wgan-ring-sigma-0.1", "gan-3.1-i") < wide.true_risk < wide.total
    assert gan.gan_with(gan.USUAL).measured["kl"] < 0.1
    assert total("wgan-ring-sigma-1e-7", "gan-3.1-ii") == pytest.approx(usual.total, rel=0.1)

    assert total("wgan-uniform-manifold", "gan-3.4-ii") < total("wgan-uniform-manifold", "gan-3.1-ii")
    assert total("ebgan-ring", "gan-3.5-ii") < total("ebgan-ring-plain", "gan-3.5-ii")
    small, large = (dimension.cases(d)[0].terms["exponential_moment"] for d in (10, 1000))
    assert large == pytest.approx(100 * small)


def test_the_lesson_on_proofs_says_what_its_runs_show():
    chain, matched, prediction = (
        losing.chain_of("vae-4.3"),
        losing.chain_of("vae-matched"),
        LESSONS[9].prediction(),
    )
    assert list(prediction.choices)[prediction.right].startswith("The Lipschitz step")
    assert chain.steps[chain.crossing + 1].name == "The diameter"
    assert chain.loss(chain.crossing + 1) > chain.loss(chain.crossing)
    assert chain.steps[0].value < points_of(vae_trained_at(1)).borrowed_loss  # A point's own code helps.
    for lam, name in ((200, "Change of measure"), (2_000_000, "The moment's bound")):
        elsewhere = PROOFS["vae-4.3"](vae_trained_at(1), lam)
        assert elsewhere.steps[elsewhere.crossing].name == name
    assert matched.crossing is None and matched.result.status == "certified"


def test_the_witness_never_passes_the_distance_and_can_reach_it():
    [corner] = LESSONS[10].experiments[0].controls
    gaps = [fencing.witness_gap(fencing.REAL, fencing.FAKE, stop) for stop in corner.stops]
    assert max(gaps) == pytest.approx(stats.wasserstein_distance(fencing.REAL, fencing.FAKE))
    assert max(gaps) == pytest.approx(np.abs(fencing.REAL - fencing.FAKE).mean())
    assert gaps[corner.default] < max(gaps)


def test_the_fences_share_delta_among_all_their_ends_and_give_both_verdicts():
    for sigma0, suffix in gan.RUNS.items():
        found, run = fencing.fence(sigma0), f"wgan-ring{suffix}"
        assert found.status == "certified"
        assert found.lower.total == pytest.approx(total(run, "w1-lower", delta=0.005))
        assert found.upper.total == pytest.approx(total(run, "w1-upper", delta=0.005))
        in_lab = pacviz.open_run(f"example-{run}").summary()["interval"]
        assert fencing.fence(sigma0, 1).to_dict() == in_lab
    assert [fencing.verdict(sigma0) for sigma0 in (1e-7, 0.1)] == [
        "cannot be told apart",
        "further from the data",
    ]
    assert fencing.fence(0.001).upper.total < fencing.fence(0.01).upper.total


def test_the_fenced_gans_pay_for_having_seen_the_certificate_rows_and_the_lesson_says_so():
    found = fencing.fence(0.01)
    assert found.upper.terms["kl"] != 0 != found.lower.terms["kl"]
    assert "did train on the certificate rows" in str(fencing.LESSON.answer(fencing.LESSON.state()))
