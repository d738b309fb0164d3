"""What the review itself shows, with no model in it: statuses, support, agreement and disputes."""

import json
from collections import Counter
from operator import itemgetter

import numpy as np

from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.scopes import Scope, pooled_scope, question_scopes, units
from evaluations.reports.ledger import query
from evaluations.reports.reading.rows import ORIGINS, QUEUES, STATUSES, Rows
from evaluations.reports.sections import Json
from evaluations.schemes.questions import FreeText, Preference, Scale, Tags
from evaluations.schemes.status import Queue, Status
from evaluations.stats.agreement import Agreement, agreement, preference_agreement
from evaluations.stats.clusters import Ints, Mask, group
from evaluations.stats.codes import NONE
from evaluations.stats.means import mean

COEFFICIENTS = ("raw", "alpha", "cohen", "fleiss", "ac1")
# What became of a dispute: no lead has decided, a lead kept it pending, or ruled for a reviewer's label or another.
DISPUTES = ["waiting", "kept", "upheld", "overruled"]


def compute(basis: Basis, report: Json) -> None:
    rows, reference, items = basis.rows, basis.reference, basis.rows.items
    disputes = _disputes(rows)
    _record(basis, disputes)
    report["units"] = {"cases": len(rows.cases.id), "families": len(group(rows.cases.family)), "items": len(items)}
    report["excluded_cases"] = rows.cases.excluded
    report["status"] = _tally(items.status, STATUSES)
    report["reference"] = {
        "source": reference.source,
        "origin": {origin: count for origin, count in _tally(reference.origin, ORIGINS).items() if count},
        "labelled": int(np.sum(reference.label >= 0)),
        "units": units(rows, np.flatnonzero((reference.label >= 0) | reference.pending)),
        "pending": int(reference.pending.sum()),
        "dropped": reference.dropped,
        "from_answers": reference.from_answers,
        "rulings": {flag: int(ruled.sum()) for flag, ruled in reference.rulings.items()},
    }
    report["questions"] = {scope.key: _section(basis, scope, disputes) for scope in question_scopes(rows)}
    pool = pooled_scope(rows)
    pooled = [section for section in report["questions"].values() if section["type"] != "text"]
    report["overall"] = pool and (pooled[0] if len(pooled) == 1 else _section(basis, pool, disputes))


def agreement_within(rows: Rows, scope: Scope) -> Agreement:
    scheme, answers = scope.scheme, scope.own(rows, rows.blind)
    answers = answers.where((answers.label >= 0) & (not isinstance(scheme, FreeText)))
    item, reviewer, family = answers.item, answers.reviewer, rows.items.family[answers.item]
    if isinstance(scheme, Scale):
        points = int(scheme.max - scheme.min) + 1
        return agreement(item, reviewer, rows.ratings(answers.label), family, level=scheme.level, categories=points)
    if isinstance(scheme, Preference):
        leads = (answers.label == rows.labels["win"]).astype(np.int64) - (answers.label == rows.labels["loss"])
        return preference_agreement(item, reviewer, leads, family)
    if isinstance(scheme, Tags):
        # Tags agree when the whole set does. Sets are numbered by name, since their codes follow the order of rows.
        used = group(answers.label)
        sets = group([rows.labels.names[code] for code in used.keys]).index[used.index]
        # Past 30 tags the number of possible sets no longer moves AC1.
        return agreement(item, reviewer, sets, family, categories=2 ** min(len(scheme.labels), 30))
    return agreement(item, reviewer, answers.label, family, categories=len(scheme.vocabulary))


def _record(basis: Basis, disputes: Ints) -> None:
    rows, reference, ledger = basis.rows, basis.reference, basis.ledger
    ledger.add("question", "Question", rows.items.question, [question.key for question in rows.questions])
    ledger.mark("pooled", "", ~rows.of_type("text"))
    ledger.add("status", "Status", rows.items.status, STATUSES)
    ledger.add("dispute", "Dispute", disputes, DISPUTES)
    ledger.add("reference", "Reference", reference.label, rows.labels.names)
    ledger.add("origin", "Reference made by", reference.origin, ORIGINS)
    ledger.mark("labelled", "Has a reference label", reference.label >= 0)
    ledger.mark("disputed", "Disputed", disputes != NONE)
    ledger.mark("pending", "The reference is pending", reference.pending)
    for flag, ruled in reference.rulings.items():
        ledger.mark(flag, f"Ruled {flag.replace('_', ' ')}", ruled)
    blind = rows.blind.where(~rows.of_type("text")[rows.blind.item])
    ledger.add("answer", "A blind answer", blind.label, rows.labels.names, blind.item)
    rated = np.bincount(blind.item[blind.label >= 0], minlength=len(rows.items))
    ledger.mark("paired", "Answered by two reviewers or more", rated > 1)
    ledger.mark("picked", "A reviewer preferred one output", _given(rows, "win") | _given(rows, "loss"))


def _section(basis: Basis, scope: Scope, disputes: Ints) -> Json:
    rows, scheme, at = basis.rows, scope.scheme, scope.at
    agreed = agreement_within(rows, scope)
    return {
        "key": scope.key,
        "prompt": scheme.prompt if scope.key else "All questions",
        "type": scheme.type,
        "rows": scope.query,
        "units": units(rows, at),
        "status": _tally(rows.items.status[at], STATUSES),
        "labelled": int(np.sum(basis.reference.label[at] >= 0)),
        "pending": int(basis.reference.pending[at].sum()),
        "support": _support(basis, scope),
        "agreement": {name: getattr(agreed, name).as_json() for name in COEFFICIENTS},
        "level": scheme.level if isinstance(scheme, Scale) else "nominal",
        "confusions": [] if scheme.type in ("scale", "tags") else _confusions(rows, scope, agreed),
        "reviewers": {rows.reviewers[code].name: share.as_json() for code, share in agreed.reviewers.items()},
        "disputes": _tally(disputes[at], DISPUTES),
        "scale": [scheme.min, scheme.max] if isinstance(scheme, Scale) else None,
        "tolerance": _tolerance(rows, scope) if isinstance(scheme, Scale) else None,
        "mean_rating": _mean_rating(rows, scope, scheme) if isinstance(scheme, Scale) else None,
        # Later parts fill these in where they apply.
        "models": [],
        "retrievers": {},
        "slices": [],
        "tools": {},
        "tool_comparison": None,
        "winner": None,
    }


def _support(basis: Basis, scope: Scope) -> dict[str, int]:
    """Reference labels; or the answers themselves, for the questions that are counted and not adjudicated."""
    rows, scheme = basis.rows, scope.scheme
    if isinstance(scheme, FreeText):
        return {}
    labels = basis.reference.label[scope.at] if scheme.adjudicated else scope.own(rows, rows.blind).label
    if isinstance(scheme, Preference):
        # Which output of a pair comes first is arbitrary, so the preferred one does.
        labels = np.where(labels == rows.labels["loss"], rows.labels["win"], labels)
    found, counts = group(labels[labels >= 0]), Counter(dict.fromkeys(scheme.vocabulary, 0))
    for code, count in zip(found.keys, found.sum(), strict=True):
        name = rows.labels.names[code]
        counts.update(dict.fromkeys(json.loads(name) if isinstance(scheme, Tags) else [name], int(count)))
    return dict(sorted(counts.items(), key=lambda pair: float(pair[0])) if isinstance(scheme, Scale) else counts)


def _mean_rating(rows: Rows, scope: Scope, scheme: Scale) -> Json:
    answers = scope.own(rows, rows.blind)
    answers = answers.where(answers.label >= 0)
    return mean(rows.ratings(answers.label), rows.items.family[answers.item], (scheme.min, scheme.max)).as_json()


def _tolerance(rows: Rows, scope: Scope) -> float | None:
    """None for a pool whose questions have different ones."""
    schemes = [question.scheme for question in rows.questions if scope.key in (None, question.key)]
    gaps = {scheme.widest_gap for scheme in schemes if isinstance(scheme, Scale)}
    return gaps.pop() if len(gaps) == 1 else None


def _given(rows: Rows, outcome: str) -> Mask:
    """The pairs of outputs on which some reviewer's blind answer was this outcome."""
    items = rows.blind.item[rows.blind.label == rows.labels.get(outcome, NONE)]
    return rows.of_type("preference") & (np.bincount(items, minlength=len(rows.items)) > 0)


def _split_preferences(rows: Rows, scope: Scope) -> list[Json]:
    """The pairs with opposite picks, and those with a pick and a tie."""
    win, tie, loss = (_given(rows, outcome)[scope.at] for outcome in scope.scheme.vocabulary)
    splits = (
        (["win", "loss"], win & loss, query(scope.query, "answer=win", "answer=loss")),
        (["win", "tie"], (win | loss) & tie, query(scope.query, "answer=tie", picked="yes")),
    )
    found = [
        {"labels": labels, "items": int(split.sum()), "rows": opens} for labels, split, opens in splits if split.any()
    ]
    return sorted(found, key=itemgetter("items"), reverse=True)


def _confusions(rows: Rows, scope: Scope, agreed: Agreement) -> list[Json]:
    if isinstance(scope.scheme, Preference):
        return _split_preferences(rows, scope)
    confusions = []
    for pair in agreed.confusions:
        labels = [rows.labels.names[int(code)] for code in (pair.first, pair.second)]
        opens = query(scope.query, *(query(answer=label) for label in labels))
        confusions.append({"labels": labels, "items": pair.units, "rows": opens})
    return confusions


def _disputes(rows: Rows) -> Ints:
    """For each item, a place in DISPUTES or NONE. A ruling that only completes an item settles no dispute."""
    items, blind = rows.items, rows.blind
    ruled, pending = items.having(Status.ADJUDICATED), items.having(Status.PENDING)
    upheld = np.bincount(blind.item, blind.label == items.label[blind.item], len(items)) > 0
    conflict = np.zeros(len(items), bool)
    for item in np.unique(blind.item[ruled[blind.item]]):
        conflict[item] = rows.consensus(item, blind) == NONE
    kept = pending & (items.queue == QUEUES.index(Queue.KEPT))
    return np.select([pending & ~kept, kept, conflict & upheld, conflict], list(range(len(DISPUTES))), NONE)


def _tally(codes: Ints, names: list[str]) -> dict[str, int]:
    return dict(zip(names, np.bincount(codes[codes >= 0], minlength=len(names)).tolist(), strict=True))
