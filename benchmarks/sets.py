"""The public image sets that the benchmarks use, with their labels and folds."""

import argparse
import csv
import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

FOLDS = 5
# Its file names state no zone. Their noons and nights fit this one.
LENGHU_ZONE = "Asia/Shanghai"
# A frame with less than this fraction of cloud is clear, and one with less of sky overcast.
LENGHU_CLASS_LIMIT = 0.1


@dataclass(frozen=True)
class ImageSet:
    folder: Path
    # Options of `skysite ingest` that create a project for it.
    classes: list[str]
    # By path within `folder`.
    labels: dict[str, str]
    folds: dict[str, int]
    # Names what an image shares with others so alike that they must stay together.
    group_of: Callable[[str], str]


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _deal(paths: Collection[str], unit: Callable[[str], str]) -> dict[str, int]:
    """Deal whole units, such as scenes or radars, to the folds in turn, in the order of names."""
    units = sorted({unit(path) for path in paths})
    return {path: units.index(unit(path)) % FOLDS for path in paths}


def clouds(data: Path) -> ImageSet:
    rows = _rows(data / "clouds/labels.csv")
    labels, folds = {r["file"]: r["label"] for r in rows}, {r["file"]: int(r["fold"]) for r in rows}
    group_of = {row["file"]: row["group"] for row in rows}.__getitem__
    return ImageSet(data / "clouds/images", ["--scheme", "wmo-genera"], labels, folds, group_of)


def wsiseg(data: Path) -> ImageSet:
    labels = {row["file"]: row["label"] for row in _rows(data / "allsky/wsiseg/labels.csv")}
    runs = {path: number * FOLDS // len(labels) for number, path in enumerate(sorted(labels))}
    classes = ["--classes", "clear,partial,overcast"]
    tens = {path: str(number // 10) for number, path in enumerate(sorted(labels))}
    return ImageSet(data / "allsky/wsiseg/images", classes, labels, runs, tens.__getitem__)


def rain(data: Path) -> ImageSet:
    files = sorted((data / "rain").glob("*/*.jpg"))
    labels = {f"{file.parent.name}/{file.name}": file.parent.name for file in files}
    return ImageSet(data / "rain", ["--scheme", "rain"], labels, _deal(labels, _scene), _scene)


def _scene(path: str) -> str:
    return Path(path).stem


def radar(data: Path) -> ImageSet:
    rows = _rows(data / "radar/ppi/labels.csv")
    labels = {row["file"]: row["label"] for row in rows if row["label"] != "unsure"}
    return ImageSet(data / "radar/ppi", ["--scheme", "radar"], labels, _deal(labels, _site), _site)


def _site(path: str) -> str:
    return path.partition("_")[0]


def load_lenghu(data: Path) -> ImageSet:
    """Return its frames, classed by the areas of their sky and cloud polygons, in folds by date."""
    directory = data / "allsky/lenghu"
    folds = {row["file"]: int(row["fold"]) for row in _rows(directory / "folds.csv")}
    labels = {}
    for name in folds:
        annotation = json.loads((directory / "labelme" / name).with_suffix(".json").read_bytes())
        sky, cloud = (_measure_area(annotation["shapes"], each) for each in ("sky", "cloud"))
        if sky + cloud:
            is_mixed = min(sky, cloud) >= LENGHU_CLASS_LIMIT * (sky + cloud)
            labels[name] = "partial" if is_mixed else "clear" if sky > cloud else "overcast"
    classes = ["--classes", "clear,partial,overcast"]
    return ImageSet(directory / "images", classes, labels, folds, lambda name: name[:10])


def _measure_area(shapes: list[dict[str, Any]], label: str) -> int:
    """Return how many pixels of a 512 px frame the polygons of `label` cover."""
    mask = Image.new("L", (512, 512))
    for shape in shapes:
        if shape["label"] == label and shape["shape_type"] == "polygon":
            ImageDraw.Draw(mask).polygon([tuple(point) for point in shape["points"]], fill=1)
    return mask.histogram()[1]


SETS = {"clouds": clouds, "wsiseg": wsiseg, "rain": rain, "radar": radar}


def parser(description: str | None, usual: Collection[str] = SETS) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=Path, help="the folder that holds the sets")
    made.add_argument("--sets", nargs="+", choices=SETS, default=list(usual))
    return made


def chosen(args: argparse.Namespace) -> dict[str, ImageSet]:
    return {name: SETS[name](args.data.resolve()) for name in args.sets}


def class_keys(classes: list[dict[str, str]]) -> dict[str, str]:
    """From the names that the sets use to a project's keys."""
    return {name: each["key"] for each in classes for name in (each["key"], each["abbreviation"])}
