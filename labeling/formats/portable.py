"""A picture's file as any loader reads it rightly: upright, 8-bit, and JPEG or PNG."""

import io

from labeling.formats import pictures
from labeling.formats.metadata import read_jpeg_orientation, strip_metadata

QUALITY = 95


def portable(content: bytes, browser_type: str, *, described: bool) -> tuple[bytes, str]:
    """The bytes and their extension. Unless it may stay `described`, it loses its metadata."""
    jpeg = browser_type == "image/jpeg"
    # Only an upright PNG has a `browser_type`.
    if browser_type == "image/png" or (jpeg and read_jpeg_orientation(content) == 1):
        kept = content if described else strip_metadata(content, browser_type)
        return kept, "jpg" if jpeg else "png"
    out = io.BytesIO()
    with pictures.open_decoded(io.BytesIO(content)) as picture:
        pixels = picture.pixels
        exif = pixels.info.get("exif", b"") if described else b""
        pixels.info.clear()
        pixels.save(
            out, "JPEG" if jpeg else "PNG", quality=QUALITY, compress_level=3, exif=exif[:65_000]
        )
    return out.getvalue(), "jpg" if jpeg else "png"
