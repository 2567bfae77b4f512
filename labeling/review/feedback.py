"""Telling annotators what reviewers made of their answers."""

from collections.abc import Mapping, Sequence

from django.contrib.auth.models import User
from django.db.models import QuerySet

from labeling.models import Annotation, Feedback, Project

Kind, Origin = Annotation.Kind, Annotation.Origin
PAGE = 100


def tell_annotators(new: Sequence[Annotation], histories: Mapping[int, list[Annotation]]) -> None:
    """Of each decision, unless it only confirms their answer and has no comment."""
    rows = []
    for decision in new:
        if decision.origin != Origin.REVIEW or decision.kind == Kind.SKIP:
            continue
        answers = {
            each.user_id: each
            for each in histories[decision.image_id]
            if each.stands and each.origin == Origin.PERSON and each.kind != Kind.SKIP
        }
        answers.pop(decision.user_id, None)
        rows += [
            Feedback(project_id=each.project_id, user=each.user, answer=each, decision=decision)
            for each in answers.values()
            if decision.comment or (each.kind, each.label_id) != (decision.kind, decision.label_id)
        ]
    Feedback.objects.bulk_create(rows)


def of(project: Project, user: User) -> QuerySet[Feedback]:
    return project.feedback.filter(user=user, decision__undo=None, decision__withdrawal=None)


def page_for(project: Project, user: User, before: int | None = None) -> list[Feedback]:
    """Newest first."""
    rows = of(project, user).select_related("answer__label", "decision__label", "decision__user")
    return list((rows.filter(pk__lt=before) if before else rows).order_by("-pk")[:PAGE])


def mark_read(project: Project, user: User, ids: Sequence[int]) -> None:
    project.feedback.filter(user=user, pk__in=ids).update(read=True)


def reasons_for_return(image_ids: Sequence[int]) -> dict[int, str]:
    returns = Annotation.objects.standing().filter(image__in=image_ids, kind=Kind.RETURN)
    return dict(returns.order_by("pk").values_list("image", "comment"))
