from typing import Any

from django.db import migrations

FUNCTIONS = {
    "evaluations.audits.running.audit_job": "audit.run",
    "evaluations.audits.baseline.baseline_job": "baseline.fit",
    "evaluations.studies.backlog.catch_up_job": "changes.apply",
    "evaluations.references.shelf.export_job": "export.write",
    "evaluations.importers.recovery.clear_up": "import.clear_up",
    "evaluations.reports.overview.refresh_job": "overview.compute",
    "evaluations.studies.resets.send_reset": "password_reset.send",
    "evaluations.reports.versions.comparison_job": "reference_set.compare",
    "evaluations.references.shelf.freeze_job": "reference_set.freeze",
    "evaluations.reports.refreshing.report_job": "report.compute",
    "evaluations.reports.sealed.sealed_report_job": "report.compute_sealed",
    "evaluations.scoring.running.scorer_job": "scorer.run",
    "evaluations.editing.starting.copy_cases": "study.copy_cases",
    "evaluations.studies.lifecycle.deletion_job": "study.delete",
    "evaluations.editing.uploads.load": "upload.import",
    "evaluations.editing.uploads.load_study": "upload.import_study",
    "evaluations.editing.uploads.look": "upload.preview",
    "evaluations.audits.running.store_findings": "audit.store_findings",
    "evaluations.editing.documents.move_cases": "cases.move_to_document",
    "evaluations.audits.merging.merge_families": "families.merge",
    "evaluations.editing.catching_up.add_items": "items.add",
    "evaluations.editing.catching_up.recompute_statuses": "items.recompute_statuses",
    "evaluations.editing.catching_up.retire_old_items": "items.retire_old",
    "evaluations.audits.mappings.store_mapped": "mapping.store_answers",
    "evaluations.blinding.looks.store_texts": "opening.store_texts",
    "evaluations.editing.verdicts.outdate_passes": "passes.outdate",
    "evaluations.editing.right_answers.carry_right_answers": "right_answers.carry",
    "evaluations.scoring.placing.forget_placements": "sample.forget_placements",
    "evaluations.scoring.placing.leave_out_unchosen": "sample.leave_out_unchosen",
    "evaluations.scoring.placing.pick_outputs": "sample.pick_outputs",
    "evaluations.scoring.placing.place_outputs": "sample.place_outputs",
    "evaluations.scoring.placing.plan_sample": "sample.plan",
    "evaluations.scoring.placing.take_all_in": "sample.take_all_in",
    "evaluations.scoring.placing.unpick_settled_conflicts": "sample.unpick_settled",
    "evaluations.scoring.catalogue.delete_verdicts": "scorer.delete_verdicts",
    "evaluations.assignment.naming.free_rest": "seats.free",
    "evaluations.assignment.naming.name_rest": "seats.name",
    "evaluations.audits.splits.set_splits": "splits.set",
    "evaluations.trials.starting.fill_trial": "trial.fill",
}
EVENTS = {
    "act redone": "act.redone",
    "audit downloaded": "audit.downloaded",
    "backup taken": "backup.taken",
    "baseline fitted": "baseline.fitted",
    "case excluded": "case.excluded",
    "case restored": "case.restored",
    "case returned": "case.returned",
    "case set aside": "case.set_aside",
    "cases assigned": "cases.assigned",
    "cases picked": "cases.picked",
    "cases taken back": "cases.taken_back",
    "changes downloaded": "changes.downloaded",
    "imported": "data.imported",
    "decision downloaded": "decision.downloaded",
    "decision signed": "decision.signed",
    "decision terms changed": "decision_terms.changed",
    "document replaced": "document.replaced",
    "export downloaded": "export.downloaded",
    "families merged": "families.merged",
    "merged across a seal": "families.merged_across_seal",
    "invitation accepted": "invitation.accepted",
    "invitation made": "invitation.made",
    "invitation withdrawn": "invitation.withdrawn",
    "link made": "link.made",
    "log downloaded": "log.downloaded",
    "look-alikes dismissed": "look_alikes.dismissed",
    "look-alikes restored": "look_alikes.restored",
    "mapping approved": "mapping.approved",
    "mapping discarded": "mapping.discarded",
    "mapping written": "mapping.written",
    "masking accepted": "masking.accepted",
    "masking changed": "masking.changed",
    "member deactivated": "member.deactivated",
    "member set": "member.set",
    "member signed out": "member.signed_out",
    "practice asked": "practice.asked",
    "practice excused": "practice.excused",
    "probe added": "probe.added",
    "probe removed": "probe.removed",
    "protocol changed": "protocol.changed",
    "question added": "question.added",
    "question changed": "question.changed",
    "question removed": "question.removed",
    "quota set": "quota.set",
    "reference set downloaded": "reference_set.downloaded",
    "reference set frozen": "reference_set.frozen",
    "report downloaded": "report.downloaded",
    "sample drawn": "sample.drawn",
    "sample dropped": "sample.dropped",
    "scorer defined": "scorer.defined",
    "scorer removed": "scorer.removed",
    "scorer run": "scorer.run",
    "seal lifted": "seal.lifted",
    "seat freed": "seat.freed",
    "split sealed": "split.sealed",
    "splits made": "splits.made",
    "study closed": "study.closed",
    "study copied": "study.copied",
    "exported": "study.exported",
    "study launched": "study.launched",
    "study paused": "study.paused",
    "study reopened": "study.reopened",
    "study resumed": "study.resumed",
    "study started": "study.started",
    "suggestions chosen": "suggestions.chosen",
    "tag checked": "tag.checked",
    "team rules changed": "team_rules.changed",
    "trial ended": "trial.ended",
    "trial started": "trial.started",
    "trial cases reassigned": "trial_cases.reassigned",
}
COLUMNS = (("Job", "function", FUNCTIONS), ("PendingChange", "function", FUNCTIONS), ("Event", "action", EVENTS))


def store_keys(apps: Any, schema_editor: Any) -> None:
    """Work was named by its module path, and events by a phrase. `migrate` has dropped the log's triggers."""
    for model, field, keys in COLUMNS:
        rows = apps.get_model("evaluations", model)._base_manager
        for old in keys.keys() & set(rows.values_list(field, flat=True).distinct()):
            rows.filter(**{field: old}).update(**{field: keys[old]})
    if schema_editor.connection.vendor == "postgresql":
        # A restore runs every migration in one transaction, and a table with checks pending cannot be altered.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0008_acts"),
    ]

    operations = [
        migrations.RunPython(store_keys),
    ]
