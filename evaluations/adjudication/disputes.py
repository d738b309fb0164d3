"""What a lead can look at on the way to a ruling, each with its cost in blindness."""

from collections.abc import Sequence
from uuid import UUID

from evaluations.assignment import next_task, seats
from evaluations.assignment.task_plan import review_task
from evaluations.blinding import aids, exposures
from evaluations.blinding.disputes import build_disputes
from evaluations.blinding.masking import cited_text, masker
from evaluations.blinding.sealed_looks import count_look_at_items
from evaluations.blinding.suggestions import build_reveal, mask_suggestions
from evaluations.blinding.values import Dispute, Reveal
from evaluations.errors import Conflict, Forbidden
from evaluations.models import Assignment, Case, Exposure, Item, Remark, Reviewer, Study, Task
from evaluations.review.transactions import reviewer_transaction


def open_disputes(lead: Reviewer, items: Sequence[Item]) -> list[Dispute]:
    """Show colleagues' answers, which ends the lead's blind work in these items' families."""
    for item in items:
        require_viewable(item)
    with reviewer_transaction(lead):
        exposures.log_answers_seen(lead, items)
        return build_disputes(lead, items)


def case_histories(lead: Reviewer, case: Case) -> dict[UUID, Dispute | None]:
    """By id, a case's items that have a thread. One is None until the lead opens it, since this must bar nobody."""
    threads = Remark.objects.filter(item__case=case, item__retired=False).exclude(item__status="").values("item")
    items = list(Item.objects.filter(pk__in=threads).select_related("case", "question"))
    looks = Exposure.objects.filter(case=case, reviewer=lead, kind=Exposure.Kind.ANSWERS)
    opened = set(looks.values_list("item", flat=True)) if items else set()
    seen = [item for item in items if item.pk in opened or exposures.is_unblinded(lead)]
    count_look_at_items(lead, seen)
    return dict.fromkeys(item.uid for item in items) | {each.id: each for each in build_disputes(lead, seen)}


def require_viewable(item: Item) -> None:
    """An output's tags can be read side by side, although nobody rules on them."""
    if not (item.question.scheme.tagged and item.output_id):
        require_adjudicated(item)


def require_adjudicated(item: Item) -> None:
    if not item.question.scheme.adjudicated:
        raise Conflict("Preferences, tags and texts are counted, not ruled on.")


def can_answer_first(lead: Reviewer, item: Item) -> bool:
    return _task_to_answer(lead, item) is not None


def answer_first(lead: Reviewer, item: Item) -> UUID:
    """Give a lead the item's whole task to answer blind before they see the dispute. Gives the assignment's id."""
    with reviewer_transaction(lead):
        task = _task_to_answer(lead, item)
        if task is None:
            raise Conflict("You have already answered this case, or seen something hidden about it.")
        return next_task.switch_to(lead, task).uid


def _task_to_answer(lead: Reviewer, item: Item) -> Task | None:
    task = review_task(item)
    if task is None or lead.study.state != Study.State.OPEN:
        return None
    if task.assignments.filter(reviewer=lead, state=Assignment.State.LOCKED).exists():
        return None
    return seats.still_blind_tasks(lead).filter(pk=task.pk).first()


def show_suggestions(lead: Reviewer, item: Item) -> Reveal:
    """Give a lead an item's suggestions.

    The lead's rulings on this case are then marked as made after seeing suggestions.
    """
    if lead.study.protocol.suggestions == "never":
        raise Forbidden("This study never shows suggestions.")
    key = item.question.key
    schemes = {key: item.question.scheme}
    with reviewer_transaction(lead):
        if aids.in_search_arm(lead.pk, item.case.family):
            raise Forbidden("You review this case without suggestions. Another lead can look at them.")
        shown = build_reveal(lead.study, {(key, "", item.field): [item]}, schemes)
        if shown.suggestions or shown.passages:
            exposures.log_suggestions_and_bar(lead, item.case, item)
    hide = masker(lead.study, item.case)
    return mask_suggestions(shown, schemes, hide, lambda _: cited_text(item, hide))
