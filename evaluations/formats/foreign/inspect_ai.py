"""Inspect AI logs: a `.eval` zip, or one JSON file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any

from pydantic import Field, InstanceOf

from evaluations.conversations.blocks import member
from evaluations.errors import Invalid, Problem
from evaluations.formats.archives import ZipFile, open_zip
from evaluations.formats.foreign.attempts import Attempt, Log, Setup, Verdict
from evaluations.formats.foreign.conversion import Allowance, Shape, entries, read_shape, storable
from evaluations.formats.foreign.identity import ORDER, fingerprint, fingerprints, safe_details
from evaluations.formats.foreign.inspect_samples import SAMPLE_KEYS, Sample, read_exchange
from evaluations.formats.foreign.scores import ACCURACY
from evaluations.formats.json_stream import LongList, read_json

HEADERS = ("header.json", "_journal/start.json")
"""An unfinished run has only the second."""

_SETTINGS = ("temperature", "top_p", "top_k", "max_tokens", "seed", "reasoning_effort", "reasoning_tokens")
# Benchmarks set these to suit their own questions.
_OF_THE_TASK = ("max_tokens", "stop_seqs", "system_message", "response_schema")
# Which samples are run, how often and how many at once, and what is logged.
_OF_THE_RUN = re.compile(
    r"limit|sample_(id|shuffle)|epochs.*|.*_on_(error|fail)|notification|sandbox_.*|log_.*|score_.*|acp_server"
    r"|max_(samples|tasks|subprocesses|sandboxes|dataset_memory)"
)
_GRADING = re.compile(r"grader|judge|scorer")


class _Scorer(Shape):
    name: str = ""
    scorer: str | None = None
    # A list while it is a plan, and by name once it has results.
    metrics: Any = None

    @property
    def is_accuracy(self) -> bool:
        names = [member(each, "name") for each in self.metrics] if isinstance(self.metrics, list) else self.metrics
        return isinstance(names, list | dict) and any(each in ("accuracy", "inspect_ai/accuracy") for each in names)


class _Results(Shape):
    scores: list[_Scorer] = []


class _Eval(Shape):
    task: str
    model: str = Field(min_length=1)
    task_id: str = ""
    task_version: Any = None
    task_args: dict[str, Any] = {}
    solver_args: Any = None
    sandbox: Any = None
    config: dict[str, Any] = {}
    model_base_url: Any = None
    model_args: dict[str, Any] = {}
    model_generate_config: dict[str, Any] = {}
    model_roles: dict[str, Any] | None = None
    scorers: list[_Scorer] | None = None


class _Step(Shape):
    solver: str
    params: dict[str, Any] = {}


class _Plan(Shape):
    steps: list[_Step] = []
    finish: _Step | None = None
    config: dict[str, Any] = {}


class _Header(Shape):
    status: str = "started"
    eval: _Eval
    plan: _Plan = _Plan()
    results: _Results | None = None

    def find_accuracies(self) -> set[str]:
        """The scores that it reports as an accuracy, named as `_verdicts` names them."""
        scorers = self.results.scores if self.results else self.eval.scorers or []
        found = [each for each in scorers if each.is_accuracy]
        return {each.name if each.scorer in (None, each.name) else f"{each.scorer}/{each.name}" for each in found}


class _JsonLog(_Header):
    samples: InstanceOf[LongList] | list[Any] | None = Field(None, union_mode="left_to_right")


def is_log(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("eval"), dict) and {"task", "model"} <= set(value["eval"])


def read_log(value: Any, name: str, allowance: Allowance) -> Log:
    log = read_shape(_JsonLog, value, name)
    return _log(name, log, entries(log.samples or [], name, SAMPLE_KEYS), allowance)


def read_eval(path: Path, name: str, allowance: Allowance) -> Log:
    with open_zip(path, name) as archive:
        # A sample that was run again is appended under the same name, and reading by name gives the last.
        names = dict.fromkeys(archive.namelist())
        header = _entry(archive, next(entry for entry in HEADERS if entry in names), name, _Header.model_fields)
        files = (entry for entry in names if entry.startswith("samples/") and entry.endswith(".json"))
        samples = enumerate((_entry(archive, entry, name, SAMPLE_KEYS) for entry in files), 1)
        return _log(name, read_shape(_Header, header, name), samples, allowance)


def _entry(archive: ZipFile, entry: str, name: str, keys: Collection[str]) -> Any:
    """These members of one of the zip's files."""

    def open_entry() -> IO[str]:
        return TextIOWrapper(archive.open(entry), "utf-8", "replace", newline="")

    return storable(read_json(open_entry, f"{name} ({entry})", keys), f"{name} ({entry})")


def _log(name: str, header: _Header, samples: Iterator[tuple[int, Any]], allowance: Allowance) -> Log:
    attempts, left_out, limited, invalid = [], Counter[str](), 0, 0
    setup, accuracies = _setup(header), header.find_accuracies()
    templates = repr([step.params for step in header.plan.steps])
    system = (header.eval.model_generate_config | header.plan.config).get("system_message")
    for row, value in samples:
        sample = read_shape(Sample, value, name, row)
        if sample.invalidation is not None:
            invalid += 1
            continue
        exchange = read_exchange(sample, templates, left_out)
        limited += sample.limit is not None
        attempts.append(
            Attempt(
                file=name,
                row=row,
                task=header.eval.task,
                sample=sample.id,
                parts=exchange.parts,
                setup=replace(setup, version=sample.output.model),
                evaluation=header.eval.task_id or name,
                text=exchange.answer,
                verdicts=dict(_verdicts(sample, accuracies)),
                failed=bool(sample.error or sample.output.error),
                run=sample.epoch,
                reference=(sample.target if isinstance(sample.target, str) else " or ".join(sample.target)).strip(),
                seconds=sample.total_time,
                messages=exchange.messages,
                instructions=(*([system] if isinstance(system, str) else []), *exchange.instructions),
            )
        )
        allowance.keep(attempts[-1], name)
    if not (attempts or invalid):
        raise Invalid(Problem(f"this Inspect log holds no samples (its status is {header.status!r})", name))
    left_out["samples that were invalidated"] = invalid
    notes = [] if header.status == "success" else [f"{name}: the run did not finish (its status is {header.status!r})."]
    if limited:
        notes.append(f"{name}: samples that a limit ended early, kept as far as they got: {limited:,}.")
    return Log(sorted(attempts, key=lambda attempt: attempt.run), notes, left_out)


def _setup(header: _Header) -> Setup:
    spec, plan = header.eval, header.plan
    config = spec.model_generate_config | plan.config
    general = {key: value for key, value in config.items() if key not in _OF_THE_TASK}
    general |= {"base_url": spec.model_base_url, "model_args": spec.model_args}
    of_task: dict[str, Any] = {key: config.get(key) for key in _OF_THE_TASK}
    of_task |= {"version": spec.task_version or None, "sandbox": spec.sandbox, "solver_args": spec.solver_args}
    of_task |= {key: value for key, value in spec.config.items() if not _OF_THE_RUN.fullmatch(key)}
    for kind, given in (("argument", spec.task_args), ("role", spec.model_roles or {})):
        of_task |= {f"{kind} {key}": {key: value} for key, value in given.items() if not _GRADING.search(key)}
    solvers = [step.solver for step in plan.steps]
    for step in [*plan.steps, *filter(None, [plan.finish])]:
        of_task.setdefault(f"solver {step.solver}", []).append(step.params)
    of_task[ORDER] = solvers
    settings = {"solvers": solvers} | {key: config[key] for key in _SETTINGS if config.get(key) is not None}
    return Setup(spec.model, fingerprint(general), "", settings, fingerprints(of_task), safe_details(general))


def _verdicts(sample: Sample, accuracies: set[str]) -> Iterator[tuple[str, Verdict]]:
    for scorer, score in (sample.scores or ({"score": sample.score} if sample.score else {})).items():
        reason, given = sample.resolved(score.explanation or ""), score.value
        values = (
            {f"{scorer}/{key}": each for key, each in given.items()} if isinstance(given, dict) else {scorer: given}
        )
        for name, value in values.items():
            yield name, Verdict(value, reason, ACCURACY if name in accuracies else "")
