"""Decoding 40 million events, and turning them into a density image."""

import functools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from harness import Row, against_fastest, median_ms, ours

EVENTS = 40_000_000
HEADER = "% evt {0}.0\n% format EVT{0};height={2};width={1}\n% geometry {1}x{2}\n% end\n"


def sample(version: int, scratch: Path) -> tuple[Path, str]:
    """A short recording to repeat: a real camera's if there is one, or a simulated weld."""
    if data := os.environ.get("MELTPOOL_TEST_DATA"):
        return Path(data) / "events" / f"expelliarmus_evt{version}.raw", "real"
    path = scratch / f"weld{version}.raw"
    ours("events", "simulate", path, version)
    return path, "simulated"


def repeat(source: Path, version: int, path: Path) -> tuple[int, int, int]:
    """Repeats the words of `source` with time running on. Gives events, width and height."""
    about = ours("events", "describe", source)
    content = source.read_bytes()
    header = re.match(rb"(% .*\n)*", content)
    assert header
    words = np.frombuffer(content, "<u2" if version == 3 else "<u4", offset=header.end())
    bits = words.itemsize * 8 - 4
    is_high = words >> bits == 8
    highs = (words[is_high] & (1 << bits) - 1).astype(np.int64)
    highs -= highs[0]
    copies = -(-EVENTS // about["count"])
    with path.open("wb") as file:
        file.write(HEADER.format(version, about["width"], about["height"]).encode())
        for copy in range(copies):
            shifted = words.copy()
            shifted[is_high] = (highs + copy * (highs.max() + 1)) % (1 << bits) | 8 << bits
            file.write(shifted[is_high.argmax() :].tobytes())
    return copies * about["count"], about["width"], about["height"]


def decoders(path: Path, version: int) -> dict[str, Callable[[], Iterator[tuple[Any, Any]]]]:
    """Each peer as a stream of batches of columns and rows."""
    import evt3
    import faery
    from evutils.io import EventReader
    from evutils.io.stream import EventStreamer

    def whole() -> Iterator[tuple[Any, Any]]:
        events = EventReader(path).read_all()
        yield events.x, events.y

    peers = {
        "evutils, whole file": whole,
        "evutils": lambda: ((batch.x, batch.y) for batch in EventStreamer(path)),
        "faery": lambda: ((b["x"], b["y"]) for b in faery.events_stream_from_file(path)),
    }
    if version == 3:
        peers["evt3"] = lambda: ((b.x, b.y) for b in evt3.decode_file_batches(str(path)))
    return peers


def add_events(image: Any, columns: Any, rows: Any) -> None:
    for event in range(len(columns)):
        image[rows[event], columns[event]] += 1


def count(stream: Callable[[], Iterator[tuple[Any, Any]]]) -> int:
    return sum(len(columns) for columns, _ in stream())


def density(stream: Callable[[], Iterator[tuple[Any, Any]]], shape: tuple[int, int]) -> int:
    """No peer's own image counts as fast as a compiled loop, so each gets that loop."""
    image = np.zeros(shape, np.uint32)
    for columns, rows in stream():
        compiled_add()(image, columns, rows)
    return int(image.sum())


@functools.cache
def compiled_add() -> Callable[..., None]:
    import numba

    compiled: Callable[..., None] = numba.njit(add_events)
    return compiled


def rows(scratch: Path, only: str) -> Iterator[Row]:
    for version in (3, 2):
        source, origin = sample(version, scratch)
        path = scratch / "long.raw"
        events, width, height = repeat(source, version, path)
        jobs: dict[str, Callable[..., int]] = {
            "decode": count,
            "density": functools.partial(density, shape=(height, width)),
        }
        for job, work in jobs.items():
            name = f"EVT{version} {job}, 40 M {origin} events"
            names = {1: f"{name}, one thread", 2: f"{name}, two threads"}
            names = {threads: name for threads, name in names.items() if only in name}
            if not names:
                continue
            peers = {}
            for peer, stream in decoders(path, version).items():
                assert work(stream) == events, peer
                label = peer if job == "decode" else f"{peer} + Numba"
                peers[label] = median_ms(functools.partial(work, stream))
            for threads, name in names.items():
                figures = ours("events", job, path, threads)
                assert figures["count"] == events
                row = against_fastest(name, "events", figures["ms"], peers)
                row.extra = {"threads": threads, "million_events_per_s": events / row.ours_ms / 1e3}
                yield row
