"""A trial's figures as a verdict and findings."""

from collections.abc import Iterator

from evaluations.reports.report import Report
from evaluations.reports.sections.trial.figures import TrialResults
from evaluations.reports.sections.workflow import MEASURES
from evaluations.reports.values import Assessment, Check, Finding
from evaluations.reports.wording import count, percent, points
from evaluations.stats.estimate import Estimate
from evaluations.stats.trial import MARGIN

VERDICTS = {"helps": "Helps", "harms": "Harms", "not_enough_evidence": "Not enough evidence"}
UNMET = {
    "unfinished": "Only a finished trial has a verdict.",
    "unknown": "The answers that are missing, or the references that are not settled, could undo that.",
    "repeated": "This model has had earlier trials, so a verdict needs a clearer result than that.",
    "trade_off": "But the opposite error rose by more than that, with any missing answers at their worst.",
    "changed": "That does not hold without the changes that were made once the results could be seen.",
}


def change(difference: Estimate) -> str:
    if difference.value is None:
        return difference.reason or ""
    limits = f"95% interval {points(difference.low)} to {points(difference.high)}"
    return f"{points(difference.value)} points ({'no interval' if difference.low is None else limits})"


def time_change(ratio: Estimate) -> str:
    if ratio.value is None:
        return ratio.reason or ""
    limits = "no interval" if ratio.low is None else f"95% interval {ratio.low:.2f} to {ratio.high:.2f}"
    return f"{ratio.value:.2f} times as long ({limits})"


def verdict_reason(trial: TrialResults) -> str:
    """Say what the verdict rests on, or the condition that it failed."""
    name, difference = trial.primary, trial.difference.rates[trial.primary]
    if difference.value is None:
        return f"{MEASURES[name][0]}: {difference.reason}"
    search, assisted = (percent(arm.rates[name].value) for arm in (trial.search, trial.assisted))
    said = f"{MEASURES[name][0]} was {search} with search and {assisted} with suggestions: {change(difference)}."
    if trial.verdict != "not_enough_evidence":
        return said
    if difference.low is None or difference.high is None:
        return f"{said} {difference.reason}"
    clear = difference.low > MARGIN or difference.high < -MARGIN
    if (unmet := trial.unmet or ("unknown" if clear else "")) in UNMET:
        return f"{said} {UNMET[unmet]}"
    return f"{said} A verdict needs the whole interval to be more than one point from zero."


def other_error_and_time(trial: TrialResults) -> str:
    """Say what became of the other kind of error and of the time, which no verdict is given without."""
    other = "false_evidence" if trial.primary == "missed_evidence" else "missed_evidence"
    parts = ((MEASURES[other][0], change(trial.difference.rates[other])), ("Time", time_change(trial.time_ratio)))
    return " ".join(f"{name}: {said.removesuffix('.')}." for name, said in parts)


def checks(report: Report) -> Iterator[Check]:
    if trial := report.trial:
        answer = VERDICTS[trial.verdict] + ", provisional" * trial.provisional + ", simulated" * trial.simulated
        firm = trial.verdict == "helps" and not (trial.provisional or trial.simulated)
        text = (
            "The reviewers were simulated. " * trial.simulated
            + f"{verdict_reason(trial)} {other_error_and_time(trial)}"
        )
        assessment: Assessment = "good" if firm else "bad" if trial.verdict == "harms" else "warn"
        yield Check("helps", answer, assessment, text, "read_trial" if trial.number else None)
    else:
        text = "No trial has compared review with and without suggestions."
        yield Check("helps", "Not measured", "warn", text, "plan_trial" if report.leading_entries else None)


def findings(report: Report) -> Iterator[Finding]:
    if trial := report.trial:
        if trial.verdict == "harms":
            text = f"{trial.sentence}. {verdict_reason(trial)}"
            yield Finding("trial_harms", "serious", text, "Read the cases in which they misled.", trial.misled_rows)
        yield from cautions(trial)


def cautions(trial: TrialResults) -> Iterator[Finding]:
    if trial.simulated:
        text = "The trial's reviewers were simulated, so it says nothing about people."
        yield Finding("trial_simulated", "caution", text, "Run it with people before you decide.")
    if trial.provisional:
        text = "The trial is not finished, so its figures may still change."
        yield Finding("trial_provisional", "caution", text, "Wait for every planned answer, or end the trial.")
    if any(trial.missing.values()):
        text = "The trial lacks {search:,} answers in the search arm and {assisted:,} in the assisted arm."
        if trial.bounds:
            low, high = map(points, trial.bounds)
            text += f" Whatever they would be, the primary difference lies between {low} and {high} points."
        yield Finding("trial_missing", "caution", text.format(**trial.missing), "Reassign stalled cases while it runs.")
    if moved := sum((trial.replaced or {}).values()):
        text = f"In the trial, {count(moved, 'review')} went to another reviewer, within the same arm."
        yield Finding("trial_reassigned", "note", text, "Check that one arm did not drive reviewers away.")
    false = trial.difference.rates["false_evidence" if trial.primary == "missed_evidence" else "missed_evidence"]
    if trial.unmet == "trade_off" or (false.low is not None and false.low > MARGIN):
        text = f"Suggestions made the other kind of error more common. {other_error_and_time(trial)}"
        yield Finding("trial_trade_off", "serious", text, "Weigh the two errors before you decide.")
    if set(trial.origin) - {"human"}:
        text = "The trial's reference was not made by people alone, so a right answer can count as wrong."
        yield Finding("trial_model_made_reference", "caution", text, "Have people label these cases blind.")
    if trial.own_reference:
        text = "First answers in the trial also built its reference, which flatters them."
        yield Finding("trial_own_reference", "caution", text, "Report against an imported reference.")
    if twice := trial.met_twice:
        text = f"A reviewer met the same family in both arms {count(twice, 'time')}, and may have remembered it."
        yield Finding("trial_met_twice", "serious", text, "Give each reviewer a family once.")
