"""No released route, field, page address, command, option or setting has been removed."""

import runpy
from importlib.util import find_spec

import pytest
from django.urls import is_valid_path

from tests.released.comparison import find_command_differences, find_openapi_differences
from tests.released.introspection import describe_commands
from tests.released.recording import read_json_fixture

pytestmark = pytest.mark.once
INTERFACES = read_json_fixture("interfaces.json")
# A valid value for each setting that differs from its default. Nothing connects to these URLs.
SETTING_VALUES = {
    "DATABASE_URL": "postgres://user@database.invalid/skysite",
    "REDIS_URL": "redis://broker.invalid/0",
    "SKYSITE_ALLOWED_HOSTS": "skysite.invalid",
    "SKYSITE_BEHIND_PROXY": "true",
    "SKYSITE_CACHE_DIR": "{directory}",
    "SKYSITE_CHECKPOINT_SECONDS": "7",
    "SKYSITE_DATA_DIR": "{directory}",
    "SKYSITE_DEBUG": "true",
    "SKYSITE_EMAIL_FROM": "sender@example.org",
    "SKYSITE_EMAIL_URL": "smtp+tls://user:password@mail.invalid:587",
    "SKYSITE_FILE_STORE": "{directory}",
    "SKYSITE_FOLDER_ROOTS": "{directory}",
    "SKYSITE_LEASE_SECONDS": "7",
    "SKYSITE_LOG_LEVEL": "DEBUG",
    "SKYSITE_METRICS_TOKEN": "m" * 40,
    "SKYSITE_REDIS_PREFIX": "other:",
    "SKYSITE_S3_ENDPOINT": "https://s3.invalid",
    "SKYSITE_SECRET_KEY": "s" * 50,
    "SKYSITE_START_PINNED": "true",
    "SKYSITE_URL": "https://skysite.invalid",
    "SKYSITE_WEIGHTS_DIR": "{directory}",
}


def test_openapi_schema_keeps_released_operations(client, site_admin):
    client.force_login(site_admin)

    current = client.get("/api/v1/schema/").json()

    assert list(find_openapi_differences(read_json_fixture("openapi.json"), current)) == []


def test_released_paths_resolve():
    assert [path for path in INTERFACES["paths"] if not is_valid_path(path)] == []


@pytest.mark.parametrize("name", INTERFACES["commands"])
def test_command_keeps_released_arguments(name):
    current = describe_commands()[name]

    assert list(find_command_differences(INTERFACES["commands"][name], current, name)) == []


@pytest.fixture
def changes_settings(monkeypatch, tmp_path):
    """Return a function that tells whether an environment variable changes Django's settings."""

    def load_settings():
        values = runpy.run_path(find_spec("skysite.settings").origin)
        return {name: value for name, value in values.items() if name.isupper()}

    def compare_settings(name, value):
        for each in INTERFACES["settings"]:
            monkeypatch.delenv(each, raising=False)
        monkeypatch.setenv("SKYSITE_DATA_DIR", str(tmp_path / "default"))
        defaults = load_settings()
        monkeypatch.setenv(name, value.format(directory=tmp_path / "other"))
        return load_settings() != defaults

    return compare_settings


@pytest.mark.parametrize("name", INTERFACES["settings"])
def test_released_variable_changes_settings(changes_settings, name):
    assert changes_settings(name, SETTING_VALUES[name])


def test_unknown_variable_does_not_change_settings(changes_settings):
    assert not changes_settings("SKYSITE_UNKNOWN", "true")
