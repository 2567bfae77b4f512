import os

import pytest
from django.core.management import CommandError

from labeling.models import Image, Project, Verdict
from tests.pictures import coloured, jpeg, write

CLASSES = ("--classes", "red,green,blue")


def labels():
    return dict(Verdict.objects.values_list("image__path", "label__key"))


def test_a_refusal_exits_1_and_the_rest_arrive(command, tmp_path):
    write(tmp_path, coloured(3) | {"bad.jpg": b"no", ".git/x.jpg": b"", "notes.txt": b"hello"})
    out, err, code = command("ingest", "sky", tmp_path, *CLASSES)
    assert (out, code) == ("", 1)
    assert "refused: bad.jpg: This is not a picture" in err
    assert "3 added, 0 duplicate, 1 skipped, 1 refused" in err
    assert set(Image.objects.values_list("path", flat=True)) == set(coloured(3))


def test_running_it_again_changes_nothing(command, tmp_path):
    args = ("ingest", "sky", write(tmp_path, coloured(3)), *CLASSES, "--labels", "folders")
    command(*args)
    _, err, code = command(*args)
    assert code == 0 and "0 added, 3 duplicate" in err
    assert Project.objects.get().annotations.count() == 3
    assert labels() == {"red/0000.jpg": "red", "green/0001.jpg": "green", "blue/0002.jpg": "blue"}


def test_a_duplicate_with_another_label_goes_to_review(command, tmp_path):
    write(tmp_path, {"red/a.jpg": jpeg(), "blue/a.jpg": jpeg()})
    _, err, code = command("ingest", "sky", tmp_path, *CLASSES, "--labels", "folders")
    assert code == 0 and "1 disputed" in err
    assert (Image.objects.get().state, labels()) == ("review", {})


@pytest.mark.parametrize(
    "table",
    [
        b"file,label\nred/0000.jpg,RED\n0001.jpg,green\nblue/0002.jpg,\n",
        "Labels 2024\r\n\r\nClass;File name\r\nred;red\\0000.jpg\r\ngreen;0001.jpg\r\n".encode(
            "utf-16"
        ),
        "\ufeff文件名\t类别\nred/0000.jpg\tred\ngreen/0001.jpg\tgreen".encode(),
    ],
)
def test_labels_from_a_table(command, tmp_path, table):
    write(tmp_path, coloured(3) | {"labels.csv": table})
    command("ingest", "sky", tmp_path, *CLASSES, "--labels", tmp_path / "labels.csv")
    assert labels() == {"red/0000.jpg": "red", "green/0001.jpg": "green"}


def test_an_ambiguous_name_is_reported_not_guessed(command, tmp_path):
    table = b"path,label\n1.jpg,red\na/1.jpg,blue"
    write(tmp_path, {"a/1.jpg": jpeg(1), "b/1.jpg": jpeg(2), "t.csv": table})
    _, err, _ = command("ingest", "sky", tmp_path, *CLASSES, "--labels", tmp_path / "t.csv")
    assert "ambiguous: 1.jpg: Line 2: It could be any of 2 images" in err
    assert labels() == {"a/1.jpg": "blue"}


def test_a_table_may_name_files_from_further_up_but_must_name_some(command, tmp_path):
    table = b"path,label\nb/1.jpg,red\na/1.jpg,blue"
    write(tmp_path, {"a/1.jpg": jpeg(1), "c/1.jpg": jpeg(2), "t.csv": table})
    _, err, code = command(
        "ingest", "other", tmp_path / "c", *CLASSES, "--labels", tmp_path / "t.csv"
    )
    assert code == 1 and "No label could be matched" in err
    command("ingest", "sky", tmp_path / "a", *CLASSES, "--labels", tmp_path / "t.csv")
    assert labels() == {"1.jpg": "blue"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "--scheme or --classes creates it"),
        (("missing", *CLASSES), "no file or folder missing"),
        ((*CLASSES, "--timezone", "Nowhere"), "no time zone"),
        ((*CLASSES, "--labels", "unknown.csv"), "aren't classes of the project: “pink”.*--map"),
        ((*CLASSES, "--labels", "headless.csv"), "header"),
        ((*CLASSES, "--labels", "absent.csv"), "Can't read absent.csv"),
        ((*CLASSES, "--every", "often"), "no length of time"),
        ((*CLASSES, "--source", "roof", "--time-pattern", "%H%M"), "names the year"),
        ((*CLASSES, "--elevations", "0.5"), "Add --source"),
    ],
)
def test_a_mistake_leaves_nothing_behind(command, tmp_path, monkeypatch, options, cause):
    tables = {"unknown.csv": b"path,label\na.jpg,pink", "headless.csv": b"hello"}
    monkeypatch.chdir(write(tmp_path, {"a.jpg": jpeg()} | tables))
    with pytest.raises(CommandError, match=cause):
        command("ingest", "sky", "a.jpg", *options)
    assert not Project.objects.exists()


def test_other_classes_for_an_existing_project_are_refused(project, command, tmp_path):
    with pytest.raises(CommandError, match="with other classes"):
        command("ingest", "sky", write(tmp_path, coloured(1)), "--scheme", "rain")


def test_odd_things_in_a_folder(command, tmp_path):
    write(tmp_path, {os.fsdecode(b"\xbb\xfd.jpg"): jpeg()})
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.jpg").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.jpg")
    _, err, _ = command("ingest", "sky", tmp_path, *CLASSES)
    assert "1 added, 0 duplicate, 0 skipped, 2 refused" in err
    assert Image.objects.get().path == r"\xbb\xfd.jpg"
