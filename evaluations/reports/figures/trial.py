"""The report's `trial`: the newest one planned here, or else the imported `search` and `assisted` answers."""

from collections import Counter
from datetime import datetime

import numpy as np
from django.db.models import Min, QuerySet

from evaluations.blinding.sight import require_unblinded
from evaluations.corpus.predictions import presumed_run
from evaluations.models import (
    Act,
    Answer,
    Case,
    Exposure,
    Origin,
    PastEntry,
    Reviewer,
    Snapshot,
    Study,
    Trial,
    TrialSeat,
)
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.workflow import suggested, visits
from evaluations.reports.reading.columns import integers, positions
from evaluations.reports.reading.earlier import read_earlier
from evaluations.reports.reading.rows import NOT_RECORDED, ORIGINS, Answers
from evaluations.reports.sections import Json
from evaluations.reports.wording import verdict_sentence
from evaluations.schemes import questions
from evaluations.stats.codes import ABSTAIN, NONE, UNREADABLE
from evaluations.studies.acts import changes_since
from evaluations.studies.consistency import consistent_view
from evaluations.trials.analysis import Judged, Sitting, figures, misled_answers
from evaluations.trials.drawing import QUESTION_TYPES
from evaluations.trials.progress import find_trial, trials_of
from evaluations.trials.results import results

ONLY_IF_PLANNED = ("number", "reference_sha256", "timing", "seed", "left_out", "replaced", "lookups")
NON_LABELS = {ABSTAIN: questions.ABSTAIN, UNREADABLE: questions.UNREADABLE}


def compute(basis: Basis, report: Json) -> None:
    trial, report["trial"] = trials_of(basis.rows.study).first(), None
    if found := results(trial) if trial else _run_elsewhere(basis):
        summary, judged = found
        misled = positions(basis.rows.items.id, integers([row.item for row in judged if row.misled]))
        rows = basis.ledger.mark("misled", "A suggestion misled in the trial", np.unique(misled[misled >= 0]))
        report["trial"] = _worded(summary) | {"misled_rows": rows}


def trial_results(trial: Trial) -> Json:
    """One trial's results, as the report holds the newest. Call it within `consistent_view`."""
    return _worded(results(trial)[0])


def results_for(admin: Reviewer, number: int) -> Json:
    require_unblinded(admin)
    with consistent_view():
        return trial_results(find_trial(admin.study, number))


def _worded(summary: Json) -> Json:
    """A trial that was planned here and one that was imported have the same keys."""
    neither = dict.fromkeys(ONLY_IF_PLANNED) | {"met_twice": 0, "own_reference": False}
    return {"sentence": verdict_sentence(summary)} | neither | summary


def _run_elsewhere(today: Basis) -> tuple[Json, list[Judged]] | None:
    """Its plan is not known, so nothing counts as missing. It is scored against the report's reference.

    Like a trial that has finished here, it keeps the cases, families and questions that it had when it arrived.
    """
    stored = Answer.objects.filter(study=today.rows.study, stage__in=TrialSeat.Arm.values)
    if (arrived := _arrival(stored)) is None:
        return None
    changes = [each for each in changes_since(today.rows.study, arrived) if each.kind != Act.Kind.PROTOCOL]
    rows, reference = read_earlier(today.rows, today.reference, changes)
    basis = Basis(rows, reference, today.ledger)
    arms = {arm: rows.answers.at(arm) for arm in TrialSeat.Arm.values}
    if not any(each.item.size for each in arms.values()):
        return None
    keys = dict(Case.with_exercises.filter(study=rows.study).values_list("pk", "key"))
    judged = [row for arm, answers in arms.items() for row in _judged(basis, arm, answers, keys)]
    sittings = []
    for arm, answers in arms.items():
        _, sat = visits(rows, answers)
        sittings += [
            Sitting(arm, rows.cases.families[family], rows.reviewers[reviewer].name, unreadable, seconds)
            for family, reviewer, unreadable, seconds in zip(
                sat.family, sat.reviewer, sat.unreadable, sat.seconds, strict=True
            )
        ]
    items = np.unique(np.concatenate([answers.item for answers in arms.values()]))
    origins = Counter(ORIGINS[code] for code in reference.origin[items[reference.label[items] >= 0]])
    met = Counter((reviewer, family) for _, reviewer, family in {(row.arm, row.reviewer, row.family) for row in judged})
    run = presumed_run(rows.study)
    sealed = set(Case.objects.filter(study=rows.study, split__in=today.rows.left_out).values_list("key", flat=True))
    unsealed = [row for row in judged if row.case not in sealed]
    return figures(judged, sittings, "missed_evidence", planned=_at_first_look(rows.study, stored, arrived, judged)) | {
        "reference": reference.source,
        "model": run and run.model,
        "model_run": run and run.run,
        "simulated": any((answers.origin != ORIGINS.index(Origin.HUMAN)).any() for answers in arms.values()),
        "misled": misled_answers(unsealed),
        "origin": dict(sorted(origins.items())),
        "met_twice": sum(times > 1 for times in met.values()),
        "own_reference": reference.from_answers and any(row.first for row in judged),
    }, unsealed


def _arrival(answers: QuerySet[Answer]) -> datetime | None:
    """When both arms were there. Answers that an export brought with its history count from when they were given."""
    times = []
    for arm in TrialSeat.Arm.values:
        if first := answers.filter(stage=arm).select_related("batch").order_by("pk").first():
            restored = PastEntry.objects.filter(study=first.study_id, batch=first.batch).exists()
            times.append(first.batch.created_at if first.batch and not restored else first.at)
    return max(times, default=None)


def _at_first_look(
    study: Study, answers: QuerySet[Answer], arrived: datetime, judged: list[Judged]
) -> list[Judged] | None:
    """The rows without the answers that came after the results could be seen; None if none did."""
    looks = (Exposure.objects.filter(study=study, kind=Exposure.Kind.UNBLINDED), Snapshot.objects.filter(study=study))
    firsts = (each.filter(at__gt=arrived).aggregate(first=Min("at"))["first"] for each in looks)
    look = min(filter(None, firsts), default=None)
    late = set(answers.filter(at__gt=look).values_list("item", "reviewer__name", "stage")) if look else set()
    return [row for row in judged if (row.item, row.reviewer, row.arm) not in late] if late else None


def _judged(basis: Basis, arm: str, answers: Answers, keys: dict[int, str]) -> list[Judged]:
    """A reviewer's blind answer is their first, and a suggestion that was not recorded is the suggesting model's."""
    rows, width = basis.rows, len(basis.rows.reviewers)
    blind = rows.answers.at(Answer.Stage.BLIND)
    at = positions(blind.item * width + blind.reviewer, answers.item * width + answers.reviewer)
    unrecorded = (answers.suggestion == NOT_RECORDED) | (arm == TrialSeat.Arm.SEARCH)
    labels = (
        np.where(rows.of_type(*QUESTION_TYPES), basis.reference.label, NONE)[answers.item],
        np.maximum(np.where(unrecorded, suggested(rows)[answers.item], answers.suggestion), NONE),
        np.append(blind.label, NONE)[at],
        answers.label,
    )
    return [
        Judged(
            arm,
            rows.cases.families[rows.items.family[item]],
            rows.reviewers[reviewer].name,
            int(rows.items.id[item]),
            keys[rows.cases.id[rows.items.case[item]]],
            question.key,
            question.scheme.type == "evidence",
            *(rows.labels.names[code] if code >= 0 else NON_LABELS.get(code, "") for code in said),
        )
        for item, reviewer, *said in zip(answers.item, answers.reviewer, *labels, strict=True)
        for question in [rows.questions[rows.items.question[item]]]
    ]
