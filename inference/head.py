"""The live model's head: kernel regression from a backbone's vectors to class probabilities."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from inference.backbone.parts import BACKBONES, Part

Floats = NDArray[np.floating]
# No measure counts for more than this many standard deviations.
CLIP = 4
# How far from 0 a score strays for a class that is out of the question.
NOISE = 1 / 8


class Rows(Protocol):
    """Vectors that can be picked by their row numbers: a matrix, or something that fetches them."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: NDArray[np.integer], /) -> Floats: ...


class Span(NamedTuple):
    part: Part
    columns: slice
    factor: float


@dataclass(frozen=True)
class Space:
    """Where vectors are compared: each dimension is standardised, and each part has its share."""

    parts: Sequence[Part]
    mean: Floats
    scale: Floats
    shares: Floats

    @classmethod
    def around(cls, vectors: Floats, shares: dict[Part, float]) -> "Space":
        wide = vectors.astype(np.float32)
        usual = np.array(list(shares.values()), dtype=np.float32)
        return cls(list(shares), wide.mean(axis=0), wide.std(axis=0) + 1e-3, usual)

    def with_shares(self, shares: Sequence[float] | Floats) -> "Space":
        return replace(self, shares=np.array(shares, dtype=np.float32))

    def spans(self) -> list[Span]:
        """The parts that have a share."""
        ends = np.cumsum([part.size for part in self.parts]).tolist()
        factors = np.sqrt(self.shares / self.shares.sum()).tolist()
        return [
            Span(part, slice(end - part.size, end), factor)
            for part, end, factor in zip(self.parts, ends, factors, strict=True)
            if factor
        ]

    def place(self, vectors: Floats) -> Floats:
        """A network's part becomes a direction. A measure keeps its size, which says much."""
        pieces = []
        for part, columns, factor in self.spans():
            scores = self.standardise(vectors, columns)
            if part.repository:
                scores *= (factor / np.sqrt(_squares(scores) + 1e-12))[:, None]
            else:
                scores.clip(-CLIP, CLIP, out=scores)
                scores *= factor / part.size**0.5
            pieces.append(scores)
        return np.concatenate(pieces, axis=1)

    def apart(self, ours: Floats, theirs: Floats) -> Floats:
        """Row by row, in standard deviations of the first part. Unrelated images average 1.4."""
        columns = slice(self.parts[0].size)
        offsets = self.standardise(ours, columns) - self.standardise(theirs, columns)
        distances: Floats = np.sqrt(_squares(offsets) / offsets.shape[1])
        return distances

    def standardise(self, vectors: Floats, columns: slice) -> Floats:
        scores = vectors[:, columns].astype(np.float32)
        scores -= self.mean[columns]
        scores /= self.scale[columns]
        return scores


def _squares(points: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", points, points)
    return squares


def closeness(a: Floats, b: Floats) -> Floats:
    """-|x - y|^2, for each x and each y."""
    values = a @ b.T
    values *= 2
    values -= _squares(a)[:, None]
    values -= _squares(b)
    return values


def kernel(a: Floats, b: Floats) -> Floats:
    values = closeness(a, b)
    np.exp(values, out=values)
    return values


def evidence(scores: Floats) -> Floats:
    """A score is roughly a probability, so logits go by its logarithm, but for the noise near 0."""
    squashed: Floats = np.arcsinh(scores / NOISE)
    return squashed


def softmax(scores: Floats) -> Floats:
    powers: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


@dataclass(frozen=True)
class Judgement:
    # A row for each image, and a column for each class.
    chances: Floats
    # The image is unlike any that the model learnt from, so its chances mean little.
    unfamiliar: NDArray[np.bool_]
    # The kernel's value at the nearest labelled image.
    covered: Floats


@dataclass(frozen=True)
class Head:
    classes: list[str]
    backbone: str
    space: Space
    # The vectors of the images on which the kernels sit, as they came from the backbone.
    centres: Floats
    # From kernel values to a score for each class, and the calibration of their `evidence`.
    weights: Floats
    sharpness: float
    # An image further than this from its nearest centre is unfamiliar; see `Space.apart`.
    reach: float
    # The centres' places in the space.
    points: Floats

    def compare(self, vectors: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """The kernel's values at the centres, and which rows are unfamiliar. It uses no weights."""
        likeness = kernel(self.space.place(vectors), self.points)
        nearest = self.centres[likeness.argmax(axis=1), : self.space.parts[0].size]
        return likeness, self.space.apart(vectors, nearest) > self.reach

    def find_unfamiliar(self, vectors: Floats) -> NDArray[np.bool_]:
        """As `compare`, from the first part alone, so that `vectors` may be the fast backbone's."""
        columns = slice(self.space.parts[0].size)
        points, centres = (
            self.space.standardise(each, columns) for each in (vectors, self.centres)
        )
        nearest = self.centres[closeness(points, centres).argmax(axis=1)]
        return self.space.apart(vectors, nearest) > self.reach

    def decide(self, likeness: Floats, unfamiliar: NDArray[np.bool_]) -> Judgement:
        chances = softmax(self.sharpness * evidence(likeness @ self.weights))
        return Judgement(chances, unfamiliar, likeness.max(axis=1))

    def judge(self, vectors: Floats) -> Judgement:
        return self.decide(*self.compare(vectors))

    def probabilities(self, vectors: Floats) -> Floats:
        return self.judge(vectors).chances

    def to_bytes(self) -> bytes:
        arrays = {name: getattr(self.space, name) for name in ("mean", "scale", "shares")}
        own = ("centres", "weights", "sharpness", "reach")
        arrays |= {name: getattr(self, name) for name in own}
        return safetensors.numpy.save(
            {name: np.ascontiguousarray(array) for name, array in arrays.items()},
            metadata={"format": "1", "classes": json.dumps(self.classes)},
        )

    @classmethod
    def from_bytes(cls, content: bytes, classes: list[str], backbone: str) -> "Head":
        arrays = safetensors.numpy.load(content)
        space = Space(list(BACKBONES[backbone]), arrays["mean"], arrays["scale"], arrays["shares"])
        centres, weights = arrays["centres"], arrays["weights"]
        sharpness, reach = arrays["sharpness"].item(), arrays["reach"].item()
        points = space.place(centres)
        return cls(classes, backbone, space, centres, weights, sharpness, reach, points)
