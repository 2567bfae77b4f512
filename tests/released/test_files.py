"""The current commands load the release's model zips and import its exports."""

import copy

import pytest

from tests.released.comparison import find_value_differences
from tests.released.recording import (
    import_export,
    predict_with_model,
    read_fixture,
    read_json_fixture,
)

pytestmark = pytest.mark.either
RESULTS = read_json_fixture("command-results.json")
# The live model's backbone runs in float32 or, on some CPUs, in bfloat16 with 8-bit layers. That
# can change its predictions for the last three probes, which lie between two classes.
PROBE_COUNTS = {"live-model": 6, "recipe-model": 9}
TOLERANCES = {"live-model": 0.03, "recipe-model": 0.002}


@pytest.fixture
def run_command(command):
    def get_stdout(*arguments):
        stdout, stderr, exit_code = command(*arguments)
        assert exit_code == 0, stderr
        return stdout

    return get_stdout


@pytest.mark.parametrize("name", RESULTS["models"])
def test_model_zip_gives_recorded_predictions(
    run_command, settings, released_weights, compiled, export_directory, tmp_path, name
):
    settings.WEIGHTS_DIR, settings.CACHE_DIR = released_weights, compiled
    (model_path := tmp_path / "model.zip").write_bytes(read_fixture(f"{name}.zip"))
    recorded = copy.deepcopy(RESULTS["models"][name])

    current = predict_with_model(run_command, name, model_path, export_directory / "probes")

    for result in (recorded, current):
        del result["predictions"]["rows"][PROBE_COUNTS[name] :]
    unpinned = r"\.(confidence|images_per_second)$"
    assert list(find_value_differences(recorded, current, unpinned=unpinned)) == []
    expected, actual = (
        [float(row["confidence"]) for row in result["predictions"]["rows"]]
        for result in (recorded, current)
    )
    assert actual == pytest.approx(expected, abs=TOLERANCES[name])


@pytest.mark.parametrize("name", RESULTS["imports"])
def test_export_imports_with_recorded_labels(run_command, export_directory, name):
    classes = read_json_fixture("responses.json")[f"projects/{name.partition('/')[0]}/classes/"]
    keys = [each["key"] for each in classes]
    recorded = RESULTS["imports"][name]

    current = import_export(
        run_command, "copy", export_directory / name, export_directory / "images.zip", keys
    )

    assert current.keys() == recorded.keys()
    assert list(find_value_differences(recorded, current)) == []
