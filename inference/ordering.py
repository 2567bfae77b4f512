"""Putting the images that the project's strategy chooses at the head of the queue."""

from django.db import transaction
from django.utils import timezone

from inference import prelabel, vectors
from inference.head import Head
from inference.strategies import STRATEGIES
from inference.strategies.survey import CHOSEN, Situation
from labeling.models import Project, Side
from labeling.queue import slots


def reorder(project: Project, backbone: str, head: Head | None, labels: dict[int, str]) -> None:
    """Choose the next images, and bring their suggestions and those of leased ones up to date."""
    out = project.slots.filter(holder__isnull=False, expires_at__gt=timezone.now())
    held = out.values_list("image", "side", "first")
    leased = [pk for pk, side, first in held if first and side == Side.TRAIN]
    free = slots.orderable(project).filter(first=True).exclude(image__in=leased)
    situation = Situation(project, backbone, head, labels, leased, free)
    choices = STRATEGIES[project.strategy](situation)
    # What a strategy leaves unchosen comes next, so those need fresh suggestions too.
    behind = free.filter(priority__lt=slots.CHOSEN).order_by("-priority")
    soon = [*leased, *(each.image_id for each in choices)]
    soon += behind.values_list("image", flat=True)[: max(CHOSEN - len(choices), 0)]
    if rows := list(vectors.among(soon, backbone).values_list("image", "data")):
        prelabel.suggest(project, [row[0] for row in rows], vectors.stack(row[1] for row in rows))
    with transaction.atomic():
        project.lock()
        slots.put_first(project, choices)
