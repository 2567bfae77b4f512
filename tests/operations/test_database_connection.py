import sqlite3
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
from django.db import connection

from labeling.models import Project
from skysite.backups import tables
from skysite.sqlite.journal import build_pragmas

pytestmark = pytest.mark.either


@pytest.mark.parametrize(
    ("directory_name", "expected_mode"),
    [("home", "truncate"), ("home/local", "wal"), ("home-2", "wal"), ("link", "truncate")],
)
def test_journal_mode_follows_file_system(tmp_path, monkeypatch, directory_name, expected_mode):
    mounts = {"": "ext4", "home": "nfs4", "home/local": "xfs"}
    partitions = [SimpleNamespace(mountpoint=tmp_path / k, fstype=v) for k, v in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: partitions)  # noqa: A006
    (tmp_path / "link").symlink_to(tmp_path / "home")
    for name in ("home/local", "home-2"):
        (tmp_path / name).mkdir(parents=True)
    path = tmp_path / directory_name / "site.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE existing (n)")

    with closing(sqlite3.connect(path)) as database:
        database.executescript(build_pragmas(path, durable=True))

        assert database.execute("PRAGMA journal_mode").fetchone() == (expected_mode,)


def test_connection_has_session_settings(db):
    expected = {
        "sqlite": {"PRAGMA fullfsync": 1, "PRAGMA synchronous": 2},
        "postgresql": {"SHOW jit": "off", "SHOW enable_mergejoin": "off"},
    }[connection.vendor]

    assert "options" not in connection.get_connection_params()
    with connection.cursor() as cursor:
        assert {query: cursor.execute(query).fetchone()[0] for query in expected} == expected


@pytest.mark.django_db(transaction=True)
def test_snapshot_does_not_block_writers(project, tmp_path, monkeypatch):
    if connection.vendor == "sqlite":
        # A private file, since other connections would keep the test database in WAL mode.
        connection.cursor().execute("VACUUM INTO %s", [str(path := tmp_path / "site.sqlite3")])
        options = {"timeout": 1, "init_command": "PRAGMA journal_mode=TRUNCATE"}
        connection.close()
        monkeypatch.setitem(connection.settings_dict, "NAME", path)
        monkeypatch.setitem(connection.settings_dict, "OPTIONS", options)

    with closing(connection), closing(connection.copy()) as writer:
        with tables.snapshot():
            assert Project.objects.get().name == "Sky"
            writer.cursor().execute("UPDATE labeling_project SET name = 'Renamed'")
            assert Project.objects.get().name == "Sky"
        assert Project.objects.get().name == "Renamed"
