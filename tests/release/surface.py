"""What programs rely on today, and how it falls short of what an earlier version offered."""

import os
import runpy
from enum import EnumType
from typing import Literal, get_args, get_origin
from unittest.mock import patch

from drf_spectacular.generators import SchemaGenerator
from typer.main import get_command

from reviewapp.cli import application

FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")


def schema():
    return SchemaGenerator().get_schema(public=True)


def commands():
    """Each command's parameters. A flag goes by its name, and an argument by its place."""
    found = {}
    for name, command in get_command(application([])).commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        named = {f"argument {place}": each for place, each in enumerate(arguments, 1)}
        named |= {
            flag: each for each in command.params if each not in arguments for flag in each.opts + each.secondary_opts
        }
        found[name] = {key: {"required": each.required, "choices": _choices(each)} for key, each in named.items()}
    return found


def _choices(parameter):
    kind = parameter.type_descriptor.annotation
    if isinstance(kind, EnumType):
        return [each.value for each in kind]
    return list(get_args(kind)) if get_origin(kind) is Literal else []


def variables():
    """The environment variables that the settings read."""
    with patch.object(os.environ, "get", wraps=os.environ.get) as get:
        runpy.run_module("reviewapp.settings")
    return sorted({call.args[0] for call in get.call_args_list})


def broken_commands(old, new):
    for name, before in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        yield from (f"{name} {key} is gone" for key in before.keys() - new[name].keys())
        for key, now in new[name].items():
            was = before.get(key, {"required": False, "choices": []})
            if now["required"] and not was["required"]:
                yield f"{name} {key} is newly required"
            if now["choices"] and not set(was["choices"]) <= set(now["choices"]):
                yield f"{name} {key} has lost a choice"


def broken_routes(old, new):
    """Each way in which a client of the old OpenAPI schema could fail against the new one."""
    for path, operations in old["paths"].items():
        for method, before in operations.items():
            place, now = f"{method.upper()} {path}", new["paths"].get(path, {}).get(method)
            if now is None:
                yield f"{place} is gone"
                continue
            requests, replies = _Comparison(old, new, sent=True), _Comparison(old, new, sent=False)
            yield from requests.faults(_request(before), _request(now), f"{place} request")
            yield from replies.faults(_replies(before), _replies(now), f"{place} reply")


def _request(operation):
    """Its parameters and body as one object, so that one comparison covers them."""
    parameters, body = operation.get("parameters", []), operation.get("requestBody", {})
    properties = {each["name"]: each["schema"] for each in parameters} | {"body": _content(body)}
    required = [each["name"] for each in parameters if each.get("required")] + ["body"] * body.get("required", False)
    return {"properties": properties, "required": required}


def _replies(operation):
    return {"properties": {status: _content(reply) for status, reply in operation["responses"].items()}}


def _content(body):
    return {"properties": {kind: each["schema"] for kind, each in body.get("content", {}).items()}}


class _Comparison:
    """What is `sent` to the site may only get wider. A reply may gain fields and enum values, and no new type."""

    def __init__(self, old, new, sent):
        self.old, self.new, self.sent = old, new, sent

    def faults(self, before, now, place, within=()):
        if id(before) in within:
            return  # A schema that holds itself.
        within = (*within, id(before))
        was, is_now = _alternatives(before, self.old), _alternatives(now, self.new)
        for each in was if self.sent else is_now:
            pairs = [(each, other) for other in is_now] if self.sent else [(other, each) for other in was]
            tries = [list(self._faults_of_one(*pair, place, within)) for pair in pairs if self._same_type(*pair)]
            yield from min(tries, key=len, default=[f"{place} has another type"])

    def _same_type(self, before, now):
        narrow, wide = (before, now) if self.sent else (now, before)
        kinds = narrow.get("type"), wide.get("type")
        same = kinds[1] in (None, kinds[0]) or kinds == ("integer", "number")
        return same and wide.get("format") in (None, narrow.get("format"))

    def _faults_of_one(self, before, now, place, within):
        for name, part in before.get("properties", {}).items():
            if name in now.get("properties", {}):
                yield from self.faults(part, now["properties"][name], f"{place}.{name}", within)
            else:
                yield f"{place}.{name} is gone"
        for key in ("items", "additionalProperties"):
            if isinstance(before.get(key), dict) and isinstance(now.get(key), dict):
                yield from self.faults(before[key], now[key], f"{place}[]", within)
        for pair in zip(before.get("prefixItems", ()), now.get("prefixItems", ()), strict=False):
            yield from self.faults(*pair, f"{place}[]", within)
        was_required, required = set(before.get("required", ())), set(now.get("required", ()))
        if self.sent:
            yield from (f"{place}.{name} is newly required" for name in required - was_required)
            yield from (f"{place} has a stricter {key}" for key in _stricter(before, now))
        else:
            left_out = (was_required - required) & now.get("properties", {}).keys()
            yield from (f"{place}.{name} may now be left out" for name in left_out)


def _alternatives(part, document):
    if "$ref" in part:
        return _alternatives(document["components"]["schemas"][part["$ref"].rpartition("/")[2]], document)
    if options := part.get("anyOf") or part.get("oneOf"):
        return [each for option in options for each in _alternatives(option, document)]
    if "const" in part:
        part = {**part, "enum": [part["const"]]}
    return [{**part, "type": kind} for kind in part["type"]] if isinstance(part.get("type"), list) else [part]


def _stricter(before, now):
    if "enum" in now and not ("enum" in before and set(before["enum"]) <= set(now["enum"])):
        yield "enum"
    if now.get("pattern") not in (None, before.get("pattern")):
        yield "pattern"
    yield from (key for key in FLOORS if key in now and (key not in before or now[key] > before[key]))
    yield from (key for key in CEILINGS if key in now and (key not in before or now[key] < before[key]))
