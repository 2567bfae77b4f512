"""Where the sun and the moon are, for very many times at once.

astral gives their places among the stars, which change slowly. Turning the Earth under them is
done here, since asking astral for each minute of a year would take seconds.
"""

import math
from functools import lru_cache

import numpy as np
from astral import moon, sun

from labeling.stations.changes import DAY
from labeling.stations.frames import Floats

# Noon on 1 January 2000, in days since 1970.
J2000 = 10957.5
# Greenwich sidereal time then, and its advance in a day (Meeus, Astronomical Algorithms, 12.4).
SIDEREAL_DEGREES, SIDEREAL_RATE = 280.46061837, 360.98564736629
# The moon is near enough to look this much lower than it would from the Earth's centre.
PARALLAX_DEGREES = 0.95


@lru_cache(maxsize=8192)
def _places(day: int) -> tuple[float, float, float, float]:
    """Right ascension and declination at its midnight, in radians: the sun's, then the moon's."""
    century, lunar = (day - J2000) / 36525, moon.moon_position(day - J2000)
    solar = map(math.radians, (sun.sun_rt_ascension(century), sun.sun_declination(century)))
    return next(solar), next(solar), lunar.right_ascension, lunar.declination


def _place(times: Floats, body: int) -> tuple[Floats, Floats]:
    days = np.arange(int(times[0] // DAY), int(times[-1] // DAY) + 2)
    ascension, declination = np.array(
        [_places(day)[2 * body : 2 * body + 2] for day in days.tolist()]
    ).T
    return np.interp(times, days * DAY, np.unwrap(ascension)), np.interp(
        times, days * DAY, declination
    )


def _elevation(times: Floats, latitude: float, longitude: float, body: int) -> Floats:
    ascension, declination = _place(times, body)
    hour = (
        np.radians(SIDEREAL_DEGREES + SIDEREAL_RATE * (times / DAY - J2000) + longitude) - ascension
    )
    north = math.radians(latitude)
    height = math.sin(north) * np.sin(declination) + math.cos(north) * np.cos(declination) * np.cos(
        hour
    )
    return np.asarray(np.degrees(np.arcsin(height.clip(-1, 1))))


def sun_elevation(times: Floats, latitude: float, longitude: float) -> Floats:
    """Of its centre, in degrees, without refraction. `times` are seconds since 1970, in order."""
    return _elevation(times, latitude, longitude, 0)


def moon_elevation(times: Floats, latitude: float, longitude: float) -> Floats:
    return _elevation(times, latitude, longitude, 1) - PARALLAX_DEGREES


def moon_lit(times: Floats) -> Floats:
    """The share of its disc that is lit."""
    (solar, up), (lunar, high) = _place(times, 0), _place(times, 1)
    apart = np.sin(up) * np.sin(high) + np.cos(up) * np.cos(high) * np.cos(solar - lunar)
    return np.asarray((1 - apart) / 2)
