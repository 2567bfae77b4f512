"""Keeping one frame of a source for each so many minutes of the clock."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.formats import pictures
from labeling.ingest.arrivals import Arrival, Outcome, Status
from labeling.ingest.capture_time import Clock
from labeling.ingest.reasons import FAULTS
from labeling.ingest.unpacking import Piece

UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def seconds_in(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,6}) ?(s|min|m|h|d)", text.strip().lower())
    if not match or not int(match[1]):
        message = _("“%(text)s” is no length of time. Give one such as 30s, 10m, 1h or 1d.")
        raise RefusedError(message % {"text": text})
    return int(match[1]) * UNITS[match[2]]


class Thinner:
    """The first frame of each stretch stays. So does one whose time can't be known."""

    def __init__(self, every: int, clock: Clock, kept: Iterable[datetime] = ()) -> None:
        self._every, self._clock = every, clock
        self._taken = {self._stretch(time) for time in kept}

    def sift(self, piece: Piece) -> Piece:
        if isinstance(piece, Outcome) or self.keeps(self._time_of(piece)):
            return piece
        return Outcome(piece.path, Status.THINNED)

    def keeps(self, time: datetime | None) -> bool:
        if time is None:
            return True
        before = len(self._taken)
        self._taken.add(self._stretch(time))
        return len(self._taken) > before

    def _stretch(self, time: datetime) -> int:
        return int(time.timestamp() // self._every)

    def _time_of(self, arrival: Arrival) -> datetime | None:
        if time := arrival.taken or self._clock.of_picture(arrival.path):
            return time
        with suppress(*FAULTS), arrival.open() as file:
            return self._clock.of_picture(arrival.path, pictures.stamp_of(file))
        return None
