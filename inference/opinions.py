"""What a model says of pictures that aren't in the project, in the classes of today."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from inference import framing, loading, registry
from inference.backbone.embedder import HeadOnBackbone
from inference.backbone.parts import FAST, PREPROCESSING
from inference.blueprint import Pixels
from inference.classifier import ranked
from inference.models import ModelVersion
from labeling.classes import ClassFinder
from labeling.formats import pictures
from labeling.regions import Region


@dataclass(frozen=True)
class Opinion:
    top: list[tuple[str, float]]
    unfamiliar: bool
    # In the classes that the model learnt, likeliest first.
    own: list[tuple[str, float]]


@dataclass(frozen=True)
class PreparedPicture:
    pixels: Pixels
    # As the live model takes it, where that has to tell whether it is out of distribution.
    live_pixels: Pixels


class PictureClassifier:
    """Classifies pictures of one `region` as the site would. Threads may share it.

    A recipe's network can't tell an out-of-distribution picture, so the live model does that.
    """

    def __init__(self, version: ModelVersion, region: Region | None) -> None:
        self.model, self._region = loading.classifier(version), region
        self.finder = ClassFinder(version.project)
        self.decode_side = framing.decode_side(self.model.preprocessing, region)
        live = None if isinstance(self.model, HeadOnBackbone) else registry.live(version.project)
        self._live = live and HeadOnBackbone(registry.head_of(live), loading.embedder(FAST))

    def prepare(self, content: bytes, decoded: Image.Image | None = None) -> PreparedPicture:
        """Prepare a picture's file. `decoded` is its pixels at `decode_side`, if available."""
        decoded = decoded or pictures.decode(io.BytesIO(content), at_least=self.decode_side).pixels
        pixels = framing.prepared(decoded, self.model.preprocessing, self._region)
        if self._live is None:
            return PreparedPicture(pixels, pixels)
        if framing.decode_side(PREPROCESSING, self._region) > self.decode_side:
            return PreparedPicture(
                pixels, framing.prepare(io.BytesIO(content), PREPROCESSING, self._region)
            )
        return PreparedPicture(pixels, framing.prepared(decoded, PREPROCESSING, self._region))

    def classify(self, prepared: Sequence[PreparedPicture]) -> list[Opinion]:
        model, finder, pixels = self.model, self.finder, [each.pixels for each in prepared]
        if isinstance(model, HeadOnBackbone):
            found = model.judge(pixels)
            chances, flags = found.chances, found.unfamiliar.tolist()
        else:
            chances, flags = model.probabilities(pixels), [False] * len(prepared)
        if self._live:
            embeddings = self._live.embedder.embed([each.live_pixels for each in prepared])
            flags = self._live.head.find_unfamiliar(embeddings).tolist()
        tops = zip(ranked(model.classes, chances), flags, strict=True)
        return [Opinion(finder.hedged(finder.current(top), flag), flag, top) for top, flag in tops]
