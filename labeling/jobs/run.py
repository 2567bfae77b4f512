"""What a job's function is given, and how it says that it can't go on."""

import time
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from labeling.errors import RemediableError
from labeling.jobs.kinds import KINDS, Queue
from labeling.models import Job

TURN_SECONDS = 2


class JobError(RemediableError):
    """The job failed."""

    @property
    def fields(self) -> dict[str, Any]:
        """For a row that may fail."""
        return {"error": self.text, "error_values": self.values}


def unexpected(error: Exception) -> JobError:
    text = gettext_noop("Something unexpected went wrong (%(cause)s). The log has the details.")
    return JobError(text, cause=f"{type(error).__name__}: {error}"[:300])


class ClaimLostError(Exception):
    """The job was cancelled, deleted or given to another worker."""


class Pause(Exception):  # noqa: N818
    """The job goes to the back of its queue, to let another have the worker."""


class Run:
    def __init__(self, job: Job, *, takes_turns: bool) -> None:
        self.job = job
        self.project = job.project
        self.takes_turns = takes_turns
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def row(self) -> QuerySet[Job]:
        """The job's row, for as long as this run owns it."""
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, claim=self.job.claim)

    def progress(self, done: int, total: int, checkpoint: Any = None) -> None:
        """Report saved work. The job may end here: cancelled, or to go on from `checkpoint`."""
        self.report(done, total, checkpoint)
        if done < total and self.turn_is_over():
            raise Pause

    def report(self, done: int, total: int, checkpoint: Any = None) -> None:
        """The same, for work that would lose too much by making way for another."""
        changes = {"done": done, "total": total, "checkpoint": checkpoint}
        if done > self.job.done:
            # Headway puts earlier failures behind it.
            changes |= {"attempts": 0, "error": ""}
        if not self.row.update(touched_at=timezone.now(), **changes):
            raise ClaimLostError

    def turn_is_over(self) -> bool:
        """Idle work has no turn of its own."""
        owed = 0 if KINDS[self.job.kind].idle else TURN_SECONDS
        return self.takes_turns and self.seconds >= owed and others_wait(self.job)


def others_wait(job: Job) -> bool:
    """Whether this job should make way: for one in its queue, or idle work for any long one."""
    own = KINDS[job.kind]
    queues, states = {own.queue}, [Job.State.QUEUED]
    if own.idle:
        queues, states = {own.queue, Queue.BULK}, [Job.State.QUEUED, Job.State.RUNNING]
    rivals = [kind.key for kind in KINDS.values() if kind.queue in queues and not kind.idle]
    return Job.objects.filter(state__in=states, kind__in=rivals).exclude(pk=job.pk).exists()
