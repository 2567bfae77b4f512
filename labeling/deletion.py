"""Deleting images and projects. Rows go first; a job then removes files that nothing needs."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from labeling import files
from labeling.apps import PURGE
from labeling.errors import RefusedError
from labeling.files import Rendition
from labeling.jobs import revisions
from labeling.jobs.run import JobError, Run
from labeling.models import Annotation, Image, Project, Revision, Tombstone, Verdict, Worker
from labeling.progress import counts_of
from labeling.queue.answers import find_images
from labeling.splits.days import rebuild_day_spans
from labeling.stations import changes

# Rows to a transaction, which people's labels wait for.
CHUNK = 100


@dataclass(frozen=True)
class Loss:
    images: int
    labels: int
    annotations: int


def what_goes(images: QuerySet[Image]) -> Loss:
    return Loss(
        images.count(),
        Verdict.objects.filter(image__in=images).count(),
        Annotation.objects.filter(image__in=images).count(),
    )


def what_goes_with(project: Project) -> Loss:
    images, labels = (counts_of(project, kind).total() for kind in ("states", "classes"))
    return Loss(images, labels, project.annotations.count())


@transaction.atomic
def delete_images(*, project: Project, image_ids: Sequence[int]) -> Loss:
    project.lock()
    images = find_images(project, list(image_ids))
    rows = Image.objects.filter(pk__in=images)
    loss = what_goes(rows)
    Tombstone.objects.bulk_create(
        Tombstone(
            project=project,
            source_id=each.source_id,
            sha256=each.sha256,
            captured_at=each.captured_at,
        )
        for each in images.values()
    )
    # These only have the purge look at a radar's volume, which other sweeps may still need.
    volumes = {each.volume for each in images.values()} - {""}
    Tombstone.objects.bulk_create(
        Tombstone(project=project, sha256=each, keeps_out=False) for each in volumes
    )
    rows.delete()
    rebuild_day_spans(project, {each.day for each in images.values() if each.day})
    changes.note_images(images.values())
    for topic in (revisions.DELETIONS, revisions.LABELS):
        revisions.announce(project, topic)
    return loss


def let_deleted_images_in(*, project: Project) -> int:
    """Allow deleted images to be uploaded again, as new ones."""
    return project.tombstones.filter(keeps_out=True).update(keeps_out=False)


@transaction.atomic
def delete_project(*, project: Project, confirmation: str) -> None:
    if confirmation.strip() != project.slug:
        message = _("To delete the project, confirm with its short name: %(slug)s.")
        raise RefusedError(message % {"slug": project.slug})
    project.lock()
    # The address is free again at once.
    Project.objects.filter(pk=project.pk).update(deleted=True, slug=project.folder)
    project.memberships.all().delete()
    project.jobs.all().delete()
    Revision.objects.filter(project=project).delete()
    revisions.announce(project, revisions.DELETIONS)


def purge(run: Run) -> None:
    if Worker.objects.backing_up():
        raise JobError(gettext_noop("A backup is being made. The files will be removed after it."))
    if run.project.deleted:
        _purge_project(run)
        return
    project = run.project
    waiting = project.tombstones.filter(purged=False)
    done = 0
    while chunk := dict(waiting.values_list("pk", "sha256")[:CHUNK]):
        with transaction.atomic():
            project.lock()
            shared = project.images.filter(sha256__in=chunk.values())
            drawn = project.images.exclude(volume="").filter(volume__in=chunk.values())
            needed = {
                *shared.values_list("sha256", flat=True),
                *drawn.values_list("volume", flat=True),
            }
            for sha256 in set(chunk.values()) - needed:
                for rendition in Rendition:
                    default_storage.delete(files.stored_name(project, sha256, rendition))
            waiting.filter(pk__in=chunk).update(purged=True)
        done += len(chunk)
        run.progress(done, done + waiting.count())


def _purge_project(run: Run) -> None:
    project = run.project
    project.jobs.exclude(kind=PURGE).delete()
    done, total = 0, project.images.count()
    while ids := list(project.images.values_list("pk", flat=True)[: 10 * CHUNK]):
        Image.objects.filter(pk__in=ids).delete()
        done += len(ids)
        run.progress(done, total)
    _remove_folder(project.folder)
    project.delete()


def _remove_folder(folder: str) -> None:
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in folders:
        _remove_folder(f"{folder}/{name}")
    for name in names:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)
