"""Labels from another scheme. They stay a question of their own until a lead writes a mapping and approves it.

Approval adds an imported reference label to the target question for each source label that has a counterpart. It
fills no seat and replaces no label, and the source question keeps its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random
from typing import Annotated, Any
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from evaluations.access.scope import require_role
from evaluations.blinding import exposures
from evaluations.corpus.batches import require_no_import
from evaluations.corpus.chunks import steps
from evaluations.errors import Conflict, Invalid, NotFound, Problem
from evaluations.models import Answer, Batch, Item, Mapping, Origin, Question, Reviewer, Role, Study
from evaluations.models.bulk import insert
from evaluations.references.rows import Row, current_rows
from evaluations.schemes.mapping import MappingOutcome
from evaluations.schemes.questions import NON_ANSWERS
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.backlog import apply_later, caught_up, is_half_applied
from evaluations.studies.events import EventKey, emit
from evaluations.studies.questions import current_questions
from evaluations.studies.transactions import study_transaction

EXAMPLES_EACH = 3
MOST_LABELS = 200


class Draft(Strict):
    """`pairs` gives a source label's counterpart. A label that it leaves out, or gives null, has none."""

    source: Text
    target: Text
    pairs: Annotated[dict[Text, Text | int | float | None], Field(max_length=MOST_LABELS)]
    rationale: Annotated[Text, Field(max_length=5_000)]


def mappable_questions(study: Study) -> list[Question]:
    return [
        question for question in current_questions(study) if question.scheme.adjudicated and not question.scheme.fields
    ]


def question_pair(study: Study, source: str, target: str) -> tuple[Question, Question]:
    questions = {question.key: question for question in mappable_questions(study)}
    for field, key in (("source", source), ("target", target)):
        if key not in questions:
            raise Invalid(
                Problem(f'there is no evidence, choice or scale question "{key}" without fields', field=field)
            )
    if source == target:
        raise Invalid(Problem("choose another question than the one to map from", field="target"))
    one, other = questions[source].scheme, questions[target].scheme
    if one.about != other.about:
        raise Invalid(Problem("one question is about cases and the other about outputs", field="target"))
    if one.judges != other.judges:
        raise Invalid(Problem("one question judges what was retrieved and the other what was written", field="target"))
    return questions[source], questions[target]


def source_rows(study: Study, question: Question) -> list[Row]:
    """Its labelled items: by the imported label where there is one, and otherwise by the review's."""
    rows = (row for source in ("review", "imported") for row in current_rows(study, source, [question.pk]))
    return list({row.item: row for row in rows if row.label}.values())


def shown_source_rows(study: Study, question: Question) -> list[Row]:
    """Those of `source_rows` that a lead may count and read as examples: all but the sealed."""
    is_sealed = study.protocol.is_sealed
    return [row for row in source_rows(study, question) if not is_sealed(row.split)]


def write_mapping(lead: Reviewer, draft: Draft) -> Mapping:
    """Store a draft, with a few examples of each mapped label drawn at random for a lead to read."""
    exposures.log_results_seen(lead)
    study = lead.study
    source, target = question_pair(study, draft.source, draft.target)
    pairs = dict(_pairs(source, target, draft))
    if not draft.rationale.strip():
        raise Invalid(Problem("say why these labels mean the same", field="rationale"))
    items = defaultdict(list)
    for row in shown_source_rows(study, source):
        items[row.label].append(row.item)
    if not pairs.keys() & items.keys():
        raise Invalid(
            Problem(f'give a counterpart to at least one label that "{source.scheme.prompt}" has', field="pairs")
        )
    # The same examples every time, so that rewriting a draft cannot draw easier ones.
    examples = [
        {"item": item, "label": label, "holds": None}
        for label in pairs
        for item in Random(f"{study.seed}:{label}").sample(sorted(items[label]), min(len(items[label]), EXAMPLES_EACH))
    ]
    with study_transaction(study):
        emit(study, lead, EventKey.MAPPING_WRITTEN, source=source.key, target=target.key)
        return Mapping.objects.create(
            study=study,
            source=source,
            target=target,
            pairs=list(pairs.items()),
            rationale=draft.rationale.strip(),
            examples=examples,
            written_by=lead,
        )


def find_mapping(study: Study, uid: UUID) -> Mapping:
    if mapping := Mapping.objects.filter(study=study, uid=uid).select_related("source", "target", "written_by").first():
        return mapping
    raise NotFound("There is no such mapping.")


def review_example(lead: Reviewer, uid: UUID, number: int, holds: bool) -> None:
    """Say whether the mapped label is right for an example, numbered from 1."""
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        mapping = _draft(lead.study, uid)
        if not 1 <= number <= len(mapping.examples):
            raise NotFound("This mapping has no such example.")
        example = mapping.examples[number - 1]
        if not exposures.has_seen_rulings(lead, Item.everything.get(pk=example["item"])):
            raise Conflict("Open the example before you judge it.")
        example["holds"] = holds
        mapping.save(update_fields=["examples"])


def discard_mapping(lead: Reviewer, uid: UUID) -> None:
    require_role(lead, Role.LEAD)
    with study_transaction(lead.study):
        mapping = _draft(lead.study, uid)
        failed = sum(example["holds"] is False for example in mapping.examples)
        emit(lead.study, lead, EventKey.MAPPING_DISCARDED, source=mapping.source.key, examples_failed=failed)
        mapping.delete()


def approve_mapping(lead: Reviewer, uid: UUID) -> Mapping:
    require_role(lead, Role.LEAD)
    study = lead.study
    with caught_up(study):
        require_no_import(study)
        imports = Batch.objects.filter(study=study).count()
        mapping = _draft(study, uid)
        if not (mapping.source.current and mapping.target.current):
            raise Conflict("One of its questions has changed in meaning since. Write a new mapping.")
        verdicts = Counter(example["holds"] for example in mapping.examples)
        if verdicts[False]:
            raise Conflict("The mapping does not hold for an example. Write one that leaves that label unmapped.")
        if verdicts[None]:
            raise Conflict(f"Review every example first: {verdicts[None]} to go.")
        answers, outcome = _translate(mapping, lead)
        with study_transaction(study):
            changed = is_half_applied(study) or Batch.objects.filter(study=study).count() != imports
            if changed or _draft(study, uid).examples != mapping.examples:
                raise Conflict("The study was changed meanwhile, so nothing was mapped. Try again.")
            mapping.approved_at, mapping.outcome = timezone.now(), outcome.model_dump(mode="json")
            mapping.save(update_fields=["approved_at", "outcome"])
            name = f"mapping {mapping.uid.hex[:8]} from {mapping.source.key}"
            mapper = Reviewer.objects.create(study=study, name=name)
            apply_later(study, store_mapped, len(answers), mapper=mapper.pk, answers=answers)
            emit(study, lead, EventKey.MAPPING_APPROVED, source=mapping.source.key, target=mapping.target.key)
    return mapping


def store_mapped(study: Study, mapper: int, answers: list[list[Any]]) -> None:
    """Store the reference labels that an approved mapping gives."""
    columns = ("item", "label", "origin", "spans", "note", "metadata")
    for step in steps(answers[Answer.objects.filter(reviewer=mapper).count() :]):
        with study_transaction(study):
            insert(Answer, columns, step, study=study.pk, reviewer=mapper, stage=Answer.Stage.REFERENCE.value)


def _draft(study: Study, uid: UUID) -> Mapping:
    mapping = find_mapping(study, uid)
    if mapping.approved_at:
        raise Conflict("This mapping has been approved, and its labels are part of the record.")
    return mapping


def _pairs(source: Question, target: Question, draft: Draft) -> Iterator[tuple[str, str]]:
    for given, counterpart in draft.pairs.items():
        if counterpart is None or counterpart == "":
            continue
        try:
            pair = source.scheme.read(given), target.scheme.read(counterpart)
        except ValueError as cause:
            raise Invalid(Problem(str(cause), field="pairs")) from None
        if set(pair) & set(NON_ANSWERS):
            raise Invalid(Problem('"abstain" and "unreadable" are not labels, and map to nothing', field="pairs"))
        yield pair


def _translate(mapping: Mapping, lead: Reviewer) -> tuple[list[Any], MappingOutcome]:
    """The answers to store, and their counts. A label that no example was read for is not mapped."""
    study, source = mapping.study, mapping.source
    read = {example["label"] for example in mapping.examples}
    pairs = {label: counterpart for label, counterpart in mapping.pairs if label in read}
    targets = {(row.case, row.output): row for row in current_rows(study, "imported", [mapping.target_id])}
    answers, incompatible, kept = [], Counter[str](), 0
    for row in source_rows(study, source):
        target = targets[row.case, row.output]
        if row.label not in pairs:
            incompatible[row.label] += 1
        elif target.status != "open":
            kept += 1
        else:
            origin = row.origin if row.origin in Origin.values else Origin.MODEL.value
            note = f'Mapped from the label "{row.label}" of "{source.key}".'
            original = {"mapped_from": source.key, "original_label": row.label}
            answers.append((target.item, pairs[row.label], origin, [list(span) for span in row.spans], note, original))
    return answers, MappingOutcome(
        source=source.key,
        target=mapping.target.key,
        pairs=list(pairs.items()),
        rationale=mapping.rationale,
        approved_by=lead.name,
        examples=len(mapping.examples),
        mapped=len(answers),
        kept=kept,
        incompatible=sorted(incompatible.items()),
    )
