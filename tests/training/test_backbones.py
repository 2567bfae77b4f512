"""Moving between the fast and the accurate backbone."""

import shutil

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError

from inference import embedding, registry, vectors
from inference.apps import EMBED
from inference.backbone.parts import ACCURATE, FAST, width
from labeling import files
from labeling.classes import ClassFinder
from labeling.exchange.attaching import import_labels
from labeling.jobs import runner
from labeling.jobs.dispatch import enqueue
from labeling.models import Job
from tests.pictures import colour_of, jpeg
from training.apps import UPGRADE

ROUTE = "models/backbone/"


@pytest.fixture(autouse=True)
def _as_by_default(settings, monkeypatch):
    settings.START_PINNED = False
    monkeypatch.setattr(runner, "IDLE_SECONDS", 0)


@pytest.fixture
def client(api, admin):
    return api(admin)


@pytest.fixture
def seen_by(untested, add_images):
    """Forty labels whose classes show only in one backbone's own columns, and five open images."""

    def make(backbone):
        images, rng = add_images(45), np.random.default_rng(0)
        finder, labelled = ClassFinder(untested), images[:40]
        matrix = rng.normal(size=(40, width(ACCURATE)))
        telling = slice(width(FAST), None) if backbone == ACCURATE else slice(1000)
        matrix[:, telling] += rng.normal(size=(3, width(ACCURATE)))[np.arange(40) % 3, telling]
        vectors.save(untested, [each.pk for each in labelled], matrix)
        labels = [(each.pk, finder.find(colour_of(each.path))) for each in labelled]
        import_labels(project=untested, labels=labels)

    return make


@pytest.mark.parametrize("better", [FAST, ACCURATE])
def test_a_project_moves_by_itself_only_where_that_scores_better(
    untested, seen_by, work, client, better
):
    seen_by(better)
    work()
    assert untested.model_versions.order_by("number")[0].backbone == FAST
    assert registry.live(untested).backbone == better
    state = client.get(ROUTE).json()
    assert (state["backbone"], state["in_use"]) == ("auto", better)
    assert state["accuracies"][better] == 1
    assert vectors.of(untested, ACCURATE).count() == (45 if better == ACCURATE else 40)


def test_a_pin_holds_against_the_scores_until_it_is_lifted(untested, seen_by, work, client):
    client.put(ROUTE, {"backbone": "fast"})
    seen_by(ACCURATE)
    work()
    assert registry.live(untested).backbone == FAST
    client.post("/projects/sky/models/backbone/", {"backbone": "auto"}, "multipart")
    work()
    assert registry.live(untested).backbone == ACCURATE


def test_uploads_get_suggestions_before_during_and_after_a_move(
    project, trained, client, add, work, monkeypatch
):
    def upload(seed):
        (outcome,) = add({f"blue/{seed}.jpg": jpeg(seed, "blue")})
        runner.execute(enqueue(project.pk, EMBED).pk)
        assert project.suggestions.get(pk=outcome.image_id).label.key == "blue"

    client.put(ROUTE, {"backbone": "accurate"})
    job, store = enqueue(project.pk, UPGRADE), embedding._store
    with monkeypatch.context() as patch:
        # Other work turns up as soon as the move has begun.
        patch.setattr(
            embedding, "_store", lambda *given: (store(*given), enqueue(project.pk, EMBED))
        )
        runner.execute(job.pk)
    assert 0 < vectors.of(project, ACCURATE).count() < 30
    assert client.get(ROUTE).json()["in_use"] == FAST
    upload(100)
    runner.execute(job.pk)
    assert (client.get(ROUTE).json()["in_use"], registry.live(project).backbone) == (ACCURATE, FAST)
    upload(101)
    work()
    assert registry.live(project).backbone == ACCURATE
    upload(102)
    assert vectors.of(project, ACCURATE).count() == vectors.of(project, FAST).count() == 33


def test_the_command_pins_either(project, trained, command):
    for backbone in (ACCURATE, FAST):
        said = command("train", "sky", "--set", f"backbone={backbone}")[1]
        assert f"on the {backbone} backbone" in said
    for setting, words in (("backbone=large", "auto, fast, accurate"), ("epochs=2", "epochs")):
        with pytest.raises(CommandError, match=words):
            command("train", "sky", "--set", setting)


def test_without_the_larger_weights_it_stays_and_complains_only_if_pinned(
    untested, seen_by, work, client, settings, tmp_path, monkeypatch
):
    shutil.copytree(settings.WEIGHTS_DIR, tmp_path / "weights", copy_function=shutil.copy2)
    settings.WEIGHTS_DIR = tmp_path / "weights"
    for folder in settings.WEIGHTS_DIR.glob("siglip*"):
        (folder / "model.safetensors").write_bytes(b"half a download")
    seen_by(ACCURATE)
    untested.vectors.filter(backbone=ACCURATE).delete()
    work()
    assert untested.suggestions.count() == 45 and "damaged" in client.get(ROUTE).json()["problem"]
    assert not untested.jobs.exclude(state=Job.State.DONE).exists()
    assert "couldn’t be used" in client.get("/projects/sky/models/").text
    client.put(ROUTE, {"backbone": "accurate"})
    work()
    assert "damaged" in client.get("/projects/sky/").text
    assert registry.live(untested).backbone == FAST


def test_it_does_not_move_while_that_would_lose_a_labelled_image(
    project, trained, client, work, command
):
    lost = project.verdicts.first().image
    default_storage.delete(files.stored_name(project, lost.sha256, files.Rendition.ORIGINAL))
    client.put(ROUTE, {"backbone": "accurate"})
    work()
    assert lost.path in project.jobs.get(kind=UPGRADE).message
    assert client.get(ROUTE).json()["in_use"] == FAST
    assert lost.path in client.get(ROUTE).json()["problem"]
    assert "stays on the fast backbone" in command("train", "sky")[1]


def test_pinning_the_fast_one_waits_for_nothing(trained, client, work):
    client.put(ROUTE, {"backbone": "accurate"})
    work()
    assert client.put(ROUTE, {"backbone": "fast"}).json()["in_use"] == FAST


def test_an_archive_is_read_by_the_fast_one_first(untested, seen_by, work, add_images, monkeypatch):
    seen_by(ACCURATE)
    work()
    monkeypatch.setattr(embedding, "SWAMPED", 5)
    add_images(8, start=45)
    for _ in range(2):
        runner.execute(enqueue(untested.pk, EMBED).pk)
    assert [vectors.of(untested, each).count() for each in (FAST, ACCURATE)] == [53, 45]
    work()
    assert registry.live(untested).backbone == ACCURATE
    assert vectors.of(untested, ACCURATE).count() == untested.suggestions.count() == 53
