"""Computes the review's statuses, support, agreement and disputes."""

from collections import Counter
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from evaluations.models import Answer
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.reference import REVIEW
from evaluations.reports.reading.rows import ORIGINS, QUEUES, STAGES, STATUSES, Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope, leading_keys, pooled_scope, section_scopes, study_units, units
from evaluations.reports.sections.review.figures import (
    Agreement,
    CarriedOver,
    Confusion,
    QuestionReview,
    ReferenceUsed,
    ReviewTotals,
    StatusCounts,
)
from evaluations.schemes.status import Queue, Status
from evaluations.stats.agreement import Agreement as MeasuredAgreement
from evaluations.stats.agreement import agreement, preference_agreement
from evaluations.stats.clusters import Ints, Mask, group
from evaluations.stats.codes import NONE
from evaluations.stats.estimate import Estimate
from evaluations.stats.means import mean

# What became of a dispute: no lead has decided, a lead kept it pending, or ruled for a reviewer's label or another.
DISPUTES = ["waiting", "kept", "upheld", "overruled"]


@dataclass(frozen=True)
class Review:
    """The review's figures. `sections` is by question, with the pool under None; `overall` is one of them."""

    totals: ReviewTotals
    sections: dict[str | None, QuestionReview]
    overall: QuestionReview | None


def compute(data: ReportData) -> Review:
    rows, reference, items = data.rows, data.reference, data.rows.items
    disputes = _disputes(rows)
    _record(data, disputes)
    totals = ReviewTotals(
        units=study_units(rows),
        excluded_cases=rows.cases.excluded,
        discarded_reviewers=rows.discarded.reviewers,
        discarded_answers=rows.discarded.answers,
        advised_answers=len(_advised_items(rows)),
        uncounted_answers=int(np.sum(rows.answers.stage == STAGES.index(Answer.Stage.BLIND))) - rows.blind.item.size,
        status=StatusCounts(**_tally(items.status, STATUSES)),
        reference=ReferenceUsed(
            source=reference.source,
            origin={origin: count for origin, count in _tally(reference.origin, ORIGINS).items() if count},
            labelled=int(np.sum(reference.label >= 0)),
            units=units(rows, np.flatnonzero((reference.label >= 0) | reference.pending)),
            pending=int(reference.pending.sum()),
            dropped=reference.dropped,
            objected=int(np.sum(items.queue == QUEUES.index(Queue.OBJECTION))) if reference.source == REVIEW else 0,
            from_answers=reference.from_answers,
            rulings={flag: int(ruled.sum()) for flag, ruled in reference.rulings.items()},
        ),
    )
    sections = {scope.key: _section(data, scope, disputes) for scope in section_scopes(rows)}
    return Review(totals, sections, sections[leading_keys(rows)[0]] if pooled_scope(rows) else None)


def count_carried(data: ReportData, outputs: Outputs) -> CarriedOver | None:
    """Count what was carried over. An output that is only compared counts if its pairs with older ones all were."""
    carried, newer = data.rows.items.carried, outputs.other_of_item
    if not carried.any():
        return None
    rated, pairs = outputs.of_item[(newer < 0) & (outputs.of_item >= 0)], newer >= 0
    compared = np.setdiff1d(newer[pairs & carried], np.r_[newer[pairs & ~carried], rated])
    unchanged = np.union1d(outputs.of_item[carried & ~pairs], compared)
    tools = {tool: number for tool, number in _tally(outputs.tool[unchanged], outputs.tools).items() if number}
    opens = data.row_index.mark("carried", "Carried over", carried)
    return CarriedOver(outputs=len(unchanged), items=int(carried.sum()), tools=tools, rows=opens)


def agreement_within(rows: Rows, scope: Scope) -> MeasuredAgreement:
    scheme, answers = scope.scheme, scope.own(rows, rows.independent)
    answers = answers.where(rows.comparable[answers.item])
    item, reviewer, family = answers.item, answers.reviewer, rows.items.family[answers.item]
    if scheme.paired:
        leads = (answers.label == rows.labels["win"]).astype(np.int64) - (answers.label == rows.labels["loss"])
        return preference_agreement(item, reviewer, leads, family)
    values = rows.ratings(answers.label) if scheme.numeric else answers.label
    if scheme.tagged:
        # Tags agree when the whole set does. Sets are numbered by name, since their codes follow the order of rows.
        used = group(answers.label)
        values = group([rows.labels.names[code] for code in used.keys]).index[used.index]
    return agreement(item, reviewer, values, family, level=scheme.agreement_level, categories=scheme.categories)


def _record(data: ReportData, disputes: Ints) -> None:
    rows, reference, row_index = data.rows, data.reference, data.row_index
    row_index.add("question", "Question", rows.items.question, [question.key for question in rows.questions])
    row_index.mark("pooled", "", rows.comparable)
    row_index.add("status", "Status", rows.items.status, STATUSES)
    row_index.add("dispute", "Dispute", disputes, DISPUTES)
    row_index.add("reference", "Reference", reference.label, rows.labels.names)
    row_index.add("origin", "Reference made by", reference.origin, ORIGINS)
    row_index.mark("labelled", "Has a reference label", reference.label >= 0)
    row_index.mark("disputed", "Disputed", disputes != NONE)
    row_index.mark("pending", "The reference is pending", reference.pending)
    for flag, ruled in reference.rulings.items():
        row_index.mark(flag, f"Ruled {flag.replace('_', ' ')}", ruled)
    blind = rows.blind.where(rows.comparable[rows.blind.item])
    row_index.add("answer", "A blind answer", blind.label, rows.labels.names, blind.item)
    rated = np.bincount(rows.independent.item, minlength=len(rows.items))
    row_index.mark("paired", "Answered by two reviewers or more", rows.comparable & (rated > 1))
    if (advised := _advised_items(rows)).size:
        row_index.mark("advised", "Answered after a lead's reply", np.bincount(advised, minlength=len(rows.items)) > 0)
    row_index.mark("picked", "A reviewer preferred one output", _given(rows, "win") | _given(rows, "loss"))


def _advised_items(rows: Rows) -> Ints:
    """The item of each advised answer, in review or in a trial."""
    answers = rows.answers
    return answers.item[answers.advised & (answers.stage != STAGES.index(Answer.Stage.REVISED))]


def _section(data: ReportData, scope: Scope, disputes: Ints) -> QuestionReview:
    rows, scheme, at = data.rows, scope.scheme, scope.at
    agreed = agreement_within(rows, scope)
    return QuestionReview(
        key=scope.key,
        prompt=scheme.prompt if scope.key else "All questions",
        type=scheme.type,
        rows=scope.query,
        units=units(rows, at),
        status=StatusCounts(**_tally(rows.items.status[at], STATUSES)),
        labelled=int(np.sum(data.reference.label[at] >= 0)),
        pending=int(data.reference.pending[at].sum()),
        support=_support(data, scope),
        agreement=Agreement(
            raw=agreed.raw, alpha=agreed.alpha, cohen=agreed.cohen, fleiss=agreed.fleiss, ac1=agreed.ac1
        ),
        level=scheme.agreement_level,
        confusions=[] if scheme.numeric or scheme.tagged else _confusions(rows, scope, agreed),
        reviewers={rows.reviewers[code].name: share for code, share in agreed.reviewers.items()},
        disputes=_tally(disputes[at], DISPUTES),
        scale=scheme.bounds if scheme.numeric else None,
        tolerance=_tolerance(rows, scope) if scheme.numeric else None,
        mean_rating=_mean_rating(rows, scope) if scheme.numeric else None,
    )


def _support(data: ReportData, scope: Scope) -> dict[str, int]:
    """Reference labels; or the answers themselves, for the questions that are counted and not adjudicated."""
    rows, scheme = data.rows, scope.scheme
    if scheme.free_text:
        return {}
    fresh = scope.at[~rows.items.carried[scope.at]]
    labels = data.reference.label[fresh] if scheme.adjudicated else scope.own(rows, rows.blind).label
    found, counts = group(labels[labels >= 0]), Counter(dict.fromkeys(scheme.vocabulary, 0))
    for code, count in zip(found.keys, found.sum(), strict=True):
        counts.update(dict.fromkeys(scheme.counted_as(rows.labels.names[code]), int(count)))
    return {name: counts[name] for name in (sorted(counts, key=scheme.label_code) if scheme.numeric else counts)}


def _mean_rating(rows: Rows, scope: Scope) -> Estimate:
    answers = scope.own(rows, rows.blind)
    answers = answers.where(answers.label >= 0)
    return mean(rows.ratings(answers.label), rows.items.family[answers.item], scope.scheme.bounds)


def _tolerance(rows: Rows, scope: Scope) -> float | None:
    """Give the scale's tolerance, or None for a pool whose questions have different ones."""
    schemes = [question.scheme for question in rows.questions if scope.key in (None, question.key)]
    gaps = {scheme.widest_gap for scheme in schemes if scheme.numeric}
    return gaps.pop() if len(gaps) == 1 else None


def _given(rows: Rows, outcome: str) -> Mask:
    """The pairs of outputs on which some reviewer's blind answer was this outcome."""
    items = rows.blind.item[rows.blind.label == rows.labels.get(outcome, NONE)]
    return rows.items_where(lambda scheme: scheme.paired) & (np.bincount(items, minlength=len(rows.items)) > 0)


def _split_preferences(rows: Rows, scope: Scope) -> list[Confusion]:
    """The pairs with opposite picks, and those with a pick and a tie."""
    win, tie, loss = (_given(rows, outcome)[scope.at] for outcome in scope.scheme.vocabulary)
    splits = (
        (["win", "loss"], win & loss, query(scope.query, "answer=win", "answer=loss")),
        (["win", "tie"], (win | loss) & tie, query(scope.query, "answer=tie", picked="yes")),
    )
    found = [
        Confusion(labels=labels, items=int(split.sum()), rows=opens) for labels, split, opens in splits if split.any()
    ]
    return sorted(found, key=attrgetter("items"), reverse=True)


def _confusions(rows: Rows, scope: Scope, agreed: MeasuredAgreement) -> list[Confusion]:
    if scope.scheme.paired:
        return _split_preferences(rows, scope)
    confusions = []
    for pair in agreed.confusions:
        labels = [rows.labels.names[int(code)] for code in (pair.first, pair.second)]
        opens = query(scope.query, *(query(answer=label) for label in labels))
        confusions.append(Confusion(labels=labels, items=pair.units, rows=opens))
    return confusions


def _disputes(rows: Rows) -> Ints:
    """For each item, a place in DISPUTES or NONE. A ruling that only completes an item settles no dispute."""
    items, blind = rows.items, rows.blind
    ruled, pending = items.having(Status.ADJUDICATED), items.having(Status.PENDING) & ~items.carried
    upheld = np.bincount(blind.item, blind.label == items.label[blind.item], len(items)) > 0
    conflict = np.zeros(len(items), bool)
    for item in np.unique(blind.item[ruled[blind.item]]):
        conflict[item] = rows.consensus(item, blind) == NONE
    kept = pending & (items.queue == QUEUES.index(Queue.KEPT))
    return np.select([pending & ~kept, kept, conflict & upheld, conflict], list(range(len(DISPUTES))), NONE)


def _tally(codes: Ints, names: list[str]) -> dict[str, int]:
    return dict(zip(names, np.bincount(codes[codes >= 0], minlength=len(names)).tolist(), strict=True))
