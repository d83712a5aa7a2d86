"""The server's side of exploring. Each browser tab has a *seat*: its claim to a place in a worker process.

These workers do not count towards the limit on how many runs may train at once, so exploring never keeps a
queued run waiting.

*Live* settings are those that may change during training, such as λ. To *explore* a model is to keep training
it while a user moves its sliders.
"""

import itertools
import subprocess
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pacviz.explore import wire
from pacviz.explore.start import Start
from pacviz.explore.wire import Message
from pacviz.runs.scheduling.process import start_worker

SEATS_A_WORKER = 40
_WORKER_ENDED = "The process that trains this model ended unexpectedly. Move a slider to start again."


class Seat:
    """One tab's place in the pool. `on_news` is called from another thread with each measurement or error."""

    def __init__(self, pool: "ExplorerPool", start: Start, on_news: Callable[[Message], None]) -> None:
        self.pool, self.start, self.on_news = pool, start, on_news
        self.orders: dict[str, Any] = {"move": 0, "paused": False}
        self.settled = False
        self.is_rehearsal = False
        self.worker: _Worker | None = None
        self.number = 0  # Renewed each time the seat gets a worker, so that old messages are ignored.

    @property
    def resting(self) -> bool:
        """Whether the model needs no training just now, because it has settled or is paused."""
        return self.settled or self.orders["paused"]

    @property
    def awake(self) -> bool:
        """Whether a user is waiting for the model to train."""
        return not (self.resting or self.is_rehearsal)

    def steer(self, values: Mapping[str, Any]) -> None:
        """Send the model new values of the settings that can change during training."""
        self.pool.order(self, {"values": values, "move": self.orders["move"] + 1})

    def pause(self, paused: bool) -> None:
        self.pool.order(self, {"paused": paused})

    def leave(self) -> None:
        self.pool.dismiss(self)


class _Worker:
    """A worker process, with one thread that writes its orders and one that reads its answers."""

    def __init__(self, pool: "ExplorerPool") -> None:
        self.process = start_worker("pacviz.explore.worker", pool.home, stdout=subprocess.PIPE)
        self.outbox = wire.Mailbox()
        self.seats: dict[int, Seat] = {}
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._read, args=(pool,), daemon=True).start()

    def _write(self) -> None:
        assert self.process.stdin is not None
        with suppress(OSError), self.process.stdin as pipe:
            while not self.outbox.closed:
                for number, order in self.outbox.take(wait=True).items():
                    wire.write(pipe, number, order)

    def _read(self, pool: "ExplorerPool") -> None:
        assert self.process.stdout is not None
        with self.process.stdout as pipe:
            for number, news in wire.read(pipe):
                pool.deliver(self, number, news)
        self.outbox.close()
        self.process.wait()
        pool.on_worker_exit(self)


class ExplorerPool:
    """The worker processes for exploring, and the queue of browser tabs that wait for one.

    Each worker holds a few models. When all workers are full, a model that has stopped training is removed
    to make room for a waiting one. The removed model starts again when its user next moves a slider.
    """

    def __init__(self, home: Path, workers: int, seats_a_worker: int = SEATS_A_WORKER) -> None:
        self.home, self._most_workers, self._most_seats = home, workers, seats_a_worker
        self._lock = threading.RLock()
        self._numbers = itertools.count(1)
        self.workers: list[_Worker] = []
        self.rehearsed: set[str] = set()  # The ids of the example runs that `rehearse` has been given.
        self._waiting: list[Seat] = []

    def warm_up(self) -> None:
        """Start the first worker now, so that it has imported torch before a slider moves."""
        with self._lock:
            self.workers = self.workers or [_Worker(self)]

    def rehearse(self, start: Start) -> None:
        """Measure a model that no user sees, once, so that later models find its `DistanceMeter` filled."""
        seat: Seat = Seat(self, start, lambda _: seat.pause(True))
        seat.is_rehearsal = True
        seat.steer({})

    def close(self) -> None:
        with self._lock:
            self._most_workers = 0
            for worker in self.workers:
                worker.outbox.close()

    def order(self, seat: Seat, order: Mapping[str, Any]) -> None:
        """Send an order, such as new slider values, to the seat's worker.

        A seat that has no worker yet joins the queue for one.
        """
        with self._lock:
            seat.orders |= order
            seat.settled &= "values" not in order
            if seat.worker:
                seat.worker.outbox.put(seat.number, Message(order))
            elif seat not in self._waiting:
                self._waiting.append(seat)
            self._admit()

    def dismiss(self, seat: Seat) -> None:
        """Remove a seat permanently, and give its place to a waiting one."""
        with self._lock:
            self._unseat(seat)
            self._waiting = [other for other in self._waiting if other is not seat]
            self._admit()

    def deliver(self, worker: _Worker, number: int, news: Message) -> None:
        """Pass a worker's message to the seat with this number, if that seat is still there."""
        with self._lock:
            if seat := worker.seats.get(number):
                seat.settled = news.about["settled"] and news.about["move"] == seat.orders["move"]
                seat.on_news(news)
                self._admit()

    def on_worker_exit(self, worker: _Worker) -> None:
        """Drop a worker that has ended, and tell the seats that were waiting for its results.

        No new worker starts until a user moves a slider, so one that cannot start is not restarted in a loop.
        """
        with self._lock:
            self.workers.remove(worker)
            for seat in worker.seats.values():
                seat.worker = None
                if not seat.settled:
                    seat.settled = True
                    seat.on_news(
                        Message({"move": seat.orders["move"], "settled": True, "fault": _WORKER_ENDED})
                    )

    def _admit(self) -> None:
        """Give each waiting seat a place at a worker, for as long as there is room."""
        for seat in [seat for seat in self._waiting if not seat.resting]:
            if (worker := self._worker_with_room()) is None:
                return
            self._waiting.remove(seat)
            seat.worker, seat.number = worker, next(self._numbers)
            worker.seats[seat.number] = seat
            worker.outbox.put(seat.number, seat.start.to_message() | Message(seat.orders))

    def _worker_with_room(self) -> _Worker | None:
        def awake(worker: _Worker) -> int:
            return sum(seat.awake for seat in worker.seats.values())

        if len(self.workers) < self._most_workers and all(map(awake, self.workers)):
            self.workers.append(_Worker(self))
        worker = min(self.workers, key=awake, default=None)
        if worker is None or awake(worker) >= self._most_seats:
            return None
        if len(worker.seats) >= self._most_seats:
            self._unseat(next(seat for seat in worker.seats.values() if not seat.awake))
        return worker

    def _unseat(self, seat: Seat) -> None:
        if seat.worker:
            del seat.worker.seats[seat.number]
            seat.worker.outbox.put(seat.number, Message({"left": True}))
            seat.worker = None
