"""Fitting the baselines with scikit-learn, and moving what it found into a network."""

from dataclasses import replace

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from inference.blueprint import Blueprint, Pixels
from inference.head import Floats
from inference.network import Network
from training.calibration import Integers
from training.fitting.task import Progress, Task
from training.recipes.design import Components

# The components are found from a sample of at most this many pixel values: 1 GB.
MAX_VALUES = 250_000_000
CHUNK = 256


def fit(blueprint: Blueprint, method: Components, task: Task) -> Network:
    rows = task.training_rows
    size = task.pixels[0].size
    sample = np.sort(np.random.default_rng(task.seed).permutation(rows)[: MAX_VALUES // size])
    count = min(method.components, len(sample), size)
    pca = PCA(count, copy=False, random_state=task.seed).fit(_flat(task.pixels[sample]))
    task.report(Progress(1, 2, []))
    points = np.concatenate([pca.transform(_flat(each)) for each in task.chunks(rows, CHUNK)])
    targets = task.targets[rows]
    options: dict[str, float]
    if method.neighbours:
        options = {"neighbours": min(method.neighbours, len(points))}
        arrays: dict[str, Floats] = {
            "points": points,
            "weights": np.eye(len(task.classes))[targets],
        }
    else:
        # scikit-learn's default, worked out here because the network needs it too.
        options = {"gamma": 1 / (count * float(points.var()) or 1)}
        arrays = _machines(points, targets, method.penalty, options["gamma"])
    options |= {"pixels": size, "components": count, "points": len(arrays["points"])}
    network = Network(replace(blueprint, options=options), task.classes)
    arrays |= {"centre": pca.mean_, "components": pca.components_}
    network.body.load_state_dict({name: torch.tensor(each) for name, each in arrays.items()})
    task.report(Progress(2, 2, []))
    return network


def _flat(pictures: Pixels) -> Floats:
    """In the order and on the scale in which the network gets them."""
    return pictures.transpose(0, 3, 1, 2).reshape(len(pictures), -1) / np.float32(255)


def _machines(points: Floats, targets: Integers, penalty: float, gamma: float) -> dict[str, Floats]:
    weights = np.zeros((len(points), targets.max() + 1))
    intercepts = np.zeros(weights.shape[1])
    for column in range(weights.shape[1]):
        machine = SVC(C=penalty, gamma=gamma).fit(points, targets == column)
        weights[machine.support_, column] = machine.dual_coef_[0]
        intercepts[column] = machine.intercept_[0]
    used = weights.any(axis=1)
    return {"points": points[used], "weights": weights[used], "intercepts": intercepts}
