"""Killed processes and a lost broker cost only time."""

import psutil
import pytest

from benchmarks.site import wait_for
from tests import services
from tests.pictures import colour_of, coloured, write


def fill(site, count):
    folder = write(site.folder / "in", coloured(count))
    site.run("ingest", "sky", folder, "--classes", "red,green,blue", "--test-share", 0)
    return site.client("admin", "sky")


def label(client, count):
    images = client.next(count)
    client.post("annotations/", [{"image": i["id"], "label": colour_of(i["path"])} for i in images])


def all_suggested(client):
    return all(row["suggestion"] for row in client.export())


@pytest.mark.long
def test_a_worker_killed_in_mid_job_is_replaced(site):
    client = fill(site, 600)
    site.start()
    label(client, 20)
    wait_for(
        lambda: any(j["state"] == "running" and j["kind"] == "embed" for j in client.get("jobs/")),
        pause=0.005,
    )
    for worker in psutil.Process(site.process.pid).children():
        worker.kill()
    wait_for(lambda: all_suggested(client), pause=0.5)
    assert "restarting" in site.log.read_text()


@pytest.mark.long
def test_labels_outlive_a_killed_site_and_its_workers_do_not(site):
    client = fill(site, 30)
    site.start()
    label(client, 10)
    workers = psutil.Process(site.process.pid).children()
    site.process.kill()
    site.process.wait()
    wait_for(lambda: all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers))
    for file in (site.folder / "data").glob("broker.*"):
        file.unlink()
    site.start()
    assert client.get()["states"]["labelled"] == 10
    wait_for(lambda: all_suggested(client), pause=0.5)


@pytest.mark.once
@pytest.mark.long
def test_people_label_while_redis_is_down_and_the_model_catches_up(site):
    port = services.free_port()
    site.env["REDIS_URL"] = f"redis://127.0.0.1:{port}/0"
    with services.redis_server(port):
        client = fill(site, 30)
        site.start()
        client.wait_until_idle()
    label(client, 10)
    assert client.get()["states"]["labelled"] == 10
    with services.redis_server(port):
        wait_for(lambda: all_suggested(client), pause=0.5)
