"""The exercises of one seed as a document, with or without the answer key."""

from collections import defaultdict
from dataclasses import replace
from string import ascii_lowercase

from pacviz.course.blocks import Link
from pacviz.course.classic import DELTA
from pacviz.course.exercise import Exercise, Part, Random
from pacviz.course.lesson import Lesson
from pacviz.course.lessons import LESSONS
from pacviz.util.arrays import Stream, random_stream
from pacviz.util.text import Json


def exercises(seed: int) -> dict[int, Exercise]:
    """Return this seed's exercises, by the number of their lesson."""
    return {
        number: _draw(lesson, random_stream(seed, Stream.SAMPLING, number))
        for number, lesson in LESSONS.items()
    }


def _draw(lesson: Lesson, rng: Random) -> Exercise:
    """Draw an exercise whose parts all have different answers, so that students can compare them."""
    while True:
        exercise = lesson.exercise(rng)
        if len({f"{part.value:.3g}" for part in exercise.parts}) == len(exercise.parts):
            return exercise


def handout(seed: int, answers: bool, url: str) -> Json:
    """Return what `pacviz exercises --json` prints. The links lead to the app at the address `url`."""
    listed = [_exercise(number, one, answers, url) for number, one in exercises(seed).items()]
    return {"seed": seed, "delta": DELTA, "answers": answers, "exercises": listed}


def _exercise(number: int, exercise: Exercise, answers: bool, url: str) -> Json:
    links = _checks(exercise) if answers else filter(None, [exercise.link])
    return {
        "lesson": number,
        "title": LESSONS[number].title,
        "given": exercise.given,
        "parts": [_part(part, answers) for part in exercise.parts],
        "links": {link.label: f"{url.rstrip('/')}/{link.address}" for link in links},
    }


def _checks(exercise: Exercise) -> list[Link]:
    """Return the links with which a student can check an exercise's answers, without duplicates.

    Each link's label names the parts that it checks, as in "Check (a), (c) in the calculator".
    """
    links, letters = {}, defaultdict(list)
    for letter, part in zip(ascii_lowercase, exercise.parts, strict=False):
        if part.check:
            links[part.check.address] = part.check
            letters[part.check.address].append(f"({letter})")
    return [
        replace(link, label=f"Check {', '.join(letters[to])} in {link.label}") for to, link in links.items()
    ]


def _part(part: Part, answers: bool) -> Json:
    key = {"value": part.value, "answer": part.answer, "working": part.working}
    return {"ask": part.ask} | (key if answers else {})


def as_markdown(document: Json) -> str:
    """Return a `handout` as Markdown."""
    title = f"# {'Answer key' if document['answers'] else 'Exercises'}, seed {document['seed']}"
    blocks = [
        title,
        f"Take δ = {document['delta']} throughout. Round upper bounds up, and lower bounds down.",
    ]
    for exercise in document["exercises"]:
        blocks += [f"## {exercise['lesson']}. {exercise['title']}", exercise["given"]]
        lines = []
        for letter, part in zip(ascii_lowercase, exercise["parts"], strict=False):
            lines.append(f"- ({letter}) {part['ask']}")
            if "answer" in part:
                lines.append(f"  - **{part['answer']}**. {part['working']}")
        blocks += ["\n".join(lines), *(f"[{label}]({url})" for label, url in exercise["links"].items())]
    return "\n\n".join(blocks)
