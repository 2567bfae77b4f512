"""Leases on images that aren't in the queue. Call these under the project's lock."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import OuterRef, QuerySet
from django.utils import timezone

from labeling.models import Loan, Project
from labeling.statements import insert

# An expired loan is kept this long, so that a late answer to a check question is known as one.
KEPT = timedelta(days=7)


def expiry() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


def in_review() -> QuerySet[Loan]:
    """For a subquery: the reviewers' leases on an image."""
    lent = Loan.objects.filter(purpose=Loan.Purpose.REVIEW, expires_at__gt=timezone.now())
    return lent.filter(image=OuterRef("pk"))


def renew(project: Project, user: User, tab: str, purpose: Loan.Purpose) -> list[int]:
    """The images that the tab has, oldest first."""
    project.loans.filter(expires_at__lt=timezone.now() - KEPT).delete()
    held = project.loans.filter(holder=user, tab=tab, purpose=purpose)
    held.update(expires_at=expiry())
    return list(held.order_by("pk").values_list("image", flat=True))


def lend(project: Project, user: User, tab: str, purpose: Loan.Purpose, ids: Iterable[int]) -> None:
    insert(
        Loan(
            project=project, image_id=pk, purpose=purpose, holder=user, tab=tab, expires_at=expiry()
        )
        for pk in ids
    )
