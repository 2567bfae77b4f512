"""Pictures that tests make for themselves."""

import io
import tarfile
import zipfile

import numpy as np
from PIL import ExifTags, Image

COLOURS = {"red": (200, 60, 60), "green": (60, 200, 60), "blue": (60, 60, 200)}


def pixels(seed=0, colour="red", size=(64, 48)):
    """Blotches around a colour: far apart as near copies go, and easy for a model to class."""
    blotches = np.random.default_rng(seed).integers(-55, 55, (8, 8, 1))
    small = Image.fromarray((blotches + COLOURS[colour]).astype(np.uint8))
    return small.resize(size, Image.Resampling.BICUBIC)


def encode(image, kind="JPEG", **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def jpeg(seed=0, colour="red", size=(64, 48), **options):
    return encode(pixels(seed, colour, size), **options)


def exif(taken=None, offset=None, orientation=None):
    tags = Image.Exif()
    details = tags.get_ifd(ExifTags.IFD.Exif)
    if taken:
        details[ExifTags.Base.DateTimeOriginal] = taken
    if offset:
        details[ExifTags.Base.OffsetTimeOriginal] = offset
    if orientation:
        tags[ExifTags.Base.Orientation] = orientation
    return tags


def coloured(count, start=0):
    """Files by path, in a folder for each colour."""
    names = list(COLOURS)
    return {
        f"{names[n % 3]}/{n:04}.jpg": jpeg(n, names[n % 3]) for n in range(start, start + count)
    }


def colour_of(path):
    return path.partition("/")[0]


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return out.getvalue()


def tarred(files, compression="gz"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}") as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()
