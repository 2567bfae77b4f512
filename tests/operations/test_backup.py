import gzip
import itertools
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from benchmarks.site import temporary_site
from labeling.errors import RefusedError
from labeling.models import Verdict
from skysite.backups import inventory, restoring, tables, upgrading
from tests.pictures import colour_of

EMBEDDED = {"DATABASE_URL": "", "REDIS_URL": ""}
pytestmark = pytest.mark.django_db(transaction=True)


def rows_in(backup):
    skipped = ("tables/operations_action", "skysite-backup.json", "end.json")
    with tarfile.open(backup) as tar:
        return {
            each.name: gzip.decompress(data) if each.name.endswith(".gz") else data
            for each in tar
            if not each.name.startswith(skipped) and (data := tar.extractfile(each).read())
        }


@pytest.mark.long
@pytest.mark.once
def test_a_backup_made_while_people_label_moves_between_the_databases(
    trained, project, api, annotator, command, servers, tmp_path
):
    client, stop = api(annotator), threading.Event()

    def label():
        for image, shift in zip(itertools.cycle(trained), itertools.count()):
            client.label(image, ["red", "green", colour_of(image.path)][shift // len(trained) % 3])
            if stop.is_set():
                break
        connection.close()

    client.label(trained[0], "red")
    with ThreadPoolExecutor(1) as pool, pytest.MonkeyPatch.context() as patch:
        labelling, read = pool.submit(label), tables.read
        # Labels are sure to land between one table and the next.
        patch.setattr(tables, "read", lambda table: time.sleep(0.01) or read(table))
        before = project.annotations.count()
        try:
            assert command("backup", tmp_path / "0.tar")[2] == 0
        finally:
            stop.set()
        labelling.result()
    assert project.annotations.count() > before + 2
    for number, env in enumerate((servers, EMBEDDED), 1):
        with temporary_site(**env) as site:
            site.run("restore", tmp_path / f"{number - 1}.tar")
            site.run("backup", tmp_path / f"{number}.tar")
            if env is servers:
                assert "0 faults" in site.run("audit").stderr
                # New rows get ids after the restored ones.
                site.run("adduser", "newcomer", "--token")
            else:
                assert "--overwrite" in site.run("restore", tmp_path / "0.tar", expect=1).stderr
                assert (
                    "before-restore"
                    in site.run("restore", tmp_path / "0.tar", "--overwrite").stderr
                )
    assert rows_in(tmp_path / "0.tar") == rows_in(tmp_path / "1.tar") == rows_in(tmp_path / "2.tar")


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data.replace(b"JFIF", b"JFIX", 1), "damaged at files/"),
        (lambda data: b"path,label\n", "no backup of Skysite"),
    ],
)
def test_a_harmed_backup_changes_nothing(image, command, tmp_path, harm, message):
    command("backup", file := tmp_path / "b.tar")
    file.write_bytes(harm(file.read_bytes()))
    with pytest.raises(RefusedError, match=message):
        restoring.restore(file, overwrite=True, advance=id, say=id)
    image.refresh_from_db()


def test_data_from_a_newer_version_is_refused(image, command, tmp_path):
    (recorder := MigrationRecorder(connection)).record_applied("labeling", "9999_future")
    try:
        with pytest.raises(RefusedError, match="newer version"):
            upgrading.prepare_database(id)
        copy = upgrading.keep_copy("test")
    finally:
        recorder.record_unapplied("labeling", "9999_future")
    with pytest.raises(RefusedError, match="newer version"):
        restoring.restore(copy, overwrite=True, advance=id, say=id)


@pytest.mark.either
def test_a_copy_is_kept_before_an_upgrade(image, settings):
    call_command("migrate", "operations", "zero", verbosity=0)
    upgrading.prepare_database((said := []).append)
    (copy,) = [each for each in (settings.DATA_DIR / "backups").iterdir() if str(each) in said[0]]
    assert image.sha256.encode() in rows_in(copy)["tables/labeling_image/0.json.gz"]
    assert "operations_action" in connection.introspection.table_names()


def test_the_audit_names_each_fault_and_repairs_verdicts(
    untested, add_images, api, annotator, command
):
    gone, changed, misjudged = add_images(3)
    api(annotator).label(misjudged, "blue")
    assert command("audit")[::2] == ("", 0)
    names = [next(inventory.of_image(untested, each)).name for each in (gone, changed)]
    default_storage.delete(names[0])
    default_storage.save(names[1], ContentFile(b"other"))
    Verdict.objects.update(label=untested.classes.get(key="red"))
    out, _, code = command("audit")
    assert code == 1 and [line.split(": ")[1] for line in out.splitlines()] == [
        gone.path,
        changed.path,
        misjudged.path,
    ]
    command("audit", "--repair")
    assert Verdict.objects.get().label.key == "blue" and len(command("audit")[0].splitlines()) == 2


def test_a_backup_that_lacks_files_replaces_no_whole_one(untested, image, command, tmp_path):
    command("backup", file := tmp_path / "b.tar")
    whole = file.read_bytes()
    default_storage.delete(next(inventory.of_image(untested, image)).name)
    assert command("backup", file)[2] == 1
    assert file.read_bytes() == whole and (tmp_path / "b-incomplete.tar").exists()


@pytest.mark.long
@pytest.mark.parametrize("harm", ["newer", "interrupted", "damaged"])
def test_a_restore_replaces_a_database_that_cannot_be_read(
    untested, image, command, site, tmp_path, harm
):
    def sql(*statements):
        lines = [f"connection.cursor().execute({each!r})" for each in statements]
        site.run(
            "shell", "--no-imports", "-c", ";".join(["from django.db import connection", *lines])
        )

    command("backup", file := tmp_path / "b.tar")
    site.run("restore", file)
    if harm == "newer":
        sql(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('labeling', '9999', "
            "'2030-01-01')",
            "CREATE TABLE labeling_future (n integer)",
        )
    elif harm == "interrupted":
        sql(f"CREATE TABLE {upgrading.UNFINISHED} (n integer)")
    elif site.env["DATABASE_URL"]:
        sql("DROP TABLE labeling_annotation CASCADE")
    else:
        (site.folder / "data/skysite.sqlite3").write_bytes(b"noise" * 5000)
    site.run("audit", expect=1)
    said = site.run("restore", file, "--overwrite").stderr
    assert ("before_restore" in said) == (harm != "interrupted")
    assert "1 images checked: 0 faults" in site.run("audit").stderr
