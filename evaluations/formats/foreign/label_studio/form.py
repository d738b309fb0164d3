"""The questions that a project asked, worked out from its answers, since an export lacks the labelling set-up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evaluations.formats.foreign.label_studio.export import Result

_EVIDENCE_STATES = {"documented", "not_located", "explicitly_missing", "ambiguous"}
_ALWAYS_OFFERED = {"abstain", "unreadable"}


@dataclass(frozen=True)
class Form:
    questions: dict[str, dict[str, Any]]
    cited_by: str | None
    """The question that every span supports. With none, each span label is an evidence question of its own."""
    span_questions: tuple[str, ...]
    notes: list[str]

    def answers(self, results: Sequence[Result]) -> Iterator[tuple[str, Any, list[Result]]]:
        """Each question that these results answer, with its label and the spans that support it."""
        spans = [result for result in results if result.is_span]
        for key, result in {result.from_name: result for result in results if result.is_answer}.items():
            if key in self.questions and (label := _label(result, self.questions[key]["type"])) is not None:
                yield key, label, spans if key == self.cited_by else []
        for key in self.span_questions:
            cited = [span for span in spans if key in _span_keys(span)]
            yield key, "documented" if cited else "not_located", cited


def infer_form(results: Sequence[Result]) -> Form:
    controls = defaultdict(list)
    for result in results:
        if result.is_answer and result.from_name:
            controls[result.from_name].append(result)
    notes: list[str] = []
    questions = {key: question for key, given in controls.items() if (question := _question(key, given, notes))}
    span_keys = {key: label for result in results if result.is_span for key, label in _span_keys(result).items()}
    choices = [key for key, question in questions.items() if question["type"] == "choice"]
    if len(choices) == 1 and len(span_keys) == 1:
        (key,) = choices
        if set(map(_folded, _chosen(controls[key]))) <= _EVIDENCE_STATES:
            questions[key] = {"key": key, "prompt": key, "type": "evidence"}
        return Form(questions, key, (), notes)
    for key, label in span_keys.items():
        questions[key] = {"key": key, "prompt": f"The text has a passage labelled {label}", "type": "evidence"}
    if span_keys:
        notes.append("Each span label became an evidence question, “not located” where no such span was marked.")
    return Form(questions, None, tuple(span_keys), notes)


def _question(key: str, results: Sequence[Result], notes: list[str]) -> dict[str, Any] | None:
    question = {"key": key, "prompt": key}
    if results[0].type == "textarea":
        return {**question, "type": "text"}
    if results[0].type == "rating":
        ratings = [result.value.rating for result in results if result.value.rating is not None]
        low, high = min([1, *ratings]), max([5, *ratings])
        notes.append(f"The export does not give the range of {key!r}; {low:g} to {high:g} was assumed.")
        return {**question, "type": "scale", "min": low, "max": high}
    if not (labels := _chosen(results)):
        return None
    if results[0].type == "taxonomy" or any(len(result.value.choices) > 1 for result in results):
        return {**question, "type": "tags", "labels": labels}
    if len(labels) == 1:
        labels.append(f"not {labels[0]}")
        notes.append(f"Only one label of {key!r} was ever chosen, so {labels[1]!r} was added.")
    return {**question, "type": "choice", "labels": labels}


def _chosen(results: Sequence[Result]) -> list[str]:
    labels = {_folded(label): label for result in results for label in _labels(result)}
    return [label for folded, label in labels.items() if folded not in _ALWAYS_OFFERED]


def _label(result: Result, kind: str) -> Any:
    if kind == "scale":
        return result.value.rating
    if kind == "text":
        text = result.value.text
        return ("\n".join(text) if isinstance(text, list) else text) or None
    return _labels(result) if kind == "tags" else next(iter(_labels(result)), None)


def _labels(result: Result) -> list[str]:
    labels = [*result.value.choices, *(" > ".join(path) for path in result.value.taxonomy)]
    return [" ".join(label.split()) for label in labels if label.strip()]


def _span_keys(result: Result) -> dict[str, str]:
    return {f"{result.from_name}: {label}": label for label in result.value.labels}


def _folded(label: str) -> str:
    return label.casefold().replace(" ", "_")
