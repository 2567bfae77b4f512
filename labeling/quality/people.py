"""Each annotator's volume, pace, accuracy, and how much the suggestion sways them."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from django.db.models import Count, F, Q
from django.db.models.functions import Floor, Least

from labeling.classes import ClassFinder
from labeling.models import Annotation, Project
from labeling.models.annotations import AnnotationQuerySet
from labeling.quality.selections import SELECTIONS, same_class

# Shown and blind answers are compared within this many bands of the model's confidence.
BANDS = 5


@dataclass
class Share:
    hits: int = 0
    count: int = 0

    @property
    def value(self) -> float | None:
        return self.hits / self.count if self.count else None


@dataclass
class Person:
    username: str
    images: int = 0
    median_seconds: float | None = None
    timed: int = 0
    checks: Share = field(default_factory=Share)
    # How often they agree with the model, with its suggestion in view and without.
    shown: Share = field(default_factory=Share)
    blind: Share = field(default_factory=Share)
    # The difference between those two, at equal confidence of the model.
    sway: float | None = None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Person:
        shares: dict[str, Any] = {
            name: Share(**fields[name]) for name in ("checks", "shown", "blind")
        }
        return cls(**fields | shares)


def people_of(project: Project) -> list[Person]:
    finder = ClassFinder(project)
    standing = Annotation.objects.standing().filter(project=project, user__isnull=False)

    def answers(key: str) -> AnnotationQuerySet:
        return SELECTIONS[key].of(standing, finder)

    def tally(key: str, distinct: str = "pk") -> dict[str, int]:
        return dict(
            answers(key).values_list("user__username").annotate(Count(distinct, distinct=True))
        )

    given, timed = tally("given", "image"), tally("timed")
    checks, failed = tally("checks"), tally("failed-checks")
    shown = _by_band(answers("shown"), same_class("label", "shown_label", finder))
    blind = _by_band(answers("unshown"), same_class("label", "model_label", finder))
    people = []
    for name in sorted(given.keys() | checks.keys()):
        person = Person(name, images=given.get(name, 0), timed=timed.get(name, 0))
        if person.timed:
            times = answers("timed").filter(user__username=name).order_by("seconds")
            middle = slice((person.timed - 1) // 2, person.timed // 2 + 1)
            person.median_seconds = fmean(times.values_list("seconds", flat=True)[middle] or [0])
        person.checks = Share(checks.get(name, 0) - failed.get(name, 0), checks.get(name, 0))
        person.shown, person.blind = _total(shown[name]), _total(blind[name])
        person.sway = _sway(shown[name], blind[name])
        people.append(person)
    return people


def _by_band(answers: AnnotationQuerySet, agrees: Q) -> dict[str, dict[int, Share]]:
    banded = answers.annotate(band=Least(Floor(F("model_confidence") * BANDS), BANDS - 1.0))
    rows = banded.values_list("user__username", "band").annotate(
        hits=Count("pk", filter=agrees), count=Count("pk")
    )
    shares: dict[str, dict[int, Share]] = defaultdict(dict)
    for name, band, hits, count in rows:
        shares[name][int(band)] = Share(hits, count)
    return shares


def _total(bands: dict[int, Share]) -> Share:
    return Share(
        sum(each.hits for each in bands.values()), sum(each.count for each in bands.values())
    )


def _sway(shown: dict[int, Share], blind: dict[int, Share]) -> float | None:
    """Mantel and Haenszel's risk difference.

    The queue shows the model's hard images, and blind ones are drawn at random, so the plain
    difference would hide a sway, or even reverse it.
    """
    pairs = [(shown[band], blind[band]) for band in shown.keys() & blind.keys()]
    differences = [a.hits / a.count - b.hits / b.count for a, b in pairs]
    weights = [a.count * b.count / (a.count + b.count) for a, b in pairs]
    return fmean(differences, weights) if pairs else None
