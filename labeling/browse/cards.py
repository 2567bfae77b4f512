"""An image as one person may see it. Every page and API answer about images starts from this."""

from collections import defaultdict, namedtuple
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.http import Http404
from django.utils.translation import gettext as _

from labeling import files
from labeling.classes import ClassFinder
from labeling.files import Rendition
from labeling.models import Annotation, Flag, Image, LabelClass, Verdict
from labeling.review import collisions
from labeling.statements import Given, selects
from labeling.visibility import Viewer


@dataclass(frozen=True)
class Suggested:
    label: LabelClass
    confidence: float
    top: list[tuple[str, float]]
    model: int | None
    unfamiliar: bool = False


@dataclass(frozen=True)
class Why:
    """A reason for a reviewer to look at the image."""

    reason: str
    # The near copy that has another label.
    other: int | None
    # Where there is no label: what people said, in the reader's language.
    answers: list[str]


@dataclass(frozen=True)
class Card:
    id: int
    path: str
    url: str
    thumbnail: str
    full: str
    width: int
    height: int
    captured_at: datetime | None
    source: str | None
    region: dict[str, Any] | None
    split: str | None
    state: str
    # The person may still be asked to label it.
    wanted: bool
    # They get no hints about it.
    blind: bool
    # They may not see what others said of it.
    hidden: bool
    # They may yet label it blind, so pages show neither its path nor its time.
    hides_path: bool
    label: LabelClass | None
    basis: str | None
    pinned: bool
    suggestion: Suggested | None
    # The most urgent first. Only for someone who is reviewing.
    flags: list[Why]
    as_of: int

    def without_answers(self) -> Card:
        return replace(
            self, label=None, basis=None, pinned=False, suggestion=None, blind=True, hides_path=True
        )

    @property
    def title(self) -> str:
        """What pages call it."""
        return _("Image %(id)s") % {"id": self.id} if self.hides_path else self.path


COLUMNS = (
    *("id", "project", "path", "sha256", "width", "height", "captured_at", "side", "state"),
    *("source__name", "source__region", "verdict__label", "verdict__basis", "pin"),
    *("suggestion__label", "suggestion__confidence"),
    *("suggestion__top", "suggestion__model_number", "suggestion__unfamiliar"),
    *("wanted", "sees_labels", "sees_hints"),
)
UNANSWERED = (Image.State.OPEN, Image.State.SKIPPED)
_Row = namedtuple("_Row", COLUMNS)  # type: ignore[misc]


@selects
def _rows(ids: Given, *, viewer: Viewer) -> QuerySet[Image, Any]:
    rows = Image.objects.filter(pk__in=ids).annotate(
        wanted=_flag(viewer.may_be_asked()),
        sees_labels=_flag(viewer.sees_labels()),
        sees_hints=_flag(viewer.sees_hints()),
    )
    return rows.values_list(*COLUMNS)


def cards(viewer: Viewer, ids: Sequence[int], finder: ClassFinder | None = None) -> list[Card]:
    """In the order of `ids`, without those that the project doesn't have."""
    project, finder = viewer.project, finder or ClassFinder(viewer.project)
    now = collisions.as_of(project)
    rows: list[Any] = list(map(_Row._make, _rows(list(ids), viewer=viewer)))
    found = {}
    for row in rows:
        # As a filter, the project would tempt SQLite to the wrong index.
        if row.project == project.pk:
            found[row.id] = _card(viewer, finder, row, now)
    if viewer.judging:
        _add_flags(found, finder)
    return [found[pk] for pk in ids if pk in found]


def card_or_404(viewer: Viewer, image_id: int) -> Card:
    for card in cards(viewer, [image_id]):
        return card
    raise Http404(
        _("This project has no image %(id)s. It may have been deleted.") % {"id": image_id}
    )


def _flag(condition: Q) -> ExpressionWrapper:
    return ExpressionWrapper(condition, output_field=BooleanField())


def _add_flags(found: dict[int, Card], finder: ClassFinder) -> None:
    """The model in charge has learnt a labelled image's label, so its suggestion says nothing.

    Where there is one, the opinion of a model that never saw the image takes its place.
    """
    for card in found.values():
        if card.label and card.basis != Verdict.Basis.AUTO:
            found[card.id] = replace(card, suggestion=None)
    said = defaultdict(list)
    disputed = [card.id for card in found.values() if not card.label]
    answers = Annotation.objects.standing().filter(
        image__in=disputed, origin__in=["person", "import", "gauge"]
    )
    for each in answers.select_related("label").order_by("pk"):
        said[each.image_id].append(each.comment or each.title)
    for flag in Flag.objects.filter(image__in=found).order_by("-priority"):
        card = found[flag.image_id]
        card.flags.append(Why(flag.reason, flag.other_id, said[card.id]))
        if flag.label_id and flag.confidence:
            label = finder.with_id(flag.label_id)
            held_out = Suggested(label, flag.confidence, [(label.key, flag.confidence)], None)
            found[card.id] = replace(card, suggestion=held_out)


def _card(viewer: Viewer, finder: ClassFinder, row: Any, as_of: int) -> Card:
    # To an annotator, a check question looks like any image that waits for them.
    disguised = row.wanted and not row.sees_labels and row.state != Image.State.SKIPPED
    label = finder.with_id(row.verdict__label) if row.verdict__label and row.sees_labels else None
    suggestion = None
    if row.suggestion__label and row.sees_hints:
        suggestion = Suggested(
            finder.with_id(row.suggestion__label),
            row.suggestion__confidence,
            finder.hedged(row.suggestion__top, row.suggestion__unfamiliar),
            row.suggestion__model_number or None,
            row.suggestion__unfamiliar,
        )
    return Card(
        id=row.id,
        path=row.path,
        url=files.url(viewer.project, row.id, row.sha256, Rendition.VIEW),
        thumbnail=files.url(viewer.project, row.id, row.sha256, Rendition.THUMBNAIL),
        full=files.url(viewer.project, row.id, row.sha256, Rendition.FULL),
        width=row.width,
        height=row.height,
        captured_at=row.captured_at,
        source=row.source__name,
        region=row.source__region,
        split=row.side if row.sees_labels or row.sees_hints else None,
        state=Image.State.OPEN if disguised else row.state,
        wanted=row.wanted,
        blind=not row.sees_hints,
        hidden=not row.sees_labels,
        hides_path=not (row.sees_hints or viewer.judging)
        and (row.wanted or row.state in UNANSWERED),
        label=label,
        basis=row.verdict__basis if label else None,
        pinned=bool(label and row.pin),
        suggestion=suggestion,
        flags=[],
        as_of=as_of,
    )
