"""A class on one server: `python -m benchmarks.classroom [STUDENTS]`. Run nothing else beside it.

Each student does what a browser does. They fetch the page and its cookie, open Streamlit's websocket, press
Train in the VAE lab, and follow their own run over the panel's websocket. Each also watches every other run
while it trains, and reruns their page when it ends. A delay runs from a frame's write to its arrival.
"""

import asyncio
import json
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from scripts.serving import PACVIZ, Server

# Short runs, so that frames come twice as fast as by default and pages rerun three times as often.
LINK = "dataset=two-gaussians&steps=300&n=5000"


@dataclass
class Room:
    host: str
    home: Path
    students: int
    runs: list[str] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)
    reruns: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    endings: Counter[str] = field(default_factory=Counter)
    places: set[int] = field(default_factory=set)


class Session:
    """A lab, as Streamlit serves it to one tab."""

    def __init__(self, room: Room, stream: ClientConnection, query: str) -> None:
        self.room, self.stream, self.query = room, stream, query
        self.train = ""

    async def rerun(self, press_train: bool = False) -> None:
        message, started = BackMsg(), time.time()
        message.rerun_script.page_name, message.rerun_script.query_string = "vae", self.query
        if press_train:
            message.rerun_script.widget_states.widgets.add(id=self.train, trigger_value=True)
        await self.stream.send(message.SerializeToString())
        while not (reply := ForwardMsg.FromString(await self.stream.recv(decode=False))).HasField(
            "script_finished"
        ):
            element = reply.delta.new_element
            if element.HasField("exception") or element.HasField("alert"):
                self.room.errors.append(element.exception.message or element.alert.body)
            elif element.button.label == "Train":
                self.train = element.button.id
            elif reply.HasField("page_info_changed"):
                self.query = reply.page_info_changed.query_string
        self.room.reruns.append(time.time() - started)


async def follow(room: Room, run: str) -> str:
    """Returns the state in which the run ended."""
    seen, opened = 0, time.time()
    async with connect(f"ws://{room.host}/_pacviz/runs/{run}?delta=0.05", max_size=None, proxy=None) as feed:
        async for text in feed:
            now = time.time()
            # Only the head of the message is parsed: thirty browsers would each have a core of their own.
            about = json.JSONDecoder().raw_decode(str(text), len('{"about":'))[0]
            count = str(text).count('"stage":')
            for frame in range(seen, seen + count):
                written = (room.home / "runs" / run / "frames" / f"{frame:04}.npz").stat().st_mtime
                room.delays.append(now - max(written, opened))
            seen += count
            room.places |= {about["place"]} if about.get("place") else set()
            room.errors += [about["error"]] if about.get("error") else []
    return str(about["state"])


def fetch_cookie(host: str) -> str:
    request = urllib.request.Request(f"http://{host}/vae", headers={"Accept": "text/html"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return str(reply.headers["set-cookie"]).partition(";")[0]


async def student(room: Room, seed: int, together: asyncio.Barrier) -> None:
    headers = {"Cookie": await asyncio.to_thread(fetch_cookie, room.host)}
    address = f"ws://{room.host}/_stcore/stream"
    async with connect(
        address, additional_headers=headers, max_size=None, proxy=None, open_timeout=60
    ) as stream:
        page = Session(room, stream, f"{LINK}&seed={seed}")
        await page.rerun()
        await together.wait()
        await page.rerun(press_train=True)
        room.runs += parse_qs(page.query)["run"]
        own = asyncio.create_task(follow(room, parse_qs(page.query)["run"][0]))
        await together.wait()
        in_order = sorted(
            room.runs, key=lambda run: (room.home / "runs" / run / "run.json").stat().st_mtime_ns
        )
        rerun = None
        for run in in_order:
            await follow(room, run)
            await (rerun or asyncio.sleep(0))
            rerun = asyncio.create_task(page.rerun())
        await (rerun or asyncio.sleep(0))
        room.endings[await own] += 1


async def lesson(room: Room) -> None:
    together = asyncio.Barrier(room.students)
    await asyncio.gather(*(student(room, seed, together) for seed in range(room.students)))


def main(students: int = 30) -> int:
    with tempfile.TemporaryDirectory() as home, Server(Path(home), [*PACVIZ, "--classroom"]) as server:
        room, started = Room(f"127.0.0.1:{server.port}", Path(home), students), time.time()
        asyncio.run(lesson(room))
    median, p95, worst = np.percentile(room.delays, [50, 95, 100])
    print(
        f"{students} students, {time.time() - started:.0f} s. Runs: {dict(room.endings)}. Errors: "
        f"{room.errors}."
    )
    print(f"The furthest place in line that anyone was shown: {max(room.places, default=0)}.")
    print(
        f"Update delay, {len(room.delays):,} frames: median {median:.2f} s, 95th percentile {p95:.2f} s, "
        f"worst {worst:.2f} s."
    )
    median, p95 = np.percentile(room.reruns, [50, 95])
    print(
        f"Page reruns, all {students} at once, {len(room.reruns):,} times: median {median:.2f} s, 95th "
        f"percentile {p95:.2f} s."
    )
    return int(
        bool(room.errors) or room.endings["finished"] < students or np.percentile(room.delays, 95) >= 1
    )


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
