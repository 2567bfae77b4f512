"""Removing metadata from JPEG, PNG and WebP files without re-encoding their pixels.

Only the segments that affect rendering are kept, since EXIF, XMP, IPTC, comments, vendor segments
and data after the image can all hold a position.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator

from PIL import ExifTags, Image

from labeling.formats import png
from labeling.formats.errors import DamagedError

Parts = Iterator[bytes | memoryview]

# ITU-T T.81, table B.1: any marker but a stuffed zero, TEM, a restart marker or a fill byte.
JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
# JFIF, ICC profiles, Adobe's color transform, and frames, tables and scans.
JPEG_KEPT_SEGMENTS = re.compile(
    rb"\xff\xe0..JFIF|\xff\xe2..ICC_PROFILE|\xff\xee..Adobe|\xff[\xc0-\xdf]", re.DOTALL
)
PNG_KEPT_CHUNKS = {
    *(b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS"),
    *(b"cHRM", b"cICP", b"gAMA", b"iCCP", b"pHYs", b"sBIT", b"sRGB"),
}
WEBP_KEPT_CHUNKS = {b"VP8 ", b"VP8L", b"ALPH", b"ICCP"}
# RFC 9649, section 2.7: the bits of the VP8X chunk that announce EXIF and XMP.
WEBP_METADATA_FLAGS = 0x08 | 0x04


def strip_metadata(content: bytes, media_type: str) -> bytes:
    """Return the still image `content` without its metadata. A JPEG keeps its orientation."""
    try:
        return b"".join(FILTERS[media_type](content))
    except (OSError, ValueError, IndexError, struct.error, SyntaxError) as error:
        raise DamagedError(str(error)) from error


def read_jpeg_orientation(content: bytes) -> int:
    """Return the EXIF orientation, from 1 (upright) to 8."""
    with Image.open(io.BytesIO(content), formats=["JPEG"]) as stored:
        orientation = stored.getexif().get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _filter_jpeg(content: bytes) -> Parts:
    yield JPEG_START
    if (orientation := read_jpeg_orientation(content)) != 1:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        payload = exif.tobytes()
        yield b"\xff\xe1" + struct.pack(">H", len(payload) + 2) + payload
    marker = JPEG_MARKER.search(content, len(JPEG_START))
    while marker and marker[0] != JPEG_END:
        (length,) = struct.unpack_from(">H", content, marker.end())
        # The range up to the next marker includes a scan's entropy-coded data.
        next_marker = JPEG_MARKER.search(content, marker.end() + length)
        if JPEG_KEPT_SEGMENTS.match(content, marker.start()):
            yield memoryview(content)[marker.start() : next_marker and next_marker.start()]
        marker = next_marker
    yield JPEG_END


def _filter_png(content: bytes) -> Parts:
    yield png.SIGNATURE
    for chunk in png.iter_chunks(io.BytesIO(content)):
        if chunk.type in PNG_KEPT_CHUNKS:
            yield memoryview(content)[chunk.start : chunk.end]


def _filter_webp(content: bytes) -> Parts:
    chunks: list[bytes | memoryview] = []
    offset, riff_end = 12, 8 + struct.unpack_from("<I", content, 4)[0]
    while offset + 8 <= riff_end:
        chunk_type, length = struct.unpack_from("<4sI", content, offset)
        chunk = memoryview(content)[offset : offset + 8 + length + length % 2]
        if chunk_type == b"VP8X":
            chunks += [chunk[:8], bytes([chunk[8] & ~WEBP_METADATA_FLAGS]), chunk[9:]]
        elif chunk_type in WEBP_KEPT_CHUNKS:
            chunks.append(chunk)
        offset += len(chunk)
    yield struct.pack("<4sI4s", b"RIFF", 4 + sum(map(len, chunks)), b"WEBP")
    yield from chunks


FILTERS: dict[str, Callable[[bytes], Parts]] = {
    "image/jpeg": _filter_jpeg,
    "image/png": _filter_png,
    "image/webp": _filter_webp,
}
