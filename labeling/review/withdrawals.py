"""Setting aside all of one person's answers in a period, and bringing them back."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.models import Annotation, Image, Project, Withdrawal
from labeling.models.annotations import AnnotationQuerySet
from labeling.review.verdicts import settle_soon

LABELLING = (Annotation.Origin.PERSON, Annotation.Origin.REVIEW)


def withdrawals_of(project: Project) -> QuerySet[Withdrawal]:
    return project.withdrawals.exclude(user=None).select_related("user", "by").order_by("-pk")


@transaction.atomic
def withdraw(
    *,
    project: Project,
    username: str,
    by: User,
    since: datetime | None = None,
    before: datetime | None = None,
) -> Withdrawal:
    """Their images are settled without those answers, and queued again if need be."""
    project.lock()
    now = timezone.now()
    user = User.objects.filter(username=username).first()
    withdrawal = Withdrawal(
        project=project, user=user, since=since, before=min(before or now, now), by=by
    )
    withdrawal.count = _covered(withdrawal).filter(undo=None).count() if user else 0
    if not withdrawal.count:
        raise RefusedError(_("“%(name)s” gave no answers in that period.") % {"name": username})
    withdrawal.save()
    _covered(withdrawal).filter(withdrawal=None).update(withdrawal=withdrawal)
    _settle(withdrawal)
    return withdrawal


@transaction.atomic
def restore(*, withdrawal: Withdrawal) -> None:
    """An answer that another withdrawal covers too stays withdrawn."""
    withdrawal.project.lock()
    in_force = withdrawal.project.withdrawals.filter(user=withdrawal.user, restored_at=None)
    if in_force.filter(pk=withdrawal.pk).update(restored_at=timezone.now()):
        _covered(withdrawal).filter(withdrawal=withdrawal).update(withdrawal=None)
        for other in in_force:
            _covered(other).filter(withdrawal=None).update(withdrawal=other)
        _settle(withdrawal)
    withdrawal.refresh_from_db()


def _covered(withdrawal: Withdrawal) -> AnnotationQuerySet:
    theirs = Annotation.objects.filter(
        project=withdrawal.project,
        user=withdrawal.user,
        origin__in=LABELLING,
        created_at__lt=withdrawal.before,
    )
    return theirs.filter(created_at__gte=withdrawal.since) if withdrawal.since else theirs


def _settle(withdrawal: Withdrawal) -> None:
    images = Image.objects.filter(pk__in=_covered(withdrawal).values("image"))
    settle_soon(withdrawal.project, images)
