"""An item as a lead sees it: the answers side by side, with no reviewer, tool or model named."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from hashlib import sha256

from django.db.models import QuerySet

from evaluations.blinding.masking import Masker, cited_text, masker, study_names
from evaluations.blinding.names import Masked
from evaluations.blinding.shown_parts import show_parts
from evaluations.blinding.shown_values import excerpt, show_case, show_question
from evaluations.blinding.threads import ProseMasker, read_remarks, show_thread
from evaluations.blinding.values import Dispute, PastRuling, Position, QueueLine, Said, Subject
from evaluations.corpus.carried_items import Sharing
from evaluations.models import Answer, Item, Remark, Reviewer, Ruling
from evaluations.schemes.answers import as_quotes
from evaluations.schemes.questions import Scheme
from evaluations.schemes.status import Decision, is_objected, is_second_look
from evaluations.studies.questions import questions_by_id


def subject(item: Item) -> Subject:
    case = show_case(item.case, item.document)
    if item.output is None:
        return Subject(case, None)
    hide = masker(item.study, item.case)
    retrieval = item.question.scheme.judges == "retrieval"
    text, context = hide(item.output.text), hide(item.output.context)
    return Subject(case, text.text, context.text or None, retrieval, show_parts(text, item.output.parts))


def queue_lines(lead: Reviewer, items: QuerySet[Item]) -> list[QueueLine]:
    questions = {pk: show_question(question.scheme) for pk, question in questions_by_id(lead.study_id).items()}
    rows = items.values_list("uid", "case__uid", excerpt("case__"), "question", "status", "queue")
    return [QueueLine(uid, case, words, questions[pk], status, queue) for uid, case, words, pk, status, queue in rows]


def build_disputes(lead: Reviewer, items: Sequence[Item]) -> list[Dispute]:
    """Put each item's answers and rulings side by side, with nobody named. Callers log the exposure first."""
    answers: dict[int, dict[str, dict[int, Answer]]] = defaultdict(lambda: defaultdict(dict))
    sharing, origins = Sharing([item.pk for item in items]), lead.study.protocol.counted_origins
    for answer in Answer.objects.filter(item__in=sharing.ids, origin__in=origins).order_by("pk"):
        for pk in sharing.group(answer.item_id):
            answers[pk][answer.stage][answer.reviewer_id] = answer
    rulings = defaultdict(list)
    for ruling in Ruling.objects.filter(item__in=sharing.ids).order_by("pk"):
        for pk in sharing.group(ruling.item_id):
            rulings[pk].append(ruling)
    names, threads = study_names(lead.study), read_remarks([item.source_id or item.pk for item in items])
    prose = ProseMasker(lead.study, lead)
    return [
        _dispute(lead, item, Masker(names, item.case), answers[item.pk], rulings[item.pk], threads, prose)
        for item in items
    ]


def shuffle_reviewers(lead: Reviewer, item: Item, ids: Iterable[int]) -> list[int]:
    """The study's seed is secret, so a lead cannot tell who "Reviewer 1" is, on this item or from one to the next."""
    return sorted(ids, key=lambda pk: sha256(f"{lead.study.seed}:{item.uid}:{pk}".encode()).digest())


def _dispute(
    lead: Reviewer,
    item: Item,
    hide: Masker,
    answers: dict[str, dict[int, Answer]],
    rulings: list[Ruling],
    threads: Mapping[int, list[Remark]],
    prose: ProseMasker,
) -> Dispute:
    scheme, cited = item.question.scheme, cited_text(item, hide)
    blind, revised = answers[Answer.Stage.BLIND], answers[Answer.Stage.REVISED]
    source = item.source or item
    remarks, sent_back = threads.get(source.pk, []), source.sent_back_at
    numbers = {pk: f"Reviewer {number}" for number, pk in enumerate(shuffle_reviewers(lead, item, blind), 1)}
    looked_again = {pk for pk, each in revised.items() if is_second_look(each.at, each.suggestion, sent_back)}
    others = [revised[pk] for pk in shuffle_reviewers(lead, item, looked_again - blind.keys())]
    decisions = [Decision(each.action, each.label, each.origin, each.at) for each in rulings]
    added = [each.at for each in others] + [each.at for each in remarks]
    positions = []
    for pk, number in numbers.items():
        first = _said(scheme, blind[pk], cited, hide)
        final = _said(scheme, revised[pk], cited, hide) if pk in revised else first
        positions.append(
            Position(
                reviewer=number,
                own=pk == lead.pk,
                origin=blind[pk].origin,
                label=first.label,
                spans=first.spans,
                note=first.note,
                page_quotes=first.page_quotes,
                revision=None if final == first and pk not in looked_again else final,
                second_review=sent_back is not None and blind[pk].at > sent_back,
                advised=blind[pk].advised,
            )
        )
    return Dispute(
        id=item.uid,
        case=item.case.uid,
        question=show_question(scheme),
        field=item.field,
        status=item.status,
        label=scheme.typed(item.label) if item.label else None,
        queue=item.queue,
        answers=tuple(positions),
        rulings=tuple(
            PastRuling(
                action=ruling.action,
                own=ruling.reviewer_id == lead.pk,
                label=scheme.typed(ruling.label) if ruling.label else None,
                spans=cited.to_shown(ruling.spans),
                reason=hide(ruling.reason).text,
                at=ruling.at,
                page_quotes=as_quotes(ruling.page_quotes),
            )
            for ruling in rulings
        ),
        version=sha256(repr((positions, len(rulings), cited.marks, *added)).encode()).hexdigest()[:16],
        other_revisions=tuple(_said(scheme, each, cited, hide) for each in others),
        thread=show_thread(lead, remarks, partial(prose, hide=hide), numbers),
        objected=is_objected(source.objected_at, decisions),
    )


def _said(scheme: Scheme, answer: Answer, cited: Masked, hide: Masker) -> Said:
    # An imported note may have been written with the tool in view.
    note = hide(answer.note).text
    spans = [*answer.spans, *(mark["span"] for mark in answer.marks if mark.get("span"))]
    return Said(scheme.typed(answer.label), cited.to_shown(spans), note, as_quotes(answer.page_quotes))
