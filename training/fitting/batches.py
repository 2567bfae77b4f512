"""Training batches. Each follows from the seed and its step alone, so a run resumes exactly."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms import v2

from inference.blueprint import Blueprint
from training.calibration import Integers
from training.fitting.task import Task
from training.recipes.design import Augmentation, Descent

Change = Callable[[Tensor], Tensor]


class Batches(torch.utils.data.Dataset):
    def __init__(self, task: Task, method: Descent, blueprint: Blueprint) -> None:
        self._task, self._balance = task, method.balance
        count = len(task.training_rows)
        # All are full, since batch normalisation can't learn from a last one of one picture.
        self._size = min(method.batch_size, max(count, 2))
        self.per_epoch = max(math.ceil(count / self._size), method.least_batches)
        self._change = v2.Compose(list(changes(method.augmentation, blueprint)))
        self._order = lru_cache(maxsize=1)(self._draw)

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        epoch, number = divmod(step, self.per_epoch)
        rows = self._order(epoch)[number * self._size : (number + 1) * self._size]
        torch.manual_seed(seed_for(self._task.seed, step, 0))
        pictures = torch.from_numpy(self._task.pixels[rows]).permute(0, 3, 1, 2)
        changed = torch.stack([self._change(picture) for picture in pictures])
        return changed, torch.from_numpy(self._task.targets[rows]).long()

    def _draw(self, epoch: int) -> Integers:
        generator = np.random.default_rng([self._task.seed, epoch])
        rows, count = self._task.training_rows, self.per_epoch * self._size
        if self._balance:
            targets = self._task.targets[rows]
            rarity = 1 / np.bincount(targets)[targets]
            return generator.choice(rows, count, p=rarity / rarity.sum())
        return np.resize(generator.permutation(rows), count)


def seed_for(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])


def changes(wanted: Augmentation | None, blueprint: Blueprint) -> Iterator[Change]:
    if wanted is None:
        rows, columns = blueprint.window
        yield lambda picture: picture[:, rows, columns]
        return
    if side := wanted.five_crops:
        yield lambda picture: v2.functional.five_crop(picture, side)[int(torch.randint(5, ()))]
    if wanted.least_area < 1:
        size = (blueprint.preprocessing.height, blueprint.preprocessing.width)
        yield v2.RandomResizedCrop(size, scale=(wanted.least_area, 1))
    if wanted.degrees or wanted.shift or wanted.zoom:
        zoom = (1 - wanted.zoom, 1 + wanted.zoom)
        bilinear = v2.InterpolationMode.BILINEAR
        yield v2.RandomAffine(wanted.degrees, (wanted.shift,) * 2, zoom, interpolation=bilinear)
    if blueprint.crop:
        yield v2.RandomCrop(blueprint.crop)
    if wanted.flip_across:
        yield v2.RandomHorizontalFlip()
    if wanted.flip_down:
        yield v2.RandomVerticalFlip()
    if colour := wanted.colour:
        yield v2.ColorJitter(colour, colour, colour, colour / 10)
