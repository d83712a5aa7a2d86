"""Share one core among many explored models. The model that has had the least time goes next.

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
_HEAD_START_SECONDS = 0.5  # For a model whose slider has moved, since somebody waits for that picture.
# A turn that waits for an import lasts seconds. If all of it counted, its seat would then rest until every
# other seat had had as long.
_MOST_COUNTED_SECONDS = 0.2
# Between two pictures, a model trains this many times as long as a picture takes; after a move, one turn.
_TRAINING_FOR_A_PICTURE = 6


class _SeatModel:
    """One browser tab's model inside a worker, with the orders sent to it, such as slider values."""

    def __init__(self) -> None:
        self.orders = Message({})
        self.used = 0.0  # The seconds that it has had the core.
        self.moved = False  # Whether a slider has moved since the last picture.
        self._explorer: Explorer | None = None
        self._steered = False
        self._seconds_since_picture = 0.0
        # How long the last two pictures took. The lesser counts, since one may have waited for an import.
        self._picture_seconds = deque([0.0], maxlen=2)

    @property
    def busy(self) -> bool:
        training = self._explorer is not None and not self._explorer.settled
        return (self.moved or training) and not self.orders.about.get("paused")

    @property
    def place_in_line(self) -> float:
        """The model's priority: the model with the lowest value trains next.

        The value is the seconds that the model has trained, reduced if its user has just moved a slider.
        """
        return self.used - _HEAD_START_SECONDS if self.moved else self.used

    def obey(self, order: Message) -> None:
        self.orders |= order
        if "recipe" in order.about:
            self._explorer = None
        if "values" in order.about:
            self.moved, self._steered = True, False

    def take_turn(self, has_new_orders: Callable[[], bool]) -> Message | None:
        """Train for one turn, and return a new measurement or an error, if there is one to send."""
        about: Mapping[str, Any] = self.orders.about
        try:
            return self._train_and_measure(about, has_new_orders)
        except Exception as error:  # The next move starts it again, and the other seats go on.
            fault = one_line(error)
            if isinstance(error, DivergedError) and self._explorer:
                fault = f"Diverged: {fault}. Try {self._explorer.wanted.settings.remedy}."
            self._explorer, self.moved = None, False
            return Message({"move": about["move"], "settled": True, "fault": fault})

    def _train_and_measure(
        self, about: Mapping[str, Any], has_new_orders: Callable[[], bool]
    ) -> Message | None:
        at_once = self._explorer is None
        explorer = self._explorer = self._explorer or make_explorer(Start.from_message(self.orders))
        if not self._steered:
            at_once |= explorer.shows_at_once(about["values"])
            explorer.steer(about["values"])
            self._steered = True
        cost = min(self._picture_seconds)
        due = min(cost, _TURN_SECONDS) if self.moved else cost * _TRAINING_FOR_A_PICTURE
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
        trained = time.perf_counter()
        measurement, trainer = explorer.measure(), explorer.trainer
        self.moved, self._seconds_since_picture = False, 0.0
        self._picture_seconds.append(time.perf_counter() - trained)
        progress = {"step": trainer.step, "stage": trainer.stage.name, "settled": explorer.settled}
        news = {"move": about["move"], **progress, "measured": measurement.scalars}
        return Message(news, measurement.arrays)


class Turns:
    """The scheduler of one worker's models."""

    def __init__(self) -> None:
        self._models: dict[int, _SeatModel] = {}
        self._clock = 0.0  # The least time that a busy model has had.

    @property
    def busy(self) -> bool:
        return any(model.busy for model in self._models.values())

    def obey(self, seat: int, order: Message) -> None:
        if order.about.get("left"):
            self._models.pop(seat, None)
            return
        model = self._models.setdefault(seat, _SeatModel())
        model.used = max(model.used, self._clock)  # A model earns no extra time by resting.
        model.obey(order)

    def take_turn(self, has_new_orders: Callable[[], bool] = lambda: False) -> tuple[int, Message] | None:
        """Give the next model a turn, and return (its seat, its message) if the turn ended in a measurement.

        The turn is cut short as soon as `has_new_orders` returns True.
        """
        if not (waiting := {seat: model for seat, model in self._models.items() if model.busy}):
            return None
        seat = min(waiting, key=lambda seat: waiting[seat].place_in_line)
        model, began = waiting[seat], time.perf_counter()
        self._clock = min(each.used for each in waiting.values())
        news = model.take_turn(has_new_orders)
        model.used += min(time.perf_counter() - began, _MOST_COUNTED_SECONDS)
        return (seat, news) if news else None
