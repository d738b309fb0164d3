"""Fields that several forms share, and the filters in a query."""

from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme
from pydantic import TypeAdapter

from evaluations.schemes.answers import Note
from evaluations.schemes.validation import Model, refusing, validated

_note: TypeAdapter[str] = TypeAdapter(Note)


def posted_reason(request: HttpRequest) -> str:
    with refusing(within="reason"):
        return _note.validate_python(request.POST.get("reason", "").replace("\r\n", "\n").strip())


def read_query(request: HttpRequest, model: type[Model]) -> Model:
    return validated(model, request.GET.dict())


def way_back(request: HttpRequest, otherwise: str) -> str:
    """The `next` of the form or the query, if it is a path on this site."""
    wanted = request.POST.get("next") or request.GET.get("next", "")
    return wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else otherwise
