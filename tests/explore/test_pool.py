import psutil
import pytest

from pacviz.explore.pool import ExplorerPool, Seat
from pacviz.ui.lab.exploration import rehearse
from tests.explore.test_explorer import start_of
from tests.support import wait_until


@pytest.fixture
def pool(home):
    made = ExplorerPool(home, workers=1, seats_a_worker=1)
    yield made
    made.close()
    wait_until(lambda: not made.workers)


def test_an_example_is_rehearsed_once_and_neither_starts_a_second_worker_nor_keeps_a_place(home, store):
    pool, news = ExplorerPool(home, workers=2, seats_a_worker=2), []
    try:
        for run in ("example-wgan-ring", "example-wgan-ring", "example-wgan-fashion-mnist"):
            rehearse(store.open(run), pool)
        (unseen,) = pool.workers[0].seats.values()
        (first := Seat(pool, unseen.start, news.append)).steer({})
        assert pool.workers == [first.worker]
        wait_until(lambda: news and unseen.resting)
        first.pause(True)
        Seat(pool, unseen.start, news.append).steer({})
        assert unseen.worker is None and pool.workers == [first.worker]
    finally:
        pool.close()
        wait_until(lambda: not pool.workers)


def test_a_full_pool_lets_a_seat_wait_for_one_that_rests_and_outlives_its_worker(pool, home):
    start, first_news, second_news = start_of("wgan", dataset="grid"), [], []
    first, second = Seat(pool, start, first_news.append), Seat(pool, start, second_news.append)
    first.steer({})
    second.steer({"sigma0": 0.1})
    wait_until(lambda: len(first_news) > 1)
    assert second.worker is None and not second_news

    first.pause(True)
    wait_until(lambda: second_news)
    assert first.worker is None and "generated" in second_news[0].arrays

    pool.workers[0].process.kill()
    wait_until(lambda: "fault" in second_news[-1].about)
    assert pool.workers == []
    second.steer({"sigma0": 0.01})
    wait_until(lambda: second_news[-1].arrays)

    second.leave()
    worker = psutil.Process(pool.workers[0].process.pid)
    wait_until(lambda: worker.cpu_percent(0.5) == 0)
    assert not home.exists()  # It takes no slot from a run, and stores nothing.
