"""Starting, watching and stopping runs. Where one trains, it does so in its real process."""

import os
import signal
from datetime import timedelta
from unittest.mock import Mock

import numpy as np
import psutil
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.utils import timezone

from inference import registry
from inference.blueprint import Preprocessing
from labeling import files
from labeling.class_changes import add_class
from labeling.deletion import delete_images, delete_project
from labeling.exchange.attaching import import_labels
from labeling.formats.pictures import decode
from labeling.jobs.runner import execute
from labeling.jobs.sweep import sweep
from labeling.models import Job, Project
from labeling.regions import Region, set_region
from tests import pictures
from training.runs import staging, supervisor

KNN = {"recipe": "pca-knn", "settings": {"side": 8}}


@pytest.fixture
def boss(api, admin):
    return api(admin)


def start(boss, status=201, **order):
    response = boss.post("runs/", KNN | order)
    assert response.status_code == status, response.json()
    return response.json()


def relabel(project, boss, count):
    for image in project.images.filter(side="train", verdict__label__key="red")[:count]:
        boss.label(image, "blue", review=True)


@pytest.mark.long
def test_the_command_trains_scores_and_does_not_train_twice(
    project, labelled, command, boss, tmp_path
):
    add_class(project=project, changes={"name": "grey"})
    roof = project.sources.create(name="roof")
    project.images.filter(pk__in=[each.pk for each in labelled[:15]]).update(source=roof)
    # One of the roof's frames shares its group with a frame that the run learns from.
    twins = [project.images.filter(side="train", source=each).first() for each in (roof, None)]
    project.images.filter(pk=twins[0].pk).update(group=twins[1].group)
    order = ("train", "sky", "--recipe", "pca-svm", "--set", "side=8", "--hold-out", "roof")
    _, err, _ = command(*order, "--promote")
    assert "never suggests them: grey" in err and "Accuracy 1.000" in err
    assert "on 14 labels of the held-out source" in err and "In charge: pca-svm" in err

    version, run = registry.in_charge(project), project.runs.get()
    learnt = project.images.filter(
        pk__in=[row["image"] for row in boss.get(f"runs/{run.pk}/labels/").json()]
    )
    assert set(learnt) == set(project.images.filter(side="train", source=None))
    assert set(project.suggestions.values_list("model_number", flat=True)) == {version.number}
    assert boss.get(f"models/{version.number}/").json()["held_out"]["accuracy"]["count"] == 14
    out, _, _ = command("predict", "sky", pictures.write(tmp_path, pictures.coloured(1, 99)))
    assert out.splitlines()[1].startswith("red/0099.jpg,red,")

    assert f"those of run {run.pk}" in command(*order)[1] and project.runs.count() == 1
    boss.post(f"runs/{boss.post(f'runs/{run.pk}/repeat/').json()['id']}/cancel/")
    assert f"those of run {run.pk}" in command(*order)[1]
    assert len(version.seen) == run.label_count
    assert not list((default_storage.base_location.parent / "scratch").iterdir())


@pytest.mark.once
@pytest.mark.long
def test_a_killed_run_goes_on_from_its_checkpoint_and_can_be_cancelled(
    project, labelled, boss, work, settings, monkeypatch
):
    settings.CHECKPOINT_SECONDS = 0
    tiny = {"epochs": 10_000, "patience": 0, "channels": 4, "hidden": 8, "batch_size": 16}
    run = start(boss, recipe="all-sky-cnn", settings=tiny)
    delete_images(project=project, image_ids=[project.runs.get().examples[0][0]])
    lives, real_events = [], supervisor._events

    def watched(folder):
        lives.append(steps := [])
        for event in real_events(folder):
            yield event
            if event.get("checkpoint") and event["step"] > 5:
                steps.append(event["step"])
                if len(lives) == 1 and len(steps) == 1:
                    (child,) = [
                        c for c in psutil.Process().children() if str(folder) in c.cmdline()
                    ]
                    assert child.nice() == 19
                    os.kill(child.pid, signal.SIGKILL)
                elif len(lives) == 2 and len(steps) == 2:
                    shown = boss.get(f"runs/{run['id']}/").json()
                    assert shown["state"] == "training" and shown["seconds_left"] > 0
                    boss.post(f"runs/{run['id']}/cancel/")
            elif "step" in event and len(lives) == 2:
                assert event["step"] > lives[0][-1]

    monkeypatch.setattr(supervisor, "_events", watched)
    work()
    ended = boss.get(f"runs/{run['id']}/").json()
    assert (ended["state"], ended["deleted_images"], len(lives)) == ("cancelled", 1, 2), ended[
        "error"
    ]
    assert [point["epoch"] for point in ended["curve"]] == list(range(1, len(ended["curve"]) + 1))
    assert not any(
        "training.runs.trainer" in each.cmdline() for each in psutil.Process().children()
    )
    assert boss.post(f"runs/{run['id']}/resume/").json()["state"] == "queued"


def test_a_process_that_keeps_dying_ends_the_run_and_not_the_next(
    labelled, boss, work, monkeypatch
):
    monkeypatch.setattr(supervisor, "_events", lambda folder: (each for each in ()))
    runs = [start(boss, settings={"seed": seed, "side": 8}) for seed in (1, 2)]
    work()
    for run in runs:
        assert "killed 3 times" in boss.get(f"runs/{run['id']}/").json()["error"]


def test_an_unreadable_file_is_named(project, labelled, boss, work):
    run, image = start(boss), project.images.filter(side="train").first()
    default_storage.delete(files.stored_name(project, image.sha256, files.Rendition.ORIGINAL))
    work()
    assert image.path in boss.get(f"runs/{run['id']}/").json()["error"]


def test_a_run_ends_with_its_job_and_a_new_one_starts_afresh(project, labelled, boss):
    first = start(boss)
    boss.post(f"jobs/{project.jobs.get(kind='train').pk}/cancel/")
    second = start(boss, settings={"seed": 1})
    states = {run["id"]: run["state"] for run in boss.get("runs/").json()}
    assert states == {first["id"]: "cancelled", second["id"]: "queued"}
    assert start(boss, 200)["state"] == "queued"


def test_a_repeat_has_the_frozen_labels_and_a_new_run_has_todays(project, labelled, boss):
    first = start(boss)
    assert start(boss, 200)["id"] == first["id"]
    relabel(project, boss, 1)
    runs = first, boss.post(f"runs/{first['id']}/repeat/").json(), start(boss)
    frozen = [boss.get(f"runs/{run['id']}/labels/").json() for run in runs]
    assert len({run["id"] for run in runs}) == 3 and frozen[0] == frozen[1] != frozen[2]
    assert 0 < sum(row["validation"] for row in frozen[0]) == first["validation_count"]


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        ("lenet", {}, "The recipes are: finetune, googlenet"),
        ("radar-cnn", {"epoch": "3"}, "There is no field “epoch”. The fields are: augment, epochs"),
        ("radar-cnn", {"epochs": "0"}, "epochs: Ensure this value is greater than or equal to 1"),
        ("radar-cnn", {"epochs": "2.5"}, "epochs: A valid integer"),
        ("radar-cnn", {"dropout": "nan"}, "dropout: A valid number"),
        ("rain-mrf", {"backbone": "vgg"}, "backbone: Choose one of: resnet18, resnet50"),
        ("finetune", {"backbone": "../secrets"}, "backbone: This value does not match"),
    ],
)
def test_the_api_the_command_and_the_form_refuse_a_setting_alike(
    project, boss, command, recipe, settings, message
):
    assert message in start(boss, 400, recipe=recipe, settings=settings)["detail"]
    if recipe != "lenet":
        with pytest.raises(CommandError, match=message):
            command("train", "sky", "--recipe", recipe, "--set", "=".join(*settings.items()))
    if "epoch" not in settings:
        page = boss.post("/projects/sky/models/train/", {"recipe": recipe, **settings}, "multipart")
        assert message in page.content.decode()


def test_too_few_labels_and_too_few_groups_say_what_to_do(untested, add, add_images, boss):
    assert "So far: red 0, green 0, blue 0" in start(boss, 400)["detail"]
    assert "The sources are" in start(boss, 400, held_out="roof")["detail"]
    add(
        {
            f"{name}/20240501_1200{n}{m}.jpg": pictures.jpeg(9 * n + m, name)
            for n, name in enumerate(pictures.COLOURS)
            for m in range(4)
        }
    )
    classes = {each.key: each for each in untested.classes.all()}
    labels = [(each.pk, classes[pictures.colour_of(each.path)]) for each in untested.images.all()]
    import_labels(project=untested, labels=labels)
    assert "Label images from other days" in start(boss, 400)["detail"]


def run_schedules(project):
    """Let the scheduler's job do its work, and end the runs that it starts."""
    Job.objects.update(rests_until=None)
    sweep()
    execute(project.jobs.get(kind="retrain").pk)
    project.runs.update(state="cancelled")
    return project.runs.filter(scheduled=True).count()


def test_a_schedule_waits_for_its_new_verdicts(project, labelled, boss):
    assert boss.post("schedules/", KNN).status_code == 400
    boss.post("schedules/", KNN | {"after_verdicts": 3})
    assert run_schedules(project) == 1
    relabel(project, boss, 2)
    assert run_schedules(project) == 1
    relabel(project, boss, 1)
    assert run_schedules(project) == 2


def test_the_clock_starts_a_run_only_on_changed_labels(project, labelled, boss):
    schedule = boss.post("schedules/", KNN | {"every_hours": 24}).json()

    def a_day_later():
        project.schedules.update(next_at=timezone.now() - timedelta(seconds=1))
        return run_schedules(project)

    assert (run_schedules(project), a_day_later(), a_day_later()) == (0, 1, 1)
    relabel(project, boss, 1)
    assert (run_schedules(project), a_day_later()) == (1, 2)
    assert project.schedules.get().next_at > timezone.now() + timedelta(hours=23)
    assert boss.delete(f"schedules/{schedule['id']}/").status_code == 204


def test_a_project_with_runs_can_be_deleted(project, labelled, boss, work):
    project.sources.create(name="roof")
    start(boss, held_out="roof")
    boss.post("schedules/", KNN | {"every_hours": 1, "held_out": "roof"})
    boss.post("models/live/promote/")
    delete_project(project=project, confirmation="sky")
    work()
    assert not Project._base_manager.exists()


def test_ctrl_c_cancels_the_commands_run_and_the_same_command_takes_it_up(
    project, labelled, command, monkeypatch
):
    monkeypatch.setattr(supervisor, "_events", Mock(side_effect=KeyboardInterrupt))
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            command("train", "sky", "--recipe", "pca-knn")
        assert project.runs.get().state == "cancelled"
    assert supervisor._events.call_count == 2


def test_all_sky_cnn_crops_each_camera_to_the_region_that_it_froze(
    project, labelled, boss, tmp_path
):
    for name, left, images in (("east", 0.5, labelled[:30]), ("west", 0, labelled[30:])):
        source = project.sources.create(name=name)
        set_region(source=source, region=Region("rectangle", left, 0, left + 0.5, 1))
        project.images.filter(pk__in=[each.pk for each in images]).update(source=source)
    run = project.runs.get(pk=start(boss, recipe="all-sky-cnn", settings={})["id"])
    project.sources.update(region=None)
    staged = staging.stage(run, tmp_path, lambda done, total: None)
    for row in (0, len(staged) - 1):
        image = project.images.get(pk=staged[row][0])
        with files.open_original(project, image) as file:
            own = Preprocessing(
                146,
                145,
            ).apply(Region(**run.regions[str(image.source_id)]).cut(decode(file).pixels))
        assert np.array_equal(np.load(tmp_path / "pixels.npy")[row], own)


def test_enter_in_the_schedules_field_saves_a_schedule(project, boss):
    boss.post("/projects/sky/models/train/", {"recipe": "pca-knn", "every_hours": 6}, "multipart")
    assert project.schedules.get().every_hours == 6 and not project.runs.exists()
