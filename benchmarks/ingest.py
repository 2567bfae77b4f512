"""Uploads beside Label Studio's, and how `skysite ingest` grows with the number of files."""

import os
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import requests

from benchmarks import peers, photos, sets
from benchmarks.site import Client, Site, temporary_site

FILES, LARGE_FILES, AT_ONCE, ROUNDS = 500, 100, 100, 5
FEW = 3000
# Uploads some files to a new project, and gives how many it took a second.
Uploader = Callable[[list[Path]], float]


def batches(files: list[Path]) -> list[list[Path]]:
    return [files[start : start + AT_ONCE] for start in range(0, len(files), AT_ONCE)]


@contextmanager
def label_studio(script: dict[str, Any], executable: Path) -> Iterator[Uploader]:
    with script["server"](str(executable.absolute())) as (port, _pid):
        owner = script["Client"](port).sign_up("owner@example.com")

        def upload(files: list[Path]) -> float:
            project, seconds = script["create_project"](owner), 0.0
            for batch in batches(files):
                owner.upload(project, batch)
                seconds += owner.seconds
            return len(files) / seconds

        yield upload


@contextmanager
def skysite() -> Iterator[Uploader]:
    """The workers are running, and read each request's pictures while the next is sent."""
    with temporary_site() as site:
        token = site.run("adduser", "owner", "--admin", "--token").stdout.strip()
        site.start()

        def upload(files: list[Path]) -> float:
            client, seconds = Client(site, uuid.uuid4().hex, token), 0.0
            projects = f"{site.url}/api/v1/projects/"
            client.session.post(projects, json={"name": client.project, "scheme": "cloud-6"})
            for batch in batches(files):
                form = [("files", (each.name, each.read_bytes())) for each in batch]
                request = requests.Request(
                    "POST", f"{projects}{client.project}/images/", files=form
                )
                prepared, start = client.session.prepare_request(request), time.perf_counter()
                outcomes = client.session.send(prepared).json()["files"]
                seconds += time.perf_counter() - start
                if not all(each["id"] for each in outcomes):
                    raise SystemExit("A file was refused.")
            client.wait_until_idle()
            return len(files) / seconds

        yield upload


def compare(theirs: Uploader, ours: Uploader, files: list[Path]) -> None:
    """They take turns, and the first round only warms them up."""
    rounds = [(theirs(files), ours(files)) for _ in range(ROUNDS + 1)][1:]
    their, our = map(statistics.median, zip(*rounds, strict=True))
    size = statistics.mean(each.stat().st_size for each in files) / 1000
    print(
        f"| {len(files)} of {size:,.0f} KB | {their:.0f} | {our:.0f} | {our / their:.2f} |",
        flush=True,
    )


def command(site: Site, project: str, folder: Path) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    arguments = [*site.program, "ingest", project, str(folder), "--scheme", "cloud-6"]
    process = subprocess.Popen(arguments, env=site.env, stderr=subprocess.DEVNULL)
    peak, watched = 0, psutil.Process(process.pid)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, watched.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit("The ingest failed.")
    return time.perf_counter() - start, peak / 1024**2


def growth(files: list[Path], folder: Path) -> None:
    print("\n| Files | `skysite ingest`, seconds | Peak memory (MB) |\n|---|---|---|")
    for count in (1, FEW, 10 * FEW):
        photos.multiply(files, folder / str(count), count)
        os.sync()
        with temporary_site() as site:
            site.run("adduser", "owner", "--token")
            seconds, memory = command(site, "sky", folder / str(count))
        print(f"| {count:,} | {seconds:.1f} | {memory:.0f} |", flush=True)


def main() -> None:
    parser = sets.parser(__doc__, usual=["clouds"])
    peers.add_arguments(parser)
    args = parser.parse_args()
    for images in sets.chosen(args).values():
        files = [images.folder / path for path in sorted(images.labels)]
        with tempfile.TemporaryDirectory() as name:
            (large := Path(name, "large")).mkdir()
            kinds = [files[:FILES], photos.enlarge(files[:LARGE_FILES], large)]
            print("| Files | Label Studio, a second | Skysite | Ratio |\n|---|---|---|---|")
            with (
                label_studio(peers.load(args.peer), args.label_studio) as theirs,
                skysite() as ours,
            ):
                for some in kinds:
                    compare(theirs, ours, some)
            growth(files, Path(name))


if __name__ == "__main__":
    main()
