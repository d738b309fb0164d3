"""Routes as plain functions, each described in the OpenAPI schema."""

from collections.abc import Callable
from typing import Any, cast

from django.urls import URLPattern, path
from django.views.decorators.cache import never_cache
from drf_spectacular.utils import extend_schema
from pydantic import RootModel
from rest_framework.request import Request
from rest_framework.views import APIView

from evaluations.access.scope import membership
from evaluations.api import schema
from evaluations.api.conventions import Refused
from evaluations.models import Reviewer, Role, User
from evaluations.schemes.validation import Model, validated

Handler = Callable[..., Any]


def described(replies: dict[Any, Any], body: Any = None, query: Any = ()) -> Callable[[Handler], Handler]:
    """Describe a route's function in the OpenAPI schema.

    `replies` maps a status to a type, or to None. The function's name and docstring are described too.
    """

    def decorate(handler: Handler) -> Handler:
        def method(_view: APIView, request: Request, **parts: Any) -> Any:
            return handler(request, **parts)

        return extend_schema(
            operation_id=handler.__name__,
            description=handler.__doc__,
            request=schema.body(body),
            parameters=schema.parameters(query),
            responses={status: schema.reply(shape) for status, shape in (replies | {"4XX": Refused}).items()},
        )(method)

    return decorate


def route(pattern: str, name: str, **methods: Handler) -> URLPattern:
    """Make a URL pattern of `described` functions, as in `route("studies", "studies", get=list_studies)`."""
    view = cast(type[APIView], type(name, (APIView,), methods))
    return path(pattern, never_cache(view.as_view()), name=f"api-{name}")


def caller(request: Request) -> User:
    return cast(User, request.user)


def as_lead(request: Request, slug: str) -> Reviewer:
    return membership(caller(request), slug, Role.LEAD)


def as_viewer(request: Request, slug: str) -> Reviewer:
    """The membership of a viewer or an admin."""
    return membership(caller(request), slug, Role.VIEWER)


def as_admin(request: Request, slug: str) -> Reviewer:
    return membership(caller(request), slug, Role.ADMIN)


def read_body(request: Request, shape: type[Model]) -> Model:
    return validated(shape, request.data or {})


def read_object(request: Request) -> dict[str, Any]:
    """Read the body as a plain object, for the reader that also checks its counterpart in study.toml."""
    return read_body(request, RootModel[dict[str, Any]]).root


def read_query(request: Request, shape: type[Model]) -> Model:
    return validated(shape, request.query_params.dict())
