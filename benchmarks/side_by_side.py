"""Label Studio and Skysite, one after the other, on the same work and by the same probes."""

import argparse
import json
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from benchmarks import generated, peers
from benchmarks.sets import clouds
from benchmarks.site import Client, temporary_site, wait_for

ANNOTATORS, UPLOADS = 8, 500
Results = dict[str, float]


def probe(peer: dict[str, Any], client: Client) -> Any:
    """The peer script's client, with a token, and with Skysite's routes for its two steps."""
    made = peer["Client"](urlsplit(client.site.url).port)
    request, api = made.connection.request, made.api
    base = f"/api/v1/projects/{client.project}/"
    token = {"Authorization": client.session.headers["Authorization"]}
    made.connection.request = lambda *arguments: request(*arguments[:3], arguments[3] | token)

    def step(path: str, payload: Any = None) -> Any:
        if payload is None:
            return api(f"{base}next/", {})["images"][0]
        (label,) = payload["result"][0]["value"]["choices"]
        answer = {"image": int(path.split("/")[3]), "label": label, "seconds": payload["lead_time"]}
        return api(f"{base}annotations/", answer)

    made.api, made.get = step, lambda path: made.send(base + path)
    return made


def timed_import(client: Client, content: str, count: int) -> float:
    """From sending the file until every one of its labels is saved."""
    start = time.perf_counter()
    form = {"kind": "labels", "apply": True}
    pk = client.send("POST", "imports/", data=form, files={"files": content}).json()["id"]
    wait_for(lambda: not client.get(f"imports/{pk}/")["active"], 3600, 0.01 + count / 1e6)
    seconds, ended = time.perf_counter() - start, client.get(f"imports/{pk}/")
    if (
        ended["state"] != "done"
        or sum(ended["tally"].values()) != count
        or "unmatched" in ended["tally"]
    ):
        raise SystemExit(f"The import went wrong: {ended}")
    return seconds


def measure_skysite(peer: dict[str, Any], files: list[Path], total: int) -> Results:
    rest, cycles, results = range(total - len(files)), peer["label_by_api"], {}
    with temporary_site() as site:
        client = generated.empty_project(site)
        generated.generate(site, "add_images", len(rest))
        people = site.clients(ANNOTATORS, client.project, "annotator")
        site.start()
        generated.settle(client)
        start = time.perf_counter()
        for first in range(0, len(files), 100):
            parts = [
                ("files", (each.name, each.read_bytes())) for each in files[first : first + 100]
            ]
            client.send("POST", "images/", files=parts)
        results["upload_files_per_s"] = len(files) / (time.perf_counter() - start)
        client.wait_until_idle()
        tasks = [
            {"data": {"image": generated.path_of(n)}, "predictions": [peer["prediction"](n)]}
            for n in rest
        ]
        results["import_s"] = timed_import(client, json.dumps(tasks), len(rest))
        client.wait_until_idle()
        owner, users = probe(peer, client), [probe(peer, each) for each in people]
        cycles("warm-up", users[:1], 0, 5)
        results |= cycles("single", users[:1], 0, min(200, total // 5))
        results |= cycles("concurrent", users, 0, min(400, total // 4))
        if (
            client.get()["states"]["labelled"]
            != 5 + results["single_cycles"] + results["concurrent_cycles"]
        ):
            raise SystemExit("The labels that were acknowledged aren't those that were saved.")
        results["page_of_100_ms"] = owner.median_ms(f"/api/v1/projects/{client.project}/images/", 5)
        exported = json.loads(owner.get("export/?format=label-studio"))
        results["export_s"] = owner.seconds
        if len(exported) != total:
            raise SystemExit("The export doesn't hold every image.")
        owner.get("export/?format=jsonl")
        results["jsonl_s"] = owner.seconds
        rows = (f"{generated.path_of(n)},{peer['CLASSES'][n % 11]}\n" for n in rest)
        results["labels_s"] = timed_import(client, "".join(["file,label\n", *rows]), len(rest))
        assert site.process
        return results | {"rss_peak_mib": peer["memory_mib"](site.process.pid, "VmHWM")}


def measure_peer(peer: dict[str, Any], executable: Path, files: list[Path], total: int) -> Results:
    options = SimpleNamespace(tasks=total, annotators=ANNOTATORS, browser=False)
    with peer["server"](str(executable.absolute())) as (port, pid):
        return dict(peer["measure"](port, pid, files, options))


def table(theirs: Results, ours: Results) -> str:
    alone = max(theirs["single_cycles_per_s"], theirs["reconnect_cycles_per_s"])
    theirs = theirs | {
        "single_cycles_per_s": alone,
        "labels_s": theirs["import_s"],
        "jsonl_s": theirs["export_s"],
    }
    lines = ["| Measure | Label Studio | Skysite | Times better |", "|---|---|---|---|"]
    for key, title in {
        "single_cycles_per_s": "Label cycles a second, 1 annotator",
        "concurrent_cycles_per_s": f"Label cycles a second, {ANNOTATORS} annotators",
        "concurrent_tasks_handed_twice": "Images handed to two of them",
        "concurrent_failed": "Cycles that failed",
        "upload_files_per_s": "Files uploaded a second",
        "import_s": "Import of a prediction for each image (s)",
        "labels_s": "Import of a label for each image (s)",
        "page_of_100_ms": "A page of 100 (ms)",
        "export_s": "Export in Label Studio's format (s)",
        "jsonl_s": "Export with every answer, JSON Lines (s)",
        "rss_peak_mib": "The web process's peak memory (MiB)",
    }.items():
        more, less = (ours[key], theirs[key]) if key.endswith("per_s") else (theirs[key], ours[key])
        ratio = f"{more / less:.1f}" if less else ""
        lines.append(f"| {title} | {theirs[key]:.4g} | {ours[key]:.3g} | {ratio} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    parser.add_argument("--images", type=int, nargs="+", default=[1000, 100_000])
    peers.add_arguments(parser)
    args = parser.parse_args()
    peer, photos = peers.load(args.peer), sorted(clouds(args.data).folder.rglob("*.jpg"))
    # Skysite takes equal files for one image.
    files = list({each.read_bytes(): each for each in photos}.values())[:UPLOADS]
    for total in args.images:
        theirs = measure_peer(peer, args.label_studio, files, total)
        print(
            f"\n{total:,} images\n\n{table(theirs, measure_skysite(peer, files, total))}",
            flush=True,
        )


if __name__ == "__main__":
    main()
