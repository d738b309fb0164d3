"""promptfoo's results, versions 1 to 3."""

import json
import re
from collections import Counter, defaultdict
from typing import Any

from pydantic import Field

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.formats.foreign.attempts import Attempt, Log, Part, Setup, Verdict
from evaluations.formats.foreign.conversion import Allowance, Shape, entries, read_shape
from evaluations.formats.json_stream import LongList

_RUN_FAILED = 2
_NOT_INPUT = re.compile(
    r"^_|^system(_?(prompt|message))?$|^(model|provider|session_?id|headers?|token)$"
    r"|api[_-]?key|authorization|secret$|(access|auth|api|bearer)[_-]?token",
    re.IGNORECASE,
)


class _Provider(Shape):
    id: str = ""
    label: str | None = None


class _Prompt(Shape):
    raw: str = ""
    label: str = ""
    display: str = ""


class _Response(Shape):
    output: Any = None
    error: Any = None


class _Assertion(Shape):
    type: str = "assertion"
    metric: str | None = None


class _Grading(Shape):
    passed: bool = Field(alias="pass")
    reason: str | None = None
    assertion: _Assertion | None = None
    components: list["_Grading"] | None = Field(None, alias="componentResults")


class _Result(Shape):
    provider: _Provider = _Provider()
    prompt: _Prompt
    vars: dict[str, Any] = {}
    response: _Response | None = None
    success: bool
    error: Any = None
    grading: _Grading | None = Field(None, alias="gradingResult")
    failure_reason: int | None = Field(None, alias="failureReason")
    test: int | None = Field(None, alias="testIdx")
    column: int | None = Field(None, alias="promptIdx")
    milliseconds: float | None = Field(None, alias="latencyMs")
    cost: float | None = None

    @property
    def template(self) -> str:
        return self.prompt.label or self.prompt.display

    @property
    def failed(self) -> bool:
        """Whether the run itself failed. `error` alone says nothing, since a failed assertion sets it too."""
        if self.failure_reason is not None:
            return self.failure_reason == _RUN_FAILED
        return self.response is None or bool(self.response.error)


def is_results(value: Any) -> bool:
    rows = _summary(value).get("results")
    return isinstance(rows, list | LongList) and {"version", "stats"} <= _summary(value).keys()


def read_results(value: Any, name: str, allowance: Allowance) -> Log:
    rows = entries(_summary(value)["results"], name)
    results = [allowance.keep(read_shape(_Result, row, name, number), name) for number, row in rows]
    if not results:
        raise Invalid(Problem("this promptfoo file holds no results", name))
    notes = []
    provider = _only_provider(value)
    if not provider and not all(result.provider.id for result in results):
        notes.append(f"{name}: this old export does not name its provider, so the file's name stands for it.")
    # Old versions have no `gradingResult`, and report success where nothing was asserted.
    is_graded = any(not (result.success or result.failed or result.grading) for result in results)
    columns = defaultdict(set)
    for result in results:
        columns[result.provider.id, result.provider.label, result.template].add(result.column or 0)
    tests: dict[str, int] = {}
    runs: Counter[tuple[int, str, str]] = Counter()
    attempts = []
    for row, result in enumerate(results, 1):
        by_input = tests.setdefault(json.dumps(result.vars, sort_keys=True), len(tests))
        test = by_input if result.test is None else result.test
        # One provider can be listed twice, with other settings and no label.
        listing = sorted(columns[result.provider.id, result.provider.label, result.template]).index(result.column or 0)
        model = result.provider.label or _without_secrets(result.provider.id) or provider or name
        setup = Setup(model, f"{listing} {result.template}", settings={"prompt": result.template})
        runs[test, model, setup.variant] += 1
        if runs[test, model, setup.variant] > 1 and not (result.provider.id or provider):
            cause = "this old export does not say which provider gave which output; export with a newer promptfoo"
            raise Invalid(Problem(cause, name, row))
        attempts.append(
            Attempt(
                file=name,
                row=row,
                task="",
                sample=str(test),
                parts=_parts(result),
                setup=setup,
                evaluation=str(value.get("evalId") or _summary(value).get("timestamp") or name),
                text=cells.text(result.response and result.response.output) or "",
                verdicts=_verdicts(result, is_graded),
                failed=result.failed,
                run=runs[test, model, setup.variant],
                seconds=None if result.milliseconds is None else result.milliseconds / 1000,
                cost=result.cost,
            )
        )
    # Results come in the order that they finished, and tools are numbered in the order that they appear.
    attempts.sort(key=lambda attempt: (int(attempt.sample), attempt.setup.variant))
    return Log(attempts, notes)


def _summary(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return value["results"] if isinstance(value.get("results"), dict) else value


def _only_provider(value: dict[str, Any]) -> str:
    match value:
        case {"config": {"providers": str(provider) | [str(provider)]}}:
            return _without_secrets(provider)
    return ""


def _without_secrets(provider: str) -> str:
    """Strip credentials and the query from a provider's id.

    An HTTP provider's id is its address, which may carry a password or a key.
    """
    return re.sub(r"(?<=://)[^/@]*@|\?.*", "", provider)


def _parts(result: _Result) -> tuple[Part, ...]:
    """The test's variables. With none, the prompt is itself the input, unless it is a chat with roles."""
    given = {key: cells.text(value) for key, value in result.vars.items() if not _NOT_INPUT.search(key)}
    if not result.vars and '"role"' not in result.prompt.raw:
        return (Part("", result.prompt.raw),)
    return tuple(Part(key, text) for key, text in given.items() if text)


def _verdicts(result: _Result, is_graded: bool) -> dict[str, Verdict]:
    """promptfoo's own verdict, then one for each metric or type of assertion."""
    grading = result.grading
    if grading is None:
        return {"all assertions": Verdict(result.success)} if is_graded else {}
    if grading.reason == "No assertions":
        return {}
    verdicts = {"all assertions": Verdict(result.success, grading.reason or "")}
    for part in grading.components or []:
        if part.assertion:
            scorer = part.assertion.metric or part.assertion.type
            if scorer not in verdicts or not part.passed:
                verdicts[scorer] = Verdict(part.passed, part.reason or "")
    return verdicts
