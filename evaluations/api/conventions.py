"""What every route shares: token sign-in, JSON in and out, and the shape of a refusal."""

from typing import Any

import pydantic_core
from django.core.exceptions import RequestDataTooBig
from pydantic import BaseModel
from rest_framework import exceptions, views
from rest_framework.authentication import TokenAuthentication
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.access.throttle import count_failure
from evaluations.access.tokens import user_for
from evaluations.errors import Invalid, Problem, Refusal


class HashedTokens(TokenAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        try:
            return super().authenticate(request)
        except exceptions.AuthenticationFailed:
            count_failure(request, "tokens")
            raise

    def authenticate_credentials(self, key: str) -> tuple[Any, None]:
        if user := user_for(key):
            return user, None
        raise exceptions.AuthenticationFailed("This token is unknown or has been revoked.")


class JsonParser(BaseParser):
    """Parses a JSON body.

    Unlike the standard library's, it refuses runaway nesting and text that no database can store.
    """

    media_type = "application/json"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return pydantic_core.from_json(stream.body, allow_inf_nan=False)
        except ValueError as error:
            raise Invalid(f"The body is not JSON: {error}") from None
        except RequestDataTooBig:
            raise Invalid("The body is too large.") from None


class JsonRenderer(BaseRenderer):
    """Writes dataclasses as they are, so that a reply holds exactly what its frozen value does."""

    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else pydantic_core.to_json(data, inf_nan_mode="null")


class Refused(BaseModel):
    """`detail` is for people, and its words may change. Bad input has each of its causes in `problems`."""

    detail: str
    problems: list[Problem]


def handle_exception(exception: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(exception, Refusal):
        problems = exception.problems if isinstance(exception, Invalid) else []
        return Response(Refused(detail=str(exception), problems=problems), exception.status, headers=exception.headers)
    if response := views.exception_handler(exception, context):
        response.data = Refused(detail=response.data["detail"], problems=[])
    return response
