"""A lead's decisions on an item: rule, keep it pending, or ask one more reviewer."""

from collections.abc import Collection
from typing import Any, Literal

from pydantic import ConfigDict

from evaluations.adjudication.disputes import require_adjudicated
from evaluations.adjudication.examples import update_example
from evaluations.assignment import seats, second_reviews
from evaluations.assignment.extra_seats import find_unanswerable
from evaluations.assignment.task_plan import review_task
from evaluations.blinding import exposures
from evaluations.blinding.disputes import build_disputes, subject
from evaluations.blinding.masking import cited_text, masker
from evaluations.blinding.values import Dispute, Position, Said
from evaluations.corpus.carried_items import Sharing
from evaluations.corpus.item_status import recompute
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Answer, Case, Item, Reviewer, Ruling, Task
from evaluations.review.citations import check_citations
from evaluations.review.transactions import require_not_closed, reviewer_transaction
from evaluations.schemes.answers import Note, PageQuote, PageQuotes, Span, Spans, read_spans
from evaluations.schemes.questions import NON_ANSWERS
from evaluations.schemes.status import Queue, Status
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.events import EventKey, emit


class Verdict(Strict):
    model_config = ConfigDict(extra="ignore")

    action: Literal["rule", "keep", "ask"] = "rule"
    label: Text | int | float | None = None
    reason: Note = ""
    # Left out, they are the passages cited by the reviewers who gave this label.
    spans: Spans = ()
    page_quotes: PageQuotes = ()
    # `Dispute.version`, as the lead saw it.
    version: Text | None = None


def can_ask_another(lead: Reviewer, item: Item) -> bool:
    return _task_to_offer(lead, item) is not None


def _task_to_offer(lead: Reviewer, item: Item) -> Task | None:
    """The item's task, if anyone could still answer it.

    A further reviewer gets the whole task, since one question on its own would tell them that it is disputed.
    """
    task = review_task(item)
    heard = second_reviews.find_second_reviewers(item)
    return task if task and not find_unanswerable(lead.study, [task.pk], lambda each: each.pk not in heard) else None


def store_ruling(lead: Reviewer, item: Item, verdict: Verdict) -> Dispute:
    """Store a decision, and give the item as it then stands."""
    require_adjudicated(item)
    if verdict.action != Ruling.Action.ASK and not verdict.reason.strip():
        raise Invalid(Problem("give a reason", field="reason"))
    with reviewer_transaction(lead):
        study = lead.study
        require_not_closed(study)
        item.refresh_from_db()
        if item.retired or item.case.exclusion:
            raise Conflict("This no longer counts: the case was excluded, or its question or document changed.")
        [dispute] = build_disputes(lead, [item])
        _require_all_seen(lead, item, dispute, verdict)
        exposures.log_answers_seen(lead, [item])
        ruled = verdict.action == Ruling.Action.RULE
        label, spans, quotes = _label_and_citations(item, dispute, verdict) if ruled else ("", (), ())
        if verdict.action == Ruling.Action.ASK:
            _ask_another(lead, item)
        cited = {"spans": spans, "page_quotes": [quote.model_dump() for quote in quotes]}
        _record(lead, item, verdict.action, label=label, reason=verdict.reason.strip(), **cited)
        recompute(study, [item.pk])
        item.refresh_from_db()
        if verdict.action != Ruling.Action.ASK:
            update_example(lead, item)
        return build_disputes(lead, [item])[0]


def ask_about_case(lead: Reviewer, case: Case, item_ids: Collection[int] | None = None) -> None:
    """Ask one more reviewer about these items of a case, or else its pending ones, or else all that are settled.

    The lead sees no answer, and so can still review the case blind.
    """
    with reviewer_transaction(lead):
        require_not_closed(lead.study)
        live = Item.objects.filter(case=case, case__exclusion="", retired=False).select_related("case")
        items = list(live.filter(carried="").exclude(status__in=("", Status.OPEN)))
        if item_ids is None:
            items = [item for item in items if item.status == Status.PENDING] or items
        else:
            sharing = Sharing(item_ids)
            items = [item for item in items if item.pk in sharing.ids]
        if not items:
            raise Conflict("It has no settled or pending answer that another reviewer could add to.")
        for item in items:
            if item.queue != Queue.ASKED:
                _ask_another(lead, item)
                _record(lead, item, Ruling.Action.ASK)
        recompute(lead.study, [item.pk for item in items])


def _record(lead: Reviewer, item: Item, action: str, **said: Any) -> None:
    Ruling.objects.create(
        study=lead.study,
        item=item,
        reviewer=lead,
        action=action,
        after_suggestions=exposures.has_seen_suggestions(lead, item.case),
        after_unblinding=exposures.has_unblinded_on(lead, item),
        by_own_reviewer=item.answers.filter(reviewer=lead, stage=Answer.Stage.BLIND).exists(),
        **said,
    )
    emit(lead.study, lead, EventKey.RULING_MADE, item=str(item.uid), action=action)


def _require_all_seen(lead: Reviewer, item: Item, dispute: Dispute, verdict: Verdict) -> None:
    if verdict.version is not None:
        if verdict.version != dispute.version:
            raise Conflict("A ruling or an answer arrived after you opened this question. Read it, then decide again.")
    elif any(not ruling.own for ruling in dispute.rulings) and not exposures.has_seen_rulings(lead, item):
        raise Conflict("Another lead has decided on this question. Read their decision, then decide again.")


def _label_and_citations(
    item: Item, dispute: Dispute, verdict: Verdict
) -> tuple[str, tuple[Span, ...], tuple[PageQuote, ...]]:
    scheme, instead = item.question.scheme, "keep it pending, or exclude its case"
    try:
        if verdict.label is None or verdict.label == "":
            raise ValueError("choose a label, or keep it pending")
        label = scheme.read(verdict.label)
        if label in NON_ANSWERS:
            raise ValueError(f'"{label}" is not a ruling: {instead}')
    except ValueError as error:
        raise Invalid(Problem(str(error), field="label")) from None
    said: list[Position | Said] = [
        *dispute.answers,
        *(answer.revision for answer in dispute.answers if answer.revision),
    ]
    sided = [] if verdict.spans or verdict.page_quotes else [each for each in said if each.label == scheme.typed(label)]
    cited = verdict.spans or [span for each in sided for span in each.spans]
    quotes = verdict.page_quotes or tuple(dict.fromkeys(quote for each in sided for quote in each.page_quotes))[:50]
    about = subject(item)
    try:
        spans = read_spans(cited, len(about.citable))
        check_citations(scheme, about.case, label, spans, quotes, verdict.reason, instead)
    except ValueError as error:
        raise Invalid(Problem(str(error), field="spans")) from None
    return label, cited_text(item, masker(item.study, item.case)).to_original(spans), quotes


def _ask_another(lead: Reviewer, item: Item) -> None:
    task = _task_to_offer(lead, item)
    if task is None:
        raise Conflict("Nobody is left who could answer this case blind. Invite another reviewer, or raise a quota.")
    second_reviews.keep_out_second_reviewers(lead.study, task, item)
    seats.open_extra_seat(lead.study, task)
