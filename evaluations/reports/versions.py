"""Two reference sets compared: what changed between them, and what that does to each score.

Both are scored on today's predictions, so any difference comes from the reference alone.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from typing import get_args

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from evaluations.blinding.sight import require_unblinded
from evaluations.errors import Invalid
from evaluations.formats.writers import csv_chunks
from evaluations.jobs.keys import key_of
from evaluations.models import Job, ReferenceSet, Reviewer, Study
from evaluations.references.changes import Change, Kind, changes
from evaluations.references.rows import find_set
from evaluations.reports.refreshing import ask_for, job_under_way, paced
from evaluations.reports.sections import Json, leading_sections
from evaluations.reports.snapshots import fresh_snapshot
from evaluations.studies.events import EventKey, emit

LISTED = 200


@dataclass(frozen=True)
class Comparison:
    """`result` is None until its job has finished. It has `counts` by kind, the first `changes`, and `scores`."""

    old: str
    new: str
    result: Json | None
    error: str = ""
    # False while there is no result, or if the study has changed since its scores were computed.
    fresh: bool = False


def compare_sets(admin: Reviewer, old: str, new: str, polling: bool = False) -> Comparison:
    """A page that is `polling` takes the result of the job that it started, even if the study has moved on since."""
    require_unblinded(admin)
    study = admin.study
    old, new = (each.name for each in _pair(study, old, new))
    key = f"{old} {new}"
    jobs = Job.objects.filter(study=study, function=key_of(comparison_job), key=key, state=Job.State.DONE)
    waited = polling and not job_under_way(comparison_job, study, key)
    if (job := jobs.last()) and ((fresh := job.params["revision"] == study.revision) or waited):
        return Comparison(old, new, job.result, fresh=fresh)
    return Comparison(old, new, None, ask_for(comparison_job, study, key).error)


def download_changes(admin: Reviewer, old: str, new: str) -> StreamingHttpResponse:
    require_unblinded(admin)
    first, second = _pair(admin.study, old, new)
    emit(admin.study, admin, EventKey.CHANGES_DOWNLOADED, old=first.name, new=second.name)
    rows = csv_chunks([field.name for field in fields(Change)], map(asdict, changes(first, second)))
    name = content_disposition_header(True, f"{admin.study.slug}-{first.name}-to-{second.name}.csv")
    return StreamingHttpResponse(rows, content_type="text/csv; charset=utf-8", headers={"Content-Disposition": name})


def comparison_job(job: Job, revision: int) -> Json:
    """The job's key names the two sets."""
    with paced(job) as study:
        return _compare(study, *_pair(study, *job.key.split()))


def _compare(study: Study, old: ReferenceSet, new: ReferenceSet) -> Json:
    counts, listed = Counter[str](), list[Json]()
    for change in changes(old, new):
        counts[change.kind] += 1
        # Kind by kind, so that many additions cannot crowd out one label that turned into another.
        if counts[change.kind] <= LISTED:
            listed.append(asdict(change))
    listed.sort(key=lambda change: get_args(Kind).index(change["kind"]))
    before, after = (dict(_scores(fresh_snapshot(study, each.name).report)) for each in (old, new))
    scores: list[Json] = [
        dict(zip(("question", "of", "measure"), key, strict=True)) | _moved(before.get(key), after.get(key))
        for key in before | after
    ]
    # Twenty rows of baseline runs would bury the team's own models.
    baselines = study.protocol.baselines
    scores.sort(key=lambda score: (score["of"].partition(", run ")[0] in baselines, -abs(score["change"] or 0)))
    return {"counts": counts, "changes": listed[:LISTED], "scores": scores}


def _pair(study: Study, old: str, new: str) -> tuple[ReferenceSet, ReferenceSet]:
    first, second = sorted((find_set(study, old), find_set(study, new)), key=lambda each: each.number)
    if first == second:
        raise Invalid("Choose two different reference sets.")
    return first, second


def _scores(report: Json) -> Iterator[tuple[tuple[str | None, str, str], Json]]:
    sections = leading_sections(report)
    for section in sections:
        for entry in section["models"]:
            runs = section["model_ranges"][entry["model"]]["runs"]
            name = entry["model"] + (f", run {entry['model_run']}" if runs > 1 else "")
            yield (section["key"], name, "Accuracy"), entry["accuracy"]
            if entry["classes"]:
                yield (section["key"], name, "Macro-F1"), entry["macro_f1"]
    for key, section in report["questions"].items():
        for tool, scores in section["tools"].items():
            yield (key, tool, "Score"), scores["score"]


def _moved(before: Json | None, after: Json | None) -> Json:
    old, new = (estimate["value"] if estimate else None for estimate in (before, after))
    return {"before": before, "after": after, "change": None if old is None or new is None else new - old}
