"""What an admin does to runs: start, repeat, cancel and resume them."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from inference import charge
from labeling.errors import RefusedError
from labeling.jobs import revisions
from labeling.jobs.dispatch import enqueue
from labeling.models import Job, Project
from labeling.regions import as_json, regions_of
from training.apps import RUNS, TRAIN
from training.examples import Examples, examples_of, training_verdicts
from training.fitting.holdout import choose_validation
from training.models import TrainingRun
from training.runs.orders import Order
from training.scoring_sets import load_test_set

State = TrainingRun.State
# Two classes need this many training labels each.
LEAST_LABELS = 3
MAX_WAITING = 20
ACTIONS = ("cancel", "resume", "repeat")


@dataclass(frozen=True)
class Started:
    run: TrainingRun
    # False where an earlier run has the same order and labels, and so stands for this one.
    new: bool


def runs_of(project: Project) -> QuerySet[TrainingRun]:
    """Newest first. Those whose job was stopped, or kept killing its worker, end with it here."""
    stopped = project.jobs.filter(kind=TRAIN, state__in=[Job.State.CANCELLED, Job.State.FAILED])
    active = project.runs.filter(state__in=TrainingRun.ACTIVE)
    if stopped.exists() and active.exists():
        with transaction.atomic():
            project.lock()
            for job in stopped.all():
                state = State.FAILED if job.state == Job.State.FAILED else State.CANCELLED
                why = {"error": job.error, "error_values": job.error_values}
                end(active, state, **(why if state == State.FAILED else {}))
    return project.runs.defer("examples", "tests").select_related("held_out", "by").order_by("-pk")


def end(runs: QuerySet[TrainingRun], state: str, **more: Any) -> int:
    active = runs.filter(state__in=TrainingRun.ACTIVE)
    return active.update(state=state, seconds_left=None, finished_at=timezone.now(), **more)


def examples_for(project: Project, order: Order, *, by_day: bool = True) -> Examples:
    verdicts = training_verdicts(project)
    return examples_of(
        verdicts.exclude(image__source=order.held_out) if order.held_out else verdicts,
        by_day=by_day,
    )


def start(
    *,
    project: Project,
    order: Order,
    by: User | None,
    promote: bool = False,
    scheduled: bool = False,
) -> Started:
    """Freeze today's labels, and queue a run on them. Unchanged data isn't trained again."""
    examples = examples_for(project, order)
    left_out = _require_enough(project, examples)
    validating = choose_validation(examples.labels, examples.groups, order.settings["seed"])
    if not validating.any():
        # Each day holds most of some class's labels, so try the stored groups, which may be hours.
        examples = examples_for(project, order, by_day=False)
        validating = choose_validation(examples.labels, examples.groups, order.settings["seed"])
    if not validating.any():
        message = _(
            "The training labels come from too few groups to set one aside for checking the fit. "
            "Frames of one day, and near-duplicates, are one group. Label images from other days."
        )
        raise RefusedError(message)
    frozen = list(zip(examples.image_ids, examples.labels, validating.tolist(), strict=True))
    regions = as_json(
        {pk: each for pk, each in regions_of(project).items() if pk in examples.sources}
    )
    facts = [order.recipe, order.settings, order.held_out and order.held_out.pk, frozen, regions]
    fingerprint = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
    tests = load_test_set(project)
    with transaction.atomic():
        project.lock()
        # A finished run stands for a new one only as long as its model does.
        same = runs_of(project).filter(~Q(state=State.DONE) | Q(version__file__gt=""))
        same = same.filter(fingerprint=fingerprint)
        if run := same.filter(state=State.DONE).first() or same.first():
            # A schedule doesn't undo an admin's cancelling.
            _take_up(run, by, promote=promote, retry=not scheduled or run.state == State.FAILED)
            return Started(run, new=False)
        run = TrainingRun(
            project=project,
            **vars(order),
            examples=frozen,
            tests=list(zip(tests.image_ids, tests.labels, strict=True)),
            regions=regions,
            label_count=len(frozen),
            validation_count=int(validating.sum()),
            fingerprint=fingerprint,
            left_out=left_out,
            promote=promote,
            by=by,
            scheduled=scheduled,
        )
        _queue(run)
    return Started(run, new=True)


def _take_up(run: TrainingRun, by: User | None, *, promote: bool, retry: bool) -> None:
    if promote and run.version and run.version.works:
        charge.appoint(version=run.version, reason=charge.Reason.CHOSEN, by=by)
    elif retry and (promote or not run.active):
        TrainingRun.objects.filter(pk=run.pk).update(promote=promote)
    if retry and run.state in (State.FAILED, State.CANCELLED):
        resume(run=run)
    run.refresh_from_db()


def _require_enough(project: Project, examples: Examples) -> list[str]:
    """Gives the keys of the classes that have no label to learn from."""
    counts, classes = Counter(examples.labels), list(project.classes.in_use())
    if sum(count >= LEAST_LABELS for count in counts.values()) < 2:
        message = _(
            "There are too few labels to train on. Label at least %(n)s training images in each "
            "of two classes, and better dozens. Test images don't count. So far: %(counts)s."
        )
        so_far = ", ".join(f"{each.title} {counts[each.key]}" for each in classes)
        raise RefusedError(message % {"n": LEAST_LABELS, "counts": so_far})
    return [each.key for each in classes if not counts[each.key]]


def left_out_note(run: TrainingRun) -> str:
    titles = [each.title for each in run.project.classes.filter(key__in=run.left_out)]
    message = _(
        "These classes had no training labels, so this model never suggests them: %(names)s. "
        "Label some images of each and train again, or retire them."
    )
    return message % {"names": ", ".join(titles)} if titles else ""


@transaction.atomic
def repeat(*, run: TrainingRun, by: User | None) -> TrainingRun:
    """A run on the same images, labels, split, seed and settings. An unfinished one goes on."""
    frozen = (
        *("project", "recipe", "settings", "held_out", "examples", "tests", "regions"),
        *("label_count", "validation_count", "fingerprint", "left_out"),
    )
    run.project.lock()
    later = runs_of(run.project).filter(fingerprint=run.fingerprint, pk__gt=run.pk).first()
    if later and later.state != State.DONE:
        resume(run=later)
        return later
    again = TrainingRun(by=by, **{name: getattr(run, name) for name in frozen})
    _queue(again)
    return again


def cancel(*, run: TrainingRun) -> None:
    end(TrainingRun.objects.filter(pk=run.pk), State.CANCELLED)


@transaction.atomic
def resume(*, run: TrainingRun) -> None:
    """Go on from its last checkpoint."""
    run.project.lock()
    run.refresh_from_db()
    if run.state == State.DONE:
        raise RefusedError(_("That run has finished. It can be repeated."))
    if not run.active:
        run.state, run.error, run.finished_at = State.QUEUED, "", None
        _queue(run)


def _queue(run: TrainingRun) -> None:
    """Call it under the project's lock."""
    project = run.project
    if runs_of(project).filter(state__in=TrainingRun.ACTIVE).count() >= MAX_WAITING:
        message = _("%(n)s runs are waiting already. Cancel some, or let them finish.")
        raise RefusedError(message % {"n": MAX_WAITING})
    run.save()
    revisions.announce(project, RUNS)
    # In this transaction, or a job that was stopped earlier would seem to have stopped this run.
    enqueue(project.pk, TRAIN)


def act(action: str, *, run: TrainingRun, by: User) -> TrainingRun:
    """Do one of ACTIONS. Gives the run to look at next."""
    if action == "repeat":
        return repeat(run=run, by=by)
    (cancel if action == "cancel" else resume)(run=run)
    run.refresh_from_db()
    return run
