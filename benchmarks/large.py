"""Every page, API route and command on generated projects of several sizes, slowest first.

Each size is timed with few labels and then with most images labelled, on SQLite, or on the
PostgreSQL and Redis that DATABASE_URL and REDIS_URL name. The workers go on working meanwhile.
"""

import argparse
import os
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import median

import django

from benchmarks import generated, routes
from benchmarks.generated import SLUG
from benchmarks.site import Client, Site, percentile, temporary_site

FEW, MOST = 0.01, 0.8
START_SECONDS = 10
REPEATS, CYCLES = 20, 200
# A slow request is repeated only for this long.
PATIENCE_SECONDS = 6
SHOWN = 12
# These send a whole project or model, or wait for the bulk worker, which is kept busy.
LEFT_OUT = {"api:export", "api:dataset", "api:download-model", "api:frozen", "api:explain-image"}


@dataclass(frozen=True)
class Timing:
    name: str
    milliseconds: list[float]

    @property
    def p95(self) -> float:
        return percentile(self.milliseconds, 95)

    def __str__(self) -> str:
        figures = (median(self.milliseconds), self.p95, self.milliseconds[0])
        return f"| {self.name} | {' | '.join(f'{each:.1f}' for each in figures)} |"


def timed(name: str, action: Callable[[], object], repeats: int = REPEATS) -> Timing:
    times: list[float] = []
    while len(times) < repeats and sum(times) < 1000 * PATIENCE_SECONDS:
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return Timing(name, times)


def values_for(client: Client) -> dict[str, object]:
    """Give each kind of page something to show, and say what its address needs."""
    run = client.post("runs/", {"recipe": "pca-knn"})
    client.send("POST", f"runs/{run['id']}/cancel/")
    table = f"file,label\n{generated.path_of(0)},cirrus"
    sent = client.send("POST", "imports/", data={"kind": "labels"}, files={"files": table})
    preview = sent.json()
    client.post("auto-accept/", {})
    return {
        "slug": SLUG,
        "image_id": client.get("images/?state=open&split=train&limit=1")["images"][0]["id"],
        **dict.fromkeys(("class_id", "source_id"), 1),
        "run_id": run["id"],
        "import_id": preview["id"],
        "model": "live",
        "table": "hours",
        "chart": "calendar",
        "rendition": "view",
    }


def reading(client: Client) -> Iterator[Timing]:
    session, url, values = client.session, client.site.url, values_for(client)
    token = session.get(f"{url}/accounts/login/").cookies["csrftoken"]
    form = {"csrfmiddlewaretoken": token, "username": "owner", "password": generated.PASSWORD}
    session.post(f"{url}/accounts/login/", form)
    every = routes.addresses(values)
    every |= {f"grid?{e}": f"{every['grid']}?{e.format(**values)}" for e in routes.GRIDS}
    every["api:comparison"] += "?sources=camera-1&sources=camera-2&sources=camera-3"
    for name in every.keys() - LEFT_OUT:
        statuses: list[int] = []
        timing = timed(
            f"API `{name[4:]}`" if name.startswith("api:") else f"Page `{name}`",
            lambda a=every[name], s=statuses: s.append(session.get(url + a).status_code),  # type: ignore[misc]
        )
        if max(statuses) >= 500:
            print(f"{every[name]} answered {max(statuses)}.")
        # The others take no GET, or need something that this project lacks.
        if set(statuses) == {200}:
            yield timing


def writing(client: Client) -> Iterator[Timing]:
    count = min(CYCLES, client.get()["states"]["open"] // 2)
    cycles = [client.cycle("cirrus") for _ in range(count)]
    yield Timing("API `next`", [each[0] for each in cycles])
    yield Timing("API `annotations`, one", [each[1] for each in cycles])
    ids = [each["id"] for each in client.get("images/?state=open&split=train")["images"]]
    post, fresh = client.post, (generated.picture(random.getrandbits(32)) for _ in iter(int, 1))

    def label_and_undo() -> None:
        action = str(random.random())
        post("annotations/", [{"image": pk, "label": "cirrus", "client_id": action} for pk in ids])
        post("undo/", {"client_id": action})

    def send_picture(path: str) -> None:
        try:
            client.send("POST", path, files={"files": ("new.jpg", next(fresh))})
        except RuntimeError as error:
            print(error)

    actions: dict[str, Callable[[], object]] = {
        "`annotations`, a grid page, and `undo`": label_and_undo,
        "`hold` and `release`": lambda: [post(e, {"images": ids}) for e in ("hold/", "release/")],
        "`review-next`, 8": lambda: post("review/next/", {"count": 8, "tab": str(random.random())}),
        "`images`, an upload": partial(send_picture, "images/"),
        "`predict`": partial(send_picture, "predict/"),
        "`class`, a new name": lambda: client.send(
            "PATCH", "classes/2/", json={"name": str(random.random())}
        ),
    }
    yield from (timed(f"API {name}", action) for name, action in actions.items())
    yield timed("API `export`, CSV", partial(client.send, "GET", "export/"), 1)


def commands(site: Site, without: list[str]) -> Iterator[Timing]:
    (site.folder / "new.jpg").write_bytes(generated.picture(random.getrandbits(32)))
    (site.folder / "few.csv").write_text(f"file,label\n{generated.path_of(1)},cirrus", "utf-8")
    for line in (
        f"ingest {SLUG} new.jpg",
        f"labels {SLUG} few.csv",
        f"predict {SLUG} new.jpg",
        f"export {SLUG} --format jsonl --output labels.jsonl",
        "adduser newcomer --token",
        "audit",
        "backup backup.tar",
    ):
        if (name := line.split()[0]) not in without:
            yield timed(f"`skysite {name}`", partial(site.run, *line.split()), 1)


def requests_to(client: Client) -> list[Timing]:
    generated.generate(client.site, "catch_up")
    client.site.start()
    time.sleep(START_SECONDS)
    timings = [*reading(client), *writing(client)]
    client.site.stop()
    return timings


def measure(images: int, without: list[str]) -> Iterator[tuple[str, list[Timing]]]:
    with temporary_site() as site:
        client = generated.empty_project(site)
        generated.generate(site, "add_images", images)
        generated.generate(site, "add_labels", max(FEW, 100 / images))
        training = timed("`skysite train`, few labels", partial(site.run, "train", SLUG), 1)
        yield "few labelled", requests_to(client)
        generated.generate(site, "add_labels", MOST)
        yield "most labelled", requests_to(client)
        yield "commands", [training, *commands(site, without)]


def report(timings: list[Timing], shown: int) -> str:
    timings = sorted(timings, key=lambda each: -each.p95)
    kept = [
        e for n, e in enumerate(timings) if n < shown or "`next`" in e.name or ", one" in e.name
    ]
    pages = [each.p95 for each in timings if each.name.startswith("Page")]
    lines = ["| Request | Median (ms) | p95 | First |", "|---|---|---|---|", *map(str, kept)]
    summary = f"\n{sum(each <= 300 for each in pages)} of {len(pages)} pages are within 300 ms."
    return "\n".join([*lines, summary] if pages else lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--shown", type=int, default=SHOWN, help="how many of the slowest")
    parser.add_argument("--without", nargs="+", default=[], metavar="COMMAND")
    args = parser.parse_args()
    with temporary_site() as site:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="skysite.settings", SKYSITE_DATA_DIR=str(site.folder)
        )
        django.setup()
    for images in args.images:
        for title, timings in measure(images, args.without):
            print(f"\n{images:,} images, {title}\n\n{report(timings, args.shown)}", flush=True)


if __name__ == "__main__":
    main()
