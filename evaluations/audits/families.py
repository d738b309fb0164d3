"""What a lead decides about look-alikes: they are one family, or they are not. Nothing merges by itself."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Min

from evaluations.access.scope import require
from evaluations.audits.look_alikes import find_group
from evaluations.audits.results import groups_of
from evaluations.audits.running import audit_again
from evaluations.audits.sealed_merges import check_merge_against_seal
from evaluations.audits.training import forget_training
from evaluations.blinding.sight import bar
from evaluations.corpus.batches import require_no_import
from evaluations.corpus.chunks import chunks
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Bar, Case, Dismissal, LookAlikes, Reviewer, Role, Study, Task, Trial
from evaluations.studies.log import record
from evaluations.studies.turns import mark_changed, turn


def merge_group(lead: Reviewer, uid: UUID, only: Sequence[UUID] = (), across_seal: bool = False) -> None:
    """Make one family of those of a group's cases, or of `only` some of them."""
    require(lead, Role.LEAD)
    with turn(lead.study):
        group = find_group(lead.study, uid)
        chosen = list(Case.objects.filter(study=lead.study, uid__in=only).values_list("pk", flat=True))
        if only and (len(chosen) < max(len(set(only)), 2) or not set(chosen) <= set(group.case_ids)):
            raise Invalid(Problem("name two or more cases of this group", field="cases"))
        check_merge_against_seal(lead, [chosen or group.case_ids], across_seal)
        _merge(lead, [chosen or group.case_ids])
        if len(chosen) in (0, group.size):
            group.delete()


def merge_duplicates(lead: Reviewer, across_seal: bool = False) -> int:
    """Merge every undismissed group that has one and the same text. Gives their number."""
    require(lead, Role.LEAD)
    with turn(lead.study):
        groups = groups_of(lead.study, dismissed=False).filter(kind=LookAlikes.Kind.DUPLICATE)
        if case_ids := list(groups.values_list("case_ids", flat=True)):
            check_merge_against_seal(lead, case_ids, across_seal)
            _merge(lead, case_ids)
        return groups.delete()[0]


def dismiss_group(lead: Reviewer, uid: UUID, reason: str) -> None:
    """It stays dismissed in later audits, for as long as it has the same cases."""
    require(lead, Role.LEAD)
    with turn(lead.study):
        group = find_group(lead.study, uid)
        Dismissal.objects.update_or_create(study=lead.study, group=uid, defaults={"reason": reason})
        record(lead.study, lead, "look-alikes dismissed", kind=group.kind, cases=group.size, reason=reason)
        mark_changed(lead.study)


def restore_group(lead: Reviewer, uid: UUID) -> None:
    require(lead, Role.LEAD)
    with turn(lead.study):
        group = find_group(lead.study, uid)
        if Dismissal.objects.filter(study=lead.study, group=uid).delete()[0]:
            record(lead.study, lead, "look-alikes restored", kind=group.kind, cases=group.size)
            mark_changed(lead.study)


def _merge(lead: Reviewer, groups: list[list[int]]) -> None:
    study = lead.study
    require_no_import(study)
    if any(trial.running for trial in Trial.objects.filter(study=study)):
        raise Conflict("A trial is running, and its plan rests on the families. Merge them once it has ended.")
    joined = 0
    for case_ids in groups:
        families: set[str] = set()
        for chunk in chunks(case_ids):
            families.update(Case.objects.filter(pk__in=chunk).values_list("family", flat=True))
        kept, *others = sorted(families)
        if others:
            _rename(study, others, kept)
            joined += len(others)
    if joined:
        record(study, lead, "families merged", groups=len(groups), families_fewer=joined)
        forget_training(study, splits_changed=False)
        mark_changed(study)
    audit_again(study)


def _rename(study: Study, families: list[str], kept: str) -> None:
    """Whoever was barred from any of the families is barred from the merged one, and gives up what they hold in it."""
    barred = set(Bar.objects.filter(study=study, family=kept).values_list("reviewer", flat=True))
    for chunk in chunks(families):
        cases = Case.everything.filter(study=study, family__in=chunk)
        Task.objects.filter(case__in=cases).update(family=kept)
        cases.update(family=kept)
        Reviewer.objects.filter(study=study, last_family__in=chunk).update(last_family=kept)
        bars = Bar.objects.filter(study=study, family__in=chunk)
        barred.update(bars.values_list("reviewer", flat=True))
        bars.delete()
    merged = Case.everything.filter(study=study, family=kept)
    merged.update(deal_order=merged.aggregate(lowest=Min("deal_order"))["lowest"])
    for reviewer in Reviewer.objects.filter(pk__in=barred):
        reviewer.study = study
        bar(reviewer, kept)
