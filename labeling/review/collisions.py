"""When two people act on one image at once, the later one is told."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.models import Annotation, Image, Project
from labeling.statements import Given, selects

Kind, Origin = Annotation.Kind, Annotation.Origin
WANTING = (Image.State.OPEN, Image.State.PARTIAL, Image.State.RETURNED, Image.State.SKIPPED)


class OvertakenError(RefusedError):
    status = 409


@selects
def _newest(project: Given) -> QuerySet[Annotation, Any]:
    return Annotation.objects.filter(project=project).order_by("-pk").values_list("pk")[:1]


def as_of(project: Project) -> int:
    """Marks the present. Read it before what it dates, and send it back with an answer."""
    return next((int(pk) for (pk,) in _newest(project)), 0)


def was_informed(
    new: Annotation, image: Image, history: Sequence[Annotation], seen: int | None
) -> bool:
    """Whether the person was looking at an image that others had already settled."""
    others = [each.pk for each in history if each.stands and each.user_id != new.user_id]
    settled = image.state in Image.SETTLED
    return new.origin == Origin.PERSON and settled and bool(others) and max(others) <= (seen or 0)


def check(new: Annotation, image: Image, history: Sequence[Annotation], seen: int | None) -> str:
    """What to tell the person. A decision made without knowing of another answer is refused.

    An annotator's answer is always kept, since it can only add an opinion.
    """
    unseen = [
        each
        for each in history
        if each.stands and each.pk > (seen or 0) and each.user_id != new.user_id
        if each.origin in (Origin.PERSON, Origin.REVIEW) and each.kind != Kind.SKIP
    ]
    if not unseen or new.kind == Kind.SKIP:
        return ""
    if new.origin == Origin.PERSON and seen is not None and unseen[-1].kind == Kind.RETURN:
        message = _(
            "A reviewer sent this image back meanwhile: “%(comment)s”. Your answer is kept."
        )
        return message % {"comment": unseen[-1].comment}
    if new.origin == Origin.PERSON and image.state not in WANTING:
        if any(each.origin == Origin.REVIEW for each in unseen):
            return _(
                "A reviewer has decided this image already. Your answer is kept in its history."
            )
        return _(
            "Someone else answered this image first. Your answer is kept as a further opinion."
        )
    if new.origin != Origin.REVIEW:
        return ""
    if all((each.kind, each.label_id) == (new.kind, new.label_id) for each in unseen):
        return (
            _("%(name)s gave the same answer just before you.") % _facts(unseen[-1]) if seen else ""
        )
    if seen is not None:
        message = _("%(name)s answered “%(answer)s” after you were shown this image. Look again.")
        raise OvertakenError(message % _facts(unseen[-1]))
    if decisions := [each for each in unseen if each.origin == Origin.REVIEW]:
        return _("This replaces the decision “%(answer)s” of %(name)s.") % _facts(decisions[-1])
    return ""


def _facts(answer: Annotation) -> dict[str, object]:
    return {"name": answer.user, "answer": answer.title}
