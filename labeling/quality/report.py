"""All that the quality page shows."""

import time
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from labeling.apps import AGREEMENT
from labeling.classes import ClassFinder
from labeling.jobs import revisions
from labeling.jobs.dispatch import enqueue
from labeling.jobs.kinds import KINDS
from labeling.models import Agreement, LabelClass, Project
from labeling.quality.people import Person

POLL_SECONDS = 0.03
LONG_REST = timedelta(seconds=20)


@dataclass(frozen=True)
class Confusion:
    first: LabelClass
    second: LabelClass
    images: int


@dataclass(frozen=True)
class Report:
    people: list[Person]
    agreement: Agreement | None
    confusions: list[Confusion]
    # False while the figures are from before the latest labels.
    fresh: bool


def report_of(project: Project, patience: float) -> Report:
    """It waits so many seconds for the latest labels to be counted."""
    fresh = _catch_up(project, patience)
    agreement, finder = Agreement.objects.filter(project=project).first(), ClassFinder(project)
    confusions = [
        Confusion(finder.with_id(first), finder.with_id(second), images)
        for first, second, images in (agreement.confusions if agreement else [])
    ]
    people = [Person.from_json(each) for each in (agreement.people if agreement else [])]
    return Report(people, agreement, confusions, fresh)


def _catch_up(project: Project, patience: float) -> bool:
    """Wake the job if it is behind, unless it is one that takes long, and has to rest."""
    wanted, deadline = revisions.current(project.pk, KINDS[AGREEMENT]), time.monotonic() + patience
    job = project.jobs.filter(kind=AGREEMENT)
    while wanted and not job.filter(completed_revision__gte=wanted).exists():
        if job.filter(rests_until__gt=timezone.now() + LONG_REST).exists():
            return False
        enqueue(project.pk, AGREEMENT)
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True
