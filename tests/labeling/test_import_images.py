import shutil
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.imports import images, shares
from labeling.ingest import archives, pipeline
from labeling.ingest.arrivals import Arrival, Outcome
from labeling.ingest.unpacking import Unpacker
from labeling.jobs.runner import execute
from tests.pictures import coloured, jpeg, tarred, write, zipped

MINUTES = {f"day/20240115_21{n:02}00.jpg": jpeg(n) for n in range(30)}


def paths(project):
    return set(project.images.values_list("path", flat=True))


def unmarked(names, encoding):
    """A zip as Windows makes it, with names in the system's own encoding."""
    spelt = [name.encode(encoding) for name in names]
    holders = [bytes([65 + n]) * len(name) for n, name in enumerate(spelt)]
    content = zipped({name.decode(): jpeg(n) for n, name in enumerate(holders)})
    for holder, name in zip(holders, spelt, strict=True):
        content = content.replace(holder, name)
    return content


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: tarred(files, "xz")])
def test_an_archive_is_a_job_with_a_line_for_each_file(project, bring, api, admin, pack):
    clutter = {".DS_Store": b"x", "__MACOSX/._a.jpg": b"x", ".notes/a.txt": b"x", "Thumbs.db": b"x"}
    item = bring("images", pack(coloured(3) | clutter | {"=half.jpg": jpeg()[:700]}))
    assert (item["state"], item["tally"]) == ("done", {"added": 3, "skipped": 4, "refused": 1})
    assert paths(project) == set(coloured(3)) and not project.imports.get().file
    assert b"'=half.jpg,refused,,The file is damaged" in api(admin).download(
        f"{item['address']}report/csv/"
    )


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["积云.jpg"], "gbk"),
        (["云图/卷积云_01.jpg", "云图/层云.jpg"], "gbk"),
        (["nuage_été.jpg"], "cp850"),
        (["Wolken über Köln.jpg", "größe.jpg"], "cp850"),
        (["积云.jpg", "été.jpg"], "utf-8"),
    ],
)
def test_names_that_are_not_marked_as_utf8_are_readable(add, names, encoding):
    assert [each.path for each in add({"a.zip": unmarked(names, encoding)})] == names


def test_no_name_in_an_archive_reaches_the_disk(project, add, tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path / "a/b"
    project.make_folder()
    names = {"../../up.jpg": jpeg(1), f"{tmp_path}/absolute.jpg": jpeg(2)}
    add({"a.zip": zipped(names), "b.tar": tarred(names)})
    assert paths(project) == set(names) and not list(tmp_path.rglob("*.jpg"))


def test_limits_are_refused_before_anything_is_unpacked(project, add, monkeypatch):
    monkeypatch.setattr(archives, "LEAST_ROOM", 1000)
    assert "200 times its size" in add({"bomb.zip": zipped({"a.jpg": bytes(10**7)})})[0].reason
    nested = zipped({"a.jpg": jpeg()})
    for _ in range(3):
        nested = zipped({"in.zip": nested})
    assert "3 deep" in add({"deep.zip": nested})[0].reason
    assert "another method" in add({"a.zip": zipped(coloured(1), zipfile.ZIP_BZIP2)})[0].reason
    monkeypatch.setattr(archives, "MAX_ENTRIES", 2)
    assert "limit of 2 entries" in add({"many.zip": zipped(coloured(3))})[0].reason
    assert not paths(project)


@given(
    st.sampled_from([zipped(coloured(2)), tarred(coloured(2)), tarred(coloured(2), "")]), st.data()
)
def test_a_damaged_archive_gives_files_or_reasons(whole, data):
    at = data.draw(st.integers(0, len(whole) - 1))
    damaged = (
        whole[:at]
        + data.draw(st.binary(max_size=4))
        + data.draw(st.sampled_from([b"", whole[at + 4 :]]))
    )
    pieces = list(Unpacker().pieces(Arrival("a", damaged)))
    assert pieces and all(each.reason for each in pieces if isinstance(each, Outcome))


def test_a_folder_is_estimated_then_thinned_and_left_in_place(project, bring, settings, tmp_path):
    settings.FOLDER_ROOTS, settings.MEDIA_ROOT = (
        [write(tmp_path / "share", MINUTES)],
        tmp_path / "store",
    )
    project.make_folder()
    item = bring("images", apply=False, folder=str(tmp_path / "share"), every="10m", in_place=True)
    assert item["state"] == "ready" and not paths(project)
    assert (item["preview"]["files"], item["preview"]["images"]) == (30, 3) and item["preview"][
        "seconds"
    ]
    assert bring.decide(item)["tally"] == {"added": 3, "thinned": 27}
    assert paths(project) == {f"day/20240115_21{n}000.jpg" for n in range(3)}
    assert [each.name for each in (tmp_path / "store" / project.folder).iterdir()] == ["thumbnail"]


def test_only_folders_under_the_roots_can_be_named(api, admin, bring, settings, tmp_path):
    settings.FOLDER_ROOTS = [write(tmp_path / "open", coloured(1))]
    (tmp_path / "open/link").symlink_to(write(tmp_path / "closed", coloured(1, 5)))
    for options in (
        {"folder": f"{tmp_path}/open/../closed"},
        {"folder": f"{tmp_path}/open/link"},
        {"places": [str(tmp_path)]},
    ):
        assert (
            api(admin).post("imports/", {"kind": "images", "options": options}).status_code == 400
        )
    assert bring("images", folder=str(tmp_path / "open"))["tally"] == {"added": 1}


def test_when_the_share_goes_labels_and_thumbnails_stay(
    project, api, admin, command, tmp_path, monkeypatch
):
    monkeypatch.setattr(shares, "FRESH_SECONDS", 0)
    monkeypatch.setattr(shares, "PATIENCE_SECONDS", 5)
    share, client = write(tmp_path / "share", coloured(1)), api(admin)
    assert (
        "estimate: 1 images"
        in command("ingest", "sky", share, "--in-place", "--labels", "folders")[1]
    )
    address = f"images/{project.images.get().pk}"
    assert client.download(f"{address}/original/") == coloured(1)["red/0000.jpg"]
    assert b"share-gone" not in client.get("/projects/sky/").content
    shutil.move(share, tmp_path / "moved")
    assert b"share-gone" in client.get("/projects/sky/").content
    assert client.download(f"{address}/view/") == client.download(f"{address}/thumbnail/")
    assert "can't be reached" in client.get(f"{address}/original/").json()["detail"]
    command("ingest", "sky", tmp_path / "moved", "--in-place")
    assert b"share-gone" not in client.get("/projects/sky/").content
    assert project.verdicts.get().label.key == "red"


def test_a_dry_run_adds_nothing(project, command, tmp_path):
    _, err, _ = command(
        "ingest", "sky", write(tmp_path, MINUTES), "--every", "15m", "--dry-run", "--source", "roof"
    )
    assert "2 images from 30 files" in err
    assert not (paths(project) or project.imports.exists() or project.sources.exists())


def test_imports_take_turns_and_go_on_where_they_stopped(project, bring, api, admin, monkeypatch):
    monkeypatch.setattr(pipeline, "BATCH", 2)
    monkeypatch.setattr(images, "TURN_OVER_RESTART", 0)
    monkeypatch.setattr("labeling.imports.work.TURN_SECONDS", 0)
    first, second = (api(admin).send("images", zipped(coloured(6, start))) for start in (0, 6))
    assert bring.finish(first)["tally"] == bring.finish(second)["tally"] == {"added": 6}
    order = [
        int(path[-8:-4]) for path in project.images.order_by("pk").values_list("path", flat=True)
    ]
    assert order[:4] == [0, 1, 6, 7]


def test_a_cancelled_import_can_be_resumed(project, bring, api, admin):
    address = api(admin).send("images", zipped(coloured(3)))
    api(admin).post(f"{address}cancel/")
    item = bring.finish(address)
    assert item["state"] == "cancelled" and not paths(project)
    assert bring.decide(item)["tally"] == {"added": 3}


def test_an_import_that_kills_its_workers_fails_alone(project, api, admin):
    for start in (0, 1):
        api(admin).send("images", zipped(coloured(1, start)))
    project.imports.filter(pk=project.imports.earliest("pk").pk).update(state="running", attempts=1)
    execute(project.jobs.get(kind="import").pk)
    assert list(project.imports.order_by("pk").values_list("state", flat=True)) == [
        "failed",
        "done",
    ]
