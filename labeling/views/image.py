"""One image's own page, and pinning and deleting images."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from labeling.api.cards import card_data
from labeling.api.queue import ImageIdsSerializer
from labeling.browse.cards import cards
from labeling.browse.details import details_of
from labeling.browse.guide import set_pinned
from labeling.deletion import delete_images, what_goes
from labeling.fields import validated
from labeling.models import Image, Project, Role
from labeling.queue.undo import last_action_on
from labeling.views.access import SignedInRequest, role_required
from labeling.views.forms import refusal_as_message

PREVIEWS = 24


@role_required(Role.ANNOTATOR)
def image(request: SignedInRequest, project: Project, image_id: int) -> HttpResponse:
    details = details_of(request.viewer, image_id)
    context = {
        "details": details,
        "card": details.card,
        "card_data": card_data(details.card) | {"path": details.card.title},
        "reviewing": request.viewer.reviews
        and details.card.state not in (Image.State.OPEN, Image.State.SKIPPED),
        "state": Image.State(details.card.state).label,
        "undoable": last_action_on(viewer=request.viewer, image_id=image_id),
        "classes": project.classes.in_use(),
    }
    return render(request, "labeling/image.html", context)


@require_POST
@role_required(Role.REVIEWER)
def pin(request: SignedInRequest, project: Project, image_id: int) -> HttpResponse:
    with refusal_as_message(request):
        set_pinned(project=project, image_id=image_id, pinned="pin" in request.POST)
    return redirect("image", project.slug, image_id)


@require_POST
@role_required(Role.ADMIN)
def delete(request: SignedInRequest, project: Project) -> HttpResponse:
    """Asked once, it says what would go. Asked again with `confirm`, it deletes."""
    back = request.POST.get("back", "")
    back = back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else ""
    with refusal_as_message(request):
        ids = validated(ImageIdsSerializer, {"images": request.POST.getlist("images")})["images"]
        if "confirm" not in request.POST:
            context = {
                "ids": ids,
                "back": back,
                "loss": what_goes(project.images.filter(pk__in=ids)),
                "previews": cards(request.viewer, ids[:PREVIEWS]),
            }
            return render(request, "labeling/delete_images.html", context)
        loss = delete_images(project=project, image_ids=ids)
        messages.success(request, _("Images deleted: %(n)s.") % {"n": loss.images})
    return redirect(back) if back else redirect("grid", project.slug)
