"""The questions that a project asked, worked out from its answers, since an export lacks the labelling set-up."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evaluations.formats.foreign.label_studio.export import Result

_EVIDENCE_STATES = {"documented", "not_located", "explicitly_missing", "ambiguous"}
_PREFERRED = {"left": "win", "right": "loss"}
_ALWAYS_OFFERED = {"abstain", "unreadable"}


@dataclass(frozen=True)
class Form:
    questions: dict[str, dict[str, Any]]
    cited_by: str | None
    """The question that every span supports. With none, each span label is an evidence question of its own."""
    span_questions: dict[str, str]
    """Those questions, each with its control."""
    about: dict[str, tuple[str, ...]]
    """For a question about an output or a pair of them, their fields."""
    notes: list[str]

    def answers(
        self, results: Sequence[Result], controls: Collection[str] | None = None
    ) -> Iterator[tuple[str, Any, list[Result]]]:
        """Each question that these results answer, with its label and the spans that support it.

        Given `controls`, their author marks spans in those alone.
        """
        spans = [result for result in results if result.is_span]
        for key, result in {result.from_name: result for result in results if result.is_answer}.items():
            if key in self.questions and (label := _label(result, self.questions[key]["type"])) is not None:
                yield key, label, spans if key == self.cited_by else []
        for key, control in self.span_questions.items():
            if controls is None or control in controls:
                cited = [span for span in spans if key in _span_keys(span)]
                yield key, "documented" if cited else "not_located", cited


def infer_form(results: Sequence[Result], outputs: Sequence[str]) -> Form:
    """Work out the questions. `outputs` are the fields that hold tools' outputs."""
    controls, marked = defaultdict(list), defaultdict(list)
    for result in results:
        if result.is_answer and result.from_name:
            controls[result.from_name].append(result)
        for key in _span_keys(result) if result.is_span else ():
            marked[key].append(result)
    notes: list[str] = []
    questions = {key: question for key, given in controls.items() if (question := _question(key, given, notes))}
    about = {key: fields for key, given in (controls | marked).items() if (fields := _find_outputs(given, outputs))}
    choices = [key for key, question in questions.items() if question["type"] == "choice"]
    cited_by, span_questions = None, {}
    if len(choices) == 1 and len(marked) == 1 and about.get(choices[0]) == about.get(next(iter(marked))):
        (cited_by,) = choices
        if set(map(_folded, _chosen(controls[cited_by]))) <= _EVIDENCE_STATES:
            questions[cited_by] = {"key": cited_by, "prompt": cited_by, "type": "evidence"}
    elif marked:
        for key, (first, *_) in marked.items():
            prompt = f"The text has a passage labelled {_span_keys(first)[key]}"
            questions[key], span_questions[key] = {"key": key, "prompt": prompt, "type": "evidence"}, first.from_name
        notes.append("Each span label became an evidence question, “not located” where no such span was marked.")
    for key, question in questions.items():
        question |= {"about": "output"} if key in about and question["type"] != "preference" else {}
    return Form(questions, cited_by, span_questions, about, notes)


def _find_outputs(results: Sequence[Result], outputs: Sequence[str]) -> tuple[str, ...]:
    """The fields of the outputs that a control is about. None for one about the case."""
    if results[0].is_pair:
        return tuple(outputs)
    named = {name for result in results for name in result.targets}
    found = tuple(name for name in outputs if name in named)
    return found if len(found) == 1 else tuple(outputs) if len(outputs) == 1 else ()


def _question(key: str, results: Sequence[Result], notes: list[str]) -> dict[str, Any] | None:
    question = {"key": key, "prompt": key}
    if results[0].is_pair:
        return {**question, "type": "preference"}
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
    if kind == "preference":
        return _PREFERRED.get(str(result.value.selected))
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
