"""A photo's GPS position leaves the site only when a reviewer asks for it."""

import io
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from tests.pictures import encode, exif, pixels

SECRET = "43.467N"


def create_photo(kind, orientation=None, size=(64, 48), **options):
    """Return a file that has SECRET in EXIF, XMP, a comment, and data after the image."""
    tags = exif(orientation=orientation)
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = SECRET
    text = PngImagePlugin.PngInfo()
    text.add_text("Location", SECRET)
    metadata = {"exif": tags.tobytes(), "xmp": SECRET.encode(), "comment": SECRET, "pnginfo": text}
    return encode(pixels(size=size), kind, **metadata, **options) + SECRET.encode()


def read_upright(content):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))), dtype=int)


PHOTOS = {
    "baseline.jpg": create_photo("JPEG", restart_marker_rows=1),
    "progressive.jpg": create_photo("JPEG", progressive=True),
    "rotated.jpg": create_photo("JPEG", orientation=6),
    "photo.png": create_photo("PNG"),
    "photo.webp": create_photo("WEBP"),
}
CONVERTED_PHOTOS = {
    "photo.tif": create_photo("TIFF"),
    "large.jpg": create_photo("JPEG", size=(2100, 300)),
}


@pytest.mark.parametrize("name", [*PHOTOS, *CONVERTED_PHOTOS])
def test_only_reviewers_get_metadata(add, api, annotator, reviewer, name):
    content = (PHOTOS | CONVERTED_PHOTOS)[name]
    (outcome,) = add({name: content})
    path = f"images/{outcome.image_id}"

    for rendition in ("thumbnail", "view", "full", "original"):
        served = api(annotator).download(f"{path}/{rendition}/")

        assert SECRET.encode() not in served
        assert name not in PHOTOS or np.array_equal(read_upright(served), read_upright(content))
    assert api(reviewer).download(f"{path}/original/") == content


def test_converted_download_is_named_as_jpeg(add, api, annotator):
    (outcome,) = add({"photo.tif": CONVERTED_PHOTOS["photo.tif"]})

    response = api(annotator).get(f"images/{outcome.image_id}/original/")

    assert response["Content-Disposition"] == 'attachment; filename="photo.tif.jpg"'


def test_folders_export_has_positions_only_on_request(
    project, add, api, reviewer, command, tmp_path
):
    add(PHOTOS)
    for image in project.images.all():
        api(reviewer).label(image, "red")

    def count_positions(content):
        archive = zipfile.ZipFile(io.BytesIO(content))
        names = [name for name in archive.namelist() if name.endswith((".jpg", ".png"))]
        assert len(names) == len(PHOTOS)
        return sum(SECRET.encode() in archive.read(name) for name in names)

    for query, options, expected in (("", [], 0), ("&gps=true", ["--gps"], len(PHOTOS))):
        command("export", "sky", "--format", "folders", "--output", tmp_path / "a.zip", *options)
        assert count_positions((tmp_path / "a.zip").read_bytes()) == expected
        assert count_positions(api(reviewer).download(f"export/?format=folders{query}")) == expected
