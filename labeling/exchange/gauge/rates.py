"""The rain rate around any time, from the time between the bucket's tips."""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from labeling.exchange.gauge.logs import Log
from labeling.exchange.gauge.meanings import Floats

Flags = NDArray[np.bool_]
HOUR = 3600
# Tips further apart than this belong to different showers. With 0.2 mm a tip, that is 0.4 mm/h.
SHOWER_SECONDS = 1800
# The bucket may take an hour to fill in a drizzle, so a frame is dry only this far from any tip.
DRY_SECONDS = HOUR
# The wider rate is taken over at least twice this, and a shower must have lasted that once.
AROUND_SECONDS = 150
# Lines further apart than this say whether it was dry, but not how hard it rained.
COARSEST_SECONDS = 900
# A pause this many times as long as the one beside it may have been dry.
UNSTEADY = 4
# How far a tipping bucket's rate may be off.
TOLERANCE = 0.15


class Weather(IntEnum):
    RAIN = auto()
    DRY = auto()
    # The rest are reasons not to know.
    OUTSIDE = auto()
    GAP = auto()
    COARSE = auto()
    EDGE = auto()


@dataclass(frozen=True)
class Rates:
    weather: NDArray[np.int64]
    # In mm/h: between the tips on either side, and the least and the most that it may have been.
    rate: Floats
    low: Floats
    high: Floats


class Spans:
    """Stretches of time, in order."""

    def __init__(self, starts: Floats, ends: Floats) -> None:
        self.starts, self.ends = starts, ends

    def touch(self, since: Floats, until: Floats) -> Flags:
        return np.searchsorted(self.starts, until) > np.searchsorted(self.ends, since)


class Rain:
    def __init__(self, log: Log, offset: float = 0) -> None:
        """`offset` is the seconds to add to the logger's clock."""
        ends = log.times + offset
        before = np.concatenate([ends[:1], ends[:-1]])
        starts = np.where(log.events & ~np.isnan(log.amounts), ends, before)
        self.first, self.last = float(ends[0]), float(ends[-1])
        self._ends, self._sums = ends, np.concatenate([[0], np.nancumsum(log.amounts)])
        wet, unknown = log.amounts > 0, np.isnan(log.amounts)
        coarse = wet & (ends - starts > COARSEST_SECONDS)
        self.gaps, self.wet, self.coarse = (
            Spans(starts[x], ends[x]) for x in (unknown, wet, coarse)
        )
        if log.events:
            self.tips, tip = np.unique(ends[wet], return_inverse=True)
            self.fallen = np.bincount(tip, log.amounts[wet]).cumsum()
            self.slack = np.zeros(len(self.tips))
            return
        # Each line's rain is spread over its interval, and a tip is put wherever a bucket fills.
        amounts, lengths = log.amounts[wet], (ends - starts)[wet]
        sums = amounts.cumsum()
        self.fallen = np.arange(log.bucket / 2, sums.max(initial=0), log.bucket)
        line = np.searchsorted(sums, self.fallen)
        self.tips = ends[wet][line] - (sums[line] - self.fallen) / amounts[line] * lengths[line]
        self.slack = lengths[line] * np.minimum(log.bucket / amounts[line], 1) / 2

    def at(self, times: Floats) -> Rates:
        weather = np.full(len(times), Weather.EDGE)
        rate, low, high = np.zeros((3, len(times)))
        if len(self.tips) > 2:
            rate, low, high, steady = self._between_tips(times)
            weather[steady] = Weather.RAIN
        since, until = times - DRY_SECONDS, times + DRY_SECONDS
        far = ~self.wet.touch(since, until)
        unseen = self.gaps.touch(since, until) | (since < self.first) | (until > self.last)
        weather[far] = np.where(unseen[far], Weather.GAP, Weather.DRY)
        weather[self.coarse.touch(times, times)] = Weather.COARSE
        weather[self.gaps.touch(times, times)] = Weather.GAP
        weather[(times < self.first) | (times > self.last)] = Weather.OUTSIDE
        return Rates(weather, rate, low, high)

    def pauses(self) -> tuple[Floats, Flags]:
        """From each tip to the next: the rate, and whether it rained all the while."""
        before, after = self.tips[:-1], self.tips[1:]
        seen = ~self.gaps.touch(before, after)
        rates = np.diff(self.fallen) * HOUR / np.maximum(after - before, 0.1)
        return rates, seen & (after - before <= SHOWER_SECONDS)

    def mean_rates(self, edges: Floats) -> Floats:
        """In mm/h, between each edge and the next. NaN where the log says nothing."""
        means = np.zeros(len(edges) - 1)
        if len(self.tips) > 1:
            rates, raining = self.pauses()
            fallen = np.concatenate([[0], (rates * raining * np.diff(self.tips)).cumsum()])
            means = np.diff(np.interp(edges, self.tips, fallen)) / np.diff(edges)
        since, until = edges[:-1] + 0.001, edges[1:]
        means[self.gaps.touch(since, until) | (until <= self.first) | (since > self.last)] = np.nan
        return means

    def amounts(self, edges: Floats) -> Floats:
        """The mm that the log has up to each edge, since the one before."""
        return np.diff(self._sums[np.searchsorted(self._ends, edges, side="right")])

    def _between_tips(self, times: Floats) -> tuple[Floats, Floats, Floats, Flags]:
        rates, raining = self.pauses()
        last = len(rates) - 1
        pause = (np.searchsorted(self.tips, times) - 1).clip(0, last)
        within = raining[pause] & (self.tips[0] < times) & (times <= self.tips[-1])
        # The tips that the wider rate runs between. It stays within the shower.
        shower = np.concatenate([[0], (~raining).cumsum()])
        opens = np.searchsorted(shower, shower[pause])
        closes = np.searchsorted(shower, shower[pause], side="right") - 1
        earlier = np.searchsorted(self.tips, times - AROUND_SECONDS) - 1
        start = np.minimum(earlier, pause - 1).clip(opens)
        end = np.maximum(np.searchsorted(self.tips, times + AROUND_SECONDS), pause + 2)
        end = np.minimum(end, closes)
        fallen, seconds = self.fallen[end] - self.fallen[start], self.tips[end] - self.tips[start]
        slack = np.hypot(self.slack[start], self.slack[end])
        own = np.where(within, rates[pause], 0)
        low = np.minimum(own, fallen * HOUR / np.maximum(seconds + slack, 1))
        high = np.maximum(own, fallen * HOUR / np.maximum(seconds - slack, 1))
        beside = np.maximum(*((rates * raining)[(pause + n).clip(0, last)] for n in (-1, 1)))
        steady = (end - start > 1) & (seconds >= AROUND_SECONDS) & (beside <= UNSTEADY * own)
        return own, low * (1 - TOLERANCE), high * (1 + TOLERANCE), within & steady
