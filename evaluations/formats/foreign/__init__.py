"""Other tools' files, recognised from their content and turned into a study's questions and tables."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.archives import ZIP_START, open_zip
from evaluations.formats.foreign import inspect_ai, label_studio, lm_eval, promptfoo, traces
from evaluations.formats.foreign.attempts import Log
from evaluations.formats.foreign.comparison import Version, compare
from evaluations.formats.foreign.conversion import Allowance, Ask, Conversion, LookUp, SourceRow, load_json, storable
from evaluations.formats.json_stream import read_json
from evaluations.formats.text import TextFile, json_lines

__all__ = ["Ask", "Conversion", "SourceRow", "Version", "convert", "recognise"]

INSPECT, PROMPTFOO, LM_EVAL = "Inspect AI", "promptfoo", "lm-evaluation-harness"

# Only a file with one of these keys near its start is parsed, so that a large table is not read twice.
_HINT = re.compile(rb'"(eval|results|doc_id|annotations|completions|predictions)"\s*:')
_JSON_START = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s]*[\[{]")


class _File(NamedTuple):
    """A recognised file. `content` is JSON as `read_json` gives it, the `TextFile` of JSON Lines, or else None."""

    source: str
    path: Path
    content: Any


def recognise(path: Path) -> str | None:
    """The name of the tool that wrote a file, or None. Raises `Invalid` only for a broken `.eval`."""
    try:
        file = _open(path)
    except Invalid:
        if path.suffix.lower() == ".eval":
            raise
        return None
    return file.source if file else None


def convert(
    paths: Sequence[Path],
    columns: Mapping[str, str] | None = None,
    known: LookUp | None = None,
    documents: Sequence[Path] = (),
    version: Version | None = None,
    are_versions: bool = False,
) -> Conversion:
    """Read one or several files of one tool as one study. Messages and lm-eval's tasks use the files' names.

    `columns` answers the conversion's `asks`. `known` looks up what the study holds already, and `documents` are the
    files that came along, which a task may name in place of its text. `version` names the logs' one tool.
    With `are_versions`, each file is a version of its own, even if its settings are another's.
    """
    files: list[_File] = []
    for path in paths:
        if not (file := _open(path)):
            tools = f"{INSPECT}, {PROMPTFOO}, {LM_EVAL}, {traces.OTLP}, {traces.LANGFUSE} or {label_studio.SOURCE}"
            raise Invalid(Problem(f"this is not a file of {tools}", path.name))
        if files and file.source != files[0].source:
            cause = f"this is from {file.source} and {files[0].path.name} is from {files[0].source}; import them apart"
            raise Invalid(Problem(cause, path.name))
        files.append(file)
    source, allowance = files[0].source, Allowance()
    if source == label_studio.SOURCE:
        exports = [(file.path.name, file.content) for file in files]
        return label_studio.read_exports(exports, allowance, columns or {}, known, documents)
    if source in (traces.OTLP, traces.LANGFUSE):
        return compare(source, [traces.read_traces(source, paths, allowance)], columns, known, version, are_versions)
    logs = _lm_eval_logs(files, allowance) if source == LM_EVAL else [_log(file, allowance) for file in files]
    return compare(source, logs, columns, known, version, are_versions)


def _open(path: Path) -> _File | None:
    name = path.name
    limits.check_size(path, name, limits.FILE_BYTES)
    with path.open("rb") as stream:
        start = stream.read(limits.MEGABYTE)
    if start.startswith(ZIP_START) or path.suffix.lower() == ".eval":
        with open_zip(path, name) as archive:
            is_log = any(entry in inspect_ai.HEADERS for entry in archive.namelist())
        return _File(INSPECT, path, None) if is_log else None
    start = start.replace(b"\0", b"")  # Enough to see ASCII in UTF-16.
    if source := traces.recognise(path, start):
        return _File(source, path, None)
    if not (_JSON_START.match(start) and _HINT.search(start)):
        return None
    text = TextFile.check(path, name)
    if b'"doc_id"' in start and _starts_with_a_sample(text):
        return _File(LM_EVAL, path, text)
    value = storable(read_json(text.open, name), name)
    tests = {
        INSPECT: inspect_ai.is_log,
        PROMPTFOO: promptfoo.is_results,
        LM_EVAL: lm_eval.is_results,
        label_studio.SOURCE: label_studio.is_export,
    }
    return next((_File(source, path, value) for source, fits in tests.items() if fits(value)), None)


def _starts_with_a_sample(text: TextFile) -> bool:
    try:
        return lm_eval.is_sample(load_json(next(json_lines(text))[1], text.name))
    except Invalid:
        return False


def _log(file: _File, allowance: Allowance) -> Log:
    if file.source == PROMPTFOO:
        return promptfoo.read_results(file.content, file.path.name, allowance)
    if file.content is None:
        return inspect_ai.read_eval(file.path, file.path.name, allowance)
    return inspect_ai.read_log(file.content, file.path.name, allowance)


def _lm_eval_logs(files: Sequence[_File], allowance: Allowance) -> list[Log]:
    """Pair each samples file with its results file, whether that was given or lies beside it."""
    given = {file.path.name: file for file in files if not isinstance(file.content, TextFile)}
    logs = []
    for file in files:
        if isinstance(file.content, TextFile):
            beside = file.path.parent / lm_eval.results_name(file.path)
            results = _open(beside) if beside.is_file() else given.get(beside.name)
            logs.append(lm_eval.read_samples(file.content, results and results.content, allowance))
    if not logs:
        cause = "a results file holds only totals; add its samples_….jsonl files, which --log_samples writes"
        raise Invalid(Problem(cause, files[0].path.name))
    return logs
