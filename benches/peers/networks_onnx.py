"""Times the network that `networks_torch.py` exported, in ONNX Runtime: `SPECIMEN`."""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from harness import THREADS
from networks_race import Run, in_parts, race, read_batch


def session(model: Path, threads: int) -> Callable[..., np.ndarray]:
    """Every graph optimisation is on, and the threads spin, as they do by default."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    loaded = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    names = [entry.name for entry in loaded.get_inputs()]
    return lambda *inputs: loaded.run(None, dict(zip(names, inputs, strict=True)))[0]


def settings(specimen: Path, inputs: list[np.ndarray]) -> Iterator[tuple[str, Run]]:
    whole, batch = specimen.with_suffix(".onnx"), len(inputs[0])
    yield "ONNX Runtime", partial(session(whole, THREADS), *inputs)
    if batch > 1:
        part = session(specimen.with_suffix(".part.onnx"), 1)
        yield "ONNX Runtime, batch split", in_parts(part, inputs, batch // THREADS)
    else:
        yield "ONNX Runtime, one thread", partial(session(whole, 1), *inputs)


if __name__ == "__main__":
    specimen = Path(sys.argv[1])
    inputs, expected = read_batch(specimen)
    print(json.dumps(race(settings(specimen, inputs), expected)))
