"""Who belongs to a study."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django.dispatch import Signal

from evaluations.access.accounts import folded_name, refuse_worker
from evaluations.errors import Conflict, Invalid
from evaluations.models import Answer, Bar, Batch, Reviewer, Role, Ruling, Study, User
from evaluations.models.studies import EVERY_CASE
from evaluations.studies.events import EventKey, emit
from evaluations.studies.horizons import find_horizon
from evaluations.studies.transactions import study_transaction
from evaluations.studies.work_counts import add_bars

# Sent with `member`, within the transaction that gives the role, for the layers that keep seats and exposures.
role_given = Signal()


def reviewing_members(study: Study) -> QuerySet[Reviewer]:
    """The active members who can be given work: all but those who are or have been viewers."""
    return Reviewer.objects.filter(study=study, active=True).exclude(user=None).exclude(unblinded_through=EVERY_CASE)


def add_member(study: Study, user: User, role: str, by: Reviewer | None = None) -> Reviewer:
    """Add a member, or give one another role. An imported reviewer of the same name is taken to be this person."""
    check_role(role)
    with study_transaction(study):
        reviewers = Reviewer.objects.filter(study=study)
        member = reviewers.filter(user=user).first() or imported_as(study, user)
        if role != Role.ANNOTATOR or member is None or member.user_id is None:
            refuse_worker(user, "other role or study")
        if member and member.discarded_at:
            raise Conflict(f"The answers of {member.name} are discarded. A lead must first count them again.")
        if member is None:
            member = Reviewer(study=study, name=user.username)
        elif role != Role.ADMIN:
            keep_an_admin(member)
        if role == Role.ANNOTATOR:
            require_may_review(member)
        member.study, member.user, member.role, member.active = study, user, role, True
        member.save()
        _bar_from_imported_families(member)
        emit(study, by, EventKey.MEMBER_SET, name=member.name, role=role)
        role_given.send(Reviewer, member=member)
    return member


def require_may_review(member: Reviewer) -> None:
    if member.has_been_viewer:
        raise Conflict(f"{member.name} could see the results as a viewer, and so can never review in this study.")


def imported_as(study: Study, user: User) -> Reviewer | None:
    """Find the imported reviewer with this account's name. Not by `iexact`, which on SQLite tells "É" from "é"."""
    name, imported = folded_name(user.username), Reviewer.objects.filter(study=study, user=None).order_by("pk")
    return next((each for each in imported if folded_name(each.name) == name), None)


def check_role(role: str) -> None:
    if role not in Role.values:
        raise Invalid(f'The role "{role}" is not one of {", ".join(Role.values)}.')


def keep_an_admin(leaving: Reviewer) -> None:
    admins = Reviewer.objects.filter(study=leaving.study_id, role=Role.ADMIN, active=True)
    if leaving.is_admin and leaving.active and not admins.exclude(pk=leaving.pk).exists():
        raise Conflict(f"{leaving.name} is this study's only admin. Make someone else an admin first.")


def imported_families(member: Reviewer) -> set[str]:
    """The families that they labelled elsewhere. They are barred from these, since we cannot know what they saw."""
    return _families(_imported_labels(member))


def families_to_bar(member: Reviewer, batch: int) -> set[str]:
    """The families that one import shows them to have labelled.

    A study's first import may be an export, which has said how far their bars reach.
    """
    families = _families(each.filter(batch=batch) for each in _imported_labels(member))
    if families and not Batch.objects.filter(study=member.study_id, pk__lt=batch).exists():
        families.difference_update(Bar.objects.filter(reviewer=member).values_list("family", flat=True))
    return families


def _bar_from_imported_families(member: Reviewer) -> None:
    """Bar them from what each such family held when their labels came."""
    batches = {pk for each in _imported_labels(member) for pk in each.values_list("batch", flat=True).distinct()}
    for batch in sorted(batches):
        add_bars(member, families_to_bar(member, batch), find_horizon(member.study, batch))


def _imported_labels(member: Reviewer) -> list[QuerySet[Any]]:
    return [model.objects.filter(reviewer=member, batch__isnull=False) for model in (Answer, Ruling)]


def _families(labels: Iterable[QuerySet[Any]]) -> set[str]:
    return {family for each in labels for family in each.values_list("item__case__family", flat=True).distinct()}
