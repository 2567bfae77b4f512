"""Which images to show. The grid's address and the API take the same parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from rest_framework import serializers

from labeling.browse.sorts import SORTS, Sort, flags_for
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.fields import id_field, share_field, validated
from labeling.models import Annotation, Flag, Image, LabelClass, Project, Side, Slot, Verdict
from labeling.models.annotations import AnnotationQuerySet
from labeling.quality.selections import SELECTIONS, confused
from labeling.queue.blind_filter import BlindFilter
from labeling.queue.loans import in_review
from labeling.review.withdrawals import LABELLING
from labeling.visibility import Viewer, free_slot

PAGE = 100
MAX_PAGE = 1000
# So many images are quicker to fetch by id and sort than to come across in order.
FEW = 3000
ANY, PREDICTION = "any", "prediction"
REASONS = [
    (ANY, gettext_lazy("The whole review queue")),
    *Flag.Reason.choices,
    (PREDICTION, gettext_lazy("Predictions on new images")),
]


class FilterSerializer(serializers.Serializer):
    label = serializers.CharField(required=False, help_text="The verdict's class.")  # type: ignore[assignment]
    suggestion = serializers.CharField(required=False, help_text="The suggested class.")
    min_confidence = share_field(required=False)
    max_confidence = share_field(required=False)
    unfamiliar = serializers.BooleanField(
        required=False, help_text="The model finds it unlike any image that has a label."
    )
    state = serializers.ChoiceField(Image.State.choices, required=False)
    split = serializers.ChoiceField(
        Side.choices, required=False, help_text="Unlabelled test images are listed only if asked."
    )
    annotator = serializers.CharField(required=False, help_text="A username.")
    source = serializers.CharField(required=False)  # type: ignore[assignment]
    since = serializers.DateTimeField(required=False, help_text="Captured at or after.")
    before = serializers.DateTimeField(required=False, help_text="Captured before.")
    name = serializers.CharField(required=False, max_length=1024, help_text="Part of the path.")
    basis = serializers.ChoiceField(Verdict.Basis.choices, required=False)
    reason = serializers.ChoiceField(
        REASONS, required=False, help_text="For reviewers: the review queue, or a part of it."
    )
    answers = serializers.ChoiceField(
        list(SELECTIONS), required=False, help_text="For reviewers: answers that a figure counts."
    )
    confused = serializers.CharField(
        required=False, help_text="For reviewers: someone gave this class, and another `rival`."
    )
    rival = serializers.CharField(required=False)
    sort = serializers.CharField(
        required=False, help_text="oldest, newest, surest, least-sure, similar or urgent."
    )
    like = id_field(required=False, help_text="The image that `similar` compares with.")
    without = serializers.RegexField(
        r"^[0-9]{1,18}(,[0-9]{1,18}){0,999}$", required=False, help_text="Ids, with commas between."
    )
    cursor = serializers.CharField(required=False, help_text="From the last page's `next`.")
    limit = serializers.IntegerField(required=False, min_value=1, max_value=MAX_PAGE)


@dataclass(frozen=True)
class WithheldTests:
    count: int
    labelling_url: str


@dataclass(frozen=True)
class Filters:
    sort: Sort
    label: LabelClass | None = None
    suggestion: LabelClass | None = None
    min_confidence: float | None = None
    max_confidence: float | None = None
    unfamiliar: bool | None = None
    state: str = ""
    split: str = ""
    annotator: str = ""
    source: str = ""
    since: datetime | None = None
    before: datetime | None = None
    name: str = ""
    basis: str = ""
    reason: str = ""
    answers: str = ""
    confused: LabelClass | None = None
    rival: LabelClass | None = None
    like: int | None = None
    without: str = ""
    cursor: str = ""
    limit: int = PAGE

    @property
    def gives_hints(self) -> bool:
        """Whether an image's being listed, or its place, tells what the model makes of it."""
        asked = (self.suggestion, self.min_confidence, self.max_confidence, self.unfamiliar)
        by_model = self.sort.gives_hints or self.reason == PREDICTION
        return by_model or any(each is not None for each in asked)

    @property
    def judging(self) -> bool:
        return bool(self.reason or self.answers or self.confused)

    @property
    def drains(self) -> bool:
        """Whether an image leaves the view once it is answered."""
        return bool(self.reason) or self.state == Image.State.OPEN

    def count_withheld_tests(self, project: Project) -> WithheldTests | None:
        """Return the test images that a list by prediction leaves out, if there are any."""
        if not (self.reason == PREDICTION or self.suggestion):
            return None
        # The suggested class isn't part of the filter, since the count would give it away.
        only = BlindFilter(self.source, self.since, self.before)
        count = only.find_images(project).count()
        return WithheldTests(count, only.build_labelling_url(project)) if count else None

    def looking(self, viewer: Viewer) -> Viewer:
        """The person as these filters have them look. Some filters are for reviewers alone."""
        return viewer.judge() if self.judging else viewer


def read_filters(parameters: Mapping[str, Any], finder: ClassFinder) -> Filters:
    given = validated(FilterSerializer, {key: text for key, text in parameters.items() if text})
    for field in ("label", "suggestion", "confused", "rival"):
        if field in given:
            given[field] = finder.final(finder.find(given[field]))
    if ("confused" in given) != ("rival" in given):
        raise RefusedError(_("Give both “confused” and “rival”, or neither."))
    key = given.pop("sort", None) or _usual_sort(given)
    if key == "urgent" and given.get("reason", PREDICTION) == PREDICTION:
        key = _usual_sort(given)
    if key not in SORTS:
        raise RefusedError(_("Sort by one of: %(keys)s.") % {"keys": ", ".join(SORTS)})
    return Filters(sort=SORTS[key], **given)


def read_review_filters(parameters: Mapping[str, Any], finder: ClassFinder) -> Filters:
    """As `read_filters`, with the whole review queue unless a reason is given."""
    given = dict(parameters.items())
    return read_filters(given | {"reason": given.get("reason") or ANY}, finder)


def _usual_sort(given: dict[str, Any]) -> str:
    if "like" in given:
        return "similar"
    if "reason" in given:
        return "newest" if given["reason"] == PREDICTION else "urgent"
    return "surest" if "suggestion" in given else "oldest"


def matching(viewer: Viewer, filters: Filters) -> QuerySet[Image]:
    lookups = {
        "verdict__label": filters.label,
        "verdict__basis": filters.basis,
        "suggestion__label": filters.suggestion,
        "suggestion__confidence__gte": filters.min_confidence,
        "suggestion__confidence__lte": filters.max_confidence,
        "suggestion__unfamiliar": filters.unfamiliar,
        "state": filters.state,
        "side": filters.split,
        "source__name": filters.source,
        "time__gte": filters.since,
        "time__lt": filters.before,
        "path__icontains": filters.name,
    }
    given = {key: value for key, value in lookups.items() if value not in (None, "")}
    conditions = [*_on_answers(viewer, filters), *_on_fairness(viewer, filters)]
    if filters.since or filters.before:
        conditions.append(Q(captured_at__isnull=False))
    if filters.without:
        conditions.append(~Q(pk__in=filters.without.split(",")))
    if filters.reason == PREDICTION:
        conditions.append(Q(state=Image.State.OPEN, suggestion__isnull=False))
    elif filters.reason:
        conditions.append(Q(Exists(flags_for(filters).filter(image=OuterRef("pk")))))
    for candidates in _narrowing(viewer, filters):
        if len(few := list(candidates[: FEW + 1])) <= FEW:
            return Image.objects.filter(*conditions, pk__in=set(few), **given)
    return viewer.project.images.filter(*conditions, **given)


def _narrowing(viewer: Viewer, filters: Filters) -> Iterator[QuerySet[Any, int]]:
    """For each filter that may match next to nothing, the project's images that it lets by.

    A page is found by going through the images in order, which would then go through them all.
    """
    project = viewer.project
    for field in ("label", "basis"):
        if value := getattr(filters, field):
            yield project.verdicts.filter(**{field: value}).values_list("image", flat=True)
    if filters.unfamiliar:
        yield project.suggestions.filter(unfamiliar=True).values_list("image", flat=True)
    if filters.answers or filters.annotator:
        yield _answers(viewer, filters).filter(project=project).values_list("image", flat=True)
    if filters.name:
        yield project.images.filter(path__icontains=filters.name).values_list("pk", flat=True)


def _answers(viewer: Viewer, filters: Filters) -> AnnotationQuerySet:
    answers = Annotation.objects.standing()
    if filters.annotator:
        answers = answers.filter(user__username=filters.annotator)
    if filters.answers:
        return SELECTIONS[filters.answers].of(answers, ClassFinder(viewer.project))
    return answers.filter(origin__in=LABELLING)


def _on_answers(viewer: Viewer, filters: Filters) -> Iterator[Q]:
    if filters.answers or filters.annotator:
        yield Q(Exists(_answers(viewer, filters).filter(image=OuterRef("pk"))))
    if filters.confused and filters.rival:
        yield confused(filters.confused, filters.rival, ClassFinder(viewer.project))


def _on_fairness(viewer: Viewer, filters: Filters) -> Iterator[Q]:
    """Being listed mustn't tell what a card would hide."""
    of_others = filters.annotator not in ("", viewer.user.username)
    if filters.label or filters.basis or of_others or filters.state == Image.State.LABELLED:
        yield viewer.sees_labels()
    if filters.gives_hints:
        yield viewer.sees_hints()
    if filters.split != Side.TEST:
        yield ~Q(side=Side.TEST, state=Image.State.OPEN)
    if filters.reason:
        yield ~Q(Exists(in_review().exclude(holder=viewer.user)))
    if filters.suggestion and filters.state == Image.State.OPEN:
        # This is a page to confirm, so it leaves out what others are working on.
        slots = Slot.objects.filter(free_slot() | Q(holder=viewer.user), image=OuterRef("pk"))
        yield Q(Exists(slots))
