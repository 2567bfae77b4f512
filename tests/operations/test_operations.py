import logging
import subprocess
import sys

import pytest
from django.utils.timezone import now

from inference.backbone.parts import FAST
from inference.backlog import MOST_TRIES, Backlog
from labeling.jobs.dispatch import enqueue
from labeling.jobs.presence import present
from labeling.models import Job
from skysite.checks import check_site
from skysite.logs import Formatter
from tests.pictures import jpeg


@pytest.mark.django_db(transaction=True)
def test_the_page_shows_workers_and_retries_a_failed_job(project, api, site_admin):
    job, boss = enqueue(project.pk, "embed"), api(site_admin)
    Job.objects.update(state="failed", error="The disk is full.", attempts=3)
    with present("bulk,training", "A graphics card"):
        page = boss.get("/operations/").text
        queues = {
            each["name"]: each["workers"]
            for each in boss.get("/api/v1/operations/").json()["queues"]
        }
    assert "A graphics card" in page and "The disk is full." in page
    assert queues == {"quick": 0, "bulk": 1, "training": 1}
    boss.post(f"/operations/jobs/{job.pk}/retry/")
    assert Job.objects.get(pk=job.pk).state == "queued"
    assert boss.get("/api/v1/operations/").json()["workers"] == []


def test_an_image_on_which_workers_die_is_set_aside_alone(
    project, add_images, api, site_admin, work
):
    add_images(5)
    (backlog := Backlog(project, FAST)).list_new()
    backlog.take(5)
    (deadly,) = {backlog.take_abandoned(now())[0] for _ in range(MOST_TRIES - 1)}
    work()
    boss = api(site_admin)
    assert [e["id"] for e in boss.get("/api/v1/operations/").json()["set_aside"]] == [deadly.pk]
    assert (
        set(Job.objects.values_list("state", flat=True)) == {"done"} and not backlog.rows.exists()
    )
    boss.post("/api/v1/operations/images/retry/")
    assert backlog.rows.get().image_id == deadly.pk


def test_metrics_need_their_token(image, client, settings):
    assert client.get("/metrics").status_code == 404
    settings.METRICS_TOKEN = "t" * 32
    assert client.get("/metrics", headers={"Authorization": "Bearer other"}).status_code == 401
    text = client.get("/metrics", headers={"Authorization": f"Bearer {'t' * 32}"}).text
    assert 'skysite_images{project="sky",state="open"} 1.0' in text


@pytest.mark.parametrize(
    "text",
    [
        "postgres://skysite:{}@database/skysite",
        "GET /accounts/join/{}/",
        "/accounts/reset/MQ/{}/",
        "Authorization: Bearer {}",
        "token sky_{}",
        "cam_{}",
    ],
)
def test_the_log_holds_no_secret(text):
    secret = "Zx9-" * 8
    record = logging.makeLogRecord(
        {"msg": "failed", "exc_info": (OSError, OSError(text.format(secret)), None)}
    )
    assert "[hidden]" in (line := Formatter().format(record)) and secret not in line


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("SKYSITE_DEBUG", "maybe", "true or false"),
        ("SKYSITE_LEASE_SECONDS", "5m", "a number"),
        ("DATABASE_URL", "mysql://me:private@host/db", "postgres://user"),
    ],
)
def test_a_wrong_setting_is_named_with_its_remedy(name, value, remedy, monkeypatch):
    monkeypatch.setenv(name, value)
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE")
    said = subprocess.run(
        [sys.executable, "-m", "skysite", "serve"], capture_output=True, text=True, timeout=60
    ).stderr
    assert name in said and remedy in said and "private" not in said and "Traceback" not in said


def test_start_up_finds_a_misspelt_name_a_weak_key_and_a_missing_store(
    project, settings, monkeypatch, tmp_path
):
    assert check_site() == []
    monkeypatch.setenv("SKYSITE_DATADIR", "/data")
    settings.SECRET_KEY, settings.MEDIA_ROOT = "secret", tmp_path
    hints = [each.hint for each in check_site()]
    assert len(hints) == 3 and "SKYSITE_DATA_DIR" in hints[0] and "SKYSITE_FILE_STORE" in hints[2]


def test_an_upload_is_never_served_as_a_page(project, add, api, admin):
    (outcome,) = add({"a.html": jpeg() + b"<script>alert(1)</script>"})
    response = api(admin).get(f"images/{outcome.image_id}/original/")
    assert (
        "html" not in response["Content-Type"] and response["X-Content-Type-Options"] == "nosniff"
    )
    assert "sandbox" in response["Content-Security-Policy"]


def test_a_list_comes_in_pages_and_by_filters(project, api, admin):
    for name in "abcde":
        project.sources.create(name=name)
    client, address, pages = api(admin), "sources/?limit=2", []
    while address:
        response = client.get(address)
        pages.append("".join(each["name"] for each in response.json()))
        address = response.get("Link", "").partition("testserver")[2].partition(">")[0]
    assert pages == ["ab", "cd", "e"]
    assert [each["name"] for each in client.get("sources/?name=c").json()] == ["c"]
    assert "limit" in client.get("sources/?limit=0").json()["detail"]
