"""A class on one server: `python -m benchmarks.classroom [PART...] [--students N]`. Run nothing beside it.

Each student does what a browser does: fetches the page and its cookie, and talks to a lab over its websocket.
The script draws nothing, since a browser has its own core. Each part has a new server:

- exploring: all drag sliders at once, half of them in each lab, while one more has a run trained.
- largest: the same, beside four more tabs that drag the largest GANs that the server allows, without a rest.
- training: all press Train at once, and watch every run while it trains.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from websockets.asyncio.client import ClientConnection, connect

from scripts.serving import PACVIZ, Server

# Short runs, so that frames come twice as fast as by default.
SHORT_RUN = {"dataset": "two-gaussians", "steps": "300", "n": "5000"}
SLIDERS = {"vae": ("lam", "k_encoder", "k_decoder"), "gan": ("sigma0", "lam", "k_critic")}
DRAGS, POSITIONS_A_DRAG = 10, 8
LARGEST_GANS = [
    {"dataset": "uniform-manifold", "ambient_dim": "100", "latent": "128", "width": "256", "depth": "2"},
    {"dataset": "mnist-5k", "latent": "128"},
] * 2
# The kinds of wait, each with its title and the seconds within which its 95th percentile should lie.
WAITS = {
    "terms": ("A move to its terms", None),
    "picture": ("A drag's end to its picture", 1),
    "largest picture": ("A drag's end to its picture, for the largest GANs", None),
    "frame": ("A frame's write to its arrival", 1),
}


@dataclass
class Room:
    host: str
    home: Path
    students: int
    runs: list[str] = field(default_factory=list)
    waits: dict[str, list[float]] = field(default_factory=lambda: {kind: [] for kind in WAITS})
    errors: list[str] = field(default_factory=list)
    endings: Counter[str] = field(default_factory=Counter)
    places: set[int] = field(default_factory=set)


class Tab:
    """One student's browser tab: the client's side of a lab's websocket."""

    def __init__(self, room: Room, socket: ClientConnection) -> None:
        self.room, self.socket = room, socket
        self.state: dict[str, Any] = {}

    async def order(self, **order: object) -> None:
        """Send the lab an order, and wait for its answer."""
        await self.socket.send(json.dumps(order))
        while not await self.listen():
            pass

    async def listen(self) -> bool:
        """Receive one message, and return whether it answered an order."""
        self.state |= (news := json.loads(await self.socket.recv()))
        self.room.errors += news.get("faults", [])
        if news.get("activity", {}).get("state") == "failed":
            raise RuntimeError(news["activity"]["text"])
        if news.get("picture"):
            await self.socket.send('{"drawn":true}')
        return bool(news.get("answered"))

    async def drag(self, name: str, rng: np.random.Generator) -> float:
        """Drag a slider through several positions, timing the terms. Return the wait for the last picture."""
        stops = next(control["stops"] for control in self.state["controls"] if control["name"] == name)
        first, last = rng.integers(len(stops), size=2)
        for position in np.linspace(first, last, POSITIONS_A_DRAG).astype(int):
            await asyncio.sleep(0.05)
            moved = time.time()
            await self.order(set={name: stops[position]})
            self.room.waits["terms"].append(time.time() - moved)
        while "activity" in self.state and not self._is_pictured():
            await self.listen()
        return time.time() - moved

    async def look(self, seconds: float) -> None:
        """Watch the model learn for this long, or until it has settled."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.state.get("activity", {}).get("state") == "learning":
                    await self.listen()

    def _is_pictured(self) -> bool:
        return bool(self.state["picture"] and self.state["picture"]["move"] == self.state["activity"]["move"])


@asynccontextmanager
async def opened(room: Room, page: str, link: dict[str, str]) -> AsyncIterator[Tab]:
    headers = {"Cookie": await asyncio.to_thread(fetch_cookie, room.host)}
    address = f"ws://{room.host}/_pacviz/lab"
    async with connect(
        address, additional_headers=headers, max_size=None, proxy=None, open_timeout=60
    ) as socket:
        await (tab := Tab(room, socket)).order(page=page, link=link)
        await tab.order(warm=True)
        yield tab


async def follow(room: Room, run: str) -> str:
    """Watch a run until it ends, timing each frame's arrival, and return the run's final state."""
    seen, opened = 0, time.time()
    async with connect(f"ws://{room.host}/_pacviz/runs/{run}?delta=0.05", max_size=None, proxy=None) as feed:
        async for text in feed:
            now = time.time()
            # Only the head of the message is parsed: thirty browsers would each have a core of their own.
            about = json.JSONDecoder().raw_decode(str(text), len('{"about":'))[0]
            count = str(text).count('"stage":')
            for frame in range(seen, seen + count):
                written = (room.home / "runs" / run / "frames" / f"{frame:04}.npz").stat().st_mtime
                room.waits["frame"].append(now - max(written, opened))
            seen += count
            room.places |= {about["place"]} if about.get("place") else set()
            room.errors += [about["error"]] if about.get("error") else []
    return str(about["state"])


def fetch_cookie(host: str) -> str:
    request = urllib.request.Request(f"http://{host}/vae", headers={"Accept": "text/html"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return str(reply.headers["set-cookie"]).partition(";")[0]


async def explorer(room: Room, number: int, together: asyncio.Barrier) -> None:
    page, rng = ("vae", "gan")[number % 2], np.random.default_rng(number)
    async with opened(room, page, {}) as tab:
        await asyncio.sleep(10)  # The lecturer says what to do, and the worker starts.
        await together.wait()
        for _ in range(DRAGS):
            room.waits["picture"].append(await tab.drag(str(rng.choice(SLIDERS[page])), rng))
            await tab.look(rng.uniform(1, 3))


async def large_explorer(room: Room, link: dict[str, str], number: int, together: asyncio.Barrier) -> None:
    rng = np.random.default_rng(number)
    async with opened(room, "gan", link) as tab:
        await together.wait()
        while len(room.waits["picture"]) < room.students * DRAGS:
            room.waits["largest picture"].append(await tab.drag("sigma0", rng))


async def lone_run(room: Room, together: asyncio.Barrier) -> None:
    async with opened(room, "vae", {}) as tab:
        await together.wait()
        started = time.time()
        await tab.order(press="train")
        ending = await follow(room, tab.state["shown"]["run"])
    print(f"A default VAE run beside the explorers: {ending} after {time.time() - started:.0f} s.")


async def trainer(room: Room, seed: int, together: asyncio.Barrier) -> None:
    async with opened(room, "vae", SHORT_RUN | {"seed": str(seed)}) as tab:
        await together.wait()
        await tab.order(press="train")
        room.runs.append(run := tab.state["shown"]["run"])
        own = asyncio.create_task(follow(room, run))
        await together.wait()
        for run in sorted(
            room.runs, key=lambda run: (room.home / "runs" / run / "run.json").stat().st_mtime_ns
        ):
            await follow(room, run)
        room.endings[await own] += 1


async def exploring(room: Room, large: Sequence[dict[str, str]] = ()) -> None:
    together, started = asyncio.Barrier(room.students + len(large) + 1), time.time()
    await asyncio.gather(
        lone_run(room, together),
        *(explorer(room, number, together) for number in range(room.students)),
        *(large_explorer(room, link, number, together) for number, link in enumerate(large, room.students)),
    )
    room.waits["frame"].clear()  # The lone run has too few.
    print(f"{room.students} students explored for {time.time() - started:.0f} s.")


async def largest(room: Room) -> None:
    await exploring(room, LARGEST_GANS)


async def training(room: Room) -> None:
    together, started = asyncio.Barrier(room.students), time.time()
    await asyncio.gather(*(trainer(room, seed, together) for seed in range(room.students)))
    print(f"{room.students} runs took {time.time() - started:.0f} s: {dict(room.endings)}.")
    print(f"The furthest place in line: {max(room.places, default=0)}.")


PARTS = {part.__name__: part for part in (exploring, largest, training)}


def meets_its_aims(part: str, students: int) -> bool:
    """Run one part on a new server, print its figures, and return whether all went well and in time."""
    print(f"{part}:")
    with tempfile.TemporaryDirectory() as home, Server(Path(home), [*PACVIZ, "--classroom"]) as server:
        asyncio.run(PARTS[part](room := Room(f"127.0.0.1:{server.port}", Path(home), students)))
        process = psutil.Process(server.process.pid)
        seconds = [sum(each.cpu_times()[:2]) for each in (process, *process.children())]
    print(f"CPU time: the server {seconds[0]:.0f} s, its workers {sum(seconds[1:]):.0f} s.")
    print(f"Errors: {room.errors}.")
    went_well = not room.errors and room.endings["finished"] == len(room.runs)
    for kind, (title, aim) in WAITS.items():
        if waits := room.waits[kind]:
            median, high, worst = np.percentile(waits, [50, 95, 100])
            figures = f"median {median:.2f} s, 95th percentile {high:.2f} s, worst {worst:.2f} s"
            print(f"{title}, {len(waits):,} times: {figures}{f' (aim: 95% in {aim} s)' if aim else ''}.")
            went_well &= aim is None or high <= aim
    return went_well


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", default=[*PARTS])
    parser.add_argument("--students", type=int, default=30)
    asked = parser.parse_args()
    results = [meets_its_aims(part, asked.students) for part in asked.parts]
    sys.exit(not all(results))
