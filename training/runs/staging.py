"""Laying a run's frozen images out in a folder, prepared, for its training process."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from django.conf import settings
from django.utils.translation import gettext_noop

from inference.classifier import CHUNK, Reader
from labeling import regions
from labeling.jobs.run import JobError
from training.models import TrainingRun
from training.recipes import RECIPES
from training.runs.plan import PIXELS, Plan

# Room for checkpoints, and for the site's own writes.
SPARE_BYTES = 1024**3
# A folder that nothing has been written to for this long belongs to no run, on any machine.
STALE_SECONDS = 24 * 3600


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the data folder, since a system's own temporary folder may be small or in memory."""
    root = settings.DATA_DIR / "scratch"
    root.mkdir(exist_ok=True)
    me = psutil.Process()
    machine = f"{psutil.boot_time():.0f}"
    for left in root.iterdir():
        owner, _, rest = left.name.partition("-")
        pid = rest.partition("-")[0]
        dead = owner == machine and pid.isdigit() and not psutil.pid_exists(int(pid))
        if dead or left.stat().st_mtime < time.time() - STALE_SECONDS:
            shutil.rmtree(left, ignore_errors=True)
    prefix = f"{machine}-{me.pid}-"
    with tempfile.TemporaryDirectory(prefix=prefix, dir=root, ignore_cleanup_errors=True) as name:
        yield Path(name)


def stage(run: TrainingRun, folder: Path, report: Callable[[int, int], None]) -> list[list]:
    """Gives the examples that it staged: all but those whose images have been deleted."""
    steps = RECIPES[run.recipe].design_for(run.settings).blueprint.preprocessing
    shape = (len(run.examples), steps.height, steps.width, 3)
    _require_room(folder, int(np.prod(shape)))
    pixels = np.lib.format.open_memmap(folder / PIXELS, "w+", np.uint8, shape)
    reader = Reader(run.project, steps, regions.from_json(run.regions))
    staged: list[list] = []
    size = 4 * CHUNK
    for start in range(0, len(run.examples), size):
        chunk = run.examples[start : start + size]
        ready = reader.prepare(list(run.project.images.filter(pk__in=[row[0] for row in chunk])))
        reader.complain()
        for row in chunk:
            if row[0] in ready:
                pixels[len(staged)] = ready[row[0]]
                staged.append(row)
        report(start + len(chunk), len(run.examples))
    pixels.flush()
    labels, validating = [row[1] for row in staged], [row[2] for row in staged]
    learnt = {key for _pk, key, aside in staged if not aside}
    if learnt != {row[1] for row in run.examples} or not any(validating):
        raise JobError(gettext_noop("Too many of its images have been deleted. Start a new run."))
    weights_dir, seconds = str(settings.WEIGHTS_DIR), settings.CHECKPOINT_SECONDS
    Plan(run.recipe, run.settings, labels, validating, weights_dir, seconds).write(folder)
    return staged


def _require_room(folder: Path, needed: int) -> None:
    if shutil.disk_usage(folder).free < needed + SPARE_BYTES:
        text = gettext_noop(
            "Training needs %(size)s GB free in %(folder)s. Make room, or try a smaller input size."
        )
        raise JobError(text, size=f"{(needed + SPARE_BYTES) / 1024**3:.1f}", folder=folder.parent)
