"""Labelling on a generated project: beside a training run and an import, and in a crowd."""

import argparse
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from statistics import median

import requests

from benchmarks import generated
from benchmarks.site import Client, percentile, wait_for

CYCLES, THINKING_SECONDS = 200, 0.1
LABELS = ("cumulus", "cirrus", "stratus")


def spread(times: list[float]) -> str:
    return f"{median(times):.1f} | {percentile(times, 95):.1f} | {max(times):.0f} | {len(times)}"


def saves(client: Client, goes_on: Callable[[], bool]) -> list[float]:
    turns = takewhile(lambda _: goes_on(), range(CYCLES))
    return [client.cycle(random.choice(LABELS), THINKING_SECONDS)[1] for _ in turns]


def beside_other_work(client: Client, images: int) -> None:
    idle = saves(client, lambda: True)
    run = client.post("runs/", {"recipe": "rain-mrf", "settings": {"epochs": 1000}})

    def training() -> bool:
        now = client.get(f"runs/{run['id']}/")
        return bool(now["state"] == "training" and now["done"])

    wait_for(training, 600, 1)
    rows = (f"{generated.path_of(n)},cirrus\n" for n in range(images) if n % 5)
    form, table = {"kind": "labels", "apply": True}, "".join(["file,label\n", *rows])
    pk = client.send("POST", "imports/", data=form, files={"files": table}).json()["id"]
    wait_for(lambda: client.get(f"imports/{pk}/")["tally"], 600, 0.2)
    busy = saves(client, lambda: client.get(f"imports/{pk}/")["active"])
    if not training():
        raise SystemExit("The run ended before the labelling did.")
    print("| Saving a label | Median (ms) | p95 | Longest | Labels |\n|---|---|---|---|---|")
    print(f"| Idle | {spread(idle)} |\n| Beside a run and an import | {spread(busy)} |")
    print(f"\nThe p95 is {percentile(busy, 95) / percentile(idle, 95):.1f} times the idle one.")


def in_a_crowd(client: Client, people: int, seconds: int) -> None:
    crowd, errors = client.site.clients(people, client.project, "annotator"), []
    before = client.get()["states"]["labelled"]

    def label(person: Client) -> list[float]:
        start, times = time.monotonic() + random.random(), []
        for second in range(seconds):
            time.sleep(max(0, start + second - time.monotonic()))
            try:
                times.append(sum(person.cycle(random.choice(LABELS))))
            except (RuntimeError, requests.RequestException) as error:
                errors.append(error)
        return times

    start = time.monotonic()
    with ThreadPoolExecutor(people) as pool:
        times = [each for own in pool.map(label, crowd) for each in own]
    took, saved = time.monotonic() - start, client.get()["states"]["labelled"] - before
    print("| Next image and save, median (ms) | p95 | Longest | Labels |\n|---|---|---|---|")
    print(f"| {spread(times)} |\n\n{saved} images were labelled in {took:.0f} s.")
    print(f"{len(errors)} errors.", *errors[:3])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--crowd", type=int, metavar="N", help="so many label, each once a second")
    parser.add_argument("--seconds", type=int, default=600, help="for how long they do")
    args = parser.parse_args()
    with generated.large_site(args.images, labelled=0.01) as client:
        if args.crowd:
            in_a_crowd(client, args.crowd, args.seconds)
        else:
            beside_other_work(client, args.images)


if __name__ == "__main__":
    main()
