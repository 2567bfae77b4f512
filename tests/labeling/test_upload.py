import io

import numpy as np
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from labeling import files
from labeling.files import Rendition
from labeling.formats import limits
from tests.pictures import encode, exif, jpeg, pixels

pytestmark = pytest.mark.either

AWKWARD_NAMES = ["nuage_été.jpg", "积云.jpg", "a+b.jpg", "a b.jpg", "a#1.jpg", "DSC001.JPG"]


def multipart(named, fields=()):
    """Written by hand, because Django's test client drops a file name's folders."""
    parts = [(f'name="{name}"', value.encode()) for name, value in fields]
    parts += [(f'name="files"; filename="{name}"', content) for name, content in named.items()]
    head = "--mark\r\nContent-Disposition: form-data; {}\r\n\r\n"
    body = b"".join(head.format(part).encode() + content + b"\r\n" for part, content in parts)
    return {"data": body + b"--mark--\r\n", "content_type": "multipart/form-data; boundary=mark"}


@pytest.fixture
def upload(api, admin):
    def send(named, fields=()):
        response = api(admin).post("images/", **multipart(named, fields))
        assert response.status_code == 200, response.json()
        return response.json()["files"]

    return send


@pytest.fixture
def fetch(api, admin):
    def get(outcome, rendition):
        response = api(admin).get(f"images/{outcome['id']}/{rendition}/")
        assert response.status_code == 200
        return b"".join(response.streaming_content)

    return get


def test_bad_files_are_named_and_the_rest_arrive(project, upload):
    good = {f"{n}.jpg": jpeg(n) for n in range(5)}
    whole = jpeg(9, size=(400, 300))
    bad = {"half.jpg": whole[: len(whole) // 2], "text.jpg": b"hello", "empty.jpg": b""}
    outcomes = {each["path"]: each for each in upload(bad | good)}
    assert [outcomes[name]["status"] for name in good] == ["added"] * 5
    assert [outcomes[name]["status"] for name in bad] == ["refused"] * 3
    assert "cut short" in outcomes["half.jpg"]["reason"]
    assert "not a picture" in outcomes["text.jpg"]["reason"]
    assert "empty" in outcomes["empty.jpg"]["reason"]
    assert project.images.count() == project.slots.count() == 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF"])
def test_a_picture_is_read_by_its_content_and_only_when_whole(upload, fetch, kind):
    whole = encode(pixels(size=(320, 200)), kind)
    good, cut = upload({"no-extension": whole, "cut.txt.jpg": whole[: len(whole) * 3 // 4]})
    assert (good["status"], cut["status"]) == ("added", "refused")
    assert Image.open(io.BytesIO(fetch(good, "view"))).format in ("JPEG", "PNG", "WEBP")
    assert fetch(good, "original") == whole


def test_a_jpeg_whose_end_was_never_written_is_refused(upload):
    whole = jpeg(size=(800, 600))
    zeroed = whole[: len(whole) // 2].ljust(len(whole) * 4, b"\0")
    assert upload({"a.jpg": zeroed})[0]["status"] == "refused"
    assert upload({"padded.jpg": whole + b"\0" * 500})[0]["status"] == "added"


def test_names_are_kept_exactly_and_each_shows_its_own_picture(project, upload, fetch):
    names = [*AWKWARD_NAMES, "day1/001.jpg", "day2/001.jpg", "a&amp;b.jpg"]
    sent = {name: jpeg(n) for n, name in enumerate(names)}
    for name, outcome in zip(names, upload(sent), strict=True):
        assert project.images.get(pk=outcome["id"]).path == name
        assert fetch(outcome, "view") == sent[name]


def test_paths_name_files_where_a_browser_would_alter_them(upload, fetch):
    (outcome,) = upload({"x": jpeg()}, [("paths", 'a,"b"\n.jpg')])
    assert outcome["path"] == 'a,"b"\n.jpg'
    assert fetch(outcome, "original") == jpeg()


def test_a_duplicate_is_recognised_and_its_path_remembered(project, upload):
    first, twin = upload({"a.jpg": jpeg(), "b.jpg": jpeg()})
    (again,) = upload({"b.jpg": jpeg()})
    assert [each["status"] for each in (first, twin, again)] == ["added", "duplicate", "duplicate"]
    assert first["id"] == twin["id"] == again["id"]
    assert [other.path for other in project.images.get().other_paths.all()] == ["b.jpg"]


def test_equal_bytes_from_another_time_or_source_are_another_image(project, upload):
    upload({"ccd1_20240115_213005.jpg": jpeg(), "ccd1_20240115_213105.jpg": jpeg()})
    upload({"ccd1_20240115_213005.jpg": jpeg()}, [("source", "roof")])
    assert project.images.count() == 3
    assert len(default_storage.listdir(f"{project.folder}/original")[0]) == 1


def test_clutter_and_notes_are_skipped_without_error(upload):
    clutter = [".DS_Store", "__MACOSX/._a.jpg", ".notes/a.jpg", "Thumbs.db", "labels.csv"]
    assert {each["status"] for each in upload(dict.fromkeys(clutter, b"x"))} == {"skipped"}


def test_150_files_arrive_in_one_request(project, upload):
    upload({f"{n}.jpg": jpeg(n) for n in range(150)})
    assert project.images.count() == 150


def test_a_rotated_photo_is_upright_everywhere(project, upload, fetch):
    stored = Image.new("RGB", (3000, 2000), "black")
    stored.paste("white", (0, 0, 300, 2000))  # The left edge is the top, once turned.
    (outcome,) = upload({"a.jpg": encode(stored, exif=exif(orientation=6))})
    assert project.images.values_list("width", "height").get() == (2000, 3000)
    for rendition, height in (("thumbnail", 256), ("view", 2048)):
        shown = np.asarray(Image.open(io.BytesIO(fetch(outcome, rendition))))
        assert shown.shape[0] == height
        assert shown[:10].min() > 240 and shown[-10:].max() < 15


def test_dim_16_bit_grey_shows_its_detail(upload, fetch):
    ramp = np.tile(np.linspace(300, 700, 100), (50, 1)).astype(np.uint16)
    original = encode(Image.fromarray(ramp), "PNG")
    (outcome,) = upload({"night.png": original})
    shown = np.asarray(Image.open(io.BytesIO(fetch(outcome, "view"))).convert("L"))
    assert shown[:, 0].max() < 10 and abs(shown[:, 50].mean() - 128) < 10 < 245 < shown[:, -1].min()
    assert fetch(outcome, "original") == original


def test_limits_are_refused_with_their_size(upload, monkeypatch):
    huge = encode(Image.new("1", (17000, 16000)), "PNG")
    assert "256 megapixels" in upload({"huge.png": huge})[0]["reason"]
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    assert "1 GB" in upload({"big.jpg": jpeg()})[0]["reason"]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (multipart({}), "No files came"),
        ({"data": {"files": "a"}}, "Unsupported media type"),
        (multipart({"a": b"x"}, [("paths", "a"), ("paths", "b")]), "as many paths"),
        (multipart({"a": b"x"}, [("timezone", "Mars/Base")]), "no time zone"),
        (multipart({"a": b"x"}, [("timezone", "../..")]), "no time zone"),
        (multipart({str(n): b"x" for n in range(1001)}), "at most 1000"),
        ({"data": b"x", "content_type": "multipart/form-data"}, "can't be read"),
    ],
)
def test_a_bad_request_names_its_cause(api, admin, sent, cause):
    response = api(admin).post("images/", **sent)
    assert response.status_code in (400, 415)
    assert cause in response.json()["detail"]


def test_a_source_keeps_its_time_zone(project, api, admin, upload):
    upload({"a_20240115_120000.jpg": jpeg(1)}, [("source", "roof"), ("timezone", "Asia/Shanghai")])
    upload({"a_20240115_130000.jpg": jpeg(2)}, [("source", "roof")])
    assert [image.captured_at.hour for image in project.images.order_by("pk")] == [4, 5]
    clash = multipart({"a": jpeg()}, [("source", "roof"), ("timezone", "UTC")])
    assert "Asia/Shanghai" in api(admin).post("images/", **clash).json()["detail"]


def test_uploading_again_mends_a_lost_file(project, api, admin, upload, fetch):
    (outcome,) = upload({"a.jpg": jpeg()})
    sha256 = project.images.get().sha256
    default_storage.delete(files.stored_name(project, sha256, Rendition.ORIGINAL))
    assert "missing" in api(admin).get(f"images/{outcome['id']}/view/").json()["detail"]
    upload({"a.jpg": jpeg()})
    assert fetch(outcome, "view") == jpeg()
