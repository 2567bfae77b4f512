import resource
import shutil

import pytest
from kombu import Connection

from skysite import health
from skysite.broker import Channel, Transport


@pytest.mark.once
@pytest.mark.parametrize("name", ["what?", "my%20data", "a;b#c"])
def test_broker_file_is_in_data_directory(settings, tmp_path, monkeypatch, name):
    settings.DATA_DIR = tmp_path / name
    monkeypatch.setattr(Channel, "_engines", {})

    with Connection("sqlite://", transport=Transport) as broker, broker.SimpleQueue("q") as queue:
        queue.put({"id": 7})
        assert queue.get(timeout=1).payload == {"id": 7}

    assert list(tmp_path.rglob("*.sqlite3")) == [tmp_path / name / "broker.sqlite3"]


def test_healthz_fails_below_minimum_free_space(db, client, settings, monkeypatch):
    assert client.get("/healthz").status_code == 200
    monkeypatch.setattr(health, "MIN_FREE_BYTES", shutil.disk_usage(settings.DATA_DIR).total + 1)

    response = client.get("/healthz")

    assert response.status_code == 503
    assert "disk is full" in response.json()["status"]


def test_healthz_fails_when_writes_are_refused(db, rf):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        response = health.healthz(rf.get("/healthz"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert response.status_code == 503
