"""The images that were captured last or, where that isn't known, uploaded last."""

from django.db.models import Exists, OuterRef

from inference.strategies.survey import Situation
from labeling.models import Image, Slot
from labeling.queue import slots
from labeling.queue.slots import Choice

# Choosing costs little here, so there are enough for a whole grid page and more.
CHOSEN = 200


def choose(situation: Situation) -> list[Choice]:
    waiting = Slot.objects.filter(slots.ORDERABLE, image=OuterRef("pk"), first=True)
    images = situation.project.images.filter(Exists(waiting), state=Image.State.OPEN)
    newest = images.exclude(pk__in=situation.leased).order_by("-time", "-pk")
    return [Choice(pk, Slot.Reason.NEWEST) for pk in newest.values_list("pk", flat=True)[:CHOSEN]]
