"""How far a project has come. Counting a very large one is left to a job."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from labeling.jobs.run import Run
from labeling.models import Flag, Image, LabelClass, Project, Side, Tally, Verdict

MANY_IMAGES = 150_000
UNSETTLED = (Image.State.PARTIAL, Image.State.RETURNED, Image.State.REVIEW)
# Each gives the column by whose values its rows are counted.
COUNTED: dict[str, Callable[[Project], QuerySet[Any, Any]]] = {
    "states": lambda project: project.images.values_list("state"),
    "classes": lambda project: project.verdicts.values_list("label"),
    "unsettled": lambda project: project.images.filter(
        state__in=UNSETTLED, verdict__isnull=False
    ).values_list("verdict__label"),
    "flags": lambda project: project.flags.values_list("reason"),
    "auto": lambda project: project.verdicts.filter(basis=Verdict.Basis.AUTO).values_list("basis"),
    "unfamiliar": lambda project: project.suggestions.filter(
        unfamiliar=True, image__state=Image.State.OPEN, image__side=Side.TRAIN
    ).values_list("unfamiliar"),
}


@dataclass(frozen=True)
class ClassCount:
    label: LabelClass
    count: int


@dataclass(frozen=True)
class Progress:
    states: dict[str, int]

    @property
    def images(self) -> int:
        return sum(self.states.values())

    @property
    def labelled(self) -> int:
        return self.states[Image.State.LABELLED]


def _count(project: Project, kind: str) -> list[tuple[Any, int]]:
    return list(COUNTED[kind](project).annotate(count=Count("*")))


def counts_of(project: Project, kind: str) -> Counter[Any]:
    kept = Tally.objects.filter(project=project).first()
    return Counter(dict(kept.counts[kind] if kept else _count(project, kind)))


def take_tally(run: Run) -> None:
    project, kept = run.project, Tally.objects.filter(project=run.project)
    if project.images.all()[MANY_IMAGES:].exists():
        Tally(project=project, counts={kind: _count(project, kind) for kind in COUNTED}).save()
    elif kept.exists():
        kept.delete()


def progress_of(project: Project) -> Progress:
    counts = counts_of(project, "states")
    return Progress({state: counts[state] for state in Image.State.values})


def flag_counts(project: Project) -> dict[str, int]:
    counts = counts_of(project, "flags")
    return {reason: counts[reason] for reason in Flag.Reason.values}


def class_counts(project: Project) -> list[ClassCount]:
    """Of settled images, so that no count gives away a colleague's first opinion."""
    counts = counts_of(project, "classes") - counts_of(project, "unsettled")
    shown = [label for label in project.classes.all() if label.in_use or label.pk in counts]
    return [ClassCount(label, counts[label.pk]) for label in shown]
