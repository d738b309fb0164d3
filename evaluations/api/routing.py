"""Routes as plain functions, each described in the OpenAPI schema."""

from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any, TypeVar, cast

from django.urls import URLPattern, path
from django.views.decorators.cache import never_cache
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, RootModel, create_model
from rest_framework.request import Request
from rest_framework.views import APIView

from evaluations.api.conventions import Refused
from evaluations.models import User
from evaluations.schemes.validation import refusing

Handler = Callable[..., Any]
Model = TypeVar("Model", bound=BaseModel)


def described(replies: dict[Any, Any], body: Any = None, query: Any = ()) -> Callable[[Handler], Handler]:
    """`replies` maps a status to a dataclass, a pydantic model or None. The name and docstring are described too."""

    def decorate(handler: Handler) -> Handler:
        def method(_view: APIView, request: Request, **parts: Any) -> Any:
            return handler(request, **parts)

        return extend_schema(
            operation_id=handler.__name__,
            description=handler.__doc__,
            request=body,
            parameters=list(query),
            responses={**{status: _as_model(shape) for status, shape in replies.items()}, "4XX": Refused},
        )(method)

    return decorate


def _as_model(shape: Any) -> Any:
    """drf-spectacular describes a dataclass only inside a pydantic model."""
    if isinstance(shape, type) and is_dataclass(shape):
        return create_model(f"{shape.__name__}Reply", __base__=RootModel, root=(shape, ...))
    return shape


def route(pattern: str, name: str, **methods: Handler) -> URLPattern:
    """As in `route("studies", "studies", get=list_studies)`, with `described` functions."""
    view = cast(type[APIView], type(name, (APIView,), methods))
    return path(pattern, never_cache(view.as_view()), name=f"api-{name}")


def caller(request: Request) -> User:
    return cast(User, request.user)


def read_body(request: Request, shape: type[Model]) -> Model:
    with refusing():
        return shape.model_validate(request.data or {})


def read_query(request: Request, shape: type[Model]) -> Model:
    with refusing():
        return shape.model_validate(request.query_params.dict())
