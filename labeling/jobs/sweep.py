"""Finding lost work from the database alone."""

from collections import Counter
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext_noop

from labeling.jobs.dispatch import enqueue, requeue
from labeling.jobs.kinds import KINDS
from labeling.models import Job, Revision

# Many heartbeats long, so that a busy machine's worker isn't taken for dead.
SILENCE = timedelta(seconds=20)
RESEND_AFTER = timedelta(seconds=10)
RETRY_AFTER = timedelta(seconds=60)
MAX_ATTEMPTS = 3


def sweep() -> None:
    now = timezone.now()
    jobs = Job.objects.filter(kind__in=KINDS)
    recover(jobs.filter(touched_at__lt=now - SILENCE))
    for job in jobs.filter(state=Job.State.QUEUED, touched_at__lt=now - RESEND_AFTER):
        requeue(job)
    # The cause, such as missing weights or a full disk, may have gone. A job that kills its
    # workers waits for a person or for the next change.
    failed = jobs.filter(state=Job.State.FAILED, attempts__lt=MAX_ATTEMPTS)
    for job in failed.filter(touched_at__lt=now - RETRY_AFTER):
        requeue(job)
    _wake_those_behind()
    for kind in KINDS.values():
        for project_id in import_string(kind.due)() if kind.due else ():
            enqueue(project_id, kind.key)


def recover(jobs: QuerySet[Job]) -> None:
    """Of these jobs, take the running ones from their workers, which are dead."""
    for job in jobs.filter(state=Job.State.RUNNING):
        attempts = job.attempts + 1
        if attempts < MAX_ATTEMPTS:
            requeue(job, attempts=attempts)
            continue
        jobs.filter(pk=job.pk, state=Job.State.RUNNING, claim=job.claim).update(
            state=Job.State.FAILED,
            attempts=attempts,
            error=gettext_noop(
                "Its worker died %(count)s times in a row. The machine may be short of memory."
            ),
            error_values={"count": attempts},
        )


def _wake_those_behind() -> None:
    totals = Counter[tuple[int, str]]()
    for project_id, topic, number in Revision.objects.values_list("project", "topic", "number"):
        totals.update({(project_id, key): number for key, k in KINDS.items() if topic in k.follows})
    now = timezone.now()
    rows = Job.objects.values_list("project", "kind", "revision", "rests_until")
    jobs = {row[:2]: row[2:] for row in rows}
    for (project_id, key), total in totals.items():
        reached, rests_until = jobs.get((project_id, key), (0, None))
        if total > reached and not (KINDS[key].unhurried and rests_until and rests_until > now):
            enqueue(project_id, key)
