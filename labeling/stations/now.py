"""What a source sees at this moment. An old answer is worse than none."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from labeling import files
from labeling.classes import ClassFinder
from labeling.exposures import record_exposures
from labeling.models import LabelClass, Source
from labeling.stations.frames import By, Frame, by_volume, last_frames, spans_of, timed
from labeling.visibility import Viewer

UNKNOWN = "unknown"
# A camera's clock may be this far ahead of the server's.
AHEAD = timedelta(minutes=5)
# Unless the source says otherwise, a frame is stale once so many more are overdue.
OVERDUE = 3
# So many frames show how often they come.
PACE_FRAMES = 16
LEAST_STALE, USUAL_STALE, MOST_STALE = (timedelta(minutes=n) for n in (5, 15, 180))


class Doubt(models.TextChoices):
    NO_FRAMES = "no-frames", _("No frame with a known time has arrived.")
    STALE = "stale", _("The latest frame is too old.")
    CLOCK = (
        "clock",
        _(
            "The frame’s time lies after its arrival. Check the camera’s clock and the source’s "
            "zone."
        ),
    )
    PENDING = "pending", _("No model has classified the frame yet.")
    UNSURE = "unsure", _("The model is unsure.")
    UNFAMILIAR = "unfamiliar", _("The frame is unlike any labelled image.")
    UNUSABLE = "unusable", _("The frame was marked unusable.")


@dataclass(frozen=True)
class Now:
    source: Source
    frame: Frame | None
    age: timedelta | None
    # Exactly one of these two is set.
    label: LabelClass | None
    doubt: Doubt | None

    @property
    def key(self) -> str:
        return self.label.key if self.label else UNKNOWN

    @property
    def age_seconds(self) -> float | None:
        return None if self.age is None else round(self.age.total_seconds(), 1)

    @property
    def confidence(self) -> float | None:
        return self.frame.confidence if self.label and self.frame else None

    @property
    def basis(self) -> str | None:
        if not (self.label and self.frame):
            return None
        return self.frame.basis if self.frame.by == By.VERDICT else "model"

    @property
    def url(self) -> str | None:
        return self._address(files.Rendition.VIEW)

    @property
    def thumbnail(self) -> str | None:
        return self._address(files.Rendition.THUMBNAIL)

    def _address(self, rendition: files.Rendition) -> str | None:
        frame = self.frame
        return files.url(self.source.project, frame.id, frame.sha256, rendition) if frame else None


def latest(source: Source, count: int) -> list[Frame]:
    """In order. One with a time far ahead mustn't hide all that come after it."""
    sweeps = count * (len(source.elevations) or 1)
    return by_volume(source, last_frames(source, timezone.now() + AHEAD, sweeps))


def is_misdated(frame: Frame) -> bool:
    return frame.time > frame.added_at + AHEAD


def overdue_after(frames: list[Frame]) -> timedelta | None:
    """The usual pause is the one in which most time passes, and so not one inside a burst."""
    lengths, gaps = spans_of(frames)
    if len(pauses := np.sort(lengths[~gaps])) < 2:
        return None
    return OVERDUE * timedelta(seconds=pauses[np.searchsorted(pauses.cumsum(), pauses.sum() / 2)])


def stale_after(source: Source, frames: list[Frame]) -> timedelta:
    if source.stale_minutes:
        return timedelta(minutes=source.stale_minutes)
    return min(max(overdue_after(frames) or USUAL_STALE, LEAST_STALE), MOST_STALE)


def get_current_states(viewer: Viewer, sources: Sequence[Source], finder: ClassFinder) -> list[Now]:
    """Return each source's state for showing to `viewer`, and record the predictions shown."""
    states = [now_of(source, finder) for source in sources]
    shown = [each.frame for each in states if each.label and each.frame]
    record_exposures(viewer.project, viewer.user, [e.id for e in shown if e.is_test_prediction])
    return states


def now_of(source: Source, finder: ClassFinder) -> Now:
    if not (frames := latest(source, PACE_FRAMES)):
        return Now(
            source, None, None, None, Doubt.CLOCK if timed(source).exists() else Doubt.NO_FRAMES
        )
    frame = frames[-1]
    age = max(timezone.now() - frame.time, timedelta())
    doubts = {
        Doubt.CLOCK: is_misdated(frame),
        Doubt.STALE: age > stale_after(source, frames),
        Doubt.PENDING: frame.by == By.NOBODY,
        Doubt.UNUSABLE: frame.by == By.UNUSABLE,
        Doubt.UNFAMILIAR: frame.by == By.GUESS,
        Doubt.UNSURE: not frame.is_sure(source),
    }
    doubt = next((each for each, holds in doubts.items() if holds), None)
    return Now(
        source, frame, age, None if doubt else finder.final(finder.with_id(frame.label)), doubt
    )
