"""Keeping states, verdicts, flags and the queue in line with the annotations."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.sql import Query

from labeling.classes import ClassFinder
from labeling.jobs import revisions
from labeling.jobs.pacing import pieces
from labeling.jobs.run import Run
from labeling.models import Annotation, Image, Project, Verdict
from labeling.queue import slots
from labeling.review import flags
from labeling.review.findings import Finding, derive
from labeling.statements import Given, delete, insert, selects, update, writes
from labeling.stations import changes

# Images to a step of the job's progress.
CHUNK = 500
# More images than this are left to the job.
AT_ONCE = 5000


@selects
def _images(ids: Given) -> QuerySet[Image]:
    return Image.objects.filter(pk__in=ids)


def images_of(project: Project, ids: Collection[int]) -> list[Image]:
    """The project is checked row by row: as a filter it tempts SQLite to the wrong index."""
    return [each for each in _images(list(ids)) if each.project_id == project.pk]


@selects
def _standing(images: Given) -> QuerySet[Annotation]:
    return Annotation.objects.standing().filter(image__in=images).order_by("pk")


@writes
def _set_state(ids: Given, state: Given) -> Query:
    return update(Image.objects.filter(pk__in=ids), state=state)


@writes
def _drop_verdicts(images: Given) -> Query:
    return delete(Verdict.objects.filter(image__in=images))


def findings_of(project: Project, images: Sequence[Image]) -> dict[Image, Finding]:
    histories: dict[int, list[Annotation]] = defaultdict(list)
    for annotation in _standing(list(images)):
        histories[annotation.image_id].append(annotation)
    finder = ClassFinder(project)
    return {image: derive(histories[image.pk], finder, project.opinions) for image in images}


def settle(project: Project, images: Sequence[Image]) -> None:
    """Call it under the project's lock."""
    findings = findings_of(project, images)
    _write_verdicts(project, findings)
    flags.follow(project, findings)
    slots.follow(findings)
    changed: dict[str, list[int]] = defaultdict(list)
    for image, finding in findings.items():
        if image.state != finding.state:
            image.state = finding.state
            changed[finding.state].append(image.pk)
    for state, ids in changed.items():
        _set_state(ids, state)
    changes.note_images(images)
    revisions.announce(project, revisions.LABELS)


def _write_verdicts(project: Project, findings: dict[Image, Finding]) -> None:
    if touched_before := [image for image in findings if image.state != Image.State.OPEN]:
        _drop_verdicts(touched_before)
    insert(
        Verdict(
            image_id=image.pk,
            project_id=project.pk,
            label_id=finding.label_id,
            basis=finding.basis,
            blind=finding.blind,
        )
        for image, finding in findings.items()
        if finding.label_id and finding.basis
    )


def settle_soon(project: Project, images: QuerySet[Image]) -> None:
    """As `settle` for a few thousand images. More than that are left to a job."""
    some = list(images[: AT_ONCE + 1])
    if len(some) <= AT_ONCE:
        settle(project, some)
    else:
        revisions.announce(project, revisions.RULES)


def settle_project(run: Run) -> None:
    project = run.project
    total = project.images.count()
    last, done = run.job.checkpoint or (0, 0)
    every = project.images.order_by("pk").values_list("pk", flat=True)
    while ids := list(every.filter(pk__gt=last)[:CHUNK]):
        for piece in pieces(ids):
            with transaction.atomic():
                project.lock()
                settle(project, images_of(project, piece))
        last, done = ids[-1], done + len(ids)
        run.progress(done, max(done, total), checkpoint=(last, done))
