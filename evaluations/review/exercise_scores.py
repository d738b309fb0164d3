"""Practice and check answers, held against the right ones."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from evaluations.assignment import exercises
from evaluations.blinding import exposures
from evaluations.blinding.feedback import Feedback, Mark, PracticeStanding
from evaluations.blinding.layout import Layout
from evaluations.blinding.masking import masker
from evaluations.blinding.suggestions import as_spans
from evaluations.errors import Forbidden
from evaluations.models import Answer, Assignment, Exercise, Exposure, Item, Reviewer, Ruling, Task
from evaluations.review.advice import advised_since
from evaluations.schemes.answers import Address
from evaluations.schemes.questions import NON_ANSWERS, Scheme
from evaluations.schemes.status import Status


class RightAnswer(NamedTuple):
    label: str
    spans: list[list[int]]
    page_quotes: list[dict[str, Any]]
    why: str


class GradedAnswer(NamedTuple):
    address: Address
    item: Item
    given: str
    right: RightAnswer
    correct: bool


def note_lock(layout: Layout) -> None:
    """Score a locked practice or check task. Call it within `study_transaction`, once the answers are stored."""
    reviewer, task = layout.assignment.reviewer, layout.task
    if task.purpose == Task.Purpose.CHECK:
        _score(layout)
    elif task.purpose == Task.Purpose.PRACTICE:
        _score(layout)
        # The right answers are theirs to read from now on.
        Exposure.objects.create(study=reviewer.study, reviewer=reviewer, kind=Exposure.Kind.FEEDBACK, case=task.case)
        exposures.bar_from_family(reviewer, task.family)
        exercises.end_round_if_over(reviewer)


def note_amendment(layout: Layout) -> None:
    """Score a check again after an amendment."""
    if layout.task.purpose == Task.Purpose.CHECK:
        _score(layout)


def _score(layout: Layout) -> None:
    """Store how many questions were asked, and how many were right.

    A question counts once, however many items it stands for.
    """
    # A check that was answered on a lead's advice says nothing of its reviewer.
    if layout.task.purpose == Task.Purpose.CHECK and advised_since(layout.assignment.reviewer, layout.task.case_id):
        return
    correct: dict[Address, bool] = defaultdict(lambda: True)
    for each in _grade(layout):
        correct[each.address] &= each.correct
    Exercise.objects.filter(task=layout.task).update(asked=len(correct), right=sum(correct.values()))


def has_feedback(assignment: Assignment) -> bool:
    return assignment.state == Assignment.State.LOCKED and assignment.task.purpose == Task.Purpose.PRACTICE


def feedback(assignment: Assignment) -> Feedback:
    """Show the right answers to a locked practice case. A check is refused in the same words as any other case."""
    if not has_feedback(assignment):
        raise Forbidden("Feedback is for practice cases, once you have locked them.")
    layout = Layout(assignment)
    # Identical outputs share a slot, and so a mark.
    marks = dict.fromkeys(_mark(layout, each) for each in _grade(layout))
    return Feedback(layout.sheet(), tuple(marks), practice_standing(assignment.reviewer))


def practice_standing(reviewer: Reviewer) -> PracticeStanding:
    return PracticeStanding(reviewer.practice, *exercises.practice_score(reviewer), reviewer.study.protocol.pass_mark)


def _grade(layout: Layout) -> Iterator[GradedAnswer]:
    blind = Answer.everything.filter(assignment=layout.assignment, stage=Answer.Stage.BLIND).order_by("pk")
    given = dict(blind.values_list("item", "label"))
    known = right_answers(layout)
    for address, items in layout.items.items():
        scheme = layout.schemes[address[0]]
        for item in items:
            # Picking the best of three says nothing about the other two, and free text has no right answer.
            if given.get(item.pk) and item.pk in known and not scheme.free_text:
                right = known[item.pk]
                yield GradedAnswer(address, item, given[item.pk], right, _agree(scheme, given[item.pk], right.label))


def right_answers(layout: Layout) -> dict[int, RightAnswer]:
    """Each item's right answer: a ruling, or else the labels at stage `reference` unless they conflict."""
    items = {item.pk: (item, layout.schemes[at[0]]) for at, group in layout.items.items() for item in group}
    votes: dict[int, dict[int, Answer]] = defaultdict(dict)
    for answer in Answer.objects.filter(item__in=items, stage=Answer.Stage.REFERENCE).order_by("pk"):
        votes[answer.item_id][answer.reviewer_id] = answer
    known = {}
    for pk, by_reviewer in votes.items():
        first, labels = next(iter(by_reviewer.values())), {answer.label for answer in by_reviewer.values()}
        if len(labels) == 1:
            known[pk] = RightAnswer(first.label, first.spans, first.page_quotes, first.note)
        elif labels.isdisjoint(NON_ANSWERS) and (label := items[pk][1].consensus([*labels])):
            known[pk] = RightAnswer(label, first.spans, first.page_quotes, first.note)
    ruled = [pk for pk, (item, _) in items.items() if item.status == Status.ADJUDICATED]
    for ruling in Ruling.objects.filter(item__in=ruled, action=Ruling.Action.RULE).order_by("pk"):
        known[ruling.item_id] = RightAnswer(ruling.label, ruling.spans, ruling.page_quotes, ruling.reason)
    return known


def _agree(scheme: Scheme, given: str, right: str) -> bool:
    if given in NON_ANSWERS or right in NON_ANSWERS:
        return given == right
    return scheme.consensus([given, right]) is not None


def _mark(layout: Layout, graded: GradedAnswer) -> Mark:
    (question, slot, field), item, right = graded.address, graded.item, graded.right
    scheme = layout.schemes[question]

    def shown(label: str) -> object:
        if item.output_id and item.other_id and label not in NON_ANSWERS:
            one, other = layout.slot_of[item.output_id], layout.slot_of[item.other_id]
            tie = f"{min(one, other)} and {max(one, other)} tie"
            return {"win": f"{one} over {other}", "loss": f"{other} over {one}"}.get(label, tie)
        typed = label if label in NON_ANSWERS else scheme.typed(label)
        return tuple(typed) if isinstance(typed, list) else typed

    # Spans in an output point into its text as it was before names were masked, so only a case's are quoted.
    quotes = () if slot else tuple(layout.case.citable[start:end] for start, end in as_spans(right.spans))
    quotes += tuple(f"{quote['text'] or 'A region'} (page {quote['page']})" for quote in right.page_quotes)
    labels = shown(graded.given), shown(right.label)
    why = masker(layout.assignment.study, layout.task.case)(right.why).text
    return Mark(question, scheme.prompt, slot, field, *labels, graded.correct, quotes, why)
