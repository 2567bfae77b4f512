"""Eight people label, images arrive and a model trains, while everything that can fail does.

Each kind of fault is done once. `--faults N` does N, and adds an image that crashes workers.
"""

import itertools
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
import requests

from benchmarks.site import Client
from tests.faults.rig import POISON, Rig
from tests.pictures import colour_of, coloured, write

SMALL_RUN = {"recipe": "all-sky-cnn", "settings": {"epochs": 3, "channels": 4, "hidden": 8}}


class Load:
    """A request is sent again until it is answered, as the pages do."""

    def __init__(self, admin):
        self.admin, self.stop = admin, threading.Event()
        self.labels, self.uploads, self.statuses = {}, set(), Counter()

    def send(self, client, method, path, **options):
        address = f"{client.site.url}/api/v1/projects/sky/{path}"
        deadline = time.monotonic() + 180
        while time.monotonic() < deadline:
            try:
                response = requests.request(
                    method, address, headers=client.session.headers, timeout=60, **options
                )
            except requests.RequestException:
                self.statuses["no answer"] += 1
            else:
                self.statuses[response.status_code] += 1
                if response.status_code < 500:
                    assert response.ok, response.text
                    return response.json()
            time.sleep(0.3)
        raise TimeoutError(path)

    def get(self, path):
        return self.send(self.admin, "GET", path)

    def annotate(self, client):
        while not self.stop.wait(2):
            for image in self.send(client, "POST", "next/", json={"count": 1})["images"]:
                answer = {"image": image["id"], "label": colour_of(image["path"])}
                self.send(
                    client,
                    "POST",
                    "annotations/",
                    json=answer | {"client_id": (key := uuid.uuid4().hex)},
                )
                self.labels[key] = answer

    def upload(self, files):
        form = [("files", each) for each in files.items()]
        while True:
            outcomes = self.send(
                self.admin, "POST", "images/", files=form, data={"paths": list(files)}
            )["files"]
            self.uploads |= {each["path"] for each in outcomes if each["status"] != "refused"}
            if self.uploads >= set(files):
                return
            time.sleep(0.3)

    def keep_uploading(self):
        for start in itertools.count(1000, 4):
            if self.stop.wait(1):
                return
            self.upload(coloured(4, start))

    def runs_going(self):
        return [each for each in self.get("runs/") if each["state"] not in ("done", "failed")]

    def keep_training(self):
        while not self.stop.wait(1):
            if not self.runs_going():
                self.send(self.admin, "POST", "runs/", json=SMALL_RUN)


@pytest.mark.long
@pytest.mark.once
@pytest.mark.parametrize("way", ["embedded", "servers"])
def test_nothing_acknowledged_is_lost_or_doubled(way, tmp_path, tiny_env, request):
    random, asked = Random(way), request.config.getoption("--faults")
    with Rig(way, tmp_path, tiny_env) as rig, ThreadPoolExecutor(10) as pool:
        site, first = rig.site, write(tmp_path / "in", coloured(30))
        site.run("ingest", "sky", first, "--classes", "red,green,blue", "--labels", "folders")
        annotators = site.clients(8, "sky", "annotator")
        admin = Client(
            site, "sky", site.run("adduser", "owner", "--admin", "--token").stdout.strip()
        )
        load = Load(admin)
        rig.jobs = lambda: load.get("jobs/")
        rig.start()
        tasks = [pool.submit(load.annotate, each) for each in annotators]
        tasks += [pool.submit(load.keep_uploading), pool.submit(load.keep_training)]
        faults = random.sample(rig.faults, len(rig.faults))
        faults += random.choices(rig.faults, k=max(asked - len(faults), 0))
        try:
            if asked:
                load.upload(POISON)
            for fault in faults:
                # Faults overlap, but each finds people at work.
                before = load.statuses[200]
                rig.wait_for(lambda: load.statuses[200] > before + 2)  # noqa: B023
                time.sleep(random.uniform(0, 2))
                rig.fleet.revive()
                fault(random)
        finally:
            load.stop.set()
            rig.wait_for(lambda: all(each.done() for each in tasks), 200)
        for each in tasks:
            each.result()

        def settled():
            # What failed for a passing cause is tried again by itself, and must then succeed.
            left = [
                e for e in load.get("jobs/") if e["state"] != "done" and "died" not in e["error"]
            ]
            return not left and not load.runs_going()

        rig.wait_for(settled, 400)
        runs = load.get("runs/")
        assert all(each["state"] == "done" or each["error"] for each in runs)
        saved = load.get("annotations/?origin=person&limit=10000")
        assert load.labels and sorted(each["client_id"] for each in saved) == sorted(load.labels)
        assert {
            e["client_id"]: {"image": e["image"], "label": e["label"]} for e in saved
        } == load.labels
        rows = admin.export()
        assert load.uploads and sorted(row["path"] for row in rows) == sorted(
            load.uploads | set(coloured(30))
        )
        assert "0 faults" in site.run("audit").stderr
        assert not load.statuses[500]
        rig.wait_for(
            lambda: {row["path"] for row in admin.export() if not row["suggestion"]} <= set(POISON)
        )
        if asked:
            aside = admin.session.get(f"{site.url}/api/v1/operations/").json()["set_aside"]
            assert [each["path"] for each in aside] == list(POISON)
        done = Counter(each.__name__ for each in faults)
        print(way, dict(done), len(load.labels), "labels", len(load.uploads), "uploads")
        print("answers", dict(load.statuses), "runs", dict(Counter(e["state"] for e in runs)))
