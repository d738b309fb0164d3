"""Sending answered cases, or one of their questions, back for a second review."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from evaluations.access.scope import require_role
from evaluations.assignment import second_reviews, workload
from evaluations.assignment.seats import still_blind_tasks
from evaluations.corpus.chunks import steps
from evaluations.corpus.items import item_counter
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Act, Case, Item, Question, Remark, Reviewer, Role, Study, Task, Trial
from evaluations.models.bulk import among, insert
from evaluations.review.transactions import require_not_closed, reviewer_transaction
from evaluations.studies.acts import late_changes, record_act, tools_seen_by
from evaluations.studies.backlog import apply_later
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed, study_transaction

# The outlook reads this many cases, so that it stays quick.
MOST_FORESEEN = 1_000
# Sending an item back takes about as long as writing this many.
ITEMS_FOR_ONE = 4
NOT_ANSWERED = "It is not fully reviewed yet, so its next answers will follow today's guidance anyway."


@dataclass(frozen=True)
class BlindReviewer:
    """`room` is how many more screens their quota allows, or null."""

    name: str
    cases: int
    room: int | None


@dataclass(frozen=True)
class Outlook:
    """Of `cases`, how many someone can review blind, and who. Among very many, these are a random thousand."""

    cases: int
    blind: int
    reviewers: list[BlindReviewer]
    # Some of it is a preference, tags or a text, on which nobody rules.
    counted: bool


def sort_cases(study: Study, case_ids: Sequence[int], question: str) -> tuple[list[int], dict[str, list[int]]]:
    """The cases that can be sent back, and by cause those that cannot."""
    if question and not Question.objects.filter(study=study, key=question, current=True).exists():
        raise Invalid(Problem("this study has no such question", field="question"))
    these, trials = among(case_ids), Trial.objects.filter(study=study, finished_at=None, ended_at=None, batch=None)
    screens = Task.objects.filter(case__in=these, purpose=Task.Purpose.REVIEW, closed=False)
    cases = Case.objects.filter(pk__in=these)
    obstacles = {
        "It is excluded. Restore it first.": cases.exclude(exclusion=""),
        "It is part of a trial that is still running.": cases.filter(pk__in=trials.values("seats__case")),
        NOT_ANSWERED: cases.exclude(pk__in=_items(study, case_ids, question).values("case")),
        "It is out of review, as an example's case is.": cases.exclude(pk__in=screens.values("case")),
    }
    left, stopped = {}, set[int]()
    for cause, found in obstacles.items():
        if ids := set(found.values_list("pk", flat=True)) - stopped:
            left[cause], stopped = [pk for pk in case_ids if pk in ids], stopped | ids
    return [pk for pk in case_ids if pk not in stopped], left


def foresee_second_review(study: Study, case_ids: Sequence[int], question: str) -> Outlook:
    """Say who could review these cases blind. It changes nothing."""
    case_ids = case_ids[:MOST_FORESEEN]
    items = _items(study, case_ids, question)
    parts = second_reviews.find_screen_parts(items)
    screens, covered, reviewers = among([each.screen.pk for each in parts]), set[int](), []
    for member in filter(second_reviews.is_awaited, _require_reviewers(study)):
        unseen = set(still_blind_tasks(member).filter(pk__in=screens).values_list("pk", flat=True))
        if own := [each.screen for each in parts if each.screen.pk in unseen and member.pk not in each.reviewers]:
            covered.update(screen.pk for screen in own)
            room = None if (most := workload.quota(member)) is None else most - workload.screens_done(member)
            reviewers.append(BlindReviewer(member.name, len({screen.case_id for screen in own}), room))
    lacking = {each.screen.case_id for each in parts if each.screen.pk not in covered}
    return Outlook(len(case_ids), len(case_ids) - len(lacking), reviewers, items.filter(status="").exists())


def send_back(lead: Reviewer, case_ids: Sequence[int], question: str, reason: str, anyone: bool) -> None:
    """Ask for one more review of cases that `sort_cases` passed. With `anyone`, it waits for nobody who is blind."""
    require_role(lead, Role.LEAD)
    study, now = lead.study, timezone.now().isoformat()
    _require_reviewers(study)
    keys = set(Case.objects.filter(pk__in=among(case_ids)).values_list("key", flat=True))
    if not tools_seen_by(study, lead):
        # A blind act would clear the late one, which may have been about another question.
        keys -= {each.subject for each in late_changes(study) if each.kind == Act.Kind.SENT_BACK}
    size = ITEMS_FOR_ONE * _items(study, case_ids, question).count()
    with reviewer_transaction(lead):
        require_not_closed(study)
        record_act(study, lead, Act.Kind.SENT_BACK, dict.fromkeys(sorted(keys), (now, True)))
        emit(study, lead, EventKey.CASES_SENT_BACK, cases=len(case_ids), reason=reason)
        wanted: dict[str, Any] = {"question": question, "reason": reason, "anyone": anyone, "at": now}
        apply_later(study, send_items_back, size, lead_id=lead.pk, case_ids=list(case_ids), **wanted)


def send_items_back(
    study: Study, lead_id: int, case_ids: list[int], question: str, reason: str, anyone: bool, at: str
) -> None:
    """Note it in each item's thread and make the tasks, in short transactions that are safe to repeat."""
    moment, items_in = datetime.fromisoformat(at), item_counter(study, case_ids)
    for step in steps(case_ids, lambda pk: ITEMS_FOR_ONE * items_in(pk)):
        with study_transaction(study):
            parts = second_reviews.find_screen_parts(_items(study, step, question).exclude(sent_back_at=moment))
            item_ids = [pk for each in parts for pk in each.own_ids]
            said = {"reviewer": lead_id, "kind": Remark.Kind.SENT_BACK, "text": reason, "at": moment}
            insert(Remark, ["item"], [(pk,) for pk in item_ids], study=study.pk, **said)
            Item.everything.filter(pk__in=among(item_ids)).update(sent_back_at=moment)
            second_reviews.add_second_reviews(study, parts, anyone)
            mark_changed(study)


def _items(study: Study, case_ids: Sequence[int], question: str) -> QuerySet[Item]:
    items = second_reviews.answered_items(study).filter(case__in=among(case_ids))
    return items.filter(question__key=question) if question else items


def _require_reviewers(study: Study) -> list[Reviewer]:
    if study.decided_at:
        raise Conflict("The review has stopped, since it is decided. An admin has to resume it first.")
    if not (able := second_reviews.able_reviewers(study)):
        raise Conflict("Nobody can be given more work. Raise a quota, or invite another reviewer.")
    return able
