"""What differs between two reference sets, item by item, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge
from itertools import groupby
from typing import Any, Literal

from evaluations.blinding.sealed_looks import sealed_cases
from evaluations.corpus.chunks import chunks
from evaluations.models import Answer, Item, ReferenceSet
from evaluations.references.rows import Row, frozen_rows
from evaluations.schemes.status import Status

# Those that matter most come first.
Kind = Literal["relabelled", "labelled", "unlabelled", "removed", "added", "restated", "regrouped"]


@dataclass(frozen=True)
class Change:
    kind: Kind
    case: str
    question: str
    tool: str | None
    run: str | None
    # Each is the label or, where there is none, the status. None where the set lacks the item.
    before: str | None
    after: str | None
    why: str


def changes(old: ReferenceSet, new: ReferenceSet) -> Iterator[Change]:
    """The changes outside the sealed cases. Memory stays flat, since both sets are in the order of their items."""
    for chunk in chunks(_differing(old, new)):
        items = Item.everything.filter(pk__in=[item for item, _, _ in chunk])
        names = ("case__key", "question__key", "output__tool", "output__run")
        fate = ("question__current", "question__version", "retired", "case__exercise")
        found = {item.pk: item for item in items.values_list("pk", *names, *fate, named=True)}
        mapped = Answer.objects.filter(item__in=list(found), metadata__has_key="mapped_from")
        notes = dict(mapped.values_list("item", "note"))
        for pk, before, after in chunk:
            kind, why = _explained(before, after, found[pk], _arrival(old, new, before, notes.get(pk)))
            case, question, tool, run = (getattr(found[pk], name) for name in names)
            yield Change(kind, case, question, tool, run, _said(before), _said(after), why)


def _differing(old: ReferenceSet, new: ReferenceSet) -> Iterator[tuple[int, Row | None, Row | None]]:
    sealed = set(sealed_cases(new.study).values_list("pk", flat=True))
    was, now = ((row for row in frozen_rows(each) if row.case not in sealed) for each in (old, new))
    both = merge(((row.item, 0, row) for row in was), ((row.item, 1, row) for row in now))
    for item, entries in groupby(both, key=lambda entry: entry[0]):
        sides = {side: row for _, side, row in entries}
        if sides.get(0) != sides.get(1):
            yield item, sides.get(0), sides.get(1)


def _said(row: Row | None) -> str | None:
    return row.label or row.status if row else None


def _explained(before: Row | None, after: Row | None, item: Any, arrival: str) -> tuple[Kind, str]:
    if before is None:
        if item.question__version > 1:
            return "added", f"It is asked by version {item.question__version} of the question."
        return "added", "Its case, output or question was added or restored."
    if after is None:
        if not item.question__current:
            return "removed", "Its question was removed or changed in meaning."
        if item.retired:
            return "removed", "Its document was replaced."
        return "removed", f"Its case was {'set aside for practice or checks' if item.case__exercise else 'excluded'}."
    if before._replace(family="", split="") == after._replace(family="", split=""):
        moves = [(name, getattr(before, name), getattr(after, name)) for name in ("family", "split")]
        said = (f'Its {name} went from "{was}" to "{now}".' for name, was, now in moves if was != now)
        return "regrouped", " ".join(said)
    why = arrival or _cause(before, after)
    if before.label == after.label:
        return "restated", why
    return "relabelled" if before.label and after.label else "labelled" if after.label else "unlabelled", why


def _arrival(old: ReferenceSet, new: ReferenceSet, before: Row | None, mapping_note: str | None) -> str:
    """The cause of a new label, where it is not the review's doing."""
    if old.source != new.source:
        return "The reference is taken from another source."
    if new.source != "imported":
        return ""
    # A mapping labels only open items.
    was_open = before is not None and before.status == Status.OPEN
    return mapping_note if mapping_note and was_open else "Its imported reference labels changed."


def _cause(before: Row, row: Row) -> str:
    if not row.status:
        return "It is outside the sample that is reviewed."
    if not before.status and row.status == Status.OPEN:
        return "It was outside the sample, and is now to be reviewed."
    if row.status == Status.ADJUDICATED:
        return f"A lead ruled: {row.reason}"
    if row.status == Status.PENDING:
        return f"Pending: {row.reason}"
    if row.status == Status.OPEN:
        return "It has fewer answers than the study now asks for."
    # A set holds labels and not answers, so it cannot tell which.
    return "Answers were given, or the study's number of reviewers, overlap or tolerance changed."
