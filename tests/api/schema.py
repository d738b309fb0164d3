"""Holds a reply against what the OpenAPI schema says of it."""

import re
from functools import cache

from django.test import Client
from jsonschema import Draft202012Validator

from tests.blinding.walk import PARAMETER


@cache
def schema():
    return Client().get("/api/v1/schema").json()


def departures(reply):
    """How a reply of the test client differs from its description."""
    path = "/" + PARAMETER.sub(r"{\1}", reply.resolver_match.route)
    method, status = reply.request["REQUEST_METHOD"].lower(), str(reply.status_code)
    replies = schema()["paths"][path][method]["responses"]
    described = replies.get(status) or replies.get(re.sub("4..", "4XX", status))
    if described is None:
        return [f"{method} {path}: {status} is not described"]
    if "application/json" not in described.get("content", {}):
        return []
    shape = described["content"]["application/json"]["schema"] | {"components": schema()["components"]}
    errors = Draft202012Validator(shape).iter_errors(reply.json())
    return [f"{method} {path}: {error.json_path}: {error.message[-200:]}" for error in errors]
