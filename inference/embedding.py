"""Giving every image its vector and its first suggestion, on as many workers as are free."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from inference import loading, prelabel, reframing, vectors
from inference.apps import VECTORS
from inference.backbone.embedder import has_gpu
from inference.backbone.parts import ACCURATE, FAST, PREPROCESSING
from inference.backlog import Backlog
from inference.classifier import Reader
from inference.head import Floats
from inference.models import Outfit, Unread
from inference.overlap import GPU_CHUNK, overlapped
from labeling.jobs import revisions
from labeling.jobs.dispatch import invite
from labeling.jobs.run import JobError, Pause, Run, others_wait
from labeling.models import Image, Job, Project
from labeling.regions import Regions

# A worker that hasn't stored what it took by then is thought to be dead.
PATIENCE = timedelta(seconds=60)
# Each announcement has the queue ordered again, which would cost more than a chunk does.
ANNOUNCE_EVERY = timedelta(seconds=15)
COUNT_EVERY_SECONDS = 4
# So many images take the accurate backbone some minutes on a CPU.
SWAMPED = 1000
# A second or two of work, which is how long a new upload waits for its turn.
CPU_CHUNKS = {FAST: 48, ACCURATE: 8}
# By project, the last image that this process read alone and lived. If the database failed just
# then, that couldn't be recorded.
_outlived: dict[int, list[int]] = {}


def embed_missing(run: Run) -> None:
    project, backbone = run.project, Outfit.of(run.project).in_use
    reframing.forget_outdated(project)

    def wanted(outfit: Outfit) -> bool:
        return outfit.in_use == backbone and not _swamped(project, outfit)

    work_through(run, backbone, wanted)
    with transaction.atomic():
        project.lock()
        if _swamped(project, Outfit.of(project)):
            Outfit.move(project, FAST)


def _swamped(project: Project, outfit: Outfit) -> bool:
    """A project that chose the slow backbone by itself puts it aside while an archive arrives."""
    if outfit.in_use == FAST or outfit.pinned or has_gpu():
        return False
    return Backlog(project, outfit.in_use).readable[SWAMPED:].exists()


def assist(job: Job) -> None:
    backbone = Outfit.of(job.project).in_use
    help_through(job, backbone, lambda outfit: outfit.in_use == backbone)


def work_through(run: Run, backbone: str, wanted: Callable[[Outfit], bool]) -> None:
    """Empty this backbone's backlog, unless it stops being wanted."""
    project, backlog = run.project, Backlog(run.project, backbone)
    backlog.list_new()
    if not backlog.rows.exists():
        return
    worker = _Worker(backlog)

    def goes_on() -> bool:
        return wanted(Outfit.of(project)) and not run.turn_is_over()

    try:
        worker.pick_up(
            run, timezone.now() - (timedelta() if run.job.attempts else PATIENCE), goes_on
        )
        _report(run, backlog, worker.embed(worker.chunks(goes_on)))
        # At the end it takes over what others still hold, since they may be dead.
        worker.pick_up(run, timezone.now(), goes_on)
    except JobError:
        backlog.forgive()
        raise
    if not wanted(Outfit.of(project)):
        return
    if backlog.readable.exists():
        raise Pause
    worker.reader.unreadable = backlog.forgive()
    worker.reader.complain()


def help_through(job: Job, backbone: str, wanted: Callable[[Outfit], bool]) -> None:
    """What a free worker does when it is invited. It invites the next."""
    backlog = Backlog(job.project, backbone)
    active = Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE)

    def goes_on() -> bool:
        return active.exists() and wanted(Outfit.of(job.project)) and not others_wait(job)

    if backlog.readable.filter(taken_at=None).exists():
        worker = _Worker(backlog)
        invite(job)
        for _count in worker.embed(worker.chunks(goes_on)):
            pass


def embed_these(run: Run, backbone: str, image_ids: list[int]) -> None:
    """Those that can't be read are left out."""
    images = Image.objects.filter(~vectors.embedded("pk", backbone), pk__in=image_ids)
    if not (missing := list(images)):
        return
    worker = _Worker(Backlog(run.project, backbone))
    starts = range(0, len(missing), worker.size)
    chunks = (missing[start : start + worker.size] for start in starts)
    done = len(image_ids) - len(missing)
    for count in worker.embed(chunks):
        done += count
        run.progress(done, len(image_ids))


def _report(run: Run, backlog: Backlog, counts: Iterable[int]) -> None:
    done = total = 0
    counted_at = -float("inf")
    for count in counts:
        done += count
        # Counting is slow in a large project, but only that shows what helpers have done.
        if time.monotonic() - counted_at > COUNT_EVERY_SECONDS:
            total, left = run.project.images.count(), backlog.rows.count()
            done, counted_at = total - left, time.monotonic()
            if left > 4 * count:
                invite(run.job)
        run.report(done, max(done, total))


class _Worker:
    def __init__(self, backlog: Backlog) -> None:
        self._backlog, self._embedder = backlog, loading.embedder(backlog.backbone)
        self.reader = Reader.of(backlog.project, PREPROCESSING)
        self.size = GPU_CHUNK if has_gpu() else CPU_CHUNKS[backlog.backbone]

    def chunks(self, goes_on: Callable[[], bool]) -> Iterator[list[Image]]:
        while goes_on() and reframing.is_current(self._backlog.project, self.reader.regions):
            self._backlog.list_new()
            if not (images := self._backlog.take(self.size)):
                return
            yield images

    def pick_up(self, run: Run, before: datetime, goes_on: Callable[[], bool]) -> None:
        """Read abandoned images one at a time, so that a death tells which of them is at fault."""
        self._backlog.acquit(_outlived.get(run.project.pk, []))
        _outlived.pop(run.project.pk, None)
        while goes_on() and (images := self._backlog.take_abandoned(before)):
            _outlived[run.project.pk] = [each.pk for each in images]
            # The image's own count ends this, so the job needn't.
            run.row.update(attempts=1)
            if not list(self.embed([images])):
                return

    def embed(self, chunks: Iterable[list[Image]]) -> Iterator[int]:
        """Store each chunk while the next is decoded and embedded, and yield its size."""
        for images, (ids, matrix) in overlapped(self._compute, chunks):
            for pk in {image.pk for image in images}.difference(ids):
                self._backlog.note_fault(pk, self.reader.unreadable.get(pk, ""))
            if not _store(self._backlog, ids, matrix, self.reader.regions):
                return
            yield len(ids)

    def _compute(self, images: list[Image]) -> tuple[list[int], Floats | None]:
        ready = self.reader.prepare(images)
        return list(ready), self._embedder.embed(list(ready.values())) if ready else None


@transaction.atomic
def _store(backlog: Backlog, image_ids: list[int], matrix: Floats | None, regions: Regions) -> bool:
    """False if a region has changed meanwhile. The job that follows that reads them again."""
    # Under the lock, a new model comes either before these vectors, and suggests for them here,
    # or after, and finds them in its own pass.
    project = backlog.project
    project.lock()
    if not reframing.is_current(project, regions):
        return False
    outfit = Outfit.of(project)
    # While the project moves to another backbone, most images are nothing new to its model.
    news = backlog.backbone == outfit.in_use
    if matrix is not None:
        news |= vectors.among(image_ids, outfit.in_use).count() < len(image_ids)
        vectors.save(project, image_ids, matrix)
        Unread.objects.filter(image__in=image_ids, backbone__in=vectors.held_in(matrix)).delete()
        if news:
            prelabel.suggest(project, image_ids, matrix)
    now = timezone.now()
    recently = outfit.announced_at and now - outfit.announced_at < ANNOUNCE_EVERY
    if news and not (recently and Backlog(project, outfit.in_use).readable.exists()):
        Outfit.change(project, announced_at=now)
        revisions.announce(project, VECTORS)
    return True
