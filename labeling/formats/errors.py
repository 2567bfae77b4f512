"""Why a file gives no picture. `ingest.reasons` puts these into words for people."""

from importlib import import_module
from types import ModuleType


class FormatError(Exception):
    """The file can't be used."""


class UnknownFormatError(FormatError):
    """The bytes are in none of the known formats."""


class DamagedError(FormatError):
    """The file starts as a known format, but can't be decoded to its end."""


class TooManyPixelsError(FormatError):
    """The picture has more than MAX_PIXELS."""


class TooManyBytesError(FormatError):
    """The file has more than MAX_FILE_BYTES, as it is or once it is decompressed."""


class NoPictureError(FormatError):
    """A whole FITS or video file that holds other things."""


class NoPpiError(FormatError):
    """A whole radar file with no reflectivity on a horizontal sweep."""


class NoSuchElevationError(FormatError):
    """Its argument lists the elevations that the volume does have."""


class MissingExtraError(FormatError):
    """Its argument names the extra that reads the format."""


def from_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(extra) from error
