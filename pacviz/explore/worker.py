"""The process that explores, `python -m pacviz.explore.worker`. It trains many tabs' models in turns.

Orders arrive on standard input, and measurements go to standard output. The process ends when its input
closes.

To *explore* a model is to keep training it while a user moves its sliders.
"""

import os
import sys
import threading
from typing import IO

from pacviz.explore import wire
from pacviz.runs.scheduling.worker import warm_up


def _listen(pipe: IO[bytes], inbox: wire.Mailbox) -> None:
    for seat, order in wire.read(pipe):
        inbox.put(seat, order)
    inbox.close()


def main() -> None:
    pictures, sys.stdout = sys.stdout.buffer, sys.stderr  # A stray print must not pass for a message.
    inbox = wire.Mailbox()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, inbox), daemon=True).start()
    warm_up()
    from pacviz.explore.turns import Turns

    if sys.platform != "win32":
        os.nice(5)  # The server answers a slider first.
    turns = Turns()
    while not inbox.closed:
        for seat, order in inbox.take(wait=not turns.busy).items():
            turns.obey(seat, order)
        if news := turns.take_turn(inbox.has_mail):
            try:
                wire.write(pictures, *news)
            except OSError:  # The server has gone.
                return


if __name__ == "__main__":
    main()
