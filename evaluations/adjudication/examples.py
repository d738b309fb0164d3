"""Making a ruling an example in the guidance, which takes its family out of blind work."""

from collections.abc import Sequence
from dataclasses import dataclass

from evaluations.assignment.example_tasks import close_example_tasks
from evaluations.blinding import exposures
from evaluations.blinding.disputes import build_disputes, subject
from evaluations.blinding.values import PastRuling, Subject
from evaluations.corpus.example_cases import store_example_case
from evaluations.errors import Conflict
from evaluations.models import Case, Item, Reviewer, Ruling, Study, TrialSeat
from evaluations.review.transactions import require_not_closed, reviewer_transaction
from evaluations.schemes.label_words import spoken
from evaluations.schemes.protocol import Example
from evaluations.schemes.status import Status
from evaluations.studies.guidance import Cause, extend_guidance

# The most characters that an example takes from each of its texts.
LONGEST = 1_500


@dataclass(frozen=True)
class MadeExample:
    example: Example
    guidance_version: int
    # The family's items that still lacked answers. They get no more, and now wait for a ruling.
    left_open: int


def make_example(lead: Reviewer, item: Item) -> MadeExample:
    """Add an item's ruling to the guidance, with its passage and reason, in place of the item's earlier example."""
    with reviewer_transaction(lead):
        study = lead.study
        require_not_closed(study)
        item.refresh_from_db()
        if item.status != Status.ADJUDICATED or item.retired or item.case.exclusion:
            raise Conflict("Only a ruling that still counts can become an example.")
        family = list(Case.with_exercises.filter(study=study, family=item.case.family))
        _require_free_to_show(study, family)
        exposures.log_answers_seen(lead, [item])
        example = _write_example(lead, item)
        if example in study.protocol.examples:
            raise Conflict("This ruling is already an example.")
        asked = example.answer.rpartition(" — ")[0]
        kept = [
            each
            for each in study.protocol.examples
            if (each.text, each.answer.rpartition(" — ")[0]) != (example.text, asked)
        ]
        extend_guidance(lead, Cause.EXAMPLE, examples=[each.model_dump() for each in (*kept, example)])
        store_example_case(item.case)
        left_open = Item.objects.filter(case__in=family, case__exclusion="", retired=False, status=Status.OPEN).count()
        close_example_tasks(study, [item.case.family])
        return MadeExample(example, study.guidance_version, left_open)


def _require_free_to_show(study: Study, family: Sequence[Case]) -> None:
    if any(study.protocol.is_sealed(case.split) for case in family):
        raise Conflict("This case or a related one is sealed, and an example would give its answer out.")
    if any(case.exercise == Case.Exercise.CHECK and not case.exclusion for case in family):
        raise Conflict("A related case is a check, and an example would give its answer out. Stop that check first.")
    if TrialSeat.objects.filter(case__in=family, trial__finished_at=None, trial__ended_at=None).exists():
        raise Conflict("This case or a related one is in a trial that is still running.")


def _write_example(lead: Reviewer, item: Item) -> Example:
    """Built from what a blind lead is shown, so it names no tool even if this lead has unblinded."""
    [dispute] = build_disputes(lead, [item])
    ruling = [each for each in dispute.rulings if each.action == Ruling.Action.RULE][-1]
    asked = ": ".join(filter(None, (dispute.question.prompt, item.field)))
    return Example(
        text=_quote(subject(item), ruling),
        answer=f"{_cut(asked, 290)} — {_cut(spoken(str(ruling.label)), 200)}",
        why=_cut(ruling.reason, 10 * LONGEST),
    )


def _quote(about: Subject, ruling: PastRuling) -> str:
    """What the ruling cites, or else how its text begins, after the prompt that this answers."""
    cited = [about.citable[start:end] for start, end in ruling.spans]
    cited += [quote.text for quote in ruling.page_quotes if quote.text]
    passage = _cut(" … ".join(cited) or about.citable, LONGEST).strip() or "(No text)"
    if about.output is not None:
        passage = f"{'Retrieved context' if about.retrieval else 'Output'}: {passage}"
    if about.case.prompt and (about.output is not None or about.case.text):
        return f"Prompt: {_cut(about.case.prompt, LONGEST)}\n\n{passage}"
    return passage


def _cut(text: str, most: int) -> str:
    return f"{text[:most].rstrip()}…" if len(text) > most else text
