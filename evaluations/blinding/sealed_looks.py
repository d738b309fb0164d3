"""Counts each reading of sealed labels as a look. Whatever gives them out calls `count_look`, or leaves them out."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from django.db.models import Max, Min, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from evaluations.corpus.chunks import steps
from evaluations.corpus.texts import text_digests
from evaluations.models import Answer, Case, Examined, Exposure, Item, Opening, Reviewer, Ruling, Study
from evaluations.models.bulk import insert
from evaluations.schemes.status import Status
from evaluations.studies.backlog import apply_later
from evaluations.studies.transactions import mark_changed, study_transaction

# One person's reading of single cases is one look for this long.
SITTING = timedelta(days=1)
JUDGMENTS = (Answer, Ruling)


def sealed_cases(study: Study) -> QuerySet[Case]:
    """The cases in sealed splits, with the excluded and the set aside, since those can be brought back."""
    cases, protocol = Case.with_exercises.filter(study=study), study.protocol
    names = cases.values_list("split", flat=True).distinct() if protocol.sealed else ()
    return cases.filter(split__in=[name for name in names if protocol.is_sealed(name)])


def judged_between(cases: QuerySet[Case]) -> tuple[datetime, datetime] | None:
    """When the first and the last answer or ruling on these cases reached the study; None if none has."""
    arrival = Coalesce("batch__created_at", "at")
    spans = (each.objects.filter(item__case__in=cases).aggregate(a=Min(arrival), z=Max(arrival)) for each in JUDGMENTS)
    moments = [moment for span in spans for moment in span.values() if moment]
    return (min(moments), max(moments)) if moments else None


def count_look(
    study: Study,
    reader: Reviewer | None,
    reason: str,
    cases: QuerySet[Case] | None = None,
    same_since: datetime | None = None,
) -> None:
    """Count a look at the sealed ones among `cases`, or in the whole study, unless nobody has judged them yet.

    `reader` is None for the operator. Their look for this reason at or after `same_since` is extended, not repeated.
    """
    read = sealed_cases(study)
    if cases is not None:
        read = read.filter(pk__in=cases.values("pk"))
    if not judged_between(read):
        return
    splits, texts = sorted(read.values_list("split", flat=True).distinct()), text_digests(read)
    with study_transaction(study):
        theirs = Opening.objects.filter(study=study, reviewer=reader, reason=reason)
        earlier = theirs.filter(at__gte=same_since) if same_since else ()
        if same := next((look for look in earlier if set(splits) <= set(look.splits)), None):
            known = Examined.objects.filter(opening=same.uid).values_list("digest", flat=True)
            _add_texts(study, same, texts - set(known))
        else:
            store_look(study, reader, splits, reason, texts)


def count_look_at_cases(reader: Reviewer, case_ids: Collection[int]) -> None:
    """Count the reading of single cases' labels, once a sitting."""
    if case_ids:
        cases = Case.everything.filter(pk__in=case_ids)
        count_look(reader.study, reader, "Read the labels of single sealed cases.", cases, timezone.now() - SITTING)


def count_look_at_items(lead: Reviewer, items: Sequence[Item]) -> None:
    """Count a lead's opening of sealed items, unless it is review: the queue, a tag's check, or their own work."""
    is_sealed = lead.study.protocol.is_sealed
    read = [item for item in items if is_sealed(item.case.split) and item.question.scheme.adjudicated]
    read = [item for item in read if not item.queue]
    own = {"item__in": read, "reviewer": lead}
    worked_on = (
        Ruling.objects.filter(**own),
        Answer.objects.filter(**own).exclude(item__status=Status.ADJUDICATED),
        # Another lead may settle a dispute that this one has open.
        Exposure.objects.filter(**own, kind=Exposure.Kind.ANSWERS, at__gte=timezone.now() - SITTING),
    )
    known = {pk for rows in worked_on for pk in rows.values_list("item", flat=True)}
    # An item's page shows rulings and reviewers' answers, and never an imported reference label.
    shown = (
        Ruling.objects.filter(item__in=read),
        Answer.objects.filter(item__in=read, stage__in=(Answer.Stage.BLIND, Answer.Stage.REVISED)),
    )
    judged = {pk for rows in shown for pk in rows.values_list("item", flat=True)}
    count_look_at_cases(lead, [item.case_id for item in read if item.pk in judged and item.pk not in known])


def store_look(study: Study, reader: Reviewer | None, splits: list[str], reason: str, texts: set[str]) -> Opening:
    """Store a look at the texts with these digests. Call it within `study_transaction`."""
    look = Opening.objects.create(study=study, reviewer=reader, splits=splits, reason=reason)
    _add_texts(study, look, texts)
    mark_changed(study)
    return look


def store_texts(study: Study, opening: str, texts: list[str]) -> None:
    """Store the digests of what a look showed."""
    stored = set(Examined.objects.filter(opening=opening).values_list("digest", flat=True))
    for step in steps((text,) for text in texts if text not in stored):
        with study_transaction(study):
            insert(Examined, ["digest"], step, opening=opening)


def _add_texts(study: Study, look: Opening, texts: set[str]) -> None:
    if texts:
        # With no items, it is done within the request, and so before the look is taken.
        apply_later(study, store_texts, items=0, opening=look.uid.hex, texts=sorted(texts))
