"""Training the Gabor classifier's networks side by side, each against the other classes."""

from collections.abc import Iterator
from itertools import count, zip_longest
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, one_hot
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from inference.head import Floats
from inference.network import Network, portable
from inference.networks.gabor import GaborClassifier
from training.fitting import scg
from training.fitting.scoring import share_right
from training.fitting.task import Point, Progress, Task, best_of, out_of_patience
from training.recipes.design import ConjugateGradient

CHUNK = 256


@torch.no_grad()
def fit(network: Network, method: ConjugateGradient, task: Task) -> None:
    body = cast(GaborClassifier, network.body)
    chunks = map(torch.from_numpy, task.chunks(np.arange(len(task.targets)), CHUNK))
    features = torch.cat([body.features(network.scale(network.centre_crops(c))) for c in chunks])
    training, validation = map(torch.from_numpy, (task.training_rows, task.validation_rows))
    body.centre.copy_(features[training].mean(dim=0))
    body.spread.copy_(features[training].std(dim=0, correction=0) + 1e-6)
    # The curvature is a difference of nearly equal gradients, which single precision would lose.
    body.networks.double()
    features, targets = features.double(), torch.from_numpy(task.targets).long()
    goals = torch.tensor(method.targets, dtype=torch.float64)[one_hot(targets, len(task.classes))]
    shares = goals[training].chunk(len(body.networks), dim=1)
    inputs = body.scale(features[training])
    learners = [
        _learn(*each, inputs, method.goal) for each in zip(body.networks, shares, strict=True)
    ]
    curve: list[Point] = []
    for epoch, *_ in zip(count(1), zip_longest(range(1), *learners)):
        outputs = body.decide(features).sigmoid()
        figures = [
            figure
            for rows in (training, validation)
            for figure in (
                mse_loss(outputs[rows], goals[rows]).item(),
                share_right(outputs[rows], targets[rows]),
            )
        ]
        curve.append(Point(epoch, *figures))
        if best_of(curve) is curve[-1]:
            best = portable(body.networks.state_dict())
        task.report(Progress(epoch, method.epochs, curve))
        if epoch == method.epochs or out_of_patience(curve, method.patience):
            break
    task.report(Progress(len(curve), len(curve), curve))
    body.networks.float().load_state_dict(best)


def _learn(network: nn.Module, goals: Tensor, inputs: Tensor, goal: float) -> Iterator[None]:
    """Take the network one iteration further each time, until its error is at the goal."""
    parameters = list(network.parameters())

    @torch.enable_grad()
    def objective(point: Floats) -> tuple[float, Floats]:
        vector_to_parameters(torch.from_numpy(point), parameters)
        error = mse_loss(network(inputs).sigmoid(), goals)
        return error.item(), parameters_to_vector(torch.autograd.grad(error, parameters)).numpy()

    for point, error in scg.descend(objective, parameters_to_vector(parameters).numpy()):
        vector_to_parameters(torch.from_numpy(point), parameters)
        yield
        if error <= goal:
            return
