"""The site as real processes."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests

from benchmarks.site import temporary_site, wait_for
from tests.pictures import colour_of, coloured, write


@pytest.mark.once
def test_safe_defaults_and_ctrl_c(site):
    site.start("--demo")
    link = site.printed(r"first admin.*(http\S+)")
    assert site.url.startswith("http://127.0.0.1:")
    assert "Create the first admin" in requests.get(link).text
    assert requests.get(f"{site.url}/healthz").json() == {"status": "ok"}
    assert "URLconf" not in requests.get(f"{site.url}/nothing").text
    assert requests.get(site.url, headers={"Host": "elsewhere.example"}).status_code == 400
    key = site.folder / "data" / "secret-key"
    assert len(key.read_text()) > 50 and key.stat().st_mode & 0o077 == 0
    assert (
        "Can't listen" in site.run("serve", "--port", site.url.rpartition(":")[2], expect=1).stderr
    )

    client = site.client("someone", "demo-clouds")
    wait_for(lambda: client.next())
    web = psutil.Process(site.process.pid)
    assert not any("libtorch" in each.path for each in web.memory_maps())
    children = web.children(recursive=True)
    workers = [each for each in children if "resource_tracker" not in " ".join(each.cmdline())]
    assert len(workers) >= 2
    site.stop()
    assert site.process.returncode == 0
    assert not any(worker.is_running() for worker in workers)
    # multiprocessing's resource tracker ends only after the process that started it.
    assert psutil.wait_procs(children, timeout=10)[1] == []


def test_no_page_or_route_imports_torch(site):
    code = "import sys, skysite.wsgi, skysite.urls; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], env=site.env).strip() == b"False"


@pytest.mark.once
@pytest.mark.parametrize("way", ["embedded", "servers"])
@pytest.mark.long
def test_eight_annotators_never_get_the_same_image(request, tiny_env, way):
    env = (
        request.getfixturevalue(way) if way == "servers" else {"DATABASE_URL": "", "REDIS_URL": ""}
    )
    with temporary_site(**tiny_env, **env) as site:
        site.run(
            "ingest", "sky", write(site.folder / "in", coloured(240)), "--classes", "red,green,blue"
        )
        clients = site.clients(8, "sky", "reviewer")
        site.start()
        clients[0].wait_until_idle()
        together = threading.Barrier(len(clients))

        def annotate(client):
            together.wait()
            handed = []
            while images := client.next(1 + len(handed) % 3):
                handed += [image["id"] for image in images]
                answers = [{"image": i["id"], "label": colour_of(i["path"])} for i in images]
                client.post("annotations/", answers)
            return handed

        with ThreadPoolExecutor(len(clients)) as pool:
            shares = list(pool.map(annotate, clients))
        handed = [pk for share in shares for pk in share]
        assert len(handed) == len(set(handed)) == 240
        assert all(shares)
        clients[0].wait_until_idle()
        for row in clients[0].export():
            assert (row["label"], row["suggestion"]) == (colour_of(row["path"]),) * 2
        assert "Traceback" not in site.log.read_text()
