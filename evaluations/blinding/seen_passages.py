"""What was cited in a case's document, as far as a lead has already seen it. Showing it again exposes nothing."""

from uuid import UUID

from django.db.models import Max

from evaluations.blinding.suggestions import as_spans
from evaluations.blinding.values import Said
from evaluations.models import Answer, Case, Exposure, Reviewer, Ruling
from evaluations.schemes.answers import as_quotes


def seen_passages(lead: Reviewer, case: Case) -> dict[UUID, list[Said]]:
    """Give, by item, the citations that stood when the lead opened it, and those of their own rulings."""
    looks = Exposure.objects.filter(case=case, reviewer=lead, kind=Exposure.Kind.ANSWERS)
    opened = dict(looks.filter(item__output=None, item__retired=False).values_list("item").annotate(Max("at")))
    if not opened:
        return {}
    stages, origins = (Answer.Stage.BLIND, Answer.Stage.REVISED), lead.study.protocol.counted_origins
    answers = Answer.objects.filter(item__in=opened, stage__in=stages, origin__in=origins).select_related("item")
    rulings = Ruling.objects.filter(item__in=opened).select_related("item")
    standing: dict[tuple[object, ...], Answer | Ruling] = {
        (each.item_id, each.reviewer_id, each.stage): each
        for each in answers.order_by("pk")
        if each.at <= opened[each.item_id]
    }
    for ruling in rulings.order_by("pk"):
        if ruling.at <= opened[ruling.item_id] or ruling.reviewer_id == lead.pk:
            standing[ruling.item_id,] = ruling
    seen: dict[UUID, set[Said]] = {}
    for each in standing.values():
        if each.spans or each.page_quotes:
            said = Said(each.label, as_spans(each.spans), "", as_quotes(each.page_quotes))
            seen.setdefault(each.item.uid, set()).add(said)
    # The order of answering would tell who cited what.
    return {item: sorted(said, key=repr) for item, said in seen.items()}
