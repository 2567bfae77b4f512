"""The answers behind each figure of the quality page. The grid filters by the same table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Exists, F, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from labeling.classes import ClassFinder
from labeling.models import Annotation, LabelClass, Verdict
from labeling.models.annotations import AnnotationQuerySet

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

Kind, Origin = Annotation.Kind, Annotation.Origin


def same_class(first: str, second: str, finder: ClassFinder) -> Q:
    """Whether two fields name one class, or classes that have been merged."""
    same = Q(**{first: F(second)})
    for final in {finder.final(each) for each in finder.classes if each.merged_into_id}:
        same |= Q(**{f"{name}__in": finder.counting_for(final) for name in (first, second)})
    return same


def _given(answers: AnnotationQuerySet, finder: ClassFinder) -> AnnotationQuerySet:
    return answers.filter(origin=Origin.PERSON).exclude(kind=Kind.SKIP)


def _timed(answers: AnnotationQuerySet, finder: ClassFinder) -> AnnotationQuerySet:
    return _given(answers, finder).filter(bulk=False, seconds__isnull=False)


def _checks(answers: AnnotationQuerySet, finder: ClassFinder) -> AnnotationQuerySet:
    """A person's last answer to each question, while a reviewer's label stands on it."""
    judged = answers.filter(origin=Origin.CHECK, kind__in=[Kind.LABEL, Kind.UNUSABLE])
    later = Annotation.objects.standing().filter(
        image=OuterRef("image"), user=OuterRef("user"), origin=Origin.CHECK, pk__gt=OuterRef("pk")
    )
    return judged.filter(~Exists(later), image__verdict__basis=Verdict.Basis.REVIEWED)


def _failed_checks(answers: AnnotationQuerySet, finder: ClassFinder) -> AnnotationQuerySet:
    wrong = Q(label=None) | ~same_class("label", "image__verdict__label", finder)
    return _checks(answers, finder).filter(wrong)


def _shown(answers: AnnotationQuerySet, finder: ClassFinder) -> AnnotationQuerySet:
    labels = answers.filter(origin=Origin.PERSON, kind=Kind.LABEL, model_label__isnull=False)
    # In a grid, a person who rejects a suggestion often gives no answer at all.
    return labels.filter(shown_label__isnull=False, bulk=False)


def _unshown(answers: AnnotationQuerySet, finder: ClassFinder) -> AnnotationQuerySet:
    return answers.filter_blind_opinions().filter(model_label__isnull=False)


def _paired(answers: AnnotationQuerySet, finder: ClassFinder) -> AnnotationQuerySet:
    others = Annotation.objects.standing().filter_blind_opinions().filter(image=OuterRef("image"))
    return answers.filter_blind_opinions().filter(Exists(others.exclude(user=OuterRef("user"))))


@dataclass(frozen=True)
class Selection:
    title: StrOrPromise
    of: Callable[[AnnotationQuerySet, ClassFinder], AnnotationQuerySet]


SELECTIONS = {
    "given": Selection(_("Answered"), _given),
    "timed": Selection(_("Answered one at a time"), _timed),
    "checks": Selection(_("Asked as check questions"), _checks),
    "failed-checks": Selection(_("Check questions answered wrongly"), _failed_checks),
    "shown": Selection(_("Labelled with the suggestion in view"), _shown),
    "unshown": Selection(_("Labelled blind, with a suggestion hidden"), _unshown),
    "paired": Selection(_("Labelled blind by several people"), _paired),
}


def human_labels() -> AnnotationQuerySet:
    by_people = [Origin.PERSON, Origin.REVIEW, Origin.CHECK]
    return Annotation.objects.standing().filter(origin__in=by_people, kind=Kind.LABEL)


def confused(first: LabelClass, second: LabelClass, finder: ClassFinder) -> Q:
    """A filter for images to which one person gave one class, and another person the other."""
    labels = human_labels()
    other = labels.filter(image=OuterRef("image"), label__in=finder.counting_for(second))
    one = labels.filter(image=OuterRef("pk"), label__in=finder.counting_for(first))
    return Q(Exists(one.filter(Exists(other.exclude(user=OuterRef("user"))))))
