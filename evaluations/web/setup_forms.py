"""The Set-up tab's forms."""

from typing import Any

from django import forms
from django.utils.text import slugify

from evaluations.schemes.questions import TYPES, Scheme, fold, read_scheme
from evaluations.web.forms import Lines, Prose, Share, line, one_of

# The menu starts with these, and goes on with every other type.
COMMONEST = ("evidence", "choice", "scale", "preference")
KINDS = {name: TYPES[name].title for name in (*COMMONEST, *TYPES)}
MAIN_RULES = ("title", "reviewers", "overlap", "stop", "suggestions")


class QuestionForm(forms.Form):
    prompt = line("Question", "As reviewers will read it. For evidence, write a statement.", max_length=2_000)
    type = one_of("Kind of answer", KINDS)
    about = one_of("Asked about", {"case": "The case: its document or prompt", "output": "Each output"})
    labels = Lines("Labels", "One on each line. Tags have a standard list if you give none.", 4)
    min = forms.FloatField(label="Lowest", required=False, initial=1)
    max = forms.FloatField(label="Highest", required=False, initial=5)
    better = one_of(
        "Which end is better?",
        {"higher": "The highest, as with stars", "lower": "The lowest, as with a count of errors"},
        "Reviewers see it. For a question about outputs, it decides which tool wins.",
        widget=forms.RadioSelect,
    )
    ranked = forms.BooleanField(label="Put all the outputs in order, not just the best first", required=False)
    guidance = Prose("Guidance", "Shown under this question. Markdown works.")
    primary = forms.BooleanField(label="This is the one question that may name a winning tool", required=False)
    level = one_of("The numbers are", {"ordinal": "Ranks, such as 1 to 5 stars", "interval": "Equal steps"})
    tolerance = forms.FloatField(
        label="Tolerance",
        required=False,
        help_text="Answers further apart go to a lead. Empty: a quarter of the range.",
    )
    judges = one_of("In each output, judge", {"generation": "Its answer", "retrieval": "The context that it retrieved"})
    key = line("Key", "Its name in files and exports. Empty: made from the question.", required=False, max_length=100)
    change = forms.ChoiceField(choices={"wording": "wording", "meaning": "meaning"}, required=False)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # Neither name can be an attribute of a form.
        self.fields["pass"] = Lines("Labels that count as success", "One on each line. They give the pass rate.", 2)
        self.fields["fields"] = Lines("Fields", "To ask about each field of a JSON output, list them: buyer.name")

    def clean_better(self) -> str:
        """Require a scale's better end. It has no default: a wrong one would make the worst tool win."""
        data = self.cleaned_data
        if "better" in self._own_fields() and data.get("about") == "output" and not data["better"]:
            raise forms.ValidationError("Say which end of the scale is better.")
        return data["better"]

    def _own_fields(self) -> tuple[str, ...]:
        """The fields of the chosen type, beyond those that all have."""
        kind = TYPES.get(self.cleaned_data.get("type", ""))
        return kind.form_fields if kind else ()

    def rows(self, *names: str) -> list[tuple[forms.BoundField, str]]:
        """Each field with the types that it is for; none stands for all."""
        return [(self[name], " ".join(kind for kind in KINDS if name in TYPES[kind].form_fields)) for name in names]

    def scheme(self, key: str | None, taken: set[str]) -> Scheme:
        data = self.cleaned_data
        names = ("prompt", "type", "guidance", *self._own_fields())
        given = {name: data[name] for name in names if data[name] not in (None, "", [])}
        if given.get("about") == "case":
            given = {name: value for name, value in given.items() if name not in ("fields", "judges")}
        if "pass" in given:
            labels = data["labels"] if "labels" in names else TYPES[data["type"]].model_fields["labels"].default
            spelled = {fold(label): label for label in labels}
            given["pass"] = [spelled.get(fold(label), label) for label in given["pass"]]
        return read_scheme({"key": key or data["key"] or _free_key(data["prompt"], taken), **given})


def _free_key(prompt: str, taken: set[str]) -> str:
    key = stem = "_".join(slugify(prompt).split("-")[:5])[:60] or "question"
    number = 1
    while key in taken:
        number += 1
        key = f"{stem}_{number}"
    return key


class GuidanceForm(forms.Form):
    guidance = Prose("Guidance", "Reviewers open it with the ? key. Markdown works. Do not name the tools.", 10)


class ExampleForm(forms.Form):
    text = Prose("A passage or an output", rows=2)
    answer = line("The right answer", required=False)
    why = line("Why", required=False)


ExampleForms = forms.formset_factory(ExampleForm, extra=1, max_num=100)


class RulesForm(forms.Form):
    title = line("Title", max_length=200)
    reviewers = forms.IntegerField(
        label="Reviewers for each case",
        help_text="With 1 you can work alone, but agreement is not measured. A change applies to answered cases too.",
        min_value=1,
        max_value=100,
    )
    overlap = Share(
        label="Overlap: the share of cases that get all those reviewers",
        help_text="They are drawn at random, and the rest get one reviewer. 20% is often enough to measure agreement.",
        required=False,
    )
    stop = one_of(
        "End the review",
        {"never": "When every case is reviewed", "when_decided": "As soon as the result is decided"},
        "That is at a winner, at tools too close to matter, or when the decision rules are settled.",
    )
    suggestions = one_of(
        "Show a model's suggestions",
        {"after": "After a reviewer has locked", "never": "Never"},
        "Suggestions are the predictions that you upload, if any.",
    )
    reference = one_of(
        "Score against",
        {"review": "This review", "imported": "Imported reference labels"},
        "The labels that the report takes to be right.",
    )
    model_reviewers = forms.BooleanField(
        label="Imported labels by a model or a rule count as a reviewer's, and the report says so", required=False
    )
    outputs_per_task = forms.IntegerField(
        label="Most outputs on one screen", help_text="For cases that you add from now on.", min_value=2, max_value=26
    )
    render = one_of(  # type: ignore[assignment]
        "Show outputs as",
        {"auto": "What each looks like", "text": "Plain text", "markdown": "Markdown"}
        | {"conversation": "A conversation", "json": "JSON"},
    )
    feedback = forms.BooleanField(
        label="Let reviewers see the rulings that differ from their answers, and object",
        help_text="They read each ruling's reason, also one that was written while this was off.",
        required=False,
    )
    guess_tools = forms.BooleanField(
        label="After each lock, ask reviewers to guess the tools. This tells them the tools' names", required=False
    )
    suggest_from = line(
        "Take suggestions from",
        "A model's name. Empty: the first model that is not a scorer.",
        required=False,
        empty_value=None,
    )

    def __init__(self, data: Any, stored: dict[str, Any]) -> None:
        super().__init__(data, initial=stored)
        self.fields = {name: field for name, field in self.fields.items() if name in stored}

    def clean(self) -> dict[str, Any]:
        """Leave the overlap and the end of the review as they are, if they are empty."""
        return {name: value for name, value in self.cleaned_data.items() if value or name not in ("overlap", "stop")}

    def main(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in MAIN_RULES]

    def more(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in MAIN_RULES]
