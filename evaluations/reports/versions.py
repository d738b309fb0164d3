"""Two reference sets compared: what changed between them, and what that does to each score.

Both are scored on today's predictions, so any difference comes from the reference alone.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import get_args

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from evaluations.blinding.exposures import require_unblinded
from evaluations.errors import Invalid
from evaluations.formats.writers import csv_chunks
from evaluations.jobs.keys import key_of
from evaluations.models import Job, ReferenceSet, Reviewer, Study
from evaluations.references.changes import Change, Kind, changes
from evaluations.references.rows import find_set
from evaluations.reports.report import Report, read_report
from evaluations.reports.report_jobs import ask_for, job_under_way, paced
from evaluations.reports.snapshots import fresh_snapshot
from evaluations.reports.values import Figures
from evaluations.stats.estimate import Estimate
from evaluations.studies.events import EventKey, emit

LISTED = 200


class MovedScore(Figures):
    """One score against each of two reference sets."""

    question: str | None
    of: str
    """The model or tool."""
    measure: str
    before: Estimate | None
    after: Estimate | None
    change: float | None


class Differences(Figures):
    counts: dict[str, int]
    """By kind of change."""
    changes: list[Change]
    """The first of them. The CSV has them all."""
    scores: list[MovedScore]


class SetComparison(Figures):
    old: str
    new: str
    result: Differences | None
    """Null until its job has finished."""
    error: str
    fresh: bool
    """Whether `result` is of the study as it is now."""


def compare_sets(admin: Reviewer, old: str, new: str, polling: bool = False) -> SetComparison:
    """Give the comparison of two sets, or ask for it.

    A page that is `polling` takes the result of the job that it started, even if the study has moved on since.
    """
    require_unblinded(admin)
    study = admin.study
    old, new = (each.name for each in _pair(study, old, new))
    key = f"{old} {new}"
    jobs = Job.objects.filter(study=study, function=key_of(comparison_job), key=key, state=Job.State.DONE)
    waited = polling and not job_under_way(comparison_job, study, key)
    if (job := jobs.last()) and ((fresh := job.params["revision"] == study.revision) or waited):
        return SetComparison(old=old, new=new, result=Differences.model_validate(job.result), error="", fresh=fresh)
    return SetComparison(old=old, new=new, result=None, error=ask_for(comparison_job, study, key).error, fresh=False)


def download_changes(admin: Reviewer, old: str, new: str) -> StreamingHttpResponse:
    require_unblinded(admin)
    first, second = _pair(admin.study, old, new)
    emit(admin.study, admin, EventKey.CHANGES_DOWNLOADED, old=first.name, new=second.name)
    rows = csv_chunks([field.name for field in fields(Change)], map(asdict, changes(first, second)))
    name = content_disposition_header(True, f"{admin.study.slug}-{first.name}-to-{second.name}.csv")
    return StreamingHttpResponse(rows, content_type="text/csv; charset=utf-8", headers={"Content-Disposition": name})


def comparison_job(job: Job, revision: int) -> object:
    """Compare the two sets that the job's key names."""
    with paced(job) as study:
        return _compare(study, *_pair(study, *job.key.split())).as_json()


def _compare(study: Study, old: ReferenceSet, new: ReferenceSet) -> Differences:
    counts, listed = Counter[str](), list[Change]()
    for change in changes(old, new):
        counts[change.kind] += 1
        # Kind by kind, so that many additions cannot crowd out one label that turned into another.
        if counts[change.kind] <= LISTED:
            listed.append(change)
    listed.sort(key=lambda change: get_args(Kind).index(change.kind))
    before, after = (dict(_scores(read_report(fresh_snapshot(study, each.name).text))) for each in (old, new))
    scores = [_moved(*key, before.get(key), after.get(key)) for key in before | after]
    # Twenty rows of baseline runs would bury the team's own models.
    baselines = study.protocol.baselines
    scores.sort(key=lambda score: (score.of.partition(", run ")[0] in baselines, -abs(score.change or 0)))
    return Differences(counts=counts, changes=listed[:LISTED], scores=scores)


def _pair(study: Study, old: str, new: str) -> tuple[ReferenceSet, ReferenceSet]:
    first, second = sorted((find_set(study, old), find_set(study, new)), key=lambda each: each.number)
    if first == second:
        raise Invalid("Choose two different reference sets.")
    return first, second


def _scores(report: Report) -> Iterator[tuple[tuple[str | None, str, str], Estimate]]:
    sections = report.leading_sections
    for section in sections:
        for entry in section.models:
            runs = section.model_ranges[entry.model].runs
            name = entry.model + (f", run {entry.model_run}" if runs > 1 else "")
            yield (section.key, name, "Accuracy"), entry.accuracy
            if entry.classes:
                yield (section.key, name, "Macro-F1"), entry.macro_f1
    for key, section in report.questions.items():
        for tool, scores in section.tools.items():
            yield (key, tool, "Score"), scores.score


def _moved(question: str | None, of: str, measure: str, before: Estimate | None, after: Estimate | None) -> MovedScore:
    old, new = (estimate.value if estimate else None for estimate in (before, after))
    change = None if old is None or new is None else new - old
    return MovedScore(question=question, of=of, measure=measure, before=before, after=after, change=change)
