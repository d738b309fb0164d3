"""Each run of each model, scored against the reference. Rows seen in training are never pooled with unseen rows."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.scopes import Scope, sections, units
from evaluations.reports.figures.scorers import needs_weights
from evaluations.reports.ledger import query
from evaluations.reports.reading.rows import Rows, Run
from evaluations.reports.sections import Json
from evaluations.schemes.questions import Scale
from evaluations.stats.classification import EXTRA_COLUMNS, score
from evaluations.stats.clusters import Floats, Ints, Mask
from evaluations.stats.codes import NONE
from evaluations.stats.constants import commonest_labels, median_ratings
from evaluations.stats.estimate import Estimate
from evaluations.stats.means import mean
from evaluations.stats.proportions import bounded_proportion, proportion

SEEN, UNSEEN, UNKNOWN = TRAINING = ["seen", "unseen", "unknown"]
RIGHT, WRONG = range(2)


@dataclass(frozen=True)
class Marked:
    """A run with, for every item: whether it is right, whether it counts, and its place in TRAINING.

    An item counts if the run predicted it and its reference is resolved or pending.
    """

    run: Run
    right: Mask
    counts: Mask
    training: Ints

    @property
    def key(self) -> str:
        return f"run{self.run.number}"

    def within(self, scope: Scope) -> dict[str, Scope]:
        """The counted rows of a scope, apart by what the model had seen. Unseen rows come first, and lead."""
        parts = {
            name: scope.narrowed(
                self.counts & (self.training == TRAINING.index(name)), query(**{f"{self.key}-training": name})
            )
            for name in (UNSEEN, UNKNOWN, SEEN)
        }
        return {name: part for name, part in parts.items() if part.at.size}


def compute(basis: Basis, report: Json) -> None:
    marked = mark_runs(basis)
    for each in marked:
        _record(basis, each)
    for scope, section in sections(basis.rows, report):
        entries = [_entry(basis, each, scope) for each in marked] if scope.scheme.adjudicated else []
        section["models"] = [entry for entry in entries if entry]
        section["model_ranges"] = _ranges(section["models"])
    report["models"] = [
        {"model": run.model, "model_run": run.run, "trained_on": run.trained_on and list(run.trained_on)}
        | {"predictions": int(np.sum(run.label != NONE))}
        for run in basis.rows.runs
    ]


def mark_runs(basis: Basis) -> list[Marked]:
    rows, reference = basis.rows, basis.reference
    judged = ((reference.label >= 0) | reference.pending) & ~needs_weights(rows)
    return [
        Marked(run, _right(basis, run), judged & (run.label != NONE), _training(rows, run)) for run in basis.rows.runs
    ]


def _right(basis: Basis, run: Run) -> Mask:
    """On a scale, a prediction is right if it would have agreed with the reference as a reviewer's answer."""
    rows, truth = basis.rows, basis.reference.label
    right = (truth >= 0) & (run.label == truth)
    for place, question in enumerate(rows.questions):
        if isinstance(scale := question.scheme, Scale):
            at = np.flatnonzero(rows.items.question == place)
            right[at] = _gaps(basis, run, at).round(9) <= scale.widest_gap
    return right


def _gaps(basis: Basis, run: Run, at: Ints) -> Floats:
    return np.abs(basis.rows.ratings(run.label[at]) - basis.rows.ratings(basis.reference.label[at]))


def _training(rows: Rows, run: Run) -> Ints:
    if run.trained_on is None or (run.trained_on and not any(rows.cases.splits)):
        return np.full(len(rows.items), TRAINING.index(UNKNOWN))
    seen = {split.casefold() for split in run.trained_on}
    places = [TRAINING.index(SEEN if split.casefold() in seen else UNSEEN) for split in rows.cases.splits]
    return np.array(places)[rows.items.split]


def _record(basis: Basis, marked: Marked) -> None:
    run, ledger = marked.run, basis.ledger
    name = f"{run.model}, run {run.run}"
    scored = marked.counts & (basis.reference.label >= 0)
    ledger.add(marked.key, name, run.label, basis.rows.labels.names)
    ledger.add(
        f"{marked.key}-training", "In the model's training", np.where(marked.counts, marked.training, NONE), TRAINING
    )
    ledger.add(
        f"{marked.key}-outcome", name, np.select([marked.right, scored], [RIGHT, WRONG], NONE), ["right", "wrong"]
    )
    ledger.mark(f"{marked.key}-scored", "", scored)
    ledger.mark(f"{marked.key}-absent", f"Not predicted by {name}", (run.label == NONE) & (basis.reference.label >= 0))


def _entry(basis: Basis, marked: Marked, scope: Scope) -> Json | None:
    """The scores on unseen rows if there are any, with those on seen rows beside them."""
    parts = [
        scores_within(basis, marked, part) | {"training": name, "baseline": _baseline(basis, marked, part)}
        for name, part in marked.within(scope).items()
    ]
    if not parts:
        return None
    absent = (marked.run.label[scope.at] == NONE) & (basis.reference.label[scope.at] >= 0)
    return parts[0] | {
        "not_predicted": int(absent.sum()),
        "not_predicted_rows": query(scope.query, f"{marked.key}-absent=yes"),
        "seen_in_training": parts[1] if len(parts) > 1 else None,
    }


def _baseline(basis: Basis, marked: Marked, scope: Scope) -> Json | None:
    """The best constant answer to each question on a run's resolved rows, and whether the run does better there."""
    at = scope.at[basis.reference.label[scope.at] >= 0]
    if not at.size:
        return None
    errors, own, answers = constant_errors(basis, marked, replace(scope, at=at))
    return {
        "answer": answers[0] if len(answers) == 1 else None,
        "error": float(errors.mean()),
        "model_error": float(own.mean()),
        "outscored": bool(round(errors.mean() - own.mean(), 9) > 0),
    }


def constant_errors(basis: Basis, marked: Marked, scope: Scope) -> tuple[Floats, Floats, list[str]]:
    """On resolved rows: the error of each question's best constant, the run's error, and those constants."""
    rows, scheme, at = basis.rows, scope.scheme, scope.at
    truth, asked = basis.reference.label[at], rows.items.question[at]
    if isinstance(scheme, Scale):
        ratings = rows.ratings(truth)
        constant = median_ratings(ratings, asked)
        # A run that gives no rating is as far off as it could have been.
        own = np.fmin(_gaps(basis, marked.run, at), np.maximum(ratings - scheme.min, scheme.max - ratings))
        return np.abs(constant - ratings), own, [f"{rating:g}" for rating in np.unique(constant)]
    classes = scope.classes(rows, truth)
    commonest = commonest_labels(classes, asked)
    answers = [scheme.vocabulary[place] for place in np.unique(commonest)]
    return (commonest != classes).astype(float), (~marked.right[at]).astype(float), answers


def scores_within(basis: Basis, marked: Marked, scope: Scope) -> Json:
    """`scope` holds only rows that count for this run."""
    scheme, resolved = scope.scheme, basis.reference.label[scope.at] >= 0
    figures = _on_scale(basis, marked, scope, scheme) if isinstance(scheme, Scale) else _by_class(basis, marked, scope)
    return {
        "model": marked.run.model,
        "model_run": marked.run.run,
        **figures,
        "units": units(basis.rows, scope.at[resolved]),
        "pending": int(np.sum(~resolved)),
        "rows_key": marked.key,
        "rows": query(scope.query, f"{marked.key}-scored=yes"),
        "pending_rows": query(scope.query, pending="yes"),
        "citation_overlap": None,
    }


def _by_class(basis: Basis, marked: Marked, scope: Scope) -> Json:
    rows, labels, at = basis.rows, scope.scheme.vocabulary, scope.at
    truth, guess = scope.classes(rows, basis.reference.label[at]), scope.classes(rows, marked.run.label[at])
    scores = score(truth, guess, rows.items.family[at], len(labels), rows.items.question[at])
    bounds = scores.bounds
    assert bounds, "a scope is scored only if it has rows"
    columns = [*labels, *(f"({name})" if name in labels else name for name in EXTRA_COLUMNS)]
    return {
        "accuracy": scores.accuracy.as_json(),
        "accuracy_bounds": bounds.accuracy,
        "accuracy_bounds_interval": bounds.accuracy_interval,
        "mean_absolute_error": None,
        "macro_f1": scores.macro_f1.as_json(),
        "macro_f1_bounds": bounds.macro_f1,
        "weighted_f1": scores.weighted_f1,
        "majority_baseline": scores.majority_baseline,
        "one_row": scores.one_row,
        "classes": {
            label: {
                "support": one.support,
                "predicted": one.predicted,
                "precision": one.precision.as_json(),
                "recall": one.recall.as_json(),
                "f1": one.f1,
                "status": one.status,
                "bounds": asdict(limits),
            }
            for label, one, limits in zip(labels, scores.classes, bounds.classes, strict=True)
        },
        "confusion": {
            label: dict(zip(columns, row, strict=True)) for label, row in zip(labels, scores.confusion, strict=True)
        },
    }


def _on_scale(basis: Basis, marked: Marked, scope: Scope, scale: Scale) -> Json:
    at, family = scope.at, basis.rows.items.family[scope.at]
    resolved, right, gaps = basis.reference.label[at] >= 0, marked.right[at], _gaps(basis, marked.run, at)
    bounds = bounded_proportion(right, right | (~resolved & (marked.run.label[at] >= 0)), family)
    assert bounds, "a scope is scored only if it has rows"
    rated = ~np.isnan(gaps)
    return {
        "accuracy": proportion(right[resolved], family[resolved]).as_json(),
        "accuracy_bounds": bounds[0],
        "accuracy_bounds_interval": bounds[1],
        "mean_absolute_error": mean(gaps[rated], family[rated], (0, scale.max - scale.min)).as_json(),
        "macro_f1": Estimate(reason="A scale has no classes.").as_json(),
        "macro_f1_bounds": None,
        "weighted_f1": None,
        "majority_baseline": None,
        "one_row": 1 / int(resolved.sum()) if resolved.any() else None,
        "classes": {},
        "confusion": {},
    }


def _ranges(entries: list[Json]) -> dict[str, Json]:
    """Each model's number of runs, with their lowest and highest scores."""
    ranges: dict[str, Json] = {}
    for model in dict.fromkeys(entry["model"] for entry in entries):
        own = [entry for entry in entries if entry["model"] == model]
        ranges[model] = {"runs": len(own)}
        for measure in ("accuracy", "macro_f1"):
            values = [entry[measure]["value"] for entry in own if entry[measure]["value"] is not None]
            ranges[model][measure] = [min(values), max(values)] if values else None
    return ranges
