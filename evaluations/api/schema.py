"""Describing our types in the OpenAPI schema.

drf-spectacular describes each pydantic model alone and files it under its class name, so of two types with one name
it would silently keep either. Routes therefore leave a `_Shape` where a type belongs, and `fill_in` has pydantic
describe them all at once.
"""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

Json = dict[str, Any]
FILE = OpenApiTypes.BINARY


@dataclass(frozen=True)
class _Shape:
    type: Any
    mode: JsonSchemaMode


class _Describer(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        """Name a component. `Page[CaseLine]` is PageCaseLine. Namesakes get their module's name, as in FeedbackMark."""
        words = re.findall(r"[A-Za-z0-9]+", re.sub(r"evaluations\.\w+\.", "", name))
        return "".join(word[0].upper() + word[1:] for word in words)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def body(shape: Any) -> Any:
    """Describe a request's body. A dict is a schema already, by media type."""
    if shape is None or isinstance(shape, dict):
        return shape
    return {"application/json": {"$shape": _Shape(shape, "validation")}}


def reply(shape: Any) -> Any:
    return shape if shape is None or shape is FILE else {"$shape": _Shape(shape, "serialization")}


def parameters(query: Iterable[type[BaseModel] | OpenApiParameter]) -> list[OpenApiParameter]:
    """Describe a route's query. A model stands for its fields."""
    found = []
    for each in query:
        if isinstance(each, OpenApiParameter):
            found.append(each)
            continue
        for name, field in each.model_fields.items():
            shape = {"$shape": _Shape(field.rebuild_annotation(), "validation")}
            found.append(
                OpenApiParameter(name, shape, required=field.is_required(), description=field.description or "")
            )
    return found


def fill_in(result: Json, **_: Any) -> Json:
    """Put each type's schema in the place of its `_Shape`. A postprocessing hook of drf-spectacular."""
    # The routes keep their own `_Shape`s, for the next time that the schema is asked for.
    result["paths"] = deepcopy(result["paths"])
    holders = list(_holders(result["paths"]))
    shapes: list[_Shape] = [each["$shape"] for each in holders]
    wanted = [(place, shape.mode, TypeAdapter(shape.type)) for place, shape in enumerate(shapes)]
    schemas, shared = TypeAdapter.json_schemas(
        wanted, ref_template="#/components/schemas/{model}", schema_generator=_Describer
    )
    for (place, _mode), schema in schemas.items():
        holders[place].clear()
        holders[place].update(schema)
    result["components"]["schemas"] = shared["$defs"]
    return result


def _holders(node: Any) -> Iterator[Json]:
    if isinstance(node, dict) and "$shape" in node:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _holders(child)
