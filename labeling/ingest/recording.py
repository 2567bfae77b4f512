"""Saving the rows for a batch of stored pictures. Call it under the project's lock."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, tzinfo

from django.utils.translation import gettext as _

from labeling.ingest.arrivals import Outcome, Status
from labeling.ingest.sources import sources_for_sites
from labeling.ingest.storing import Stored
from labeling.ingest.unpacking import Piece
from labeling.jobs import revisions
from labeling.models import Image, OtherPath, Project, Tombstone
from labeling.queue import slots
from labeling.splits.groups import assign_groups
from labeling.splits.supplied import SplitRule
from labeling.stations import changes

Result = list[Stored] | Outcome


def record(
    project: Project,
    results: list[tuple[Piece, Result]],
    store: Callable[[Piece], Result],
    zone: tzinfo,
) -> list[Outcome]:
    hashes = {each for _piece, result in results for each in _hashes(result)}
    tombstones = project.tombstones.filter(sha256__in=hashes)
    buried = {each.sha256 for each in tombstones}
    kept_out = {_identity(each) for each in tombstones if each.keeps_out}
    if buried:
        tombstones.update(purged=False)
        revisions.announce(project, revisions.DELETIONS)
    found: list[Stored | Outcome] = []
    for piece, result in results:
        # A purge may have just removed the file of an image that shares a deleted one's bytes.
        result = result if buried.isdisjoint(_hashes(result)) else store(piece)
        found += [result] if isinstance(result, Outcome) else result
    sources_for_sites(project, [each for each in found if isinstance(each, Stored)])

    def check(each: Stored | Outcome) -> Image | Outcome:
        if isinstance(each, Outcome):
            return each
        if _identity(each.image) not in kept_out:
            return each.image
        reason = _("An admin deleted this image. The project's settings can let it in again.")
        return Outcome(each.image.path, Status.SKIPPED, reason=reason)

    checked = list(map(check, found))
    saved = iter(_save(project, [each for each in checked if isinstance(each, Image)], zone))
    outcomes = [each if isinstance(each, Outcome) else next(saved) for each in checked]
    notes = (each.note if isinstance(each, Stored) else "" for each in found)
    return [
        replace(each, reason=each.reason or note) if note else each
        for each, note in zip(outcomes, notes, strict=True)
    ]


def unless_known(project: Project, piece: Piece, split_rule: SplitRule) -> Piece:
    """An export may have saved the picture anew, but its manifest has the original's hash."""
    if isinstance(piece, Outcome) or not (was := piece.provenance):
        return piece
    same = list(project.images.filter(sha256=was.sha256).select_related("source"))
    same = [each for each in same if each.captured_at == was.captured_at] or same[: len(same) == 1]
    same = [each for each in same if str(each.source or "") == was.source] or same
    side = split_rule.get_side(piece.path, piece.root_name)
    return _outcome(Image(path=piece.path, side=side), same[0]) if same else piece


def _hashes(result: Result) -> set[str]:
    images = [] if isinstance(result, Outcome) else [each.image for each in result]
    return {each for image in images for each in (image.sha256, image.volume) if each}


def _identity(image: Image | Tombstone) -> tuple[str, int | None, datetime | None]:
    """A camera's identical dark frames are still one image for each time."""
    return image.sha256, image.source_id, image.captured_at


def _save(project: Project, images: list[Image], zone: tzinfo) -> list[Outcome]:
    known = {_identity(image): image for image in _look_alikes(project, images)}
    firsts = [known.setdefault(_identity(image), image) for image in images]
    pairs = list(zip(images, firsts, strict=True))
    if new := [image for image, first in pairs if image is first]:
        assign_groups(project, new, zone)
        Image.objects.bulk_create(new)
        slots.open_for(project, new)
        changes.note_images(new)
        revisions.announce(project, revisions.IMAGES)
    for image, first in pairs:
        if image.path != first.path:
            OtherPath.objects.get_or_create(image=first, path=image.path)
        if image.volume and first.volume and image.size > first.size:
            # The volume was still being written when its lowest sweep was drawn.
            whole = {name: getattr(image, name) for name in ("volume", "size", "location")}
            Image.objects.filter(pk=first.pk).update(**whole)
            vars(first).update(whole)
        # An archive that was left in place has moved, or is being copied in after all.
        if first.location not in ("", image.location) and first.volume == image.volume:
            Image.objects.filter(pk=first.pk).update(location=image.location)
            first.location = image.location
    return [_outcome(image, first) for image, first in pairs]


def _look_alikes(project: Project, images: list[Image]) -> Iterator[Image]:
    same_bytes = project.images.filter(sha256__in={image.sha256 for image in images})
    times = {image.captured_at for image in images}
    yield from same_bytes.filter(captured_at__in=times - {None})
    if None in times:
        yield from same_bytes.filter(captured_at=None)


def _outcome(image: Image, first: Image) -> Outcome:
    if image is first:
        supplied_side = image.side if image.split_supplied else ""
        return Outcome(image.path, Status.ADDED, image.pk, "", image.side, supplied_side)
    reason = _("Already here as %(path)s.") % {"path": first.path}
    if image.side not in ("", first.side):
        reason += " " + _("It stays on the other side of the split.")
    return Outcome(image.path, Status.DUPLICATE, first.pk, reason, first.side, image.side)
