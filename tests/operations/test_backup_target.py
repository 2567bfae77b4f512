"""What a backup does to an existing file, and what it reports as excluded."""

import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError
from django.db import connection

from labeling.errors import RefusedError
from skysite.backups.writing import write_backup
from tests.pictures import coloured, write

pytestmark = pytest.mark.django_db(transaction=True)


def list_sections(backup):
    with tarfile.open(backup) as tar:
        return list(dict.fromkeys(name.partition("/")[0] for name in tar.getnames()))


def test_concurrent_backup_to_same_file_is_refused(image, tmp_path):
    target, attempts = tmp_path / "b.tar", []

    def write_second_backup():
        try:
            write_backup(target, with_files=False)
        finally:
            connection.close()

    def start_second_backup(_count):
        if not attempts:
            with ThreadPoolExecutor(1) as pool:
                attempts.append(pool.submit(write_second_backup))

    write_backup(target, with_files=True, advance=start_second_backup)

    with pytest.raises(RefusedError, match="Another backup"):
        attempts[0].result()
    assert list_sections(target) == ["skysite-backup.json", "files", "tables", "end.json"]


def test_partial_file_of_killed_backup_is_deleted(image, command, tmp_path):
    (tmp_path / f"b[1].tar.{'0' * 32}.partial").touch()
    (unrelated := tmp_path / f"b1.tar.{'0' * 32}.partial").touch()

    command("backup", tmp_path / "b[1].tar")

    assert list(tmp_path.glob("*.partial")) == [unrelated]


def test_missing_target_directory_is_refused(image, command, tmp_path):
    with pytest.raises(CommandError, match="No such file"):
        command("backup", tmp_path / "unmounted" / "b.tar")


def test_no_files_backup_replaces_only_a_backup_without_files(image, command, tmp_path):
    target = tmp_path / "b.tar"
    assert [command("backup", target, "--no-files")[2] for _ in range(2)] == [0, 0]
    assert command("backup", target)[2] == 0
    full_backup = target.read_bytes()

    _, stderr, exit_code = command("backup", target, "--no-files")

    assert (exit_code, target.read_bytes()) == (1, full_backup)
    assert "b-incomplete.tar" in stderr
    assert "files" not in list_sections(tmp_path / "b-incomplete.tar")


def test_backup_reports_in_place_originals(image, command, tmp_path):
    assert "In-place" not in command("backup", tmp_path / "b.tar")[1]
    command("ingest", "sky", write(tmp_path / "archive", coloured(2, 10)), "--in-place")

    _, stderr, exit_code = command("backup", tmp_path / "b.tar")

    assert exit_code == 0
    assert f"of sky that aren't in the backup: 2, such as {tmp_path / 'archive'}" in stderr
