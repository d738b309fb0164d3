"""The keys under which rows name the work that they wait for.

A key is stored, so it never changes. To move or rename a function, change only its path here.
"""

from collections.abc import Callable
from typing import Any

from django.utils.module_loading import import_string

# For `queue.enqueue`.
JOBS = {
    "audit.run": "evaluations.audits.jobs.audit_job",
    "baseline.fit": "evaluations.audits.baseline.baseline_job",
    "changes.apply": "evaluations.studies.backlog.catch_up_job",
    "document.read": "evaluations.editing.documents.reading_job",
    "export.write": "evaluations.exports.downloads.export_job",
    "import.clear_up": "evaluations.importers.recovery.clear_up_job",
    "notifications.send": "evaluations.notifying.deliveries.delivery_job",
    "overview.compute": "evaluations.reports.overview.refresh_job",
    "password_reset.send": "evaluations.studies.resets.send_reset",
    "reference_set.compare": "evaluations.reports.versions.comparison_job",
    "reference_set.freeze": "evaluations.references.sets.freeze_job",
    "report.compute": "evaluations.reports.report_jobs.report_job",
    "report.compute_sealed": "evaluations.reports.sealed.sealed_report_job",
    "review.look": "evaluations.reports.looks.look_job",
    "scorer.run": "evaluations.scoring.scorer_runs.scorer_job",
    "study.copy_cases": "evaluations.editing.new_studies.copy_cases",
    "study.delete": "evaluations.studies.lifecycle.deletion_job",
    "upload.import": "evaluations.uploads.workflow.import_job",
    "upload.import_study": "evaluations.uploads.workflow.import_study_job",
    "upload.preview": "evaluations.uploads.workflow.preview_job",
}
# For `backlog.apply_later`.
CHANGES = {
    "audit.store_findings": "evaluations.audits.jobs.store_findings",
    "cases.move_to_document": "evaluations.editing.documents.move_cases",
    "discard.follow": "evaluations.team.discards.follow_discard",
    "families.merge": "evaluations.audits.family_merges.merge_families",
    "import.withdraw_items": "evaluations.editing.withdrawal.withdraw_items",
    "import.withdraw_rest": "evaluations.editing.withdrawal.withdraw_rest",
    "items.add": "evaluations.editing.item_updates.add_items",
    "items.recompute_statuses": "evaluations.editing.item_updates.recompute_statuses",
    "items.retire_old": "evaluations.editing.item_updates.retire_old_items",
    "items.send_back": "evaluations.adjudication.sending_back.send_items_back",
    "mapping.store_answers": "evaluations.audits.mappings.store_mapped",
    "opening.store_texts": "evaluations.blinding.sealed_looks.store_texts",
    "passes.outdate": "evaluations.editing.outdated_verdicts.outdate_passes",
    "right_answers.carry": "evaluations.editing.right_answers.carry_right_answers",
    "sample.forget_placements": "evaluations.scoring.placements.forget_placements",
    "sample.leave_out_unchosen": "evaluations.scoring.placements.leave_out_unchosen",
    "sample.pick_outputs": "evaluations.scoring.placements.pick_outputs",
    "sample.place_outputs": "evaluations.scoring.placements.place_outputs",
    "sample.plan": "evaluations.scoring.placements.plan_sample",
    "sample.take_all_in": "evaluations.scoring.placements.take_all_in",
    "sample.unpick_settled": "evaluations.scoring.placements.unpick_settled_conflicts",
    "scorer.delete_verdicts": "evaluations.scoring.catalogue.delete_verdicts",
    "seats.free": "evaluations.assignment.named_seats.free_rest",
    "seats.name": "evaluations.assignment.named_seats.name_rest",
    "splits.set": "evaluations.audits.splits.set_splits",
    "tools.spare": "evaluations.assignment.review_end.follow_spared_tools",
    "trial.fill": "evaluations.trials.start.fill_trial",
    "versions.plan": "evaluations.assignment.baseline_change.plan_versions",
}

_PATHS = JOBS | CHANGES
_KEYS = {path: key for key, path in _PATHS.items()}


def key_of(function: Callable[..., Any]) -> str:
    """The key to store for a function. One from outside this app, such as a test's, goes by its own path."""
    path = f"{function.__module__}.{function.__qualname__}"
    if path.startswith("evaluations.") and path not in _KEYS:
        raise LookupError(f"{path} has no key. Add it to evaluations/jobs/keys.py, or correct its path there.")
    return _KEYS.get(path, path)


def function_of(key: str) -> Callable[..., Any]:
    """The function that a stored key names."""
    function: Callable[..., Any] = import_string(_PATHS.get(key, key))
    return function
