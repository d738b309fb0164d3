"""Traces as OpenTelemetry's exporters and Langfuse write them, read as an evaluation log."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats.foreign.attempts import Log
from evaluations.formats.foreign.conversion import Allowance
from evaluations.formats.foreign.traces import langfuse, otlp
from evaluations.formats.foreign.traces.attempts import make_log
from evaluations.formats.foreign.traces.spans import Traces
from evaluations.formats.json_stream import read_json
from evaluations.formats.tables import read_table
from evaluations.formats.text import TextFile, json_lines, parse_json

OTLP, LANGFUSE = "OpenTelemetry", "Langfuse"


def recognise(path: Path, start: bytes) -> str | None:
    """Which of the two wrote a file, if either did. `start` is its first bytes."""
    is_json = start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith((b"{", b"["))
    if is_json and any(b'"resource%s"' % signal in start[:100] for signal in (b"Spans", b"Logs", b"Metrics")):
        return OTLP
    near = start[: None if is_json else 2_000].lower().replace(b"_", b"")
    if not any(word in near for word in (b"traceid", b"sessionid", b"bookmarked")):
        return None
    if not is_json:
        return LANGFUSE if langfuse.has_columns(read_table(path).columns) else None
    return LANGFUSE if langfuse.is_export(next(_values(path), (0, None))[1]) else None


def read_traces(source: str, paths: Sequence[Path], allowance: Allowance) -> Log:
    traces = Traces(allowance)
    for path in paths:
        for row, value in _values(path):
            if source == LANGFUSE:
                langfuse.read_export(value, path.name, row, traces)
            else:
                otlp.read_export(value, path.name, row or 1, traces)
    log = make_log(traces)
    if not log.attempts:
        cause = (
            "no trace holds its input; have the tracer record the content of messages, and export inputs and outputs"
        )
        raise Invalid(Problem(cause, paths[0].name))
    return log


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    """A table's rows or the lines of JSON Lines with their numbers, or one JSON value with 0."""
    text = TextFile.check(path, path.name)
    with text.open() as file:
        opening = file.read(1_000).lstrip()[:1]
    if opening not in "{[":
        table = read_table(path)
        yield from ((row, {table.columns[name]: cell for name, cell in cells.items()}) for row, cells in table.rows())
    elif opening == "{" and _has_lines(text):
        yield from ((row, parse_json(line, path.name, row)) for row, line in json_lines(text))
    else:
        yield 0, read_json(text.open, path.name)


def _has_lines(text: TextFile) -> bool:
    """Whether it is JSON Lines, whatever its name: a collector's file exporter writes those to `.json` files."""
    try:
        lines = json_lines(text)
        return isinstance(parse_json(next(lines)[1]), dict) and next(lines, None) is not None
    except Invalid:
        return False
