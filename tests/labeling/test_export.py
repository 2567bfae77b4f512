import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.site import read_csv
from labeling.exchange.attaching import import_labels
from labeling.exchange.cells import guard, unguard
from labeling.exchange.label_files import read_labels
from labeling.exchange.out import rows as export
from labeling.exchange.out.formats import FORMATS
from labeling.exchange.out.rows import Selection
from labeling.models import Image, Project
from labeling.queue.answers import Answer, record
from tests.pictures import COLOURS, coloured, encode, exif, jpeg, pixels, write
from tests.verdicts import labels


def download(client, query=""):
    return client.download(f"export/{query}").decode()


def test_every_image_has_a_row_with_its_exact_name(project, api, reviewer, add, monkeypatch):
    monkeypatch.setattr(export, "CHUNK", 2)
    names = ['a,"b".jpg', "积云.jpg", "day1/001.jpg", "day2/001.jpg", "c_20240115_213005.jpg"]
    add({name: jpeg(n) for n, name in enumerate(names)})
    api(reviewer).label(project.images.get(path="day2/001.jpg"), "blue")
    rows = read_csv(download(api(reviewer)))
    assert [row["path"] for row in rows] == names
    assert [(row["label"], row["basis"]) for row in rows[2:4]] == [("", ""), ("blue", "single")]
    assert [rows[4][name] for name in ("captured_at", "width")] == [
        "2024-01-15T21:30:05+00:00",
        "64",
    ]


def test_json_lines_carry_the_history(api, annotator, reviewer, image):
    api(annotator).label(image, "red")
    api(annotator).label(image, "green")
    line = json.loads(download(api(reviewer), "?format=jsonl"))
    assert (line["label"], line["split"], line["source"]) == ("green", "train", None)
    history = [(each["user"], each["label"]) for each in line["annotations"]]
    assert history == [("annotator", "red"), ("annotator", "green")]


def test_the_command_and_the_api_agree(api, reviewer, image, command, tmp_path):
    command("export", "sky", "--output", tmp_path / "out.csv")
    text = download(api(reviewer))
    assert command("export", "sky")[0] == (tmp_path / "out.csv").read_bytes().decode() == text
    assert download(api(reviewer), "?bom=true") == "\ufeff" + text


def test_a_name_that_looks_like_a_formula_stays_text(api, reviewer, add):
    add({"=1+1.jpg": jpeg()})
    assert read_csv(download(api(reviewer)))[0]["path"] == "'=1+1.jpg"


@given(st.text("'=+-@ \ta", max_size=5))
def test_the_guard_is_safe_and_can_be_undone(text):
    assert not guard(text).lstrip(" ").startswith(tuple("=+-@\t"))
    assert unguard(guard(text)) == text


AWKWARD = [
    *("nuage_été.jpg", "积云.jpg", "a+b.jpg", "a b.jpg", "a#1.jpg", "DSC001.JPG", 'a,"b".jpg'),
    *("day1/001.jpg", "day2/001.jpg", "sky.jpg", "sky.png", "=1+1.jpg", "con.jpg", "a:b?*.jpg"),
]


@pytest.fixture
def awkward(project, add):
    classes = list(project.classes.all())
    outcomes = add({name: jpeg(n) for n, name in enumerate(AWKWARD)})
    import_labels(
        project=project, labels=[(e.image_id, classes[n % 3]) for n, e in enumerate(outcomes)]
    )
    return labels(project)


def test_the_zip_loads_in_torchvision_and_its_manifest_has_the_exact_names(
    project, awkward, add, api, reviewer, tmp_path
):
    from torchvision.datasets import ImageFolder

    odd = {"turned.jpg": jpeg(50, exif=exif(orientation=6)), "a.gif": encode(pixels(51), "GIF")}
    for outcome in add(odd):
        api(reviewer).label(project.images.get(pk=outcome.image_id), "red")
    archive = zipfile.ZipFile(io.BytesIO(api(reviewer).download("export/?format=folders")))
    assert not re.search(r'[<>:"\\|?*]|/con\.|[. ]/', "/".join(archive.namelist()))
    archive.extractall(tmp_path)
    manifest = {
        row["file"]: row for row in read_csv(archive.read("manifest.csv").decode("utf-8-sig"))
    }
    found = {}
    for split in {row["split"] for row in manifest.values()}:
        dataset = ImageFolder(tmp_path / split)
        for (file, _), (picture, number) in zip(dataset.samples, dataset, strict=True):
            row = manifest[Path(file).relative_to(tmp_path).as_posix()]
            found[unguard(row["path"])] = dataset.classes[number]
            assert picture.size == (int(row["width"]), int(row["height"]))
    assert found == labels(project)
    assert "| imported | 14 |" in archive.read("README.md").decode()


@pytest.mark.parametrize("form", ["csv", "jsonl", "label-studio", "folders"])
def test_a_colleagues_export_attaches_labels_and_adds_no_images(
    project, awkward, command, tmp_path, form
):
    command("export", "sky", "--format", form, "--output", tmp_path / "export")
    theirs = write(tmp_path / "theirs", {f"{n}.jpg": jpeg(n) for n in range(len(AWKWARD))})
    command(
        "ingest", "other", theirs, "--classes", "red,green,blue", "--labels", tmp_path / "export"
    )
    other = Project.objects.get(slug="other")
    assert labels(other) == {f"{n}.jpg": awkward[name] for n, name in enumerate(AWKWARD)}
    assert "0 added, 14 duplicate" in command("labels", "sky", tmp_path / "export")[1]


def test_an_exported_zip_brings_its_sources_and_times_and_no_second_copies(
    project, add, api, reviewer, command, tmp_path
):
    add(
        {"2024/01/15/21-30-05.gif": encode(pixels(), "GIF")},
        source=project.sources.create(name="roof"),
    )
    api(reviewer).label(project.images.get(), "blue")
    command("export", "sky", "--format", "folders", "--output", tmp_path / "a.zip")
    _, err, code = command("ingest", "sky", tmp_path / "a.zip")
    assert code == 0 and "0 added, 1 duplicate" in err
    command("ingest", "other", tmp_path / "a.zip", "--classes", "red,blue", "--labels", "folders")
    rows = Image.objects.values_list("source__name", "captured_at", "verdict__label__key")
    assert rows.count() == 2 and len(set(rows)) == 1


@given(
    st.lists(
        st.tuples(
            st.text("a/.=' ,\"\n积\\-", min_size=1, max_size=6), st.sampled_from(list(COLOURS))
        ),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["csv", "jsonl", "label-studio"]),
)
@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_export_reads_back_exactly(project, add_images, rows, form):
    add_images(4)
    with transaction.atomic():
        classes = {each.key: each for each in project.classes.all()}
        for image, (path, key) in zip(project.images.order_by("pk"), rows, strict=False):
            project.images.filter(pk=image.pk).update(path=path)
            import_labels(project=project, labels=[(image.pk, classes[key])])
        content = b"".join(FORMATS[form].write(Selection(project, project.images.all())))
        transaction.set_rollback(True)
    assert [
        (each.name.path, each.label) for each in read_labels(content, classes.get).claims
    ] == rows


def test_votes_travel_apart_and_a_models_labels_do_not_become_labels(
    project, api, annotator, reviewer, add_images
):
    disputed, automatic = add_images(2)
    api(annotator).label(disputed, "red")
    api(reviewer).label(disputed, "blue")
    record(
        project=project,
        user=None,
        answers=[Answer(automatic.pk, project.classes.first(), origin="auto")],
    )
    for form in ("jsonl", "label-studio"):
        claims = read_labels(api(reviewer).download(f"export/?format={form}"), bool).claims
        votes = [(e.author, e.label) for e in claims if e.origin == "import" and not e.problem]
        assert votes == [("annotator", "red"), ("reviewer", "blue")]


def test_the_grids_filter_chooses_the_images(awkward, api, reviewer, command):
    text = download(api(reviewer), "?label=green&sort=newest")
    assert {unguard(row["path"]) for row in read_csv(text)} == set(AWKWARD[1::3])
    assert command("export", "sky", "--filter", "label=green")[0] == text
    assert "Labelled images: 5." in download(api(reviewer), "?label=green&format=card")
    assert "no filter “lable”" in api(reviewer).get("export/?lable=green").json()["detail"]


def test_a_file_that_is_gone_is_named_and_the_rest_are_exported(project, command, tmp_path):
    command(
        "ingest", "sky", write(tmp_path / "share", coloured(2)), "--in-place", "--labels", "folders"
    )
    (tmp_path / "share/red/0000.jpg").unlink()
    _, err, code = command("export", "sky", "--format", "folders", "--output", tmp_path / "a.zip")
    assert code == 1 and "red/0000.jpg" in err
    assert (
        sum(name.endswith(".jpg") for name in zipfile.ZipFile(tmp_path / "a.zip").namelist()) == 1
    )
