"""Does the split leak? Frames are labelled at random by the day, so nothing true can be learnt."""

import argparse
import os
import random
import tempfile
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, stdev
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from benchmarks.day_projects import ProjectFactory
from benchmarks.folds import site_in_process
from benchmarks.sets import LENGHU_ZONE

if TYPE_CHECKING:
    from labeling.models import Project

CLASSES = ["a", "b"]
GENERATED_DAYS, FRAME_HOURS = 33, 3
# The correlation between one generated frame and the next.
PERSISTENCE = 0.8
HOURLY_DAYS, NEW_DAYS = 3, 30

# It gives the lists of files to ingest, one after another.
type Scenario = Callable[[list[Path]], list[list[Path]]]


def generate_frames(directory: Path) -> list[Path]:
    """Write the frames of a camera that runs day and night, under a sky that changes slowly."""
    generator, start = np.random.default_rng(0), datetime(2024, 3, 1, 6, tzinfo=UTC)
    sky = generator.normal(size=(6, 6, 3))
    for index in range(GENERATED_DAYS * 24 // FRAME_HOURS):
        sky = PERSISTENCE * sky + (1 - PERSISTENCE**2) ** 0.5 * generator.normal(size=sky.shape)
        pixels = Image.fromarray((128 + 50 * sky).clip(0, 255).astype(np.uint8))
        time = start + timedelta(hours=FRAME_HOURS * index)
        pixels.resize((96, 96)).save(directory / f"{time:%Y-%m-%d-%H-%M-%S}.jpg")
    return sorted(directory.iterdir())


def extend_hourly_project(files: list[Path]) -> list[list[Path]]:
    """Return an import of HOURLY_DAYS days, which get hour groups, and one of NEW_DAYS more."""
    from labeling.splits.days import get_day

    by_day = defaultdict(list)
    for file in files:
        time = datetime.strptime(file.stem, "%Y-%m-%d-%H-%M-%S").replace(tzinfo=UTC)
        by_day[get_day(time, None)].append(file)
    days = list(by_day.values())
    first = random.randrange(len(days) - HOURLY_DAYS - NEW_DAYS + 1)
    parts = days[first : first + HOURLY_DAYS], days[first + HOURLY_DAYS :][:NEW_DAYS]
    return [[file for day in part for file in day] for part in parts]


SCENARIOS: dict[str, Scenario] = {
    "Sorted": lambda files: [files],
    "Reversed": lambda files: [files[::-1]],
    "Shuffled": lambda files: [random.sample(files, len(files))],
    "Hour groups, then 30 new days": extend_hourly_project,
}


def label_days_at_random(project: "Project") -> dict[str, str]:
    by_day: dict[object, str] = defaultdict(lambda: random.choice(CLASSES))
    return {path: by_day[day] for path, day in project.images.values_list("path", "day")}


def measure_headline(factory: ProjectFactory, imports: list[list[Path]]) -> float | None:
    """Return the project page's headline accuracy, or None if it shows none."""
    from training.status import status_of

    project = factory.create_project(*imports)
    factory.train(project, label_days_at_random(project))
    score = status_of(project).score
    return score.value if score and not score.provisional else None


def measure_frame_split(factory: ProjectFactory, files: list[Path], table: Path) -> float:
    """Return the provisional accuracy under a supplied split that ignores days."""
    from training.status import status_of

    rows = (f"{each.name},{'test' if random.random() < 0.2 else 'train'}\n" for each in files)
    table.write_text("".join(["path,split\n", *rows]), encoding="utf-8")
    project = factory.create_project(files, options=["--split", table])
    factory.train(project, label_days_at_random(project))
    score = status_of(project).score
    assert score and score.provisional
    return score.value


def print_row(name: str, scenario: str, results: list[float | None]) -> None:
    values = [each for each in results if each is not None]
    accuracy = f"{mean(values):.3f} | {stdev(values) / len(values) ** 0.5:.3f}"
    print(f"| {name} | {scenario} | {len(values)} of {len(results)} | {accuracy} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds the sets")
    parser.add_argument("--seeds", type=int, default=40)
    options = parser.parse_args()
    os.environ["SKYSITE_START_PINNED"] = "true"
    print("| Frames | Import | Seeds with a score | Mean accuracy | Standard error |")
    print("|---|---|---|---|---|")
    with site_in_process(), tempfile.TemporaryDirectory() as directory:
        lenghu = sorted((options.data / "allsky/lenghu/images").iterdir())
        sets = {
            "Generated": (generate_frames(Path(directory)), "UTC"),
            "lenghu": (lenghu, LENGHU_ZONE),
        }
        for name, (files, zone) in sets.items():
            factory = ProjectFactory(CLASSES, zone)
            for scenario, list_imports in SCENARIOS.items():
                results = []
                for seed in range(options.seeds):
                    random.seed(f"{name} {scenario} {seed}")
                    results.append(measure_headline(factory, list_imports(files)))
                print_row(name, scenario, results)
            table = Path(directory, "split.csv")
            leaky = [measure_frame_split(factory, files, table) for _ in range(5)]
            print_row(name, "Split frame by frame, for contrast", [*leaky])


if __name__ == "__main__":
    main()
