"""The job that sees a project's runs through, each in a process of its own."""

import json
import logging
import queue
import subprocess
import threading
import time
from collections.abc import Generator
from contextlib import closing
from itertools import batched
from pathlib import Path
from typing import Any

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.utils.translation import gettext_noop

from inference import lessons, packages, registry, vectors
from inference.apps import NEW_MODELS
from labeling.jobs import children, revisions
from labeling.jobs.run import ClaimLostError, JobError, Pause, Run, unexpected
from training.models import TrainingRun
from training.runs import control, staging
from training.runs.plan import RESUME, WEIGHTS

State = TrainingRun.State
# Deaths of the training process in a row, with no checkpoint between them.
MAX_DEATHS = 3
# Older stopped runs start from the beginning, if they are ever resumed.
KEPT_CHECKPOINTS = 3
LOOK_SECONDS = 0.5

logger = logging.getLogger(__name__)


class _StoppedError(Exception):
    """An admin cancelled the run."""


def train_waiting(job: Run) -> None:
    """One run a turn, so that other projects' runs come between."""
    waiting = job.project.runs.filter(state__in=TrainingRun.ACTIVE).order_by("pk")
    if (run := waiting.first()) is None:
        return
    row = job.project.runs.filter(pk=run.pk)
    try:
        with staging.scratch_folder() as folder:
            _Supervisor(job, run, folder).see_through()
    except _StoppedError:
        pass
    except JobError as error:
        control.end(row, State.FAILED, **error.fields)
    except ClaimLostError:
        raise
    except Exception as error:
        logger.exception("Run %s of %s failed", run.pk, job.project.slug)
        control.end(row, State.FAILED, **unexpected(error).fields)
    stopped = job.project.runs.filter(state__in=[State.FAILED, State.CANCELLED]).order_by("-pk")
    for old in stopped.only("project")[KEPT_CHECKPOINTS:]:
        default_storage.delete(old.checkpoint)
    if waiting.exists():
        job.report(0, 0)
        raise Pause


class _Supervisor:
    def __init__(self, job: Run, run: TrainingRun, folder: Path) -> None:
        self._job, self._run, self._folder = job, run, folder
        self._row = TrainingRun.objects.filter(pk=run.pk, state__in=TrainingRun.ACTIVE)
        # The job's own progress is the last checkpoint, since only that outlives a death.
        self._saved_step, self._deaths = job.job.done, 0

    def see_through(self) -> None:
        self._note(state=State.READING, done=0, total=self._run.label_count, seconds_left=None)
        self._row = self._row.exclude(state=State.QUEUED)
        staged = staging.stage(self._run, self._folder, lambda n, of: self._note(done=n, total=of))
        seen = packages.hashes_of(self._run.project, [row[0] for row in staged])
        deleted = self._run.label_count - len(staged)
        self._note(state=State.TRAINING, done=0, total=0, deleted_images=deleted)
        while (model := self._train()) is None:
            self._deaths += 1
            if self._deaths == MAX_DEATHS:
                text = gettext_noop(
                    "The training process was killed %(count)s times in a row, most likely for "
                    "want of memory. Try a smaller batch size, input size or backbone."
                )
                raise JobError(text, count=MAX_DEATHS)
        self._publish(model | {"seen": seen}, staged)
        default_storage.delete(self._run.checkpoint)

    def _note(self, **changes: Any) -> None:
        """This is also how it learns that it has been cancelled."""
        self._job.report(self._saved_step, 0)
        if not (self._row.update(**changes) if changes else self._row.exists()):
            raise _StoppedError

    def _train(self) -> dict[str, Any] | None:
        """Gives the trainer's last word on its model, or None if the process died."""
        if default_storage.exists(self._run.checkpoint):
            (self._folder / RESUME).write_bytes(registry.read(self._run.checkpoint))
        first: tuple[float, int] | None = None
        with closing(_events(self._folder)) as events:
            for event in events:
                if "error" in event:
                    raise JobError(event["error"], **event["values"])
                if "blueprint" in event:
                    return event
                if "step" not in event:
                    self._note(**event)
                    continue
                step, steps, now = event["step"], event["steps"], time.monotonic()
                first = first or (now, step)
                left = (
                    (now - first[0]) / (step - first[1]) * (steps - step)
                    if step > first[1]
                    else None
                )
                self._note(done=step, total=steps, curve=event["curve"], seconds_left=left)
                if event["checkpoint"]:
                    self._keep(self._folder / event["checkpoint"], step)
        return None

    def _keep(self, checkpoint: Path, step: int) -> None:
        with checkpoint.open("rb") as file:
            default_storage.save(self._run.checkpoint, File(file))
        checkpoint.unlink()
        self._saved_step, self._deaths = step, 0

    def _publish(self, model: dict[str, Any], staged: list[list]) -> None:
        run, source_ids = self._run, set[int | None]()
        for ids in batched((row[0] for row in staged), vectors.CHUNK):
            source_ids.update(
                run.project.images.filter(pk__in=ids).values_list("source", flat=True)
            )
        regions = {str(pk): run.regions.get(str(pk)) for pk in source_ids if pk}
        with registry.adding(
            run.project,
            (self._folder / WEIGHTS).read_bytes(),
            recipe=run.recipe,
            **model,
            trained_on=lessons.pack([row[0] for row in staged], [row[1] for row in staged]),
            fingerprint=run.fingerprint,
            label_count=len(staged),
            regions=regions,
        ) as version:
            self._job.report(0, 0)
            if not control.end(self._row, State.DONE, version=version):
                raise _StoppedError
            revisions.announce(run.project, NEW_MODELS)


def _events(folder: Path) -> Generator[dict[str, Any], None, None]:
    """The training process's reports until it ends, and an empty one whenever it is silent."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    with children.start("training.runs.trainer", str(folder), stdout=subprocess.PIPE) as child:

        def listen() -> None:
            for line in child.stdout or ():
                lines.put(line)
            lines.put(b"")

        threading.Thread(target=listen, daemon=True).start()
        try:
            while True:
                try:
                    line = lines.get(timeout=LOOK_SECONDS)
                except queue.Empty:
                    # Its own loaders may outlive it, and hold the pipe open.
                    line = b"{}\n" if child.poll() in (None, 0) else b""
                # Half a line is that of a process that was killed as it wrote.
                if not line.endswith(b"\n"):
                    return
                yield json.loads(line)
        finally:
            child.kill()
