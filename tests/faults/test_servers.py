"""Real servers and their real workers."""

import os
import shutil
import signal
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from pacviz.runs.home.store import Store
from pacviz.runs.scheduling import pool as pool_module
from pacviz.runs.scheduling.pool import Pool
from scripts.serving import PACVIZ, Server
from tests.faults.processes import TINY_FLAGS, read_only, tiny
from tests.support import assert_same, slots_taken, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="They choose their cores")


@pytest.fixture(autouse=True)
def cores():
    """At most two, which make one slot on any machine."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, chosen := sorted(before)[-2:])
    yield chosen
    os.sched_setaffinity(0, before)


@pytest.fixture
def worker_of():
    """Finds the one worker of a process, and ends it after the test. Earlier tests' workers do not count."""
    found, earlier = [], psutil.Process().children()

    def living(pid):
        with suppress(psutil.Error):
            children = psutil.Process(pid).children()
            return [
                child
                for child in children
                if child not in earlier
                and alive(child)
                and "pacviz.runs.scheduling.worker" in child.cmdline()
            ]

    def find(pid):
        (worker,) = wait_until(lambda: living(pid))
        found.append(worker)
        return worker

    yield find
    for worker in found:
        with suppress(psutil.Error):
            worker.kill()


def watchers():
    return {thread for thread in threading.enumerate() if "_watch" in thread.name}


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stored_state(run):
    """Without looking at it as pacviz does, which would itself notice a death."""
    return (run.path / "state.json").read_text().split('"')[3]


def wait_until_asleep(process):
    """Until its main thread is not woken for half a second, which one that polls never is."""

    def slept():
        before = process.num_ctx_switches()
        time.sleep(0.5)
        return process.status() == psutil.STATUS_SLEEPING and process.num_ctx_switches() == before

    wait_until(slept)


@contextmanager
def held_in_mid_run(worker, run):
    wait_until(run.frames)
    worker.suspend()
    assert run.progress().state == "running"
    yield
    worker.resume()


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGTERM], ids=lambda sign: sign.name)
def test_a_run_outlives_its_server_and_the_worker_then_exits(store, left_alone, worker_of, capfd, sign):
    run, following = store.submit(tiny(steps=40)), store.submit(tiny())
    with Server(store.home) as server:
        orphan = worker_of(server.process.pid)
        with held_in_mid_run(orphan, run):
            server.process.send_signal(sign)
            server.process.wait(60)
            if sign == signal.SIGKILL:
                server.start()
                idle = worker_of(server.process.pid)
                assert (run.progress().state, following.progress().state) == ("running", "queued")
        wait_until(lambda: not alive(orphan))
        if sign == signal.SIGKILL:
            wait_until_asleep(idle)
            server.process.kill()
            wait_until(lambda: not alive(idle))
    assert (run.progress().state, len(run.frames())) == ("finished", len(run.plan.frame_steps))
    assert_same(following, left_alone)
    assert "Traceback" not in capfd.readouterr().err


def test_two_servers_and_a_command_train_each_run_once_and_one_at_a_time(
    tmp_path, monkeypatch, left_alone, worker_of, fork, cores, capfd
):
    """In a home with a relative and awkward name, which a crash left with a running run and queued ones."""
    name = Path("mes données", "Zoë's (1) [λ]")
    monkeypatch.setenv("PACVIZ_HOME", str(tmp_path / name))
    store = Store()
    dead, *runs = (store.submit(tiny()) for _ in range(7))
    dead.set_state("running")
    with ExitStack() as running:
        with slots_taken(store.home):  # Until all three want it.
            servers = [running.enter_context(Server(name, cwd=tmp_path)) for _ in range(2)]
            workers = [worker_of(server.process.pid) for server in servers]
            command = fork("train", "vae", *TINY_FLAGS, before=partial(os.sched_setaffinity, 0, cores))
            (own,) = wait_until(lambda: set(store.run_ids()) - {run.id for run in (dead, *runs)})
            for worker in workers:
                assert worker.environ()["PACVIZ_HOME"] == str(store.home)
                wait_until(lambda worker=worker: worker.status() == psutil.STATUS_SLEEPING)
        assert command.end().code == 0
        wait_until(lambda: all(stored_state(run) == "finished" for run in runs))
        assert stored_state(dead) == "failed"
    wait_until(lambda: not any(map(alive, workers)))

    spans = []
    for run in (*runs, store.open(own)):
        assert_same(run, left_alone)
        spans.append([(run.path / file).stat().st_mtime_ns for file in ("frames/0000.npz", "state.json")])
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(sorted(spans)))
    assert "Traceback" not in capfd.readouterr().err


def test_a_read_only_home_is_served_by_one_worker_that_sleeps(store, finished, worker_of, capfd):
    queued = store.submit(tiny())
    script = "from tests.faults.processes import cli, obey_modes; obey_modes(); cli.main()"
    command, root = [sys.executable, "-c", script, *PACVIZ[3:]], Path(__file__).parents[2]
    with read_only(store.home), Server(store.home, command, root) as server:
        wait_until_asleep(worker := worker_of(server.process.pid))
        assert any("libtorch" in part.path for part in worker.memory_maps()), "it is not warm"
        assert build_opener(ProxyHandler({})).open(server.url).status == 200
    wait_until(lambda: not alive(worker))
    (warning,) = [line for line in capfd.readouterr().err.splitlines() if "Uvicorn" not in line]
    assert ("none can be trained" in warning, queued.progress().state) == (True, "queued")


def test_a_pool_outlasts_its_worker_and_its_home_and_then_rests(store, left_alone, worker_of):
    doomed, following = store.submit(tiny(steps=100_000)), store.submit(tiny())
    pool, earlier = Pool(store), watchers()
    pool.wake()
    try:
        wait_until(doomed.frames)
        worker_of(os.getpid()).kill()
        wait_until(lambda: stored_state(following) == "finished")
        assert (stored_state(doomed), doomed.arrays(0)["generated"].shape[1]) == ("failed", 4)

        worker, deleted = worker_of(os.getpid()), store.submit(tiny(steps=100_000))
        pool.wake()
        with held_in_mid_run(worker, deleted):
            shutil.rmtree(store.home)
        wait_until_asleep(worker)
        unannounced = store.submit(tiny())  # As by a command that died while it waited.
        assert pool.place(unannounced.id) == 1
        wait_until(lambda: stored_state(unannounced) == "finished")
        assert_same(unannounced, left_alone)

        (watcher,) = watchers() - earlier
        for idle in (worker, psutil.Process(watcher.native_id)):
            wait_until_asleep(idle)
    finally:
        pool.close()
    wait_until(lambda: not alive(worker))


def test_a_worker_that_cannot_start_is_not_started_over_and_over(store, monkeypatch):
    monkeypatch.setattr(pool_module, "_RESTART_SECONDS", 0)
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    started, start = [], Pool._start
    monkeypatch.setattr(Pool, "_start", lambda pool: started.append(None) or start(pool))
    earlier = watchers()
    Pool(store).wake()
    wait_until(lambda: watchers() <= earlier)
    assert len(started) == 1
