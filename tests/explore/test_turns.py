"""Who goes next at a worker. The models here only move a fake clock, so a minute's class takes no time."""

import heapq
from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np
import pytest

from pacviz.explore.turns import Turns
from pacviz.explore.wire import Message
from pacviz.models.measuring import Measurement

SMALL, LARGE = {"step": 0.003, "picture": 0.02}, {"step": 0.05, "picture": 0.7}


class FakeExplorer:
    """A model that never settles, and whose steps and pictures take the given seconds."""

    settled, changes = False, True
    trainer = SimpleNamespace(step=0, stage=SimpleNamespace(name="training"))

    def __init__(self, room, about):
        self.room, self.seat, self.costs = room, about["seat"], about["recipe"]

    def shows_at_once(self, values):
        return False

    def steer(self, values):
        pass

    def take_step(self):
        self.room.steps[self.seat] += 1
        self.room.spend(self.seat, self.costs["step"])

    def measure(self):
        self.room.spend(self.seat, self.costs["picture"])
        return Measurement({}, {})


class Room:
    """Tabs whose drags are planned in advance, and what became of them."""

    def __init__(self):
        self.now, self.cpu_seconds, self.turns, self._planned = 0.0, 0.0, Turns(), []
        self.imports = {}  # By seat, the CPU seconds that its first turn takes besides.
        self.stalls = defaultdict(list)  # By seat, the seconds for which other programs take the core.
        self._moves, self._ends = Counter(), defaultdict(list)
        self.seconds, self.steps, self.pictures, self.waits = Counter(), Counter(), [], defaultdict(list)

    def spend(self, seat, seconds):
        seconds += self.imports.pop(seat, 0)
        self.now += seconds + (self.stalls[seat].pop() if self.stalls[seat] else 0)
        self.cpu_seconds += seconds
        self.seconds[seat] += seconds

    def drag(self, seat, costs, start, positions=8):
        for position in range(positions):
            self._moves[seat] += 1
            move, at = self._moves[seat], start + 0.05 * position
            order = {"values": {}, "move": move, "arrived": at}
            order |= {"recipe": costs, "seat": seat} if move == 1 else {}
            heapq.heappush(self._planned, (at, seat, Message(order)))
        self._ends[seat].append((move, at))

    def has_mail(self):
        return bool(self._planned) and self._planned[0][0] <= self.now

    def run(self, until):
        while self.now < until:
            while self.has_mail():
                self.turns.obey(*heapq.heappop(self._planned)[1:])
            if not self.turns.busy:
                self.now = self._planned[0][0]
            elif news := self.turns.take_turn(self.has_mail):
                seat, ends = news[0], self._ends[news[0]]
                self.pictures.append(seat)
                while ends and ends[0][0] <= news[1].about["move"]:
                    self.waits[seat].append(self.now - ends.pop(0)[1])

    def seat_a_class(self, students, until):
        rng = np.random.default_rng(0)
        for seat in students:
            start = rng.uniform(0, 2)
            while start < until:
                self.drag(seat, SMALL, start)
                start += 0.4 + rng.uniform(1, 3)

    def waits_of(self, seats):
        assert not any(self._ends[seat] for seat in seats)
        return np.concatenate([self.waits[seat] for seat in seats])


@pytest.fixture
def room(monkeypatch):
    made = Room()
    clock = SimpleNamespace(perf_counter=lambda: made.now, process_time=lambda: made.cpu_seconds)
    monkeypatch.setattr("pacviz.explore.turns.time", clock)
    monkeypatch.setattr("pacviz.explore.turns.Start.from_message", lambda message: message.about)
    monkeypatch.setattr("pacviz.explore.turns.make_explorer", lambda about: FakeExplorer(made, about))
    return made


def test_a_class_that_asks_for_more_than_the_core_has_sees_the_end_of_each_drag_soon_and_still_trains(room):
    room.seat_a_class(students := range(30), until=30)  # A picture of each position would take two cores.
    room.run(until=32)
    assert room.waits_of(students).max() < 0.4
    assert sum(room.steps.values()) * SMALL["step"] > 0.2 * room.now


@pytest.mark.parametrize("positions", [1, 1200], ids=["training", "dragged without a rest"])
def test_large_models_get_their_share_and_no_more(room, positions):
    room.seat_a_class(students := range(20), until=60)
    for seat in (large := range(20, 24)):
        room.drag(seat, LARGE, 0, positions)
    room.run(until=5)  # A model's size shows only in its first pictures.
    room.waits.clear()
    room.seconds.clear()
    room.run(until=62)
    share = sum(room.seconds.values()) / 24
    assert all(abs(room.seconds[seat] - share) < 1.5 * LARGE["picture"] for seat in large)
    # A picture cannot be interrupted, so a student may wait for a large one, but never for two.
    assert room.waits_of(students).max() < 2 * LARGE["picture"]


def test_a_student_does_not_pay_for_other_programs_that_interrupt_the_worker(room):
    room.seat_a_class(range(30), until=30)
    room.stalls[0] = [1.0] * 4
    room.run(until=12)
    assert not room.stalls[0]
    room.waits.clear()
    room.run(until=32)
    assert room.waits_of([0]).max() < 0.4


def test_a_student_whose_first_turn_was_spent_on_an_import_does_not_wait_for_all_to_catch_up(room):
    room.drag(30, SMALL, 0, positions=1)
    room.imports[30] = 3.0
    room.seat_a_class(range(30), until=10)
    room.drag(30, SMALL, 8)
    room.run(until=12)
    assert room.waits_of([30])[-1] < 0.5


def test_a_slider_that_has_come_to_rest_is_pictured_before_those_that_still_move(room):
    for seat in range(10):
        room.drag(seat, SMALL, 0, positions=100)
    room.drag(10, SMALL, 2)
    room.run(until=4)
    assert room.waits_of([10]) < 5 * SMALL["picture"]


def test_a_drag_that_has_the_core_to_itself_is_pictured_at_every_position(room):
    room.drag(0, SMALL, 0, positions=20)
    room.run(until=1)
    assert len(room.pictures) >= 20 and room.steps[0] >= 20 * SMALL["picture"] / SMALL["step"]
