"""The grid: a page of images to look through, or to label together."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from labeling.browse.filters import REASONS, read_filters
from labeling.browse.pages import page_of
from labeling.browse.sorts import SORTS
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.models import Image, Project, Role, Side, Verdict
from labeling.quality.selections import SELECTIONS
from labeling.views.access import SignedInRequest, role_required

# Filters that stay folded away until one of them is in use.
FOLDED = (
    "min_confidence",
    "max_confidence",
    "unfamiliar",
    "split",
    "annotator",
    "source",
    "since",
    "before",
    "basis",
    "answers",
)
# Sorts that are offered only with another parameter.
NEEDS = {"similar": "like", "urgent": "reason"}


@role_required(Role.ANNOTATOR)
def grid(request: SignedInRequest, project: Project) -> HttpResponse:
    finder, asked = ClassFinder(project), request.GET.dict()
    people = {*project.memberships.values_list("user__username", flat=True), request.user.username}
    context: dict[str, Any] = {
        "asked": asked,
        "unfolded": any(asked.get(name) for name in FOLDED),
        "classes": finder.in_use(),
        "labels": finder.classes,
        "states": Image.State.choices,
        "splits": Side.choices,
        "sorts": [sort for key, sort in SORTS.items() if key not in NEEDS or asked.get(NEEDS[key])],
        "bases": Verdict.Basis.choices,
        "reasons": REASONS,
        "selections": SELECTIONS,
        "people": sorted(people | {asked.get("annotator", "")} - {""}),
        "sources": project.sources.values_list("name", flat=True),
    }
    try:
        filters = context["filters"] = read_filters(asked, finder)
        context["page"] = page_of(request.viewer, filters, finder)
        context["withheld"] = filters.count_withheld_tests(project)
    except RefusedError as error:
        return render(request, "labeling/grid.html", context | {"error": error}, status=400)
    return render(request, "labeling/grid.html", context)
