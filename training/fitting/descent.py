"""The training loop of every deep recipe."""

import math
import os
import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from inference.devices import best_device, fastest_dtype
from inference.network import Network, portable
from training.fitting import optimisers
from training.fitting.batches import Batches, seed_for
from training.fitting.checkpoints import State
from training.fitting.scoring import logits_of, share_right
from training.fitting.task import FitError, Point, Progress, Task, best_of, out_of_patience
from training.recipes.design import Descent
from training.recipes.settings import gettext_noop

# Checkpoints take at most about one part in this many of the time.
CHECKPOINT_THRIFT = 20
MAX_LOADERS = 8


def fit(network: Network, method: Descent, task: Task) -> None:
    """Train the network, and leave it with the weights of its best epoch."""
    device = best_device()
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    scaler = torch.amp.GradScaler(device.type, enabled=fastest_dtype(device) == torch.float16)
    state = State(network, optimisers.build(network.body, method), scaler)
    if task.resume_from:
        state.load(task.resume_from)
    batches = Batches(task, method, network.blueprint)
    steps = method.epochs * batches.per_epoch
    saver = _Saver(task)
    for pictures, targets in _loader(batches, range(state.step, steps), device):
        optimisers.set_rate(state.optimiser, method, state.step, batches.per_epoch)
        torch.manual_seed(seed_for(task.seed, state.step, 1))
        _learn(state, method, pictures.to(device), targets.to(device))
        if state.step % batches.per_epoch == 0:
            _end_epoch(state, task)
            if state.step == steps or out_of_patience(state.curve, method.patience):
                break
        task.report(Progress(state.step, steps, state.curve, saver.save_if_due(state)))
    task.report(Progress(state.step, state.step, state.curve))
    network.load_state_dict(state.best)


def _loader(batches: Batches, steps: range, device: torch.device) -> torch.utils.data.DataLoader:
    """A GPU needs other processes to feed it. They share the pictures by fork, so only on Linux."""
    feeds_gpu = device.type == "cuda" and sys.platform == "linux"
    return torch.utils.data.DataLoader(
        batches,
        batch_size=None,
        sampler=steps,
        num_workers=min(os.cpu_count() or 1, MAX_LOADERS) if feeds_gpu else 0,
        multiprocessing_context="fork" if feeds_gpu else None,
        pin_memory=feeds_gpu,
    )


def _mixed_precision(device: torch.device) -> torch.autocast:
    dtype = fastest_dtype(device)
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def _learn(state: State, method: Descent, pictures: Tensor, targets: Tensor) -> None:
    network = state.network.train()
    inputs = network.scale(pictures).contiguous(memory_format=torch.channels_last)
    with _mixed_precision(network.device):
        logits = network.body(inputs).float()
    loss = cross_entropy(logits, targets, label_smoothing=method.smoothing)
    state.optimiser.zero_grad()
    state.scaler.scale(loss).backward()
    state.scaler.step(state.optimiser)
    state.scaler.update()
    state.step += 1
    state.batches.append([loss.item(), share_right(logits, targets)])


def _end_epoch(state: State, task: Task) -> None:
    rows = task.validation_rows
    with _mixed_precision(state.network.device):
        logits = logits_of(state.network, task, rows)
    targets = torch.from_numpy(task.targets[rows]).long()
    loss, accuracy = np.mean(state.batches, axis=0).tolist()
    validation = cross_entropy(logits, targets).item(), share_right(logits, targets)
    if not math.isfinite(loss + validation[0]):
        raise FitError(gettext_noop("The loss grew without bound. Try a lower learning rate."))
    state.curve.append(Point(len(state.curve) + 1, loss, accuracy, *validation))
    state.batches = []
    if best_of(state.curve) is state.curve[-1]:
        state.best = portable(state.network.state_dict())


class _Saver:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._due = time.monotonic() + task.checkpoint_seconds

    def save_if_due(self, state: State) -> Path | None:
        start = time.monotonic()
        if self._task.checkpoints is None or start < self._due:
            return None
        file = self._task.checkpoints / f"checkpoint-{state.step}.safetensors"
        state.save(file)
        end = time.monotonic()
        self._due = end + max(self._task.checkpoint_seconds, CHECKPOINT_THRIFT * (end - start))
        return file
