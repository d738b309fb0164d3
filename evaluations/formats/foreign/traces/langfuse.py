"""Langfuse's exports: its tables of traces or observations, one trace's download, and the replies of its API."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from evaluations.conversations.blocks import as_text, member
from evaluations.conversations.turns import ASSISTANT, USER
from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.formats.foreign.conversion import storable
from evaluations.formats.foreign.traces.spans import WHOLE_TRACE, Kind, Span, Traces, parsed, read_said
from evaluations.formats.json_stream import LongList

_KINDS = {"GENERATION": Kind.MODEL, "TOOL": Kind.FUNCTION, "RETRIEVER": Kind.RETRIEVAL}
_OF_A_TRACE = frozenset(["userid", "sessionid", "bookmarked", "public", "release", "htmlpath", "projectid", "tags"])
_OF_AN_OBSERVATION = frozenset(["parentobservationid", "modelparameters", "statusmessage", "level", "tracename"])
# A table has a column for each score, whose cells are lists. These are the other lists.
_NOT_SCORES = frozenset(["input", "output", "metadata", "tags", "tracetags", "comments", "scores", "observations"])
_NOT_SCORES |= {"toolcalls", "toolcallnames", "tooldefinitions"}
_HOLDERS = ("trace", "data", "observations")


def _plain(names: Iterable[str]) -> list[str]:
    """The site writes `traceId`, and its exports to storage `trace_id`."""
    return [name.casefold().replace("_", "") for name in names]


def has_columns(names: Collection[str]) -> bool:
    return _is_trace(plain := set(_plain(names))) or _is_observation(plain)


def _is_trace(names: Collection[str]) -> bool:
    return {"id", "timestamp", "name"} <= {*names} and len(_OF_A_TRACE.intersection(names)) >= 4


def _is_observation(names: Collection[str]) -> bool:
    return {"id", "traceid", "type", "starttime"} <= {*names} and not _OF_AN_OBSERVATION.isdisjoint(names)


def is_export(value: Any) -> bool:
    if isinstance(value, list | LongList):
        return is_export(next(iter(value), None))
    return isinstance(value, dict) and (has_columns(value) or any(is_export(value.get(key)) for key in _HOLDERS))


def read_export(value: Any, name: str, row: int, into: Traces) -> None:
    """Read a record, or a list or wrapper of them. An entry of a file's list is a row."""
    if isinstance(value, list | LongList):
        for number, entry in enumerate(value, 1):
            read_export(entry, name, row or number, into)
    elif isinstance(value, dict):
        _read_record(value, name, row, into)
    elif not isinstance(value, str):
        raise Invalid(Problem("this is neither a trace nor an observation of Langfuse", name, row))


def _read_record(value: dict[str, Any], name: str, row: int, into: Traces) -> None:
    own = storable({key: each for key, each in value.items() if key not in _HOLDERS}, name, row)
    record = dict(zip(_plain(own), own.values(), strict=True))
    trace = _text(record, "traceid") or _text(record, "id")
    held = [value[key] for key in _HOLDERS if isinstance(value.get(key), dict | list | LongList)]
    if "id" in record and (is_observation := "traceid" in record) | ("timestamp" in record):
        try:
            into.add(
                _read_span(record, Span(name, row or 1, trace, _text(record, "id") if is_observation else WHOLE_TRACE))
            )
        except Invalid as error:
            raise Invalid(Problem(str(error), name, row)) from None
        _read_score_columns(own, trace, bool(_text(record, "parentobservationid")), into)
    elif not held:
        raise Invalid(Problem("this is neither a trace nor an observation of Langfuse", name, row))
    for each in held:
        read_export(each, name, row, into)
    for score in scores if isinstance(scores := parsed(record.get("scores")), list) else ():
        if member(score, "source") == "ANNOTATION":
            into.left_out["Scores that people gave in Langfuse, where they were not blind"] += 1
        elif member(score, "name") is None or member(score, "observationId"):
            into.left_out["Scores of single steps, or with no value in the export"] += 1
        else:
            given = score.get("stringValue") if score.get("dataType") == "CATEGORICAL" else score.get("value")
            into.scores[as_text(score.get("traceId")) or trace][as_text(score["name"])] = given


def _text(record: Mapping[str, Any], *names: str) -> str:
    return next(filter(None, (as_text(parsed(record.get(name))) for name in names)), "")


def _seconds(record: Mapping[str, Any], *names: str) -> float:
    moment = cells.moment(_text(record, *names))
    return moment.timestamp() if moment else 0


def _read_span(record: Mapping[str, Any], span: Span) -> Span:
    span.kind, span.name = _KINDS.get(_text(record, "type").upper(), Kind.OTHER), _text(record, "name")
    span.parent = "" if span.id == WHOLE_TRACE else _text(record, "parentobservationid") or WHOLE_TRACE
    span.start = _seconds(record, "starttime", "timestamp")
    span.end = _seconds(record, "endtime") or span.start
    span.error = _text(record, "statusmessage") if _text(record, "level") == "ERROR" else None
    span.labels = {
        "version": _text(record, "release", "version"),
        "agent": span.name if span.id == WHOLE_TRACE else _text(record, "tracename"),
        "environment": _text(record, "environment"),
        "prompt": _text(record, "promptname"),
        "prompt version": _text(record, "promptversion"),
        "tags": "+".join(sorted(map(as_text, tags)))
        if isinstance(tags := parsed(member(record, "tags", "tracetags")), list)
        else "",
    }
    span.model = _text(record, "model", "providedmodelname") or as_text(member(parsed(record.get("metadata")), "model"))
    if span.kind is not Kind.MODEL:
        span.input, span.output = (None if record.get(key) == "" else record.get(key) for key in ("input", "output"))
        return span
    span.asked, span.answered = read_said(record.get("input"), USER), read_said(record.get("output"), ASSISTANT)
    span.settings = settings if isinstance(settings := parsed(record.get("modelparameters")), dict) else {}
    span.cost = cells.number(_text(record, "totalcost", "calculatedtotalcost"))
    return span


def _read_score_columns(record: Mapping[str, Any], trace: str, of_a_step: bool, into: Traces) -> None:
    columns = {key: cell for key, cell in record.items() if _plain([key])[0] not in _NOT_SCORES}
    nested = parsed(record.get("scores"))
    for name, cell in (columns | (nested if isinstance(nested, dict) else {})).items():
        if isinstance(values := parsed(cell), list) and values and isinstance(values[0], str | int | float):
            if of_a_step or any(each != values[0] for each in values):
                into.left_out["Scores of single steps, or with several values for one trace"] += 1
            else:
                into.scores[trace][name] = values[0]
