"""Drawing one radar sweep from above, north up, on the one colour scale."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

Floats = NDArray[np.floating]
SIDE = 720
MAX_RANGE_METRES = 250_000
# Each colour starts at its dBZ. From 5 dBZ on they are those of the US National Weather Service.
SCALE = {
    -10: "#303030",
    0: "#606060",
    5: "#04e9e7",
    10: "#019ff4",
    15: "#0300f4",
    20: "#02fd02",
    25: "#01c501",
    30: "#008e00",
    35: "#fdf802",
    40: "#e5bc00",
    45: "#fd9500",
    50: "#fd0000",
    55: "#d40000",
    60: "#bc0000",
    65: "#f800fd",
    70: "#9854c6",
    75: "#fdfdfd",
}
NO_ECHO = min(SCALE) - 5
# Rays that lie further apart are blended, since each alone would look like a spoke.
BLEND_BEYOND_DEGREES = 2
# A gap of more than this many rays is a missing sector, and stays empty.
GAP_RAYS = 2.5


def draw(dbz: Floats, azimuths: Floats, ranges: Floats) -> bytes:
    """A PNG. `dbz` has a row for each azimuth, in degrees, and a column for each range."""
    half_gate = float(np.median(np.diff(ranges))) / 2
    across = ((np.arange(SIDE) + 0.5) * 2 / SIDE - 1) * min(ranges[-1], MAX_RANGE_METRES)
    east, north = across[None, :], -across[:, None]
    distance, bearing = np.hypot(east, north), np.degrees(np.arctan2(east, north)) % 360
    gate = np.searchsorted((ranges[1:] + ranges[:-1]) / 2, distance)
    angles, rows = np.unique(azimuths % 360, return_index=True)
    values = np.nan_to_num(dbz, nan=NO_ECHO).clip(NO_ECHO, max(SCALE))
    # The last ray also comes before the first, and the first after the last.
    angles = np.concatenate([angles[-1:] - 360, angles, angles[:1] + 360])
    rows = np.concatenate([rows[-1:], rows, rows[:1]])
    after = np.searchsorted(angles, bearing, side="right").clip(1, len(angles) - 1)
    gap, spacing = angles[after] - angles[after - 1], float(np.median(np.diff(angles)))
    share = (bearing - angles[after - 1]) / gap
    missing = gap > GAP_RAYS * spacing
    weight = np.where(missing | (spacing <= BLEND_BEYOND_DEGREES), share.round(), share)
    shown = (1 - weight) * values[rows[after - 1], gate] + weight * values[rows[after], gate]
    unseen = missing & (np.minimum(share, 1 - share) * gap > spacing / 2)
    shown[unseen | (distance > across[-1]) | (distance < ranges[0] - half_gate)] = NO_ECHO
    picture = Image.fromarray(np.digitize(shown, list(SCALE)).astype(np.uint8))
    colours = ("black", *SCALE.values())
    picture.putpalette([level for colour in colours for level in ImageColor.getrgb(colour)])
    out = io.BytesIO()
    picture.save(out, "PNG")
    return out.getvalue()
