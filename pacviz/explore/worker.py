"""The process that explores, `python -m pacviz.explore.worker`. It trains many tabs' models in turns.

Orders arrive on standard input, and measurements go to standard output. The process ends when its input
closes.

To *explore* a model is to keep training it while a user moves its sliders.
"""

import os
import threading
import time
from contextlib import suppress
from typing import IO

from pacviz.explore import wire
from pacviz.runs.scheduling.process import get_ready, take_standard_input


def _listen(pipe: IO[bytes], inbox: wire.Mailbox) -> None:
    for seat, order in wire.read(pipe):
        # The time is noted here, since the order may be read only after another model's long turn.
        inbox.put(seat, order | wire.Message({"arrived": time.perf_counter()}))
    inbox.close()


def main() -> None:
    pictures = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print, even a library's, must not pass for a message.
    inbox = wire.Mailbox()
    threading.Thread(target=_listen, args=(take_standard_input(), inbox), daemon=True).start()
    get_ready()
    from pacviz.explore.turns import Turns

    turns = Turns()
    with suppress(OSError), pictures:  # The error means that the server has gone.
        while not inbox.closed:
            for seat, order in inbox.take(wait=not turns.busy).items():
                turns.obey(seat, order)
            if news := turns.take_turn(inbox.has_mail):
                wire.write(pictures, *news)


if __name__ == "__main__":
    main()
