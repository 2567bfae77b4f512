"""A model's answers laid beside today's labels."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.head import Floats
from labeling.classes import ClassFinder, suggested
from training.examples import Examples
from training.judging import scores


@dataclass(frozen=True)
class Sheet:
    """It has a row for each image. Classes are numbered by their index among those in use."""

    image_ids: NDArray[Any]
    groups: NDArray[Any]
    # A source's id, or 0.
    sources: NDArray[Any]
    truth: NDArray[Any]
    # The class that the site suggests, which follows the classes' thresholds.
    guesses: NDArray[Any]
    chances: Floats

    def __len__(self) -> int:
        return len(self.image_ids)

    def __getitem__(self, rows: NDArray[Any]) -> "Sheet":
        return Sheet(*(getattr(self, each.name)[rows] for each in fields(self)))

    def among(self, image_ids: scores.Values) -> "Sheet":
        return self[np.isin(self.image_ids, image_ids)]

    @property
    def confidences(self) -> Floats:
        confidences: Floats = self.chances[np.arange(len(self)), self.guesses]
        return confidences

    @property
    def accuracy(self) -> scores.Score:
        return scores.share(self.guesses == self.truth, self.groups)

    @property
    def macro_f1(self) -> scores.Score:
        return scores.macro_f1(self.truth, self.guesses, self.groups)

    def apply_thresholds(self, thresholds: list[float | None]) -> NDArray[Any]:
        """Return the classes that would be suggested under these `thresholds`."""
        return _suggest(self.chances, thresholds)

    def count_confusions(self) -> list[list[int]]:
        """Return the confusion matrix, with a row for each label and a column for each guess."""
        size = self.chances.shape[1]
        counts = np.bincount(self.truth * size + self.guesses, minlength=size**2)
        matrix: list[list[int]] = counts.reshape(size, size).tolist()
        return matrix


def build_sheet(
    model_classes: list[str],
    image_ids: scores.Values,
    chances: Floats,
    examples: Examples,
    finder: ClassFinder,
) -> Sheet:
    """Join a model's `chances` for `image_ids` with the labels of `examples`, in order of id.

    Merged classes are added up, and retired ones left out.
    """
    classes = finder.in_use()
    columns = {each.key: column for column, each in enumerate(classes)}
    folding = np.zeros((len(model_classes), len(classes)))
    for row, key in enumerate(model_classes):
        if (label := finder.final(finder.find(key))).in_use:
            folding[row, columns[label.key]] = 1
    ids, rows, stored = np.intersect1d(examples.image_ids, image_ids, return_indices=True)
    folded = chances[stored] @ folding
    guesses = _suggest(folded, [each.threshold for each in classes])
    truth = [columns.get(key, -1) for key in examples.labels]
    groups, sources, numbers = np.array([examples.groups, examples.sources, truth], int)[:, rows]
    sheet = Sheet(ids.astype(int), groups, sources, numbers, guesses, folded)
    return sheet[sheet.truth >= 0]


def _suggest(chances: Floats, thresholds: list[float | None]) -> NDArray[Any]:
    """A class that the model doesn't know has a column of zeros, and is never suggested."""
    return suggested(np.where(chances.any(axis=0), chances, -np.inf), thresholds)
