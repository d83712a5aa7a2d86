import json
import math
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from scipy import optimize, special, stats

from pacviz import cli
from pacviz.bounds.result import round_up
from pacviz.calculator.sample_size import samples_needed
from pacviz.calculator.typed import make_case
from pacviz.calculator.wording import best_lam_line
from pacviz.course.blocks import render
from pacviz.course.handout import exercises, handout
from pacviz.course.lessons import LESSONS, confidence
from pacviz.ui.calculator.state import view_form
from pacviz.ui.learn.state import lesson_form
from pacviz.ui.widgets.address import LINKED

LN = math.log(1 / 0.05)


def numbers(text):
    return [float(found.replace(",", "")) for found in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


# Each solves an exercise as a student would, from the numbers printed in it: those given, then each part's.


def choosing(given, asked):
    (error, n), [models], [target] = given, asked[1], asked[2]
    price = LN + math.log(models)
    rows = math.ceil(price / 2 / (target - error) ** 2)
    return error + math.sqrt(LN / 2 / n), error + math.sqrt(price / 2 / n), rows


def gibbs(given, asked):
    *errors, n, lam = given
    weights = special.softmax(-lam * np.array(errors))
    error, kl = weights @ errors, stats.entropy(weights, [1, 1, 1])
    mcallester = error + math.sqrt((kl + LN + math.log(2 * math.sqrt(n))) / 2 / n)
    return weights[0], kl, error + (kl + LN) / lam + lam / 8 / n, mcallester


def cheating(given, asked):
    _, coins, seed = map(int, given)
    counts = [
        confidence.failures(LESSONS[3].state(method=m, coins=coins, seed=seed)) for m in ("paid", "model")
    ]
    return *counts, 1 - (1 - asked[2][0]) ** coins


def best_lam(given, asked):
    loss, kl, n, diameter = given
    falling, rising = n * kl + LN, diameter**2 / 8 / n
    return (
        loss + falling / n + rising * n,
        round(math.sqrt(falling / rising)),
        loss + 2 * math.sqrt(falling * rising),
    )


def vacuous(given, asked):
    k, loss, kl, n, diameter = given
    others = loss + kl + LN / n + diameter**2 / 8
    assert others < diameter
    return others + k * k * diameter, 1 - others / diameter, loss + diameter * math.sqrt(LN / 2 / n)


def moving(given, asked):
    real, fake, (mean, std, k, _) = np.array(given[:4]), np.array(given[4:]), asked[2]
    (loss, kl, n, diameter, _), gap = asked[3], k * math.hypot(mean, 1 - std)
    total = loss + kl + LN / n + diameter**2 / 8 + gap
    return abs(real - fake).mean(), stats.wasserstein_distance(real, fake), gap, total


def prior_width(given, asked):
    weights, shift, sigma0, n, lam, diameter = given
    kl = weights * (shift / sigma0) ** 2 / 2
    margin = (kl + LN) / lam + lam * diameter**2 / 4 / n
    return kl, asked[1][0] + margin, asked[2][0] + margin


def dimension(given, asked):
    (width, height, _, _, n, lam), (_, k, dim) = given, asked[1]
    return lam * width * height / 4 / n, lam * k * k * dim / 4 / n, 4 * lam / n


def staircase(given, asked):
    (k, loss, kl, n, diameter, helps, distance), cost = given, asked[3][0]
    shared = loss + kl + LN / n + diameter**2 / 8
    assert shared - helps < diameter
    return shared - helps, shared + k * k * distance, shared + k * k * diameter, (1 + k * k) * cost


def fence(given, asked):
    (_, _, _, lam, moment), [cost], [gap] = given, asked[0], asked[1]
    real, fake, corner = np.array(asked[2][:4]), np.array(asked[2][4:8]), asked[2][8]
    margin, floor = moment + math.log(4 / 0.05) / lam, abs(real - corner).mean() - abs(fake - corner).mean()
    assert gap > margin and 0 < floor <= stats.wasserstein_distance(real, fake)
    return cost + margin, gap - margin, floor


def clouds(given, asked):
    (centres, width, away, sigma0, n, lam, diameter), cost, [runs] = given, asked[1][0], asked[2]
    x = np.linspace(-8, 8, 801) * width  # The KL of each coordinate, by quadrature.
    pairs = [(stats.norm.pdf(x, 0, width), stats.norm.pdf(x + mean, 0, sigma0)) for mean in (away, 0)]
    kl = centres * sum(np.trapezoid(special.rel_entr(*pair), x) for pair in pairs)
    total = cost + (kl + LN) / lam + lam * diameter**2 / 4 / n
    return kl, total, total + math.log(runs) / lam


def holding_out(given, asked):
    (rows, diameter, cost), [kept], [kl] = given, asked[0], asked[1]

    def total(n, kl):
        return cost + diameter * math.sqrt((kl + LN) / n)

    even = optimize.brentq(lambda kl: total(rows, kl) - total(kept, 0), 0, 100)
    return total(kept, 0), total(rows, kl), even


def fast_rates(given, asked):
    (models, n), [lam], [error] = given, asked[2], asked[3]
    chance = 0.05 / models  # At the inverted kl, a perfect quiz has this chance, divided by 2√n.
    inverted = optimize.brentq(lambda r: stats.binom.logpmf(0, n, r) - math.log(chance / 2 / n**0.5), 0, 0.5)
    catoni = [(1 - math.exp(-lam * e / n) * chance ** (1 / n)) / (1 - math.exp(-lam / n)) for e in (0, error)]
    margin = math.sqrt(-math.log(chance) / 2 / n)
    assert error + margin < catoni[1]
    return margin, inverted, *catoni


SOLVERS = (choosing, gibbs, cheating, best_lam, vacuous, moving, prior_width, dimension, staircase, fence)
SOLVERS += (clouds, holding_out, fast_rates)


@pytest.mark.parametrize("seed", [*range(12), 2**32 - 1])
def test_the_key_follows_from_the_printed_questions(seed):
    for solve, exercise in zip(SOLVERS, exercises(seed).values(), strict=True):
        solved = solve(numbers(exercise.given), [numbers(part.ask) for part in exercise.parts])
        assert [part.value for part in exercise.parts] == pytest.approx(list(solved), rel=1e-6)


def calculator_shows(query):
    """The numbers that the page computes. None of its inputs may be left to a preset."""
    view = view_form(query["bound"]).model_validate(query, extra="forbid", context=LINKED)
    assert set(view.names) - {"m", "outside"} <= query.keys()
    texts = []
    for case in (make_case(theorem, view.inputs) for theorem in view.theorems):
        texts += [round_up(case.total), *(f"{term:.4g}" for term in case.terms.values())]
        texts += [f"{round(case.best_lam):,}", best_lam_line(case)] if case.best_lam else []
        texts += [samples_needed(case, view.inputs["target"]).text] if "target" in query else []
    return " ".join(texts)


def lesson_shows(query):
    assert query.pop("hide") == "guess"  # So the answer is open.
    number = int(query["lesson"])
    state = dict(lesson_form(number).model_validate(query, extra="forbid"))
    shown = map(render, LESSONS[number].answer(state))
    return " ".join(text for text in shown if isinstance(text, str) and text.startswith("|"))


@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 400), marks=pytest.mark.slow)], ids=len)
def test_every_link_of_the_key_shows_its_answers_and_no_two_parts_have_the_same(seeds):
    for seed in seeds:
        for exercise in handout(seed, answers=True, url="https://a.test")["exercises"]:
            answers = dict(zip("abcd", (part["answer"] for part in exercise["parts"]), strict=False))
            assert len(set(answers.values())) == len(answers), (seed, exercise["lesson"])
            assert exercise["links"]
            stated = numbers(" ".join([exercise["given"], *(part["ask"] for part in exercise["parts"])]))
            for label, url in exercise["links"].items():
                page, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
                if page == "/calculator":
                    assert float(query["n"]) in stated
                shown = {"/calculator": calculator_shows, "/learn": lesson_shows}[page](query)
                checked = {answers[letter] for letter in re.findall(r"\((\w)\)", label)}
                assert checked and checked <= {word.rstrip(".,") for word in shown.split()}, (
                    seed,
                    label,
                    url,
                )


def printed(capsys, *arguments):
    assert cli.run(["exercises", *arguments]) == 0
    return capsys.readouterr().out


def test_a_seed_fixes_the_sheet_and_only_the_key_has_answers(capsys):
    sheet, key = printed(capsys, "--seed", "7"), printed(capsys, "--seed", "7", "--answers")
    assert sheet == printed(capsys, "--seed", "7")
    assert sheet.splitlines()[1:] != printed(capsys, "--seed", "8").splitlines()[1:]
    assert {line for line in sheet.splitlines()[1:] if "](" not in line} < set(key.splitlines())
    assert "**" not in sheet and "calculator?" not in sheet
    assert "hide=answer" in sheet and "hide=answer" not in key
    assert '"value"' not in printed(capsys, "--json")

    document = json.loads(
        printed(capsys, "--seed", "7", "--answers", "--json", "--url", "https://a.test/class/")
    )
    parts = [part for exercise in document["exercises"] for part in exercise["parts"]]
    assert all(f"**{part['answer']}**" in key for part in parts)
    assert document["exercises"][2]["links"]["Check (a), (b), (c) in lesson 3"].startswith(
        "https://a.test/class/learn?lesson=3"
    )


@pytest.mark.parametrize("flag", ["--seed=-1", "--seed=x", "--seed=4294967296", "--url=my server"])
def test_bad_input_costs_one_line(capsys, flag):
    assert cli.run(["exercises", flag]) == 2
    out, err = capsys.readouterr()
    assert out == "" and err.count("\n") == 1 and flag.partition("=")[0] in err


def test_the_manuals_lesson_links_are_valid():
    links = re.findall(
        r"`(/learn\?[^`]+)`", (Path(__file__).parents[2] / "docs/lecturer.md").read_text("utf-8")
    )
    assert len(links) >= len(LESSONS)
    for link in links:
        query = dict(parse_qsl(urlsplit(link).query))
        form = lesson_form(int(query["lesson"]))
        assert set(query.pop("hide", "answer").split(",")) <= {*form.model_fields, "answer", "links"}
        form.model_validate(query, extra="forbid")


def words_in(lesson):
    """What a student reads: each part once, one feedback, and the text at each step of a proof."""
    prediction, state = lesson.prediction(), lesson.state()
    blocks = [lesson.question, *lesson.setting(), *lesson.answer(state)]
    blocks += [prediction.prompt, *prediction.choices, prediction.feedback(prediction.right)]
    for experiment in lesson.experiments:
        steps = next((control.stops for control in experiment.controls if control.name == "step"), [0])
        blocks += [experiment.task, *(b for step in steps for b in experiment.show({**state, "step": step}))]
    return sum(len(re.findall(r"\S*\w\S*", block)) for block in blocks if isinstance(block, str))


def test_the_plans_fill_90_and_45_minutes_and_leave_half_of_each_slot_for_more_than_reading():
    manual = (Path(__file__).parents[2] / "docs/lecturer.md").read_text("utf-8")
    rows = re.findall(r"^\| (\d+)–(\d+) \| `/(?:learn\?lesson=(\d+))?[^`]*`", manual, re.MULTILINE)
    starts, ends, _ = zip(*rows, strict=True)
    assert ["0", *("0" if end == "90" else end for end in ends)] == [*starts, "45"]
    minutes = {int(number): int(end) - int(start) for start, end, number in rows if number}
    assert LESSONS.keys() - minutes.keys() == {8} and "`/learn?lesson=8`" in manual
    reading = {number: words_in(LESSONS[number]) / 200 for number in minutes}
    assert [number for number in minutes if reading[number] > minutes[number] / 2] == [], reading
