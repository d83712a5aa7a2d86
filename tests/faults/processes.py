"""Real processes to break. They are forked from one that has imported torch, so each costs little."""

import ctypes
import multiprocessing
import os
import resource
import signal
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from pacviz import cli
from pacviz.models.catalogue import make_settings
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.scheduling import worker

TINY = {"dataset": "penguins", "n": 40, "steps": 2}
TINY_FLAGS = [f"--{name}={value}" for name, value in TINY.items()]
_forks = multiprocessing.get_context("forkserver")
_PRELOADED = (
    "pytest pacviz.data.reading pacviz.models.vae.trainer pacviz.models.gan.wgan pacviz.runs.sharing.verify"
)
_forks.set_forkserver_preload([*_PRELOADED.split(), __name__])


def tiny(model="vae", **changes):
    return make_settings(model, TINY | changes)


@dataclass
class Ending:
    code: int
    out: str
    err: str


class Child:
    """`pacviz ARGUMENTS`, or with none a worker that drains the queue. It calls `before` first."""

    def __init__(self, arguments, before):
        self._pipes, theirs = zip(*(_forks.Pipe(duplex=False) for _ in range(2)), strict=True)
        self.process = _forks.Process(target=_main, args=(arguments, before, dict(os.environ), theirs))
        self.process.start()
        for pipe in theirs:
            pipe.close()

    def end(self):
        self.process.join(180)
        assert self.process.exitcode is not None, "it hangs"
        out, err = (os.read(pipe.fileno(), 1 << 16).decode() for pipe in self._pipes)
        assert "Traceback" not in err, err
        return Ending(self.process.exitcode, out, err)

    def kill(self):
        self.process.kill()
        self.process.join()


def _main(arguments, before, environment, pipes):
    os.environ.update(environment)
    sys.dont_write_bytecode = True  # Under `limit_files`, Python 3.11 would keep a truncated .pyc.
    for number, pipe in enumerate(pipes, 1):
        os.dup2(pipe.fileno(), number)
    sys.stdout, sys.stderr = os.fdopen(1, "w"), os.fdopen(2, "w")
    if before:
        before()
    if arguments:
        sys.argv = ["pacviz", *arguments]
        cli.main()
    worker.main()


def die_at_write(count):
    """SIGKILL just before the file of this number gets its name, or the log a line."""

    def hook(event, arguments):
        nonlocal count
        if event == "os.rename" or (event == "open" and arguments[1] in ("a", "ab")):
            if count == 0:
                os.kill(os.getpid(), signal.SIGKILL)
            count -= 1

    sys.addaudithook(hook)


def limit_files(size):
    """The system refuses to write beyond so many bytes of a file, as it does on a full disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def fill_disk_within_the_second_line():
    add_frame = RunFolder.add_frame

    def add_frame_and_fill(run, frame, arrays):
        add_frame(run, frame, arrays)
        with (run.path / "frames.jsonl").open("ab") as log:  # Padding, so that the log is the largest file.
            log.truncate(log.tell() - 1)
            log.write(b" " * 100_000 + b"\n")
        limit_files((run.path / "frames.jsonl").stat().st_size + 20)

    RunFolder.add_frame = add_frame_and_fill


def obey_modes():
    """Makes mode bits bind this process and its children, even as root, by dropping CAP_DAC_OVERRIDE."""
    if os.getuid() == 0:
        libc, version_3, no_new_privileges = ctypes.CDLL(None), 0x20080522, 38
        header, sets = (ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)()
        assert libc.capget(header, sets) == 0
        sets[:3] = [bits & ~0b10 for bits in sets[:3]]
        assert libc.capset(header, sets) == libc.prctl(no_new_privileges, 1, 0, 0, 0) == 0


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)
