"""schemathesis, against a server of the test's own."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from django.core.servers.basehttp import WSGIRequestHandler
from django.db import connection

from inference.models import Errand
from labeling.jobs.runner import execute
from labeling.models import Job
from skysite.accounts.tokens import create_token
from tests.models import RUN, add_poor_model
from tests.pictures import jpeg

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
# These would take away what all the other requests need.
LAST = r"^DELETE /api/v1/(projects/\{slug\}|tokens/.*)/$|/demos/"


@pytest.fixture
def worker(trained, live_server):
    """For the routes that wait for one."""
    stop = threading.Event()

    def work():
        while not stop.wait(0.05):
            for job in Job.objects.filter(state="queued", kind__in=Errand.objects.values("kind")):
                execute(job.pk)
        connection.close()

    (thread := threading.Thread(target=work)).start()
    yield
    stop.set()
    thread.join()


@pytest.fixture
def tcp_nodelay(monkeypatch):
    """Set TCP_NODELAY on the live server, whose responses otherwise wait for a delayed ACK."""
    monkeypatch.setattr(WSGIRequestHandler, "disable_nagle_algorithm", True)


@pytest.mark.once
@pytest.mark.usefixtures("tcp_nodelay")
@pytest.mark.parametrize(
    ("phases", "examples"),
    [("fuzzing", 1), pytest.param("coverage,fuzzing", 10, marks=pytest.mark.long)],
)
def test_no_request_gives_a_500_or_an_answer_outside_the_schema(
    phases,
    examples,
    live_server,
    project,
    trained,
    site_admin,
    annotator,
    api,
    add,
    bring,
    worker,
    tmp_path,
):
    source = project.sources.create(name="roof", latitude=50, longitude=10)
    add({"20240713_001000.jpg": jpeg(99)}, source=source)
    api(annotator).label(trained[0], "red")
    add_poor_model(project)
    known = {
        "slug": "sky",
        "image_id": trained[0].pk,
        "class_id": project.classes.first().pk,
        "source_id": source.pk,
        "user_id": annotator.pk,
        "run_id": project.runs.create(**RUN).pk,
        "job_id": project.jobs.first().pk,
        "rule_id": project.alert_rules.create(kind="silent").pk,
        "model": "live",
        "table": "hours",
        "chart": "calendar",
        "import_id": bring("labels", b"file,label\n0000,red", apply=False)["id"],
        "rendition": "view",
    }
    lines = [f'"path.{name}" = {value!r}' for name, value in known.items()]
    (tmp_path / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{live_server.url}/api/v1/schema/",
    ]
    command += [
        "--header",
        f"Authorization: Bearer {create_token(site_admin)}",
        "--checks",
        ",".join(CHECKS),
    ]
    command += [
        "--phases",
        phases,
        f"--max-examples={examples}",
        "--seed=1",
        "--no-shrink",
        "--request-timeout=120",
    ]
    command += [
        "--exclude-name-regex",
        LAST,
        "--suppress-health-check=all",
        "--continue-on-failure",
    ]
    result = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"NO_PROXY": "*"}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    print(result.stdout[-1500:])
