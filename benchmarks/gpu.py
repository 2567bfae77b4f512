"""Check each backbone and recipe on the best device against float32 on the CPU, and time them.

It needs no Django, data set or network: images are generated and weights are random.
"""

import argparse
import copy
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision.models import GoogLeNet

from benchmarks import random_weights
from benchmarks.recipes import prepare
from inference import devices, weights
from inference.backbone.gpu import OnGpu
from inference.backbone.modules import build
from inference.backbone.parts import BACKBONES, PREPROCESSING
from inference.head import Floats
from inference.network import Network
from inference.overlap import GPU_CHUNK, THREADS, overlapped
from training.fitting.fit import fit
from training.fitting.task import Task
from training.recipes import RECIPES
from training.recipes.design import Components, Descent

CLASS_COLOURS = {"blue": (60, 60, 200), "green": (60, 200, 60), "red": (200, 60, 60)}
CHECKED_IMAGE_COUNT = 32
MIN_COSINE = 0.99
MAX_PROBABILITY_ERROR = 0.02
CPU = torch.device("cpu")


def measure_seconds[Result](action: Callable[[], Result]) -> tuple[float, Result]:
    """Return the wall time of `action`, including queued GPU work, and its result."""
    start = time.perf_counter()
    result = action()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start, result


def write_images(directory: Path, count: int) -> list[Path]:
    """Write `count` 256 px JPEG files. File i has the colour of class i modulo the class count."""
    generator, colours = np.random.default_rng(0), list(CLASS_COLOURS.values())
    files = [directory / f"{index}.jpg" for index in range(count)]
    for index, file in enumerate(files):
        pixels = generator.integers(-55, 55, (32, 32, 3)) + colours[index % len(colours)]
        Image.fromarray(pixels.astype(np.uint8)).resize((256, 256)).save(file)
    return files


def embed_like_worker(runners: list[OnGpu], files: list[Path]) -> list[Floats]:
    """Decode and embed `files` as a bulk worker does, without its database writes."""

    def embed_chunk(chunk: tuple[Path, ...]) -> Floats:
        with ThreadPoolExecutor(THREADS) as pool:
            pixels = list(pool.map(partial(prepare, PREPROCESSING), chunk))
        return np.concatenate([run(pixels) for run in runners], axis=1)

    return [vectors for _, vectors in overlapped(embed_chunk, batched(files, GPU_CHUNK))]


class FileDataset(torch.utils.data.Dataset):
    def __init__(self, files: list[Path]) -> None:
        self.files = files

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> torch.Tensor:
        return torch.from_numpy(prepare(PREPROCESSING, self.files[index]).copy())


@torch.inference_mode()
def embed_with_data_loader(
    modules: list[torch.nn.Module], files: list[Path], device: torch.device
) -> list[torch.Tensor]:
    """Embed `files` in float32, with one DataLoader process for each decoding thread."""
    loader = torch.utils.data.DataLoader(
        FileDataset(files), batch_size=64, num_workers=THREADS if device != CPU else 0
    )
    return [torch.cat([run(batch.to(device)) for run in modules], 1).cpu() for batch in loader]


def check_backbones(files: list[Path], weights_directory: Path) -> Iterator[bool]:
    """Print a table row for each backbone, and yield whether it agrees with the CPU."""
    device = devices.best_device()
    pixels = [prepare(PREPROCESSING, file) for file in files[:CHECKED_IMAGE_COUNT]]
    print("| Backbone | Least cosine | Files a second | DataLoader loop | Ratio |\n" + "|---" * 5)
    for backbone in BACKBONES:
        directories = weights.of_backbone(backbone, weights_directory)
        runners = [OnGpu(part, directory, device) for part, directory in directories.items()]
        modules = [build(part, directory) for part, directory in directories.items()]
        cosine = min(
            torch.cosine_similarity(
                torch.from_numpy(run(pixels)),
                torch.from_numpy(devices.in_batches(module, pixels, CPU)),
            )
            .min()
            .item()
            for run, module in zip(runners, modules, strict=True)
        )
        modules = [module.to(device) for module in modules]
        rates = []
        for embed in (
            partial(embed_like_worker, runners),
            partial(embed_with_data_loader, modules, device=device),
        ):
            embed(files[:GPU_CHUNK])
            rates.append(len(files) / measure_seconds(partial(embed, files))[0])
        speed = f"{rates[0]:.0f} | {rates[1]:.0f} | {rates[0] / rates[1]:.2f}"
        print(f"| `{backbone}` | {cosine:.4f} | {speed} |", flush=True)
        yield cosine >= MIN_COSINE


def check_recipes(
    keys: list[str], files: list[Path], weights_directory: Path, epochs: int
) -> Iterator[bool]:
    """Train each recipe, print a table row, and yield whether its model agrees with the CPU."""
    classes, indices = list(CLASS_COLOURS), np.arange(len(files))
    targets, is_validation = indices % len(classes), indices >= 0.8 * len(files)
    print("\n| Recipe | Seconds | Validation accuracy | Largest probability error |\n" + "|---" * 4)
    for key in keys:
        design = RECIPES[key].design_for({})
        if not isinstance(design.method, Components):
            design = replace(design, method=replace(design.method, epochs=epochs, patience=0))
        pixels = np.stack([prepare(design.blueprint.preprocessing, file) for file in files])
        task = Task(classes, pixels, targets, is_validation, 0, weights_directory)
        if isinstance(design.method, Descent):
            # Load the device's kernels before the timed run.
            fit(replace(design, method=replace(design.method, epochs=1)), task)
        seconds, trained = measure_seconds(partial(fit, design, task))
        network = Network.from_bytes(trained.to_bytes(), trained.blueprint, classes)
        validation = list(pixels[is_validation][:CHECKED_IMAGE_COUNT])
        actual = network.probabilities(validation)
        error = np.abs(actual - copy.deepcopy(network).to(CPU).probabilities(validation)).max()
        accuracy = np.mean(actual.argmax(axis=1) == targets[is_validation][:CHECKED_IMAGE_COUNT])
        print(f"| `{key}` | {seconds:.1f} | {accuracy:.2f} | {error:.4f} |", flush=True)
        yield bool(error <= MAX_PROBABILITY_ERROR)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=8192, help="files to embed")
    parser.add_argument("--training-images", type=int, default=640)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--recipes", nargs="*", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--tiny", action="store_true", help="use two-block backbones")
    options = parser.parse_args(arguments)
    print(f"{devices.name_of(devices.best_device())}, torch {torch.__version__}\n")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        size = random_weights.TINY if options.tiny else random_weights.PUBLISHED
        random_weights.write_random_weights(directory, size)
        googlenet = GoogLeNet(aux_logits=False, init_weights=False)
        torch.save(googlenet.state_dict(), directory / "googlenet.pth")
        files = write_images(directory, max(options.images, options.training_images))
        training_files = files[: options.training_images]
        results = [
            *check_backbones(files[: options.images], directory),
            *check_recipes(options.recipes, training_files, directory, options.epochs),
        ]
    if not all(results):
        print("A result differs from float32 on the CPU by more than its limit.", file=sys.stderr)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
