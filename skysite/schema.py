"""What every operation of the OpenAPI schema shares."""

from typing import Any

ERROR = {
    "type": "object",
    "properties": {"detail": {"type": "string", "description": "A sentence that names the cause."}},
    "required": ["detail"],
}
ERRORS = {
    "4XX": "The request was refused.",
    "503": "The database, the file store or a worker is out of reach. Try again.",
}


def finish(result: dict[str, Any], **_more: Any) -> dict[str, Any]:
    """Give each operation the one error format, and a heading by what it is about."""
    result["components"]["schemas"]["Error"] = ERROR
    for schema in result["components"]["schemas"].values():
        # With nothing to tell them apart, a value may fit several.
        if "oneOf" in schema and "discriminator" not in schema:
            schema["anyOf"] = schema.pop("oneOf")
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for path, operations in result["paths"].items():
        parts = path.strip("/").split("/")[2:]
        for operation in operations.values():
            operation["tags"] = [
                parts[2] if parts[0] == "projects" and len(parts) > 2 else parts[0]
            ]
            operation["responses"] |= {
                code: {"description": text, "content": content} for code, text in ERRORS.items()
            }
    return result
