"""Recording what people, imports and auto-accept say about images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.sql import Query
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.exposures import unblind_exposed
from labeling.models import Annotation, Image, LabelClass, Loan, Project, Suggestion
from labeling.models.annotations import new_client_id
from labeling.queue import checks
from labeling.review import collisions, feedback
from labeling.review.verdicts import images_of, settle
from labeling.statements import Given, delete, insert, selects, writes

Kind, Origin = Annotation.Kind, Annotation.Origin


@dataclass(frozen=True)
class Answer:
    image_id: int
    label: LabelClass | None
    kind: Annotation.Kind = Kind.LABEL
    comment: str = ""
    client_id: str = field(default_factory=new_client_id)
    seconds: float | None = None
    shown_label: LabelClass | None = None
    shown_confidence: float | None = None
    model_confidence: float | None = None
    bulk: bool = False
    unblinded_by: str = ""
    origin: Annotation.Origin = Origin.PERSON
    # The `as_of` of what the person was looking at.
    as_of: int | None = None


@dataclass(frozen=True)
class Saved:
    annotation: Annotation
    # Says so if someone else acted on the image first.
    notice: str = ""


@transaction.atomic
def record(*, project: Project, user: User | None, answers: Sequence[Answer]) -> list[Saved]:
    """Save all of the answers or none. One that was saved before is returned as it is.

    No lease is needed: work that arrives late is still work.
    """
    project.lock()
    images = find_images(project, [answer.image_id for answer in answers])
    histories: dict[int, list[Annotation]] = defaultdict(list)
    if ids := [pk for (pk,) in _earlier(images)]:
        earlier = Annotation.objects.filter(image__in=ids).select_related("user", "label", "undo")
        for each in earlier.order_by("pk"):
            histories[each.image_id].append(each)
    mine = (each for history in histories.values() for each in history if each.user == user)
    saved = {(each.image_id, each.client_id): Saved(each) for each in mine}
    labelled = [pk for pk, image in images.items() if image.state == Image.State.LABELLED]
    questions = checks.is_question_for(user, labelled) if user and labelled else set()
    new = []
    for answer in answers:
        if known := saved.get((answer.image_id, answer.client_id)):
            _check_is_same(answer, known.annotation)
            continue
        given = _annotation(project, user, answer, is_check=answer.image_id in questions)
        image = images[answer.image_id]
        given.informed = collisions.was_informed(given, image, histories[image.pk], answer.as_of)
        notice = collisions.check(given, image, histories[image.pk], answer.as_of)
        saved[answer.image_id, answer.client_id] = Saved(given, notice)
        new.append(given)
    if new:
        _save(project, user, new, images)
        feedback.tell_annotators(new, histories)
    return [saved[answer.image_id, answer.client_id] for answer in answers]


@selects
def _earlier(images: Given) -> QuerySet[Annotation, Any]:
    return Annotation.objects.filter(image__in=images).values_list("image").distinct()


@selects
def _unlearnt(images: Given) -> QuerySet[Suggestion, Any]:
    return Suggestion.objects.filter(image__in=images).values_list("image", "label", "confidence")


@writes
def _end_loans(images: Given, user: Given) -> Query:
    return delete(Loan.objects.filter(image__in=images, holder=user))


def find_images(project: Project, ids: list[int]) -> dict[int, Image]:
    images = {each.pk: each for each in images_of(project, ids)}
    if missing := [pk for pk in ids if pk not in images]:
        message = _("This project has no image %(id)s. It may have been deleted.")
        raise RefusedError(message % {"id": missing[0]})
    return images


def _annotation(project: Project, user: User | None, answer: Answer, is_check: bool) -> Annotation:
    reviewing = answer.origin == Origin.REVIEW
    if answer.kind == Kind.RETURN and not (reviewing and answer.comment):
        raise RefusedError(_("Sending back is a reviewer's decision, and needs a comment."))
    if answer.kind == Kind.ASK and reviewing:
        raise RefusedError(_("Asking a reviewer is an annotator's answer, not a decision."))
    fields = {name: value for name, value in vars(answer).items() if name != "as_of"}
    if is_check and not reviewing:
        fields["origin"] = Origin.CHECK
    return Annotation(project=project, user=user, **fields)


def _save(
    project: Project, user: User | None, new: list[Annotation], images: dict[int, Image]
) -> None:
    touched = [images[pk] for pk in {each.image_id for each in new}]
    if user:
        unlabelled = [image for image in touched if image.state == Image.State.OPEN]
        guesses = {row[0]: row[1:] for row in _unlearnt(unlabelled)}
        for each in new:
            each.model_label_id, each.model_confidence = guesses.get(each.image_id, (None, None))
        _end_loans(touched, user)
        unblind_exposed(project, user, new)
    insert(new, with_ids=True)
    settle(project, touched)


def _check_is_same(answer: Answer, annotation: Annotation) -> None:
    """Acknowledging a different answer under an old id would lose it."""
    if (answer.kind, answer.label and answer.label.pk) != (annotation.kind, annotation.label_id):
        message = _("The client id “%(id)s” was used for another answer about this image.")
        raise RefusedError(message % {"id": answer.client_id})
