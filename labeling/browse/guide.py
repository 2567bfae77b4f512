"""The guide beside the image: each class, with the examples that reviewers pinned."""

from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from labeling.browse.cards import Card, cards
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.models import Image, LabelClass, Pin, Project, Verdict
from labeling.queue.answers import find_images
from labeling.visibility import Viewer

MAX_EXAMPLES = 12


@dataclass(frozen=True)
class Entry:
    label: LabelClass
    examples: list[Card]


def guide_for(viewer: Viewer) -> list[Entry]:
    finder = ClassFinder(viewer.project)
    pinned = cards(viewer, list(viewer.project.pins.values_list("image", flat=True)), finder)
    return [
        Entry(label, [card for card in pinned if card.label == label]) for label in finder.in_use()
    ]


@transaction.atomic
def set_pinned(*, project: Project, image_id: int, pinned: bool) -> None:
    project.lock()
    image = find_images(project, [image_id])[image_id]
    if not pinned:
        project.pins.filter(image=image).delete()
        return
    if image.state != Image.State.LABELLED or image.verdict.basis == Verdict.Basis.AUTO:
        raise RefusedError(_("Only an image whose label people have settled can be an example."))
    others = project.pins.filter(image__verdict__label=image.verdict.label_id).exclude(image=image)
    if others.count() >= MAX_EXAMPLES:
        message = _("A class has at most %(n)s examples. Unpin one first.")
        raise RefusedError(message % {"n": MAX_EXAMPLES})
    Pin.objects.get_or_create(project=project, image=image)
