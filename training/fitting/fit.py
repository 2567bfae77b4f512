"""From a design and labelled pictures to a calibrated network."""

import numpy as np
import torch

from inference.network import Network
from training import calibration
from training.fitting import components, descent, gyro, pretrained
from training.fitting.scoring import logits_of
from training.fitting.task import FitError, Task
from training.recipes.design import Components, ConjugateGradient, Descent, Design
from training.recipes.settings import gettext_noop

SHARPNESS_SPREAD = 0.7


def fit(design: Design, task: Task) -> Network:
    torch.manual_seed(task.seed)
    match design.method:
        case Descent() as method:
            network = pretrained.starting_point(design, task.classes, task.weights_dir)
            descent.fit(network, method, task)
        case ConjugateGradient() as method:
            network = Network(design.blueprint, task.classes)
            gyro.fit(network, method, task)
        case Components() as method:
            network = components.fit(design.blueprint, method, task)
    network.eval().requires_grad_(False)
    logits = logits_of(network, task, task.validation_rows).numpy()
    if not np.isfinite(logits).all():
        raise FitError(gettext_noop("The network gives no numbers. Try a lower learning rate."))
    targets = task.targets[task.validation_rows]
    network.sharpness.fill_(calibration.sharpness(logits, targets, 1, SHARPNESS_SPREAD))
    return network
