"""Inspect AI logs: a `.eval` zip, or one JSON file."""

import hashlib
import json
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from typing import IO, Any

from pydantic import Field, InstanceOf

from evaluations.errors import Invalid, Problem
from evaluations.formats.archives import ZipFile, open_zip
from evaluations.formats.foreign.attempts import Attempt, Log, Part, Setup, Verdict
from evaluations.formats.foreign.conversion import Allowance, Shape, entries, read_shape, storable
from evaluations.formats.json_stream import LongList, read_json

HEADERS = ("header.json", "_journal/start.json")
"""An unfinished run has only the second."""

_SETTINGS = ("temperature", "top_p", "top_k", "max_tokens", "seed", "reasoning_effort", "reasoning_tokens")
_TRANSPORT = ("max_connections", "max_retries", "timeout", "attempt_timeout", "cache", "batch", "extra_headers")
_CHOICE_NAMES = [*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2))]


class _Content(Shape):
    type: str = "text"
    text: str = ""


class _Message(Shape):
    role: str = "user"
    content: str | list[_Content] = ""


class _Choice(Shape):
    message: _Message


class _Output(Shape):
    model: str = ""
    choices: list[_Choice] = []
    completion: str = ""
    error: Any = None


class _Score(Shape):
    value: Any = None
    explanation: str | None = None


class _Sample(Shape):
    id: str = Field(min_length=1)
    epoch: int = 1
    input: str | list[_Message]
    choices: list[str] | None = None
    target: str | list[str] = ""
    output: _Output = _Output()
    scores: dict[str, _Score] | None = None
    score: _Score | None = None
    error: Any = None
    total_time: float | None = None
    attachments: dict[str, str] = {}

    def resolved(self, text: str) -> str:
        return self.attachments.get(text.removeprefix("attachment://"), text) if "://" in text else text


class _Eval(Shape):
    task: str
    model: str = Field(min_length=1)
    task_id: str = ""
    task_args: dict[str, Any] = {}
    model_args: dict[str, Any] = {}
    model_generate_config: dict[str, Any] = {}


class _Step(Shape):
    solver: str
    params: dict[str, Any] = {}


class _Plan(Shape):
    steps: list[_Step] = []
    config: dict[str, Any] = {}


class _Header(Shape):
    status: str = "started"
    eval: _Eval
    plan: _Plan = _Plan()


class _JsonLog(_Header):
    samples: InstanceOf[LongList] | list[Any] | None = Field(None, union_mode="left_to_right")


def is_log(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("eval"), dict) and {"task", "model"} <= set(value["eval"])


def read_log(value: Any, name: str, allowance: Allowance) -> Log:
    log = read_shape(_JsonLog, value, name)
    return _log(name, log, entries(log.samples or [], name, _Sample.model_fields), allowance)


def read_eval(path: Path, name: str, allowance: Allowance) -> Log:
    with open_zip(path, name) as archive:
        # A sample that was run again is appended under the same name, and reading by name gives the last.
        names = dict.fromkeys(archive.namelist())
        header = _entry(archive, next(entry for entry in HEADERS if entry in names), name, _Header)
        files = (entry for entry in names if entry.startswith("samples/") and entry.endswith(".json"))
        samples = enumerate((_entry(archive, entry, name, _Sample) for entry in files), 1)
        return _log(name, read_shape(_Header, header, name), samples, allowance)


def _entry(archive: ZipFile, entry: str, name: str, shape: type[Shape]) -> Any:
    """The members of one of the zip's files that this shape names."""

    def open_entry() -> IO[str]:
        return TextIOWrapper(archive.open(entry), "utf-8", "replace", newline="")

    return storable(read_json(open_entry, f"{name} ({entry})", shape.model_fields), f"{name} ({entry})")


def _log(name: str, header: _Header, samples: Iterator[tuple[int, Any]], allowance: Allowance) -> Log:
    attempts, media = [], 0
    variant, settings = _configuration(header)
    for row, value in samples:
        sample = read_shape(_Sample, value, name, row)
        media += _has_media(sample)
        answer = sample.output.choices[0].message if sample.output.choices else None
        attempts.append(
            Attempt(
                file=name,
                row=row,
                task=header.eval.task,
                sample=sample.id,
                parts=tuple(_parts(sample)),
                setup=Setup(header.eval.model, variant, sample.output.model, settings),
                evaluation=header.eval.task_id or name,
                text=sample.resolved(sample.output.completion) or (_text(answer, sample) if answer else ""),
                verdicts=dict(_verdicts(sample)),
                failed=bool(sample.error or sample.output.error),
                run=sample.epoch,
                reference=(sample.target if isinstance(sample.target, str) else " or ".join(sample.target)).strip(),
                seconds=sample.total_time,
            )
        )
        allowance.keep(attempts[-1], name)
    if not attempts:
        raise Invalid(Problem(f"this Inspect log holds no samples (its status is {header.status!r})", name))
    notes = [] if header.status == "success" else [f"{name}: the run did not finish (its status is {header.status!r})."]
    if media:
        notes.append(f"{name}: samples whose input has an image or other media, which reviewers will not see: {media}.")
    return Log(sorted(attempts, key=lambda attempt: attempt.run), notes)


def _configuration(header: _Header) -> tuple[str, dict[str, Any]]:
    """A digest of all that shapes an answer, and the few settings that are safe to store."""
    config = header.eval.model_generate_config | header.plan.config
    steps = [(step.solver, step.params) for step in header.plan.steps]
    shaping = {key: value for key, value in config.items() if key not in _TRANSPORT}
    everything = json.dumps(
        [steps, shaping, header.eval.task_args, header.eval.model_args], sort_keys=True, default=list
    )
    settings = {key: config[key] for key in _SETTINGS if config.get(key) is not None}
    return hashlib.sha256(everything.encode()).hexdigest(), {"solvers": [solver for solver, _ in steps], **settings}


def _parts(sample: _Sample) -> Iterator[Part]:
    """A case's parts, from the dataset's input. The messages sent would also hold the solver's templates."""
    messages = [_Message(content=sample.input)] if isinstance(sample.input, str) else sample.input
    turns = [message for message in messages if message.role != "system"]
    for message in turns[:-1]:
        yield Part(message.role.capitalize(), _text(message, sample), optional=True)
    if turns:
        options = [f"{letter}) {choice}" for letter, choice in zip(_CHOICE_NAMES, sample.choices or [], strict=False)]
        yield Part("", "\n\n".join(filter(None, [_text(turns[-1], sample), "\n".join(options)])))


def _text(message: _Message, sample: _Sample) -> str:
    """A message's text. Reasoning is left out: only some models show it, so it would give them away."""
    if isinstance(message.content, str):
        return sample.resolved(message.content)
    shown = (part for part in message.content if part.type not in ("reasoning", "tool_use", "data"))
    return "\n".join(sample.resolved(part.text) if part.type == "text" else f"[{part.type}]" for part in shown)


def _has_media(sample: _Sample) -> bool:
    lists = [] if isinstance(sample.input, str) else [message.content for message in sample.input]
    return any(part.type != "text" for parts in lists if not isinstance(parts, str) for part in parts)


def _verdicts(sample: _Sample) -> Iterator[tuple[str, Verdict]]:
    for scorer, score in (sample.scores or ({"score": sample.score} if sample.score else {})).items():
        reason = sample.resolved(score.explanation or "")
        if isinstance(score.value, dict):
            yield from ((f"{scorer}/{key}", Verdict(value, reason)) for key, value in score.value.items())
        else:
            yield scorer, Verdict(score.value, reason)
