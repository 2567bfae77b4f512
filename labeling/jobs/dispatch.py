"""Putting jobs on their queues."""

import logging
from typing import Any

from celery import current_app
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from labeling.jobs.kinds import KINDS, Queue
from labeling.models import Job
from labeling.statements import Given, selects

TASK, HELP_TASK = "skysite.run_job", "skysite.help_with_job"

logger = logging.getLogger(__name__)


@selects
def _active(project: Given, kind: Given) -> QuerySet[Job]:
    return Job.objects.filter(project=project, kind=kind, state__in=Job.ACTIVE)


def enqueue(project_id: int, kind: str) -> Job:
    """Have the job run, unless it is waiting or running. A burst of calls sends one message."""
    if found := _active(project_id, kind):
        return found[0]
    job, created = Job.objects.get_or_create(
        project_id=project_id, kind=kind, defaults={"touched_at": timezone.now()}
    )
    if created:
        send(job)
    elif not job.active:
        requeue(job, attempts=0, done=0, total=0, checkpoint=None)
    return job


def requeue(job: Job, **changes: Any) -> None:
    """Queue the job, provided that nobody has changed its state since it was read."""
    unchanged = Job.objects.filter(pk=job.pk, state=job.state, claim=job.claim)
    if unchanged.update(state=Job.State.QUEUED, touched_at=timezone.now(), **changes):
        send(job)


def invite(job: Job) -> None:
    """Ask one free bulk worker, if there is any, to help with this running job."""
    _send(HELP_TASK, job, Queue.BULK)


def send(job: Job) -> None:
    _send(TASK, job, KINDS[job.kind].queue)


def _send(task: str, job: Job, queue: Queue) -> None:
    def publish() -> None:
        try:
            with current_app.producer_or_acquire() as producer:
                # Left to itself, kombu tries again for seconds while a person waits.
                producer.connection.ensure_connection(max_retries=0)
                current_app.send_task(task, [job.pk], queue=queue.value, producer=producer)
        except Exception as error:
            logger.warning("The broker took no message, so the sweep will send it: %s", error)

    transaction.on_commit(publish)
