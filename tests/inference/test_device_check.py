"""The device check of `benchmarks.gpu`, on whatever device the machine has."""

import pytest

from benchmarks import gpu
from inference.backbone.gpu import OnGpu

pytestmark = pytest.mark.once
SMALL_RUN = ["--tiny", "--images", "4", "--training-images", "15", "--epochs", "1", "--recipes"]


def test_device_check_passes_when_results_match_cpu(capsys):
    assert gpu.main([*SMALL_RUN, "pca-svm"]) == 0
    assert "| `pca-svm` |" in capsys.readouterr().out


@pytest.mark.long
def test_device_check_fails_when_embeddings_differ(monkeypatch):
    embed = OnGpu.__call__
    monkeypatch.setattr(OnGpu, "__call__", lambda runner, pixels: -embed(runner, pixels))

    assert gpu.main(SMALL_RUN) == 1
