import os

import pytest
from filelock import FileLock

from tests.released.recording import extract_tar, read_fixture
from tests.released.weights import write_weights


@pytest.fixture(scope="session")
def released_weights(tmp_path_factory):
    """The fixtures' backbone. xdist workers share its path, so it is compiled only once."""
    base = tmp_path_factory.getbasetemp()
    directory = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "released-weights"
    with FileLock(directory.with_suffix(".lock")):
        if not directory.exists():
            write_weights(directory)
    return directory


@pytest.fixture(scope="session")
def export_directory(tmp_path_factory):
    """The recorded exports of each project, the images of `clouds`, and the probe images."""
    return extract_tar(read_fixture("exports.tar"), tmp_path_factory.mktemp("released-exports"))
