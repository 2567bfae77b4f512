"""Handing out the review queue, so that two reviewers don't get the same image."""

from dataclasses import replace

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from labeling.browse.filters import Filters, matching
from labeling.models import Annotation, Loan
from labeling.queue import loans
from labeling.visibility import Viewer

Origin = Annotation.Origin
REVIEW = Loan.Purpose.REVIEW


@transaction.atomic
def lease_for_review(*, viewer: Viewer, filters: Filters, count: int, tab: str = "") -> list[int]:
    """Renew the tab's images that still match the filters, and add to them up to `count`."""
    project, user = viewer.project, viewer.user
    project.lock()
    standing = Annotation.objects.standing()
    news = standing.filter(image=OuterRef("image"), pk__gt=OuterRef("pk"), origin=Origin.PERSON)
    passed_over = standing.filter(
        ~Exists(news),
        image=OuterRef("pk"),
        user=user,
        origin=Origin.REVIEW,
        kind=Annotation.Kind.SKIP,
    )
    mine = Q(holder=user, tab=tab)
    elsewhere = loans.in_review().exclude(mine)
    waiting = matching(viewer, filters).filter(~Exists(passed_over), ~Exists(elsewhere))
    held = loans.renew(project, user, tab, REVIEW)
    kept = set(waiting.filter(pk__in=held).values_list("pk", flat=True))
    project.loans.filter(mine, purpose=REVIEW).exclude(image__in=kept).delete()
    ids = [pk for pk in held if pk in kept]
    if (wanted := count - len(ids)) > 0:
        page = replace(filters, cursor="", limit=wanted)
        more = [pk for _, pk in filters.sort.places(viewer, waiting.exclude(pk__in=ids), page)]
        loans.lend(project, user, tab, REVIEW, more[:wanted])
        ids += more
    return ids[:count]


@transaction.atomic
def hold_for_review(*, viewer: Viewer, tab: str, image_ids: list[int]) -> list[int]:
    """Lease these particular images, as the grid does. Return those that other reviewers have."""
    project, user = viewer.project, viewer.user
    project.lock()
    images = project.images.filter(pk__in=image_ids).values_list("pk", flat=True)
    taken = list(images.filter(Exists(loans.in_review().exclude(holder=user))))
    project.loans.filter(holder=user, tab=tab, purpose=REVIEW).delete()
    loans.lend(project, user, tab, REVIEW, images.exclude(pk__in=taken))
    return taken
