"""How well people agree, and which classes they confuse. A job computes both."""

from collections import Counter, defaultdict
from dataclasses import asdict
from itertools import combinations

from django.db.models import Exists, OuterRef

from labeling.classes import ClassFinder
from labeling.jobs.run import Run
from labeling.models import Agreement, Annotation, Project
from labeling.models.annotations import AnnotationQuerySet
from labeling.quality.people import people_of
from labeling.quality.selections import SELECTIONS, human_labels


def measure(run: Run) -> None:
    project, finder = run.project, ClassFinder(run.project)
    final = {label.pk: finder.final(label).pk for label in finder.classes}
    standing = Annotation.objects.standing().filter(project=project)
    # A person's first answer: a later one may have followed a reviewer's word.
    paired = SELECTIONS["paired"].of(standing, finder).order_by("-pk")
    votes = {(user, image): final.get(label, label) for user, image, label in _votes(paired)}
    figures = {
        "alpha": _alpha(votes),
        "images": len({image for _, image in votes}),
        "answers": len(votes),
        "confusions": _confusions(project, final),
        "people": list(map(asdict, people_of(project))),
    }
    Agreement.objects.update_or_create(project=project, defaults=figures)


def _votes(answers: AnnotationQuerySet) -> list[tuple[int, int, int]]:
    return list(answers.values_list("user", "image", "label"))


def _alpha(votes: dict[tuple[int, int], int]) -> float | None:
    # With one class there is no chance of disagreeing, though NLTK would call it perfect.
    if len(set(votes.values())) < 2:
        return None
    # NLTK takes a second and 100 MB to import, and most projects never get here.
    from nltk.metrics.agreement import AnnotationTask

    return float(AnnotationTask([(*key, label) for key, label in votes.items()]).alpha())


def _confusions(project: Project, final: dict[int, int]) -> list[tuple[int, int, int]]:
    labels = human_labels().filter(project=project)
    rival = human_labels().filter(image=OuterRef("image")).exclude(label=OuterRef("label"))
    by_image = defaultdict(set)
    for user, image, label in _votes(labels.filter(Exists(rival))):
        by_image[image].add((final.get(label, label), user))
    pairs: Counter[tuple[int, int]] = Counter()
    for votes in by_image.values():
        both = combinations(sorted(votes), 2)
        pairs.update({(a, b) for (a, one), (b, other) in both if a != b and one != other})
    return [(*pair, count) for pair, count in pairs.most_common()]
