"""Training again without being asked: by the clock, or after so many new verdicts."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from inference import charge, registry
from labeling.errors import RefusedError
from labeling.fields import validated
from labeling.jobs import revisions
from labeling.jobs.run import Run
from labeling.models import Job, Project
from training.apps import RETRAIN, SCHEDULES
from training.models import Schedule, TrainingRun
from training.runs import control, orders
from training.runs.orders import Order, OrderSerializer

# Of the models that a schedule made and that were never in charge, this many stay.
KEPT_MODELS = 3


class Timetable(OrderSerializer):
    every_hours = serializers.IntegerField(
        min_value=1, max_value=366 * 24, allow_null=True, default=None
    )
    after_verdicts = serializers.IntegerField(
        min_value=1,
        max_value=10**9,
        allow_null=True,
        default=None,
        help_text="Training verdicts that are new or changed since the recipe's last run.",
    )


@transaction.atomic
def set_schedule(*, project: Project, given: Any) -> Schedule:
    """It takes the place of the recipe's earlier schedule."""
    checked = validated(Timetable, given)
    when = {name: checked.pop(name) for name in ("every_hours", "after_verdicts")}
    if not any(when.values()):
        raise RefusedError(_("Give a number of hours, a number of new verdicts, or both."))
    order = orders.check(project, **checked)
    project.lock()
    fields = vars(order) | when | {"next_at": _next(when["every_hours"]), "stalled": False}
    schedule, _created = project.schedules.update_or_create(recipe=order.recipe, defaults=fields)
    revisions.announce(project, SCHEDULES)
    return schedule


def _next(hours: int | None) -> datetime | None:
    return timezone.now() + timedelta(hours=hours) if hours else None


def due() -> Iterable[int]:
    """A job that failed is left to the sweep, which waits a while before it tries again."""
    failed = Job.objects.filter(kind=RETRAIN, state=Job.State.FAILED).values("project")
    late = Schedule.objects.filter(next_at__lte=timezone.now(), project__deleted=False)
    return set(late.exclude(project__in=failed).values_list("project", flat=True))


def start_due(job: Run) -> None:
    project = job.project
    for schedule in project.schedules.select_related("held_out"):
        row = project.schedules.filter(pk=schedule.pk)
        order = Order(schedule.recipe, schedule.settings, schedule.held_out)
        runs = control.runs_of(project).filter(recipe=order.recipe)
        by_clock = schedule.next_at is not None and schedule.next_at <= timezone.now()
        busy = runs.filter(state__in=TrainingRun.ACTIVE).exists()
        if not busy and (by_clock or _has_enough_new(schedule, order, runs.first())):
            try:
                control.start(project=project, order=order, by=None, scheduled=True)
            except RefusedError:
                row.update(stalled=True)
            else:
                row.update(stalled=False)
        if by_clock:
            row.update(next_at=_next(schedule.every_hours))
        _prune(project, order.recipe)


def _has_enough_new(schedule: Schedule, order: Order, last: TrainingRun | None) -> bool:
    if not schedule.after_verdicts:
        return False
    now = control.examples_for(schedule.project, order)
    learnt = {(pk, key) for pk, key, _validating in last.examples} if last else set()
    return len(set(zip(now.image_ids, now.labels, strict=True)) - learnt) >= schedule.after_verdicts


def _prune(project: Project, recipe: str) -> None:
    served = project.appointments.exclude(version=None).values("version")
    made = registry.trained(project).filter(run__scheduled=True, recipe=recipe)
    for version in made.exclude(pk__in=served)[KEPT_MODELS:]:
        charge.delete(version=version)
