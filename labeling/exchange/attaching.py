"""Saving labels that come from elsewhere as annotations, each only once."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import Enum, auto
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from labeling.classes import ClassFinder
from labeling.jobs.pacing import pieces
from labeling.models import Annotation, Image, LabelClass, Project, Suggestion, Verdict
from labeling.review.verdicts import images_of, settle
from labeling.statements import Given, insert, selects

Kind, Origin, Basis = Annotation.Kind, Annotation.Origin, Verdict.Basis
# Labels to a step of an import's progress.
BATCH = 500


class Effect(Enum):
    NEW = auto()
    # New, and kept in the history, but a reviewer's other verdict stands.
    OVERRULED = auto()
    # New, and at odds with another label, so that a reviewer is needed.
    DISPUTED = auto()
    KNOWN = auto()
    # Its image has been deleted meanwhile.
    GONE = auto()


@selects
def _verdicts(ids: Given) -> QuerySet[Image, Any]:
    return Image.objects.filter(pk__in=ids).values_list("pk", "verdict__label", "verdict__basis")


@selects
def _history(ids: Given) -> QuerySet[Annotation, Any]:
    fields = ("pk", "image", "origin", "kind", "label", "author", "user__username")
    return Annotation.objects.standing().filter(image__in=ids).values_list(*fields)


class Ledger:
    """What some images' histories say already. A preview keeps one for all its labels."""

    def __init__(self, finder: ClassFinder, without: Collection[int] = ()) -> None:
        """`without` has the ids of annotations that are about to be withdrawn."""
        self._finder, self._without = finder, set(without)
        self._said: set[tuple] = set()
        self._labels: dict[int, set[int | None]] = defaultdict(set)
        self._verdicts: dict[int, tuple[int | None, str | None]] = {}

    def load(self, ids: set[int]) -> None:
        ids = ids - self._verdicts.keys()
        self._verdicts |= {pk: (label, basis) for pk, label, basis in _verdicts(ids)}
        for answer, pk, origin, kind, label, author, user in _history(ids):
            if answer in self._without:
                continue
            self._said.add(key := self._key(pk, origin, kind, label, user or author))
            settled = self._verdicts[pk][0]
            if key[1] is True and kind in (Kind.LABEL, Kind.UNUSABLE) and settled in (None, key[3]):
                self._labels[pk].add(key[3])

    def enter(self, new: Annotation) -> Effect:
        if new.image_id not in self._verdicts:
            return Effect.GONE
        key = self._key(new.image_id, new.origin, new.kind, new.label_id, new.author)
        label, (settled, basis) = key[3], self._verdicts[new.image_id]
        decides = new.origin != Origin.PREDICTION and new.kind != Kind.SKIP
        # A label with no author adds nothing to a verdict that says the same.
        echo = decides and not new.author and label in self._labels[new.image_id]
        if key in self._said or echo:
            return Effect.KNOWN
        self._said.add(key)
        if not decides:
            return Effect.NEW
        if basis == Basis.REVIEWED:
            return Effect.NEW if label == settled else Effect.OVERRULED
        self._labels[new.image_id].add(label)
        return Effect.DISPUTED if len(self._labels[new.image_id]) > 1 else Effect.NEW

    def _key(self, pk: int, origin: str, kind: str, label: int | None, author: str) -> tuple:
        final = label and self._finder.final(self._finder.with_id(label)).pk
        vote = origin not in (Origin.PREDICTION, Origin.AUTO, Origin.CHECK, Origin.PRACTICE)
        return pk, vote or origin, kind, final, author.partition(" <")[0] if vote else ""


def foresee(ledger: Ledger, annotations: Sequence[Annotation]) -> list[Effect]:
    ledger.load({each.image_id for each in annotations})
    return [ledger.enter(each) for each in annotations]


def attach(project: Project, annotations: Sequence[Annotation]) -> list[Effect]:
    return [effect for piece in pieces(annotations) for effect in _attach(project, piece)]


@transaction.atomic
def _attach(project: Project, annotations: Sequence[Annotation]) -> list[Effect]:
    project.lock()
    finder = ClassFinder(project)
    effects = foresee(Ledger(finder), annotations)
    pairs = zip(annotations, effects, strict=True)
    if new := [each for each, effect in pairs if effect not in (Effect.KNOWN, Effect.GONE)]:
        insert(new)
        _suggest(project, finder, [each for each in new if each.origin == Origin.PREDICTION])
        settle(project, images_of(project, {each.image_id for each in new}))
    return effects


def _suggest(project: Project, finder: ClassFinder, predictions: list[Annotation]) -> None:
    """Another tool's first prediction is shown until a model here has made its own."""
    guess = round(1 / len(finder.in_use()), 4)
    suggestions = [
        Suggestion(
            image_id=each.image_id,
            project_id=project.pk,
            label_id=label.pk,
            confidence=each.model_confidence or guess,
            top=[[label.key, each.model_confidence or guess]],
            model_number=0,
        )
        for each in predictions
        if (label := finder.final(finder.with_id(each.label_id or 0))).in_use
    ]
    insert(suggestions, unique=("image",))


def import_labels(*, project: Project, labels: Sequence[tuple[int, LabelClass]]) -> None:
    """Attach classes to images by id."""
    annotations = (
        Annotation(project=project, image_id=pk, label=label, origin=Origin.IMPORT)
        for pk, label in labels
    )
    while batch := list(islice(annotations, BATCH)):
        attach(project, batch)
