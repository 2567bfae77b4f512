from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from labeling.jobs import control, revisions, run
from labeling.jobs.dispatch import enqueue
from labeling.jobs.kinds import KINDS, JobKind, Queue
from labeling.jobs.run import JobError
from labeling.jobs.runner import execute
from labeling.jobs.sweep import sweep
from labeling.models import Job
from skysite.celery import app

pytestmark = pytest.mark.either

steps = []


def follow_steps(current):
    steps.pop(0)(current)


@pytest.fixture
def job(project, monkeypatch):
    kind = JobKind("probe", "Probe", Queue.BULK, f"{__name__}.follow_steps", follows=("weather",))
    monkeypatch.setitem(KINDS, kind.key, kind)
    steps.clear()
    return enqueue(project.pk, kind.key)


def state(job):
    job.refresh_from_db()
    return job.state


def age(job, seconds, **changes):
    Job.objects.filter(pk=job.pk).update(
        touched_at=timezone.now() - timedelta(seconds=seconds), **changes
    )


def messages_waiting():
    with app.connection_for_write() as connection:
        connection.default_channel.queue_declare("bulk")
        return connection.default_channel.queue_purge("bulk") or 0


def test_a_message_delivered_twice_runs_once(job):
    steps.append(lambda current: current.progress(3, 3))
    assert [execute(job.pk), execute(job.pk), execute(10**9)] == [True, False, False]
    assert (state(job), job.done) == ("done", 3)


@pytest.mark.django_db(transaction=True)
def test_a_burst_of_changes_sends_one_message_and_a_lost_one_is_sent_again(project, job):
    control.cancel(job)
    messages_waiting()
    for _ in range(20):
        with transaction.atomic():
            revisions.announce(project, "weather")
    assert messages_waiting() == 1
    sweep()
    assert messages_waiting() == 0
    age(job, 11)
    sweep()
    assert messages_waiting() == 1


def test_a_change_during_a_run_brings_another(project, job):
    steps.extend([lambda current: revisions.announce(project, "weather"), lambda current: None])
    execute(job.pk)
    assert state(job) == "queued"
    execute(job.pk)
    sweep()
    assert state(job) == "done"


def test_the_sweep_finds_a_change_that_woke_nobody(project, job):
    job.delete()
    revisions.announce(project, "weather")
    sweep()
    assert project.jobs.get().state == "queued"


def test_a_silent_workers_job_is_retried_and_at_last_fails_with_a_reason(job):
    age(job, 5, state="running")
    sweep()
    assert state(job) == "running"
    seen = []
    for _ in range(3):
        age(job, 30, state="running")
        sweep()
        seen.append(state(job))
    age(job, 1000)
    sweep()
    assert [*seen, state(job)] == ["queued", "queued", "failed", "failed"]
    assert "died 3 times" in job.message


def test_a_worker_taken_for_dead_changes_nothing_when_it_wakes(job):
    def outlive(current):
        Job.objects.update(claim="another worker's", done=7)
        current.progress(1, 2)

    steps.append(outlive)
    execute(job.pk)
    assert (state(job), job.done) == ("running", 7)


@pytest.mark.parametrize(
    ("error", "message"),
    [(JobError("No %(x)s.", x="100% rain"), "No 100% rain."), (KeyError("k"), "KeyError: 'k'")],
)
def test_a_failure_is_reported_and_tried_again_later(job, error, message):
    def fail(current):
        raise error

    steps.extend([fail, lambda current: None])
    execute(job.pk)
    assert state(job) == "failed" and message in job.message
    age(job, 61)
    sweep()
    execute(job.pk)
    assert (state(job), job.message) == ("done", "")


def test_a_long_job_makes_way_and_goes_on_from_its_checkpoint(project, job, monkeypatch):
    monkeypatch.setattr(run, "TURN_SECONDS", 0)
    enqueue(project.pk, "suggest")
    resumed = []
    steps.append(lambda current: current.progress(1, 2, checkpoint=[41]))
    steps.append(lambda current: resumed.append(current.job.checkpoint))
    execute(job.pk)
    assert state(job) == "queued"
    execute(job.pk)
    assert (state(job), resumed) == ("done", [[41]])


def test_an_admin_cancels_and_resumes(project, api, admin, job):
    revisions.announce(project, "weather")
    assert api(admin).post(f"jobs/{job.pk}/cancel/").json()["state"] == "cancelled"
    sweep()
    assert not execute(job.pk)
    assert api(admin).post(f"jobs/{job.pk}/resume/").json()["state"] == "queued"
