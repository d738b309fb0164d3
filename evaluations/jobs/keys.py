"""The keys under which rows name the work that they wait for.

A key is stored, so it never changes. To move or rename a function, change only its path here.
"""

from collections.abc import Callable
from typing import Any

from django.utils.module_loading import import_string

# For `queue.enqueue`.
JOBS = {
    "audit.run": "evaluations.audits.running.audit_job",
    "baseline.fit": "evaluations.audits.baseline.baseline_job",
    "changes.apply": "evaluations.studies.backlog.catch_up_job",
    "export.write": "evaluations.references.shelf.export_job",
    "import.clear_up": "evaluations.importers.recovery.clear_up",
    "overview.compute": "evaluations.reports.overview.refresh_job",
    "password_reset.send": "evaluations.studies.resets.send_reset",
    "reference_set.compare": "evaluations.reports.versions.comparison_job",
    "reference_set.freeze": "evaluations.references.shelf.freeze_job",
    "report.compute": "evaluations.reports.report_jobs.report_job",
    "report.compute_sealed": "evaluations.reports.sealed.sealed_report_job",
    "scorer.run": "evaluations.scoring.running.scorer_job",
    "study.copy_cases": "evaluations.editing.starting.copy_cases",
    "study.delete": "evaluations.studies.lifecycle.deletion_job",
    "upload.import": "evaluations.editing.uploads.load",
    "upload.import_study": "evaluations.editing.uploads.load_study",
    "upload.preview": "evaluations.editing.uploads.look",
}
# For `backlog.apply_later`.
CHANGES = {
    "audit.store_findings": "evaluations.audits.running.store_findings",
    "cases.move_to_document": "evaluations.editing.documents.move_cases",
    "families.merge": "evaluations.audits.merging.merge_families",
    "items.add": "evaluations.editing.catching_up.add_items",
    "items.recompute_statuses": "evaluations.editing.catching_up.recompute_statuses",
    "items.retire_old": "evaluations.editing.catching_up.retire_old_items",
    "mapping.store_answers": "evaluations.audits.mappings.store_mapped",
    "opening.store_texts": "evaluations.blinding.looks.store_texts",
    "passes.outdate": "evaluations.editing.verdicts.outdate_passes",
    "right_answers.carry": "evaluations.editing.right_answers.carry_right_answers",
    "sample.forget_placements": "evaluations.scoring.placing.forget_placements",
    "sample.leave_out_unchosen": "evaluations.scoring.placing.leave_out_unchosen",
    "sample.pick_outputs": "evaluations.scoring.placing.pick_outputs",
    "sample.place_outputs": "evaluations.scoring.placing.place_outputs",
    "sample.plan": "evaluations.scoring.placing.plan_sample",
    "sample.take_all_in": "evaluations.scoring.placing.take_all_in",
    "sample.unpick_settled": "evaluations.scoring.placing.unpick_settled_conflicts",
    "scorer.delete_verdicts": "evaluations.scoring.catalogue.delete_verdicts",
    "seats.free": "evaluations.assignment.naming.free_rest",
    "seats.name": "evaluations.assignment.naming.name_rest",
    "splits.set": "evaluations.audits.splits.set_splits",
    "trial.fill": "evaluations.trials.starting.fill_trial",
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
