"""The labels that a report scores against: the review's, the imported ones, or a frozen set's."""

from dataclasses import dataclass, replace

import numpy as np

from evaluations.errors import Invalid
from evaluations.models import Answer, FrozenItem, ReferenceSet, Ruling, Study
from evaluations.references.rows import find_set
from evaluations.reports.reading.columns import (
    Codes,
    as_text,
    integers,
    last_of_each,
    one_of,
    positions,
    read_columns,
)
from evaluations.reports.reading.rows import ORIGINS, STATUSES, Rows
from evaluations.reports.reading.spans import SpanLists, Spans
from evaluations.schemes.answers import RULING_FLAGS
from evaluations.schemes.status import Status
from evaluations.stats.clusters import Ints, Mask
from evaluations.stats.codes import NONE

REVIEW, IMPORTED = "review", "imported"


@dataclass(frozen=True)
class Reference:
    """The label that each item is scored against.

    An item with no label is either `pending`, which gives bounds, or not reviewed, and left out. `from_answers` says
    that the study's own blind answers made it. `rulings` has a mask for each of RULING_FLAGS.
    """

    source: str
    label: Ints
    pending: Mask
    origin: Ints
    spans: Spans
    from_answers: bool
    rulings: dict[str, Mask]
    # A frozen set's items that have since been retired or excluded.
    dropped: int = 0


def sources(study: Study) -> list[str]:
    frozen = ReferenceSet.objects.filter(study=study).order_by("number")
    return [REVIEW, IMPORTED, *(each.name for each in frozen)]


def choose_source(study: Study, wanted: str | None) -> str:
    """The reference that was asked for, or else the study's own."""
    source, known = (wanted or study.protocol.reference).strip().lower(), sources(study)
    if source not in known:
        raise Invalid(f'This study has no reference "{wanted}". Choose one of {", ".join(known)}.')
    return source


def read_reference(rows: Rows, source: str) -> tuple[Rows, Reference]:
    """Read a reference. The rows come back too, since a frozen set also fixes its cases' families and splits."""
    if source in (REVIEW, IMPORTED):
        return rows, _imported(rows) if source == IMPORTED else _reviewed(rows)
    return _frozen(rows, find_set(rows.study, source))


def _frozen(rows: Rows, frozen: ReferenceSet) -> tuple[Rows, Reference]:
    items, cases = rows.items, rows.cases
    families, splits, span_lists = Codes(cases.families), Codes(cases.splits), SpanLists()
    item, *columns = read_columns(
        FrozenItem.objects.filter(copy=frozen.copy_id)
        .exclude(item__case__split__in=rows.left_out)
        .annotate(cited=as_text("spans")),
        item=integers,
        status=one_of(STATUSES),
        label=rows.labels,
        origin=one_of(ORIGINS),
        family=families,
        split=splits,
        cited=span_lists,
        **dict.fromkeys(RULING_FLAGS, integers),
    )
    item = positions(items.id, item)
    at = item[item >= 0]
    status, label, origin, family, split, cited, *flags = (column[item >= 0] for column in columns)

    def spread(values: Ints) -> Ints:
        every = np.full(len(items), NONE)
        every[at] = values
        return every

    cases = replace(
        cases, family=cases.family.copy(), split=cases.split.copy(), families=families.names, splits=splits.names
    )
    cases.family[items.case[at]], cases.split[items.case[at]] = family, split
    items = replace(items, family=cases.family[items.case], split=cases.split[items.case])
    return replace(rows, cases=cases, items=items), Reference(
        source=frozen.name,
        label=spread(label),
        pending=spread(status) == STATUSES.index(Status.PENDING),
        origin=spread(origin),
        spans=span_lists.spans(at, cited),
        from_answers=frozen.source == REVIEW,
        rulings={name: spread(flag) > 0 for name, flag in zip(RULING_FLAGS, flags, strict=True)},
        dropped=len(item) - len(at),
    )


def _reviewed(rows: Rows) -> Reference:
    items, span_lists = rows.items, SpanLists()
    query = Ruling.objects.filter(study=rows.study, action=Ruling.Action.RULE).annotate(cited=as_text("spans"))
    item, cited, *flags = read_columns(
        query.order_by("pk"), item=integers, cited=span_lists, **dict.fromkeys(RULING_FLAGS, integers)
    )
    item, ruled = items.find_sources(item), items.having(Status.ADJUDICATED)
    last = last_of_each(item)
    last = last[item[last] >= 0]
    last = last[ruled[item[last]]]
    row, item = items.spread(item[last])
    last, unruled = last[row], rows.with_carried(rows.blind.where(~ruled[rows.blind.item]))
    rulings = {
        name: np.bincount(item, flag[last], len(items)) > 0 for name, flag in zip(RULING_FLAGS, flags, strict=True)
    }
    spans = span_lists.spans(item, cited[last]) + rows.spans_of(unruled)
    return Reference(REVIEW, items.label, items.having(Status.PENDING), items.origin, spans, True, rulings)


def _imported(rows: Rows) -> Reference:
    """Imported labels that conflict leave their item pending, as reviewers' answers do."""
    size, given = len(rows.items), rows.with_carried(rows.answers.at(Answer.Stage.REFERENCE))
    adjudicated = np.array([question.scheme.adjudicated for question in rows.questions], bool)
    given = given.where(adjudicated[rows.items.question[given.item]])
    label, origin = np.full(size, NONE), np.full(size, NONE)
    label[given.item], origin[given.item] = np.maximum(given.label, NONE), given.origin
    origin[given.item[given.origin != origin[given.item]]] = ORIGINS.index("mixed")
    for item in np.unique(given.item[given.label != label[given.item]]):
        label[item] = rows.consensus(item, given)
    pending = (np.bincount(given.item, minlength=size) > 0) & (label == NONE)
    origin[label == NONE] = NONE
    return Reference(IMPORTED, label, pending, origin, rows.spans_of(given), False, {})
