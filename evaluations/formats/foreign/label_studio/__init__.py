"""Label Studio's JSON exports, with their reviewers, spans and predictions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells, limits
from evaluations.formats.foreign.conversion import (
    Allowance,
    Conversion,
    Known,
    LookUp,
    SourceRow,
    count_notes,
    digest,
    entries,
    filled_cells,
    read_shape,
)
from evaluations.formats.foreign.label_studio.export import Annotation, Person, Result, Task, is_export
from evaluations.formats.foreign.label_studio.fields import OUTPUT, FieldReader, Shown, ask_roles, choose_roles
from evaluations.formats.foreign.label_studio.form import Form, infer_form

__all__ = ["SOURCE", "is_export", "read_exports"]

SOURCE = "Label Studio"


@dataclass
class _Case:
    file: str
    row: int
    key: str
    task: Task
    shown: Shown = field(default_factory=lambda: Shown({}))

    def source_row(self, values: dict[str, Any]) -> SourceRow:
        return SourceRow(self.file, self.row, filled_cells({"case": self.key, **values}))


def read_exports(
    exports: Sequence[tuple[str, Any]],
    allowance: Allowance,
    columns: Mapping[str, str],
    look_up: LookUp | None,
    documents: Sequence[Path],
) -> Conversion:
    cases = _cases(exports, allowance)
    results = [result for case in cases for result in case.task.results]
    unread = Counter(result.type for result in results if not (result.is_answer or result.is_span))
    fields = FieldReader(choose_roles([case.task for case in cases], results, columns), documents)
    form = infer_form(results, fields.named(OUTPUT))
    if not form.questions:
        held = f"it holds only {', '.join(unread)}" if unread else "nothing in it has been labelled"
        raise Invalid(Problem(f"the export has no choices, ratings, tags, text or text spans: {held}", cases[0].file))
    _read_fields(cases, fields, allowance, any(result.is_pair for result in results))
    known = look_up([case.key for case in cases]) if look_up else Known()
    reader = _Reader(form, _emails(cases), _span_controls(cases), known, Counter(), [])
    reader.tally.update({f"Results of the type {kind} that were left out": count for kind, count in unread.items()})
    tables = {
        "cases": [case.source_row(case.shown.case) for case in cases if not reader.is_shown_otherwise(case)],
        "outputs": [case.source_row(output) for case in cases for output in case.shown.outputs.values()],
        "predictions": [row for case in cases for row in reader.predictions(case)],
        "labels": [row for case in cases for row in reader.labels(case)],
    }
    if reader.problems:
        raise Invalid(reader.problems[: limits.PROBLEMS])
    notes = [*form.notes, *count_notes(reader.tally)]
    if hidden := fields.named(""):
        shown = " and ".join(repr(name) for name, role in fields.roles.items() if role)
        notes.append(f"Reviewers see {shown}. Left out as hidden metadata: {', '.join(map(repr, hidden))}.")
    seats = Counter(case for case, _ in {(row.cells["case"], row.cells["reviewer"]) for row in tables["labels"]})
    usual = Counter(seats.values())
    return Conversion(
        source=SOURCE,
        questions=list(form.questions.values()),
        tables={table: rows for table, rows in tables.items() if rows or table == "cases"},
        reviewers=max(usual, key=lambda count: (usual[count], count), default=1),
        notes=notes,
        models={row.cells["model"]: {} for row in tables["predictions"]},
        needs_origin=bool(tables["labels"]),
        asks=ask_roles(fields.roles),
        hints=["To show a hidden field, undo the import and give --column FIELD=text."] if hidden else [],
        files_read=frozenset(fields.files_read),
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


def _read_fields(cases: Sequence[_Case], fields: FieldReader, allowance: Allowance, has_pairs: bool) -> None:
    if not any(fields.roles.values()):
        raise Invalid(Problem("the tasks hold no text", cases[0].file))
    if has_pairs and len(fields.named(OUTPUT)) != 2:
        cause = "say which two fields were compared, the left one first, with --column NAME=output for each"
        raise Invalid(Problem(f"{cause}; the tasks have {', '.join(fields.roles)}", cases[0].file))
    problems = []
    for case in cases:
        try:
            case.shown = fields.read(case.task.data)
        except Invalid as error:
            problems.append(Problem(str(error), case.file, case.row))
        if fields.files_read:
            allowance.keep(case.shown.case, case.file)
        if case.shown.outputs and not case.shown.case.keys() & {"prompt", "text", "messages", "images"}:
            case.shown.case["prompt"] = "(These outputs came with no prompt.)"
    if problems:
        raise Invalid(problems[: limits.PROBLEMS])


def _emails(cases: Sequence[_Case]) -> dict[str, str]:
    people = (annotation.completed_by for case in cases for annotation in case.task.annotations)
    return {person.id: person.email for person in people if isinstance(person, Person) and person.email}


def _span_controls(cases: Sequence[_Case]) -> dict[str, set[str]]:
    """The controls in which each model ever marked a span. Its silence in any other says nothing."""
    controls: defaultdict[str, set[str]] = defaultdict(set)
    for prediction in (each for case in cases for each in case.task.full_predictions):
        controls[prediction.model] |= {result.from_name for result in prediction.result or [] if result.is_span}
    return controls


@dataclass(frozen=True)
class _Reader:
    form: Form
    emails: dict[str, str]
    span_controls: dict[str, set[str]]
    known: Known
    tally: Counter[str]
    problems: list[Problem]

    def is_shown_otherwise(self, case: _Case) -> bool:
        """Whether the study has this task with other fields in view, as 0.1.0 chose them."""
        held, own = self.known.cases.get(case.key), case.shown.case
        if held is None or (held.text == digest(own.get("text", "")) and held.prompt == own.get("prompt", "")):
            return False
        is_same_task = held.text in [digest(each) for each in case.task.data.values() if isinstance(each, str)]
        self.tally["Tasks that the study has with other fields in view, and keeps so"] += is_same_task
        return is_same_task

    def predictions(self, case: _Case) -> Iterator[SourceRow]:
        latest = {each.model: each for each in case.task.full_predictions}
        bare = len(case.task.predictions) - len(case.task.full_predictions)
        self.tally["Predictions left out, as this export gives only their ids (a snapshot export has them)"] += bare
        self.tally["Predictions replaced by a later one from the same model"] += len(case.task.full_predictions) - len(
            latest
        )
        for model, prediction in latest.items():
            confidence = prediction.score if prediction.score is not None and 0 <= prediction.score <= 1 else None
            for answer in self._answers(case, prediction.result or [], self.span_controls[model]):
                yield case.source_row({**answer, "model": model, "confidence": confidence})

    def labels(self, case: _Case) -> Iterator[SourceRow]:
        work: dict[str, list[Annotation]] = {}
        for annotation in sorted(case.task.annotations, key=lambda each: (each.at, each.id or 0)):
            work.setdefault(self._reviewer(annotation), []).append(annotation)
        for reviewer, annotations in work.items():
            if annotations[-1].was_cancelled:
                self.tally["Annotations replaced by a later one from the same person"] += len(annotations) - 1
                self.tally["Skips, which are not answers"] += 1
                continue
            for stage, annotation in self._choose_stages(case, reviewer, annotations):
                facts = {"reviewer": reviewer, "stage": stage, "at": annotation.at, "seconds": annotation.lead_time}
                for answer in self._answers(case, annotation.result or []):
                    yield case.source_row(answer | facts)

    def _choose_stages(self, case: _Case, reviewer: str, work: Sequence[Annotation]) -> list[tuple[str, Annotation]]:
        """A person's last independent annotation, and their last one since they first leant on something else."""
        first = next((place for place, each in enumerate(work) if each.dependence), len(work))
        stages = {"blind": work[:first], "assisted": work[first:]}
        chosen = [(stage, given[-1]) for stage, given in stages.items() if given and not given[-1].was_cancelled]
        self.tally["Annotations replaced by a later one from the same person"] += len(work) - len(chosen)
        if not work[first:]:
            return chosen
        with suppress(ValueError):
            times = self.known.blind_answers.get((case.key, reviewer), set())
            if times and (not work[-1].at or cells.moment(work[-1].at) in times):
                self.tally["Annotations that are not independent, but that the study holds as blind and keeps so"] += 1
                return []
        self.tally[f"Annotations that {work[first].dependence}, kept as assisted and not blind"] += 1
        return chosen

    def _reviewer(self, annotation: Annotation) -> str:
        person = annotation.completed_by
        if not person:
            self.tally["Annotations with no author, taken to be by one reviewer named “unknown”"] += 1
            return "unknown"
        if isinstance(person, Person):
            return person.email or f"user {person.id}"
        return self.emails.get(person, f"user {person}" if person.isdigit() else person)

    def _answers(
        self, case: _Case, results: Sequence[Result], controls: set[str] | None = None
    ) -> Iterator[dict[str, Any]]:
        """The cells of each answer. `controls` is given for a model's, as `Form.answers` takes it."""
        outputs = case.shown.outputs
        for question, label, cited in self.form.answers(results, controls):
            about = self.form.about.get(question, ())
            if not all(name in outputs for name in about):
                self.tally["Answers left out, as their output is empty"] += 1
                continue
            tools = {column: outputs[name]["tool"] for column, name in zip(("tool", "other_tool"), about, strict=False)}
            names = about or [name for name in case.shown.texts if name not in outputs]
            answer, quotes = {"question": question, **tools, "label": label}, [span.value.text for span in cited]
            spans = [_locate(case, span, names) for span in cited]
            if controls is not None and all(quotes) and not all(spans):
                # A model's words that are not where it says are evidence about it, and no fault of the file.
                yield answer | {"quote": quotes}
                continue
            self.problems.extend(_misplaced(case, span) for span, found in zip(cited, spans, strict=True) if not found)
            yield answer | {"spans": spans or None}


def _locate(case: _Case, span: Result, names: Sequence[str]) -> list[int] | None:
    """A span's offsets in what reviewers see. It is in the field that it names, or else in the first that fits."""
    for name in [name for name in names if name in span.targets] or names:
        text, shift = case.shown.texts.get(name, ("", 0))
        if offsets := span.locate(text):
            return [offset + shift for offset in offsets]
    return None


def _misplaced(case: _Case, span: Result) -> Problem:
    place = f"the span [{span.value.start}, {span.value.end}] of task {case.key}"
    fault = f"does not hold its text {span.value.text!r}" if span.value.text else "lies outside its text"
    return Problem(f"{place} {fault}", case.file, case.row)
