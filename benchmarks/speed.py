"""From files to stored suggestions on a running site, beside a plain timm loop."""

import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import sets
from benchmarks.photos import enlarge
from benchmarks.plain import accuracy, embed_plainly
from benchmarks.site import temporary_site, wait_for
from inference.backbone.parts import FAST
from inference.head import Floats

LARGE_COUNT = 200
# The project's model learns from so many pictures of noise in each of these colours.
SEEDS, KINDS = 30, ("red", "green", "blue")


def through_the_site(folder: Path) -> tuple[float, float]:
    """Seconds from starting `skysite ingest` to the last suggestion, and for `skysite predict`."""
    with temporary_site() as site:
        rng = np.random.default_rng(0)
        for kind, colour in zip(KINDS, np.eye(3), strict=True):
            (drawn := site.folder / "seeds" / kind).mkdir(parents=True)
            for seed in range(SEEDS):
                pixels = (rng.integers(256, size=(64, 64, 3)) * colour).astype(np.uint8)
                Image.fromarray(pixels).save(drawn / f"{seed}.jpg")
        site.run("ingest", "sky", "seeds", "--classes", ",".join(KINDS), "--labels", "folders")
        site.run("train", "sky", "--set", f"backbone={FAST}")
        client = site.client("admin", "sky")
        site.start()
        time.sleep(10)
        client.wait_until_idle()
        start = time.perf_counter()
        site.run("ingest", "sky", folder)
        wait_for(lambda: client.jobs()["embed"] == "done", seconds=3600, pause=0.5)
        stored = time.perf_counter() - start
        if not all(row["suggestion"] for row in client.export()):
            raise SystemExit("Some images have no suggestion.")
        site.stop()
        start = time.perf_counter()
        site.run("predict", "sky", folder)
        return stored, time.perf_counter() - start


def compare(title: str, folder: Path, files: list[Path]) -> Floats:
    stored, predicted = through_the_site(folder)
    plain, vectors = embed_plainly(files)
    size = sum(file.stat().st_size for file in files) / len(files) / 1000
    ours = (f"{len(files) / each:.1f} ({plain / each:.2f} times)" for each in (stored, predicted))
    cells = [f"{len(files)} of {title}, {size:.0f} KB", f"{len(files) / plain:.1f}", *ours]
    print(f"| {' | '.join(cells)} |", flush=True)
    return vectors


def main() -> None:
    args = sets.parser(__doc__, usual=["clouds"]).parse_args()
    print("| Files | Plain loop, images a second | Stored suggestions | `predict` |")
    print("|---|---|---|---|")
    for name, images in sets.chosen(args).items():
        paths = sorted(images.labels)
        files = [images.folder / path for path in paths]
        vectors = compare(name, images.folder, files)
        with tempfile.TemporaryDirectory() as folder:
            some = files[:: max(len(files) // LARGE_COUNT, 1)][:LARGE_COUNT]
            compare("12 megapixels", Path(folder), enlarge(some, Path(folder)))
        print(f"\nThe plain loop's vectors give {accuracy(images, paths, vectors):.3f} on {name}.")


if __name__ == "__main__":
    main()
