"""Downloading a model, running it without Skysite, and loading it into another project."""

import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.site import read_csv
from inference import onnx_export, packages, registry
from labeling.exchange.attaching import import_labels
from labeling.ingest.arrivals import walk
from labeling.ingest.pipeline import ingest
from labeling.projects import create_project
from tests import pictures
from tests.models import add_model

MANUAL = Path(__file__).parents[2] / "docs" / "admins.md"


@pytest.fixture
def no_onnx(monkeypatch):
    """For tests that don't open it. Making one takes seconds."""
    monkeypatch.setattr(onnx_export, "to_onnx", lambda model: b"")


def package_of(version, **changes):
    made, changed = io.BytesIO(), io.BytesIO()
    packages.write(version, made)
    with zipfile.ZipFile(made) as old, zipfile.ZipFile(changed, "w") as new:
        new.writestr("folder/model.json", json.dumps(json.loads(old.read("model.json")) | changes))
        new.writestr("folder/weights.safetensors", old.read("weights.safetensors"))
    return changed.getvalue()


def load(client, content, slug="sky"):
    files = {"files": SimpleUploadedFile("model.zip", content)}
    return client.post(f"/api/v1/projects/{slug}/models/", files, "multipart")


@pytest.mark.once
@pytest.mark.parametrize(("kind", "source"), [("live", "roof"), ("all-sky-cnn", "none")])
@pytest.mark.long
def test_the_manuals_example_gives_skysites_answers(
    project, command, work, tmp_path, monkeypatch, request, kind, source
):
    request.getfixturevalue("labelled")
    if kind != "live":
        version = add_model(project, recipe=kind, epochs=2, channels=4)
        work()
        command("model", "sky", "promote", version.number)
    circle = {"shape": "circle", "left": 0.1, "top": -0.1, "right": 0.7, "bottom": 0.9}
    project.sources.create(name="roof", region=circle)
    command("model", "sky", "download", registry.in_charge(project).address, tmp_path / "model.zip")
    turned = pictures.exif(orientation=6)
    files = {
        "a.jpg": pictures.jpeg(1, "blue", (2000, 1500), exif=turned),
        "b.jpg": pictures.jpeg(2),
    }
    expected = read_csv(
        command("predict", "sky", pictures.write(tmp_path / "in", files), "--source", source)[0]
    )
    example = re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    program = [sys.executable, "-I", "-c", example, "../model.zip", source, *files]
    lines = subprocess.check_output(program, cwd=tmp_path / "in", text=True).splitlines()
    for row, (path, key, chance) in zip(expected, map(str.split, lines), strict=True):
        assert (path, key) == (row["path"], row["label"])
        assert float(chance) == pytest.approx(float(row["confidence"]), abs=0.01)
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        assert sys.prefix.encode() not in archive.read("model.onnx")


def test_a_loaded_model_pre_labels_and_is_not_scored_on_what_it_learnt(
    project, labelled, api, site_admin, work, tmp_path, no_onnx
):
    other = create_project(name="Other", classes=["Blue", "Green", "Red"], test_share=0.5)
    list(ingest(project=other, arrivals=walk([pictures.write(tmp_path, pictures.coloured(70))])))
    client, content = api(site_admin), package_of(registry.live(project))
    number = load(client, content, "other").json()["number"]
    assert load(client, content, "other").json()["number"] == number
    work()
    rows = other.suggestions.values_list("image__path", "label__key")
    assert len(rows) == 70 and all(path.startswith(key.lower()) for path, key in rows)

    tests, classes = (
        other.images.filter(side="test"),
        {e.key.lower(): e for e in other.classes.all()},
    )
    import_labels(
        project=other, labels=[(e.pk, classes[pictures.colour_of(e.path)]) for e in tests]
    )
    work()
    unseen = tests.exclude(sha256__in=project.images.filter(side="train").values("sha256"))
    report = client.get(f"/api/v1/projects/other/models/{number}/").json()["test"]
    assert 0 < report["accuracy"]["count"] == unseen.count() < tests.count()


def test_what_is_no_model_for_this_project_is_refused(project, api, admin, no_onnx):
    version = add_model(project)
    whole = package_of(version)
    for content, message in [
        (b"", "isn't a whole model"),
        (whole[:-400], "isn't a whole model"),
        (package_of(version, format=2), "format that this version"),
        (package_of(version, classes=[{"key": "red"}, {"key": "fog"}]), "lacks: fog"),
        (package_of(version, classes=[{"key": "red"}, {"key": "RED"}]), "match one class"),
        (package_of(version, preprocessing={"width": 10**6}), "preprocessing.width"),
        (package_of(version, network=None, backbone="other"), "needs the backbone"),
    ]:
        assert message in load(api(admin), content).json()["detail"]
    assert project.model_versions.count() == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "hf-hub:someone/model", "arguments": {}}, "no architecture"),
        ({"name": "resnet18", "arguments": {"checkpoint_path": "model.pkl"}}, "isn't a number"),
        ({"name": "resnet18", "arguments": {}}, "Missing key"),
    ],
)
def test_a_model_that_does_not_work_says_so_and_never_takes_charge(
    project, api, admin, work, no_onnx, options, cause
):
    good = add_model(project)
    network = {"architecture": "timm", "options": options, "crop": None}
    number = load(api(admin), package_of(good, network=network)).json()["number"]
    work()
    assert cause in api(admin).get("models/").json()[0]["problem"]
    assert api(admin).post(f"models/{number}/promote/").status_code == 400
    assert registry.in_charge(project) == good
