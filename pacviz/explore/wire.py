"""Messages between the server and an exploring worker: a line of JSON, then its arrays.

A *seat* is one browser tab's place at a worker.
"""

import json
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray


@dataclass(frozen=True)
class Message:
    """A JSON object and some arrays. `older | newer` merges two messages, and the newer values win."""

    about: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def __or__(self, newer: "Message") -> "Message":
        return Message({**self.about, **newer.about}, newer.arrays or self.arrays)


def write(pipe: IO[bytes], seat: int, message: Message) -> None:
    """Send a message that concerns the seat with this number."""
    body = safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in message.arrays.items()})
    pipe.write(json.dumps([seat, message.about, len(body)]).encode() + b"\n" + body)
    pipe.flush()


def read(pipe: IO[bytes]) -> Iterator[tuple[int, Message]]:
    """Yield (seat number, message) until the other side closes the pipe."""
    while (line := pipe.readline()).endswith(b"\n"):
        seat, about, size = json.loads(line)
        if len(body := pipe.read(size)) == size:
            yield seat, Message(about, safetensors.numpy.load(body))


class Mailbox:
    """A queue that merges each seat's messages into one, so that old positions of a slider never pile up."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._messages: dict[int, Message] = {}
        self.closed = False

    def put(self, seat: int, message: Message) -> None:
        with self._changed:
            self._messages[seat] = self._messages.get(seat, Message({})) | message
            self._changed.notify()

    def has_mail(self) -> bool:
        return bool(self._messages)

    def take(self, wait: bool) -> dict[int, Message]:
        """Remove and return all messages, by seat.

        If `wait`, block until there is one or the mailbox closes.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._messages or self.closed or not wait)
            taken, self._messages = self._messages, {}
        return taken

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify()
