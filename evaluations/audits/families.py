"""What a lead decides about look-alikes: they are one family, or they are not. Nothing merges by itself."""

from collections.abc import Sequence
from uuid import UUID

from evaluations.access.scope import require_role
from evaluations.audits.family_merges import count_sealed_merges, merge_families, plan_renames
from evaluations.audits.look_alikes import find_group
from evaluations.audits.results import groups_of
from evaluations.audits.training_claims import forget_training
from evaluations.corpus.batches import newest_case, require_no_import
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Act, Case, Dismissal, LookAlikes, Reviewer, Role, Trial
from evaluations.models.bulk import among
from evaluations.studies.acts import record_act
from evaluations.studies.backlog import apply_later, caught_up
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed, study_transaction


def merge_group(lead: Reviewer, uid: UUID, only: Sequence[UUID] = (), across_seal: bool = False) -> None:
    """Make one family of those of a group's cases, or of `only` some of them."""
    require_role(lead, Role.LEAD)
    with caught_up(lead.study):
        group = find_group(lead.study, uid)
        chosen = list(Case.objects.filter(study=lead.study, uid__in=only).values_list("pk", flat=True))
        if only and (len(chosen) < max(len(set(only)), 2) or not set(chosen) <= set(group.case_ids)):
            raise Invalid(Problem("name two or more cases of this group", field="cases"))
        _merge(lead, [chosen or group.case_ids], [group.pk] if len(chosen) in (0, group.size) else [], across_seal)


def merge_duplicates(lead: Reviewer, across_seal: bool = False) -> int:
    """Merge every undismissed group that has one and the same text. Gives their number."""
    require_role(lead, Role.LEAD)
    with caught_up(lead.study):
        groups = groups_of(lead.study, dismissed=False).filter(kind=LookAlikes.Kind.DUPLICATE)
        if cases_of := dict(groups.values_list("pk", "case_ids")):
            _merge(lead, list(cases_of.values()), list(cases_of), across_seal)
        return len(cases_of)


def dismiss_group(lead: Reviewer, uid: UUID, reason: str) -> None:
    """Record that a group is not one family.

    It stays dismissed in later audits, for as long as it has the same cases.
    """
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        group = find_group(lead.study, uid)
        Dismissal.objects.update_or_create(study=lead.study, group=uid, defaults={"reason": reason})
        emit(lead.study, lead, EventKey.LOOK_ALIKES_DISMISSED, kind=group.kind, cases=group.size, reason=reason)
        mark_changed(lead.study)


def restore_group(lead: Reviewer, uid: UUID) -> None:
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        group = find_group(lead.study, uid)
        if Dismissal.objects.filter(study=lead.study, group=uid).delete()[0]:
            emit(lead.study, lead, EventKey.LOOK_ALIKES_RESTORED, kind=group.kind, cases=group.size)
            mark_changed(lead.study)


def _merge(lead: Reviewer, groups: list[list[int]], settled: list[int], across_seal: bool) -> None:
    """Merge the families of each group of cases, and remove the `settled` look-alikes. Call it within `caught_up`."""
    study = lead.study
    study.refresh_from_db()
    newest = newest_case(study)
    crossing, renames = count_sealed_merges(study, groups, across_seal), plan_renames(study, groups)
    kept = {rename.old: rename.kept for rename in renames if rename.old != rename.kept}
    moved = Case.objects.filter(study=study, family__in=among(kept, "text")).values_list("key", "family")
    changes = {key: (family, kept[family]) for key, family in moved}
    with study_transaction(study):
        require_no_import(study)
        if newest_case(study) != newest:
            raise Conflict("Cases were imported meanwhile, so nothing was merged. Try again.")
        if any(trial.running for trial in Trial.objects.filter(study=study)):
            raise Conflict("A trial is running, and its plan rests on the families. Merge them once it has ended.")
        if crossing:
            emit(study, lead, EventKey.FAMILIES_MERGED_ACROSS_SEAL, groups=crossing)
        if joined := sum(rename.old != rename.kept for rename in renames):
            emit(study, lead, EventKey.FAMILIES_MERGED, groups=len(groups), families_fewer=joined)
            record_act(study, lead, Act.Kind.FAMILY, changes)
            forget_training(study, splits_changed=False)
        apply_later(study, merge_families, sum(rename.items for rename in renames), renames=renames, group_ids=settled)
