"""The compose file's own commands and settings, without Docker: only addresses and paths change."""

import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import requests

from benchmarks.fleet import Fleet
from benchmarks.site import Client, Site, wait_for
from tests import services
from tests.pictures import colour_of, coloured, jpeg

pytestmark = pytest.mark.once
ROOT = Path(__file__).resolve().parents[2]
SECRETS = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "SKYSITE_SECRET_KEY", "SKYSITE_METRICS_TOKEN")
GIVEN = {name: secrets.token_hex(32) for name in SECRETS} | {"SKYSITE_URL": "https://sky.example"}


def compose(env):
    command = [services.find("docker-compose"), "--profile", "gpu", "--env-file", os.devnull]
    return subprocess.run(
        [*command, "config", "--format", "json"], cwd=ROOT, env=env, capture_output=True, text=True
    )


def test_the_file_is_valid_and_safe_by_default():
    assert "Set it in .env" in compose({}).stderr
    for name, service in json.loads(compose(GIVEN).stdout)["services"].items():
        assert service["healthcheck"]["test"] and service["cap_drop"] == ["ALL"], name
        assert "build" in service or (service["user"] and re.search(r":\d+\.\d+", service["image"]))
        assert ("profiles" in service) == (name == "gpu")
        assert name == "proxy" or all(e["host_ip"] == "127.0.0.1" for e in service.get("ports", []))


def test_region_proxy_and_weights_reach_the_workers():
    passed = {"AWS_DEFAULT_REGION": "eu-north-1", "HTTPS_PROXY": "http://proxy.example:3128"}
    given = GIVEN | passed | {"NO_PROXY": "s3.example", "WEIGHTS": "/srv/weights"}

    default, worker = (json.loads(compose(e).stdout)["services"]["bulk"] for e in (GIVEN, given))

    assert passed.items() <= worker["environment"].items()
    assert worker["environment"]["NO_PROXY"] == "127.0.0.1,localhost,s3.example"
    sources = {volume["target"]: volume["source"] for volume in worker["volumes"]}
    assert sources[worker["environment"]["SKYSITE_WEIGHTS_DIR"]] == "/srv/weights"
    assert default["environment"].get("AWS_DEFAULT_REGION") is None
    assert default["environment"]["SKYSITE_WEIGHTS_DIR"] == ""


def start_proxy(fleet, folder, ports):
    services.create_certificate(folder)
    text = (ROOT / "deploy/nginx.conf").read_text()
    for theirs, ours in {
        "/tmp/": f"{folder}/",
        "/run/secrets": str(folder),
        "listen 8443": f"listen 127.0.0.1:{ports['proxy']}",
        ":8080": f":{services.free_port()}",
        "web:8000": f"127.0.0.1:{ports['web']}",
    }.items():
        text = text.replace(theirs, ours)
    (folder / "nginx.conf").write_text(text)
    # As one process, since its workers couldn't enter this folder.
    options = ["-e", "stderr", "-g", "daemon off; master_process off;"]
    fleet.add("proxy", [services.find("nginx"), "-c", folder / "nginx.conf", *options])


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


@pytest.mark.long
def test_the_main_job_through_the_proxy_with_workers_that_share_no_folder(
    stack, tmp_path, tiny_env
):
    ports = {name: services.free_port() for name in ("proxy", "web", "broker")}
    url = f"https://127.0.0.1:{ports['proxy']}"
    (tmp_path / "s3").mkdir()
    store = stack.enter_context(services.s3_server(tmp_path / "s3", "skysite"))
    given = GIVEN | store | {"SKYSITE_URL": url, "WEB_PROCESSES": "2"}
    described = json.loads(compose(given).stdout)["services"]
    database = stack.enter_context(services.postgres_server(*described["database"]["command"][1:]))
    fleet = stack.enter_context(closing(Fleet(tmp_path)))
    fleet.add(
        "broker", services.redis_command(ports["broker"], *described["broker"]["command"][1:])
    )
    start_proxy(fleet, tmp_path, ports)

    def here(text):
        text = text.replace("database:5432/skysite", f"127.0.0.1:{database.port}/postgres")
        text = text.replace("broker:6379", f"127.0.0.1:{ports['broker']}")
        return re.sub(r"(0\.0\.0\.0|127\.0\.0\.1):8000", f"127.0.0.1:{ports['web']}", text)

    machines = {}
    for name in ("web", "scheduler", "quick", "bulk", "bulk-2", "training"):
        service = described[name.removesuffix("-2")]
        (tmp_path / name).mkdir()
        machines[name] = machine = Site(
            tmp_path / name,
            {k: here(v) for k, v in service["environment"].items() if v is not None} | tiny_env,
        )
        del machine.env["SKYSITE_REDIS_PREFIX"]
        fleet.add(name, [*machine.program, *map(here, service["command"])], machine.env)
    site = machines["web"]
    site.url = url
    wait_for(lambda: services.listens(ports["web"]), 120)
    admin = Client(site, "sky", site.run("adduser", "owner", "--admin", "--token").stdout.strip())
    admin.session.verify = str(tmp_path / "certificate")
    get = admin.session.get
    fields = {"name": "sky", "classes": ["red", "green", "blue"]}
    admin.session.post(f"{url}/api/v1/projects/", json=fields).raise_for_status()

    files = coloured(120)
    admin.send(
        "POST",
        "images/",
        files=[("files", each) for each in files.items()],
        data={"paths": list(files)},
    )
    admin.post(
        "annotations/", [{"image": i["id"], "label": colour_of(i["path"])} for i in admin.next(60)]
    )
    wait_for(lambda: all(e["suggestion"] == colour_of(e["path"]) for e in admin.export()), 150, 1)
    run = admin.post("runs/", {"recipe": "pca-knn"})
    wait_for(lambda: admin.get(f"runs/{run['id']}/")["state"] in ("done", "failed"), 150, 1)
    assert admin.get(f"runs/{run['id']}/")["state"] == "done"
    assert (
        admin.send("POST", "predict/", files={"files": jpeg(999, "blue")}).json()["label"] == "blue"
    )
    first = admin.get("images/?name=0000.jpg")["images"][0]["id"]
    assert admin.send("GET", f"images/{first}/original/").content == files["red/0000.jpg"]

    workers = get(f"{url}/api/v1/operations/").json()["workers"]
    assert sorted(each["duty"] for each in workers) == [
        "bulk",
        "bulk",
        "quick",
        "scheduler",
        "training",
    ]
    metrics = get(
        f"{url}/metrics", headers={"Authorization": f"Bearer {GIVEN['SKYSITE_METRICS_TOKEN']}"}
    )
    assert 'skysite_workers{queue="bulk"} 2.0' in metrics.text
    assert "Secure" in get(f"{url}/accounts/login/").headers["Set-Cookie"]
    assert get(f"{url}/accounts/join/some-secret/").status_code != 500
    assert (
        requests.get(f"http://127.0.0.1:{ports['web']}/", allow_redirects=False).status_code == 301
    )
    for name in ("web", "bulk"):
        _kind, program, *check = map(here, described[name]["healthcheck"]["test"])
        subprocess.run(
            [Path(sys.executable).with_name(program), *check], env=machines[name].env, check=True
        )
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
    assert "120 images checked: 0 faults" in site.run("audit").stderr
    site.run("backup", "site.tar")
    assert "is running" in site.run("restore", "site.tar", "--overwrite", expect=1).stderr
    assert not [each for name in machines for each in (tmp_path / name).glob("data/files/**/*")]
    logged = fleet.logged()
    assert not any(
        each in logged for each in ("Traceback", "some-secret", *map(GIVEN.get, SECRETS))
    ), logged
