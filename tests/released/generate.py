"""Generate the fixtures of a release, by running its commands and calling its HTTP API.

    git worktree add ../released 18404e1
    python -m tests.released.generate ../released tests/released/format-1

Splits and tokens are random, so each run gives different files. Never regenerate a release's
fixtures to make a test pass: they stand for the data that users already have.
"""

import argparse
import gzip
import io
import json
import lzma
import re
import shutil
import socket
import sqlite3
import tarfile
import threading
import zipfile
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink

from benchmarks.fleet import free_port
from benchmarks.site import temporary_site
from tests.released import introspection, recording, scenario
from tests.released.weights import write_weights

EXPORT_PATHS = {
    "export.csv": "export/?format=csv",
    "export.jsonl": "export/?format=jsonl",
    "folders.zip": "export/?format=folders",
    "label-studio.json": "export/?format=label-studio",
    "card.md": "export/?format=card",
    "release.zip": "dataset/?licence=CC-BY-4.0",
}
IMPORTED_EXPORTS = [
    *(f"clouds/{name}" for name in EXPORT_PATHS if name != "card.md"),
    "rain/folders.zip",
]
PROJECT_PATHS = [
    *("", "classes/", "guide/", "sources/", "members/", "invitations/", "imports/", "jobs/"),
    *("images/?limit=1000&sort=oldest", "annotations/?limit=10000", "withdrawals/", "quality/"),
    *("review/", "model/", "models/", "models/live/", "models/history/", "models/backbone/"),
    *("runs/", "schedules/", "auto-accept/", "alerts/", "alert-rules/", "survey-rule/"),
]


class WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()


@contextmanager
def run_alert_receivers():
    """Run an SMTP server and a webhook receiver on the loopback interface, and yield their URLs."""
    smtp = Controller(Sink(), hostname="127.0.0.1", port=free_port())
    with HTTPServer(("127.0.0.1", 0), WebhookHandler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        smtp.start()
        try:
            yield f"smtp://127.0.0.1:{smtp.port}", f"http://127.0.0.1:{http.server_port}/alerts"
        finally:
            smtp.stop()
            http.shutdown()


def list_api_paths(site_admin):
    """Return the GET routes whose responses are recorded, relative to `/api/v1/`."""
    paths = ["me/", "people/", "tokens/", "projects/", "schemes/", "recipes/", "operations/log/"]
    for slug in scenario.PROJECT_SLUGS:
        project = site_admin.for_project(slug)
        relative_paths = [*PROJECT_PATHS, *EXPORT_PATHS.values()]
        for item in project.get("imports/"):
            relative_paths += [f"imports/{item['id']}/report/{end}" for end in ("", "csv/")]
            if item["kind"] == "gauge":
                relative_paths.append(f"imports/{item['id']}/series/")
        for run in project.get("runs/"):
            relative_paths += [f"runs/{run['id']}/", f"runs/{run['id']}/labels/"]
            relative_paths += [
                f"models/{run['model']}/",
                f"dataset/?licence=CC0-1.0&run={run['id']}",
            ]
        first_id = scenario.list_images(project)[0]["id"]
        relative_paths += [f"images/{first_id}/", f"images/{first_id}/original/"]
        source_ids = {source["name"]: source["id"] for source in project.get("sources/")}
        if slug == "clouds":
            class_ids = {each["key"]: each["id"] for each in project.get("classes/")}
            relative_paths.append(f"classes/{class_ids['cirrus']}/threshold/")
        for name, tables in {
            "roof": ["hours", "daily-hours", "survey", "days", "nights"],
            "yard": ["hours", "daily-hours", "gauge"],
        }.items():
            if name in source_ids:
                source = f"sources/{source_ids[name]}"
                dates = "since=2024-03-28&until=2024-04-02"
                if name == "yard":
                    dates = "since=2024-07-01&until=2024-07-21"
                relative_paths += [f"{source}/tables/{t}/?format=csv&{dates}" for t in tables]
                relative_paths += [f"{source}/frames/?{dates.replace('&', 'T00:00Z&')}T00:00Z"]
                relative_paths += [
                    f"{source}/now/",
                    f"comparison/?sources={name}&format=csv&{dates}",
                ]
        paths += [f"projects/{slug}/{path}" for path in relative_paths]
    return paths


def call_in_release(site, function_name):
    """Return the result of a function of `introspection`, called inside the release."""
    code = (
        "import json, runpy; "
        f"print(json.dumps(runpy.run_path({introspection.__file__!r})[{function_name!r}]()))"
    )
    return json.loads(site.run("shell", "--no-imports", "-c", code).stdout)


def edit_database(path):
    """Make the only two changes that don't go through the release's public interfaces."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        # An invitation expires after seven days, and then the API no longer lists it.
        connection.execute("UPDATE accounts_invitation SET expires_at = '2100-01-01 00:00:00'")
        # A job keeps the name of its last worker, which contains the host name.
        connection.execute("UPDATE labeling_job SET worker = 'localhost:1' WHERE worker != ''")


def create_tar(files):
    """Return a tar of `files`, a dictionary of contents by name, without owners or times."""
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return output.getvalue()


def archive_data_directory(directory):
    with closing(sqlite3.connect(directory / "skysite.sqlite3")) as connection:
        # Deleted rows, such as those of workers with their host names, stay in free pages.
        connection.execute("VACUUM")
    paths = [directory / "skysite.sqlite3", directory / "secret-key"]
    paths += sorted(path for path in (directory / "files").rglob("*") if path.is_file())
    return create_tar({str(path.relative_to(directory)): path.read_bytes() for path in paths})


def check_no_local_names(name, content, pattern):
    """Raise if `content`, or a member of it if it is an archive, matches `pattern`."""
    if content.startswith(b"\x1f\x8b"):
        content = gzip.decompress(content)
    if content.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                check_no_local_names(f"{name}/{member}", archive.read(member), pattern)
    elif name.endswith(".tar"):
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            for member in archive:
                member_content = archive.extractfile(member).read()
                check_no_local_names(f"{name}/{member.name}", member_content, pattern)
    elif found := re.search(pattern, content):
        raise RuntimeError(f"{name} contains {found[0]}, which identifies this machine.")


def record_site(site, webhook_url, directory):
    """Fill `site` with the scenario, and return its fixtures by name. Files go in `directory`."""
    (site.folder / "data").mkdir()
    (site.folder / "data/secret-key").write_text("fixture-secret-key-" * 3, encoding="utf-8")
    data = scenario.Scenario(site, webhook_url)
    data.create_clouds_project()
    site.run("model", "clouds", "download", data.recipe_model, directory / "recipe-model.zip")
    site.run("model", "clouds", "download", "live", directory / "live-model.zip")
    fixtures = {path.name: path.read_bytes() for path in directory.glob("*-model.zip")}
    data.create_consensus_project(fixtures["recipe-model.zip"])
    data.create_station_project()
    data.create_rain_project()
    recording.wait_for_jobs(data.site_admin)

    paths = call_in_release(site, "list_example_paths")
    session = recording.log_in(site.url, "site-admin", recording.PASSWORD)
    pages = [path for path in paths if not path.startswith("/api/")]
    pages += [path.replace("/clouds/", "/station/") for path in pages if "station" in path]
    statuses = recording.get_page_statuses(session, site.url, pages)
    fixtures["interfaces.json"] = {
        "commands": call_in_release(site, "describe_commands"),
        "paths": paths,
        "pages": [path for path, status in statuses.items() if status == 200],
    }
    fixtures["openapi.json"] = data.site_admin.get("schema/")
    fixtures["credentials.json"] = {
        "tokens": data.tokens,
        "camera_token": data.camera_token,
        "invitation_path": data.invitation_path,
    }
    edit_database(site.folder / "data/skysite.sqlite3")
    api_paths = list_api_paths(data.site_admin)
    fixtures["responses.json"] = recording.fetch_responses(data.site_admin, api_paths)
    inputs = {"images.zip": scenario.create_zip(scenario.create_cloud_images())}
    inputs |= {f"probes/{name}": each for name, each in scenario.create_probe_images().items()}
    for slug in scenario.PROJECT_SLUGS:
        project = data.site_admin.for_project(slug)
        inputs |= {
            f"{slug}/{name}": project.send_request("GET", path).content
            for name, path in EXPORT_PATHS.items()
        }
    fixtures["exports.tar"] = create_tar(inputs)
    recording.wait_for_jobs(data.site_admin)
    site.stop()
    edit_database(site.folder / "data/skysite.sqlite3")
    fixtures["data-directory.tar"] = archive_data_directory(site.folder / "data")
    site.run("backup", directory / "backup.tar")
    fixtures["backup.tar"] = (directory / "backup.tar").read_bytes()
    return fixtures


def record_commands(site, fixtures, directory):
    """Return what the release's commands make of its own model zips and exports."""

    def run_command(*arguments):
        return site.run(*arguments).stdout

    recording.extract_tar(fixtures["exports.tar"], directory)
    results = {"models": {}, "imports": {}}
    for name in ("live-model", "recipe-model"):
        results["models"][name] = recording.predict_with_model(
            run_command, name, directory / f"{name}.zip", directory / "probes"
        )
    for index, name in enumerate(IMPORTED_EXPORTS):
        classes = fixtures["responses.json"][f"projects/{name.partition('/')[0]}/classes/"]
        keys = [each["key"] for each in classes]
        results["imports"][name] = recording.import_export(
            run_command, f"copy-{index}", directory / name, directory / "images.zip", keys
        )
    return results


def generate_fixtures(checkout, output_directory):
    with TemporaryDirectory() as temporary, run_alert_receivers() as (smtp_url, webhook_url):
        directory = Path(temporary)
        write_weights(directory / "weights")
        environment = {
            "PYTHONPATH": str(checkout),
            "DATABASE_URL": "",
            "REDIS_URL": "",
            "HF_HUB_OFFLINE": "1",
            "OMP_NUM_THREADS": "1",
            "SKYSITE_WEIGHTS_DIR": str(directory / "weights"),
            "SKYSITE_CACHE_DIR": str(directory / "cache"),
            "SKYSITE_EMAIL_URL": smtp_url,
        }
        with temporary_site(**environment) as site:
            code = "import skysite; print(skysite.__file__)"
            package = Path(site.run("shell", "--no-imports", "-c", code).stdout.strip())
            if not package.is_relative_to(checkout):
                raise RuntimeError(f"skysite was imported from {package}, outside {checkout}.")
            shutil.rmtree(site.folder / "data")
            fixtures = record_site(site, webhook_url, directory)
            fixtures["command-results.json"] = record_commands(site, fixtures, directory)
    manual = (checkout / "docs/operations.md").read_text(encoding="utf-8")
    fixtures["interfaces.json"]["settings"] = re.findall(
        r"^\| `(SKYSITE_\w+|DATABASE_URL|REDIS_URL)` \|", manual, re.MULTILINE
    )
    local_paths = [
        f"{path}/" for path in (checkout, directory.parent, Path.home(), "site-packages")
    ]
    worker_name = rf"{re.escape(socket.gethostname())}:\d"
    pattern = "|".join([worker_name, *map(re.escape, local_paths)]).encode()
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, content in fixtures.items():
        if not isinstance(content, bytes):
            content = json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n"
        if name == "credentials.json":
            (output_directory / name).write_bytes(content)
        else:
            (output_directory / f"{name}.xz").write_bytes(lzma.compress(content))
        check_no_local_names(name, content, pattern)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="a checkout of the release")
    parser.add_argument("output_directory", type=Path)
    arguments = parser.parse_args()
    generate_fixtures(arguments.checkout.resolve(), arguments.output_directory)
