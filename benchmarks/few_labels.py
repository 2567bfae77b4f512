"""How few labels it takes: label in the queue's order, with the project's own jobs in between."""

import math
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks import folds, sets
from benchmarks.folds import Fold
from benchmarks.sets import FOLDS, ImageSet

GOAL = 0.5
SHOWN = (25, 50, 100, 165, 200)
# The labelling page holds this many images, so they were chosen before the last labels came.
AHEAD = 8
# For each order: how many images are leased at a time, and up to how many training labels.
ORDERS = {"balanced": (AHEAD, 216), "random": (40, 480)}
RARE_SHARE, FOUND, THINNINGS = 0.05, 0.8, 4


def labelling(fold: Fold, changes: dict[str, str], count: int) -> Iterator[list[int]]:
    """Answer as the set's labels say. Yields each lease's images, once they are learnt."""
    from django.contrib.auth.models import User

    from inference.apps import SUGGEST
    from labeling.jobs.control import run_now
    from labeling.projects import change_project
    from labeling.queue import leases
    from labeling.queue.answers import Answer, record
    from training.apps import REFIT, UPGRADE

    project, truth = fold.project, fold.training | fold.test
    user, _ = User.objects.get_or_create(username="annotator")
    change_project(project=project, changes=changes)
    run_now(project, REFIT)
    while ids := list(leases.lease(project=project, user=user, count=count)):
        record(project=project, user=user, answers=[Answer(pk, truth[pk]) for pk in ids])
        for kind in (UPGRADE, REFIT, SUGGEST):
            run_now(project, kind)
        project.refresh_from_db()
        yield ids


def curve(fold: Fold, order: str) -> list[tuple[int, int, float, bool]]:
    """Training labels, test labels, accuracy on the whole fold, and whether it is on `accurate`."""
    from inference import recall, registry

    count, most = ORDERS[order]
    points, training, test = [], 0, 0
    for ids in labelling(fold, {"strategy": order}, count):
        training += sum(pk in fold.training for pk in ids)
        test += sum(pk in fold.test for pk in ids)
        if version := registry.live(fold.project):
            chances = recall.probabilities(registry.head_of(version), list(fold.test))
            guesses = np.array(version.classes)[chances.argmax(axis=1)]
            right = float(np.mean(guesses == [label.key for label in fold.test.values()]))
            points.append((training, test, right, version.backbone == "accurate"))
        if training >= most:
            break
    return points


def learning(images: ImageSet, kept: Path, seeds: int) -> None:
    titles = ["Order", *map(str, SHOWN), f"Labels to {GOAL}", "Test labels by then", "Moved at"]
    print(f"| {' | '.join(titles)} |")
    print("|---" * len(titles) + "|")
    for order, (_count, most) in ORDERS.items():
        curves = [
            np.array(curve(folds.open_fold(images, run % FOLDS, kept), order))
            for run in range(FOLDS * seeds)
        ]
        sizes = np.arange(most + 1)
        tests, right = (
            np.mean([np.interp(sizes, c[:, 0], c[:, n]) for c in curves], 0) for n in (1, 2)
        )
        # From here on, the mean of the runs stays at the goal or above it.
        needed = int(sizes[right < GOAL].max(initial=-1)) + 1
        reached = f"{needed} | {tests[needed]:.0f}" if needed <= most else f"over {most} | "
        moved = " ".join(f"{c[c[:, 3] > 0, 0].min():.0f}" if c[:, 3].any() else "-" for c in curves)
        shown = " | ".join(f"{right[size]:.3f}" for size in SHOWN)
        print(f"| {order} | {shown} | {reached} | {moved} |", flush=True)


def labels_to_find(
    images: ImageSet, kept: Path, run: int, changes: dict[str, str], count: int
) -> int:
    """In four folds, thinned at random."""
    pool = [path for path in sorted(images.labels) if images.folds[path] != run % FOLDS]
    normal, abnormal = ([p for p in pool if images.labels[p] == k] for k in ("normal", "abnormal"))
    few = random.Random(run).sample(abnormal, round(len(normal) * RARE_SHARE / (1 - RARE_SHARE)))
    fold = folds.open_fold(images, run % FOLDS, kept, normal + few)
    wanted = math.ceil(FOUND * len(few))
    answered = (pk for ids in labelling(fold, changes, count) for pk in ids)
    for number, pk in enumerate(answered, 1):
        if not (wanted := wanted - (fold.training[pk].key == "abnormal")):
            return number
    raise SystemExit("The queue ended before the abnormal pictures did.")


def finding(images: ImageSet, kept: Path) -> None:
    print("\n| Order | Images leased at a time | Labels, mean | Worst | Of random order's |")
    print("|---|---|---|---|---|")
    by_chance = 0.0
    ways = [({"strategy": "random"}, 50)]
    ways += [
        (way, n) for way in ({"strategy": "balanced"}, {"sought": "abnormal"}) for n in (1, AHEAD)
    ]
    for changes, count in ways:
        needed = [labels_to_find(images, kept, n, changes, count) for n in range(FOLDS * THINNINGS)]
        by_chance = by_chance or mean(needed)
        figures = f"{mean(needed):.1f} | {max(needed)} | {mean(needed) / by_chance:.2f}"
        print(f"| {changes.get('strategy', 'more-of')} | {count} | {figures} |", flush=True)


def main() -> None:
    parser = sets.parser(__doc__, usual=["clouds", "radar"])
    parser.add_argument("--seeds", type=int, default=2, help="runs of the learning curve a fold")
    folds.add_vectors_option(parser)
    args = parser.parse_args()
    random.seed(0)
    with folds.site_in_process():
        for name, images in sets.chosen(args).items():
            if name == "radar":
                finding(images, args.vectors)
            else:
                learning(images, args.vectors, args.seeds)


if __name__ == "__main__":
    main()
