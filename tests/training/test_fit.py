"""Each recipe learns, and its saved model gives the same answers elsewhere."""

import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import onnxruntime
import pytest
import safetensors.torch
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from inference import insight
from inference.onnx_export import to_onnx
from tests import pictures
from tests.models import CLASSES, design_of, task_for
from training.fitting import pretrained
from training.fitting.fit import fit
from training.fitting.holdout import choose_validation
from training.fitting.task import FitError
from training.recipes import RECIPES
from training.runs.trainer import OUT_OF_MEMORY, as_failure

pytestmark = pytest.mark.once

QUICKLY = {
    "finetune": {"epochs": 3, "batch_size": 6, "learning_rate": 1e-3, "side": 112},
    "googlenet": {"epochs": 4, "batch_size": 6, "learning_rate": 3e-3},
    "gabor-gyro": {"epochs": 30},
    "all-sky-cnn": {"epochs": 6, "batch_size": 6, "channels": 4, "learning_rate": 1e-3},
    "rain-mrf": {"epochs": 6, "batch_size": 6, "side": 64},
    "radar-cnn": {"epochs": 2, "batch_size": 4, "hidden": 32},
    "pca-knn": {},
    "pca-svm": {},
}
ELSEWHERE = """
import json, sys, numpy as np, pathlib
from inference.blueprint import Blueprint
from inference.network import Network
for folder in pathlib.Path(sys.argv[1]).iterdir():
    blueprint = Blueprint.from_json(json.loads((folder / "blueprint").read_text()))
    network = Network.from_bytes((folder / "weights").read_bytes(), blueprint, "abc")
    np.save(folder / "answers.npy", network.probabilities(list(np.load(folder / "pictures.npy"))))
assert "django" not in sys.modules
"""


def stripes(seed, name):
    """For a recipe that sees neither colour nor direction: each class has its own wavelength."""
    rng = np.random.default_rng(seed)
    wave = np.sin(np.arange(108) / (2.6 + 2.6 * CLASSES.index(name)) + rng.uniform(0, 6))
    grey = 128 + 80 * wave + rng.normal(0, 15, (72, 108))
    return Image.fromarray(grey.clip(0, 255).astype(np.uint8)).convert("RGB")


@pytest.fixture
def weights_dir(tiny_weights):
    """With a GoogLeNet as torchvision saves it, side heads and all."""
    if not (file := tiny_weights / "googlenet-1378be20.pth").exists():
        torch.manual_seed(0)
        torch.save(torchvision.models.GoogLeNet(init_weights=False).state_dict(), file)
    return tiny_weights


def learn(key, weights_dir):
    design = design_of(key, **QUICKLY[key])
    if key == "googlenet":
        # A smaller input only spares time here.
        steps = replace(design.blueprint.preprocessing, width=64, height=64)
        method = replace(design.method, least_batches=16)
        design = replace(
            design, blueprint=replace(design.blueprint, preprocessing=steps), method=method
        )
    draw = stripes if key == "gabor-gyro" else pictures.pixels
    unseen = [design.blueprint.preprocessing.apply(draw(n, CLASSES[n % 3])) for n in range(12)]
    return fit(design, task_for(design, draw, weights_dir=weights_dir)), unseen


@pytest.mark.long
def test_each_recipe_learns_and_answers_alike_in_another_process_and_as_onnx(weights_dir, tmp_path):
    """One test, since each further process would cost ten seconds of imports."""
    assert set(QUICKLY) == set(RECIPES)
    answers = {}
    for key in RECIPES:
        network, unseen = learn(key, weights_dir)
        answers[key] = network.probabilities(unseen)
        assert np.mean(answers[key].argmax(axis=1) == np.arange(12) % 3) >= 0.9, key
        session = onnxruntime.InferenceSession(to_onnx(network))
        (exported,) = session.run(None, {"pictures": np.stack(unseen)})
        assert exported == pytest.approx(answers[key], abs=1e-4), key
        found = insight.look(network, network.preprocessing, unseen[0], 0)
        assert bool(found.maps) == (key.endswith(("cnn", "mrf", "net"))), key
        (folder := tmp_path / key).mkdir()
        (folder / "weights").write_bytes(network.to_bytes())
        (folder / "blueprint").write_text(json.dumps(asdict(network.blueprint)))
        np.save(folder / "pictures.npy", np.stack(unseen))
    subprocess.run([sys.executable, "-c", ELSEWHERE, tmp_path], check=True)
    for key, here in answers.items():
        assert np.load(tmp_path / key / "answers.npy") == pytest.approx(here, abs=1e-5), key


def test_going_on_from_a_checkpoint_ends_with_the_very_same_weights(tmp_path):
    design = design_of("all-sky-cnn", epochs=3, batch_size=8, channels=4, hidden=8)
    reports = []
    whole = fit(design, task_for(design, checkpoints=tmp_path, report=reports.append))
    first = next(each for each in reports if each.checkpoint)
    later = []
    resumed = fit(design, task_for(design, resume_from=first.checkpoint, report=later.append))
    assert later[0].step == first.step + 1 and later[-1].curve == reports[-1].curve
    assert resumed.to_bytes() == whole.to_bytes()
    assert fit(design, replace(task_for(design), seed=1)).to_bytes() != whole.to_bytes()


def test_with_nothing_to_learn_it_stops_early_and_is_not_confident():
    design, reports = design_of("gabor-gyro", patience=20), []
    task = task_for(design, lambda n, _: pictures.pixels(n), count=240, report=reports.append)
    network = fit(design, task)
    curve = reports[-1].curve
    assert len(curve) == min(curve, key=lambda point: point.validation_loss).epoch + 20
    assert network.probabilities(list(task.pixels[task.validating])).max(axis=1).mean() < 0.45


def test_a_rate_that_is_far_too_high_says_so():
    design = design_of("radar-cnn", epochs=1, batch_size=3, hidden=8)
    design = replace(design, method=replace(design.method, learning_rate=1e30))
    with pytest.raises(FitError, match="lower learning rate"):
        fit(design, task_for(design, count=10))


def test_googlenet_starts_from_the_local_file(weights_dir, tmp_path):
    saved = torch.load(weights_dir / "googlenet-1378be20.pth")
    safetensors.torch.save_file(saved, tmp_path / "googlenet.safetensors")
    for folder in (weights_dir, tmp_path):
        body = pretrained.starting_point(design_of("googlenet"), CLASSES, folder).body
        assert torch.equal(body.conv3.conv.weight, saved["conv3.conv.weight"])


def test_missing_or_wrong_googlenet_weights_are_never_replaced_by_random_ones(
    tmp_path, monkeypatch
):
    published = torchvision.models.GoogLeNet_Weights.IMAGENET1K_V1
    monkeypatch.setattr(published.value, "url", (tmp_path / "nowhere-1378be20.pth").as_uri())
    with pytest.raises(FitError, match=r"couldn't be fetched.*put it in .*another backbone"):
        pretrained.starting_point(design_of("googlenet"), CLASSES, tmp_path)
    for content in ({"conv1.conv.weight": torch.zeros(64, 3, 7, 7)}, {"code": subprocess.Popen}):
        torch.save(content, tmp_path / "googlenet.pth")
        with pytest.raises(FitError, match="can't be used"):
            pretrained.starting_point(design_of("googlenet"), CLASSES, tmp_path)


@pytest.mark.parametrize("library", [torch, np])
def test_running_out_of_memory_is_told_as_that(library):
    with pytest.raises((RuntimeError, MemoryError)) as caught:
        library.empty(2**55)
    assert as_failure(caught.value).text == OUT_OF_MEMORY
    assert as_failure(torch.OutOfMemoryError("CUDA out of memory")).text == OUT_OF_MEMORY


@pytest.mark.parametrize("key", ["all-sky-cnn", "pca-svm"])
def test_the_heat_map_is_hottest_where_the_class_shows(key):
    def patch(seed, name):
        picture = pictures.pixels(seed, size=(100, 100)).convert("L").convert("RGB")
        picture.paste(pictures.COLOURS[name], (55, 25, 75, 45))
        return picture

    settings = QUICKLY[key] | ({"augment": False} if key == "all-sky-cnn" else {})
    design = design_of(key, **settings)
    network = fit(design, task_for(design, patch, count=60))
    found = insight.look(
        network,
        network.preprocessing,
        network.preprocessing.apply(patch(0, "red")),
        CLASSES.index("red"),
    )
    row, column = (np.argwhere(found.heat == 1)[0] + 0.5) / found.heat.shape
    left, top, right, bottom = found.box
    assert 0.5 < left + column * (right - left) < 0.8 and 0.2 < top + row * (bottom - top) < 0.5


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 12)), min_size=1), st.integers(0, 9)
)
def test_validation_takes_whole_groups_and_leaves_each_class_half(examples, seed):
    labels, groups = map(np.array, zip(*examples, strict=True))
    aside = choose_validation(labels, groups, seed)
    assert not set(groups[aside]) & set(groups[~aside])
    assert all(aside[labels == key].mean() <= 0.5 for key in set(labels))


def test_validation_has_its_share_of_every_class():
    labels = np.repeat(["common", "rare"], [980, 20])
    aside = choose_validation(labels, np.arange(1000), 0)
    assert (aside[:980].sum(), aside[980:].sum()) == (147, 3)
