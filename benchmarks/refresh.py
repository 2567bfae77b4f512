"""On a large generated project: from a saved label to the queue's head, and the workers' memory."""

import argparse
import io
import re
import time
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from PIL import Image

from benchmarks import generated
from benchmarks.site import Client, Site, wait_for
from inference.backbone.parts import BACKBONES, FAST

LABELS, SECONDS_A_LABEL = 40, 1
# So many labels at once, in the middle, make the worker begin a fresh fit beside the timed ones.
BURST = 0.04
UPLOADS = 40


def seconds_to_refresh(client: Client) -> float:
    """Until the head of the queue has a suggestion from a model that has learnt the label."""
    while (leased := client.next()[0])["blind"]:
        client.post("annotations/", {"image": leased["id"], "kind": "skip"})
    learnt = client.get("model/")["training_labels"]
    start = time.perf_counter()
    client.post("annotations/", {"image": leased["id"], "label": leased["suggestion"]["label"]})
    wait_for(lambda: client.get("model/")["training_labels"] > learnt, pause=0.1)
    # The job ends once it has chosen the next images, and stored their suggestions.
    wait_for(lambda: client.jobs()["refit"] == "done", pause=0.1)
    return time.perf_counter() - start


def label_many(client: Client, count: int) -> None:
    images = client.get(f"images/?state=open&split=train&limit={min(count, 1000)}")["images"]
    client.post("annotations/", [{"image": e["id"], "label": "cirrus"} for e in images])
    wait_for(lambda: client.jobs()["refit"] == "done")


def seconds_to_suggest_for_an_upload(client: Client) -> float:
    files = []
    for number, pixels in enumerate(np.random.default_rng(0).integers(256, size=(UPLOADS, 64, 64))):
        Image.fromarray(pixels.astype(np.uint8)).save(content := io.BytesIO(), "PNG")
        files.append(("files", (f"{number}.png", content.getvalue())))
    start = time.perf_counter()
    client.send("POST", "images/", files=files)
    wait_for(lambda: client.jobs()["embed"] == "done", seconds=600)
    return time.perf_counter() - start


def peaks(site: Site) -> str:
    """Each worker's highest resident memory, as Linux keeps it."""
    assert site.process is not None
    found = []
    for child in psutil.Process(site.process.pid).children():
        status = Path(f"/proc/{child.pid}/status").read_text(encoding="utf-8")
        (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", status)
        found.append(f"{child.cmdline()[-2]} {int(kilobytes) * 1024 / 1e9:.2f} GB")
    return ", ".join(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backbone", choices=BACKBONES, default=FAST)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--labelled", type=float, default=0.1, help="the share that has a label")
    with generated.large_site(**vars(parser.parse_args())) as client:
        times = []
        for number in range(LABELS):
            if number == LABELS // 2:
                label_many(client, round(BURST * client.get("model/")["training_labels"]))
            times.append(seconds_to_refresh(client))
            time.sleep(SECONDS_A_LABEL)
        print(f"Refresh: median {median(times):.2f} s, worst {max(times):.2f} s.")
        print(" ".join(f"{each:.2f}" for each in times))
        seconds = seconds_to_suggest_for_an_upload(client)
        print(f"{UPLOADS} uploads had suggestions in {seconds:.1f} s.")
        generated.settle(client)
        print(f"Peak memory: {peaks(client.site)}.")


if __name__ == "__main__":
    main()
