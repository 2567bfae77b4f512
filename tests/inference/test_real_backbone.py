"""DINOv2 itself, from the hub or its cache."""

import numpy as np
import pytest
import timm
import torch
from torch.nn.functional import interpolate

from benchmarks import sets
from inference import weights
from inference.backbone.embedder import runner
from inference.backbone.parts import DINOV2_SMALL, PREPROCESSING, SMALL
from labeling import demo
from labeling.exchange.cells import csv_text

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    try:
        return weights.fetch(DINOV2_SMALL, tmp_path_factory.mktemp("no-weights"))
    except weights.WeightsUnavailableError as error:
        pytest.skip(f"the model hub can't be reached: {error}")


@pytest.mark.parametrize(("painter", "kind"), [(demo.clouds, "cumulus"), (demo.radar, "abnormal")])
def test_vectors_match_a_plain_float32_pass(folder, settings, painter, kind):
    prepared = PREPROCESSING.apply(painter.draw(kind, np.random.default_rng(0)))
    network = timm.create_model(f"local-dir:{folder}", pretrained=True, img_size=168).eval()
    scaled = torch.tensor((prepared / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))
    small = interpolate(scaled.permute(2, 0, 1)[None], 168, mode="bicubic", antialias=True)
    early = []
    network.blocks[3].register_forward_hook(lambda *call: early.append(network.norm(call[2])[0]))
    with torch.inference_mode():
        (tokens,) = network.forward_features(small.float())
    expected = torch.cat([tokens[0], early[0][1:].mean(dim=0), tokens[1:].mean(dim=0)]).numpy()
    (vector,) = runner(SMALL, folder, settings.CACHE_DIR)([prepared])
    assert vector @ expected / np.linalg.norm(vector) / np.linalg.norm(expected) > 0.997


@pytest.mark.long
def test_it_learns_real_sky_images(folder, shared_data, command, tmp_path):
    images = sets.wsiseg(shared_data)
    labels = list(images.labels.items())[::2]
    table = tmp_path / "labels.csv"
    table.write_text(csv_text([("path", "label"), *labels]), encoding="utf-8")
    files = [images.folder / path for path, _ in labels]
    command("ingest", "sky", *files, *images.classes, "--test-share", 0.3, "--labels", table)
    report = command("train", "sky")[1]
    # Always naming the largest class gives 0.64.
    assert float(report.split("Accuracy ")[1].split()[0]) > 0.72
