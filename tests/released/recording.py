"""Reading a site through its commands and HTTP API.

The generator calls these functions on the release and the tests call them on the current code, so
their results are comparable.
"""

import csv
import gzip
import hashlib
import io
import json
import lzma
import re
import tarfile
import time
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import requests

FIXTURE_DIRECTORY = Path(__file__).with_name("format-1")
PASSWORD = "fixture password"
# The scheduler enqueues missed jobs every 5 s, so a shorter idle period doesn't show that all ran.
SWEEP_SECONDS = 5.5
REQUEST_TIMEOUT = JOB_TIMEOUT = 300


def read_fixture(name):
    """Return the bytes of the fixture `name`, decompressed if it is stored as `name`.xz."""
    path = FIXTURE_DIRECTORY / name
    if path.exists():
        return path.read_bytes()
    return lzma.decompress(path.with_name(f"{path.name}.xz").read_bytes())


def read_json_fixture(name):
    return json.loads(read_fixture(name))


def extract_tar(content, output_directory):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        archive.extractall(output_directory, filter="data")
    return output_directory


class ApiClient:
    """Sends requests with a bearer token. A relative path starts at `/api/v1/` + `prefix`."""

    def __init__(self, site_url, token, prefix=""):
        self.site_url, self.token, self.prefix = site_url, token, prefix
        self.session = create_session()
        self.session.headers["Authorization"] = f"Bearer {token}"

    def for_project(self, slug):
        return ApiClient(self.site_url, self.token, f"projects/{slug}/")

    def send_request(self, method, path, **options):
        url = f"{self.site_url}/api/v1/{self.prefix}{path}"
        response = self.session.request(method, url, timeout=REQUEST_TIMEOUT, **options)
        if not response.ok:
            raise RuntimeError(f"{method} {url} gave {response.status_code}: {response.text[:500]}")
        return response

    def get(self, path=""):
        return self.send_request("GET", path).json()

    def send_json(self, method, path, body=None):
        response = self.send_request(method, path, json=body)
        return response.json() if response.content else None

    def post(self, path, body=None):
        return self.send_json("POST", path, body)

    def post_files(self, path, files, **fields):
        parts = [("files", item) for item in files.items()]
        return self.send_request("POST", path, files=parts, data=fields).json()


def create_session():
    session = requests.Session()
    session.trust_env = False
    return session


def log_in(site_url, username, password):
    """Submit the login form. Return the session, or None if the form is rejected."""
    session, url = create_session(), f"{site_url}/accounts/login/"
    session.get(url, timeout=REQUEST_TIMEOUT)
    form = {
        "username": username,
        "password": password,
        "csrfmiddlewaretoken": session.cookies["csrftoken"],
    }
    response = session.post(url, data=form, allow_redirects=False, timeout=REQUEST_TIMEOUT)
    return session if response.is_redirect else None


def get_page_statuses(session, site_url, paths):
    """Return the HTTP status of each path, after redirects. A redirect to the login page is 401."""
    statuses = {}
    for path in paths:
        response = session.get(site_url + path, timeout=REQUEST_TIMEOUT)
        needs_login = response.history and urlsplit(response.url).path == "/accounts/login/"
        statuses[path] = 401 if needs_login else response.status_code
    return statuses


def wait_for_jobs(site_admin, idle_seconds=SWEEP_SECONDS):
    """Wait until no job has been queued or running for `idle_seconds`. Raise if one has failed."""
    start = busy_at = time.monotonic()
    while time.monotonic() < busy_at + idle_seconds:
        time.sleep(0.25)
        operations = site_admin.get("operations/")
        if operations["failed_jobs"]:
            raise RuntimeError(f"Jobs failed: {operations['failed_jobs']}")
        if any(queue["waiting"] or queue["running"] for queue in operations["queues"]):
            busy_at = time.monotonic()
        if busy_at > start + JOB_TIMEOUT:
            raise TimeoutError(f"Jobs are unfinished after {JOB_TIMEOUT} s: {operations['queues']}")


def parse_csv(content):
    reader = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    return {"csv_columns": reader.fieldnames, "rows": list(reader)}


def parse_file(name, content):
    """Convert a file to JSON values by the extension of `name`. Other files become a SHA-256."""
    match name.rpartition(".")[2]:
        case "json":
            return json.loads(content)
        case "jsonl":
            return [json.loads(line) for line in content.splitlines()]
        case "csv":
            return parse_csv(content)
        case "md":
            # A data card is prose, except for its Label Studio configuration.
            return {"choices": re.findall(r'<Choice value="([^"]*)"', content.decode())}
        case "zip":
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return {each: parse_file(each, archive.read(each)) for each in archive.namelist()}
    return hashlib.sha256(content).hexdigest()


def fetch_responses(client, paths):
    """Return the parsed body of a GET request to each path."""
    extensions = {"json": "json", "jsonl": "jsonl", "csv": "csv", "markdown": "md", "zip": "zip"}
    bodies = {}
    for path in paths:
        response = client.send_request("GET", path)
        subtype = re.match(r"\w+/([\w+]+)", response.headers["Content-Type"])[1]
        bodies[path] = parse_file(extensions.get(subtype, "bin"), response.content)
    return bodies


def describe_backup(path):
    """Return the parts of a backup that its documented format fixes."""
    with tarfile.open(path) as archive:
        members = {member: archive.extractfile(member).read() for member in archive}
    contents = {member.name: content for member, content in members.items()}
    names = list(contents)
    header, end = json.loads(contents[names[0]]), json.loads(contents[names[-1]])
    chunks = [json.loads(gzip.decompress(contents[n])) for n in names if n.startswith("tables/")]
    return {
        "member_order": list(dict.fromkeys(name.partition("/")[0] for name in names)),
        "format": header["format"],
        "header_types": {key: type(value).__name__ for key, value in header.items()},
        "end_types": {key: type(value).__name__ for key, value in end.items()},
        "chunk_types": {key: type(value).__name__ for key, value in chunks[0].items()},
        "fault_count": end["faults"],
        "wrong_hashes": [
            member.name
            for member, content in members.items()
            if member.pax_headers.get("SKYSITE.sha256") != hashlib.sha256(content).hexdigest()
        ],
        "has_original": {
            sha256: True
            for name, content in contents.items()
            if name.startswith("files/") and (sha256 := hashlib.sha256(content).hexdigest()) in name
        },
    }


def predict_with_model(run_command, slug, model_path, image_directory):
    """Load a model zip into a new project, and return its predictions for `image_directory`.

    `run_command` takes the arguments of `skysite`, and returns its stdout.
    """
    with zipfile.ZipFile(model_path) as archive:
        keys = [each["key"] for each in json.loads(archive.read("model.json"))["classes"]]
    run_command("ingest", slug, min(image_directory.iterdir()), "--classes", ",".join(keys))
    run_command("model", slug, "load", model_path)
    return {
        "models": parse_csv(run_command("model", slug, "list").encode()),
        "predictions": parse_csv(run_command("predict", slug, image_directory).encode()),
    }


def import_export(run_command, slug, export_path, images_path, class_keys):
    """Import an export into a new project, and return each image's labels by its SHA-256.

    A zip brings its own images. Other formats label the images in the archive `images_path`.
    """
    classes = ("--classes", ",".join(class_keys))
    if export_path.suffix == ".zip":
        run_command("ingest", slug, export_path, *classes, "--labels", "folders")
    else:
        run_command("ingest", slug, images_path, *classes)
        run_command("labels", slug, export_path)
    records = parse_file("jsonl", run_command("export", slug, "--format", "jsonl").encode())
    image_fields = ("path", "source", "captured_at", "label", "basis", "state")
    annotation_fields = ("origin", "kind", "author", "label")
    return {
        record["sha256"]: {field: record[field] for field in image_fields}
        | {
            "annotations": [
                {field: annotation[field] for field in annotation_fields}
                for annotation in record["annotations"]
            ]
        }
        for record in records
    }
