"""All that a person may know of one image: its facts, its history, and the frames beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

from labeling.browse.cards import Card, card_or_404, cards
from labeling.browse.sorts import beyond
from labeling.models import Annotation, Image
from labeling.visibility import Viewer

Origin = Annotation.Origin


@dataclass(frozen=True)
class Details:
    card: Card
    image: Image
    other_paths: list[str]
    history: list[Annotation]
    before: Card | None
    after: Card | None


def details_of(viewer: Viewer, image_id: int) -> Details:
    card = card_or_404(viewer, image_id)
    image = Image.objects.get(pk=image_id)
    return Details(
        card=card,
        image=image,
        other_paths=list(image.other_paths.values_list("path", flat=True)),
        history=histories(viewer, [card])[card.id],
        before=_neighbour(viewer, image, card, "-"),
        after=_neighbour(viewer, image, card, ""),
    )


def histories(viewer: Viewer, images: Sequence[Card]) -> dict[int, list[Annotation]]:
    """Who said what of each image, oldest first, as far as this person may know."""
    related = ("user", "label", "shown_label", "undo__user", "withdrawal__by")
    rows = Annotation.objects.filter(image__in=[card.id for card in images]).select_related(
        *related
    )
    hidden = {card.id for card in images if card.hidden}
    # Another tool's prediction is a hint like any other.
    blind_ids = {card.id for card in images if card.blind and card.state not in Image.SETTLED}
    found: dict[int, list[Annotation]] = {card.id: [] for card in images}
    for each in rows.order_by("pk"):
        own = each.user_id == viewer.user.pk
        if not viewer.reviews and each.origin in (Origin.CHECK, Origin.PRACTICE) and not own:
            continue
        if each.origin == Origin.PREDICTION and each.image_id in blind_ids:
            continue
        if each.image_id in hidden:
            answered = any(mine.origin == Origin.PERSON for mine in found[each.image_id])
            if not own and not (each.kind == Annotation.Kind.RETURN and answered):
                continue
            if each.origin == Origin.CHECK:
                each.origin = Origin.PERSON
        found[each.image_id].append(each)
    return found


def _neighbour(viewer: Viewer, image: Image, card: Card, sign: str) -> Card | None:
    """The same source's frame just before or after. An image with no time has none."""
    if image.captured_at is None:
        return None
    frames = viewer.project.images.filter(
        beyond("time", sign, (image.time, image.pk)),
        source=image.source_id,
        captured_at__isnull=False,
    )
    nearest = frames.order_by(f"{sign}time", f"{sign}id").values_list("pk", flat=True)[:1]
    for neighbour in cards(viewer, list(nearest)):
        return neighbour.without_answers() if card.blind else neighbour
    return None
