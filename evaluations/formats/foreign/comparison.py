"""Evaluation logs as a blind comparison for one reviewer, with the scorers' verdicts as predictions."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.foreign.attempts import Attempt, Log
from evaluations.formats.foreign.conversion import Conversion, SourceRow, count_notes, filled_cells

QUESTION = "correct"

_LABELS = dict.fromkeys(["c", "yes", "true", "pass", "correct"], "yes")
_LABELS |= dict.fromkeys(["i", "n", "no", "false", "fail", "incorrect"], "no")
_LABELS |= dict.fromkeys(["p", "partial"], "partly")
_KEYS = r"\bsk-[\w*-]{8,}|\bBearer\s+\S{8,}"

Output = tuple[str, str, int]
"""A case, a tool and a run."""


def compare(source: str, logs: Sequence[Log]) -> Conversion:
    attempts = [attempt for log in logs for attempt in log.attempts]
    tally: Counter[str] = Counter()
    cases = _cases(attempts)
    outputs = _outputs(attempts)
    predictions = _predictions(outputs, tally)
    tools = {tool: attempt.setup for (_, tool, _), attempt in outputs.items()}
    coverage = Counter(case for case, _ in {(case, tool) for case, tool, _ in outputs})
    tally["Cases that not every tool answered"] = sum(count < len(tools) for count in coverage.values())
    tally["Outputs that failed or were empty, kept as errors"] = sum(bool(_error(each)) for each in outputs.values())

    partly = ["partly"] if any(row.cells.get("label") == "partly" for row in predictions) else []
    choice = {"key": QUESTION, "prompt": "Is the answer correct?", "type": "choice", "about": "output"}
    questions: list[dict[str, Any]] = [{**choice, "labels": ["yes", *partly, "no"], "pass": ["yes"], "primary": True}]
    if max(coverage.values()) > 1:
        questions.append({"key": "best", "prompt": "Which answer is best?", "type": "preference"})
    tables = {"cases": cases, "outputs": [_output_row(*pair) for pair in outputs.items()], "predictions": predictions}
    return Conversion(
        source=source,
        questions=questions,
        tables={table: rows for table, rows in tables.items() if rows},
        reviewers=1,
        notes=[*dict.fromkeys(note for log in logs for note in log.notes), *count_notes(tally)],
        tools={
            tool: filled_cells({"version": it.version, "settings": it.settings or None}) for tool, it in tools.items()
        },
        models={row.cells["model"]: {} for row in predictions},
    )


def _cases(attempts: Sequence[Attempt]) -> list[SourceRow]:
    groups = defaultdict(list)
    for attempt in attempts:
        groups[attempt.case].append(attempt)
    rows, problems = [], []
    for case, group in groups.items():
        first = group[0]
        if problem := _mismatch(group):
            problems.append(problem)
            continue
        parts = [part for part in first.parts if all(part in other.parts for other in group)]
        named = (f"{part.name}: {part.text}" if part.name and len(parts) > 1 else part.text for part in parts)
        cells = filled_cells({"case": case, "prompt": "\n\n".join(named), "reference": first.reference})
        if not any(part.text.strip() for part in parts if not part.optional):
            problems.append(Problem(f"{case} has no input that every tool shared", first.file, first.row))
        rows.append(SourceRow(first.file, first.row, cells))
    if problems:
        raise Invalid(problems[: limits.PROBLEMS])
    # Repeats of one input are not independent.
    families: dict[str, str] = {}
    for row in rows:
        row.cells["family"] = families.setdefault(row.cells["prompt"], row.cells["case"])
    return rows


def _mismatch(group: Sequence[Attempt]) -> Problem | None:
    first = group[0]
    expected = {part.name: part.text for part in first.parts if not part.optional}
    for other in group[1:]:
        if any(expected.get(part.name, part.text) != part.text for part in other.parts if not part.optional):
            cause = f"{first.case} has another input here than in {first.file}, so the outputs cannot be compared"
            return Problem(f"{cause}; run each tool on the same samples, unshuffled", other.file, other.row)
    return None


def _outputs(attempts: Sequence[Attempt]) -> dict[Output, Attempt]:
    """Name the tools, and number a tool's runs on from one evaluation to the next."""
    variants: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for attempt in attempts:
        known = variants[attempt.task, attempt.setup.model]
        known.setdefault(attempt.setup.variant, len(known) + 1)
    runs: defaultdict[tuple[str, str], dict[tuple[str, int], int]] = defaultdict(dict)
    outputs: dict[Output, Attempt] = {}
    for attempt in attempts:
        known = variants[attempt.task, attempt.setup.model]
        tool = f"{attempt.setup.model} #{known[attempt.setup.variant]}" if len(known) > 1 else attempt.setup.model
        taken = runs[attempt.case, tool]
        run = taken.setdefault((attempt.evaluation, attempt.run), max(attempt.run, max(taken.values(), default=0) + 1))
        earlier = outputs.get((attempt.case, tool, run))
        if earlier and earlier.text == attempt.text:
            attempt = replace(attempt, verdicts=earlier.verdicts | attempt.verdicts)
        elif earlier and _error(attempt) and not _error(earlier):
            continue
        outputs[attempt.case, tool, run] = attempt
    return outputs


def _error(attempt: Attempt) -> str:
    """Say why a run gave no output, in fixed words: a provider's message names the provider and can quote a key."""
    if attempt.failed:
        return "The run failed."
    return "" if attempt.text.strip() else "The run gave no text."


def _output_row(output: Output, attempt: Attempt) -> SourceRow:
    case, tool, run = output
    result = {"error": _error(attempt)} if _error(attempt) else {"text": attempt.text}
    cells = {"case": case, "tool": tool, "run": run, **result, "seconds": attempt.seconds, "cost": attempt.cost}
    return SourceRow(attempt.file, attempt.row, filled_cells(cells))


def _predictions(outputs: dict[Output, Attempt], tally: Counter[str]) -> list[SourceRow]:
    verdicts = [
        (output, attempt, scorer, verdict)
        for output, attempt in outputs.items()
        if not _error(attempt)
        for scorer, verdict in attempt.verdicts.items()
    ]
    # On a scale from 1 to 5, or in a count of errors, 1 does not mean yes.
    unscaled = {scorer for *_, scorer, (value, _) in verdicts if isinstance(value, int | float) and not 0 <= value <= 1}
    hidden = _hidden_words(list(outputs.values()))
    rows = []
    for (case, tool, run), attempt, scorer, (value, reason) in verdicts:
        if scorer in unscaled:
            tally[f"Scores of {scorer} left out, since they do not run from 0 to 1"] += 1
            continue
        label = _label(value)
        if label == "partly" and isinstance(value, float):
            tally[f"Scores of {scorer} between 0 and 1, read as “partly”"] += 1
        cells = {"case": case, "question": QUESTION, "tool": tool, "run": run, "model": scorer}
        cells |= {"label": label} if label else {"error": "The scorer gave no verdict."}
        rationale = "" if reason.strip() == attempt.text.strip() else hidden.sub("[hidden]", reason)
        rows.append(SourceRow(attempt.file, attempt.row, filled_cells({**cells, "rationale": rationale})))
    return rows


def _label(value: Any) -> str | None:
    """Turn a scorer's value into a label. A word that is not known stays as it is, and is scored as off-vocabulary."""
    if isinstance(value, str):
        return _LABELS.get(value.strip().casefold(), value.strip())
    if isinstance(value, int | float):
        return "yes" if value == 1 else "no" if value == 0 else "partly"
    return None


def _hidden_words(attempts: Sequence[Attempt]) -> re.Pattern[str]:
    """Model names and keys, which a scorer's reason may repeat and a reviewer may later read."""
    names = {name for attempt in attempts for name in (attempt.setup.model, attempt.setup.version)}
    names |= {re.split("[/:]", name, maxsplit=1)[-1] for name in names}
    words = [rf"(?<!\w){re.escape(name)}(?!\w)" for name in sorted(names, key=len, reverse=True) if len(name) > 1]
    return re.compile("|".join([_KEYS, *words]), re.IGNORECASE)
