"""Running a network over a task's pictures, as they will be seen after training."""

import torch
from torch import Tensor

from inference.devices import BATCH
from inference.network import Network
from training.calibration import Integers
from training.fitting.task import Task


@torch.no_grad()
def logits_of(network: Network, task: Task, rows: Integers) -> Tensor:
    network.eval()
    chunks = map(torch.from_numpy, task.chunks(rows, BATCH[network.device.type]))
    return torch.cat([network.logits(each.to(network.device)).float().cpu() for each in chunks])


def share_right(logits: Tensor, targets: Tensor) -> float:
    return (logits.argmax(dim=1) == targets).float().mean().item()
