"""Forgetting what was worked out from a source's frames, once its region has changed."""

from django.db import transaction

from inference import charge
from inference.apps import REFRAMED
from inference.models import Outfit, Unread, Vector
from labeling.jobs import revisions
from labeling.models import Project, Suggestion
from labeling.regions import Regions, as_json, regions_of
from labeling.stations import changes

# Rows to a transaction, which people's labels wait for.
CHUNK = 2000


def is_current(project: Project, regions: Regions) -> bool:
    """Whether these are the project's regions, and nothing of older ones is left."""
    return as_json(regions) == as_json(regions_of(project)) == Outfit.of(project).regions


def forget_outdated(project: Project) -> None:
    """The vectors are then missing, and so are made again."""
    while (now := as_json(regions_of(project))) != (then := Outfit.of(project).regions):
        changed = [pk for pk in now | then if now.get(pk) != then.get(pk)]
        charge.hand_over_if_reframed(project, list(map(int, changed)))
        # Should the region be put back half way, the rest must still go.
        Outfit.change(project, regions=then | dict.fromkeys(changed, "changing"))
        while _forget_some(project, list(map(int, changed))):
            pass
        with transaction.atomic():
            project.lock()
            Unread.objects.filter(project=project).delete()
            Outfit.change(project, regions=now, listed={}, framing=Outfit.of(project).framing + 1)
            for pk in changed:
                changes.note_source(int(pk))
            revisions.announce(project, REFRAMED)


@transaction.atomic
def _forget_some(project: Project, source_ids: list[int]) -> bool:
    project.lock()
    deleted = 0
    for rows in (Suggestion.objects, Vector.objects):
        some = rows.filter(image__source__in=source_ids).values_list("pk", flat=True)[:CHUNK]
        deleted += rows.filter(pk__in=list(some)).delete()[0]
    return bool(deleted)
