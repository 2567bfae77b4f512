"""Suggestions: the table through which the apps above answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from labeling.classes import ClassFinder
from labeling.models import Image, Project, Suggestion
from labeling.statements import Given, insert, selects
from labeling.stations import changes


@dataclass(frozen=True)
class Prediction:
    image_id: int
    # The likeliest classes, best first, as (key, probability).
    top: list[tuple[str, float]]
    unfamiliar: bool = False


@selects
def _stored(images: Given) -> QuerySet[Suggestion, Any]:
    return Suggestion.objects.filter(pk__in=images).values_list(
        "pk", "model_number", "top", "unfamiliar"
    )


@selects
def _frames(images: Given) -> QuerySet[Image, Any]:
    return Image.objects.filter(pk__in=images).values_list("pk", "source", "captured_at")


def news(
    project: Project,
    model_number: int,
    predictions: Sequence[Prediction],
    slack: float = 0,
    stale: Collection[int] = (),
) -> list[Prediction]:
    """The predictions that aren't stored yet.

    With some slack, a stored suggestion stays if it names the same class and none of its
    probabilities is further off than that, unless a model whose number is `stale` made it.
    """
    finder, waiting = ClassFinder(project), {each.image_id: each for each in predictions}
    for pk, number, top, unfamiliar in _stored(waiting):
        serves = number == model_number or bool(number and slack and number not in stale)
        fresh = finder.current(waiting[pk].top)
        if serves and fresh and unfamiliar == waiting[pk].unfamiliar and _alike(top, fresh, slack):
            del waiting[pk]
    return list(waiting.values())


def store(project: Project, model_number: int, predictions: Sequence[Prediction]) -> None:
    """Call it under the project's lock. An image that was deleted meanwhile is left out."""
    finder = ClassFinder(project)
    class_ids = {label.key: label.pk for label in finder.classes}
    fresh = {
        e.image_id: Prediction(e.image_id, finder.current(e.top), e.unfamiliar) for e in predictions
    }
    rows = [row for row in _frames(fresh) if fresh[row[0]].top]
    changed = [fresh[row[0]] for row in rows]
    changes.note_frames(row[1:] for row in rows)
    insert(
        (
            Suggestion(
                image_id=each.image_id,
                project_id=project.pk,
                label_id=class_ids[each.top[0][0]],
                confidence=finder.hedged(each.top, each.unfamiliar)[0][1],
                top=each.top,
                unfamiliar=bool(each.unfamiliar),
                model_number=model_number,
            )
            for each in changed
        ),
        unique=("image",),
        replacing=("label", "confidence", "top", "unfamiliar", "model_number"),
    )


def _alike(old: list[Any], new: list[tuple[str, float]], slack: float) -> bool:
    before, after = dict(old), dict(new)
    return old[0][0] == new[0][0] and all(
        abs(before.get(key, 0) - after.get(key, 0)) <= slack for key in before | after
    )


def outdate(project: Project) -> None:
    """Have every suggestion made again. Each is shown until then."""
    project.suggestions.update(model_number=0)
