"""The steps of an output that its reviewers pointed at, side by side and with nobody named."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from evaluations.blinding.disputes import shuffle_reviewers
from evaluations.blinding.masking import masker
from evaluations.blinding.shown_parts import show_parts
from evaluations.conversations.places import Step, list_steps, step_of
from evaluations.corpus.carried_items import Sharing
from evaluations.models import Answer, Item, Reviewer
from evaluations.schemes.answers import Span
from evaluations.studies.questions import questions_by_id


@dataclass(frozen=True)
class StepNote:
    """A tag, or with no `tag` a citation for the item's own question."""

    span: Span
    tag: str | None
    severity: str | None


@dataclass(frozen=True)
class PointedStep:
    step: Step
    # For each of the reviewers, in their order.
    notes: tuple[tuple[StepNote, ...], ...]


@dataclass(frozen=True)
class PointedSteps:
    """The reviewers are numbered as in the item's dispute. Any who answered only the output's tags follow."""

    reviewers: tuple[str, ...]
    steps: tuple[PointedStep, ...]


def list_pointed_steps(lead: Reviewer, item: Item) -> PointedSteps | None:
    """Give the blind answers' citations for an item, and their tags on its output. Callers log the exposure first.

    None unless the item is about an output that has steps.
    """
    output = item.output
    if output is None or item.other_id or item.question.scheme.judges == "retrieval":
        return None
    text = masker(item.study, item.case)(output.text)
    if not (steps := list_steps(text.text, show_parts(text, output.parts))):
        return None
    answers = _blind_answers(lead, item)
    own = {answer.reviewer_id for answer in answers if answer.item_id == item.pk}
    others = {answer.reviewer_id for answer in answers} - own
    order = [*shuffle_reviewers(lead, item, own), *shuffle_reviewers(lead, item, others)]
    notes: dict[Step, dict[int, list[StepNote]]] = defaultdict(lambda: defaultdict(list))
    for answer in answers:
        for stored, tag, severity in _pointers(answer, item):
            [span] = text.to_shown([stored])
            if step := step_of(steps, span):
                notes[step][answer.reviewer_id].append(StepNote(span, tag, severity))
    return PointedSteps(
        tuple(f"Reviewer {number}" for number in range(1, len(order) + 1)),
        tuple(PointedStep(step, tuple(tuple(notes[step][pk]) for pk in order)) for step in steps if step in notes),
    )


def _blind_answers(lead: Reviewer, item: Item) -> list[Answer]:
    """Each reviewer's latest, to the item and to the current tags of its output."""
    schemes = {pk: question.scheme for pk, question in questions_by_id(lead.study_id).items()}
    tagging = [pk for pk, scheme in schemes.items() if scheme.tagged and scheme.judges != "retrieval"]
    tags = Item.objects.filter(case=item.case_id, output=item.output_id, question__in=tagging, retired=False)
    sharing = Sharing([item.pk, *tags.values_list("pk", flat=True)])
    given = Answer.objects.filter(
        item__in=sharing.ids,
        stage=Answer.Stage.BLIND,
        origin__in=lead.study.protocol.counted_origins,
    )
    latest = {(sharing.group(each.item_id)[0], each.reviewer_id): each for each in given.order_by("pk")}
    for (source, _), answer in latest.items():
        answer.item_id = source
    return [latest[key] for key in sorted(latest)]


def _pointers(answer: Answer, item: Item) -> Iterator[tuple[Span, str | None, str | None]]:
    yield from ((mark["span"], mark["tag"], mark.get("severity")) for mark in answer.marks if mark.get("span"))
    if answer.item_id == item.pk:
        yield from ((span, None, None) for span in answer.spans)
