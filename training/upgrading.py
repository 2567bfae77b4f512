"""Choosing the live model's backbone, and moving to it while the old one goes on serving."""

import numpy as np
from django.db import transaction

from inference import embedding, vectors
from inference.backbone.parts import ACCURATE, BACKBONES, FAST
from inference.head import Space
from inference.models import FIRST_COMPARISON, Outfit
from labeling.jobs import revisions
from labeling.jobs.run import JobError, Pause, Run
from labeling.models import Job, Project
from training import blending, ridge
from training.apps import OUTFIT, UPGRADE
from training.examples import examples_of, training_verdicts

# They are compared again whenever the training labels have grown so much.
GROWTH = 1.25
# So many labelled images are read by the accurate backbone, to find out whether the rest should be.
SAMPLE = 1000
# How much likelier, in the logarithm, the held-out labels must be for a move to each. Going back
# needs more, since the accurate vectors are there by then.
MARGINS = {ACCURATE: 1.0, FAST: 4.0}


def note_labels(project: Project, count: int) -> None:
    """Have the backbones compared when it is time, unless the last try was cancelled or died."""
    stopped = project.jobs.filter(kind=UPGRADE, state__in=[Job.State.CANCELLED, Job.State.FAILED])
    if _due(Outfit.of(project), count) and not stopped.exists():
        revisions.announce_alone(project, OUTFIT)


def upgrade(run: Run) -> None:
    project, outfit = run.project, Outfit.of(run.project)
    count = 0 if outfit.pinned else training_verdicts(project).count()
    if not _due(outfit, count) and outfit.wanted == outfit.in_use:
        return
    if run.turn_is_over():
        raise Pause
    try:
        if _due(outfit, count):
            _compare(run, count)
        _move(run)
    except JobError as error:
        Outfit.change(project, compared_at=count, **error.fields)
        # Where nobody asked for it, a station with no internet shouldn't show a failure for good.
        if outfit.pinned:
            raise


def assist(job: Job) -> None:
    embedding.help_through(job, ACCURATE, _moving_up)


def _due(outfit: Outfit, count: int) -> bool:
    return not outfit.pinned and count >= max(FIRST_COMPARISON, GROWTH * outfit.compared_at)


def _moving_up(outfit: Outfit) -> bool:
    return outfit.wanted == ACCURATE != outfit.in_use


def _compare(run: Run, count: int) -> None:
    """On training labels alone, each predicted from those of the other groups."""
    project = run.project
    verdicts = training_verdicts(project)
    ids = list(verdicts.order_by("image__lot").values_list("image", flat=True)[:SAMPLE])
    embedding.embed_these(run, ACCURATE, ids)
    sample = examples_of(verdicts.filter(vectors.embedded("image", ACCURATE), image__in=ids))
    classes, targets = np.unique(sample.labels, return_inverse=True)
    better, trials = Outfit.of(project).better, {}
    if len(classes) >= 2:
        for backbone, shares in BACKBONES.items():
            matrix = vectors.load(sample.image_ids, backbone)
            space = Space.around(matrix, shares)
            scores = ridge.held_out(matrix, sample.labels, sample.groups, space)
            trials[backbone] = blending.judge(scores, targets)
        other = FAST if better == ACCURATE else ACCURATE
        if trials[other].surprise < trials[better].surprise - MARGINS[other]:
            better = other
    accuracies = {backbone: round(trial.accuracy, 4) for backbone, trial in trials.items()}
    Outfit.change(project, better=better, compared_at=count, accuracies=accuracies, error="")


def _move(run: Run) -> None:
    project = run.project
    if rising := _moving_up(Outfit.of(project)):
        embedding.work_through(run, ACCURATE, _moving_up)
    with transaction.atomic():
        project.lock()
        outfit = Outfit.of(project)
        # An admin may have pinned the accurate one only just now, and then the job runs again.
        if outfit.wanted != outfit.in_use and (rising or outfit.wanted == FAST):
            Outfit.move(project, outfit.wanted)
