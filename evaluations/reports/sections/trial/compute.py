"""Reads a trial and computes its results."""

from collections import Counter
from datetime import datetime
from operator import attrgetter

import numpy as np
from django.db.models import Min, QuerySet

from evaluations.blinding.exposures import require_unblinded
from evaluations.models import Act, Answer, Case, Exposure, Origin, PastEntry, Reviewer, Snapshot, Study, TrialSeat
from evaluations.reports.reading.columns import integers, positions
from evaluations.reports.reading.earlier import read_earlier
from evaluations.reports.reading.rows import NOT_RECORDED, ORIGINS, Answers
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections.trial.figures import ArmMeasures, MisledAnswer, TrialResults
from evaluations.reports.sections.workflow import suggested, visits
from evaluations.schemes import questions
from evaluations.stats.codes import ABSTAIN, NONE, UNREADABLE
from evaluations.stats.trial import Trial as Outcome
from evaluations.stats.workflow import Workflow
from evaluations.studies.acts import changes_since
from evaluations.studies.transactions import consistent_view
from evaluations.trials.analysis import CaseReview, TrialAnswer, analyse_answers
from evaluations.trials.progress import find_trial, trials_of
from evaluations.trials.results import TrialRecords, read_trial

NON_LABELS = {ABSTAIN: questions.ABSTAIN, UNREADABLE: questions.UNREADABLE}


def read(data: ReportData) -> TrialRecords | None:
    trial = trials_of(data.rows.study).first()
    return read_trial(trial) if trial else _read_imported(data)


def compute(data: ReportData, records: TrialRecords | None) -> TrialResults | None:
    if records is None:
        return None
    results = _results(records)
    misled = positions(data.rows.items.id, integers([row.item for row in records.unsealed if row.misled]))
    results.misled_rows = data.row_index.mark(
        "misled", "A suggestion misled in the trial", np.unique(misled[misled >= 0])
    )
    return results


def results_for(admin: Reviewer, number: int) -> TrialResults:
    """Compute one trial's results, as the report holds the newest."""
    require_unblinded(admin)
    with consistent_view():
        records = read_trial(find_trial(admin.study, number))
    return _results(records)


def _results(records: TrialRecords) -> TrialResults:
    plan = records.plan
    primary, finished = (plan.primary, bool(plan.finished_at)) if plan else ("missed_evidence", True)
    analysis = analyse_answers(
        records.judged, records.sittings, primary, finished=finished, attempt=records.attempt, planned=records.planned
    )
    found = analysis.trial
    misled = sorted((row for row in records.unsealed if row.misled), key=attrgetter("case", "question", "reviewer"))
    return TrialResults(
        verdict=found.verdict,
        unmet=found.unmet,
        sentence=_sentence(found, records.simulated),
        attempt=records.attempt,
        provisional=not finished,
        simulated=records.simulated,
        primary=primary,
        search=_arm(found.search),
        assisted=_arm(found.assisted),
        difference=_arm(found.difference),
        time_ratio=found.time_ratio,
        coincidence=analysis.coincidence,
        missing={"search": found.search_missing, "assisted": found.assisted_missing},
        bounds=found.bounds,
        reviewers=analysis.reviewers,
        families=analysis.families,
        reference=records.reference,
        origin=records.origin,
        model=records.model,
        model_run=records.model_run,
        misled=[MisledAnswer(**row._asdict() | {"first": row.first or None}) for row in misled],
        number=plan.number if plan else None,
        reference_sha256=plan.reference_sha256 if plan else None,
        timing=plan.timing if plan else None,
        seed=plan.seed if plan else None,
        left_out=plan.left_out if plan else None,
        replaced=records.replaced,
        lookups=records.lookups,
        met_twice=records.met_twice,
        own_reference=records.own_reference,
    )


def _arm(measured: Workflow) -> ArmMeasures:
    return ArmMeasures(**measured.rates, median_seconds=measured.median_seconds)


def _sentence(trial: Outcome, simulated: bool) -> str:
    who = "simulated reviewers" if simulated else "reviewers"
    if trial.unmet == "unfinished":
        return f"Provisional: no verdict on what suggestions do for {who} until the trial is finished"
    if trial.unmet == "trade_off":
        return f"Suggestions do not help {who}: one kind of error fell, and the other rose by more"
    return {
        "helps": f"Suggestions help {who}",
        "harms": f"Suggestions harm the work of {who}",
        "not_enough_evidence": f"Not enough evidence that suggestions help or harm {who}",
    }[trial.verdict]


def _read_imported(today: ReportData) -> TrialRecords | None:
    """Read a trial that was run elsewhere, against the report's reference. With no plan, no answer is missing.

    Like a trial that has finished here, it keeps the cases, families and questions that it had when it arrived.
    """
    stored = Answer.objects.filter(study=today.rows.study, stage__in=TrialSeat.Arm.values)
    if (arrived := _arrival(stored)) is None:
        return None
    changes = [each for each in changes_since(today.rows.study, arrived) if each.kind != Act.Kind.PROTOCOL]
    rows, reference = read_earlier(today.rows, today.reference, changes)
    data = ReportData(rows, reference, today.row_index)
    arms = {arm: rows.answers.at(arm) for arm in TrialSeat.Arm.values}
    if not any(each.item.size for each in arms.values()):
        return None
    keys = dict(Case.with_exercises.filter(study=rows.study).values_list("pk", "key"))
    judged = [row for arm, answers in arms.items() for row in _judged(data, arm, answers, keys)]
    sittings = []
    for arm, answers in arms.items():
        _, sat = visits(rows, answers)
        sittings += [
            CaseReview(arm, rows.cases.families[family], rows.reviewers[reviewer].name, unreadable, seconds)
            for family, reviewer, unreadable, seconds in zip(
                sat.family, sat.reviewer, sat.unreadable, sat.seconds, strict=True
            )
        ]
    items = np.unique(np.concatenate([answers.item for answers in arms.values()]))
    origins = Counter(ORIGINS[code] for code in reference.origin[items[reference.label[items] >= 0]])
    met = Counter((reviewer, family) for _, reviewer, family in {(row.arm, row.reviewer, row.family) for row in judged})
    run = rows.suggesting
    sealed = set(Case.objects.filter(study=rows.study, split__in=today.rows.left_out).values_list("key", flat=True))
    return TrialRecords(
        plan=None,
        judged=judged,
        unsealed=[row for row in judged if row.case not in sealed],
        planned=_at_first_look(rows.study, stored, arrived, judged),
        sittings=sittings,
        reference=reference.source,
        model=run.model if run else None,
        model_run=run.run if run else None,
        simulated=any((answers.origin != ORIGINS.index(Origin.HUMAN)).any() for answers in arms.values()),
        origin=dict(sorted(origins.items())),
        met_twice=sum(times > 1 for times in met.values()),
        own_reference=reference.from_answers and any(row.first for row in judged),
    )


def _arrival(answers: QuerySet[Answer]) -> datetime | None:
    """When both arms were there. Answers that an export brought with its history count from when they were given."""
    times = []
    for arm in TrialSeat.Arm.values:
        if first := answers.filter(stage=arm).select_related("batch").order_by("pk").first():
            restored = PastEntry.objects.filter(study=first.study_id, batch=first.batch).exists()
            times.append(first.batch.created_at if first.batch and not restored else first.at)
    return max(times, default=None)


def _at_first_look(
    study: Study, answers: QuerySet[Answer], arrived: datetime, judged: list[TrialAnswer]
) -> list[TrialAnswer] | None:
    """The rows without the answers that came after the results could be seen; None if none did."""
    looks = (Exposure.objects.filter(study=study, kind=Exposure.Kind.UNBLINDED), Snapshot.objects.filter(study=study))
    firsts = (each.filter(at__gt=arrived).aggregate(first=Min("at"))["first"] for each in looks)
    look = min(filter(None, firsts), default=None)
    late = set(answers.filter(at__gt=look).values_list("item", "reviewer__name", "stage")) if look else set()
    return [row for row in judged if (row.item, row.reviewer, row.arm) not in late] if late else None


def _judged(data: ReportData, arm: str, answers: Answers, keys: dict[int, str]) -> list[TrialAnswer]:
    """List one arm's answers.

    A reviewer's blind answer is their first, and a suggestion that was not recorded is the suggesting model's.
    """
    rows, width = data.rows, len(data.rows.reviewers)
    blind = rows.answers.at(Answer.Stage.BLIND)
    at = positions(blind.item * width + blind.reviewer, answers.item * width + answers.reviewer)
    unrecorded = (answers.suggestion == NOT_RECORDED) | (arm == TrialSeat.Arm.SEARCH)
    labels = (
        np.where(rows.items_where(lambda scheme: scheme.has_classes), data.reference.label, NONE)[answers.item],
        np.maximum(np.where(unrecorded, suggested(rows)[answers.item], answers.suggestion), NONE),
        np.append(blind.label, NONE)[at],
        answers.label,
    )
    return [
        TrialAnswer(
            arm,
            rows.cases.families[rows.items.family[item]],
            rows.reviewers[reviewer].name,
            int(rows.items.id[item]),
            keys[rows.cases.id[rows.items.case[item]]],
            question.key,
            question.scheme.cites_evidence,
            *(rows.labels.names[code] if code >= 0 else NON_LABELS.get(code, "") for code in said),
        )
        for item, reviewer, *said in zip(answers.item, answers.reviewer, *labels, strict=True)
        for question in [rows.questions[rows.items.question[item]]]
    ]
