"""A project's classes: making them, and finding one by any of its names."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from labeling.errors import RefusedError
from labeling.models import LabelClass, Project
from labeling.names import clean_name, fold
from labeling.schemes import SchemeClass
from labeling.statements import Given, selects

# In the order in which they lie on a keyboard.
HOTKEYS = "1234567890qwertyuiopasdfghjklzxcvbnm"
MAX_CLASSES = 100
# How many of its likeliest classes a suggestion names.
TOP = 5
# Okabe and Ito's colours, then some of Paul Tol's. Both sets suit colour-blind readers.
COLOURS = (
    *("#56b4e9", "#e69f00", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7"),
    *("#999999", "#882255", "#44aa99", "#999933", "#aa4499"),
)


def check_count(count: int) -> None:
    if not 2 <= count <= MAX_CLASSES:
        raise RefusedError(_("A project needs 2 to %(n)s classes.") % {"n": MAX_CLASSES})


def create_classes(project: Project, classes: Sequence[SchemeClass]) -> None:
    check_count(len(classes))
    rows = [
        LabelClass(
            **vars(each),
            project=project,
            position=position,
            hotkey=HOTKEYS[position : position + 1],
            colour=COLOURS[position % len(COLOURS)],
        )
        for position, each in enumerate(classes)
    ]
    check_distinct(rows)
    LabelClass.objects.bulk_create(rows)


def own_class(name: str) -> SchemeClass:
    name = clean_name(name, longest=60)
    return SchemeClass(key=name, name=name)


def spellings(label: LabelClass) -> set[str]:
    names = (label.key, label.name, label.name_zh, label.abbreviation)
    return {fold(name) for name in names if name}


def check_distinct(classes: Iterable[LabelClass]) -> None:
    taken: set[str] = set()
    for label in classes:
        if clash := taken & spellings(label):
            raise RefusedError(_("Two classes are called “%(name)s”.") % {"name": min(clash)})
        taken |= spellings(label)


@selects
def _classes_of(project: Given) -> QuerySet[LabelClass]:
    return LabelClass.objects.filter(project=project)


class ClassFinder:
    """Finds a class by its key, its English or Chinese name or its abbreviation, in any case."""

    def __init__(self, project: Project) -> None:
        self.classes = _classes_of(project)
        self._by_id = {label.pk: label for label in self.classes}
        self._by_key = {label.key: label for label in self.classes}
        self._thresholds = {each.key: each.threshold for each in self.classes if each.threshold}

    @cached_property
    def _by_name(self) -> dict[str, LabelClass]:
        return {name: label for label in self.classes for name in spellings(label)}

    def get(self, name: str) -> LabelClass | None:
        return self._by_key.get(name) or self._by_name.get(fold(name))

    def find(self, name: str) -> LabelClass:
        if label := self.get(name):
            return label
        keys = ", ".join(label.key for label in self.in_use())
        message = _("There is no class “%(name)s”. The classes are: %(keys)s.")
        raise RefusedError(message % {"name": name, "keys": keys})

    def with_id(self, pk: int) -> LabelClass:
        return self._by_id[pk]

    def final(self, label: LabelClass) -> LabelClass:
        """The class that this one counts for, after any merges."""
        while label.merged_into_id:
            label = self._by_id[label.merged_into_id]
        return label

    def counting_for(self, label: LabelClass) -> list[LabelClass]:
        return [each for each in self.classes if self.final(each) == label]

    def in_use(self) -> list[LabelClass]:
        return [label for label in self.classes if label.in_use]

    def current(self, top: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
        """A model's likeliest classes as they are now: merged ones added up, retired ones out.

        The first is the suggestion.
        """
        chances: dict[str, float] = {}
        for key, chance in top:
            if (label := self.final(self._by_key[key])).in_use:
                chances[label.key] = min(chances.get(label.key, 0) + chance, 1)
        ranked = sorted(chances.items(), key=lambda pair: -pair[1])
        if self._thresholds and ranked:
            keys, values = zip(*ranked, strict=True)
            first = suggested(np.array(values), [self._thresholds.get(key) for key in keys])
            ranked.insert(0, ranked.pop(int(first)))
        return ranked[:TOP]

    def hedged(self, top: list[tuple[str, float]], unfamiliar: bool) -> list[tuple[str, float]]:
        """Of an image unlike any labelled one, a model's best class is no more than a guess."""
        if not unfamiliar:
            return top
        guess = round(1 / len(self.in_use()), 4)
        return [(key, min(chance, guess)) for key, chance in top[:1]]


def suggested(
    chances: NDArray[np.floating], thresholds: Sequence[float | None]
) -> NDArray[np.intp]:
    """For each row of probabilities, the column of the class to suggest.

    That is the one furthest above its threshold or, where none has reached one, the likeliest of
    those that have no threshold.
    """
    reached = chances / np.array(thresholds, dtype=float)
    claims = np.where(np.isnan(reached), chances, np.where(reached >= 1, reached + 1, reached - 1))
    columns: NDArray[np.intp] = claims.argmax(axis=-1)
    return columns
