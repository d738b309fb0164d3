"""What the pages' forms share. Forms only parse: the rules are those of `schemes`, which the API and imports share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.utils.text import capfirst
from django.views.decorators.http import require_http_methods

from evaluations.errors import Conflict, Invalid, Problem

form_page = require_http_methods(["GET", "HEAD", "POST"])


class Prose(forms.CharField):
    def __init__(self, label: str, help_text: str = "", rows: int = 3) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def to_python(self, value: Any) -> Any:
        return super().to_python(value and value.replace("\r\n", "\n"))


class Lines(Prose):
    """A list, typed one to a line."""

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value


def line(label: str, help_text: str = "", **options: Any) -> forms.CharField:
    widget = forms.TextInput({"dir": "auto", "autocomplete": "off"})
    return forms.CharField(label=label, help_text=help_text, widget=widget, **options)


def one_of(label: str, choices: dict[str, str], help_text: str = "", **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, help_text=help_text, required=False, **options)


@contextmanager
def shown_in(form: forms.BaseForm) -> Iterator[None]:
    """A refusal goes beside the field that it is about, and what was typed stays."""
    try:
        yield
    except (Invalid, Conflict) as refusal:
        for problem in refusal.problems if isinstance(refusal, Invalid) else [Problem(str(refusal))]:
            field = next((part for part in reversed(problem.field.split(".")) if part in form.fields), None)
            form.add_error(field, capfirst(problem.cause))
