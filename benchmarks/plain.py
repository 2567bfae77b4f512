"""The float32 loop that anyone would write first, to compare Skysite's with. No Django."""

import tempfile
import time
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torchvision import transforms

from benchmarks.sets import FOLDS, ImageSet
from inference import weights
from inference.backbone.parts import DINOV2_SMALL, FAST, SMALL
from inference.devices import BATCH
from inference.head import Floats, Space
from training.ridge import Fit

SIDE = 224
# It holds nothing, so weights come from the hub or its cache.
WEIGHTS_DIR = Path(tempfile.gettempdir(), "skysite-no-weights")


@torch.inference_mode()
def embed_plainly(files: list[Path]) -> tuple[float, Floats]:
    """The seconds that it takes, without loading the network, and vectors such as Skysite's."""
    folder = weights.fetch(DINOV2_SMALL, WEIGHTS_DIR)
    network = timm.create_model(f"local-dir:{folder}", pretrained=True, img_size=SIDE)
    network.eval()(torch.zeros(1, 3, SIDE, SIDE))
    steps = [
        transforms.Resize((SIDE, SIDE), transforms.InterpolationMode.BICUBIC),
        transforms.ToTensor(),
        transforms.Normalize(network.pretrained_cfg["mean"], network.pretrained_cfg["std"]),
    ]
    prepare, size = transforms.Compose(steps), BATCH["cpu"]
    rows, start = [], time.perf_counter()
    for first in range(0, len(files), size):
        batch = [prepare(Image.open(file).convert("RGB")) for file in files[first : first + size]]
        tokens, patches = network.forward_intermediates(
            torch.stack(batch), indices=[3, 11], norm=True, output_fmt="NLC"
        )
        rows.append(torch.cat([tokens[:, 0], *(each.mean(dim=1) for each in patches)], dim=1))
    return time.perf_counter() - start, torch.cat(rows).numpy()


def accuracy(images: ImageSet, paths: list[str], vectors: Floats) -> float:
    """Of Skysite's head on these vectors, over the five folds."""
    labels, folds = (np.array([each[p] for p in paths]) for each in (images.labels, images.folds))
    right = 0
    for tested in (folds == fold for fold in range(FOLDS)):
        known, space = vectors[~tested], Space.around(vectors[~tested], {SMALL: 1})
        head = Fit(known, labels[~tested].tolist(), range(len(known)), space, FAST).head
        guesses = np.array(head.classes)[head.probabilities(vectors[tested]).argmax(axis=1)]
        right += int(np.sum(guesses == labels[tested]))
    return right / len(paths)
