"""Making a ruling an example in the guidance, which takes its family out of blind work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from evaluations.assignment.example_tasks import close_example_tasks
from evaluations.blinding import exposures
from evaluations.blinding.disputes import build_disputes, subject
from evaluations.blinding.masking import masker
from evaluations.blinding.threads import ProseMasker
from evaluations.blinding.values import PastRuling, Subject
from evaluations.corpus.example_cases import store_example_case
from evaluations.errors import Conflict
from evaluations.models import Case, ExampleCase, Item, Reviewer, Ruling, Study, TrialSeat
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
        earlier, example = _write_examples(lead, item) if item.status == Status.ADJUDICATED else (set(), None)
        if example is None or item.retired or item.case.exclusion:
            raise Conflict("Only a ruling that still counts can become an example.")
        family = list(Case.with_exercises.filter(study=study, family=item.case.family))
        _require_free_to_show(study, family)
        exposures.log_answers_seen(lead, [item])
        if example in study.protocol.examples:
            raise Conflict("This ruling is already an example.")
        _replace_examples(lead, earlier, example)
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


def is_example(lead: Reviewer, item: Item) -> bool:
    """Whether the guidance holds this item's ruling. Callers log that the lead saw its answers."""
    example = _write_examples(lead, item)[1] if _may_have_example(lead.study, item) else None
    return example is not None and example in lead.study.protocol.examples


def _may_have_example(study: Study, item: Item) -> bool:
    return bool(study.protocol.examples) and ExampleCase.objects.filter(study=study, case=item.case_id).exists()


def update_example(lead: Reviewer, item: Item) -> None:
    """Keep the guidance in step with a new decision on an item that is an example. Call it in that transaction."""
    study = lead.study
    if _may_have_example(study, item):
        earlier, example = _write_examples(lead, item)
        if any((each.text, each.answer) in earlier for each in study.protocol.examples):
            _replace_examples(lead, earlier, example)


def _replace_examples(lead: Reviewer, earlier: Collection[tuple[str, str]], example: Example | None) -> None:
    kept = [each for each in lead.study.protocol.examples if (each.text, each.answer) not in earlier]
    extend_guidance(lead, Cause.EXAMPLE, examples=[each.model_dump() for each in (*kept, example) if each])


def _write_examples(lead: Reviewer, item: Item) -> tuple[set[tuple[str, str]], Example | None]:
    """The text and answer that each replaced ruling would have as an example, and the example of the one that stands.

    They are built from what a blind lead is shown, so they name no tool even if this lead has unblinded.
    """
    [dispute], about = build_disputes(lead, [item]), subject(item)
    asked = _cut(": ".join(filter(None, (dispute.question.prompt, item.field))), 290)
    rulings = [each for each in dispute.rulings if each.action == Ruling.Action.RULE]
    said = [(_quote(about, each), f"{asked} — {_cut(spoken(str(each.label)), 200)}") for each in rulings]
    if item.status != Status.ADJUDICATED:
        return set(said), None
    why = ProseMasker(lead.study)(rulings[-1].reason, masker(lead.study, item.case))
    return set(said[:-1]), Example(text=said[-1][0], answer=said[-1][1], why=_cut(why, 10 * LONGEST))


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
