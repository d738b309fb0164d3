"""Taking a case out of the study's results, and putting it back. Its answers are kept either way."""

from evaluations.assignment.seats import end_leases_on
from evaluations.assignment.task_plan import plan_tasks
from evaluations.corpus.item_status import recompute
from evaluations.errors import Invalid, Problem
from evaluations.models import Act, Case, Reviewer
from evaluations.review.transactions import require_not_closed
from evaluations.studies.acts import record_act
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction


def exclude_case(lead: Reviewer, case: Case, reason: str) -> None:
    if not reason.strip():
        raise Invalid(Problem("give a reason", field="reason"))
    _set_exclusion(lead, case, reason.strip(), EventKey.CASE_EXCLUDED)


def restore_case(lead: Reviewer, case: Case) -> None:
    _set_exclusion(lead, case, "", EventKey.CASE_RESTORED)


def _set_exclusion(lead: Reviewer, case: Case, reason: str, event: EventKey) -> None:
    study = lead.study
    with study_transaction(study):
        require_not_closed(study)
        case.refresh_from_db(fields=["exclusion"])
        record_act(study, lead, Act.Kind.EXCLUSION, {case.key: (bool(case.exclusion), bool(reason))})
        case.exclusion = reason
        case.save(update_fields=["exclusion"])
        if reason:
            end_leases_on(study, case)
        recompute(study, list(case.items.values_list("pk", flat=True)))
        plan_tasks(study, [case.pk])
        emit(study, lead, event, case=str(case.uid), reason=reason)
