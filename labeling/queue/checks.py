"""Check questions and practice: reviewed images, put to people who haven't met them."""

import random
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.models import Annotation, LabelClass, Loan, Project, Verdict


def _questions(project: Project, user: User) -> QuerySet[Verdict]:
    """A pinned image is in the guide, with its answer."""
    reviewed = project.verdicts.filter(basis=Verdict.Basis.REVIEWED, label__retired_at=None)
    held = Loan.objects.filter(image=OuterRef("image"), holder=user)
    return reviewed.filter(~Exists(held), image__pin=None)


def unmet(project: Project, user: User, count: int) -> list[int]:
    """Up to `count` questions that the person has never answered, from a random place on."""
    met = Annotation.objects.filter(image=OuterRef("image"), user=user)
    ids = _questions(project, user).filter(~Exists(met)).order_by("image")
    ends = [each.values_list("image", flat=True).first() for each in (ids, ids.reverse())]
    found: list[int] = []
    while ends[0] and ends[1] and len(found) < count:
        rest = ids.exclude(image__in=found).values_list("image", flat=True)
        pk = rest.filter(image__gte=random.randint(ends[0], ends[1])).first() or rest.first()
        if pk is None:
            break
        found.append(pk)
    return found


def is_question_for(user: User, image_ids: list[int]) -> set[int]:
    """Of these images, those that were put to the person as check questions, and are still fit."""
    lent = Loan.objects.filter(image=OuterRef("image"), holder=user, purpose=Loan.Purpose.CHECK)
    asked = Annotation.objects.filter(
        image=OuterRef("image"), user=user, origin=Annotation.Origin.CHECK
    )
    reviewed = Verdict.objects.filter(image__in=image_ids, basis=Verdict.Basis.REVIEWED)
    return set(reviewed.filter(Exists(lent) | Exists(asked)).values_list("image", flat=True))


def next_practice(*, project: Project, user: User) -> int | None:
    """A new image or, once there are none, the one that was got wrong longest ago."""
    for pk in unmet(project, user, 1):
        return pk
    tries = Annotation.objects.filter(project=project, user=user, origin=Annotation.Origin.PRACTICE)
    later = tries.filter(image=OuterRef("image"), pk__gt=OuterRef("pk"))
    right = _questions(project, user).filter(image=OuterRef("image"))
    wrong = tries.filter(~Exists(later), Exists(right.exclude(label=OuterRef("label"))))
    return wrong.order_by("pk").values_list("image", flat=True).first()


@dataclass(frozen=True)
class Lesson:
    right: bool
    label: LabelClass
    comment: str


@transaction.atomic
def practise(*, project: Project, user: User, image_id: int, label: LabelClass) -> Lesson:
    """Record a try, and give the reviewer's answer. The image is no check question thereafter."""
    project.lock()
    checked = Annotation.objects.filter(
        image=OuterRef("image"), user=user, origin=Annotation.Origin.CHECK
    )
    verdict = _questions(project, user).filter(~Exists(checked), image=image_id).first()
    if verdict is None:
        raise RefusedError(_("That image isn't one to practise on."))
    answers = Annotation.objects.filter(image=image_id)
    answers.create(
        project=project,
        image_id=image_id,
        user=user,
        label=label,
        origin=Annotation.Origin.PRACTICE,
    )
    decision = answers.standing().filter(origin=Annotation.Origin.REVIEW, kind="label").latest("pk")
    return Lesson(label == verdict.label, verdict.label, decision.comment)
