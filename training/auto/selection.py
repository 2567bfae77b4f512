"""Which images a round of auto-accept takes. Its proposal and its job both ask here."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from inference import recall, registry
from inference.classifier import ranked
from inference.models import Vector
from labeling.classes import ClassFinder
from labeling.models import Image, Project, Side, Suggestion
from training.models import Acceptance


@dataclass(frozen=True)
class Candidate:
    image_id: int
    key: str
    confidence: float
    # The site suggests this class too, so the label wouldn't be withdrawn at once.
    is_acceptable: bool


def waiting(acceptance: Acceptance) -> QuerySet[Image]:
    """The images that the acceptance is about, and that still have no answer."""
    project = acceptance.project
    stored = Vector.objects.filter(image=OuterRef("pk"), backbone=acceptance.version.backbone)
    read = stored.filter(pk__lte=acceptance.last_vector_id)
    images = project.images.filter(Exists(read), side=Side.TRAIN, state=Image.State.OPEN)
    groups = project.images.values("group").annotate(count=Count("*"))
    too_large = groups.filter(count__gt=acceptance.largest_group)
    return images.exclude(group__in=list(too_large.values_list("group", flat=True)))


def find_candidates(
    acceptance: Acceptance, image_ids: list[int], thresholds: dict[str, float]
) -> list[Candidate]:
    """Return the images whose confidence reaches their class's entry in `thresholds`.

    One is acceptable unless it is out of distribution, or the active model or a class threshold
    suggests another class for it.
    """
    head, finder = registry.head_of(acceptance.version), ClassFinder(acceptance.project)
    found, active = recall.judge(head, image_ids), registry.in_charge(acceptance.project)
    current = Suggestion.objects.filter(
        build_current_suggestion_filter(acceptance), image__in=image_ids
    )
    suggested = dict(current.values_list("image", "label__key"))
    # Another model's suggestion that has yet to be made may well differ.
    needs_suggestion = active is not None and not active.is_live
    candidates = []
    rows = zip(image_ids, ranked(head.classes, found.chances), found.chances, strict=True)
    for (pk, top, chances), unfamiliar in zip(rows, found.unfamiliar, strict=True):
        key, confidence = top[0][0], float(chances.max())
        if key in thresholds and confidence >= thresholds[key]:
            agrees = suggested.get(pk, None if needs_suggestion else key) == key
            is_served = finder.current(top)[:1] == top[:1]
            candidates.append(
                Candidate(pk, key, confidence, agrees and is_served and not unfamiliar)
            )
    return candidates


def build_current_suggestion_filter(acceptance: Acceptance, prefix: str = "") -> Q:
    """Return a filter for suggestions by the active model, or by one newer than the round's."""
    active = registry.in_charge(acceptance.project)
    return Q(**{f"{prefix}model_number__gt": acceptance.version.number}) | Q(
        **{f"{prefix}model_number": active.number if active else 0}
    )


def describe_serving(project: Project) -> dict[str, Any]:
    """Return what else decides the site's suggestions. A proposal holds until it changes."""
    active = registry.in_charge(project)
    thresholds = project.classes.in_use().exclude(threshold=None).values_list("key", "threshold")
    return {"model": active and active.address, "thresholds": dict(thresholds)}
