import hashlib
import io
import json
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image

from benchmarks.site import read_csv
from labeling.queue.answers import Answer, record
from tests.pictures import colour_of, encode, exif, pixels


def release(client, query=""):
    archive = zipfile.ZipFile(io.BytesIO(client.download(f"dataset/?licence=CC-BY-4.0{query}")))
    return archive, read_csv(archive.read("manifest.csv").decode("utf-8-sig"))


def test_a_release_is_what_its_run_froze(project, add_images, api, admin, annotator, reviewer):
    *images, automatic = add_images(31)
    for image in images:
        api(annotator).label(image, colour_of(image.path), comment="Ask me.")
    record(
        project=project,
        user=None,
        answers=[Answer(automatic.pk, project.classes.first(), origin="auto")],
    )
    run = api(admin).post("runs/", {"recipe": "pca-knn"}).json()["id"]
    for image in images:
        api(reviewer).label(image, "blue", review=True)
    archive, rows = release(api(admin), f"&run={run}&credit=The+observatory")
    assert {row["path"]: row["label"] for row in rows} == {
        e.path: colour_of(e.path) for e in images
    }
    assert {row["split"] for row in rows} == {"train", "validation", "test"}
    assert {row["path"] for row in rows if row["split"] == "test"} == {
        e.path for e in images if e.side == "test"
    }
    assert all(
        hashlib.sha256(archive.read(r["file"])).hexdigest() == r["file_sha256"] for r in rows
    )
    lines = [json.loads(line) for line in archive.read("votes.jsonl").splitlines()]
    assert [vote["by"] for line in lines for vote in line["votes"]] == ["person-1"] * 30
    assert not any(
        word in archive.read(name)
        for name in archive.namelist()
        for word in (b"annotator", b"Ask me")
    )
    assert b"creativecommons.org/licenses/by/4.0" in archive.read("LICENCE.txt")
    assert [
        row["path"] for row in release(api(admin), "&auto=true")[1] if row["split"] == "auto"
    ] == [automatic.path]


@pytest.mark.parametrize(
    ("kind", "orientation"), [("JPEG", 1), ("JPEG", 6), ("PNG", 1), ("WEBP", 1)]
)
def test_a_position_is_left_out_unless_asked(untested, add, api, admin, kind, orientation):
    tags = exif(orientation=orientation)
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (43.0, 28.0, 2.0)
    content = encode(pixels(), kind, exif=tags, xmp=b"<exif:GPSLatitude>")
    add({"photo": content})
    api(admin).label(untested.images.get(), "red")
    for query, kept in (("&gps=true", True), ("", False)):
        archive, [row] = release(api(admin), query)
        picture = Image.open(archive.open(row["file"]))
        assert bool(picture.getexif().get_ifd(ExifTags.IFD.GPSInfo)) == kept
        assert picture.getexif().get(ExifTags.Base.Orientation, 1) == 1
    assert b"GPS" not in archive.read(row["file"])
    assert orientation != 1 or np.array_equal(picture, Image.open(io.BytesIO(content)))


def test_a_release_needs_a_licence_and_labels(project, api, admin):
    assert "licence" in api(admin).get("dataset/").json()["detail"]
    assert "no labels" in api(admin).get("dataset/?licence=CC0-1.0").json()["detail"]
