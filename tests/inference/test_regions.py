"""Models and predictions where sources have regions."""

import io

import pytest
from django.core.management import CommandError
from PIL import Image

from benchmarks.site import read_csv
from inference import onnx_export, packages, registry, unpacking
from tests.frames import label_by_directory
from tests.models import RUN, add_model
from tests.pictures import coloured, encode, jpeg, write

LEFT_HALF = {"shape": "rectangle", "left": 0, "top": 0, "right": 0.5, "bottom": 1}


@pytest.fixture
def source(untested, add, work):
    """A source of labelled images, with a live model."""
    source = untested.sources.create(name="roof")
    add(coloured(18), source=source)
    label_by_directory(untested)
    work()
    return source


@pytest.mark.long
def test_live_model_takes_over_after_region_change(project, source, command, api, admin, work):
    command("train", "sky", "--recipe", "pca-knn", "--set", "side=8", "--promote")
    trained = registry.in_charge(project)
    assert not trained.is_live

    api(admin).patch(f"sources/{source.pk}/", {"region": LEFT_HALF})
    work()

    assert registry.in_charge(project).is_live
    assert not project.suggestions.filter(model_number=trained.number).exists()
    assert "region changed" in api(admin).get("model/").json()["notice"]
    assert "other regions: roof" in api(admin).get(f"/projects/sky/models/{trained.number}/").text


def test_region_of_source_that_model_never_learnt_changes_nothing(
    project, source, api, admin, work
):
    version = add_model(project)
    project.model_versions.filter(pk=version.pk).update(regions={str(source.pk): None})
    work()
    api(admin).post(f"models/{version.number}/promote/")

    api(admin).patch(f"sources/{project.sources.create(name='new').pk}/", {"region": LEFT_HALF})
    work()

    assert registry.in_charge(project) == version


def test_recipe_model_flags_out_of_distribution_picture(project, source, command, work, tmp_path):
    version = add_model(project)
    work()
    command("model", "sky", "promote", version.number)
    files = {"known.jpg": jpeg(0), "white.png": encode(Image.new("RGB", (64, 48), "white"), "PNG")}

    output, messages, _ = command("predict", "sky", write(tmp_path, files))

    known, white = (float(row["confidence"]) for row in read_csv(output))
    assert known > 0.5
    assert white <= 0.3334
    assert messages.splitlines() == [
        "unfamiliar: white.png: Unlike any labelled image, so a guess."
    ]


def test_predict_asks_for_source_where_regions_differ(project, source, add, command, tmp_path):
    add(coloured(1, start=50), source=project.sources.create(name="mast", region=LEFT_HALF))
    directory = write(tmp_path, {"a.jpg": jpeg(0)})

    with pytest.raises(CommandError, match=r"mast, roof.*--source"):
        command("predict", "sky", directory)
    for name in ("mast", "none"):
        assert len(read_csv(command("predict", "sky", directory, "--source", name)[0])) == 1


def test_run_on_old_region_does_not_take_charge(project, source, api, admin, work):
    version = add_model(project)
    project.model_versions.filter(pk=version.pk).update(regions={str(source.pk): LEFT_HALF})
    project.runs.create(**RUN, version=version, promote=True, state="done")

    work()

    assert registry.in_charge(project).is_live
    warning = api(admin).post(f"models/{version.number}/promote/").json()["warning"]
    assert "other regions: roof" in warning


def test_model_file_has_regions_of_its_training(project, source, monkeypatch):
    monkeypatch.setattr(onnx_export, "to_onnx", lambda model: b"")
    version = add_model(project)
    version.regions = {str(source.pk): None}
    project.sources.update(region=LEFT_HALF)

    packages.write(version, file := io.BytesIO())

    assert unpacking.load(project=project, file=file).regions == version.regions
