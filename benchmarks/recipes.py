"""Every recipe, baseline and ablation, and the live model, on the public set that matches it.

It needs no Django, so it also runs on a bare GPU machine.
"""

import argparse
import json
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.plain import WEIGHTS_DIR
from benchmarks.sets import FOLDS, SETS
from inference import weights
from inference.backbone.embedder import Embedder
from inference.backbone.parts import BACKBONES, FAST, PREPROCESSING
from inference.blueprint import WHOLE, Pixels, Preprocessing
from inference.head import Floats, Space
from labeling.formats import pictures
from training import ridge
from training.fitting.fit import fit
from training.fitting.holdout import choose_validation
from training.fitting.task import Task
from training.judging import scores
from training.recipes import RECIPES, radar_cnn

# The deep recipes are tested on this many of a set's folds, where all five would take hours.
TESTED_FOLDS = {"clouds": 1, "wsiseg": FOLDS, "rain": 2, "radar": FOLDS}
MARGIN = (1 - radar_cnn.CROP / radar_cnn.RESIZED) / 2
BOXES = {"whole": WHOLE, "centre": (MARGIN, MARGIN, 1 - MARGIN, 1 - MARGIN)}


@dataclass(frozen=True)
class Entry:
    set: str
    recipe: str
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return " ".join([self.recipe, *(f"{k}={v}".lower() for k, v in self.settings.items())])


ENTRIES = [
    *(Entry(name, recipe) for name in SETS for recipe in ("pca-knn", "pca-svm", "live")),
    Entry("clouds", "gabor-gyro"),
    Entry("clouds", "gabor-gyro", {"gyro": False}),
    *(
        Entry("clouds", "gabor-gyro", {"scales": scales, "orientations": orientations})
        for scales, orientations in ((3, 4), (3, 12), (9, 4), (9, 12))
    ),
    Entry("clouds", "googlenet", {"backbone": "resnet18"}),
    Entry("clouds", "googlenet", {"backbone": "vgg16", "epochs": 1}),
    Entry("clouds", "finetune", {"epochs": 4}),
    Entry("wsiseg", "all-sky-cnn"),
    Entry("rain", "rain-mrf"),
    Entry("rain", "rain-mrf", {"backbone": "densenet121"}),
    Entry("rain", "rain-mrf", {"encoder": False}),
    Entry("rain", "rain-mrf", {"decoder": False}),
    Entry("rain", "rain-mrf", {"encoder": False, "decoder": False}),
    Entry("radar", "radar-cnn"),
    Entry("radar", "radar-cnn", {"augment": False, "epochs": 25}),
    # What is left to see in the part of a sweep that radar-cnn crops.
    Entry("radar", "live", {"box": "centre"}),
]


def prepare(steps: Preprocessing, path: Path) -> Pixels:
    with path.open("rb") as file:
        return steps.apply(pictures.decode(file, at_least=steps.decode_side).pixels)


@cache
def prepared(data: Path, name: str, steps: Preprocessing) -> Pixels:
    images = SETS[name](data)
    return np.stack([prepare(steps, images.folder / path) for path in sorted(images.labels)])


@cache
def embedded(data: Path, name: str, box: str) -> Floats:
    embedder = Embedder(weights.of_backbone(FAST, WEIGHTS_DIR), WEIGHTS_DIR)
    return embedder.embed(list(prepared(data, name, replace(PREPROCESSING, box=BOXES[box]))))


def hold_out(data: Path, entry: Entry, fold: int) -> dict[str, Any]:
    """Train on four folds, and answer the fifth."""
    images = SETS[entry.set](data)
    paths = sorted(images.labels)
    classes, truth = np.unique([images.labels[path] for path in paths], return_inverse=True)
    groups = np.unique([images.group_of(path) for path in paths], return_inverse=True)[1]
    tested = np.array([images.folds[path] == fold for path in paths])
    labels, own_groups = classes[truth[~tested]].tolist(), groups[~tested].tolist()
    start, learnt = time.process_time(), None
    if entry.recipe == "live":
        vectors = embedded(data, entry.set, entry.settings.get("box", "whole"))
        space = Space.around(vectors[~tested], BACKBONES[FAST])
        head = ridge.Fit(vectors[~tested], labels, own_groups, space, FAST).head
        chances = head.probabilities(vectors[tested])
    else:
        design = RECIPES[entry.recipe].design_for(entry.settings)
        pixels = prepared(data, entry.set, design.blueprint.preprocessing)
        aside, reports = choose_validation(labels, own_groups, seed=0), []  # type: ignore[var-annotated]
        task = Task(classes.tolist(), pixels[~tested], truth[~tested], aside, 0, WEIGHTS_DIR)
        chances = fit(design, replace(task, report=reports.append)).probabilities(
            list(pixels[tested])
        )
        learnt = reports[-1].curve[-1].accuracy if reports[-1].curve else None
    columns = {"truth": truth[tested], "groups": groups[tested], "chances": chances.astype(float)}
    facts = {"seconds": time.process_time() - start, "learnt": learnt}
    return {name: each.round(4).tolist() for name, each in columns.items()} | facts


def folds_of(data: Path, entry: Entry, kept: Path) -> list[dict[str, Any]]:
    results = []
    for fold in range(TESTED_FOLDS[entry.set]):
        file = kept / f"{entry.set} {entry.name} {fold}.json"
        if not file.exists():
            file.write_text(json.dumps(hold_out(data, entry, fold)), encoding="utf-8")
        results.append(json.loads(file.read_text(encoding="utf-8")))
    return results


def row(entry: Entry, folds: list[dict[str, Any]]) -> str:
    truth, groups, chances = (
        np.concatenate([fold[name] for fold in folds]) for name in ("truth", "groups", "chances")
    )
    guesses = chances.argmax(axis=1)
    accuracy = scores.share(guesses == truth, groups)
    learnt = [fold["learnt"] for fold in folds if fold["learnt"] is not None]
    cells = [
        f"{entry.set} ({len(truth)}; {np.bincount(truth).max() / len(truth):.3f})",
        f"`{entry.name}`",
        f"{accuracy.value:.3f} ({accuracy.low:.2f} to {accuracy.high:.2f})",
        f"{scores.macro_f1(truth, guesses, groups).value:.3f}",
        f"{chances.max(axis=1).mean():.2f}",
        f"{np.mean(learnt):.2f}" if learnt else "",
        f"{max(fold['seconds'] for fold in folds):.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    parser.add_argument("--only", default="", help="a part of the set's and recipe's name")
    parser.add_argument("--keep", type=Path, help="a folder for each fold's result, to go on from")
    parser.add_argument("--jobs", type=int, default=1, help="how many to train at once")
    args = parser.parse_args()
    entries = [each for each in ENTRIES if args.only in f"{each.set} {each.name}"]
    entries.sort(key=lambda entry: list(SETS).index(entry.set))
    print("| Set (test images; majority) | Recipe | Accuracy | Macro-F1 | Mean confidence ", end="")
    print("| Training accuracy | CPU seconds |\n|---|---|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool,
    ):
        (kept := args.keep or Path(folder)).mkdir(parents=True, exist_ok=True)
        futures = [pool.submit(folds_of, args.data.resolve(), each, kept) for each in entries]
        for entry, future in zip(entries, futures, strict=True):
            print(row(entry, future.result()), flush=True)


if __name__ == "__main__":
    main()
