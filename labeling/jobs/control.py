"""What people do to jobs: cancel them, and run them while they wait."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import DatabaseError, connection
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.jobs import revisions
from labeling.jobs.dispatch import enqueue
from labeling.jobs.kinds import KINDS
from labeling.jobs.runner import execute
from labeling.jobs.sweep import SILENCE, recover
from labeling.models import Job, Project

POLL_SECONDS = 0.1


def cancel(job: Job) -> None:
    """Stop the job until someone starts it, or what it follows changes again."""
    Job.objects.filter(pk=job.pk).exclude(state=Job.State.DONE).update(
        state=Job.State.CANCELLED, revision=revisions.current(job.project_id, KINDS[job.kind])
    )


def resume(job: Job) -> None:
    enqueue(job.project_id, job.kind)


ACTIONS = {"cancel": cancel, "resume": resume}


def run_now(
    project: Project,
    kind: str,
    report: Callable[[Job], None] = lambda job: None,
    enough: Callable[[], bool] = lambda: False,
) -> None:
    """Return once the job has caught up with the project, doing it here unless a worker is."""
    wanted = revisions.current(project.pk, KINDS[kind])
    job = enqueue(project.pk, kind)
    row = Job.objects.filter(pk=job.pk)
    stop = threading.Event()
    watcher = threading.Thread(target=_watch, args=(job.pk, report, stop), daemon=True)
    watcher.start()
    try:
        while not enough():
            recover(row.filter(touched_at__lt=timezone.now() - SILENCE))
            if not execute(job.pk, takes_turns=False):
                time.sleep(POLL_SECONDS)
            job = row.get()
            if job.state == Job.State.CANCELLED:
                raise RefusedError(_("Someone cancelled the job."))
            if job.state == Job.State.FAILED:
                raise RefusedError(job.message)
            if job.completed_revision is not None and job.completed_revision >= wanted:
                return
            if job.state == Job.State.DONE:
                enqueue(project.pk, kind)
    finally:
        stop.set()
        watcher.join()


def _watch(job_id: int, report: Callable[[Job], None], stop: threading.Event) -> None:
    while not stop.wait(5 * POLL_SECONDS):
        with suppress(DatabaseError, Job.DoesNotExist):
            report(Job.objects.get(pk=job_id))
    connection.close()
