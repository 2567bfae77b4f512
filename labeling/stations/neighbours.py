"""Sending to review a frame whose class differs from those just before and after it."""

from labeling.models import Flag, Project, Side, Source, Verdict
from labeling.review.flags import priority
from labeling.stations.frames import By, Frame, spans_of

REASON = Flag.Reason.NEIGHBOURS


def contradicting(source: Source, frames: list[Frame]) -> list[Frame]:
    """The two neighbours agree, and no gap lies between."""
    if len(source.elevations) > 1:
        return []
    gaps, found = spans_of(frames)[1], []
    for place in range(1, len(frames) - 1):
        before, frame, after = three = frames[place - 1 : place + 2]
        if (
            before.label != after.label
            or before.label == frame.label
            or gaps[place - 1 : place + 1].any()
        ):
            continue
        # No model's opinion sends a test image to review.
        fair = frame.side != Side.TEST or all(each.by == By.VERDICT for each in three)
        if (
            fair
            and frame.basis != Verdict.Basis.REVIEWED
            and all(each.is_sure(source) for each in three)
        ):
            found.append(frame)
    return found


def flag(project: Project, frames: list[Frame], odd: list[Frame]) -> None:
    """Of these frames, flag the odd ones and no others. Call it under the project's lock."""
    ids = {each.id for each in frames}
    flags = Flag.objects.filter(reason=REASON, image__in=ids)
    wanted = {each.id: each for each in odd if each.id in ids}
    flags.exclude(image__in=wanted).delete()
    Flag.objects.bulk_create(
        (
            Flag(
                project=project,
                image_id=pk,
                reason=REASON,
                priority=priority(REASON, each.confidence),
            )
            for pk, each in wanted.items()
        ),
        ignore_conflicts=True,
    )
