"""Splits that the user supplies, by directories or in a table."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from labeling.models import Project
from tests.frames import create_frames
from tests.pictures import jpeg, write, zipped

FILES = {
    "train/red/a.jpg": jpeg(1),
    "val/red/b.jpg": jpeg(2),
    "test/red/c.jpg": jpeg(3),
    "test/red/d.jpg": jpeg(4),
}
EXPECTED_SIDES = {"a.jpg": "train", "b.jpg": "train", "c.jpg": "test", "d.jpg": "test"}
FLAT_FILES = {path.rpartition("/")[2]: content for path, content in FILES.items()}
TABLE = b"path,split\na.jpg,train\nb.jpg,Validation\nc.jpg,test\nd.jpg,TEST\n"


def get_sides(project):
    rows = project.images.values_list("path", "side")
    return {path.rpartition("/")[2]: side for path, side in rows}


def is_supplied(project):
    return project.images.filter(split_supplied=True).exists()


def upload_files(client, files, **fields):
    uploads = [SimpleUploadedFile("file", content) for content in files.values()]
    form = {"files": uploads, "paths": list(files), **fields}
    return client.post("images/", form, "multipart").json()


@pytest.mark.either
def test_train_and_test_directories_are_kept_by_default(project, command, tmp_path):
    _, messages, _ = command("ingest", "sky", write(tmp_path, FILES))

    assert get_sides(project) == EXPECTED_SIDES
    assert "Split: the train and test directories. Training images: 2. Test images: 2." in messages


def test_directories_may_be_given_as_separate_paths(project, command, tmp_path):
    write(tmp_path, FILES)

    command("ingest", "sky", *(tmp_path / name for name in ("train", "val", "test")))

    assert get_sides(project) == EXPECTED_SIDES


def test_archive_may_wrap_the_directories_in_another(project, bring):
    item = bring("images", zipped({f"Set/{p}": each for p, each in FILES.items()}), "set.zip")

    assert get_sides(project) == EXPECTED_SIDES
    assert item["preview"]["split"]["method"] == "folders"


def test_upload_keeps_directories_that_arrive_in_separate_requests(project, api, admin):
    for path, content in FILES.items():
        upload_files(api(admin), {path: content})

    assert get_sides(project) == EXPECTED_SIDES


def test_lone_directory_named_test_is_no_split(project, command, tmp_path):
    _, messages, _ = command("ingest", "sky", write(tmp_path, {"test/a.jpg": jpeg(1)}))

    assert not is_supplied(project)
    assert "the other is missing, so the split is random" in messages


def test_random_overrides_directories(project, command, tmp_path):
    command("ingest", "sky", write(tmp_path, FILES), "--split", "random")

    assert not is_supplied(project)


def test_command_takes_table(project, command, tmp_path):
    (table := tmp_path / "split.csv").write_bytes(TABLE)

    command("ingest", "sky", write(tmp_path / "images", FLAT_FILES), "--split", table)

    assert get_sides(project) == EXPECTED_SIDES


def test_upload_takes_table(project, api, admin):
    reply = upload_files(api(admin), FLAT_FILES, split_table=SimpleUploadedFile("t.csv", TABLE))

    assert get_sides(project) == EXPECTED_SIDES
    assert reply["split"]["method"] == "table"


def test_worker_import_takes_table(project, api, admin, bring):
    form = {
        "kind": "images",
        "apply": True,
        "files": SimpleUploadedFile("set.zip", zipped(FLAT_FILES)),
        "split_table": SimpleUploadedFile("t.csv", TABLE),
    }

    bring.finish(f"imports/{api(admin).post('imports/', form, 'multipart').json()['id']}/")

    assert get_sides(project) == EXPECTED_SIDES


def test_report_counts_unlisted_files_and_unmatched_rows(project, api, admin):
    table = SimpleUploadedFile("t.csv", b"path;split\r\na.jpg;test\r\nmissing.jpg;test\r\n")

    split = upload_files(api(admin), FLAT_FILES, split_table=table)["split"]

    assert (split["unlisted"], split["unmatched_rows"]) == (3, 1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"path,split\na.jpg,holdout\n", "Line 2 of the split table says “holdout”"),
        (b"path,split\na.jpg,train\na.jpg,test\n", "on both sides"),
        (b"path,label\na.jpg,red\n", "“path” and “split”"),
        (b"path,split\nother.jpg,test\n", "No path in the split table"),
    ],
)
def test_bad_table_is_refused_before_anything_is_created(command, tmp_path, table, message):
    (file := tmp_path / "split.csv").write_bytes(table)
    images = write(tmp_path / "images", FLAT_FILES)

    with pytest.raises(CommandError, match=message):
        command("ingest", "other", images, "--classes", "a,b", "--split", file)

    assert not Project.objects.exists()


def test_folders_is_refused_without_such_directories(project, command, tmp_path):
    with pytest.raises(CommandError, match="No file lies in a directory named train or test"):
        command("ingest", "sky", write(tmp_path, FLAT_FILES), "--split", "folders")


def test_report_counts_shared_days(project, command, tmp_path):
    files = create_frames(3, prefix="train/") | create_frames(3, [10], first_day=1, prefix="test/")

    _, messages, _ = command("ingest", "sky", write(tmp_path, files))

    assert "Test days that also have training images: 2." in messages


@pytest.mark.parametrize("first", ["train", "test"])
def test_report_counts_near_duplicates_whichever_side_arrives_first(project, api, admin, first):
    copies = {"train": jpeg(1, size=(640, 480)), "test": jpeg(1, size=(640, 480), quality=40)}

    for side in sorted(copies, key=lambda side: side != first):
        reply = upload_files(api(admin), {f"{side}/{side}.jpg": copies[side]})

    assert reply["split"]["near_duplicates"] == 1
    assert get_sides(project) == {"train.jpg": "train", "test.jpg": "test"}


def test_stored_image_keeps_its_side_and_the_report_says_so(project, api, admin):
    upload_files(api(admin), {"train/a.jpg": jpeg(1)})

    reply = upload_files(api(admin), {"test/a.jpg": jpeg(1)})

    assert get_sides(project) == {"a.jpg": "train"}
    assert reply["split"]["conflicts"] == 1
    assert "other side" in api(admin).get(f"/projects/sky/imports/{reply['report']}/").text


@pytest.mark.parametrize("order", [("train", "val", "test"), ("test", "train", "val")])
def test_directories_may_be_imported_one_at_a_time(project, command, tmp_path, order):
    write(tmp_path, FILES)

    for name in order:
        command("ingest", "sky", tmp_path / name)

    assert get_sides(project) == EXPECTED_SIDES


def test_archives_that_are_sent_together_make_a_pair(project, bring):
    names = {"test.zip": "c.jpg", "train.zip": "a.jpg"}

    for name, path in names.items():
        bring("images", zipped({path: FLAT_FILES[path]}), name, siblings=list(names))

    assert get_sides(project) == {"c.jpg": "test", "a.jpg": "train"}


@pytest.mark.parametrize("sides", [("train", "test"), ("test", "train")])
def test_identical_frames_under_other_dates_are_reported(project, api, admin, sides):
    for month, side in enumerate(sides, 1):
        reply = upload_files(api(admin), {f"{side}/2024{month:02}01_120000.jpg": jpeg(1)})

    assert reply["split"]["near_duplicates"] == 1


@pytest.mark.either
def test_deleted_images_share_nothing_with_later_split(project, api, admin):
    client, files = api(admin), create_frames(2) | {"red/a.jpg": jpeg(1)}
    reply = upload_files(client, {f"train/{path}": each for path, each in files.items()})
    client.post("images/delete/", {"images": [each["id"] for each in reply["files"]]})
    client.delete("deleted-images/")

    split = upload_files(client, {f"test/{path}": each for path, each in files.items()})["split"]

    assert (split["test"], split["shared_days"], split["near_duplicates"]) == (7, 0, 0)
