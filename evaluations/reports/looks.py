"""Looks at the report's verdicts in a job, and stops the review, or some tools' part of it, once they are reached."""

from dataclasses import dataclass
from datetime import timedelta
from time import thread_time

from django.utils import timezone

from evaluations.assignment.review_end import store_standing
from evaluations.editing.item_updates import settled_view
from evaluations.jobs.leases import leased_row
from evaluations.jobs.queue import enqueue
from evaluations.models import Job, Study
from evaluations.reports.reading.outputs import read_outputs
from evaluations.reports.reading.reference import REVIEW
from evaluations.reports.report_jobs import REST
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections.tools import verdict
from evaluations.reports.sections.tools.decision import decide
from evaluations.reports.sections.tools.figures import Decision
from evaluations.reports.sections.tools.gradebook import Gradebook
from evaluations.reports.sections.tools.reading import ComparisonRecords, read_tool_records
from evaluations.reports.sections.tools.rule_wording import drop_rule
from evaluations.reports.sections.trial import compute as trial
from evaluations.reports.snapshots import read_report_data
from evaluations.stats.stopping import RuleProgress, judge_stop
from evaluations.studies.backlog import is_half_applied
from evaluations.studies.stopping import Standing, is_watched, read_standing
from evaluations.studies.tool_versions import list_tools
from evaluations.studies.transactions import study_transaction
from evaluations.trials.results import TrialRecords

# A look that keeps the processor busy for longer is followed by a rest.
QUICK_SECONDS = 1


@dataclass(frozen=True)
class _Reading:
    data: ReportData
    details: ComparisonRecords
    trial: TrialRecords | None


def look_job(job: Job) -> None:
    assert job.study
    started = thread_time()
    look(job.study)
    if (took := thread_time() - started) > QUICK_SECONDS:
        leased_row(job).update(rest_until=timezone.now() + timedelta(seconds=REST * took))


def look(study: Study) -> None:
    """Work out from the verdicts whether the review has ended, and which tools need no more of it, and store that."""
    with settled_view(study):
        study.refresh_from_db()
        if not is_watched(study):
            return
        stored, reading = study.stopping, _read(study)
        before = read_standing(study).model_copy(update={"tools": tuple(sorted(list_tools(study)))})
    decided, standing = (
        _judge(reading, before) if reading else (False, Standing(tools=before.tools, resumed=before.resumed))
    )
    with study_transaction(study):
        if study.stopping != stored or not is_watched(study) or is_half_applied(study):
            enqueue(look_job, study)
        else:
            store_standing(study, standing, decided=decided)


def _read(study: Study) -> _Reading | None:
    """Read what the report would, if the review stopped now. None if no review can lead to a verdict on tools."""
    if study.protocol.reference != REVIEW:
        return None
    data = read_report_data(Study.objects.get(pk=study.pk), REVIEW)
    data.rows.study.decided_at = timezone.now()
    records = read_tool_records(data, read_outputs(data.rows), with_examples=False)
    if records is None or records.details is None:
        return None
    return _Reading(data, records.details, trial.read(data))


def _judge(reading: _Reading, before: Standing) -> tuple[bool, Standing]:
    """Judge the tools that came together, with their rival, round by round. The review ends when each round's has."""
    data, details, gradebook = reading.data, reading.details, reading.details.gradebook
    outcome = verdict.verdict(gradebook, details.blind, details.primary_edited)[1]
    names, versions, tried = gradebook.outputs.tools, gradebook.versions, trial.compute(data, reading.trial)
    blind = {name: details.blind_by_tool.get(name) for name in names}
    rules = _rule_progress(gradebook, decide(gradebook, blind, details.history, tried, data.row_index))
    rounds = sorted(set(map(versions.round_of, names)))
    # After an undo, a round that had ended can be the newest again.
    ended = tuple(number for number in before.ended if number in rounds[:-1])
    resumed = tuple(number for number in before.resumed if number in rounds)
    spared, decided = set[str](), True
    for number in rounds:
        own = [name for name in names if versions.round_of(name) == number]
        met = {*own, *map(versions.rival_of, own)}.intersection(names)
        stop = judge_stop(outcome, met, {name: rules[name] for name in own if name in rules})
        # A first tool that came alone has nothing to decide, unless a rule holds it.
        only_a_rival = len(met) == 1 and number < rounds[-1] and not (own[0] in rules and rules[own[0]].gated)
        if number in ended or (number not in resumed and (stop.decided or only_a_rival)):
            spared.update(own)
        else:
            spared.update(() if number in resumed else stop.beaten.intersection(own))
            decided &= number < rounds[-1] and not any(_is_open(gradebook, name) for name in own if name not in spared)
    kept = {versions.baseline, *(versions.rival_of(name) for name in names if name not in spared)}
    if decided:
        # Nothing is dealt now, so no task needs to change.
        spared, kept = spared.intersection(before.spared), set(before.kept)
    found = {"spared": spared, "kept": kept & spared, "ended": ended, "resumed": resumed}
    return decided, before.model_copy(update={name: tuple(sorted(each)) for name, each in found.items()})


def _rule_progress(gradebook: Gradebook, decision: Decision | None) -> dict[str, RuleProgress]:
    """How far each tool has come. `max_drop` holds a release, so it is a gate.

    No review moves a failure rate or a trial, so those alone end none.
    """
    if decision is None:
        return {}
    rules = decision.rules
    reviewed = bool(rules.gates) or rules.threshold is not None or rules.max_drop is not None
    gates = set(map(str, rules.gates))
    if rules.max_drop is not None and (scope := gradebook.scopes.get(rules.primary)):
        gates.add(drop_rule(rules.primary, rules.max_drop, scope.scheme))
    return {
        name: RuleProgress(settled=reviewed and not lacking, gated=not gates.isdisjoint(lacking))
        for name, tool in decision.tools.items()
        for lacking in [[test.rule for test in tool.tests if test.result == "lacks_evidence"]]
    }


def _is_open(gradebook: Gradebook, name: str) -> bool:
    return bool(gradebook.grades(gradebook.leading).board.of_tool(gradebook.outputs.tools.index(name)).open.any())
