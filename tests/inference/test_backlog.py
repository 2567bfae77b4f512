"""The order in which images get their vectors, and how workers share them."""

from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from inference import embedding
from inference.apps import EMBED, VECTORS
from inference.backbone.parts import FAST
from inference.backlog import Backlog
from labeling.jobs import runner
from labeling.jobs.dispatch import enqueue
from labeling.models import Job, Revision
from tests.pictures import jpeg

pytestmark = pytest.mark.either


def take(project, count):
    backlog = Backlog(project, FAST)
    backlog.list_new()
    return backlog.take(count) or backlog.take_abandoned(timezone.now() - embedding.PATIENCE)


@pytest.fixture
def small_chunks(monkeypatch, tiny_backbone):
    monkeypatch.setitem(embedding.CPU_CHUNKS, FAST, 4)


def test_an_archive_is_read_across_its_whole_span_first(project, add):
    days = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=n) for n in range(240)]
    add({f"{day:%Y%m%d_%H%M%S}.jpg": jpeg(n) for n, day in enumerate(days)})
    assert {image.captured_at.month for image in take(project, 40)} == set(range(1, 9))


def test_held_images_come_first_then_labelled_ones_then_the_newest_upload(
    untested, add_images, api, annotator
):
    backlog, client = add_images(30), api(annotator)
    first = take(untested, 4)
    old = [image for image in backlog if image not in first]
    upload = add_images(3, start=30)
    client.label(old[0], "red")
    client.post("hold/", {"images": [old[1].pk]})
    assert set(take(untested, 2)) == set(old[:2])
    assert set(take(untested, 3)) == set(upload)
    assert set(take(untested, 100)) == set(old[2:])


def test_what_a_dead_worker_took_is_not_waited_for(project, add_images, work):
    add_images(6)
    take(project, 4)
    work()
    assert project.vectors.count() == 6 and not project.unread.exists()


def test_a_free_worker_helps_only_a_running_job_and_makes_way(project, add_images, small_chunks):
    add_images(10)
    job = enqueue(project.pk, EMBED)
    Backlog(project, FAST).list_new()
    runner.help_with(job.pk)
    Job.objects.update(state=Job.State.RUNNING)
    rival = enqueue(project.pk, "purge")
    runner.help_with(job.pk)
    assert not project.vectors.exists()
    rival.delete()
    runner.help_with(job.pk)
    assert project.vectors.count() == 10


def test_a_backlog_wakes_the_model_at_its_start_and_its_end(
    project, add_images, work, small_chunks
):
    add_images(30)
    work()
    assert Revision.objects.get(topic=VECTORS).number == 2


def test_an_invited_worker_shares_a_backlog_and_invites_the_next(
    project, add_images, small_chunks, monkeypatch
):
    add_images(40)
    job, invited, stored_by_then = enqueue(project.pk, EMBED), [], []

    def come_once(job):
        invited.append(job.pk)
        if len(invited) == 1:
            runner.help_with(job.pk)
            stored_by_then.append(project.vectors.count())

    monkeypatch.setattr(embedding, "invite", come_once)
    runner.execute(job.pk)
    # The helper leaves alone the chunk that the job has under way.
    assert (invited, stored_by_then) == ([job.pk] * 2, [36])
    assert project.vectors.count() == 40 and project.jobs.get(kind=EMBED).state == Job.State.DONE


def test_the_parts_of_one_upload_are_read_as_one(project, api, admin):
    client, more = api(admin), {}
    for part in range(3):
        files = [SimpleUploadedFile(f"{part}-{n}.jpg", jpeg(10 * part + n)) for n in range(10)]
        more["began"] = client.post("images/", {"files": files, **more}, "multipart").json()[
            "began"
        ]
    assert {image.path[0] for image in take(project, 10)} == set("012")
