"""What a second worker adds, and how long a backup, an audit and a restore take."""

import sys
import time
from contextlib import closing
from pathlib import Path

from benchmarks import sets
from benchmarks.fleet import Fleet, free_port, listens
from benchmarks.site import Site, temporary_site, wait_for


def reading_rate(site: Site, folder: Path, workers: int) -> float:
    """Each worker has one core, as if it were a small machine of its own."""
    site.run("ingest", "sky", folder, "--classes", "one,other")
    client, port = site.client("owner", "sky"), free_port()
    site.url = f"http://127.0.0.1:{port}"
    with closing(Fleet(site.folder)) as fleet:
        fleet.add(
            "web", [*site.program, "web", f"--bind=127.0.0.1:{port}", "--processes=1"], site.env
        )
        fleet.add("scheduler", [*site.program, "scheduler"], site.env)
        for core in range(workers):
            command = ["taskset", "-c", core, *site.program, "worker", "--queue=bulk"]
            fleet.add(f"worker-{core}", command, site.env)
        wait_for(lambda: listens(port))

        def read() -> int:
            (job,) = [each for each in client.get("jobs/") if each["kind"] == "embed"]
            return sys.maxsize if job["state"] == "done" else int(job["done"])

        total = sum(client.get()["states"].values())
        wait_for(lambda: read() > total / 5, 600, 0.5)
        first, started = read(), time.perf_counter()
        wait_for(lambda: read() == sys.maxsize, 600, 0.5)
        return float((total - first) / (time.perf_counter() - started))


def timed(site: Site, *command: object) -> None:
    started = time.perf_counter()
    site.run(*command)
    print(f"`{command[0]}`: {time.perf_counter() - started:.1f} s", flush=True)


def main() -> None:
    for images in sets.chosen(sets.parser(__doc__, usual=["clouds"]).parse_args()).values():
        for workers in (1, 2):
            with temporary_site() as site, temporary_site() as other:
                rate = reading_rate(site, images.folder, workers)
                print(f"{workers} workers: {rate:.1f} images a second", flush=True)
                if workers == 2:
                    timed(site, "backup", backup := site.folder / "site.tar")
                    timed(site, "audit")
                    timed(other, "restore", backup)


if __name__ == "__main__":
    main()
