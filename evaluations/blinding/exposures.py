"""Who has seen what, and what that costs them.

Progress is open to every member. Results are for leads, and end blind amendment of their earlier answers.
Unblinding is for admins, and ends their blind work on the cases and outputs that exist by then. Later ones
are new to them: they can review those blind, and see no result until they unblind again.
A viewer is unblinded from the start; see `viewers`.
"""

from collections.abc import Sequence

from django.db.models import Exists, Max, OuterRef
from django.utils import timezone

from evaluations.access.scope import GRID_READERS, require_role
from evaluations.assignment.named_seats import give_up_seen_work
from evaluations.assignment.second_reviews import is_still_blind, was_asked_again
from evaluations.blinding.sealed_looks import count_look_at_items
from evaluations.corpus.work_horizons import item_horizons
from evaluations.errors import Forbidden
from evaluations.models import Assignment, Case, Exposure, Item, Message, Reviewer, Role, Ruling, Study
from evaluations.studies.horizons import Horizon, horizon_of, unblinded_horizon
from evaluations.studies.transactions import mark_changed, study_transaction
from evaluations.studies.work_counts import add_bars, shut_out_of_all

UNBLINDED_HORIZON = ("unblinded_through", "unblinded_through_output")


class StillBlind(Forbidden):
    """An admin asked for something that needs unblinding first."""


def results_are_open(member: Reviewer) -> bool:
    """Whether showing results now would cost a lead nothing, because they have locked nothing since last time."""
    seen, locked = member.results_seen_at, member.last_locked_at
    return member.is_lead and seen is not None and (locked is None or locked < seen)


def log_results_seen(lead: Reviewer) -> None:
    """Log that a lead has seen results. Call it before sending status counts, agreement, support or the queue."""
    require_role(lead, *GRID_READERS)
    if lead.is_viewer or results_are_open(lead):
        return
    with study_transaction(lead.study):
        lead.results_seen_at = timezone.now()
        lead.save(update_fields=["results_seen_at"])
        Exposure.objects.create(study=lead.study, reviewer=lead, kind=Exposure.Kind.RESULTS)


def is_unblinded(member: Reviewer) -> bool:
    """True for a viewer, and for an admin who has unblinded since the newest case or output was added."""
    return has_unblinded(member) and unblinded_horizon(member).covers(current_horizon(member.study))


def has_unblinded(member: Reviewer) -> bool:
    """True for a viewer, and for an admin who has ever unblinded, whatever has been added since."""
    return member.holds(Role.VIEWER) and member.unblinded_through is not None


def has_unblinded_on(reviewer: Reviewer, item: Item) -> bool:
    """Whether this item's case and outputs existed when they last unblinded, whatever their role is now."""
    if reviewer.unblinded_through is None:
        return False
    return unblinded_horizon(reviewer).covers(item_horizons([item.pk])[item.pk])


def require_unblinded(admin: Reviewer) -> None:
    """Refuse anyone but an unblinded admin.

    Call it before sending a tool's name, a model's score, a case's hidden columns or a download.
    """
    require_role(admin, Role.ADMIN)
    require_full_sight(admin)


def require_full_sight(member: Reviewer) -> None:
    """Refuse anyone but a viewer or an unblinded admin. Only reports and the grid ask for no more than this."""
    require_role(member, Role.VIEWER)
    if not is_unblinded(member):
        raise StillBlind("This shows what reviewers may not know. Unblind first.")


def earlier_sight(member: Reviewer) -> Horizon | None:
    """How far the records reach that an admin may still read after an addition; None if they may read all.

    It refuses anyone who has never unblinded. Only what is stored and never changes may be sent on its strength.
    """
    if has_unblinded(member) and not is_unblinded(member):
        return unblinded_horizon(member)
    require_full_sight(member)
    return None


def unblind(admin: Reviewer, reason: str = "") -> None:
    require_role(admin, Role.ADMIN)
    with study_transaction(admin.study):
        admin.refresh_from_db(fields=UNBLINDED_HORIZON)
        if is_unblinded(admin):
            return
        log_unblinding(admin.study, admin, reason)
        reach = horizon_of(admin.study).widened(unblinded_horizon(admin))
        admin.unblinded_through, admin.unblinded_through_output = reach
        admin.results_seen_at = timezone.now()
        admin.save(update_fields=[*UNBLINDED_HORIZON, "results_seen_at"])
        shut_out_of_all(admin)
        give_up_seen_work(admin)


def log_unblinding(study: Study, admin: Reviewer | None, reason: str) -> Exposure:
    """Store an unblinding.

    Commands that print or write unblinded data call it with no admin, which stands for the operator.
    """
    mark_changed(study)
    case, output = current_horizon(study)
    return Exposure.objects.create(
        study=study,
        reviewer=admin,
        kind=Exposure.Kind.UNBLINDED,
        case_id=case or None,
        newest_output=output,
        reason=reason,
    )


def bar_from_family(reviewer: Reviewer, family: str) -> None:
    """End a reviewer's blind work on what a family holds now, and free their seats there.

    Cases and outputs that come later are open to them, until this is called again. Call it within `study_transaction`.
    """
    add_bars(reviewer, [family])
    give_up_seen_work(reviewer)


def log_suggestions_and_bar(reviewer: Reviewer, case: Case, item: Item | None = None) -> None:
    """Log that a reviewer saw suggestions, and bar them from the family. Call it within `study_transaction`."""
    log_suggestions(reviewer, case, item)
    bar_from_family(reviewer, case.family)


def log_suggestions(reviewer: Reviewer, case: Case, item: Item | None = None) -> None:
    """Log that a reviewer saw suggestions, with no bar.

    This is for a trial: its reviewer goes on in the family, and has no blind work there to lose.
    """
    Exposure.objects.get_or_create(
        study=reviewer.study, reviewer=reviewer, kind=Exposure.Kind.SUGGESTIONS, case=case, item=item, batch=None
    )


def log_answers_seen(lead: Reviewer, items: Sequence[Item]) -> None:
    """Log that a lead saw these items' answers, and bar them from the families.

    Call it within `study_transaction`. Looking again is logged only if someone has ruled since.
    """
    log_results_seen(lead)
    count_look_at_items(lead, items)
    seen = _seen_since_rulings(lead, items)
    unseen = [item for item in items if item.pk not in seen]
    Exposure.objects.bulk_create(
        Exposure(study=lead.study, reviewer=lead, kind=Exposure.Kind.ANSWERS, case=item.case, item=item)
        for item in unseen
    )
    for family in {item.case.family for item in items}:
        bar_from_family(lead, family)


def log_messages_seen(lead: Reviewer, messages: Sequence[Message]) -> None:
    """Log that a lead read colleagues' messages, which can give their answers away, and bar them from the families.

    Call it within `study_transaction`. Reading one again costs nothing more.
    """
    log_results_seen(lead)
    cases = {each.case for each in unseen_messages(lead, messages)}
    Exposure.objects.bulk_create(
        Exposure(study=lead.study, reviewer=lead, kind=Exposure.Kind.MESSAGE, case=case) for case in cases
    )
    for family in {case.family for case in cases}:
        bar_from_family(lead, family)


def unseen_messages(lead: Reviewer, messages: Sequence[Message]) -> list[Message]:
    """Those of colleagues' messages that came after this lead last read one on the same case."""
    looks = Exposure.objects.filter(case__in={each.case_id for each in messages}, reviewer=lead)
    last = dict(looks.filter(kind=Exposure.Kind.MESSAGE).values_list("case").annotate(Max("at")))
    return [each for each in messages if each.reviewer_id != lead.pk and each.at >= last.get(each.case_id, each.at)]


def log_look_alikes_seen(lead: Reviewer, case_ids: Sequence[int]) -> None:
    """Log that a lead saw which cases have text in common. That shows no label, so it bars nobody."""
    for case_id in case_ids:
        seen = {"study": lead.study, "reviewer": lead, "kind": Exposure.Kind.LOOK_ALIKE, "case_id": case_id}
        if not Exposure.objects.filter(**seen).exists():
            Exposure.objects.create(**seen)


def has_seen_rulings(lead: Reviewer, item: Item) -> bool:
    """Whether a lead has opened this item since another lead last ruled on it."""
    return bool(_seen_since_rulings(lead, [item]))


def _seen_since_rulings(lead: Reviewer, items: Sequence[Item]) -> set[int]:
    later = Ruling.objects.filter(item=OuterRef("item"), at__gte=OuterRef("at")).exclude(reviewer=lead)
    looks = Exposure.objects.filter(~Exists(later), item__in=items, reviewer=lead, kind=Exposure.Kind.ANSWERS)
    return set(looks.values_list("item", flat=True))


def has_seen_suggestions(reviewer: Reviewer, case: Case) -> bool:
    return Exposure.objects.filter(case=case, reviewer=reviewer, kind=Exposure.Kind.SUGGESTIONS).exists()


def nothing_seen_since(assignment: Assignment) -> bool:
    """Whether a locked assignment's reviewer has still seen nothing hidden about its family, and no results."""
    reviewer = assignment.reviewer
    looks = filter(None, (reviewer.results_seen_at, reviewer.rulings_seen_at))
    if assignment.ended_at and any(look >= assignment.ended_at for look in looks):
        return False
    return is_still_blind(reviewer, assignment.task) and not was_asked_again(assignment)


def current_horizon(study: Study) -> Horizon:
    """What the study holds now, which this copy of its row may not know."""
    return Horizon(*Study.objects.values_list("newest_case", "newest_output").get(pk=study.pk))
