"""The form that defines a scorer. Each kind gets the fields that its method has."""

from typing import Any

from django import forms
from django.http import QueryDict

from evaluations.models import Question
from evaluations.schemes.scorers import KINDS, Method, read_method
from evaluations.scoring.hybrid import POLICIES
from evaluations.web.forms import Prose, line, one_of

PURPOSES = {
    "exact": "Passes an output that equals the reference answer. A right answer that is worded differently fails.",
    "contains": "Passes an output that holds the reference answer as whole words, even a wrong one that mentions it.",
    "regex": "Looks for a pattern in each output. One that takes over a second gives no verdict.",
    "numeric": "Passes an output whose number is within either tolerance of the reference answer.",
    "json_schema": "Passes an output that is JSON and fits a schema. A code fence around it is ignored.",
    "semantic": "Asks a language model the reviewers' question, with the case, the reference answer and the output.",
    "evidence": "Asks a language model for a state and its passages. A quote that is not in the text is never cited.",
    "hybrid": "Combines other scorers, such as a structural check and a semantic grade, and keeps what each said.",
}


def _radios(label: str, choices: dict[str, str]) -> forms.ChoiceField:
    return one_of(label, choices, widget=forms.RadioSelect, initial=next(iter(choices)))


def _tolerance(label: str, help_text: str) -> forms.FloatField:
    return forms.FloatField(label=label, help_text=help_text, min_value=0, initial=0, required=False)


class ScorerForm(forms.Form):
    name = line("Name", max_length=100)
    question = one_of("Question", {})
    normalise = _radios(
        "Ignore",
        {
            "answer": "Letter case, punctuation and an opening “the”, but not what tells C# from C, or −5 from 5",
            "words": "Letter case, all punctuation and every “a”, “an” and “the”, so that C# is C",
            "case": "Letter case and spacing",
            "none": "Nothing",
        },
    )
    pattern = line("Pattern", "Python's syntax. Start with (?i) to ignore letter case.", strip=False)
    mode = _radios(
        "An output passes if",
        {
            "search": "The pattern is found in it",
            "whole": "All of it matches",
            "absent": "The pattern is not found",
            "extract": "The first group equals the reference answer",
        },
    )
    absolute = _tolerance("Absolute tolerance", "In the answer's own units.")
    relative = _tolerance("Relative tolerance", "A share of the reference: 0.01 is 1%.")
    number = _radios("Where an output has several numbers", {"last": "Take the last", "first": "Take the first"})
    schema = Prose("Schema", 'Such as {"type": "object", "required": ["answer"]}. A $ref must point within it.', 10)
    parts = forms.MultipleChoiceField(label="Parts", widget=forms.CheckboxSelectMultiple, required=False)
    policy = _radios("When they conflict", POLICIES)
    decider = one_of("The part that decides", {}, "Only if one does.")
    model = line("Model", "As the endpoint names it.")
    instructions = Prose("Further instructions", "Optional. The question and its guidance are sent anyway.", 4)
    temperature = forms.FloatField(label="Temperature", help_text="Empty: not sent.", initial=0, required=False)
    max_tokens = forms.IntegerField(label="Token limit", help_text="Empty: not sent.", required=False)
    structured = forms.BooleanField(
        label="Ask for structured output",
        help_text="Turn it off if the endpoint refuses it.",
        initial=True,
        required=False,
    )
    separator = line(
        "Between alternative reference answers",
        "Such as the bar in “Paris | Lutetia”. Spaces count. Leave it empty if a reference is always one answer.",
        initial=" | ",
        required=False,
        strip=False,
    )

    def __init__(self, data: QueryDict | None, kind: str, questions: list[Question], parts: list[str]) -> None:
        super().__init__(data, initial={"name": kind})
        self.kind = kind
        asked = [(each.key, each.scheme.prompt) for each in questions]
        every = [("", "Every evidence question")] if kind == "evidence" else []
        named = [(part, part) for part in parts]
        for name, choices in {"question": every + asked, "parts": named, "decider": named}.items():
            self.fields[name].choices = choices  # type: ignore[attr-defined]
        own = {field.alias or name for name, field in KINDS[kind].model_fields.items()}
        if len(questions) < 2:
            own.remove("question")
        self.fields = {name: field for name, field in self.fields.items() if name in own}

    def method(self) -> Method:
        """Build the scorer from the form.

        A field that is left empty takes its default, but an empty separator means that there is none.
        """
        given: dict[str, Any] = {
            name: value for name, value in self.cleaned_data.items() if value not in (None, "") or name == "separator"
        }
        if given.get("policy") != "decider":
            given.pop("decider", None)
        return read_method({**given, "kind": self.kind})
