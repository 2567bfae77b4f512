"""The training process: `python -m training.runs.trainer FOLDER`. It needs no Django.

It tells of its work in lines of JSON on standard output, and ends when standard input closes.
"""

import json
import os
import sys
import time
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import numpy as np

from labeling.jobs import children
from training.fitting.task import FitError, Progress, Task
from training.recipes import RECIPES
from training.recipes.settings import gettext_noop
from training.runs.plan import PIXELS, RESUME, WEIGHTS, Plan

REPORT_SECONDS = 0.5
OUT_OF_MEMORY = gettext_noop(
    "Training ran out of memory. Try a smaller batch size, input size or backbone."
)


class Reporter:
    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._last = stream, 0.0

    def tell(self, **event: Any) -> None:
        print(json.dumps(event), file=self._stream, flush=True)

    def progress(self, progress: Progress) -> None:
        urgent = progress.checkpoint or progress.step == progress.steps
        if urgent or time.monotonic() > self._last + REPORT_SECONDS:
            self._last = time.monotonic()
            self.tell(
                step=progress.step,
                steps=progress.steps,
                curve=[asdict(point) for point in progress.curve],
                checkpoint=progress.checkpoint and progress.checkpoint.name,
            )


def train(folder: Path, reporter: Reporter) -> None:
    from inference import devices
    from training.fitting.fit import fit

    plan = Plan.read(folder)
    recipe = RECIPES[plan.recipe]
    classes, targets = np.unique(plan.labels, return_inverse=True)
    task = Task(
        classes.tolist(),
        np.load(folder / PIXELS, mmap_mode="r"),
        targets,
        np.array(plan.validating),
        plan.settings["seed"],
        Path(plan.weights_dir),
        reporter.progress,
        folder,
        plan.checkpoint_seconds,
        folder / RESUME if (folder / RESUME).exists() else None,
    )
    reporter.tell(device=devices.name_of(devices.best_device()))
    network = fit(recipe.design_for(plan.settings), task)
    (folder / WEIGHTS).write_bytes(network.to_bytes())
    reporter.tell(blueprint=asdict(network.blueprint), classes=network.classes)


def as_failure(error: Exception) -> FitError:
    if isinstance(error, FitError):
        return error
    # torch has a class for a GPU's memory, and only its words for the CPU's.
    short = type(error).__name__ == "OutOfMemoryError" or "can't allocate memory" in str(error)
    if short or isinstance(error, MemoryError):
        return FitError(OUT_OF_MEMORY)
    traceback.print_exception(error)
    text = gettext_noop("Training failed (%(cause)s). The log has the details.")
    return FitError(text, cause=f"{type(error).__name__}: {error}"[:300])


def main() -> None:
    # Whatever a library prints goes to the log, and not among the reports.
    reporter = Reporter(os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    children.serve_parent(niceness=19)
    try:
        train(Path(sys.argv[1]), reporter)
    except Exception as error:
        failure = as_failure(error)
        reporter.tell(error=failure.text, values=failure.values)


if __name__ == "__main__":
    main()
