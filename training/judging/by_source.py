"""The accuracy of the model in charge at each source, for comparing sources."""

import numpy as np

from inference import registry
from labeling.models import Project
from labeling.stations.comparison import Accuracy
from training.judging.bench import Bench


def accuracies(project: Project) -> dict[int, Accuracy]:
    if (version := registry.in_charge(project)) is None:
        return {}
    bench = Bench(project)
    if not (sheet := bench.sheet(version)):
        return {}
    provisional = bench.assess(sheet, bench.tests).provisional
    scores = {pk: sheet[sheet.sources == pk].accuracy for pk in np.unique(sheet.sources).tolist()}
    return {
        pk: Accuracy(each.value, each.low, each.high, each.count, provisional)
        for pk, each in scores.items()
    }
