"""Taking in a live source's frames, and the token with which a camera sends them."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from django.utils import timezone

from labeling.digests import digest
from labeling.ingest.arrivals import Arrival, Outcome
from labeling.ingest.pipeline import ingest
from labeling.ingest.sources import clock_of
from labeling.jobs import revisions
from labeling.models import Source

COPIED_WITHIN = timedelta(minutes=1)


def receive(source: Source, arrivals: Iterable[Arrival]) -> list[Outcome]:
    dated = (_unless_repeated(source, each) for each in arrivals)
    outcomes = list(
        ingest(project=source.project, arrivals=dated, source=source, zone=clock_of(source).zone)
    )
    if any(each.image_id for each in outcomes):
        revisions.announce_alone(source.project, revisions.FRAMES)
    return outcomes


def receive_sent(
    source: Source, arrivals: list[Arrival], captured_at: datetime | None
) -> list[Outcome]:
    """A frame with no time of its own was taken now."""
    return receive(source, (replace(e, taken=captured_at, near=timezone.now()) for e in arrivals))


def is_numbered(path: str) -> bool:
    """If not, it is a name that a camera reuses, such as latest.jpg."""
    return any(each.isdigit() for each in PurePosixPath(path).stem)


def _unless_repeated(source: Source, arrival: Arrival) -> Arrival:
    """Known bytes with no time are a retry, a copy or a frozen camera, and so no fresh frame."""
    try:
        with arrival.open() as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    except OSError:
        # Ingest names the cause.
        return arrival
    twins = source.project.images.filter(sha256=sha256, source=source, captured_at__isnull=False)
    twin = twins.order_by("captured_at").values_list("time", "path").last()
    if not (twin and arrival.near):
        return arrival
    time, path = twin
    # The camera's dated copy of the frame that it has just shown as its latest.
    copied = (
        is_numbered(arrival.path) > is_numbered(path) and abs(arrival.near - time) < COPIED_WITHIN
    )
    return replace(arrival, near=time, taken=arrival.taken or (time if copied else None))


def new_secret() -> tuple[str, str]:
    """A token, and what is stored of it."""
    token = f"cam_{secrets.token_urlsafe(32)}"
    return token, digest(token)


def source_with(token: str) -> Source | None:
    living = Source.objects.filter(project__deleted=False).select_related("project")
    return living.filter(token_digest=digest(token)).first()
