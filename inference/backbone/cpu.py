"""Running a part on a CPU, through OpenVINO."""

import gc
import hashlib
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from inference.backbone.modules import build
from inference.backbone.parts import PREPROCESSING, Part
from inference.blueprint import Pixels
from inference.head import Floats

# Importing OpenVINO reports to Intel, unless this package can't be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

SHAPE = (1, PREPROCESSING.height, PREPROCESSING.width, 3)
# Two threads that first use a function of OpenVINO's at the same moment can deadlock over Python's
# lock. One call keeps all the cores busy anyway.
_one_at_a_time = threading.Lock()


class OnCpu:
    def __init__(self, part: Part, folder: Path | None, cache: Path) -> None:
        core = openvino.Core()
        native = has_bfloat16(core)
        options = {
            "INFERENCE_PRECISION_HINT": "bf16" if native and part.repository else "f32",
            # The cores take a picture each, and give way to the site and to other workers.
            "PERFORMANCE_HINT": "THROUGHPUT",
            "ENABLE_CPU_PINNING": "NO",
        }
        int8 = native and part.int8
        name = f"{part.key}-{_digest(folder, int8)}"
        file = cache / f"{name}-{_stamp(folder)}.xml"
        with FileLock(cache / f"{name}.lock"):
            try:
                self._model = core.compile_model(file, "CPU", options)
            except RuntimeError:
                # It isn't there yet, or its writing was cut short.
                _convert(part, folder, int8, file)
                # Exporting leaves the whole network in reference cycles.
                gc.collect()
                self._model = core.compile_model(file, "CPU", options)

    def __call__(self, prepared: Sequence[Pixels]) -> Floats:
        with _one_at_a_time:
            requests = []
            for pixels in prepared:
                requests.append(self._model.create_infer_request())
                requests[-1].start_async(pixels[None])
            for request in requests:
                request.wait()
            return np.concatenate([request.get_output_tensor().data for request in requests])


def has_bfloat16(core: openvino.Core) -> bool:
    """Such a CPU also adds up 8-bit products exactly, where older ones overflow."""
    return "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _convert(part: Part, folder: Path | None, int8: bool, file: Path) -> None:
    """This takes seconds and needs torch, so its result is kept for later processes."""
    import torch

    from inference.backbone.int8 import quantise

    module = build(part, folder)
    if int8:
        quantise(module.body)
    with warnings.catch_warnings(action="ignore"):
        program = torch.export.export(module, (torch.zeros(SHAPE, dtype=torch.uint8),))
        model = openvino.convert_model(program, input=list(SHAPE))
    for old in file.parent.glob(f"{file.stem.rpartition('-')[0]}-*"):
        # Windows refuses while another process has it open.
        with suppress(PermissionError):
            old.unlink()
    openvino.save_model(model, file, compress_to_fp16=False)


def _stamp(folder: Path | None) -> str:
    """Changes with the weights, with OpenVINO and with the code that builds the parts."""
    code = [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))]
    weights = [(file, file.stat()) for file in sorted(folder.iterdir())] if folder else []
    facts = [(file.name, stat.st_size, stat.st_mtime) for file, stat in weights]
    return _digest(code, facts, openvino.get_version())


def _digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:12]
