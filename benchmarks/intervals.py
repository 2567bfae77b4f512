"""Do the confidences and the accuracy's interval hold on dates that the model has never seen?"""

import argparse
import os
import random
import tempfile
from dataclasses import fields
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.day_projects import ProjectFactory
from benchmarks.folds import site_in_process
from benchmarks.sets import FOLDS, LENGHU_ZONE, ImageSet, load_lenghu

if TYPE_CHECKING:
    from training.judging.sheets import Sheet


def cross_validate(factory: ProjectFactory, images: ImageSet) -> "Sheet":
    """Return the live model's answers for each fold of dates, from a project of the other four."""
    from inference import registry
    from training.judging.bench import Bench
    from training.judging.sheets import Sheet

    sheets = []
    with tempfile.TemporaryDirectory() as directory:
        table = Path(directory, "split.csv")
        for fold in range(FOLDS):
            rows = (f"{p},{'test' if n == fold else 'train'}\n" for p, n in images.folds.items())
            table.write_text("".join(["path,split\n", *rows]), encoding="utf-8")
            project = factory.create_project([images.folder], options=["--split", table])
            factory.train(project, images.labels)
            sheets.append(Bench(project).sheet(registry.find(project, None)))
    columns = ([getattr(sheet, each.name) for sheet in sheets] for each in fields(Sheet))
    return Sheet(*map(np.concatenate, columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the sets")
    parser.add_argument("--seeds", type=int, default=40)
    options = parser.parse_args()
    os.environ["SKYSITE_START_PINNED"] = "true"
    images = load_lenghu(options.data)
    with site_in_process():
        from training.judging import reports
        from training.status import status_of

        factory = ProjectFactory(images.classes[1].split(","), LENGHU_ZONE)
        pooled = cross_validate(factory, images)
        expected = pooled.accuracy.value
        print(f"Frames by class: {np.bincount(pooled.truth).tolist()}")
        print(f"Accuracy on unseen dates: {expected:.3f}")
        print(f"Calibration error: {reports.calibration_error(reports.reliability(pooled)):.3f}")
        scores = []
        for seed in range(options.seeds):
            random.seed(seed)
            project = factory.create_project([images.folder])
            factory.train(project, images.labels)
            score = status_of(project).score
            assert score
            scores.append(score)
    print(f"Headlines: {sum(not each.provisional for each in scores)} of {len(scores)}")
    print(f"Mean reported accuracy: {np.mean([each.value for each in scores]):.3f}")
    print(f"Intervals that hold it: {sum(each.low <= expected <= each.high for each in scores)}")
    print(f"Median width: {median(each.high - each.low for each in scores):.3f}")


if __name__ == "__main__":
    main()
