"""A study's running figures. A job computes them, so that showing them costs the same for any size of study."""

import json
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from evaluations.adjudication.queue import TO_DO, queued_items
from evaluations.assignment.work_left import count_work_left
from evaluations.blinding import exposures
from evaluations.blinding.layout import progress
from evaluations.editing.item_updates import settled_view
from evaluations.formats.versions import REPORT
from evaluations.models import Job, Overview, Reviewer, Ruling, Snapshot, Study
from evaluations.reports.guidance_agreement import GuidanceAgreement, compute_by_version
from evaluations.reports.report_jobs import ask_for, paced
from evaluations.reports.sections import workflow
from evaluations.reports.sections.review import compute as review
from evaluations.reports.sections.review.figures import QuestionSummary, ReviewTotals
from evaluations.reports.sections.workflow import BlindWorkflow, Workflow
from evaluations.reports.snapshots import read_report_data
from evaluations.studies.questions import current_questions
from evaluations.studies.tool_versions import read_tool_versions
from evaluations.studies.transactions import study_transaction


class RunningFigures(ReviewTotals):
    """What a lead may see. Fields are listed, so that nothing added to the report reaches one who is still blind."""

    questions: dict[str, QuestionSummary]
    overall: QuestionSummary | None
    workflow: Workflow | BlindWorkflow
    guidance: list[GuidanceAgreement] = []


@dataclass(frozen=True)
class Results:
    """A study's running figures.

    `figures` is None until the first job has finished. `error` says why the last one did not.
    """

    fresh: bool
    computed_at: datetime | None
    figures: RunningFigures | None
    error: str = ""


def next_step(admin: Reviewer) -> str:
    """Where someone who runs a study alone goes next: "review", "queue", "report" or "references"."""
    study, unblinded = admin.study, exposures.is_unblinded(admin)
    if unblinded and Snapshot.objects.filter(study=study).exists():
        return "references"
    if study.decided_at:
        return "report"
    if not unblinded and admin.unblinded_through is not None and count_work_left(admin).any:
        return "review"
    if not unblinded and not admin.locked_count and progress(admin).total:
        return "review"
    if not exposures.results_are_open(admin):
        return "queue"
    ruled = Ruling.objects.filter(reviewer=admin).exists()
    return "queue" if not ruled and queued_items(admin, TO_DO).exists() else "report"


def refresh_job(job: Job, revision: int) -> None:
    with paced(job) as study:
        refresh(study)


def results(lead: Reviewer) -> Results:
    """Give the stored figures that this lead may see. If the study has moved on, newer ones are asked for."""
    exposures.log_results_seen(lead)
    study = lead.study
    stored = Overview.objects.filter(study=study).first()
    given = json.loads(stored.text) if stored else {}
    if given.pop("format", None) != REPORT:
        stored = None
    fresh = stored is not None and stored.revision >= study.revision
    error = "" if fresh else ask_for(refresh_job, study).error
    if stored is None:
        return Results(False, None, None, error)
    figures = RunningFigures.model_validate(given)
    # The running figures cover the sealed cases too, so under a seal they say nothing of a model.
    if study.protocol.sealed or not exposures.is_unblinded(lead):
        figures.workflow = BlindWorkflow.taken_from(figures.workflow)
    if _would_score_a_version(lead):
        _drop_label_counts(study, figures)
    return Results(fresh, stored.at, figures, error)


def _would_score_a_version(lead: Reviewer) -> bool:
    """Whether the counts of labels, less last week's, would give a blind lead the score of the outputs added since."""
    if exposures.is_unblinded(lead):
        return False
    came_later = lead.unblinded_through is not None and lead.unblinded_through_output < lead.study.newest_output
    return came_later or bool(read_tool_versions(lead.study).joined)


def _drop_label_counts(study: Study, figures: RunningFigures) -> None:
    of_cases = {
        each.key for each in current_questions(study) if each.scheme.about != "output" and not each.scheme.paired
    }
    of_outputs = [each for key, each in figures.questions.items() if key not in of_cases]
    for each in (*of_outputs, *([figures.overall] if of_outputs and figures.overall else ())):
        each.support = {}


def refresh(study: Study) -> None:
    """Compute the running figures and store them."""
    with settled_view(study):
        data = read_report_data(study, study.protocol.reference, "all")
        unsealed = read_report_data(study, study.protocol.reference) if study.protocol.sealed else None
        by_version = compute_by_version(data.rows)
    revision, at = study.revision, timezone.now()
    reviewed = review.compute(data)
    summaries = {key: QuestionSummary.taken_from(section) for key, section in reviewed.sections.items()}
    if unsealed:
        # Labels are counted in the unsealed cases alone. Statuses and agreement tell no label, and cover every case.
        for key, section in review.compute(unsealed).sections.items():
            summaries[key].support = section.support
    figures = RunningFigures(
        **dict(reviewed.totals),
        questions={key: summary for key, summary in summaries.items() if key is not None},
        overall=summaries[reviewed.overall.key] if reviewed.overall else None,
        workflow=workflow.compute(data, with_rows=False),
        guidance=by_version,
    )
    text = json.dumps(figures.as_json() | {"format": REPORT}, allow_nan=False)
    with study_transaction(study):
        Overview.objects.update_or_create(study=study, defaults={"revision": revision, "at": at, "text": text})
