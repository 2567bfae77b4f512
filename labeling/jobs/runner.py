"""Claiming a job, running it, and recording how it ended."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, connection
from django.utils import timezone
from django.utils.module_loading import import_string

from labeling.jobs import revisions
from labeling.jobs.dispatch import enqueue, requeue
from labeling.jobs.kinds import KINDS
from labeling.jobs.run import ClaimLostError, JobError, Pause, Run, others_wait, unexpected
from labeling.models import Job

HEARTBEAT_SECONDS = 3
# An unhurried job rests this many times as long as it ran.
REST = 5
IDLE_SECONDS = 1

logger = logging.getLogger(__name__)


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def execute(job_id: int, *, takes_turns: bool = True) -> bool:
    """Run the job if it is waiting, and say whether it was. A second message does nothing."""
    job = _claim(job_id)
    if job is None:
        return False
    run = Run(job, takes_turns=takes_turns)
    try:
        with _heartbeat(run):
            import_string(KINDS[job.kind].work)(run)
    except ClaimLostError:
        pass
    except Pause:
        if KINDS[job.kind].idle and takes_turns:
            # Its own queue may be empty, and it would be back at once.
            time.sleep(IDLE_SECONDS)
        requeue(job)
    except KeyboardInterrupt:
        requeue(job)
        raise
    except JobError as error:
        _finish(run, error)
    except Exception as error:
        if run.row.exists():
            logger.exception("The %s job of %s failed", job.kind, run.project.slug)
        _finish(run, unexpected(error))
    else:
        _finish(run, None)
    return True


def help_with(job_id: int) -> None:
    """An invitation may be old. A helper's failure costs only time, so it isn't the job's."""
    job = Job.objects.select_related("project").filter(pk=job_id, state=Job.State.RUNNING).first()
    if job is None or others_wait(job):
        return
    try:
        import_string(KINDS[job.kind].helper)(job)
    except JobError as error:
        logger.warning("Can't help with the %s job of %s: %s", job.kind, job.project.slug, error)


def _claim(job_id: int) -> Job | None:
    claim = uuid.uuid4().hex
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, kind__in=KINDS)
    waiting.update(
        state=Job.State.RUNNING,
        claim=claim,
        worker=worker_name(os.getpid()),
        touched_at=timezone.now(),
    )
    job = Job.objects.select_related("project").filter(pk=job_id, claim=claim).first()
    if job is not None and job.checkpoint is None:
        job.revision = revisions.current(job.project_id, KINDS[job.kind])
        Job.objects.filter(pk=job_id, claim=claim).update(revision=job.revision)
    return job


def _finish(run: Run, error: JobError | None) -> None:
    job = run.job
    ended = run.row.update(
        state=Job.State.FAILED if error else Job.State.DONE,
        error=error.text if error else "",
        error_values=error.values if error else {},
        completed_revision=job.completed_revision if error else job.revision,
        checkpoint=None,
        touched_at=timezone.now(),
        rests_until=timezone.now() + timedelta(seconds=REST * run.seconds),
    )
    # A change that came while the job ran found it busy, and sent no message.
    kind = KINDS[job.kind]
    if ended and not kind.unhurried and revisions.current(job.project_id, kind) > job.revision:
        enqueue(job.project_id, job.kind)


@contextmanager
def _heartbeat(run: Run) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError):
                run.row.update(touched_at=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
