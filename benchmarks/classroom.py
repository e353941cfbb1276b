"""A class on one server: `python -m benchmarks.classroom [SECONDS]`.

Thirty visitors move sliders, and one more keeps a million-row search going. Thirty browsers would
measure only themselves on a small machine, so each visitor speaks the page's protocol directly.
"""

import asyncio
import json
import random
import re
import sys
import time
from collections.abc import Iterator
from functools import cache
from subprocess import DEVNULL
from typing import Any

import numpy as np
import psutil
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

from benchmarks.measure import print_table
from engine.methods import METHODS, method
from explorer.origins import example_origin
from tests.browser.driver import serving

VISITORS = 30
THINKING_SECONDS = (1, 5)
FRAME_SECONDS = 0.1
MOVES = {
    "sequences": ("clusters", range(1, 13)),
    "motifs": ("window", range(20, 60)),
    "manifolds": ("epsilon", np.geomspace(0.002, 0.3, 40).round(4).tolist()),
}


def objects(value: Any) -> Iterator[dict[str, Any]]:
    """Every model in a serialised document."""
    if isinstance(value, dict):
        if "attributes" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from objects(each)


class Visitor:
    def __init__(self, name: str) -> None:
        self.name = name
        self.frame: dict[str, Any] = {}
        self.answers: list[tuple[Any, str, float]] = []

    async def connect(self, address: str, query: str = "") -> None:
        link = f"{address}/?method={self.name}{query}"
        page = (await AsyncHTTPClient().fetch(link, request_timeout=300)).body.decode()
        token = re.findall(r'"token":\s*"([^"]+)"', page)[0]
        url = address.replace("http", "ws") + "/ws"
        self.socket = await websocket_connect(url, subprotocols=["bokeh", token])
        await self._read("msgtype")  # The server's greeting.
        self._send("PULL-DOC-REQ", {})
        models = [
            each["attributes"] | {"id": each["id"]} for each in objects(await self._read("doc"))
        ]
        self.transport = next(m["id"] for m in models if m.get("class_name") == "Transport")
        wanted = f"setting-{MOVES[self.name][0]}"
        self.dial = next(m["data"]["id"] for m in models if wanted in m.get("css_classes", ()))
        self._event("document_ready", [])
        await self._next_answer(0)

    async def move(self, value: Any) -> None:
        start = time.perf_counter()
        change = {"kind": "ModelChanged", "model": {"id": self.dial}, "attr": "value", "new": value}
        self._send("PATCH-DOC", {"events": [change]})
        await self._next_answer(self.frame["run"])
        self.answers.append((value, self.frame["answer"], time.perf_counter() - start))

    async def _next_answer(self, run: int) -> None:
        while self.frame.get("run", 0) == run:
            await asyncio.sleep(FRAME_SECONDS)
            message = {"type": "map", "entries": [["action", "tick"]]}
            self._event("data_event", [["model", {"id": self.transport}], ["data", message]])
            frames: list[Any] = []
            while not frames:
                frames = [e["new"] for e in await self._read("events") if e.get("attr") == "frame"]
            self.frame = dict(frames[-1]["entries"])

    def _event(self, name: str, entries: list[Any]) -> None:
        data = {"type": "event", "name": name, "values": {"type": "map", "entries": entries}}
        event = {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": data}
        self._send("PATCH-DOC", {"events": [event]})

    def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": "1", "msgtype": kind}, {}, content):
            self.socket.write_message(json.dumps(part))

    async def _read(self, key: str) -> Any:
        while (part := await self.socket.read_message()) is not None:
            if isinstance(part, str) and key in (content := json.loads(part)):
                return content[key]
        raise ConnectionError("The server closed the connection.")

    async def keep_moving(self, seconds: float, seed: int) -> None:
        rng, deadline = random.Random(seed), time.monotonic() + seconds
        while time.monotonic() < deadline:
            await asyncio.sleep(rng.uniform(*THINKING_SECONDS))
            last = self.answers[-1][0] if self.answers else None
            await self.move(rng.choice([v for v in MOVES[self.name][1] if v != last]))


@cache
def right_answer(name: str, value: Any) -> str:
    data = example_origin(name).load()
    return method(name).search(**{MOVES[name][0]: value}).fit(data).sentence


async def lesson(address: str, server: psutil.Process, seconds: float) -> list[list[str]]:
    def memory() -> str:
        return f"{server.memory_info().rss / 1e6:,.0f} MB"

    for name in METHODS:
        await (first := Visitor(name)).connect(address)
        first.socket.close()
    empty, start = memory(), time.perf_counter()
    pupils = [Visitor(list(METHODS)[number % len(METHODS)]) for number in range(VISITORS)]
    await asyncio.gather(*(pupil.connect(address) for pupil in pupils))
    joined = time.perf_counter() - start
    await (analyst := Visitor("manifolds")).connect(address, "&data.size=1000000")
    everyone = [*pupils, analyst]
    await asyncio.gather(*(each.keep_moving(seconds, seed) for seed, each in enumerate(everyone)))
    full = memory()
    for each in everyone:
        each.socket.close()
    await asyncio.sleep(20)
    answers = [(pupil.name, *answer) for pupil in pupils for answer in pupil.answers]
    right = sum(answer == right_answer(name, value) for name, value, answer, _ in answers)
    waits = np.percentile([wait for *_, wait in answers], [50, 95, 100])
    return [
        [f"All {VISITORS} join at once and have an answer", f"{joined:.1f} s"],
        ["Slider moves answered rightly", f"{right:,} of {len(answers):,}"],
        ["Wait for the answer: median, 95%, longest", ", ".join(f"{w:.2f} s" for w in waits)],
        ["Million-row searches finished meanwhile", str(len(analyst.answers))],
        ["Server memory: before, during, after", f"{empty}, {full}, {memory()}"],
    ]


if __name__ == "__main__":
    duration = float(sys.argv[1]) if sys.argv[1:] else 120
    with serving(stdout=DEVNULL) as (url, process):
        print_table(
            ["A class", ""], asyncio.run(lesson(url, psutil.Process(process.pid), duration))
        )
