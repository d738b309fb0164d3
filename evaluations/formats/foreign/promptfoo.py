"""promptfoo's results, versions 1 to 3."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from pydantic import AliasPath, Field

from evaluations.conversations.blocks import as_list, member, type_of
from evaluations.conversations.messages import is_conversation
from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.formats.foreign.attempts import Attempt, Log, Message, Part, Setup, Verdict
from evaluations.formats.foreign.conversion import Allowance, Shape, entries, read_shape, storable
from evaluations.formats.foreign.identity import fingerprint, safe_details
from evaluations.formats.foreign.prompts import find_template, is_plain, media_in, split_chat, text_of
from evaluations.formats.foreign.scores import CORRECT
from evaluations.formats.foreign.secrets import HIDDEN, without_secrets
from evaluations.formats.json_stream import LongList
from evaluations.formats.text import parse_json

_RUN_FAILED = 2
_SETTING = re.compile(r"^system(_?(prompt|message))?$|^(model|provider)$", re.IGNORECASE)
_SECRET = re.compile(
    r"^(session_?id|headers?|token)$|api[_-]?key|authorization|secret$|(access|auth|api|bearer)[_-]?token",
    re.IGNORECASE,
)
# How a grader's failure reads in versions that do not flag it.
_GRADER_FAILED = re.compile(
    r"(\w+ )?API (call |response )?error|Error calling|No output$|Could not extract JSON|\S+ produced malformed"
    r"|Custom function threw error|(Python|Ruby) code execution failed|Webhook error|No embedding found"
)
# promptfoo writes Claude's reasoning into the output, unless it is told not to.
_REASONING = re.compile(r"\A(?:(?:Thinking: .*?\nSignature: |Redacted Thinking: )\S*(?:\n\n|\Z))+", re.DOTALL)
_CALLS = ("function", "function_call", "tool_use")


class _Provider(Shape):
    id: str = ""
    label: str | None = None


class _Prompt(Shape):
    raw: str = ""
    label: str = ""
    display: str = ""
    config: Any = None


class _Response(Shape):
    output: Any = None
    error: Any = None


class _Assertion(Shape):
    type: str = "assertion"
    metric: str | None = None
    weight: float | None = None
    threshold: float | None = None


class _Grading(Shape):
    passed: bool = Field(alias="pass")
    reason: str | None = None
    assertion: _Assertion | None = None
    components: list["_Grading"] | None = Field(None, alias="componentResults")
    score: float | None = None
    grader_error: Any = Field(None, validation_alias=AliasPath("metadata", "graderError"))

    @property
    def counts(self) -> bool:
        return not (self.assertion and self.assertion.weight == 0)

    @property
    def outcome(self) -> bool | None:
        """Whether the check was met, or None if that is not known. One of weight 0 is always reported as passed."""
        if self.grader_error or (not (self.passed and self.counts) and _GRADER_FAILED.match(self.reason or "")):
            return None
        if self.counts or not self.passed or self.reason == "Assertion passed":
            return self.passed
        if self.score in (0, 1):
            return self.score == 1
        threshold = self.assertion.threshold if self.assertion else None
        return None if self.score is None or threshold is None else self.score >= threshold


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
    attempts, setups, left_out = [], {}, Counter[str]()
    fixed = _fixed_variables(results)
    for row, result in enumerate(results, 1):
        by_input = tests.setdefault(json.dumps(result.vars, sort_keys=True), len(tests))
        test = by_input if result.test is None else result.test
        key = (result.provider.id, result.provider.label, result.template, result.column)
        if key not in setups:
            # One provider can be listed twice, with other settings and no label.
            listing = sorted(columns[key[:3]]).index(result.column or 0)
            model = result.provider.label or _provider_name(result.provider.id) or provider or name
            setups[key] = _setup(value, result, model, listing, fixed)
        setup, model = setups[key], setups[key].model
        runs[test, model, setup.variant] += 1
        if runs[test, model, setup.variant] > 1 and not (result.provider.id or provider):
            cause = "this old export does not say which provider gave which output; export with a newer promptfoo"
            raise Invalid(Problem(cause, name, row))
        parts, instructions = _read_prompt(result, left_out)
        output = result.response and result.response.output
        messages = _read_output(output)
        if isinstance(output, str) and (answer := _REASONING.sub("", output)) != output:
            left_out["reasoning, which only some providers reveal"] += 1
            messages = (_read_output(answer) or ({"role": "assistant", "content": answer},)) if answer.strip() else ()
            output = output if messages else ""
        attempts.append(
            Attempt(
                file=name,
                row=row,
                task="",
                sample=str(test),
                parts=parts,
                setup=setup,
                evaluation=str(value.get("evalId") or _summary(value).get("timestamp") or name),
                text=cells.text(output) or "",
                verdicts=_verdicts(result, is_graded),
                failed=result.failed,
                run=runs[test, model, setup.variant],
                seconds=None if result.milliseconds is None else result.milliseconds / 1000,
                cost=result.cost,
                messages=messages,
                instructions=instructions,
            )
        )
    # Results come in the order that they finished.
    attempts.sort(key=lambda attempt: (int(attempt.sample), attempt.setup.variant))
    return Log(attempts, notes, left_out)


def _summary(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return value["results"] if isinstance(value.get("results"), dict) else value


def _only_provider(value: dict[str, Any]) -> str:
    match value:
        case {"config": {"providers": str(provider) | [str(provider)]}}:
            return _provider_name(provider)
    return ""


def _provider_name(provider: str) -> str:
    """A provider's id without credentials or a query. An HTTP provider's id is its address."""
    return str(without_secrets(provider)).partition("?")[0]


def _fixed_variables(results: list[_Result]) -> dict[str, Any]:
    """The variables that set the model or its system message, and do so alike in every test."""
    settings = {key: value for key, value in results[0].vars.items() if _SETTING.search(key)}
    return {key: value for key, value in settings.items() if all(each.vars.get(key) == value for each in results)}


def _setup(value: dict[str, Any], result: _Result, model: str, listing: int, fixed: dict[str, Any]) -> Setup:
    config = value.get("config")
    listed = [each for each in _listed_providers(config) if _is_listing_of(each, result.provider)]
    entry = listed[listing % len(listed)] if listed else {"listing": listing}
    entry = {key: each for key, each in entry.items() if key not in ("id", "label", "prompts")}
    prompts = as_list(_summary(value).get("prompts"))
    prompt = dict(enumerate(prompts)).get(-1 if result.column is None else result.column)
    options = member(member(config, "defaultTest"), "options")
    shaping = {
        "id": result.provider.id,
        "provider": entry,
        # A label can stay while its template changes.
        "prompt": member(prompt, "raw") or result.template,
        "prompt_config": member(prompt, "config") or result.prompt.config,
        "options": {key: member(options, key) for key in ("prefix", "suffix", "transform", "postprocess")},
        "environment": member(config, "env"),
        "variables": fixed,
    }
    settings = {"prompt": without_secrets(result.template)}
    return Setup(model, fingerprint(shaping), settings=settings, details=safe_details(entry))


def _listed_providers(config: Any) -> Iterator[dict[str, Any]]:
    """Each provider of a configuration, which may be an id, an object, or an object under its id."""
    for entry in as_list(member(config, "providers", "targets")):
        if isinstance(entry, str):
            yield {"id": entry}
        elif isinstance(entry, dict) and "id" in entry:
            yield entry
        elif isinstance(entry, dict):
            yield from ({"id": key, **each} for key, each in entry.items() if isinstance(each, dict))


def _is_listing_of(entry: dict[str, Any], provider: _Provider) -> bool:
    if provider.label or entry.get("label"):
        return entry.get("label") == provider.label
    # Results give `openai:chat:NAME` as `openai:NAME`, and an HTTP provider by its address.
    names = (
        entry["id"],
        member(entry.get("config"), "url"),
        re.sub(":(chat|messages|completion|responses):", ":", str(entry["id"])),
    )
    return _provider_name(provider.id) in [_provider_name(name) for name in names if isinstance(name, str)]


def _as_json(value: Any) -> Any:
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    try:
        return storable(parse_json(value), "")
    except Invalid:
        return value


def _read_prompt(result: _Result, left_out: Counter[str]) -> tuple[tuple[Part, ...], tuple[str, ...]]:
    """The test's variables and the turns of a chat before them, and the system messages and template around those."""
    raw = result.prompt.raw
    for key, value in result.vars.items():
        if _SECRET.search(key) and isinstance(value, str) and len(value) > 5:
            raw = raw.replace(value, HIDDEN)
    chat = _as_json(raw)
    is_chat = isinstance(chat, list) and chat and all(isinstance(each, dict) and "role" in each for each in chat)
    told, parts, last = split_chat(chat if is_chat else [{"role": "user", "content": raw}])
    given: dict[str, list[str]] = {}
    for key, value in result.vars.items():
        text = cells.text(value)
        if _SECRET.search(key):
            left_out[f'the variable "{key[:60]}", which may be a secret'] += 1
        elif not text or key.startswith("_") or _SETTING.search(key) or (is_chat and is_conversation(_as_json(value))):
            continue
        elif not text.startswith("data:image/") and not any(
            text in repr(block) for block in media_in(last) if len(text) > 20
        ):
            parts.append(Part(key, text))
            given[key] = [text]
        elif not media_in(last):
            parts.append(Part(key, "", messages=({"role": "user", "content": [{"type": "image", "image": text}]},)))
            given[key] = [text]
    if not given:
        parts.append(Part("", text_of(last), messages=() if is_plain(last) else (last,)))
        return tuple(parts), tuple(told)
    if media_in(last):
        parts.append(Part("", "", True, messages=({"role": "user", "content": media_in(last)},)))
    return tuple(parts), (*told, find_template(text_of(last), given))


def _read_output(output: Any) -> tuple[Message, ...]:
    """An output as messages, if it calls functions or is a picture."""
    if isinstance(output, str) and output.startswith("data:image/"):
        return ({"role": "assistant", "content": [{"type": "image", "image": output}]},)
    value = _as_json(output)
    if member(value, "tool_calls", "function_call"):
        return ({**value, "role": "assistant"},)
    if isinstance(output, dict) and output.keys() == {"name", "arguments"}:
        return ({"role": "assistant", "function_call": output},)
    if isinstance(value, list) and value and all(type_of(each) == "function" for each in value):
        return ({"role": "assistant", "tool_calls": value},) if all("function" in each for each in value) else ()
    # Anthropic's calls are written as JSON between the paragraphs of its answer.
    blocks = [_as_json(each) for each in value.split("\n\n")] if isinstance(value, str) else as_list(value)
    if not any(type_of(each) in _CALLS[1:] or member(each, "functionCall") for each in blocks):
        return ()
    pieces = value.split("\n\n") if isinstance(value, str) else blocks
    content = [block if type_of(block) in _CALLS else piece for block, piece in zip(blocks, pieces, strict=True)]
    return ({"role": "assistant", "content": content},)


def _verdicts(result: _Result, is_graded: bool) -> dict[str, Verdict]:
    """promptfoo's own verdict, then one for each metric or type of assertion."""
    grading = result.grading
    if grading is None:
        return {"all assertions": Verdict(result.success, means=CORRECT)} if is_graded else {}
    if grading.reason == "No assertions":
        return {}
    checks = defaultdict(list)
    for part in grading.components or []:
        if part.assertion:
            checks[part.assertion.metric or part.assertion.type].append(part)
    parts = [part for group in checks.values() for part in group]
    counted = [part for part in parts if part.counts]
    overall = Verdict(result.success, grading.reason or "", CORRECT)
    # With no check that counts it passes anything, and it fails an output that no grader saw.
    if (parts and not counted) or (not result.success and any(part.outcome is None for part in counted)):
        overall = _combine(counted or parts)
    elif grading.outcome is None:
        overall = _combine([grading])
    return {"all assertions": overall} | {scorer: _combine(group) for scorer, group in checks.items()}


def _combine(checks: list[_Grading]) -> Verdict:
    """Several checks' verdict: the last that failed, or else none if one is not known, or else the first."""
    if failed := [check for check in checks if check.outcome is False]:
        return Verdict(False, failed[-1].reason or "", CORRECT)
    if any(check.outcome is None for check in checks):
        return Verdict(None, means=CORRECT)
    return Verdict(True, checks[0].reason or "", CORRECT)
