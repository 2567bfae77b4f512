"""The hub is played by a server on loopback, as a mirror would be."""

import hashlib
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub as hub
import pytest

from benchmarks.site import wait_for
from inference import weights
from inference.backbone.parts import BACKBONES, DINOV2_SMALL, REVISIONS
from tests.pictures import coloured, write
from tests.services import free_port

NAME = Path(DINOV2_SMALL).name

pytestmark = pytest.mark.once


@pytest.fixture
def mirror(tiny_weights):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = (tiny_weights / NAME / Path(self.path).name).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", Path(self.path).parent.name)
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def bare(site):
    """A site with no weights anywhere, and no hub that answers."""
    for name in ("HF_HUB_OFFLINE", "HF_HUB_ETAG_TIMEOUT"):
        site.env.pop(name, None)
    site.env |= {
        "SKYSITE_WEIGHTS_DIR": "",
        "HF_HUB_CACHE": str(site.folder / "hub-cache"),
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
    }
    return site


@pytest.mark.long
def test_without_weights_people_label_and_are_told_why_until_they_are_carried_in(bare, mirror):
    bare.run("ingest", "sky", write(bare.folder / "in", coloured(6)), "--classes", "red,green,blue")
    client = bare.client("admin", "sky")
    bare.start()
    problem = wait_for(lambda: client.get("model/")["problem"], seconds=30)
    assert (
        "HF_ENDPOINT" in problem
        and "skysite weights" in problem
        and bare.env["HF_ENDPOINT"] in problem
    )
    for image, label in zip(client.next(2), ("red", "blue"), strict=True):
        assert image["suggestion"] is None
        client.post("annotations/", {"image": image["id"], "label": label})

    bare.env |= {"HF_ENDPOINT": mirror, "HF_HUB_CACHE": str(bare.folder / "connected-machine")}
    bare.run("weights", "stick")
    shutil.copytree(bare.folder / "stick", bare.folder / "data" / "weights")
    (job,) = (job for job in client.get("jobs/") if job["kind"] == "embed")
    client.post(f"jobs/{job['id']}/resume/", {})
    wait_for(lambda: all(row["suggestion"] for row in client.export()))
    assert client.get("model/")["problem"] == ""


@pytest.mark.long
def test_a_firewall_that_never_answers_is_given_up_on(bare):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        bare.env["HF_ENDPOINT"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "Timeout" in bare.run("weights", "stick", expect=1).stderr


def test_damaged_weights_are_named(settings, tiny_weights, work, tmp_path, api, annotator, image):
    settings.WEIGHTS_DIR = shutil.copytree(tiny_weights, tmp_path / "weights")
    (settings.WEIGHTS_DIR / NAME / "model.safetensors").write_bytes(b"half a download")
    work()
    page = api(annotator).get("/projects/sky/").text
    assert (
        f"{settings.WEIGHTS_DIR / NAME} are damaged" in page and "You can go on labelling" in page
    )


def test_every_backbone_repository_is_pinned():
    repositories = {part.repository for parts in BACKBONES.values() for part in parts}

    assert repositories - {""} == set(REVISIONS)


def test_pinned_revision_is_used_instead_of_cached_main(tiny_weights, tmp_path, monkeypatch):
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path))
    cache = tmp_path / f"models--{DINOV2_SMALL.replace('/', '--')}"
    shutil.copytree(tiny_weights / NAME, cache / "snapshots" / ("1" * 40))
    (cache / "refs").mkdir()
    (cache / "refs" / "main").write_text("1" * 40)
    assert weights.find_local(DINOV2_SMALL, tmp_path) is None

    pinned = shutil.copytree(tiny_weights / NAME, cache / "snapshots" / REVISIONS[DINOV2_SMALL])

    assert weights.fetch(DINOV2_SMALL, tmp_path) == pinned
