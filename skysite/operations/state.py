"""How the site's workers and queues are doing."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from inference.backlog import try_again
from labeling.jobs.control import resume
from labeling.jobs.kinds import KINDS, Queue
from labeling.models import Image, Job, Worker

LISTED = 200


@dataclass(frozen=True)
class WorkerState:
    name: str
    duty: str
    device: str
    started_at: datetime
    job: Job | None


@dataclass(frozen=True)
class QueueState:
    name: str
    workers: int
    waiting: int
    running: int
    failed: int


def _jobs() -> QuerySet[Job]:
    return Job.objects.filter(kind__in=KINDS).select_related("project")


def workers() -> list[WorkerState]:
    running = {each.worker: each for each in _jobs().filter(state=Job.State.RUNNING)}
    alive = Worker.objects.alive().order_by("duty", "name")
    return [WorkerState(e.name, e.duty, e.device, e.started_at, running.get(e.name)) for e in alive]


def queues() -> list[QueueState]:
    duties = [each.split(",") for each in Worker.objects.alive().values_list("duty", flat=True)]
    jobs = [
        (KINDS[kind].queue, state)
        for kind, state in _jobs().exclude(state=Job.State.DONE).values_list("kind", "state")
    ]
    states = (Job.State.QUEUED, Job.State.RUNNING, Job.State.FAILED)
    return [
        QueueState(
            queue.value,
            sum(queue in each for each in duties),
            *(jobs.count((queue, state)) for state in states),
        )
        for queue in Queue
    ]


def failed_jobs() -> QuerySet[Job]:
    return _jobs().filter(state=Job.State.FAILED).order_by("-touched_at")[:LISTED]


def set_aside() -> QuerySet[Image]:
    """Images that workers no longer read, since they died on them."""
    return (
        Image.objects.filter(crashes=True, project__deleted=False)
        .select_related("project")
        .order_by("project_id", "pk")
    )


def retry_job(job: Job) -> None:
    """Queue `job` if it has failed. A repeated request must not restart a finished job."""
    if job.state == Job.State.FAILED:
        resume(job)


@transaction.atomic
def retry_images(images: QuerySet[Image]) -> None:
    for image in images:
        try_again(image)


def has_scheduler() -> bool:
    return Worker.objects.alive().filter(duty=Worker.SCHEDULER).exists()
