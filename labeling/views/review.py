"""The page for reviewing one image at a time, and the page on which annotators hear back."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from labeling.api.review import OlderSerializer
from labeling.browse.cards import cards
from labeling.browse.filters import REASONS, read_review_filters
from labeling.browse.guide import guide_for
from labeling.classes import ClassFinder
from labeling.fields import validated
from labeling.models import Flag, Project, Role
from labeling.progress import flag_counts
from labeling.review import feedback
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message


@role_required(Role.REVIEWER)
def review(request: SignedInRequest, project: Project) -> HttpResponse:
    finder, counts = ClassFinder(project), flag_counts(project)
    with refusal_as_message(request):
        filters = read_review_filters(request.GET, finder)
        context = {
            "filters": filters,
            "withheld": filters.count_withheld_tests(project),
            "choices": [(key, title, counts.get(key)) for key, title in REASONS],
            "reasons": dict(Flag.Reason.choices),
            "guide": guide_for(request.viewer),
            "sources": project.sources.values_list("name", flat=True),
        }
        return render(request, "labeling/review.html", context)
    return redirect("review", project.slug)


@role_required(Role.ANNOTATOR)
def my_feedback(request: SignedInRequest, project: Project) -> HttpResponse:
    with refusal_as_message(request):
        rows = feedback.page_for(project, request.user, **validated(OlderSerializer, request.GET))
        feedback.mark_read(project, request.user, [row.pk for row in rows if not row.read])
        shown = {
            card.id: card for card in cards(request.viewer, [row.answer.image_id for row in rows])
        }
        context = {
            "rows": [(row, shown.get(row.answer.image_id)) for row in rows],
            "older": rows[-1].pk if len(rows) == feedback.PAGE else None,
        }
        return render(request, "labeling/feedback.html", context)
    return redirect("feedback", project.slug)
