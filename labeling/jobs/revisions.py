"""How a change reaches the jobs that depend on it, without anyone calling upward."""

from django.db import transaction
from django.db.models import F, Sum
from django.db.models.sql import Query

from labeling.jobs.dispatch import enqueue
from labeling.jobs.kinds import KINDS, JobKind
from labeling.models import Project, Revision
from labeling.statements import Given, update, writes

IMAGES = "images"
LABELS = "labels"
CLASSES = "classes"
DELETIONS = "deletions"
RULES = "rules"
STRATEGY = "strategy"
PATTERNS = "patterns"
REGIONS = "regions"
# Images were deleted or moved to other days, which changes what the two sides share.
SPLIT = "split"
# A live source has sent some.
FRAMES = "frames"
IMPORTS = "imports"
# A job has gone through all of them.
SUGGESTIONS = "suggestions"
FLAGS = "flags"


@writes
def _raise(project: Given, topic: Given) -> Query:
    return update(Revision.objects.filter(project=project, topic=topic), number=F("number") + 1)


def announce(project: Project, topic: str) -> None:
    """Record a change. Call it in the change's transaction, under the project's lock."""
    if not _raise(project, topic):
        Revision.objects.create(project=project, topic=topic)

    def wake_followers() -> None:
        for kind in KINDS.values():
            if kind.hurries_after(topic):
                enqueue(project.pk, kind.key)

    # Should this fail or never run, the sweep finds the jobs behind their revisions.
    transaction.on_commit(wake_followers, robust=True)


@transaction.atomic
def announce_alone(project: Project, topic: str) -> None:
    """The same, in a transaction of its own."""
    project.lock()
    announce(project, topic)


def current(project_id: int, kind: JobKind) -> int:
    revisions = Revision.objects.filter(project_id=project_id, topic__in=kind.follows)
    return revisions.aggregate(total=Sum("number"))["total"] or 0
