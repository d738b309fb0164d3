"""What the pages' forms share. Django's fields draw the long forms, whose rules are those of `schemes`."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from evaluations.inputs.forms import split_lines, typed_fields
from evaluations.schemes.validation import Model, validated

form_page = require_http_methods(["GET", "HEAD", "POST"])


class Prose(forms.CharField):
    def __init__(self, label: str, help_text: str = "", rows: int = 3) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)


class Lines(Prose):
    """A list, typed one to a line."""

    def clean(self, value: Any) -> list[str]:
        return split_lines([super().clean(value)])

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value


class Share(forms.CharField):
    """A share, shown as a percentage. It is read by `schemes`, which also takes 0.2."""

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:.10g}%" if isinstance(value, int | float) else value


def line(label: str, help_text: str = "", **options: Any) -> forms.CharField:
    widget = forms.TextInput({"dir": "auto", "autocomplete": "off"})
    return forms.CharField(label=label, help_text=help_text, widget=widget, **options)


def one_of(label: str, choices: dict[str, str], help_text: str = "", **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, help_text=help_text, required=False, **options)


def read_query(request: HttpRequest, model: type[Model]) -> Model:
    """A page's filters, as the API reads them."""
    return validated(model, request.GET.dict())


def return_address(request: HttpRequest, otherwise: str) -> str:
    """The `next` of the form or the query, if it is a path on this site."""
    wanted = typed_fields(request).get("next") or request.GET.get("next", "")
    return wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else otherwise
