"""Share one core among many explored models, so that no model, however large, can starve the others.

The model that has had the least time goes next. A model whose slider has moved gets a head start, which grows
while the slider stays still. So on a busy server the end of a drag is pictured before the middle of another.

A *seat* is one browser tab's place at a worker. To *explore* a model is to keep training it while a user
moves its sliders.
"""

import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from pacviz.explore.start import Start, make_explorer
from pacviz.explore.wire import Message
from pacviz.models.explorer import Explorer
from pacviz.util.errors import DivergedError, one_line

_TURN_SECONDS = 0.04
_MOST_HEAD_START_SECONDS = 0.5
# One slow turn, as with an import, must not make its model wait until all others have had as much time. So a
# turn is charged at most this many seconds, or as many as the model's longest earlier turn, if that is more.
_ALWAYS_COUNTED_SECONDS = 0.2
# Between two pictures, a model trains this many times as long as a picture takes; after a move, one turn.
_TRAINING_FOR_A_PICTURE = 6


class _SeatModel:
    """One browser tab's model inside a worker, with the orders sent to it, such as slider values."""

    def __init__(self) -> None:
        self.orders = Message({})
        # The CPU seconds charged so far. The wall clock would also count other programs that take the core.
        self.used = 0.0
        self.moved = False  # Whether a slider has moved since the last picture.
        self._moved_at = 0.0
        self._explorer: Explorer | None = None
        self._steered = False
        self._seconds_since_picture = 0.0
        self._longest_turn = _ALWAYS_COUNTED_SECONDS
        # How long the last two pictures took. The lesser counts, since one may have waited for an import.
        self._picture_seconds = deque([0.0], maxlen=2)
        self._picture_cpu_seconds = deque([0.0], maxlen=2)  # Too coarse on Windows to pace the pictures.

    @property
    def busy(self) -> bool:
        training = self._explorer is not None and not self._explorer.settled
        return (self.moved or training) and not self.orders.about.get("paused")

    @property
    def claim(self) -> float:
        """The seconds charged to the model, plus the expected cost of a picture if a slider has moved."""
        return self.used + min(self._picture_cpu_seconds) if self.moved else self.used

    def place_in_line(self, now: float) -> float:
        """Return the model's claim, less its head start. The model with the lowest value goes next."""
        if not self.moved:
            return self.claim
        return self.claim - min(_TURN_SECONDS + now - self._moved_at, _MOST_HEAD_START_SECONDS)

    def obey(self, order: Message) -> None:
        self.orders |= order
        if "recipe" in order.about:
            self._explorer = None
        if "values" in order.about:
            self.moved, self._steered = True, False
            self._moved_at = order.about.get("arrived", time.perf_counter())

    def count_turn(self, seconds: float) -> None:
        self.used += min(seconds, self._longest_turn)
        self._longest_turn = max(seconds, self._longest_turn)

    def take_turn(self, has_new_orders: Callable[[], bool], others_wait: bool) -> Message | None:
        """Train for one turn, and return a new measurement or an error, if there is one to send.

        If `others_wait` for their pictures, the picture of a move follows a single step.
        """
        about: Mapping[str, Any] = self.orders.about
        try:
            return self._train_and_measure(about, has_new_orders, others_wait)
        except Exception as error:  # The next move starts it again, and the other seats go on.
            fault = one_line(error)
            if isinstance(error, DivergedError) and self._explorer:
                fault = f"Diverged: {fault}. Try {self._explorer.wanted.settings.remedy}."
            self._explorer, self.moved = None, False
            return Message({"move": about["move"], "settled": True, "fault": fault})

    def _train_and_measure(
        self, about: Mapping[str, Any], has_new_orders: Callable[[], bool], others_wait: bool
    ) -> Message | None:
        at_once = self._explorer is None
        explorer = self._explorer = self._explorer or make_explorer(Start.from_message(self.orders))
        if not self._steered:
            at_once |= explorer.shows_at_once(about["values"])
            explorer.steer(about["values"])
            self._steered = True
        cost = min(self._picture_seconds)
        after_a_move = 0 if others_wait else min(cost, _TURN_SECONDS)
        due = after_a_move if self.moved else cost * _TRAINING_FOR_A_PICTURE
        began = time.perf_counter()
        while not (at_once or explorer.settled):
            explorer.take_step()
            spent = time.perf_counter() - began
            if explorer.settled or (
                spent >= due - self._seconds_since_picture and (self.moved or explorer.changes)
            ):
                break
            if spent > _TURN_SECONDS or has_new_orders():
                self._seconds_since_picture += spent
                return None
        trained, cpu_seconds = time.perf_counter(), time.process_time()
        measurement, trainer = explorer.measure(), explorer.trainer
        self.moved, self._seconds_since_picture = False, 0.0
        self._picture_seconds.append(time.perf_counter() - trained)
        self._picture_cpu_seconds.append(time.process_time() - cpu_seconds)
        progress = {"step": trainer.step, "stage": trainer.stage.name, "settled": explorer.settled}
        news = {"move": about["move"], **progress, "measured": measurement.scalars}
        return Message(news, measurement.arrays)


class Turns:
    """The scheduler of one worker's models."""

    def __init__(self) -> None:
        self._models: dict[int, _SeatModel] = {}
        self._least_claim = 0.0  # Among the busy models, at the last turn.

    @property
    def busy(self) -> bool:
        return any(model.busy for model in self._models.values())

    def obey(self, seat: int, order: Message) -> None:
        if order.about.get("left"):
            self._models.pop(seat, None)
            return
        model = self._models.setdefault(seat, _SeatModel())
        if not model.busy:  # A model earns no extra time by resting.
            model.used = max(model.used, self._least_claim)
        model.obey(order)

    def take_turn(self, has_new_orders: Callable[[], bool] = lambda: False) -> tuple[int, Message] | None:
        """Give the next model a turn, and return (its seat, its message) if the turn ended in a measurement.

        The turn is cut short as soon as `has_new_orders` returns True.
        """
        if not (waiting := {seat: model for seat, model in self._models.items() if model.busy}):
            return None
        now, cpu_seconds = time.perf_counter(), time.process_time()
        self._least_claim = min(each.claim for each in waiting.values())
        seat = min(waiting, key=lambda seat: waiting[seat].place_in_line(now))
        model = waiting.pop(seat)
        news = model.take_turn(has_new_orders, others_wait=any(other.moved for other in waiting.values()))
        model.count_turn(time.process_time() - cpu_seconds)
        return (seat, news) if news else None
