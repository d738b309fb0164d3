"""Which logs are of one tool, and what it is called.

A setting counts unless it is a secret or is known not to change answers. Only digests of the settings are stored.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats.foreign.attempts import Attempt, Setup
from evaluations.formats.foreign.conversion import Known, digest, filled_cells
from evaluations.formats.foreign.secrets import snake_case, without_secrets

ORDER = "order"
"""The setting that lists a task's steps. It tells tools apart within a task, but is another in each task."""

# How a call travels, is billed or is watched, and on what hardware it runs.
_HARMLESS = re.compile(
    r"(.*_)?(timeout|retries|concurrency|concurrent|connections|delay|(request|trace|correlation|session)_id)(_ms)?"
    r"|cache|cache_(dir|prompt)|use_cache|batch|(max_)?batch_sizes?|device|device_map|parallelize|trust_remote_code"
    r"|(tensor|data|pipeline)_parallel_size|gpu_memory_utilization|stream|streaming|verbose|verify_certificate"
    r"|organization|(input_|output_)?cost|user_agent|traceparent|tracestate|idempotency_key|http_referer|x_title"
)
# Python's name for an object, which is another in each run.
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_OF_THE_TASK = ("solvers", "max_tokens", "num_fewshot", "generation_kwargs")


def fingerprint(settings: Any) -> str:
    """A digest of all among some settings that can change a tool's answers."""
    text = json.dumps(_shaping(without_secrets(settings)), sort_keys=True, default=list)
    return hashlib.sha256(_ADDRESS.sub("", text).encode()).hexdigest()[:16]


def fingerprints(settings: Mapping[str, Any]) -> dict[str, str]:
    return {name: fingerprint(value) for name, value in _shaping(without_secrets(dict(settings))).items()}


def safe_details(settings: Any) -> dict[str, Any]:
    """The numbers and switches among some settings, and the hosts of their addresses. None of these is a secret."""
    found: dict[str, Any] = {}
    for name, value in _shaping(without_secrets(settings)).items():
        if isinstance(value, dict) and "header" not in name.lower():
            found |= safe_details(value)
        elif isinstance(value, int | float) and abs(value) < 1e9:
            found[name] = value
        elif isinstance(value, str) and (host := re.match(r"https?://[\w.-]+(:\d+)?(?=[/?]|$)", value)):
            found[name] = host[0]
    return found


def _shaping(value: Any) -> Any:
    if isinstance(value, dict):
        kept = ((name, _shaping(each)) for name, each in value.items() if not _HARMLESS.fullmatch(snake_case(name)))
        return {name: each for name, each in kept if each not in (None, "", {}, [])}
    if isinstance(value, list):
        return [_shaping(each) for each in value]
    if isinstance(value, str) and value.startswith(("http://", "https://")):
        return value.rstrip("/")
    return int(value) if isinstance(value, float) and value.is_integer() else value


@dataclass
class Tool:
    """A tool, with the settings that each of its tasks brought."""

    name: str
    model: str
    variant: str
    tasks: dict[str, dict[str, str]] = field(default_factory=dict)
    # The names of its models, where its own is another. They are masked as that is.
    aliases: Sequence[str] = ()

    def fits(self, task: str, setup: Setup, varying: Collection[str]) -> bool:
        if (self.model, self.variant) != (setup.model, setup.variant):
            return False
        if task in self.tasks:
            return self.tasks[task] == setup.task_settings
        return any(all(own.get(n) == setup.task_settings.get(n) for n in varying) for own in self.tasks.values())

    def facts(self, setup: Setup) -> dict[str, Any]:
        identity = {"model": self.model, "settings": self.variant, "tasks": self.tasks}
        shown = (setup.details | setup.settings) or None
        aliases = list(self.aliases) or None
        return filled_cells({"version": setup.version, "settings": shown, "identity": identity, "aliases": aliases})


def name_version(attempts: Sequence[Attempt], name: str, known: Known) -> Tool:
    """The one tool of logs that were given a name. Refuses two tools on one case, and a name that another has."""
    first: dict[str, Attempt] = {}
    for attempt in attempts:
        if _configuration(other := first.setdefault(attempt.case, attempt)) != _configuration(attempt):
            models = dict.fromkeys(f'"{each.setup.model}"' for each in (other, attempt))
            both = " and ".join(models) + " with different settings" * (len(models) == 1)
            cause = f"{attempt.case} has outputs of {both}, and one name cannot stand for two tools"
            raise Invalid(Problem(f"{cause}; import each by itself, or all without a name", attempt.file, attempt.row))
    held = next((tool for tool in _stored_tools(known) if tool.name == name), None)
    setups = {_configuration(attempt): attempt for attempt in attempts}.values()
    if held and not any(held.fits(each.task, each.setup, ()) for each in setups):
        cause = f'the study has "{name}", which was run with another model or other settings; give this one a new name'
        raise Invalid(Problem(cause, attempts[0].file))
    tool = held or Tool(name, attempts[0].setup.model, attempts[0].setup.variant)
    tool.tasks = {each.task: each.setup.task_settings for each in setups} | tool.tasks
    tool.aliases = sorted({each.setup.model[:100] for each in setups} - {"", name})[:100]
    return tool


def name_tools(attempts: Sequence[Attempt], known: Known) -> list[Tool]:
    """Each attempt's tool. One that the study has keeps its name, and new ones are numbered by their settings."""
    groups: defaultdict[tuple[str, ...], list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        groups[_configuration(attempt)].append(attempt)
    tools = list(_stored_tools(known))
    varying = _varying_settings(tools, [group[0] for group in groups.values()])
    found, earlier = {}, {key: _find_name_by_answers(group, known) for key, group in groups.items()}
    for key in sorted(groups, key=lambda each: (not earlier[each], _order(groups[each][0].setup), each)):
        task, setup = groups[key][0].task, groups[key][0].setup
        fitting = [tool for tool in tools if tool.fits(task, setup, varying[setup.model])]
        # 0.1.0 may have given one name to two tools, or two names to one. The outputs stay where they are.
        fitting = [tool for tool in fitting if earlier[key] in ("", tool.name)]
        if len(fitting) > 1 and any("joined" in known.tools.get(tool.name, ()) for tool in fitting):
            fitting = [_find_version(groups[key], fitting, known)]
        if not (tool := max(fitting, key=lambda each: task in each.tasks, default=None)):
            is_free = all(each.name != setup.model for each in tools)
            name = earlier[key] or (setup.model if is_free and _continues_tool(groups[key], known) else "")
            tools.append(tool := Tool(name, setup.model, setup.variant))
        tool.tasks[task], found[key] = setup.task_settings, tool
    _number_new_tools(tools, known)
    return [found[_configuration(attempt)] for attempt in attempts]


def _find_version(group: Sequence[Attempt], alike: Sequence[Tool], known: Known) -> Tool:
    """Of versions with the same settings, the one that has these attempts. Nothing else tells which is meant."""
    for tool in alike:
        if any(held.mark == each.mark for each in group for held in known.outputs_of(each.case, tool.name)):
            return tool
    cause = "several versions in the study have this model and these settings; give this one a name"
    raise Invalid(Problem(cause, group[0].file))


def _configuration(attempt: Attempt) -> tuple[str, ...]:
    setup = attempt.setup
    return setup.model, setup.variant, attempt.task, *(f"{a}={b}" for a, b in sorted(setup.task_settings.items()))


def _order(setup: Setup) -> tuple[int, str]:
    return len(setup.task_settings), json.dumps([setup.settings, setup.details], sort_keys=True, default=str)


def _stored_tools(known: Known) -> Iterator[Tool]:
    for name, facts in known.tools.items():
        match facts.get("identity"):
            case {"model": str(model), "settings": str(variant), "tasks": dict(tasks)}:
                yield Tool(name, model, variant, {task: own for task, own in tasks.items() if isinstance(own, dict)})


def _varying_settings(tools: Sequence[Tool], attempts: Sequence[Attempt]) -> defaultdict[str, set[str]]:
    """For each model, the settings of a task that were changed within some task."""
    seen = [(tool.model, task, own) for tool in tools for task, own in tool.tasks.items()]
    seen += [(each.setup.model, each.task, each.setup.task_settings) for each in attempts]
    first: dict[tuple[str, str], dict[str, str]] = {}
    varying: defaultdict[str, set[str]] = defaultdict(set)
    for model, task, own in seen:
        varying[model] |= {name for name, _ in own.items() ^ first.setdefault((model, task), own).items()} - {ORDER}
    return varying


def _find_name_by_answers(group: Sequence[Attempt], known: Known) -> str:
    """The name of a tool that came with no identity, from 0.1.0 or a table, and that gave these very answers."""
    setup = group[0].setup
    for name in sorted(known.tools):
        if re.fullmatch(re.escape(setup.model) + r"( #\d+)?", name):
            shared = [each for each in group if any(not held.mark for held in known.outputs_of(each.case, name))]
            if shared and any(
                all(find_unmarked_run(each, name, known) for each in shared if each.evaluation == evaluation)
                for evaluation in {each.evaluation for each in shared}
            ):
                return name
    return ""


def _continues_tool(group: Sequence[Attempt], known: Known) -> bool:
    """Whether these are further cases for a tool with no identity that has the model's name and the same settings."""
    setup = group[0].setup
    facts = known.tools.get(setup.model)
    if facts is None or "identity" in facts or any(known.outputs_of(each.case, setup.model) for each in group):
        return False
    stored = facts.get("settings")
    return not isinstance(stored, dict) or all(
        stored.get(name) == setup.settings.get(name) for name in {*stored, *setup.settings} - {*_OF_THE_TASK}
    )


def find_unmarked_run(attempt: Attempt, tool: str, known: Known, taken: Collection[str] = ()) -> str:
    """The run under which the study holds this attempt without its mark, told by its text and its time."""
    text = digest("" if attempt.failed or not attempt.text.strip() else attempt.text)
    runs = [
        held.run
        for held in known.outputs_of(attempt.case, tool)
        if (held.mark, held.text, held.seconds) == ("", text, attempt.seconds) and held.run not in taken
    ]
    return str(attempt.run) if str(attempt.run) in runs else next(iter(runs), "")


def _number_new_tools(tools: Sequence[Tool], known: Known) -> None:
    taken = {name.casefold() for name in known.tools}
    new = [tool for tool in tools if not tool.name]
    for tool in new:
        plain = tool.model.casefold()
        is_alone = sum(each.model == tool.model for each in tools) == 1 and not {plain, f"{plain} #1"} & taken
        numbered = (f"{tool.model} #{number}" for number in count(2 if plain in taken else 1))
        tool.name = tool.model if is_alone else next(name for name in numbered if name.casefold() not in taken)
        taken.add(tool.name.casefold())
