"""Fields that several forms share, and the filters in a query."""

from django.http import HttpRequest
from pydantic import TypeAdapter

from evaluations.schemes.answers import Note
from evaluations.schemes.validation import Model, refusing, validated

_note: TypeAdapter[str] = TypeAdapter(Note)


def posted_reason(request: HttpRequest) -> str:
    with refusing(within="reason"):
        return _note.validate_python(request.POST.get("reason", "").replace("\r\n", "\n").strip())


def read_query(request: HttpRequest, model: type[Model]) -> Model:
    return validated(model, request.GET.dict())
