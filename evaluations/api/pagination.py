"""Lists in the API. Each has one shape, whether or not it is long enough to come in pages."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar
from uuid import UUID

from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from evaluations.api.routing import read_query

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """`next` is the address of the next page, or null. `count` is of all pages, or null where it is not counted."""

    count: int | None
    next: str | None
    results: list[T]


class Numbered(BaseModel):
    page: int = Field(1, ge=1, le=1_000_000)


class After(BaseModel):
    after: UUID | None = Field(None, description="Follow `next`, which sets it.")


def single_page(results: Iterable[T]) -> Page[T]:
    listed = list(results)
    return Page(len(listed), None, listed)


def page_number(request: Request) -> int:
    return read_query(request, Numbered).page


def numbered_page(request: Request, results: Iterable[T], count: int | None, pages: int) -> Page[T]:
    """Wrap one page of a numbered list.

    Past the end there is nothing, where Django's paginator would give its last page again.
    """
    number = page_number(request)
    following = _address(request, "page", number + 1) if number < pages else None
    return Page(count, following, list(results) if number <= pages else [])


def cursor_page(request: Request, results: Iterable[T], last: object, count: int | None = None) -> Page[T]:
    """Wrap one page of a list that is read by cursor.

    `last` marks where the next page starts, and is None if there is none.
    """
    return Page(count, _address(request, "after", last) if last else None, list(results))


def _address(request: Request, name: str, value: object) -> str:
    return replace_query_param(request.build_absolute_uri(), name, str(value))
