"""Each comparison reports removals and changes, and accepts additions."""

import copy

import pytest

from tests.released.comparison import (
    find_command_differences,
    find_openapi_differences,
    find_value_differences,
)
from tests.released.recording import read_json_fixture

pytestmark = pytest.mark.once
REMOVE = object()
RECORDED = {
    "rows": [{"id": 1, "label": "cirrus", "active": True}],
    "csv_columns": ["id", "label"],
    "score": {"value": 0.5, "points": [{"count": 3}]},
    "log": [{"id": 1}],
}
PROJECT = "/api/v1/projects/{slug}/"
SCHEMAS = ("components", "schemas")


def apply_change(document, keys, value):
    """Return a copy of `document` with the item at `keys` set to `value`, or removed."""
    parent = changed = copy.deepcopy(document)
    for key in keys[:-1]:
        parent = parent[key]
    if value is REMOVE:
        del parent[keys[-1]]
    else:
        parent[keys[-1]] = value
    return changed


def assert_differences(differences, expected):
    """Assert that one of `differences` contains `expected` or, if it is None, that none exist."""
    differences = list(differences)
    if expected is None:
        assert differences == []
    else:
        assert any(expected in each for each in differences), differences


@pytest.mark.parametrize(
    ("keys", "value", "expected"),
    [
        (("rows", 0, "model"), 2, None),
        (("rows", 0, "label"), REMOVE, ".rows.0.label: missing"),
        (("rows", 0, "label"), "stratus", "'cirrus' became 'stratus'"),
        (("rows", 0, "active"), 1, "True became 1"),
        (("rows",), [], "1 items became 0"),
        (("rows",), RECORDED["rows"] * 2, "1 items became 2"),
        (("csv_columns",), ["id", "label", "model"], None),
        (("csv_columns",), ["id", "model", "label"], "doesn't start with"),
        (("score", "value"), 1, None),
        (("score", "value"), "high", "number became str"),
        (("score",), None, "dict became NoneType"),
        (("score", "points"), [{"count": 1}, {}], ".score.points.1.count: missing"),
        (("log",), [{"id": 2}, {"id": 1}], None),
        (("log",), [{"id": 2}], "no item matches"),
    ],
)
def test_value_comparison(keys, value, expected):
    current = apply_change(RECORDED, keys, value)

    differences = find_value_differences(RECORDED, current, unpinned="score$", growing="log$")

    assert_differences(differences, expected)


@pytest.mark.parametrize(
    ("keys", "value", "expected"),
    [
        ((*SCHEMAS, "Card", "properties", "oktas"), {"type": "integer"}, None),
        ((*SCHEMAS, "AnswerRequest", "properties", "oktas"), {"type": "integer"}, None),
        (("paths", f"{PROJECT}undo/"), REMOVE, f"GET {PROJECT}undo/: missing"),
        (("paths", PROJECT, "delete"), REMOVE, f"DELETE {PROJECT}: missing"),
        (("paths", PROJECT, "get", "security"), [], "authentication by"),
        (("paths", f"{PROJECT}undo/", "get", "parameters", 0), REMOVE, "query:bulk: missing"),
        (("paths", f"{PROJECT}undo/", "get", "parameters", 0, "required"), True, "newly required"),
        ((*SCHEMAS, "Card", "properties", "path"), REMOVE, "images[].path: missing"),
        ((*SCHEMAS, "Card", "properties", "path", "type"), "integer", "string became integer"),
        ((*SCHEMAS, "Card", "required"), [], "no longer always present"),
        ((*SCHEMAS, "AnswerRequest", "properties", "bulk"), REMOVE, "bulk: missing"),
        ((*SCHEMAS, "AnswerRequest", "required"), ["image", "label"], "label: newly required"),
        ((*SCHEMAS, "ImageState", "enum", 0), REMOVE, "enum value 'open' is missing"),
    ],
)
def test_openapi_comparison(keys, value, expected):
    recorded = read_json_fixture("openapi.json")
    paths = [PROJECT + path for path in ("", "undo/", "annotations/")]
    recorded["paths"] = {path: recorded["paths"][path] for path in paths}

    differences = find_openapi_differences(recorded, apply_change(recorded, keys, value))

    assert_differences(differences, expected)


@pytest.mark.parametrize(
    ("name", "keys", "value", "expected"),
    [
        ("export", ("options", "--new"), {"nargs": 0, "required": False, "choices": None}, None),
        ("export", ("options", "--output"), REMOVE, "export --output: missing"),
        ("export", ("options", "--output", "required"), True, "newly required"),
        ("export", ("options", "--output", "nargs"), 0, "nargs None became 0"),
        ("export", ("options", "--format", "choices", 0), REMOVE, "--format: choices"),
        ("predict", ("positionals", 1), REMOVE, "argument 1: missing"),
        ("model", ("subcommands", "load"), REMOVE, "model load: missing"),
        ("model", ("subcommands", "load", "positionals"), [], "model load argument 0: missing"),
    ],
)
def test_command_comparison(name, keys, value, expected):
    recorded = read_json_fixture("interfaces.json")["commands"][name]

    differences = find_command_differences(recorded, apply_change(recorded, keys, value), name)

    assert_differences(differences, expected)
