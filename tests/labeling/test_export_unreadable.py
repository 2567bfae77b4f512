"""A `folders` or release download fails if it would lack images."""

import io
import zipfile

import pytest
from django.core.files.storage import default_storage

from labeling import files
from labeling.exchange.out.originals import UnreadableOriginalError
from labeling.ingest.arrivals import walk
from labeling.ingest.pipeline import ingest
from tests.pictures import coloured, write

EXPORT = "export/?format=folders"
RELEASE = "dataset/?licence=CC0-1.0"


@pytest.fixture
def create_images(project, api, reviewer, tmp_path):
    """Return a function that ingests and labels three images, and returns the last."""

    def create(in_place):
        arrivals = walk([write(tmp_path / "share", coloured(3))])
        list(ingest(project=project, arrivals=arrivals, in_place=in_place))
        for image in project.images.order_by("pk"):
            api(reviewer).label(image, "red")
        return image

    return create


@pytest.mark.parametrize("in_place", [True, False])
def test_missing_original_gives_409(project, create_images, api, reviewer, tmp_path, in_place):
    image = create_images(in_place)
    (tmp_path / "share" / image.path).unlink()
    default_storage.delete(files.stored_name(project, image.sha256, files.Rendition.ORIGINAL))

    response = api(reviewer).get(EXPORT)

    assert response.status_code == 409
    assert image.path in response.json()["detail"]
    partial = zipfile.ZipFile(io.BytesIO(api(reviewer).download(f"{EXPORT}&skip_unreadable=true")))
    assert sum(name.endswith(".jpg") for name in partial.namelist()) == 2


def test_changed_original_aborts_download(create_images, api, reviewer, tmp_path):
    image = create_images(in_place=True)
    (tmp_path / "share" / image.path).write_bytes(bytes(image.size))
    received = io.BytesIO()

    with pytest.raises(UnreadableOriginalError, match=image.path):
        received.writelines(api(reviewer).get(EXPORT).streaming_content)

    assert received.tell() and not zipfile.is_zipfile(received)


def test_missing_original_aborts_release_download(untested, create_images, api, admin, tmp_path):
    image = create_images(in_place=True)
    (tmp_path / "share" / image.path).unlink()

    with pytest.raises(UnreadableOriginalError, match=image.path):
        api(admin).download(RELEASE)

    partial = zipfile.ZipFile(io.BytesIO(api(admin).download(f"{RELEASE}&skip_unreadable=true")))
    assert sum(name.endswith(".jpg") for name in partial.namelist()) == 2
