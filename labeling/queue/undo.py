"""Taking answers back. They stay in the history."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from labeling.models import Annotation, Project, Undo
from labeling.models.annotations import AnnotationQuerySet
from labeling.queue import leases
from labeling.queue.answers import find_images
from labeling.review.verdicts import settle
from labeling.visibility import Viewer

Origin = Annotation.Origin


def _undoable(viewer: Viewer) -> AnnotationQuerySet:
    """Only a reviewer changes a reviewed verdict, even one that they once gave."""
    origins = [Origin.PERSON, Origin.CHECK, *([Origin.REVIEW] if viewer.reviews else [])]
    return Annotation.objects.filter(project=viewer.project, user=viewer.user, origin__in=origins)


def last_action(*, viewer: Viewer, bulk: bool, review: bool) -> list[Annotation]:
    """The person's latest answers that still stand: from a grid, from review, or from the queue."""
    mine = _undoable(viewer).standing()
    alike = mine.filter(bulk=bulk)
    if not bulk:
        alike = (
            alike.filter(origin=Origin.REVIEW) if review else alike.exclude(origin=Origin.REVIEW)
        )
    latest = alike.order_by("-pk").first()
    return list(mine.filter(client_id=latest.client_id).select_related("label")) if latest else []


def last_action_on(*, viewer: Viewer, image_id: int) -> str:
    """The client id of the person's latest answer about this image, if it was about no other."""
    mine = _undoable(viewer).standing()
    latest = mine.filter(image=image_id).order_by("-pk").first()
    return (
        latest.client_id if latest and mine.filter(client_id=latest.client_id).count() == 1 else ""
    )


@transaction.atomic
def undo(*, viewer: Viewer, client_id: str, tab: str | None = None) -> list[int]:
    """Take back one action's answers, and return their images. Doing it again changes nothing.

    With `tab`, the images are leased to it, so that nobody else gets them meanwhile.
    """
    project, user = viewer.project, viewer.user
    project.lock()
    image_ids = _take_back(project, user, _undoable(viewer).filter(client_id=client_id))
    if tab is not None:
        leases.hold(project=project, user=user, tab=tab, image_ids=image_ids)
    return image_ids


@transaction.atomic
def queue_again(*, viewer: Viewer, image_ids: Sequence[int]) -> list[int]:
    """Take back these images' skips: an annotator's own or, for a reviewer, everyone's."""
    viewer.project.lock()
    images = find_images(viewer.project, list(image_ids))
    skips = Annotation.objects.filter(image__in=images, kind=Annotation.Kind.SKIP)
    mine = skips if viewer.reviews else skips.filter(user=viewer.user)
    return _take_back(viewer.project, viewer.user, mine)


def _take_back(project: Project, user: User, annotations: AnnotationQuerySet) -> list[int]:
    rows = list(annotations.filter(undo=None).values_list("pk", "image"))
    image_ids = sorted({image_id for _, image_id in rows})
    if rows:
        Undo.objects.bulk_create(Undo(annotation_id=pk, user=user) for pk, _ in rows)
        settle(project, list(find_images(project, image_ids).values()))
    return image_ids
