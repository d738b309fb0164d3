"""Runs as attempts. Those with the same input are one case, and what differs between them tells the tools apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from evaluations.conversations.parts import lay_out
from evaluations.conversations.turns import Call, Content, Passage, Turn, map_content
from evaluations.conversations.writing import write_messages
from evaluations.formats.cells import composed
from evaluations.formats.foreign.attempts import Attempt, Log, Part, Setup, Verdict
from evaluations.formats.foreign.identity import fingerprint, safe_details
from evaluations.formats.foreign.secrets import HIDDEN, KEYS
from evaluations.formats.foreign.traces.runs import Run, read_run
from evaluations.formats.foreign.traces.spans import Traces

Facts = dict[str, str]

# These name a tool whenever they differ. Any other fact may as well belong to a case or to a single run.
_NAMING = ("model", "version", "service")
_DIGESTED = ("settings", "system message")
# The last model of a run may be a guard, or one that writes a title, which rival tools share.
_OTHER_MODELS = "other models"
_SECRET = re.compile(
    r"((?:api[_-]?key|authorization|password|secret(?:_?key)?|(?:access|auth|refresh)_?token)"
    r'(?:\\?": \\?"(?=[^"\\])|=))(?:(?<=")[^"\\]+|[^\s&"\\]+)|(?<=://)[^/?#\s"@]*:[^/?#\s"@]*(?=@)',
    re.IGNORECASE,
)
# A key ends where its JSON string does.
_KEY = re.compile(KEYS.replace(r"\S", r'[^\s"\\]'))


def make_log(traces: Traces) -> Log:
    left_out, runs = traces.left_out, []
    for trace in traces.spans:
        if run := read_run(traces.whole_spans(trace), left_out):
            runs.append(_without_secrets(run, left_out))
        else:
            left_out["Traces that hold no input"] += 1
    runs.sort(key=lambda run: (run.spans[0].start, run.spans[0].trace))
    cases = [sha256(composed(repr(run.opening)).encode()).hexdigest()[:12] for run in runs]
    facts, notes = _tell_tools_apart(cases, _complete_failures(runs))
    varying = {
        name for name in {name for each in facts for name in each} if len({each.get(name) for each in facts}) > 1
    }
    attempts = [
        _attempt(run, case, _setup(run, own, varying), traces.scores.get(run.spans[0].trace, {}))
        for run, case, own in zip(runs, cases, facts, strict=True)
    ]
    return Log(attempts, notes, Counter({what[0].lower() + what[1:]: n for what, n in left_out.items() if n}))


def _without_secrets(run: Run, left_out: Counter[str]) -> Run:
    def clean(text: str) -> str:
        cleaned = _SECRET.sub(lambda found: (found[1] or "") + HIDDEN, text)
        cleaned = _KEY.sub(lambda found: HIDDEN if re.search(r"[\d*]", found[0]) else found[0], cleaned)
        left_out["Keys and passwords, in this many texts"] += cleaned != text
        return cleaned

    def clean_piece(piece: Content) -> Content:
        if isinstance(piece, Passage):
            return Passage(clean(piece.text), clean(piece.title))
        return clean(piece) if isinstance(piece, str) else piece

    def clean_steps(steps: list[Turn]) -> list[Turn]:
        called = (replace(each, arguments=clean(each.arguments)) if isinstance(each, Call) else each for each in steps)
        return map_content(called, lambda content: tuple(map(clean_piece, content)))

    told = list(map(clean, run.instructions))
    return replace(run, opening=clean_steps(run.opening), steps=clean_steps(run.steps), instructions=told)


def _facts(run: Run) -> Facts:
    """What a run says of its tool. The outermost span's word counts, and the model is the one that answered."""
    facts = {name: value for span in reversed(run.spans) for name, value in span.labels.items() if value}
    facts["model"] = next((span.model for span in [*reversed(run.models), *run.spans] if span.model), "")
    if run.models:
        facts["settings"] = fingerprint(run.models[-1].settings)
        others = {span.model for span in run.models if span.error is None} - {facts["model"], ""}
        facts[_OTHER_MODELS] = " + ".join(sorted(others))
    if told := next((span.asked.instructions for span in run.models[:1]), run.instructions):
        facts["system message"] = fingerprint("\n\n".join(told))
    # OpenTelemetry's own name for a service that has none.
    return {name: value[:80] for name, value in facts.items() if value and not value.startswith("unknown_service")}


def _complete_failures(runs: Sequence[Run]) -> list[Facts]:
    """Each run's facts. One that failed lacks what only a reply gives, so it takes those of the one tool that fits."""
    facts = list(map(_facts, runs))
    worked = list(
        {tuple(sorted(own.items())): own for run, own in zip(runs, facts, strict=True) if not run.failed}.values()
    )

    def complete(own: Facts) -> Facts:
        if own in worked:
            return own
        # A reply adds the date to a model's name.
        model = re.compile(re.escape(own["model"]) + r"(-[\d-]+)?" if "model" in own else ".*")
        rest = {name: value for name, value in own.items() if name != "model"}
        fitting = [each for each in worked if model.fullmatch(each.get("model", "")) and rest.items() <= each.items()]
        return fitting[0] if len(fitting) == 1 else own

    return [complete(own) if run.failed else own for run, own in zip(runs, facts, strict=True)]


def _tell_tools_apart(cases: Sequence[str], facts: Sequence[Facts]) -> tuple[list[Facts], list[str]]:
    """Keep the facts that belong to a tool: the same throughout, or a few values that meet on the same inputs."""
    most = max(Counter(cases).values(), default=0)
    kept, notes = set(_NAMING), []
    for name in sorted({name for each in facts for name in each} - kept):
        by_case: dict[str, set[str]] = defaultdict(set)
        by_tool: dict[object, set[str]] = defaultdict(set)
        for case, own in zip(cases, facts, strict=True):
            by_case[case].add(own.get(name, ""))
            by_tool[case, *map(own.get, _NAMING)].add(own.get(name, ""))
        values = len(set().union(*by_case.values()))
        meeting = by_tool.values() if name == _OTHER_MODELS else by_case.values()
        # A helper that only some of a tool's runs call makes no other tool.
        if name == _OTHER_MODELS and not any(len(each - {""}) > 1 for each in meeting):
            continue
        if values == 1 or (values <= most and any(len(each) > 1 for each in meeting)):
            kept.add(name)
        elif any(len(each) > 1 for each in by_tool.values()):
            notes.append(
                f"Traces of one input differ in their {name}, which takes too many values to name a tool, so they "
                "count as runs of one. If they are different tools, give each a version of its own."
            )
    return [{name: value for name, value in own.items() if name in kept} for own in facts], notes


def _setup(run: Run, facts: Facts, varying: set[str]) -> Setup:
    labels = {name: value for name, value in facts.items() if name not in _DIGESTED}
    telling = [value for name, value in sorted(labels.items()) if name in ("version", *varying) and name != "model"]
    name = labels.get("model") or labels.get("agent") or labels.get("service") or (telling or ["traced tool"])[0]
    more = ", ".join(each for each in telling if each != name)
    settings = safe_details(run.models[-1].settings) if run.models and "settings" in facts else {}
    variant = fingerprint(sorted(facts.items()))
    return Setup(
        f"{name} ({more})"[:250] if more else name, variant, facts.get("version", ""), settings, details=labels
    )


def _attempt(run: Run, case: str, setup: Setup, scores: dict[str, object]) -> Attempt:
    first, asked, said = run.spans[0], lay_out(run.opening, "user"), lay_out(run.steps)
    costs = [span.cost for span in run.spans if span.cost is not None and span.cost >= 0]
    seconds = max(span.end for span in run.spans) - first.start
    return Attempt(
        file=first.file,
        row=first.row,
        task="",
        sample=f"input-{case}",
        parts=(Part("", asked.text, messages=tuple(write_messages(run.opening)) if asked.parts else ()),),
        setup=setup,
        evaluation=first.trace,
        text=said.answer,
        verdicts={name: Verdict(value) for name, value in scores.items()},
        failed=run.failed,
        seconds=round(seconds, 3) if first.start and seconds > 0 else None,
        cost=sum(costs) if costs else None,
        messages=tuple(write_messages(run.steps)) if said.parts else (),
        instructions=tuple(run.instructions),
    )
