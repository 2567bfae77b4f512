"""The images that wait for their vectors, in order. Any number of workers take from it.

Taking an image only sends the others on to the next one. Were two to read the same image, that
would cost time and nothing else.
"""

from datetime import datetime

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from inference import vectors
from inference.models import Outfit, Unread
from labeling.jobs import revisions
from labeling.models import Image, Project, Slot

# Images that are listed in one transaction, which people's labels wait for.
LISTED = 2000
# The images of so many of the newest answers go ahead, since the model waits for those.
RECENT_ANSWERS = 2000
# Once in a chunk, and three times alone.
MOST_TRIES = 4


def leased(project: Project) -> QuerySet:
    return project.slots.filter(holder__isnull=False).values("image")


def try_again(image: Image) -> None:
    """Have an image that was set aside read again. Call it in a transaction."""
    project = image.project
    project.lock()
    Image.objects.filter(pk=image.pk).update(crashes=False)
    Unread.objects.get_or_create(
        {"project": project, "uploaded_at": image.created_at, "place": 0},
        image=image,
        backbone=Outfit.of(project).in_use,
    )
    revisions.announce(project, revisions.IMAGES)


class Backlog:
    def __init__(self, project: Project, backbone: str) -> None:
        self.project, self.backbone = project, backbone
        self.rows = Unread.objects.filter(project=project, backbone=backbone)
        self.readable = self.rows.filter(fault="")

    def list_new(self) -> None:
        """Images are added under the project's lock, so none turns up behind the last one seen."""
        while self._unlisted(Outfit.of(self.project)).exists():
            self._list_some()

    @transaction.atomic
    def take(self, count: int) -> list[Image]:
        """Images that people hold, some that have labels, and then the newest upload's."""
        self.project.lock()
        free = Q(taken_at=None)
        # These few are found through their images. The project tempts SQLite to the wrong index.
        urgent = Unread.objects.filter(free, backbone=self.backbone, fault="")
        answered = self.project.annotations.order_by("-pk").values("image")[:RECENT_ANSWERS]
        ids: dict[int, None] = {}
        for rows, most in (
            (urgent.filter(image__in=leased(self.project)), count),
            (urgent.filter(image__in=answered), count // 2),
            (self.readable.filter(free).order_by("-uploaded_at", "-place"), count),
        ):
            ids |= dict.fromkeys(rows.values_list("image", flat=True)[:most])
        chosen = list(ids)[:count]
        return self._take(chosen)

    @transaction.atomic
    def take_abandoned(self, before: datetime) -> list[Image]:
        """One image that another worker took. Any of its chunk may be what killed that worker."""
        self.project.lock()
        left = self.readable.filter(taken_at__lt=before)
        if deadly := list(left.filter(tries__gte=MOST_TRIES).values_list("image", flat=True)):
            Image.objects.filter(pk__in=deadly).update(crashes=True)
            Unread.objects.filter(image__in=deadly).delete()
        return self._take(list(left.order_by("-tries").values_list("image", flat=True)[:1]))

    def acquit(self, image_ids: list[int]) -> None:
        self._of(image_ids).update(tries=0)

    def _take(self, image_ids: list[int]) -> list[Image]:
        self._of(image_ids).update(taken_at=timezone.now(), tries=F("tries") + 1)
        return list(Image.objects.filter(pk__in=image_ids))

    def note_fault(self, image_id: int, fault: str) -> None:
        self._of([image_id]).update(fault=fault)

    def forgive(self) -> dict[int, str]:
        """Give the faults, and have the next run try those files again."""
        failed = self.rows.exclude(fault="")
        faults = dict(failed.values_list("image", "fault"))
        failed.update(fault="", taken_at=None, tries=0)
        return faults

    def _of(self, image_ids: list[int]) -> QuerySet[Unread]:
        return Unread.objects.filter(image__in=image_ids, backbone=self.backbone)

    def _unlisted(self, outfit: Outfit) -> QuerySet[Image]:
        return self.project.images.filter(pk__gt=outfit.listed.get(self.backbone, 0))

    @transaction.atomic
    def _list_some(self) -> None:
        """An image's place in the labelling queue starts out at random. Going by that spreads an
        archive's first vectors over its whole time span, and they are the first that people get.
        """
        self.project.lock()
        outfit = Outfit.of(self.project)
        in_queue = Subquery(Slot.objects.filter(image=OuterRef("pk")).values("priority")[:1])
        images = self._unlisted(outfit).annotate(
            place=Coalesce(in_queue, F("lot")),
            read=vectors.embedded("pk", self.backbone) | Q(crashes=True),
        )
        rows = list(images.order_by("pk").values_list("pk", "created_at", "place", "read")[:LISTED])
        Unread.objects.bulk_create(
            Unread(
                project=self.project,
                image_id=pk,
                backbone=self.backbone,
                uploaded_at=uploaded_at,
                place=place,
            )
            for pk, uploaded_at, place, read in rows
            if not read
        )
        if rows:
            Outfit.change(self.project, listed=outfit.listed | {self.backbone: rows[-1][0]})
