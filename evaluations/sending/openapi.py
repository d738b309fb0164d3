"""Describing `Idempotency-Key`, `ETag` and `If-Match` in the OpenAPI schema."""

from typing import Any

from evaluations.sending.edits import EDITS
from evaluations.sending.sends import KEY_HEADER, KEY_PATTERN

KEY = {
    "in": "header",
    "name": KEY_HEADER,
    "description": "The same key and body again give the first reply, for a day. With another body or route: 422.",
    "schema": {"type": "string", "pattern": KEY_PATTERN},
}
IF_MATCH = {
    "in": "header",
    "name": "If-Match",
    "description": "The `ETag` that you read, or `*` for any. If those values have changed: 412, with what changed.",
    "schema": {"type": "string"},
}
ETAG = {"ETag": {"description": "Send it as `If-Match` when you save.", "schema": {"type": "string"}}}


def add_headers(result: dict[str, Any], generator: Any, **_: Any) -> dict[str, Any]:
    """Add the headers to each route that takes them. A postprocessing hook of drf-spectacular."""
    for path, _pattern, method, view in generator.endpoints:
        if (operation := result["paths"].get(path, {}).get(method.lower())) is None:
            continue
        route = f"api-{view.cls.__name__}"
        if method == "POST":
            operation.setdefault("parameters", []).append(KEY)
        if method != "GET" and any(route in edit.saved_by for edit in EDITS):
            operation.setdefault("parameters", []).append(IF_MATCH)
        if method == "GET" and any(route in edit.shown_on for edit in EDITS):
            operation["responses"]["200"]["headers"] = ETAG
    return result
