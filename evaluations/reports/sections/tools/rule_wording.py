"""The decision rules in words, and the history of their versions."""

from collections.abc import Mapping

from evaluations.models import Study, Terms
from evaluations.reports.sections.tools.figures import RulesVersion
from evaluations.reports.wording import QUESTION_WORDS, excerpt, label, score_gap
from evaluations.schemes.decision import DEFAULT_MAX_RATE, Rules, TagGate
from evaluations.schemes.questions import Scheme
from evaluations.studies.questions import current_questions
from evaluations.studies.tool_sight import differ_only_in_baseline, read_tool_sight
from evaluations.studies.tool_versions import read_tool_versions

TRIAL_RULE = "The workflow trial shows that assistance helps"


def statements(rules: Rules, schemes: Mapping[str, Scheme]) -> list[str]:
    """The rules in words, one to a line."""
    primary = schemes.get(rules.primary)
    lines = [f"The primary question is {_wording(rules.primary, primary)}"]
    lines += [threshold_rule(rules.primary, rules.threshold, primary)] if rules.threshold is not None else []
    lines += [drop_rule(rules.primary, rules.max_drop, primary)] if rules.max_drop is not None else []
    lines += [f"A gap of {score_gap(rules.gap, _is_rate(primary))} between two tools matters"] if rules.gap else []
    lines += map(_gate_rule, rules.gates)
    lines += [failure_rule(rules.max_failure_rate)] if rules.max_failure_rate is not None else []
    return lines + [TRIAL_RULE] * rules.trial_must_help


def history(study: Study, recorded: list[Terms]) -> list[RulesVersion]:
    """Each version, oldest first, with what it added to the one before and what it dropped."""
    schemes = {question.key: question.scheme for question in current_questions(study)}
    said = [statements(Rules.model_validate(version.content), schemes) for version in recorded]
    return [
        RulesVersion(
            by=version.reviewer.name if version.reviewer else None,
            at=version.at.isoformat(timespec="seconds"),
            after_unblinding=version.after_unblinding and not _chose_next_baseline(study, version, earlier),
            statements=lines,
            added=[line for line in lines if line not in before],
            dropped=[line for line in before if line not in lines],
        )
        for version, earlier, lines, before in zip(recorded, [None, *recorded], said, [[], *said], strict=False)
    ]


def _chose_next_baseline(study: Study, version: Terms, earlier: Terms | None) -> bool:
    """Whether a version changed the baseline alone, before its author had seen any later tool's results."""
    if earlier is None or version.seen is None or not differ_only_in_baseline(earlier.content, version.content):
        return False
    baseline, orders = (
        version.content.get("baseline") or "",
        (read_tool_versions(study).round_of, read_tool_sight(study).wave_of),
    )
    return all(place(tool) <= place(baseline) for tool in version.seen for place in orders)


def threshold_rule(primary: str, threshold: float, scheme: Scheme | None) -> str:
    if scheme and scheme.lower_is_better:
        return f"Scores at most {threshold:g} on {_wording(primary, scheme)}, where lower is better"
    least = f"{100 * threshold:g}%" if _is_rate(scheme) else f"{threshold:g}"
    return f"Scores at least {least} on {_wording(primary, scheme)}"


def drop_rule(primary: str, drop: float, scheme: Scheme | None) -> str:
    """Blind leads read this, so it does not name the baseline."""
    most = f"at most {score_gap(drop, _is_rate(scheme))}" if drop else "no"
    return f"Scores {most} worse than the baseline on {_wording(primary, scheme)}"


def failure_rule(most: float) -> str:
    return f"At most {100 * most:g}% of runs fail"


def _gate_rule(gate: TagGate) -> str:
    return str(gate) + f", at a rate shown to be at most {100 * gate.max_rate:g}%" * (gate.max_rate != DEFAULT_MAX_RATE)


def _wording(key: str, scheme: Scheme | None) -> str:
    """Only a question that the study no longer has goes by its key."""
    return f"“{excerpt(scheme.prompt, QUESTION_WORDS)}”" if scheme else label(key)


def _is_rate(scheme: Scheme | None) -> bool:
    return scheme is not None and not scheme.numeric
