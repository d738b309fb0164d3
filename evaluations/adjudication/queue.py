"""The items that need a lead."""

from collections.abc import Sequence

from django.db.models import Count, Q, QuerySet

from evaluations.assignment.extra_seats import return_stalled_items
from evaluations.assignment.second_reviews import open_stalled_reviews
from evaluations.blinding import exposures
from evaluations.models import Item, Reviewer
from evaluations.schemes.status import Queue

TO_DO = (Queue.DISPUTE, Queue.CHALLENGE, Queue.OBJECTION)
ORDER = ("case", "question_id", "uid")


def queued_items(lead: Reviewer, queues: Sequence[str] = tuple(Queue), question: str = "") -> QuerySet[Item]:
    """The items in a lead's queues, case by case.

    Within a question the order is random, since the order of the items is that of the tools.
    """
    exposures.log_results_seen(lead)
    return_stalled_items(lead.study)
    open_stalled_reviews(lead.study)
    # An unfinished import's items are in no queue, so this needs no join to hide them.
    items = Item.everything.filter(study=lead.study_id, queue__in=queues)
    if question:
        items = items.filter(question__key=question)
    return items.select_related("case", "question").order_by(*ORDER)


def first_items(items: QuerySet[Item], count: int) -> QuerySet[Item]:
    """As `items[:count]`. Each queue is read in the order of its index, where several together would need sorting."""
    heads = [row for queue in Queue for row in items.filter(queue=queue).values_list(*ORDER, "pk")[:count]]
    ids = [pk for *_, pk in sorted(heads)[:count]]
    return Item.everything.filter(pk__in=ids).select_related("case", "question").order_by(*ORDER)


def items_after(items: QuerySet[Item], last: Item) -> QuerySet[Item]:
    """Those of `queued_items` that come after one, whether or not it is still in the queue."""
    later_in_case = Q(question__gt=last.question_id) | Q(question=last.question_id, uid__gt=last.uid)
    return items.filter(Q(case__gt=last.case_id) | later_in_case, case__gte=last.case_id)


def items_before(items: QuerySet[Item], first: Item) -> QuerySet[Item]:
    earlier_in_case = Q(question__lt=first.question_id) | Q(question=first.question_id, uid__lt=first.uid)
    return items.filter(Q(case__lt=first.case_id) | earlier_in_case, case__lte=first.case_id)


def queue_counts(lead: Reviewer, question: str = "") -> dict[str, int]:
    counts = dict(queued_items(lead, question=question).order_by().values_list("queue").annotate(Count("pk")))
    return {queue.value: counts.get(queue, 0) for queue in Queue}
