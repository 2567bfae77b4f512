"""Comparing the release's recorded values with the current ones. Additions are allowed.

Each function yields one message for each difference.
"""

import json
import re


def find_value_differences(recorded, current, path="", *, unpinned=None, growing=None):
    """Yield the recorded values that are missing from `current`, or have changed.

    Objects may gain keys, and `csv_columns` may gain items at the end. The path of a value is its
    keys and indices, each after a dot. Where it matches the regular expression `unpinned`, only
    names and types are compared. A list whose path matches `growing` may gain items anywhere.
    """

    def compare(recorded, current, path):
        if path.endswith(".csv_columns") and isinstance(current, list):
            if current[: len(recorded)] != recorded:
                yield f"{path}: {current} doesn't start with {recorded}"
        elif unpinned and re.search(unpinned, path):
            yield from find_type_differences(recorded, current, path)
        elif isinstance(recorded, dict) and isinstance(current, dict):
            for key, value in recorded.items():
                if key in current:
                    yield from compare(value, current[key], f"{path}.{key}")
                else:
                    yield f"{path}.{key}: missing"
        elif isinstance(recorded, list) and isinstance(current, list):
            if growing and re.search(growing, path):
                for index, item in enumerate(recorded):
                    if all(any(compare(item, each, f"{path}.{index}")) for each in current):
                        yield f"{path}.{index}: no item matches {item!r:.300}"
            elif len(recorded) != len(current):
                yield f"{path}: {len(recorded)} items became {len(current)}"
            else:
                for index, pair in enumerate(zip(recorded, current, strict=True)):
                    yield from compare(*pair, f"{path}.{index}")
        elif recorded != current or get_json_type(recorded) != get_json_type(current):
            yield f"{path}: {recorded!r:.100} became {current!r:.100}"

    return compare(recorded, current, path)


def get_json_type(value):
    return "number" if type(value) in (int, float) else type(value).__name__


def find_type_differences(recorded, current, path=""):
    """Yield the recorded keys that are missing from `current`, and the types that have changed.

    A scalar may become null and a list may become empty, but an object must stay an object.
    """
    if recorded is None or (current is None and not isinstance(recorded, dict | list)):
        return
    if get_json_type(recorded) != get_json_type(current):
        yield f"{path}: {get_json_type(recorded)} became {get_json_type(current)}"
    elif isinstance(recorded, dict):
        for key, value in recorded.items():
            if key not in current:
                yield f"{path}.{key}: missing"
            elif key == "csv_columns":
                yield from find_value_differences(value, current[key], f"{path}.{key}")
            else:
                yield from find_type_differences(value, current[key], f"{path}.{key}")
    elif isinstance(recorded, list) and recorded:
        for index, item in enumerate(current):
            if all(any(find_type_differences(each, item)) for each in recorded):
                yield from find_type_differences(recorded[0], item, f"{path}.{index}")


def find_openapi_differences(recorded, current):
    """Yield the changes between two OpenAPI documents that could break a client."""
    recorded_paths, current_paths = (
        resolve_references(document["paths"], document) for document in (recorded, current)
    )
    # The names of path parameters aren't sent, so they are compared by position.
    current_paths = {re.sub(r"{\w+}", "{}", path): (path, x) for path, x in current_paths.items()}
    for path, operations in recorded_paths.items():
        new_path, new_operations = current_paths.get(re.sub(r"{\w+}", "{}", path), (path, {}))
        for method, operation in operations.items():
            name = f"{method.upper()} {path}"
            if method not in new_operations:
                yield f"{name}: missing"
                continue
            new_operation = new_operations[method]
            yield from find_schema_differences(
                convert_request(operation, path),
                convert_request(new_operation, new_path),
                f"{name} request",
                is_input=True,
            )
            yield from find_schema_differences(
                convert_responses(operation),
                convert_responses(new_operation),
                f"{name} response",
                is_input=False,
            )
            for scheme in operation.get("security", []):
                if scheme not in new_operation.get("security", []):
                    yield f"{name}: authentication by {json.dumps(scheme)} is missing"


def resolve_references(value, document, ancestors=()):
    """Return `value` with each `$ref` replaced by its target. A recursive one becomes `{}`."""
    if isinstance(value, list):
        return [resolve_references(item, document, ancestors) for item in value]
    if not isinstance(value, dict):
        return value
    if reference := value.get("$ref"):
        if reference in ancestors:
            return {}
        target = document["components"]["schemas"][reference.rpartition("/")[2]]
        return resolve_references(target, document, (*ancestors, reference))
    return {key: resolve_references(item, document, ancestors) for key, item in value.items()}


def convert_content(owner):
    """Return a request body or a response as one schema, with a property for each media type."""
    properties = {key: item.get("schema", {}) for key, item in owner.get("content", {}).items()}
    return {"properties": properties | {key: {} for key in owner.get("headers", {})}}


def convert_request(operation, path):
    """Return an operation's parameters and body as one schema, with a property for each."""
    path_names, body = re.findall(r"{(\w+)}", path), operation.get("requestBody", {})
    schema = {"properties": {"body": convert_content(body)}, "required": []}
    if body.get("required"):
        schema["required"].append("body")
    for parameter in operation.get("parameters", []):
        location, name = parameter["in"], parameter["name"]
        key = f"{location}:{path_names.index(name) if location == 'path' else name}"
        schema["properties"][key] = parameter.get("schema", {})
        if parameter.get("required"):
            schema["required"].append(key)
    return schema


def convert_responses(operation):
    responses = operation["responses"]
    return {"properties": {status: convert_content(each) for status, each in responses.items()}}


def list_alternatives(schema):
    """Return the `oneOf` or `anyOf` branches of `schema`, each merged with its `allOf` parts."""
    own = {key: value for key, value in schema.items() if key not in ("allOf", "oneOf", "anyOf")}
    for part in schema.get("allOf", []):
        own = part | own
    branches = schema.get("oneOf") or schema.get("anyOf")
    if branches:
        return [each for branch in branches for each in list_alternatives(own | branch)]
    return list_alternatives(own) if schema.get("allOf") else [own]


def find_schema_differences(recorded, current, path, *, is_input):
    """Yield what each alternative of `recorded` loses in the nearest alternative of `current`."""
    for old in list_alternatives(recorded):
        candidates = (
            list(_find_alternative_differences(old, new, path, is_input))
            for new in list_alternatives(current)
        )
        yield from min(candidates, key=len)


def _find_alternative_differences(old, new, path, is_input):
    if "type" in old and old["type"] != new.get("type"):
        yield f"{path}: type {old['type']} became {new.get('type')}"
    # An input without an enum accepts every value.
    if "enum" in new or not is_input:
        for value in old.get("enum", []):
            if value not in new.get("enum", []):
                yield f"{path}: enum value {value!r} is missing"
    old_required, new_required = set(old.get("required", [])), set(new.get("required", []))
    if is_input:
        yield from (f"{path}.{key}: newly required" for key in sorted(new_required - old_required))
        if old.get("nullable") and not new.get("nullable"):
            yield f"{path}: no longer accepts null"
        if "enum" in new and "enum" not in old:
            yield f"{path}: newly restricted to {new['enum']}"
    for key, schema in old.get("properties", {}).items():
        if key not in new.get("properties", {}):
            yield f"{path}.{key}: missing"
            continue
        if not is_input and key in old_required - new_required:
            yield f"{path}.{key}: no longer always present"
        yield from find_schema_differences(
            schema, new["properties"][key], f"{path}.{key}", is_input=is_input
        )
    for key in ("items", "additionalProperties"):
        if isinstance(old.get(key), dict):
            child = new[key] if isinstance(new.get(key), dict) else {}
            yield from find_schema_differences(old[key], child, f"{path}[]", is_input=is_input)


def find_command_differences(recorded, current, name):
    """Yield the changes between two results of `describe_parser` that could break a script."""
    old_arguments, new_arguments = (
        parser["options"] | {f"argument {n}": each for n, each in enumerate(parser["positionals"])}
        for parser in (recorded, current)
    )
    for key, old in old_arguments.items():
        if (new := new_arguments.get(key)) is None:
            yield f"{name} {key}: missing"
            continue
        wider_nargs = {None: ("?", "+", "*"), "+": ("*",), "?": ("*",)}.get(old["nargs"], ())
        if new["nargs"] not in (old["nargs"], *wider_nargs):
            yield f"{name} {key}: nargs {old['nargs']} became {new['nargs']}"
        if new["choices"] and not (old["choices"] and set(old["choices"]) <= set(new["choices"])):
            yield f"{name} {key}: choices {old['choices']} became {new['choices']}"
    for key, new in new_arguments.items():
        if new["required"] and not old_arguments.get(key, {}).get("required"):
            yield f"{name} {key}: newly required"
    for key, old in recorded["subcommands"].items():
        if key in current["subcommands"]:
            yield from find_command_differences(old, current["subcommands"][key], f"{name} {key}")
        else:
            yield f"{name} {key}: missing"
