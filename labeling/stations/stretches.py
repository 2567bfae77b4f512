"""A stretch of a source's time: listing its frames, and labelling them all at once."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.exposures import record_exposures
from labeling.models import Annotation, LabelClass, Source
from labeling.queue.answers import Answer, record
from labeling.stations.frames import Frame, frames_of, timed

# A frame a second for a day, and what one transaction should label.
MOST_LISTED, MOST_LABELLED = 90_000, 5000


def frames_between(
    source: Source, since: datetime, until: datetime, most: int = MOST_LISTED
) -> list[Frame]:
    """Both ends are included."""
    frames = frames_of(timed(source).filter(time__range=(since, until))[: most + 1])
    if len(frames) > most:
        raise RefusedError(
            _("That stretch has more than %(n)s frames. Choose a shorter one.") % {"n": f"{most:,}"}
        )
    return frames


@transaction.atomic
def label_stretch(
    *,
    source: Source,
    reviewer: User,
    since: datetime,
    until: datetime,
    label: LabelClass | None,
    client_id: str,
) -> list[int]:
    """Label the frames as a reviewer's decision, which is never blind. No label means unusable."""
    source.project.lock()
    finder = ClassFinder(source.project)
    answers = [
        Answer(
            each.id,
            label,
            Annotation.Kind.LABEL if label else Annotation.Kind.UNUSABLE,
            client_id=client_id,
            origin=Annotation.Origin.REVIEW,
            bulk=True,
            unblinded_by=Annotation.Unblinding.RANGE,
            shown_label=finder.with_id(each.label) if each.label else None,
        )
        for each in frames_between(source, since, until, MOST_LABELLED)
    ]
    if not answers:
        raise RefusedError(_("That stretch has no frames."))
    # The timeline shows the model's classes, so scores keep to any blind label that this replaces.
    blind = source.project.verdicts.filter(
        image__in=[each.image_id for each in answers], blind=True
    )
    record_exposures(source.project, reviewer, list(blind.values_list("image", flat=True)))
    record(project=source.project, user=reviewer, answers=answers)
    return [each.image_id for each in answers]
