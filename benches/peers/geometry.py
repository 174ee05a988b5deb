"""Measuring and warping, beside OpenCV."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import opencv_monitor
from harness import THREADS, Row, median_ms, ours, program

THRESHOLD = 1636


def pools(count: int, rows: int, columns: int) -> NDArray[np.float32]:
    """Soft, noisy pools that wander and swell, like a pyrometer's."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j]
    frames = []
    for _ in range(count):
        across, down = random.uniform(0.15, 0.4, 2)
        radius = np.hypot(x / across - random.uniform(-0.3, 0.3), y / down)
        frames.append(1300 + 550 * np.exp(-(radius**2) / 2) + random.normal(0, 8, y.shape))
    return np.round(frames).astype(np.float32)


def opencv_ms(work: Callable[[], object]) -> float:
    """At whichever number of threads suits OpenCV better."""
    times = []
    for threads in (1, THREADS):
        cv2.setNumThreads(threads)
        times.append(median_ms(work))
    return min(times)


def measure(name: str, scratch: Path, count: int, rows: int, columns: int) -> Row:
    frames = pools(count, rows, columns)
    np.save(scratch / "pools.npy", frames)
    figures = ours("geometry", "measure", scratch / "pools.npy", THRESHOLD)

    def areas() -> list[float]:
        return [opencv_monitor.measure(frame, THRESHOLD)[0] for frame in frames]

    assert areas() == figures["areas"]
    return Row(name, "geometry", figures["ms"], "OpenCV", opencv_ms(areas) / count)


def warp(name: str, scratch: Path, size: tuple[int, int], matrix: list[list[float]]) -> Row:
    source, out = pools(1, 480, 640)[0], scratch / "warped.npy"
    np.save(scratch / "source.npy", source[None])
    whole = json.dumps([*matrix, [0, 0, 1]])
    figures = ours("geometry", "warp", scratch / "source.npy", whole, *size, out)
    target = np.empty(size, np.float32)
    peer_ms = opencv_ms(partial(cv2.warpAffine, source, np.array(matrix), size[::-1], target))
    assert np.median(np.abs(np.load(out) - target)) < 0.5
    return Row(name, "geometry", figures["ms"], "OpenCV", peer_ms)


def monitor(name: str, scratch: Path) -> Row:
    stack, threshold = scratch / "stack.npy", str(THRESHOLD)
    np.save(stack, np.tile(pools(100, 200, 201).astype(np.uint16), (50, 1, 1)))
    options = ["--thermal", stack, "--unit", "celsius", "--threshold", threshold, "--out", scratch]
    script = [sys.executable, opencv_monitor.__file__, stack, threshold, scratch / "opencv.csv"]
    ours_ms, peer_ms = (
        median_ms(partial(subprocess.run, list(map(str, command)), check=True, capture_output=True))
        for command in ([program("bin", "meltpool"), "monitor", *options], script)
    )
    return Row(name, "geometry", ours_ms, "OpenCV script", peer_ms)


CASES: dict[str, Callable[[str, Path], Row]] = {
    "measure 200×201": partial(measure, count=20, rows=200, columns=201),
    "measure 1280×800": partial(measure, count=4, rows=800, columns=1280),
    "warp to 200×200": partial(
        warp, size=(200, 200), matrix=[[3.9, 0.6, -1300], [-0.7, 5.5, -1000]]
    ),
    "warp to 1920×1080": partial(
        warp, size=(1080, 1920), matrix=[[3.9, 0.6, -430], [-0.7, 5.5, -550]]
    ),
    "monitor, 5,000 frames of 200×201": monitor,
}


def rows(scratch: Path, only: str) -> Iterator[Row]:
    return (case(name, scratch) for name, case in CASES.items() if only in name)
