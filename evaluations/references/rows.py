"""The reference, one row an item: as it stands now, or as a set froze it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from evaluations.corpus.carried_items import Sharing
from evaluations.corpus.paged_reads import read_pages
from evaluations.errors import NotFound
from evaluations.models import Answer, FrozenItem, Item, Question, ReferenceSet, Ruling, Study
from evaluations.models.bulk import among
from evaluations.schemes.answers import Span
from evaluations.schemes.questions import ABSTAIN, UNREADABLE
from evaluations.schemes.status import Opinion, Status, compute_status
from evaluations.studies.questions import questions_by_id

Record = dict[str, Any]

# Each column that names an item, and where an item has it.
ADDRESS = {
    "case": "case__key",
    "question": "question__key",
    "tool": "output__tool",
    "run": "output__run",
    "other_tool": "other__tool",
    "other_run": "other__run",
    "field": "field",
}


class Row(NamedTuple):
    """One item of the reference.

    `item`, `case`, `question` and `output` are ids. A counted question's row has no status and no label.
    """

    item: int
    case: int
    question: int
    output: int | None
    family: str
    split: str
    status: str
    # In stored form; empty while the item is open or pending.
    label: str
    origin: str
    spans: tuple[Span, ...] = ()
    # Why it is pending, or why its lead ruled as they did.
    reason: str = ""
    after_suggestions: bool = False
    after_unblinding: bool = False
    by_own_reviewer: bool = False


# After its id, the columns of an item that make a row.
ITEM_COLUMNS = ("case", "question", "output", "case__family", "case__split", "status", "label", "origin")
# What a set copies of a row. The ids before them are its item's own.
FROZEN_FIELDS = Row._fields[Row._fields.index("family") :]


class Vote(NamedTuple):
    label: str
    origin: str
    spans: list[list[int]]
    advised: bool


def current_rows(study: Study, source: str, question_ids: Sequence[int] | None = None) -> Iterator[Row]:
    """Every live item of every case that is not excluded, by id. `source` is "review" or "imported"."""
    live = Item.objects.filter(study=study, retired=False, case__exclusion="")
    if question_ids is not None:
        live = live.filter(question__in=question_ids)
    questions = questions_by_id(study.pk)
    for page in read_pages(live, *ITEM_COLUMNS):
        rows = [Row(*values) for values in page]
        yield from _imported(rows, questions) if source == "imported" else _reviewed(study, rows)


def complete_rows(study: Study, source: str, rows: list[Row]) -> Iterator[Row]:
    """Give a few items, read by `ITEM_COLUMNS`, the labels and spans of "review", "imported" or a set such as "v2"."""
    if source == "review":
        return _reviewed(study, rows)
    if source == "imported":
        return _imported(rows, questions_by_id(study.pk))
    copied = {row.item: row for row in frozen_rows(find_set(study, source), [row.item for row in rows])}
    return (copied.get(row.item) or row._replace(status="", label="", origin="") for row in rows)


def frozen_rows(reference: ReferenceSet, item_ids: Sequence[int] | None = None) -> Iterator[Row]:
    copied = FrozenItem.objects.filter(copy=reference.copy_id)
    if item_ids is not None:
        copied = copied.filter(item__in=among(item_ids))
    for page in read_pages(copied, "item", "item__case", "item__question", "item__output", *FROZEN_FIELDS):
        for values in page:
            row = Row(*values[1:])
            yield row._replace(spans=_merged([row.spans]))


def find_set(study: Study, name: str) -> ReferenceSet:
    """Find a reference set by its name, such as "v2"."""
    sets = ReferenceSet.objects.filter(study=study)
    if (match := re.fullmatch(r"[vV]([0-9]{1,9})", name)) and (found := sets.filter(number=match[1]).first()):
        return found
    known = ", ".join(each.name for each in sets.order_by("number")) or "none yet"
    raise NotFound(f'There is no reference set "{name}". This study has {known}.')


def _reviewed(study: Study, rows: list[Row]) -> Iterator[Row]:
    unruled = [row.item for row in rows if row.status in (Status.SINGLE, Status.AGREED, Status.PENDING)]
    votes = _votes(unruled, Answer.Stage.BLIND, study.protocol.counted_origins)
    decided = [row.item for row in rows if row.status in (Status.ADJUDICATED, Status.PENDING)]
    sharing = Sharing(decided)
    rulings = Ruling.objects.filter(item__in=among(sharing.ids)).exclude(action=Ruling.Action.ASK).order_by("pk")
    latest = {pk: ruling for ruling in rulings for pk in sharing.group(ruling.item_id)}
    for row in rows:
        if ruling := latest.get(row.item):
            yield row._replace(
                spans=_merged([ruling.spans]),
                reason=ruling.reason,
                after_suggestions=ruling.after_suggestions,
                after_unblinding=ruling.after_unblinding,
                by_own_reviewer=ruling.by_own_reviewer,
            )
        else:
            yield _explained(row, list(votes[row.item].values()))


def _imported(rows: list[Row], questions: dict[int, Question]) -> Iterator[Row]:
    """Give rows their imported labels.

    One imported label is enough, whoever made it. Labels that conflict give none.
    """
    votes = _votes([row.item for row in rows], Answer.Stage.REFERENCE, ("human", "model", "rule"))
    for row in rows:
        given = list(votes[row.item].values())
        # Without rulings or revisions, the time of a label plays no part.
        opinions = [Opinion(vote.label, vote.origin, datetime.min) for vote in given]
        now = compute_status(questions[row.question].scheme, 1, opinions, [])
        yield _explained(row._replace(status=str(now.status), label=now.label, origin=now.origin), given)


def _votes(item_ids: list[int], stage: str, origins: Sequence[str]) -> dict[int, dict[int, Vote]]:
    """Each reviewer's latest answer at a stage, by item and reviewer."""
    sharing = Sharing(item_ids)
    answers = Answer.objects.filter(item__in=among(sharing.ids), stage=stage, origin__in=origins).order_by("pk")
    votes: dict[int, dict[int, Vote]] = defaultdict(dict)
    for item, reviewer, *said in sharing.spread(answers.values_list("item", "reviewer", *Vote._fields)):
        votes[item][reviewer] = Vote(*said)
    return votes


def _explained(row: Row, votes: list[Vote]) -> Row:
    if row.label:
        return row._replace(spans=_merged([vote.spans for vote in votes]))
    if row.status != Status.PENDING:
        return row
    labels = {vote.label for vote in votes}
    if UNREADABLE in labels:
        return row._replace(reason="A reviewer found the text unreadable.")
    if ABSTAIN in labels:
        return row._replace(reason="A reviewer could not judge.")
    if any(vote.advised for vote in votes):
        return row._replace(reason="An answer was advised by a lead, so it confirms no other.")
    return row._replace(reason="The answers conflict." if len(labels) > 1 else "It left blind work as an example.")


def _merged(cited: Sequence[Sequence[Sequence[int]]]) -> tuple[Span, ...]:
    return tuple(sorted({(start, end) for spans in cited for start, end in spans}))
