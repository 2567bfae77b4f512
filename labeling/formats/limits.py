"""How large one file may be."""

from labeling.formats.errors import TooManyPixelsError

MAX_PIXELS = 256_000_000
# A process decodes at most this many pixels at a time. A larger picture is decoded alone, and is
# shrunk to about SHRUNK_PIXELS unless its full size is needed.
LARGE_PIXELS = 50_000_000
SHRUNK_PIXELS = 16_000_000
# Archives and videos are read piece by piece, so this holds only for what is in them.
MAX_FILE_BYTES = 1024**3


def check_pixels(count: int) -> None:
    if count > MAX_PIXELS:
        raise TooManyPixelsError
