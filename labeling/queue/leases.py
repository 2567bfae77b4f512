"""Handing out images, so that each opinion that is wanted is asked of one person."""

import random
from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Now
from django.db.models.sql import Query

from labeling.models import Loan, Project, Side, Slot
from labeling.queue import checks, loans
from labeling.queue.blind_filter import BlindFilter
from labeling.statements import Given, selects, update, writes
from labeling.visibility import answered_by, free_slot

MAX_COUNT = 100
# For one person, over all tabs: enough for two grid pages beside a labelling page.
MAX_LEASES = 250
# Test images' share of the queue is the accuracy's margin of error, within these bounds.
TEST_RATE = (0.02, 0.2)


@transaction.atomic
def lease(
    *, project: Project, user: User, count: int, tab: str = "", only: BlindFilter | None = None
) -> dict[int, str]:
    """Renew the tab's leases, add to them until there are `count`, and give each image's reason.

    Asking twice gives the same images, so a lost answer strands nothing. With `only`, it gives
    just the test images that match.
    """
    project.lock()
    room = _room(project, user, tab)
    if only:
        return _lease_test_images(project, user, tab, min(count, room), only)
    # An expired lease that nobody else took is still the tab's to renew.
    held = _held(project, user, tab)[:room]
    questions = loans.renew(project, user, tab, Loan.Purpose.CHECK) if project.check_rate else []
    handed = {slot.image_id: slot.reason for slot in held}
    handed |= dict.fromkeys(questions, Slot.Reason.BLIND)
    wanted = min(count, room) - len(handed)
    picked = _pick(project, user, tab, wanted) if wanted > 0 else []
    # Each question takes the turn of an image, so they end when the work does.
    turns = [turn for turn in range(len(picked)) if random.random() < project.check_rate]
    asked = dict(zip(turns, checks.unmet(project, user, len(turns)) if turns else [], strict=False))
    for turn, slot in enumerate(picked):
        if turn in asked:
            handed[asked[turn]] = Slot.Reason.BLIND
        else:
            held.append(slot)
            handed[slot.image_id] = slot.reason
    _claim(held, user, tab, loans.expiry())
    loans.lend(project, user, tab, Loan.Purpose.CHECK, asked.values())
    return dict(list(handed.items())[:count])


def _lease_test_images(
    project: Project, user: User, tab: str, count: int, only: BlindFilter
) -> dict[int, str]:
    """Lease a period's images in order of time, or else any at random, in place of the tab's."""
    is_own = Q(holder=user, tab=tab)
    elsewhere = Slot.objects.filter(~free_slot(), ~is_own, image=OuterRef("image"), holder=user)
    available = Slot.objects.filter(free_slot() | is_own, ~Exists(elsewhere))
    images = only.find_images(project)
    if only.since or only.before:
        images = images.filter(Exists(available.filter(image=OuterRef("pk")))).order_by("time")
        ids = list(images.values_list("pk", flat=True)[:count])
    else:
        # Untimed images were added class by class, so their own order would give it away.
        slots = available.filter(
            Exists(images.filter(pk=OuterRef("image"))), project=project, side=Side.TEST
        )
        ordered = slots.order_by("-priority").values_list("image", flat=True)
        ids = list(dict.fromkeys(ordered[: count * project.opinions]))[:count]
    project.slots.filter(is_own).exclude(image__in=ids).update(holder=None, expires_at=None)
    _claim(_one_an_image(available.filter(image__in=ids), user), user, tab, loans.expiry())
    return dict.fromkeys(ids, Slot.Reason.BLIND)


@transaction.atomic
def hold(*, project: Project, user: User, tab: str, image_ids: Iterable[int]) -> list[int]:
    """Lease these particular images, as a grid does. Return those that others have."""
    project.lock()
    wanting = Slot.objects.filter(~answered_by(user), image__in=image_ids, image__project=project)
    within_reach = wanting.filter(free_slot() | Q(holder=user))
    # A slot that the person has already comes before any other of that image.
    slots = _one_an_image(sorted(within_reach, key=lambda slot: slot.holder_id != user.pk), user)
    _claim(slots[: _room(project, user, tab)], user, tab, loans.expiry())
    return list(set(wanting.values_list("image", flat=True)) - {slot.image_id for slot in slots})


@transaction.atomic
def release(*, project: Project, user: User, tab: str, image_ids: Iterable[int]) -> None:
    project.lock()
    leases = project.slots.filter(holder=user, tab=tab, image__in=image_ids)
    leases.update(holder=None, expires_at=None)
    project.loans.filter(holder=user, tab=tab, image__in=image_ids).delete()


def test_rate(project: Project) -> float:
    """Until there is a model to score, every label should go to making one."""
    if project.score_margin is None:
        return 0
    return min(max(project.score_margin, TEST_RATE[0]), TEST_RATE[1])


@selects
def _held(project: Given, user: Given, tab: Given) -> QuerySet[Slot]:
    return Slot.objects.filter(project=project, holder=user, tab=tab).order_by("-priority")


@selects
def _held_elsewhere(project: Given, user: Given, tab: Given) -> QuerySet[Slot, Any]:
    leases = Slot.objects.filter(project=project, holder=user, expires_at__gt=Now())
    return leases.exclude(tab=tab).values_list("pk")


def _room(project: Project, user: User, tab: str) -> int:
    return max(0, MAX_LEASES - len(_held_elsewhere(project, user, tab)))


@writes
def _claim(slots: Given, user: Given, tab: Given, expiry: Given) -> Query:
    unclaimed = Slot.objects.filter(free_slot() | Q(holder=user, tab=tab), pk__in=slots)
    return update(unclaimed, holder=user, tab=tab, expires_at=expiry)


def _one_an_image(slots: Iterable[Slot], user: User) -> list[Slot]:
    """In order. Of an image's slots: the person's own, or else the one with the suggestion."""

    def worth(slot: Slot) -> tuple[bool, ...]:
        return slot.holder_id == user.pk, slot.owner_id == user.pk, slot.first

    best: dict[int, Slot] = {}
    for slot in slots:
        best[slot.image_id] = max(best.get(slot.image_id, slot), slot, key=worth)
    return list(best.values())


def _free(project: Given, user: Given, tab: Given) -> QuerySet[Slot]:
    mine = Slot.objects.filter(Q(tab=tab) | ~free_slot(), image=OuterRef("image"), holder=user)
    return Slot.objects.filter(free_slot(), ~answered_by(user), ~Exists(mine), project=project)


@selects
def _sent_back(project: Given, user: Given, tab: Given, *, count: int) -> QuerySet[Slot]:
    return _free(project, user, tab).filter(owner=user)[:count]


@selects
def _best(
    project: Given, user: Given, tab: Given, without: Given, *, side: Side, count: int
) -> QuerySet[Slot]:
    free = _free(project, user, tab).filter(side=side).exclude(image__in=without)
    return free.order_by("-priority")[:count]


def _pick(project: Project, user: User, tab: str, count: int) -> list[Slot]:
    """What was sent back to the person, then the best free slots, with test images mixed in."""
    picked = _sent_back(project, user, tab, count=count)
    without = [slot.image_id for slot in picked]
    heads: dict[Side, list[Slot]] = {}

    def head(side: Side) -> list[Slot]:
        if side not in heads:
            best = _best(project, user, tab, without, side=side, count=count * project.opinions)
            heads[side] = _one_an_image(best, user)
        return heads[side]

    while len(picked) < count:
        testing = random.random() < test_rate(project)
        first, second = (Side.TEST, Side.TRAIN) if testing else (Side.TRAIN, Side.TEST)
        # When a side runs out, the other fills in.
        if not (remaining := head(first) or head(second)):
            break
        picked.append(remaining.pop(0))
    return picked
