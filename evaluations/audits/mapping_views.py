"""Label schemes and their mappings, as a lead sees them."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from evaluations.audits.mappings import MOST_LABELS, find_mapping, question_pair, shown_source_rows
from evaluations.blinding import exposures
from evaluations.blinding.disputes import subject
from evaluations.blinding.sealed_looks import count_look_at_cases
from evaluations.blinding.shown_values import show_question
from evaluations.blinding.values import ShownQuestion, Subject
from evaluations.errors import Invalid, NotFound
from evaluations.models import Item, Mapping, Question, Reviewer
from evaluations.studies.transactions import study_transaction


@dataclass(frozen=True)
class SourceLabel:
    label: str
    items: int
    # None where it has none, and so stays incompatible.
    counterpart: str | None = None


@dataclass(frozen=True)
class Blank:
    """What a mapping between two questions has to decide."""

    source: ShownQuestion
    target: ShownQuestion
    labels: list[SourceLabel]


@dataclass(frozen=True)
class MappingLine:
    id: UUID
    source: str
    target: str
    written_by: str
    rationale: str
    approved_at: datetime | None
    # For each example: whether the mapping holds, or None while it is unread.
    verdicts: list[bool | None]
    # Once approved: labels added, and those left out because the target had its own or there is no counterpart.
    mapped: int | None
    kept: int | None
    incompatible: int | None


@dataclass(frozen=True)
class OpenedMapping:
    mapping: MappingLine
    labels: list[SourceLabel]


@dataclass(frozen=True)
class MappingExample:
    number: int
    item: UUID
    subject: Subject
    source: ShownQuestion
    target: ShownQuestion
    label: str
    counterpart: str
    holds: bool | None


def list_mappings(lead: Reviewer) -> list[MappingLine]:
    exposures.log_results_seen(lead)
    mappings = Mapping.objects.filter(study=lead.study).select_related("source", "target", "written_by")
    return [_line(mapping) for mapping in mappings.order_by("-pk")]


def blank_mapping(lead: Reviewer, source_key: str, target_key: str) -> Blank:
    exposures.log_results_seen(lead)
    source, target = question_pair(lead.study, source_key, target_key)
    labels = _labels(source, {})
    if len(labels) > MOST_LABELS:
        raise Invalid(f"That question has {len(labels):,} different labels. A mapping takes at most {MOST_LABELS}.")
    return Blank(show_question(source.scheme), show_question(target.scheme), labels)


def open_mapping(lead: Reviewer, uid: UUID) -> OpenedMapping:
    exposures.log_results_seen(lead)
    mapping = find_mapping(lead.study, uid)
    return OpenedMapping(
        _line(mapping), _labels(mapping.source, dict((mapping.outcome or {}).get("pairs", mapping.pairs)))
    )


def open_example(lead: Reviewer, uid: UUID, number: int) -> MappingExample:
    """Show one of a mapping's examples.

    It shows a reference label, which ends this lead's blind work in that case's family.
    """
    mapping = find_mapping(lead.study, uid)
    if not 1 <= number <= len(mapping.examples):
        raise NotFound("This mapping has no such example.")
    example = mapping.examples[number - 1]
    item = Item.everything.select_related("case__document", "output").get(pk=example["item"])
    with study_transaction(lead.study):
        exposures.log_answers_seen(lead, [item])
        # The example may have been drawn before its case was sealed.
        count_look_at_cases(lead, [item.case_id])
    return MappingExample(
        number=number,
        item=item.uid,
        subject=subject(item),
        source=show_question(mapping.source.scheme),
        target=show_question(mapping.target.scheme),
        label=example["label"],
        counterpart=dict(mapping.pairs)[example["label"]],
        holds=example["holds"],
    )


def _line(mapping: Mapping) -> MappingLine:
    outcome = mapping.outcome or {}
    return MappingLine(
        id=mapping.uid,
        source=mapping.source.key,
        target=mapping.target.key,
        written_by=mapping.written_by.name,
        rationale=mapping.rationale,
        approved_at=mapping.approved_at,
        verdicts=[example["holds"] for example in mapping.examples],
        mapped=outcome.get("mapped"),
        kept=outcome.get("kept"),
        incompatible=sum(items for _, items in outcome["incompatible"]) if outcome else None,
    )


def _labels(question: Question, pairs: dict[str, str]) -> list[SourceLabel]:
    counts = Counter(row.label for row in shown_source_rows(question.study, question))
    order = question.scheme.label_code
    return [SourceLabel(label, counts[label], pairs.get(label)) for label in sorted(counts, key=order)]
