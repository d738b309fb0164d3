"""Which functions and steps of each tool's conversations the tagged errors fall on."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evaluations.conversations.parts import Role, Transcript
from evaluations.conversations.places import Step, list_steps, step_of
from evaluations.corpus.chunks import chunks
from evaluations.corpus.flags import State, flags, read_given_tags
from evaluations.corpus.paged_reads import read_pages
from evaluations.formats.writers import Sheet
from evaluations.models import Output
from evaluations.models.bulk import among
from evaluations.reports.reading.columns import integers
from evaluations.reports.reading.rows import ORIGINS, Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections import Section
from evaluations.reports.values import Figures
from evaluations.reports.wording import count
from evaluations.schemes.answers import SEVERITIES
from evaluations.studies.terms import current_rules

if TYPE_CHECKING:
    from evaluations.reports.report import Report

# Where the tags on one step are in several states, the first of these counts.
STATES: tuple[State, ...] = ("confirmed", "waiting", "dismissed")
SPEAKERS = {"assistant": "The assistant's messages", "user": "The user's messages", "function": "Results with no call"}


class StepErrors(Figures):
    """The errors on some steps. A step counts once, however many reviewers gave it however many tags."""

    steps: int
    """How many such steps the reviewed outputs have."""
    tagged: int
    """Those of them that have a tag."""
    confirmed: int
    unconfirmed: int
    dismissed: int
    outputs: int
    """The outputs that hold the tagged ones, which `rows` opens."""
    rows: str
    by_tag: dict[str, int]


class FunctionErrors(StepErrors):
    function: str | None
    """Null for the steps that are no calls, which are counted by `role`."""
    role: Role

    @property
    def title(self) -> str:
        return self.function or SPEAKERS.get(self.role, "Others' messages")


class NumberErrors(StepErrors):
    step: int


class ToolSteps(Figures):
    question: str
    tool: str
    reviewed: int
    """Its outputs for which someone answered the question."""
    unplaced: int
    """Those with a tag that nobody put on a step."""
    functions: list[FunctionErrors]
    """The most tagged first."""
    numbers: list[NumberErrors]
    """For each step number that has a tag."""

    @property
    def untagged_functions(self) -> list[FunctionErrors]:
        return [each for each in self.functions if each.function and not each.tagged]


class _Tag(NamedTuple):
    item: int
    tag: str
    span: list[int] | None
    state: State


class _TaggedStep(NamedTuple):
    step: Step
    # A position in the rows' items, which stands for the output.
    item: int
    tags: set[str]
    state: State


@dataclass
class ToolTally:
    """What one tool's reviewed outputs hold, for one question."""

    reviewed: int = 0
    unplaced: int = 0
    functions: Counter[tuple[str | None, Role]] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)
    tagged: list[_TaggedStep] = field(default_factory=list)

    def add(self, steps: tuple[Step, ...], tags: list[_Tag]) -> None:
        self.reviewed += 1
        self.functions.update((step.function, step.role) for step in steps)
        self.lengths[len(steps)] += 1
        on_steps = defaultdict(list)
        for tag in tags:
            if step := tag.span and step_of(steps, tag.span):
                on_steps[step].append(tag)
        self.unplaced += bool({each.tag for each in tags} - {each.tag for own in on_steps.values() for each in own})
        for step, own in on_steps.items():
            state = min((each.state for each in own), key=STATES.index)
            self.tagged.append(_TaggedStep(step, tags[0].item, {each.tag for each in own}, state))


# By question and tool.
StepRecords = dict[tuple[str, str], ToolTally]


def read(rows: Rows) -> StepRecords:
    """Tally the steps of the reviewed outputs, for each question that has a tag on a conversation."""
    tallies: StepRecords = defaultdict(ToolTally)
    for number, question in enumerate(rows.questions):
        scheme = question.scheme
        if not scheme.tagged or scheme.about != "output" or scheme.judges == "retrieval":
            continue
        tags = _read_tags(rows, number)
        if not any(steps for *_, steps in _read_steps(tags)):
            continue
        origins = [ORIGINS.index(origin) for origin in rows.study.protocol.counted_origins]
        given = rows.with_carried(rows.answers.where((rows.answers.label >= 0) & np.isin(rows.answers.origin, origins)))
        reviewed = rows.items.output[given.item[rows.items.question[given.item] == number]]
        for pk, tool, length, steps in _read_steps({*reviewed.tolist(), *tags}):
            # Beside conversations, reviewers see a plain answer as one step.
            whole = (Step(1, 0, length, "assistant", None),) if length else ()
            tallies[question.key, tool].add(steps or whole, tags.get(pk, []))
    return dict(tallies)


def _read_tags(rows: Rows, number: int) -> dict[int, list[_Tag]]:
    """By output, the tags that anyone gave, each with what a lead's check says of it."""
    key, rules = rows.questions[number].key, current_rules(rows.study)
    checked = defaultdict(list)
    for gate in (gate for gate in (rules.gates if rules else ()) if gate.question == key):
        for flag in flags(rows.study, gate):
            checked[flag.item_id, gate.tag].append((SEVERITIES.index(gate.severity), flag.state))
    asked = np.flatnonzero(rows.items.question == number)
    places = dict(zip(rows.items.id[asked].tolist(), asked.tolist(), strict=True))
    tags = defaultdict(list)
    for item, label, marks in (answer for answer in read_given_tags(rows.study, key) if answer[0] in places):
        for mark in [*marks, *({"tag": tag} for tag in json.loads(label))]:
            # A check is about errors of its rule's severity or worse. One that has none could have any.
            severity = SEVERITIES.index(mark.get("severity") or SEVERITIES[-1])
            states = [state for level, state in checked.get((item, mark["tag"]), ()) if severity >= level]
            state: State = min(states, key=STATES.index) if states else "waiting"
            tags[int(rows.items.output[places[item]])].append(_Tag(places[item], mark["tag"], mark.get("span"), state))
    return tags


def _read_steps(ids: Iterable[int]) -> Iterator[tuple[int, str, int, tuple[Step, ...]]]:
    """Each output's id, tool, length and steps."""
    for chunk in chunks(sorted(ids)):
        for page in read_pages(Output.objects.filter(pk__in=among(chunk)), "tool", "text", "parts"):
            for pk, tool, text, parts in page:
                yield pk, tool, len(text), list_steps(*Transcript.load(text, parts))


def compute(data: ReportData, records: StepRecords) -> list[ToolSteps]:
    return [
        _count_tool(data, f"steps-{place}", question, tool, tally)
        for place, ((question, tool), tally) in enumerate(sorted(records.items()))
    ]


def _count_tool(data: ReportData, fact: str, question: str, tool: str, tally: ToolTally) -> ToolSteps:
    by_function, by_number = defaultdict(list), defaultdict(list)
    for each in tally.tagged:
        by_function[each.step.function, each.step.role].append(each)
        by_number[each.step.number].append(each)
    names: list[str] = []
    opened: list[tuple[int, int]] = []

    def errors(name: str, steps: int, tagged: list[_TaggedStep]) -> StepErrors:
        items, states = {each.item for each in tagged}, Counter(each.state for each in tagged)
        opened.extend((len(names), item) for item in sorted(items))
        names.append(name)
        return StepErrors(
            steps=steps,
            tagged=len(tagged),
            confirmed=states["confirmed"],
            unconfirmed=states["waiting"],
            dismissed=states["dismissed"],
            outputs=len(items),
            rows=query(**{fact: name}),
            by_tag=dict(Counter(tag for each in tagged for tag in sorted(each.tags)).most_common()),
        )

    functions = [
        FunctionErrors(
            function=function,
            role=role,
            **dict(errors(f"{function}()" if function else role, steps, by_function[function, role])),
        )
        for (function, role), steps in tally.functions.items()
    ]
    numbers = [
        NumberErrors(step=number, **dict(errors(f"step {number}", _reaching(tally, number), tagged)))
        for number, tagged in sorted(by_number.items())
    ]
    codes, items = (integers([pair[side] for pair in opened]) for side in (0, 1))
    data.row_index.add(fact, f"Outputs of {tool} with a tag on", codes, names, items)
    return ToolSteps(
        question=question,
        tool=tool,
        reviewed=tally.reviewed,
        unplaced=tally.unplaced,
        functions=sorted(functions, key=lambda each: (-each.tagged, -each.steps, each.title)),
        numbers=numbers,
    )


def _reaching(tally: ToolTally, number: int) -> int:
    return sum(outputs for length, outputs in tally.lengths.items() if length >= number)


def lines(report: Report) -> Iterator[str]:
    for each in report.steps:
        yield ""
        yield f"Where {each.tool}'s errors fall ({each.question}), in {count(each.reviewed, 'reviewed output')}"
        named = [(one.title, "call" if one.function else "step", one) for one in each.functions if one.tagged]
        numbered = [(f"Step {one.step}", "output", one) for one in each.numbers]
        rows: list[tuple[str, str, StepErrors]] = [*named, *numbered]
        for name, unit, one in rows:
            checks = f"{one.confirmed:,} confirmed, {one.unconfirmed:,} unconfirmed, {one.dismissed:,} dismissed"
            yield f"  {name}: tagged in {one.tagged:,} of {count(one.steps, unit)} ({checks})"
        if not rows:
            yield "  No step has a tag."
        if each.unplaced:
            yield f"  With a tag that is on no step: {count(each.unplaced, 'output')}"


def sheets(report: Report) -> Iterator[Sheet]:
    counts = ("steps", "tagged", "confirmed", "unconfirmed", "dismissed", "outputs")

    def row(each: ToolSteps, one: StepErrors, *place: object) -> list[object]:
        tags = [f"{tag}: {number}" for tag, number in one.by_tag.items()]
        return [each.question, each.tool, *place, *(getattr(one, name) for name in counts), tags]

    functions = [row(each, one, one.function, one.role) for each in report.steps for one in each.functions]
    yield Sheet("Errors by function", ("question", "tool", "function", "role", *counts, "tags"), functions)
    numbers = [row(each, one, one.step) for each in report.steps for one in each.numbers]
    yield Sheet("Errors by step", ("question", "tool", "step", *counts, "tags"), numbers)


STEPS = Section(template="report/steps.html", fold="outputs", lines=lines, sheets=sheets)
