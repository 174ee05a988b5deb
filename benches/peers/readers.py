"""Opening a recording and reading every frame, from the page cache.

Our side always gives 32-bit floats. Each peer gives whatever is cheapest for it.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pims
import pyMRAW
import tifffile
from flirpy.io.seq import Seq

from harness import Row, against_fastest, median_ms, ours

Reader = Callable[[Path], Iterable[np.ndarray]]


def flirpy_celsius(path: Path) -> Iterator[np.ndarray]:
    sequence = Seq(str(path))
    return (sequence[index].get_radiometric_image() for index in range(len(sequence)))


def pims_codes(path: Path) -> Iterator[np.ndarray]:
    with pims.Cine(str(path)) as cine:
        yield from cine


def pandas_matrix(path: Path, separator: str = ",", decimal: str = ".") -> list[np.ndarray]:
    return [pd.read_csv(path, header=None, sep=separator, decimal=decimal).to_numpy()]


def numpy_matrix(path: Path, dtype: str = "float32") -> list[np.ndarray]:
    return [np.loadtxt(path, delimiter=",", dtype=dtype)]


def numpy_commas(path: Path) -> list[np.ndarray]:
    lines = path.read_text().replace(",", ".").splitlines()
    return [np.loadtxt(lines, delimiter=";", dtype="float32")]


def each_file(read: Reader) -> Reader:
    return lambda folder: (frame for path in sorted(folder.iterdir()) for frame in read(path))


CASES: dict[str, tuple[str, dict[str, Reader]]] = {
    "seq": ("FLIR SEQ to °C, 50 × 640×480", {"flirpy": flirpy_celsius}),
    "cine": ("CINE, 10-bit packed, 100 × 512×512", {"pims": pims_codes}),
    "mraw": (
        "MRAW, 12-bit packed, 200 × 512×512",
        {"pyMRAW": lambda path: pyMRAW.load_video(str(path))[0]},
    ),
    "csv": ("CSV, 640×480", {"numpy": numpy_matrix, "pandas": pandas_matrix}),
    "csv-comma": (
        "CSV with decimal commas, 382×288",
        {"numpy": numpy_commas, "pandas": partial(pandas_matrix, separator=";", decimal=",")},
    ),
    "csv-folder": (
        "Folder of integer CSV, 50 × 201×200",
        {
            "numpy": each_file(partial(numpy_matrix, dtype="uint16")),
            "pandas": each_file(pandas_matrix),
        },
    ),
    "png-folder": (
        "Folder of 16-bit PNG, 200 × 201×200",
        {"OpenCV": each_file(lambda path: [np.asarray(cv2.imread(path, cv2.IMREAD_UNCHANGED))])},
    ),
    "tiff": ("TIFF stack, 16-bit, 100 × 640×480", {"tifffile": tifffile.imread}),
}


def last_frame(read: Reader, path: Path) -> np.ndarray:
    return deque(read(path), maxlen=1)[0]


def rows(scratch: Path, only: str) -> Iterator[Row]:
    for case, (name, readers) in CASES.items():
        if only not in name:
            continue
        figures = ours("readers", case, scratch)
        times = {}
        for peer, read in readers.items():
            work = partial(last_frame, read, Path(figures["path"]))
            mean = float(work().mean(dtype=np.float64))
            # flirpy's model of the air differs from FLIR's by some hundredths of a degree.
            if not math.isclose(mean, figures["last_mean"], abs_tol=0.5 if case == "seq" else 1e-3):
                raise ValueError(f"{name}: {peer} reads {mean}, and we {figures['last_mean']}")
            times[peer] = median_ms(work)
        yield against_fastest(name, "io", figures["ms"], times)
