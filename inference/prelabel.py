"""Turning stored vectors into suggestions."""

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from inference import registry, vectors
from inference.backbone.parts import FAST, width
from inference.classifier import ranked
from inference.head import Floats
from inference.models import ModelVersion
from labeling.jobs import revisions
from labeling.jobs.pacing import pieces
from labeling.jobs.run import Run
from labeling.models import Project, Suggestion
from labeling.queue import suggestions
from labeling.queue.suggestions import Prediction

CHUNK = 500
# One label moves nearly every probability a little. Less than this isn't worth writing.
SLACK = 0.01


def unfamiliar_among(project: Project, image_ids: list[int]) -> set[int]:
    """As the live model sees it. A recipe's network has no means to tell."""
    if (live := registry.live(project)) is None:
        return set()
    ids = list(vectors.among(image_ids, FAST).values_list("image", flat=True))
    return _those(ids, registry.head_of(live).find_unfamiliar(vectors.load(ids, FAST)))


def store(
    project: Project,
    version: ModelVersion,
    image_ids: list[int],
    chances: Floats,
    unfamiliar: set[int],
    slack: float = 0,
) -> bool:
    """Save a model's probabilities as suggestions, unless another has taken charge meanwhile."""
    tops = zip(image_ids, ranked(version.classes, chances), strict=True)
    predictions = [Prediction(pk, top, pk in unfamiliar) for pk, top in tops]
    others = set(
        project.model_versions.exclude(recipe=version.recipe).values_list("number", flat=True)
    )
    for piece in pieces(suggestions.news(project, version.number, predictions, slack, others)):
        with transaction.atomic():
            project.lock()
            if registry.id_in_charge(project) != version.pk:
                return False
            suggestions.store(project, version.number, piece)
    return registry.id_in_charge(project) == version.pk


def suggest(project: Project, image_ids: list[int], matrix: Floats, slack: float = 0) -> None:
    """Bring these images' suggestions up to date, as far as their vectors allow."""
    while version := registry.in_charge(project):
        if not version.reads_vectors:
            _rank_again(project, version, image_ids)
            return
        if matrix.shape[1] < width(version.backbone):
            # The project is leaving that backbone, and its next model will see to these.
            return
        found = registry.head_of(version).judge(matrix)
        unfamiliar = _those(image_ids, found.unfamiliar)
        allowed = slack if version.is_live else 0
        if store(project, version, image_ids, found.chances, unfamiliar, allowed):
            return


def suggest_all(run: Run) -> None:
    """One pass over the project, each chunk by the newest model.

    A pass is never restarted, so steady labelling can't starve the end of a large project.
    """
    project = run.project
    images = project.images.order_by("pk").values_list("pk", flat=True)
    last, done, total = run.job.checkpoint or (0, 0, images.count())
    while version := registry.in_charge(project):
        if not (ids := list(images.filter(pk__gt=last)[:CHUNK])):
            revisions.announce_alone(project, revisions.SUGGESTIONS)
            return
        if not version.reads_vectors:
            _rank_again(project, version, ids)
        elif rows := list(vectors.among(ids, version.backbone).values_list("image", "data")):
            suggest(project, [row[0] for row in rows], vectors.stack(row[1] for row in rows), SLACK)
        last, done = ids[-1], done + len(ids)
        run.progress(done, max(done, total), checkpoint=(last, done, total))


def _rank_again(project: Project, version: ModelVersion, image_ids: list[int]) -> None:
    """A network needs no second look after a change of classes, thresholds or what is familiar."""
    unfamiliar = unfamiliar_among(project, image_ids)
    with transaction.atomic():
        project.lock()
        rows = Suggestion.objects.filter(pk__in=image_ids, model_number=version.number)
        again = [Prediction(pk, top, pk in unfamiliar) for pk, top in rows.values_list("pk", "top")]
        suggestions.store(project, version.number, suggestions.news(project, version.number, again))


def _those(image_ids: list[int], flags: NDArray[np.bool_]) -> set[int]:
    return {pk for pk, flag in zip(image_ids, flags, strict=True) if flag}
