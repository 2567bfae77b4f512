"""Putting into words why a file gave no picture."""

from django.utils.translation import gettext as _

from labeling.errors import RefusedError
from labeling.formats import errors, limits
from labeling.ingest.arrivals import Outcome, Status

# Any of these means that one file failed, and that the others may go on.
FAULTS = (errors.FormatError, RefusedError, OSError)


def refused(path: str, error: Exception) -> Outcome:
    return Outcome(path, Status.REFUSED, reason=reason_for(error))


def reason_for(error: Exception) -> str:
    if isinstance(error, OSError):
        return _("The file can't be read: %(cause)s.") % {"cause": error.strerror or error}
    texts = {
        errors.UnknownFormatError: _(
            "This is not a picture, a video, a radar volume or an archive in a format that "
            "Skysite reads. Convert it."
        ),
        errors.DamagedError: _(
            "The file is damaged or cut short: %(detail)s. Copy it again from its origin."
        ),
        errors.TooManyPixelsError: _("The picture is larger than the limit of %(n)s megapixels."),
        errors.TooManyBytesError: _("The file is larger than the limit of 1 GB."),
        errors.NoPictureError: _("The file is whole, but holds no picture."),
        errors.NoPpiError: _(
            "This radar file has no PPI to draw: none of its sweeps is a horizontal one with "
            "reflectivity. It may be an RHI, a vertical scan or a composite."
        ),
        errors.NoSuchElevationError: _(
            "The volume has none of the elevations that its source asks for. It has: %(detail)s."
        ),
        errors.MissingExtraError: _(
            "Reading this format needs the “%(detail)s” extra. In Skysite's folder, run: "
            'pip install ".[%(detail)s]"'
        ),
    }
    values = {"detail": str(error).rstrip("."), "n": limits.MAX_PIXELS // 1_000_000}
    return texts.get(type(error), "") % values or str(error)  # type: ignore[arg-type]
