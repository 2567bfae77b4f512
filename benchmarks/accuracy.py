"""The live model's accuracy: label four folds, train, and read the suggestions for the fifth."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_curve

from benchmarks import folds, sets
from benchmarks.sets import FOLDS, ImageSet

AUTO = "auto"
FALSE_ALARMS = 0.05
BINS = 10


@dataclass(frozen=True)
class Result:
    truth: str
    guess: str
    confidence: float
    top: dict[str, float]
    unfamiliar: bool


def hold_out(images: ImageSet, fold: int, kept: Path) -> dict[str, tuple[str, list[Result]]]:
    """For each setting of the backbone: the one that it came to, and the fold's suggestions."""
    from inference import registry
    from inference.backbone.parts import BACKBONES
    from labeling.exchange.attaching import import_labels
    from labeling.queue import suggestions

    opened = folds.open_fold(images, fold, kept)
    project, found = opened.project, {}
    import_labels(project=project, labels=list(opened.training.items()))
    for setting in (AUTO, *BACKBONES):
        suggestions.outdate(project)
        folds.run("train", project.slug, "--set", f"backbone={setting}")
        rows = project.suggestions.filter(image__in=opened.test).select_related("label")
        results = [
            Result(opened.test[s.pk].key, s.label.key, s.confidence, dict(s.top), s.unfamiliar)
            for s in rows
        ]
        found[setting] = registry.find(project, None).backbone, results
    return found


def calibration_error(results: list[Result]) -> float:
    gaps = [each.confidence - (each.truth == each.guess) for each in results]
    bins = [min(int(each.confidence * BINS), BINS - 1) for each in results]
    return float(np.abs(np.bincount(bins, weights=gaps)).sum() / len(results))


def alarms(results: list[Result]) -> str:
    """At the best threshold within the limit, and as the suggestions stand."""
    truly = np.array([each.truth == "abnormal" for each in results])
    if not truly.any():
        return ""
    false, found, _ = roc_curve(truly, [each.top.get("abnormal", 0) for each in results])
    called = np.array([each.guess == "abnormal" for each in results])
    best = found[false <= FALSE_ALARMS].max()
    return f"{best:.2f}; {called[truly].mean():.2f} at {called[~truly].mean():.3f}"


def figures(results: list[Result]) -> str:
    truth, guesses = [each.truth for each in results], [each.guess for each in results]
    values = (
        np.mean(np.array(truth) == guesses),
        f1_score(truth, guesses, average="macro"),
        calibration_error(results),
        np.mean([each.unfamiliar for each in results]),
    )
    return " | ".join([*(f"{value:.3f}" for value in values), alarms(results)])


def main() -> None:
    parser = sets.parser(__doc__)
    folds.add_vectors_option(parser)
    args = parser.parse_args()
    print(
        "| Set | Backbone | Accuracy | Macro-F1 | Calibration error | Unfamiliar | Abnormal found |"
    )
    print("|---|---|---|---|---|---|---|")
    with folds.site_in_process():
        for name, images in sets.chosen(args).items():
            pooled, used = defaultdict[str, list[Result]](list), Counter[str]()
            for fold in range(FOLDS):
                for setting, (backbone, results) in hold_out(images, fold, args.vectors).items():
                    pooled[setting] += results
                    used[backbone] += setting == AUTO
            for setting, results in pooled.items():
                note = f" (accurate in {used['accurate']} folds)" * (setting == AUTO)
                print(f"| {name} | {setting}{note} | {figures(results)} |", flush=True)


if __name__ == "__main__":
    main()
