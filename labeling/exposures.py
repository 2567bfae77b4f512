"""Recording who was given a model's prediction for an image that models may be scored on.

That person's later answers for the image aren't blind, since they would pull every score towards
the model. Such an answer still decides the verdict, but scores keep to the earlier blind label.
"""

import hashlib
from collections.abc import Collection, Sequence
from itertools import batched
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.models import MAX_IDS_PER_QUERY, Annotation, Exposure, Project, Side, Verdict
from labeling.statements import Given, selects


def build_scored_filter(project: Project) -> Q:
    """Return a filter for the verdicts that models may be scored on."""
    confirmed = Q(basis=Verdict.Basis.REVIEWED) | Q(image__side=Side.TRAIN)
    return Q(blind=True) & (confirmed if project.confirm_tests else Q())


def record_exposures(project: Project, user: User, image_ids: Collection[int]) -> None:
    """Record that `user` was given predictions for `image_ids`. Known ones cause no write."""
    for ids in batched(image_ids, MAX_IDS_PER_QUERY, strict=False):
        known = Exposure.objects.filter(image=OuterRef("pk"), user=user)
        new_ids = project.images.filter(~Exists(known), pk__in=ids).values_list("pk", flat=True)
        Exposure.objects.bulk_create(
            (Exposure(project=project, image_id=pk, user=user) for pk in new_ids),
            ignore_conflicts=True,
        )


def record_file_exposure(project: Project, user: User, content: bytes) -> None:
    """Record a prediction for an uploaded file, if it is a copy of some test images."""
    record_hash_exposures(project, user, [hashlib.sha256(content).hexdigest()])


def record_hash_exposures(project: Project, user: User, hashes: Collection[str]) -> None:
    """Record predictions for the test images that have these SHA-256 `hashes`."""
    for chunk in batched(hashes, MAX_IDS_PER_QUERY, strict=False):
        copies = project.images.filter(sha256__in=chunk, side=Side.TEST)
        record_exposures(project, user, list(copies.values_list("pk", flat=True)))


@selects
def _select_exposed(images: Given, user: Given) -> QuerySet[Exposure, Any]:
    return Exposure.objects.filter(image__in=images, user=user).values_list("image")


def unblind_exposed(project: Project, user: User, annotations: Sequence[Annotation]) -> None:
    """Mark the unsaved `annotations` whose prediction `user` has seen.

    The caller must hold the project lock, and call it before the verdicts change.
    """
    exposed = {pk for (pk,) in _select_exposed([each.image_id for each in annotations], user)}
    if not exposed:
        return
    for annotation in annotations:
        if annotation.image_id in exposed and not annotation.unblinded_by:
            annotation.unblinded_by = Annotation.Unblinding.PREDICTION
    blind_label = Verdict.objects.filter(
        build_scored_filter(project), image=OuterRef("image")
    ).values("label")
    rows = Exposure.objects.filter(Exists(blind_label), image__in=exposed, user=user)
    rows.update(blind_label=blind_label)


def find_relabelled(project: Project) -> QuerySet[Exposure]:
    """Return the exposures after which the person's answer replaced a blind label, newest first."""
    later = Annotation.objects.standing().filter(
        image=OuterRef("image"), user=OuterRef("user"), created_at__gt=OuterRef("created_at")
    )
    still_blind = Verdict.objects.filter(build_scored_filter(project), image=OuterRef("image"))
    relabelled = project.exposures.filter(blind_label__isnull=False)
    return relabelled.filter(Exists(later), ~Exists(still_blind)).order_by("-pk")
