"""Label Studio's JSON exports, with their reviewers, spans and predictions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells, limits
from evaluations.formats.foreign.conversion import (
    Allowance,
    Conversion,
    SourceRow,
    count_notes,
    entries,
    filled_cells,
    read_shape,
)
from evaluations.formats.foreign.label_studio.export import Annotation, Person, Result, Task, is_export
from evaluations.formats.foreign.label_studio.form import Form, infer_form

__all__ = ["SOURCE", "is_export", "read_exports"]

SOURCE = "Label Studio"

_PROMPT_FIELDS = ("prompt", "question", "instruction")


@dataclass(frozen=True)
class _Case:
    file: str
    row: int
    key: str
    task: Task

    def source_row(self, values: dict[str, Any]) -> SourceRow:
        return SourceRow(self.file, self.row, filled_cells({"case": self.key, **values}))


def read_exports(exports: Sequence[tuple[str, Any]], allowance: Allowance) -> Conversion:
    cases = _cases(exports, allowance)
    results = [result for case in cases for result in _results(case.task)]
    form = infer_form(results)
    unread = Counter(result.type for result in results if not (result.is_answer or result.is_span))
    if not form.questions:
        held = f"it holds only {', '.join(unread)}" if unread else "nothing in it has been labelled"
        raise Invalid(Problem(f"the export has no choices, ratings, tags, text or text spans: {held}", cases[0].file))
    shown = _shown_fields(cases, results)
    reader = _Reader(form, shown["text"], _emails(cases), Counter(), [])
    reader.tally.update({f"Results of the type {kind} that were left out": count for kind, count in unread.items()})
    tables = {
        "cases": [case.source_row(_case_cells(case.task, shown)) for case in cases],
        "predictions": [row for case in cases for row in reader.predictions(case)],
        "labels": [row for case in cases for row in reader.labels(case)],
    }
    if reader.problems:
        raise Invalid(reader.problems[: limits.PROBLEMS])
    notes = [*form.notes, *count_notes(reader.tally)]
    if any(case.task.data.keys() - shown.values() for case in cases):
        notes.append(f"Reviewers see {' and '.join(map(repr, shown.values()))}; other fields are hidden metadata.")
    seats = Counter(case for case, _ in {(row.cells["case"], row.cells["reviewer"]) for row in tables["labels"]})
    usual = Counter(seats.values())
    return Conversion(
        source=SOURCE,
        questions=list(form.questions.values()),
        tables={table: rows for table, rows in tables.items() if rows},
        reviewers=max(usual, key=lambda count: (usual[count], count), default=1),
        notes=notes,
        models={row.cells["model"]: {} for row in tables["predictions"]},
        needs_origin=bool(tables["labels"]),
    )


def _cases(exports: Sequence[tuple[str, Any]], allowance: Allowance) -> list[_Case]:
    """Gather the exports' tasks as cases.

    A task that is in several exports is one case, with the work from all of them.
    """
    cases: dict[str, _Case] = {}
    for name, values in exports:
        for row, value in entries(values, name):
            task = allowance.keep(read_shape(Task, value, name, row), name)
            case = cases.setdefault(task.id or str(row), _Case(name, row, task.id or str(row), task))
            if case.task.data != task.data:
                cause = f"task {case.key} has other data than in {case.file}; import each project as its own study"
                raise Invalid(Problem(cause, name, row))
            if case.task is not task:
                case.task.annotations += [each for each in task.annotations if each not in case.task.annotations]
                case.task.predictions += [each for each in task.predictions if each not in case.task.predictions]
    return list(cases.values())


def _results(task: Task) -> Iterator[Result]:
    for annotation in task.annotations:
        if not annotation.was_cancelled:
            yield from annotation.result or []
    for prediction in task.full_predictions:
        yield from prediction.result or []


def _shown_fields(cases: Sequence[_Case], results: Sequence[Result]) -> dict[str, str]:
    """The fields for `text` and `prompt`: the one that spans quote, else the one that answers name, else by name."""
    quoted: Counter[str] = Counter()
    lengths: Counter[str] = Counter()
    for case in cases:
        spans = [result for result in _results(case.task) if result.is_span and result.value.text]
        for field, text in case.task.data.items():
            if isinstance(text, str):
                lengths[field] += len(text)
                quoted[field] += sum(_locate(span, text) is not None for span in spans)
    if not lengths:
        raise Invalid(Problem("the tasks hold no text", cases[0].file))
    named = {result.to_name.removeprefix("$") for result in results}
    text = max(lengths, key=lambda it: (quoted[it], it in named, it == "text", it not in _PROMPT_FIELDS, lengths[it]))
    prompt = next((field for field in _PROMPT_FIELDS if field in lengths and field != text), None)
    return filled_cells({"prompt": prompt, "text": text})


def _case_cells(task: Task, shown: dict[str, str]) -> dict[str, Any]:
    # The prefix keeps a field such as `reference` or `file` from being taken for one of the table's own columns.
    hidden = {f"data_{field}": value for field, value in task.data.items() if field not in shown.values()}
    return {column: cells.text(task.data.get(field)) for column, field in shown.items()} | hidden


def _emails(cases: Sequence[_Case]) -> dict[str, str]:
    people = (annotation.completed_by for case in cases for annotation in case.task.annotations)
    return {person.id: person.email for person in people if isinstance(person, Person) and person.email}


def _locate(span: Result, text: str) -> list[int] | None:
    """Find a span's offsets in code points. Older exports count UTF-16 units, which its own text gives away."""
    start, end, quote = span.value.start, span.value.end, span.value.text
    if not 0 <= start < end:
        return None
    if not isinstance(quote, str):
        return [start, end] if end <= len(text) else None
    # The editor writes a line break in a span's text as a backslash and an n.
    quotes = (quote, quote.replace("\\n", "\n"))
    if end <= len(text) and text[start:end] in quotes:
        return [start, end]
    units = text.encode("utf-16-le")
    start, end = (len(units[: 2 * offset].decode("utf-16-le", "ignore")) for offset in (start, end))
    return [start, end] if start < end and text[start:end] in quotes else None


@dataclass(frozen=True)
class _Reader:
    form: Form
    text_field: str
    emails: dict[str, str]
    tally: Counter[str]
    problems: list[Problem]

    def predictions(self, case: _Case) -> Iterator[SourceRow]:
        latest = {each.model_version or "model": each for each in case.task.full_predictions}
        bare = len(case.task.predictions) - len(case.task.full_predictions)
        self.tally["Predictions left out, as this export gives only their ids (a snapshot export has them)"] += bare
        for model, prediction in latest.items():
            confidence = prediction.score if prediction.score is not None and 0 <= prediction.score <= 1 else None
            for answer in self._answers(case, prediction.result or [], by_model=True):
                yield case.source_row({**answer, "model": model, "confidence": confidence})

    def labels(self, case: _Case) -> Iterator[SourceRow]:
        work: dict[str, list[Annotation]] = {}
        for annotation in sorted(case.task.annotations, key=lambda each: (each.at, each.id or 0)):
            work.setdefault(self._reviewer(annotation), []).append(annotation)
        for reviewer, annotations in work.items():
            latest = annotations[-1]
            self.tally["Annotations replaced by a later one from the same person"] += len(annotations) - 1
            if latest.was_cancelled:
                self.tally["Skips, which are not answers"] += 1
                continue
            is_blind = not any(annotation.began_from_prediction for annotation in annotations)
            self.tally["Annotations that began from a prediction, kept as assisted and not blind"] += not is_blind
            facts = {"reviewer": reviewer, "stage": "blind" if is_blind else "assisted", "at": latest.at}
            for answer in self._answers(case, latest.result or []):
                yield case.source_row({**answer, **facts, "seconds": latest.lead_time})

    def _reviewer(self, annotation: Annotation) -> str:
        person = annotation.completed_by
        if not person:
            self.tally["Annotations with no author, taken to be by one reviewer named “unknown”"] += 1
            return "unknown"
        if isinstance(person, Person):
            return person.email or f"user {person.id}"
        return self.emails.get(person, f"user {person}" if person.isdigit() else person)

    def _answers(self, case: _Case, results: Sequence[Result], *, by_model: bool = False) -> Iterator[dict[str, Any]]:
        text = cells.text(case.task.data.get(self.text_field)) or ""
        for question, label, cited in self.form.answers(results):
            quotes = [span.value.text for span in cited]
            if by_model and all(quotes) and not all(_locate(span, text) for span in cited):
                # A model's words that are not where it says are evidence about it, and no fault of the file.
                yield {"question": question, "label": label, "quote": quotes}
                continue
            spans = []
            for span in cited:
                if offsets := _locate(span, text):
                    spans.append(offsets)
                    continue
                place = f"the span [{span.value.start}, {span.value.end}] of task {case.key}"
                self.problems.append(
                    Problem(f"{place} does not hold its text {span.value.text!r}", case.file, case.row)
                )
            yield {"question": question, "label": label, "spans": spans or None}
