"""Evaluation logs as a blind comparison for one reviewer, with the scorers' verdicts as predictions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

from evaluations.conversations.blocks import THINKING
from evaluations.conversations.parts import Transcript
from evaluations.errors import Invalid
from evaluations.formats.foreign.attempts import Attempt, Log, Outputs
from evaluations.formats.foreign.case_matching import match_cases
from evaluations.formats.foreign.cases import read_cases
from evaluations.formats.foreign.conversion import (
    MARK,
    Conversion,
    Known,
    LookUp,
    SourceRow,
    count_notes,
    filled_cells,
    left_out_notes,
)
from evaluations.formats.foreign.identity import Tool, find_unmarked_run, name_tools, name_version
from evaluations.formats.foreign.scores import Meanings, Rationales, is_given, settle_meanings
from evaluations.formats.message_cells import conversation_text
from evaluations.formats.spool import Spool, SpooledList

QUESTION = "correct"


class Version(NamedTuple):
    """The name that was given for the logs' tool, and the prompts of the study's cases, by key."""

    name: str
    prompts: Mapping[str, Transcript]


def compare(
    source: str,
    logs: Sequence[Log],
    answers: Mapping[str, str] | None = None,
    look_up: LookUp | None = None,
    version: Version | None = None,
    are_versions: bool = False,
) -> Conversion:
    """Make a study of some logs. `answers` say what scores mean, and `look_up` what the study holds already."""
    attempts = [attempt for log in logs for attempt in log.attempts]
    left_out = sum((log.left_out or Counter() for log in logs), Counter[str]())
    if not attempts:
        raise Invalid(" ".join(["These logs hold nothing to review.", *left_out_notes(left_out)]))
    matched = Counter[str]()
    if version and version.prompts:
        attempts = match_cases(attempts, version.prompts, matched)
    known = look_up({attempt.case for attempt in attempts}) if look_up else Known()
    tools = [name_version(attempts, version.name, known)] * len(attempts) if version else name_tools(attempts, known)
    tools = _name_after_files(attempts, tools, known) if are_versions else tools
    outputs = _number_runs(attempts, [tool.name for tool in tools], known, left_out)
    new = {key: attempt for key, attempt in outputs.items() if not known.output(*key)}
    cases = read_cases(list(new.values()), known, left_out)
    meanings = settle_meanings(outputs.values(), answers or {}, known)
    predictions = list(_predictions(outputs, meanings, known, left_out))

    facts = {tool.name: tool.facts(attempt.setup) for tool, attempt in zip(tools, attempts, strict=True)}
    answered = {(case, tool) for case, tool, _ in outputs} | known.outputs.keys()
    coverage, tool_count = Counter(case for case, _ in answered), len({tool for _, tool in answered})
    tally = Counter(
        {
            "Cases that not every tool answered": sum(count < tool_count for count in coverage.values()),
            "Outputs that failed or were empty, kept as errors": sum(bool(each.error) for each in new.values()),
            "Outputs that the study has already": len(outputs) - len(new),
            **matched,
        }
    )
    if version:
        further = sum(bool(known.outputs_of(case, tool)) for case, tool, _ in new)
        tally[f'Outputs that became further runs of "{version.name}", which the study has already'] = further
    partly = ["partly"] if any(row.cells.get("label") == "partly" for row in predictions) else []
    choice = {"key": QUESTION, "prompt": "Is the answer correct?", "type": "choice", "about": "output"}
    questions: list[dict[str, Any]] = [{**choice, "labels": ["yes", *partly, "no"], "pass": ["yes"], "primary": True}]
    if max(coverage.values(), default=0) > 1:
        questions.append({"key": "best", "prompt": "Which answer is best?", "type": "preference"})
    rows = SpooledList((_output_row(key, attempt, meanings) for key, attempt in new.items()), Spool())
    tables: dict[str, Any] = {"cases": cases, "outputs": rows, "predictions": predictions}
    told = dict.fromkeys(note for log in logs for note in log.notes)
    asked = {ask.name: {"means": ask.chosen} for ask in meanings.asks}
    return Conversion(
        source=source,
        questions=questions,
        tables={table: rows for table, rows in tables.items() if rows or table == "cases"},
        reviewers=1,
        notes=[*told, *count_notes(tally), *meanings.notes, *left_out_notes(left_out)],
        tools=facts,
        models={row.cells["model"]: asked.get(row.cells["model"], {}) for row in predictions},
        asks=meanings.asks,
        hints=meanings.hints,
    )


def _name_after_files(attempts: Sequence[Attempt], tools: list[Tool], known: Known) -> list[Tool]:
    """Where files each hold one run of the same model on the same cases, make each a tool with its file's name."""
    by_file, names = defaultdict(list), defaultdict(set)
    for attempt, tool in zip(attempts, tools, strict=True):
        by_file[attempt.file].append(attempt)
        names[attempt.file].add(tool.name)
    are_alike = len(by_file) > len({tool.model for tool in tools}) and all(len(each) == 1 for each in names.values())
    if not (are_alike and set.intersection(*({each.case for each in own} for own in by_file.values()))):
        return tools
    named = {file: name_version(own, PurePath(file).stem, known) for file, own in by_file.items()}
    return [named[attempt.file] for attempt in attempts]


def _number_runs(attempts: Sequence[Attempt], tools: Sequence[str], known: Known, left_out: Counter[str]) -> Outputs:
    """Number a tool's runs on from one evaluation to the next, and from those that the study has."""
    merged: dict[tuple[str, str, str, int], Attempt] = {}
    for attempt, tool in zip(attempts, tools, strict=True):
        key = (attempt.case, tool, attempt.evaluation, attempt.run)
        earlier = merged.get(key)
        if earlier and (earlier.text, earlier.error) == (attempt.text, attempt.error):
            attempt = replace(attempt, verdicts=earlier.verdicts | attempt.verdicts)
        elif earlier:
            left_out["outputs of samples that were tried again"] += 1
            attempt = earlier if attempt.error and not earlier.error else attempt
        merged[key] = attempt
    outputs: Outputs = {}
    matched: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    last: dict[tuple[str, str], int] = {}
    for (case, tool, *_), attempt in merged.items():
        held = known.outputs_of(case, tool)
        run = next((each.run for each in held if each.mark == attempt.mark), "")
        run = run or find_unmarked_run(attempt, tool, known, matched[case, tool])
        if run.isdecimal():
            matched[case, tool].add(run)
            outputs[case, tool, int(run)] = attempt
            continue
        highest = last.get((case, tool), max((int(each.run) for each in held if each.run.isdecimal()), default=0))
        last[case, tool] = max(attempt.run, highest + 1)
        outputs[case, tool, last[case, tool]] = attempt
    return outputs


def _output_row(key: tuple[str, str, int], attempt: Attempt, meanings: Meanings) -> SourceRow:
    cells: dict[str, Any] = dict(zip(("case", "tool", "run"), key, strict=True))
    cells |= {"error": attempt.error, "seconds": attempt.seconds, "cost": attempt.cost, MARK: attempt.mark}
    told = [{"role": "system", "content": text} for text in attempt.instructions if text.strip()]
    if attempt.messages:
        cells["messages"] = [*told, *attempt.messages]
    elif (told or THINKING.match(attempt.text)) and not attempt.error:
        cells["messages"] = [*told, {"role": "assistant", "content": attempt.text}]
        cells["text"] = conversation_text(cells["messages"])
    elif not attempt.error:
        cells["text"] = attempt.text
    for scorer, verdict in attempt.verdicts.items():
        if not meanings.of[scorer] and is_given(verdict.value):
            cells[f"score_{scorer}"] = (
                verdict.value if isinstance(verdict.value, str | float | int) else repr(verdict.value)
            )
    return SourceRow(attempt.file, attempt.row, filled_cells(cells))


def _predictions(outputs: Outputs, meanings: Meanings, known: Known, left_out: Counter[str]) -> Iterator[SourceRow]:
    rationales = Rationales(outputs.values())
    for (case, tool, run), attempt in outputs.items():
        held = known.output(case, tool, run)
        for scorer, verdict in attempt.verdicts.items():
            if not meanings.of[scorer] or (held and (held.failed or (not held.mark and scorer in held.scorers))):
                continue
            if attempt.error:
                left_out["scores of runs that failed or were empty"] += 1
                continue
            label = meanings.label(scorer, verdict.value)
            cells = {"case": case, "question": QUESTION, "tool": tool, "run": run, "model": scorer}
            cells |= {"label": label} if label else {"error": "The scorer gave no verdict."}
            cells["rationale"] = rationales.read(attempt, verdict)
            yield SourceRow(attempt.file, attempt.row, filled_cells(cells))
