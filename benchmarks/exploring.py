"""Playing the sliders, in Chromium: `python -m benchmarks.exploring [PART...]`. Run nothing beside it.

The parts are sliders, wild, wide, objective and forecast.
"""

import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import psutil
import torch
from playwright.sync_api import Locator, Page

from benchmarks.browsing import fresh_server, load, megabytes, new_tab, point_at, spread, wait_for_quiet
from benchmarks.ratios import at_most
from pacviz.data.reading.limits import MOST_COLUMNS
from pacviz.data.table import Table
from pacviz.explore.pool import ExplorerPool
from pacviz.explore.start import Start, make_explorer
from pacviz.models.catalogue import make_settings
from pacviz.models.explorer import Explorer
from pacviz.models.recipe import make_recipe
from pacviz.models.trainer import make_trainer
from pacviz.models.vae.networks import kl_to_prior
from pacviz.models.vae.trainer import Vae
from pacviz.runs import report
from pacviz.runs.home.sources import splits_of
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.runs.scheduling import foreground
from pacviz.runs.training.execute import one_thread
from pacviz.ui.lab.lab import PAGES, Lab
from scripts.serving import Server

LABS = ("vae?run=example-vae-circle", "gan?run=example-wgan-ring", "gan?run=example-wgan-ring-mixture")
SHARES = (0.3, 0.38, 0.46, 0.54, 0.62, 0.7, 0.62, 0.54, 0.46, 0.38) * 3
WILD_SECONDS = 120
# Positions (λ, Kφ, Kθ) of the sliders. The explorer jumps from each to the next.
JUMPS = [
    ("4n", 2, 2), ("100n", 2, 2), ("n/4", 2, 2), ("n", 4, 4), ("10n", 1, 1), ("n", 2, 16),
    ("n/100", 2, 2), ("10n", 2, 2), ("n", 16, 2), ("n", 2, 2),
]  # fmt: skip
USUAL = ("n", 2, 2)
ONE_SLIDER = [
    *((lam, 2, 2) for lam in ("n/100", "n/10", "4n", "10n", "30n", "100n")),
    *(place for k in (0.25, 0.5, 1, 4, 16) for place in (("n", k, 2), ("n", 2, k))),
]
FORECASTS: list[tuple[str, dict[str, object]]] = [
    ("vae", {"dataset": "circle"}),
    ("wgan", {"dataset": "ring"}),
    ("wgan", {"dataset": "ring", "generator": "mixture"}),
    ("wgan", {"dataset": "two-gaussians", "generator": "mixture", "n": 500}),
]
ENDS = [("n/100", 0.25, 0.25), ("100n", 16, 16), ("100n", 0.25, 16), ("n/100", 16, 0.25)]

# Milliseconds from the mouse's next move of a slider: until the terms that the server sent in answer are
# painted, and until the first picture made after the move is painted. Terms count only once they change.
ANSWER = """() => { window.answer = new Promise((done) => addEventListener("input", ({ target }) => {
  const { panel } = document.querySelector(".pv")
  const [from, name, times] = [moved, target.parentNode.dataset.control, {}]
  const before = JSON.stringify(panel.line.state.terms)
  const painted = () => new Promise((then) => setTimeout(() => then(performance.now() - from)))
  panel.render = () => {
    Object.getPrototypeOf(panel).render.call(panel)
    const { activity, picture, terms } = panel.line.state
    if (panel.line.lags(name)) return
    const pictured = picture?.move === activity.move
    if (pictured || JSON.stringify(terms) !== before) times.terms ??= painted()
    if (!pictured) return
    delete panel.render
    done(Promise.all([times.terms, painted()]))
  }
}, { once: true })) }"""
CAUGHT_UP = """() => {
  const { underWay, waiting, state } = document.querySelector(".pv").panel.line
  return !underWay && !waiting.length && state.picture?.move === state.activity.move
}"""
SETTLED = f"() => ({CAUGHT_UP})() && document.querySelector('.pv').dataset.state === 'settled'"
TROUBLE = """() => {
  const root = document.querySelector(".pv")
  return root.dataset.state === "failed" || /NaN|undefined|Infinity/.test(root.innerHTML)
}"""


def sliders_of(page: Page) -> list[Locator]:
    return page.locator("[data-part=settings] input[type=range]").all()


def seconds_until(page: Page, condition: str) -> float:
    started = time.perf_counter()
    page.wait_for_function(condition, polling=20)
    return time.perf_counter() - started


def sliders() -> None:
    """Time each slider's answers during one long drag. Each move follows the answer to the move before."""
    with fresh_server() as server, new_tab() as page:
        for lab in LABS:
            load(page, f"{server.url}/{lab}")
            print(f"/{lab} (aims: terms 50 ms, samples 250 ms, a VAE or a mixture settled in 2 s)")
            for slider in sliders_of(page):
                load(page, f"{server.url}/{lab.replace('run=', 'from=')}")
                wait_for_quiet()
                point_at(page, slider, 0.2)
                page.mouse.down()
                seconds_until(page, CAUGHT_UP)
                label, answers = slider.get_attribute("aria-label"), []
                for share in SHARES:
                    page.evaluate(ANSWER)
                    point_at(page, slider, share)
                    answers.append(page.evaluate("answer"))
                page.mouse.up()
                terms, samples = (spread([*each], "{:.0f} ms") for each in zip(*answers, strict=True))
                settling = seconds_until(page, SETTLED)
                print(f"  {label:3} terms: {terms}; samples: {samples}; settled in {settling:.1f} s")


def wild() -> None:
    """Drag random sliders to random positions, half of them at an end, and watch for faults and leaks."""
    rng = np.random.default_rng(0)
    for lab in LABS:
        with fresh_server() as server, new_tab() as page:
            load(page, f"{server.url}/{lab.replace('run=', 'from=')}")
            wait_for_quiet()
            process, every = psutil.Process(server.process.pid), sliders_of(page)
            started, drags, troubles, sizes = time.monotonic(), 0, 0, list[str]()
            while len(sizes) < 4:
                point_at(page, slider := every[rng.integers(len(every))], 0.5)
                page.mouse.down()
                for share in rng.uniform(-0.5, 1.5, size=6).clip(0, 1):
                    point_at(page, slider, share)
                page.mouse.up()
                drags, troubles = drags + 1, troubles + page.evaluate(TROUBLE)
                if time.monotonic() > started + (len(sizes) + 1) * WILD_SECONDS / 4:
                    heap = page.evaluate("gc(), performance.memory.usedJSHeapSize") / 1e6
                    sizes.append(f"{megabytes(process)} + {megabytes(*process.children())} + {heap:.0f}")
            print(f"/{lab}, {drags} wild drags: {troubles} showed a NaN or a failure")
            print(f"  The last position's picture came {seconds_until(page, CAUGHT_UP):.2f} s after it")
            print(f"  MB of the server + workers + page, each {WILD_SECONDS // 4} s: {', '.join(sizes)}")


def peak_megabytes(process: psutil.Process) -> int:
    """Return the most resident memory that the process has had. This works on Linux only."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 // 10**6


def wide() -> None:
    """Measure the server's peak memory while a VAE explores a table of many columns."""
    for columns in (1000, MOST_COLUMNS):
        rows = np.random.default_rng(0).normal(size=(1000, columns))
        data = UserData("wide.csv", Table(tuple(f"x{at}" for at in range(columns)), rows))
        with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server, new_tab() as page:
            load(page, f"{server.url}/vae?data={Store(Path(home)).data.offer(data).id}")
            page.wait_for_timeout(10_000)
            peak = peak_megabytes(psutil.Process(server.process.pid))
            print(f"A table of 1,000 rows and {columns:,} columns: the server's peak is {peak} MB")


@torch.no_grad()
def objective_of(vae: Vae, rows: torch.Tensor) -> float:
    mu, log_sigma = vae.nets.encode(rows)
    z = mu + log_sigma.exp() * torch.randn(mu.shape, generator=torch.Generator().manual_seed(0))
    errors = (rows - vae.nets.decoder(z)).square().sum(dim=1)
    return float((errors + vae.kl_weight * kl_to_prior(mu, log_sigma)).mean())


def settle(explorer: Explorer, values: Mapping[str, object]) -> None:
    explorer.steer(values)
    while not explorer.settled:
        explorer.take_step()


def objective() -> None:
    """Compare an explored VAE's objective on test rows with a fresh run's at the same settings."""
    paths: list[list[tuple[str, float, float]]] = [[place] for place in JUMPS]
    paths += [[place] for end in ENDS for place in (end, ("4n", 2, 2))]
    paths += [[USUAL, place] for place in ONE_SLIDER]
    for dataset in ("circle", "ring"):
        splits = splits_of(settings := make_settings("vae", {"dataset": dataset}))
        explorer, rows = make_explorer(Start.from_seed(settings, splits)), torch.tensor(splits.test).float()
        with one_thread():
            settle(explorer, {})
            for path in paths:
                for place in path:
                    values = dict(zip(("lam", "k_encoder", "k_decoder"), place, strict=True))
                    settle(explorer, values)
                fresh = make_trainer(
                    splits, make_recipe(make_settings("vae", {"dataset": dataset, **values}), splits)
                )
                assert isinstance(fresh, Vae) and isinstance(explorer.trainer, Vae)
                fresh.train()
                ours, theirs = objective_of(explorer.trainer, rows), objective_of(fresh, rows)
                at_most(
                    f"{dataset}, (λ, Kφ, Kθ) = {place}", ours / theirs, 1.05, f"{ours:.3f} and {theirs:.3f}"
                )


def forecast() -> None:
    """Divide each total of a settled, explored model by what its run certified, at a seed of its own."""
    with tempfile.TemporaryDirectory() as home:
        store, pool, news = Store(Path(home)), ExplorerPool(Path(home), workers=1), threading.Semaphore(0)
        for model, values in FORECASTS:
            foreground.train(store, run := store.create(make_settings(model, {**values, "seed": 1})))
            lab = Lab(store, PAGES[run.settings.family.name], {"from": run.id}, pool, news.release)
            while lab.state()["activity"]["state"] not in ("settled", "failed"):
                news.acquire()
            certified = report.stored_results(run, report.last_certified(run))
            print(model, values)
            for name, explored in lab.state()["terms"]["bounds"].items():
                if certified[name].status == "certified":
                    print(f"  {name:18} {explored['total'][0] / certified[name].total:.2f}×")
            lab.close()
        pool.close()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sliders, wild, wide, objective, forecast)}
    for name in sys.argv[1:] or parts:
        parts[name]()
