"""Many explored models on one core. The one that has had the least time goes next."""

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
_TRAINING_FOR_A_PICTURE = 6  # Times as long as the picture takes. After a move, one turn at most.


class _Player:
    def __init__(self) -> None:
        self.orders = Message({})
        self.used = 0.0  # Seconds of the core.
        self.moved = False  # Since its last picture.
        self._explorer: Explorer | None = None
        self._steered = False
        self._unpictured = 0.0
        self._picture_seconds = deque([0.0], maxlen=2)  # The lesser counts: one may have paid for an import.

    @property
    def busy(self) -> bool:
        training = self._explorer is not None and not self._explorer.settled
        return (self.moved or training) and not self.orders.about.get("paused")

    def obey(self, order: Message) -> None:
        self.orders |= order
        if "recipe" in order.about:
            self._explorer = None
        if "values" in order.about:
            self.moved, self._steered = True, False

    def take_turn(self, is_called: Callable[[], bool]) -> Message | None:
        about: Mapping[str, Any] = self.orders.about
        try:
            return self._play(about, is_called)
        except Exception as error:  # The next move starts it again, and the other seats play on.
            fault = one_line(error)
            if isinstance(error, DivergedError) and self._explorer:
                fault = f"Diverged: {fault}. Try {self._explorer.wanted.settings.remedy}."
            self._explorer, self.moved = None, False
            return Message({"move": about["move"], "settled": True, "fault": fault})

    def _play(self, about: Mapping[str, Any], is_called: Callable[[], bool]) -> Message | None:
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
            if explorer.settled or (spent >= due - self._unpictured and (self.moved or explorer.changes)):
                break
            if spent > _TURN_SECONDS or is_called():
                self._unpictured += spent
                return None
        trained = time.perf_counter()
        measurement, trainer = explorer.measure(), explorer.trainer
        self.moved, self._unpictured = False, 0.0
        self._picture_seconds.append(time.perf_counter() - trained)
        progress = {"step": trainer.step, "stage": trainer.stage.name, "settled": explorer.settled}
        news = {"move": about["move"], **progress, "measured": measurement.scalars}
        return Message(news, measurement.arrays)


class Turns:
    def __init__(self) -> None:
        self._players: dict[int, _Player] = {}
        self._clock = 0.0  # The least time that a busy player has had.

    @property
    def busy(self) -> bool:
        return any(player.busy for player in self._players.values())

    def obey(self, seat: int, order: Message) -> None:
        if order.about.get("left"):
            self._players.pop(seat, None)
            return
        player = self._players.setdefault(seat, _Player())
        player.used = max(player.used, self._clock)  # Resting saves no time up.
        player.obey(order)

    def take_turn(self, is_called: Callable[[], bool] = lambda: False) -> tuple[int, Message] | None:
        """Returns the seat and its picture, if the turn ended in one. `is_called` cuts it short."""
        if not (waiting := {seat: player for seat, player in self._players.items() if player.busy}):
            return None
        seat = min(waiting, key=lambda seat: waiting[seat].used - _HEAD_START_SECONDS * waiting[seat].moved)
        player, began = waiting[seat], time.perf_counter()
        self._clock = min(each.used for each in waiting.values())
        news = player.take_turn(is_called)
        player.used += min(time.perf_counter() - began, _MOST_COUNTED_SECONDS)
        return (seat, news) if news else None
