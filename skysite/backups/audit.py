"""Checking what is stored: files against their hashes, and verdicts against their annotations."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count

from labeling import files
from labeling.apps import SETTLE
from labeling.ingest.pipeline import THREADS
from labeling.jobs import revisions
from labeling.jobs.control import run_now
from labeling.jobs.kinds import KINDS
from labeling.models import Image, Project, Slot, Verdict
from labeling.review.verdicts import findings_of, settle
from skysite.backups import inventory
from skysite.backups.writing import sha256_of


def faults_of(project: Project, *, repair: bool, advance: Callable[[int], object]) -> Iterator[str]:
    """People may be working meanwhile, so whatever looks wrong is looked at again."""
    wanted = revisions.current(project.pk, KINDS[SETTLE])
    if wanted and not project.jobs.filter(kind=SETTLE, completed_revision__gte=wanted).exists():
        run_now(project, SETTLE)
    missing = {each: fault for each in inventory.besides_images(project) if (fault := _check(each))}
    yield from (missing[each] for each in inventory.besides_images(project) if each in missing)
    with ThreadPoolExecutor(THREADS) as pool:
        for images in inventory.images_of(project):
            for image, faults in zip(
                images, pool.map(partial(_check_files, project), images), strict=True
            ):
                if faults and project.images.filter(pk=image.pk).exists():
                    yield from faults
            if doubtful := _misjudged(project, images):
                yield from _look_again(project, doubtful, repair)
            advance(2 * len(images))


def _check(stored: inventory.Stored) -> str:
    try:
        with default_storage.open(stored.name) as file:
            whole = not stored.sha256 or sha256_of(file) == stored.sha256
    except OSError as error:
        return f"{stored.title}: its stored file can't be read ({error.strerror or 'missing'})"
    return "" if whole else f"{stored.title}: its stored file doesn't match its hash"


def _check_files(project: Project, image: Image) -> list[str]:
    faults = list(filter(None, map(_check, inventory.of_image(project, image))))
    try:
        if image.location:
            files.open_original(project, image).close()
    except files.OutOfReachError as error:
        faults.append(f"{image.path}: its original at {image.location} fails ({error.strerror})")
    return faults


def _misjudged(project: Project, images: list[Image]) -> list[Image]:
    """Those whose state, verdict or place in the queue isn't what their annotations give."""
    rows = Verdict.objects.filter(image__in=images).values_list("image", "label", "basis", "blind")
    verdicts = {row[0]: row[1:] for row in rows}
    slots = dict(Slot.objects.filter(image__in=images).values_list("image").annotate(Count("pk")))
    return [
        image
        for image, found in findings_of(project, images).items()
        if (image.state, verdicts.get(image.pk), slots.get(image.pk, 0))
        != (
            found.state,
            (found.label_id, found.basis, found.blind) if found.label_id else None,
            found.wanted,
        )
    ]


@transaction.atomic
def _look_again(project: Project, images: list[Image], repair: bool) -> list[str]:
    project.lock()
    wrong = _misjudged(project, list(project.images.filter(pk__in=[each.pk for each in images])))
    if repair and wrong:
        Verdict.objects.filter(image__in=wrong).delete()
        settle(project, wrong)
    remedy = "repaired" if repair else "--repair derives it again"
    return [
        f"{each.path}: its verdict doesn't follow from its annotations ({remedy})" for each in wrong
    ]
