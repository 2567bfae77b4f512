"""The queue's contents and order. Call these under the project's lock."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.db.models.functions import Random
from django.db.models.sql import Query

from labeling.models import Image, Project, Side, Slot
from labeling.review.findings import Finding
from labeling.statements import Given, delete, insert, selects, update, writes

# Priorities, highest first. From 0 to 1, images are in random order.
HALF_ANSWERED = 1e6
CHOSEN = 1.0
OWED = -0.5
SKIPPED = -1.0
# The slots whose order a strategy may choose.
ORDERABLE = Q(side=Side.TRAIN, priority__gte=0, priority__lt=HALF_ANSWERED)


@dataclass(frozen=True)
class Choice:
    image_id: int
    reason: Slot.Reason


def open_for(project: Project, images: Iterable[Image]) -> None:
    """Queue new images in random order. The test side stays so, and is thus a random sample."""
    fresh = Finding(Image.State.OPEN, wanted=project.opinions)
    insert(slot for image in images for slot in _slots_for(image, fresh, []))


@selects
def _slots_of(images: Given) -> QuerySet[Slot]:
    return Slot.objects.filter(image__in=images).order_by("-first", "pk")


@writes
def _close(images: Given) -> Query:
    return delete(Slot.objects.filter(image__in=images))


def follow(findings: dict[Image, Finding]) -> None:
    """Give each image a slot for each opinion that it still needs. Others' leases carry over."""
    old = defaultdict(list)
    if wanting := [image for image, finding in findings.items() if finding.wanted]:
        for slot in _slots_of(wanting):
            old[slot.image_id].append(slot)
    _close(findings)
    insert(slot for image in wanting for slot in _slots_for(image, findings[image], old[image.pk]))


def _slots_for(image: Image, finding: Finding, old: list[Slot]) -> Iterator[Slot]:
    leases = [each for each in old if each.holder_id and each.holder_id not in finding.answered]
    owners = iter(finding.owing)
    priority, reason = _place(finding, old)
    for number in range(finding.wanted):
        slot = Slot(
            project_id=image.project_id,
            image_id=image.pk,
            side=image.side,
            first=number == 0 and finding.state != Image.State.PARTIAL,
            owner_id=next(owners, None),
            priority=priority,
            reason=reason,
        )
        if slot.owner_id:
            slot.priority, slot.reason = OWED, Slot.Reason.RETURNED
        # Someone who was asked blind stays so, if there is a later slot for them.
        keeps_blind = slot.first and len(leases) < finding.wanted and leases and not leases[0].first
        if leases and not keeps_blind:
            lease = leases.pop(0)
            slot.holder_id, slot.tab, slot.expires_at = lease.holder_id, lease.tab, lease.expires_at
        yield slot


def _place(finding: Finding, old: list[Slot]) -> tuple[float, str]:
    if finding.state == Image.State.SKIPPED:
        return SKIPPED, Slot.Reason.SKIPPED
    if finding.state == Image.State.PARTIAL:
        return HALF_ANSWERED + random.random(), Slot.Reason.BLIND
    if old and 0 <= old[0].priority < HALF_ANSWERED:
        return old[0].priority, old[0].reason
    return random.random(), Slot.Reason.RANDOM


def orderable(project: Project, lowest: float = 0) -> QuerySet[Slot]:
    return project.slots.filter(ORDERABLE, priority__gte=lowest)


def put_first(project: Project, choices: Sequence[Choice]) -> None:
    """Make these images the head of the training side's queue, in place of the last choice."""
    chosen_before = orderable(project, CHOSEN)
    # A leased image keeps the reason for which it was handed out.
    chosen_before.filter(holder=None).update(reason=Slot.Reason.RANDOM)
    chosen_before.update(priority=Random())
    places = {each.image_id: (CHOSEN + n, each.reason) for n, each in enumerate(reversed(choices))}
    for slot in _slots_of(places):
        if 0 <= slot.priority < HALF_ANSWERED:
            _move(slot, *places[slot.image_id])


@writes
def _move(slot: Given, priority: Given, reason: Given) -> Query:
    return update(Slot.objects.filter(pk=slot), priority=priority, reason=reason)
