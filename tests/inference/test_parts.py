"""The parts of a backbone, on each way of running them."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from inference import weights
from inference.backbone.embedder import Embedder, runner
from inference.backbone.gpu import OnGpu
from inference.backbone.modules import build
from inference.backbone.parts import ACCURATE, FAST, MEASURES, PREPROCESSING, width
from tests import pictures

pytestmark = pytest.mark.once
RAYS, COLOUR, GRAIN = MEASURES
PREPARED = [PREPROCESSING.apply(pictures.pixels(n, c)) for n, c in enumerate(pictures.COLOURS)]


def plainly(folders):
    batch = torch.from_numpy(np.stack(PREPARED))
    return torch.cat([build(part, folder)(batch) for part, folder in folders.items()], 1).numpy()


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_openvino_and_the_gpus_code_give_torchs_plain_answers(tiny_weights, compiled):
    folders = weights.of_backbone(ACCURATE, tiny_weights)
    expected = plainly(folders)
    assert expected.shape == (3, width(ACCURATE))
    assert error(Embedder(folders, compiled).embed(PREPARED), expected) < 0.03
    on_torch = [OnGpu(*pair, torch.device("cpu"))(PREPARED) for pair in folders.items()]
    assert error(np.concatenate(on_torch, axis=1), expected) < 0.03


PROGRAM = """
import os, sys, numpy, pathlib
from inference import weights
from inference.backbone.embedder import Embedder
if "ONEDNN_MAX_CPU_ISA" in os.environ:
    # That limits the instructions which OpenVINO uses, but not those which it reports.
    from inference.backbone import cpu
    cpu.has_bfloat16 = lambda core: False
folder, cache, file = map(pathlib.Path, sys.argv[1:])
numpy.save(file, Embedder(weights.of_backbone("fast", folder), cache).embed(numpy.load(file)))
print([name for name, loaded in sys.modules.items() if loaded and "_telemetry" in name])
print("torch" in sys.modules)
"""


def in_another_process(tiny_weights, compiled, file, **env):
    np.save(file, np.stack(PREPARED))
    program = [sys.executable, "-c", PROGRAM, tiny_weights, compiled, file]
    printed = subprocess.check_output(program, env=os.environ | env, text=True).splitlines()
    return np.load(file), printed


@pytest.mark.long
def test_a_cpu_without_bfloat16_is_exact(tiny_weights, compiled, tmp_path):
    found, _ = in_another_process(
        tiny_weights, compiled, tmp_path / "a.npy", ONEDNN_MAX_CPU_ISA="AVX2"
    )
    assert error(found, plainly(weights.of_backbone(FAST, tiny_weights))) < 1e-3


def test_a_later_process_needs_no_torch_and_loads_no_telemetry(tiny_weights, compiled, tmp_path):
    expected = Embedder(weights.of_backbone(FAST, tiny_weights), compiled).embed(PREPARED)
    found, printed = in_another_process(tiny_weights, compiled, tmp_path / "a.npy")
    assert printed == ["[]", "False"] and error(found.astype(float), expected) < 1e-3


def test_a_compiled_part_that_was_cut_short_is_made_again(tmp_path):
    expected = runner.__wrapped__(COLOUR, None, tmp_path)(PREPARED)
    for file in tmp_path.glob("*.xml"):
        file.write_bytes(file.read_bytes()[:500])
    assert runner.__wrapped__(COLOUR, None, tmp_path)(PREPARED) == pytest.approx(expected)


def measured(part, *images):
    return build(part, None)(
        torch.from_numpy(np.stack([*map(PREPROCESSING.apply, images)]))
    ).numpy()


def sweep(*line):
    image = Image.new("RGB", (320, 320))
    ImageDraw.Draw(image).line(line, fill=(0, 200, 200), width=2)
    return image


def test_rays_tell_a_spoke_from_a_line_beside_the_centre_at_any_azimuth():
    spoke = sweep(160, 160, 300, 100)
    ours, turned, beside = measured(RAYS, spoke, spoke.rotate(90), sweep(90, 260, 230, 200))
    assert ours == pytest.approx(turned, abs=0.05)
    assert ours[0] > 2 * beside[0]


def test_colour_sees_absolute_brightness_and_grain_sees_faint_noise():
    noise = np.random.default_rng(0).integers(-6, 7, (224, 224, 1))
    flat, dark, grainy = (
        Image.fromarray((np.full((224, 224, 3), level) + more).astype(np.uint8))
        for level, more in ((150, 0), (60, 0), (150, noise))
    )
    colours, grains = (measured(part, flat, dark, grainy) for part in (COLOUR, GRAIN))
    assert error(colours[1], colours[0]) > 0.8 and error(colours[2], colours[0]) < 0.1
    assert error(grains[1], grains[0]) < 0.1 and error(grains[2], grains[0]) > 0.8
