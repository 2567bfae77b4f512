"""Decoding: any picture to upright 8-bit RGB. Viewer, thumbnails and models all see this."""

import math
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import IO

from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from labeling.formats import compression, fits, png, strips
from labeling.formats.budget import reserve_pixels
from labeling.formats.errors import (
    DamagedError,
    FormatError,
    TooManyPixelsError,
    UnknownFormatError,
    from_extra,
)
from labeling.formats.limits import MAX_PIXELS
from labeling.formats.raster import Raster

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF")
# Enough for thumbnails, hashes and the backbone, so all three skip most of a large JPEG.
SMALL_SIDE = 256

# Pillow warns at its limit and raises at twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
# glibc returns a block of over 32 MB to the system when it is freed. Pillow's default blocks of
# 16 MB would stay in each thread's arena, outside the pixel budget.
Image.core.set_block_size(128 * 1024**2)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Picture:
    pixels: Image.Image
    # The upright size at full resolution; `pixels` may be smaller.
    width: int
    height: int
    # When the file says that it was taken, in ISO 8601 or as EXIF spells it. It may be nonsense.
    stamp: str
    # The media type, if a browser shows the file itself just as it is decoded here.
    browser_type: str = ""
    # The observatory's latitude and longitude, from a FITS header.
    position: tuple[float, float] | None = None
    # The file has further pages or frames.
    has_more: bool = False


def decode(file: IO[bytes], *, at_least: int | None = None) -> Picture:
    """Decode the first frame to RGB.

    With `at_least`, a JPEG or a large picture may be shrunk, down to that shorter side.
    """
    with open_decoded(file, at_least=at_least) as picture:
        if picture.pixels.mode == "RGB":
            return picture
        return replace(picture, pixels=picture.pixels.convert("RGB"))


@contextmanager
def open_decoded(file: IO[bytes], *, at_least: int | None = None) -> Iterator[Picture]:
    """Decode as `decode` does, and hold the pixel budget until the block ends.

    A large gray picture has mode L, which takes a quarter of the memory of RGB.
    """
    with ExitStack() as reservation:
        with _plain(file) as (plain, kind):
            if kind == "fits":
                picture = _decode_fits(plain, at_least, reservation)
            else:
                picture = _decode_raster(plain, kind, at_least, reservation)
        if picture.pixels.mode != "RGB" and not strips.is_large(picture.pixels.size):
            picture = replace(picture, pixels=picture.pixels.convert("RGB"))
        yield picture if plain is file else replace(picture, browser_type="")


def _decode_fits(file: IO[bytes], at_least: int | None, reservation: ExitStack) -> Picture:
    with fits.opened(file) as (unit, header):
        frame = fits.Frame(unit, header)
        reservation.enter_context(reserve_pixels(math.prod(frame.size)))
        return Picture(
            frame.render(at_least),
            *frame.size,
            fits.stamp(header),
            "",
            fits.position(header),
            fits.is_series(unit.shape),
        )


def _decode_raster(
    file: IO[bytes], kind: str, at_least: int | None, reservation: ExitStack
) -> Picture:
    with _open(file, kind) as stored:
        size, mode = stored.size, stored.mode
        if at_least:
            stored.draft(None, (at_least, at_least))
        # A progressive JPEG's decoder holds the coefficients of the full size, even for a draft.
        held_size = size if stored.info.get("progressive") else stored.size
        reservation.enter_context(reserve_pixels(math.prod(held_size)))
        raster = Raster(stored, file)
        exif = _read_exif(stored, file)
        stamp, orientation = _exif_stamp(exif), exif.get(ExifTags.Base.Orientation, 1)
        # An MPO's others are a phone's depth maps and previews.
        has_more = stored.format != "MPO" and getattr(stored, "is_animated", False)
        browser_type = "" if raster.is_dim_colour else _browser_type(stored, mode, orientation)
        pixels = raster.render(at_least)
        if pixels is not stored:
            if "exif" in stored.info:
                pixels.info["exif"] = stored.info["exif"]
            pixels.getexif()[ExifTags.Base.Orientation] = orientation
        elif not strips.is_large(stored.size):
            # A copy releases the decoder's buffers, but would double a large picture's memory.
            pixels = ImageOps.exif_transpose(stored)
        ImageOps.exif_transpose(pixels, in_place=True)
    width, height = size[::-1] if orientation in (5, 6, 7, 8) else size
    return Picture(pixels, width, height, stamp, browser_type, None, has_more)


def stamp_of(file: IO[bytes]) -> str:
    """`Picture.stamp`, from the file's header alone."""
    with _plain(file) as (plain, kind):
        if kind == "fits":
            with fits.opened(plain) as (_unit, header):
                return fits.stamp(header)
        with _open(plain, kind) as stored:
            return _exif_stamp(_read_exif(stored, plain))


@contextmanager
def _plain(file: IO[bytes]) -> Iterator[tuple[IO[bytes], str]]:
    """The file, decompressed, and its kind. Errors in decoding it become ours."""
    kind, plain = compression.sniff(file).name, file
    with ExitStack() as stack:
        if compression.stream(file) is not file:
            expanded = stack.enter_context(tempfile.TemporaryFile())
            compression.expand(file, expanded)
            expanded.flush()
            # astropy would open a writable file in update mode.
            plain = stack.enter_context(open(expanded.fileno(), "rb", closefd=False))
        plain.seek(0)
        with _translate_errors():
            yield plain, kind


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except FormatError:
        raise
    except UnidentifiedImageError as error:
        raise UnknownFormatError from error
    except Image.DecompressionBombError as error:
        raise TooManyPixelsError from error
    except Exception as error:  # Decoders raise nearly anything for a damaged file.
        raise DamagedError(str(error)) from error


def _open(file: IO[bytes], kind: str = "") -> ImageFile.ImageFile:
    return Image.open(file, formats=(_heif_plugin(),) if kind == "heif" else FORMATS)


@cache
def _heif_plugin() -> str:
    from_extra("pillow_heif", "heic").register_heif_opener(thumbnails=False, depth_images=False)
    return "HEIF"


def _read_exif(stored: Image.Image, file: IO[bytes]) -> Image.Exif:
    is_large_png = stored.format == "PNG" and strips.is_large(stored.size)
    return png.read_exif(file, stored) if is_large_png else stored.getexif()


def _exif_stamp(exif: Image.Exif) -> str:
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    clock = str(tags.get(ExifTags.Base.DateTimeOriginal, "")).strip("\0 ")
    offset = str(tags.get(ExifTags.Base.OffsetTimeOriginal, "")).strip("\0 ")
    return clock.replace(" ", "T") + offset


def _browser_type(stored: Image.Image, mode: str, orientation: int) -> str:
    if stored.format in ("JPEG", "MPO"):
        return "image/jpeg" if mode in ("RGB", "L") else ""
    plain = (
        mode in ("RGB", "L", "P")
        and orientation == 1
        and not stored.has_transparency_data
        and not getattr(stored, "is_animated", False)
    )
    return f"image/{stored.format.lower()}" if plain and stored.format in ("PNG", "WEBP") else ""
