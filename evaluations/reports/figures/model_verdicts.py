"""Whether one model beats another, or the best constant answer, by the rules that every verdict obeys."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from evaluations.models import Act, Exposure
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.models import SEEN, TRAINING, Marked, constant_errors, mark_runs
from evaluations.reports.figures.scopes import Scope, pooled_scope, question_scopes, sections
from evaluations.reports.figures.scorers import needs_weights
from evaluations.reports.ledger import Ledger
from evaluations.reports.reading.columns import integers
from evaluations.reports.reading.earlier import read_earlier
from evaluations.reports.sections import Json
from evaluations.schemes.questions import Scale
from evaluations.stats.clusters import Floats, Ints, Mask, divide
from evaluations.stats.codes import NONE
from evaluations.stats.table import Evidence, Table
from evaluations.stats.winner import Outcome, decide
from evaluations.studies.acts import LateChange, changes_after_unblinding

AFTER_UNBLINDING = "No winner: without what was done after unblinding, the result is another."


def compute(basis: Basis, report: Json) -> None:
    """Each verdict is worked out twice, and stands only if it also holds without what was done after unblinding."""
    now = Contest(basis)
    for scope, section in sections(basis.rows, report):
        section["model_comparison"] = _comparison(now, scope) if len(section["model_ranges"]) > 1 else None
        for entry in section["models"]:
            for scores in filter(None, (entry, entry["seen_in_training"])):
                if scores["baseline"]:
                    scores["baseline"]["beaten"] = (
                        scores["training"] != SEEN
                        and scores["baseline"]["outscored"]
                        and all(each.beats_constant(scope.key, scores["rows_key"]) for each in now.both())
                    )


def _comparison(now: "Contest", scope: Scope) -> Json | None:
    if (outcome := now.outcome(scope.key)) is None:
        return None
    pairs: list[Json] = [
        pair.as_json() | {"unshared": now.unshared(scope, pair.first, pair.second)} for pair in outcome.pairs
    ]
    winner, reason = outcome.winner, outcome.reason
    if now.blind and any(pair["winner"] for pair in pairs):
        blind = now.blind.outcome(scope.key)
        stood = {(pair.first, pair.second): pair.winner for pair in blind.pairs} if blind else {}
        for pair in pairs:
            if pair["winner"] not in (None, stood.get((pair["first"], pair["second"]))):
                pair.update(winner=None, unmet="after_unblinding")
        if winner and winner != (blind and blind.winner):
            winner, reason = None, AFTER_UNBLINDING
    return {"winner": winner, "reason": reason, "pairs": pairs}


def _moves_scores(change: LateChange) -> bool:
    """A new question, or a new version of one, is reviewed afresh, and has no earlier result to be held against."""
    if change.kind == Act.Kind.QUESTION:
        return bool(change.before and change.after and change.before["version"] == change.after["version"])
    return change.kind in (Act.Kind.EXCLUSION, Act.Kind.EXERCISE, Act.Kind.FAMILY, Act.Kind.SECOND_REVIEW)


@dataclass(frozen=True)
class Contest:
    """The models' leads, item by item. Rows that a model is known to have been trained on take no part."""

    basis: Basis

    def both(self) -> list["Contest"]:
        return [self, self.blind] if self.blind else [self]

    @cached_property
    def blind(self) -> "Contest | None":
        """The same without the acts and rulings of people who had unblinded; None if there were none."""
        rows, reference = self.basis.rows, self.basis.reference
        changes = [each for each in changes_after_unblinding(rows.study) if _moves_scores(each)]
        if not changes and not np.any(reference.rulings.get("after_unblinding", False)):
            return None
        rows, reference = read_earlier(rows, reference, changes)
        return Contest(Basis(rows, reference, Ledger(rows.items.id)))

    def outcome(self, key: str | None) -> Outcome | None:
        """For a question or, with no key, the pool. None without two models to compare."""
        if (scope := self._scopes.get(key)) is None:
            return None
        names = [name for name, runs in self._models.items() if self._said(runs, scope.at).any()]
        leads = {(a, b): self._lead(scope, self._models[a], self._models[b]) for a, b in combinations(names, 2)}
        return decide(leads) if leads else None

    def unshared(self, scope: Scope, *names: str) -> int:
        reference = self.basis.reference
        first, second = (self._said(self._models[name], scope.at).any(axis=0) for name in names)
        return int(np.sum((first ^ second) & ((reference.label >= 0) | reference.pending)[scope.at]))

    def beats_constant(self, key: str | None, run: str) -> bool:
        """Where the reference is unknown, the run is taken to be as wrong as it can be and the constant to be right."""
        if (scope := self._scopes.get(key)) is None:
            return False
        [marked] = [each for runs in self._models.values() for each in runs if each.key == run]
        at, whole = self._plan(scope, [marked])
        resolved, lead = self.basis.reference.label[at] >= 0, np.full(len(at), np.nan)
        if not resolved.any():
            return False
        constant, own, _ = constant_errors(self.basis, marked, replace(scope, at=at[resolved]))
        width = scope.scheme.max - scope.scheme.min if isinstance(scope.scheme, Scale) else 1
        lead[resolved] = (constant - own) / width
        scores = np.array([lead, np.nan_to_num(lead, nan=-1), np.nan_to_num(lead, nan=1)])
        return decide({("model", "constant"): self._evidence(at, scores, whole)}).winner == "model"

    def _lead(self, scope: Scope, first: list[Marked], second: list[Marked]) -> Evidence:
        """A model that gave no answer where its rival did could have been right or wrong."""
        at, whole = self._plan(scope, first + second)
        either = self._said(first + second, at).any(axis=0)
        at, whole = at[either], whole and bool(either.all())
        resolved = self.basis.reference.label[at] >= 0

        def extremes(shares: list[Floats]) -> Floats:
            one, other = (np.array([np.nan_to_num(share, nan=end) for end in (0, 1)]) for share in shares)
            return one - other[::-1]

        right = [self._share(runs, at, [each.right[at] for each in runs]) for runs in (first, second)]
        scores = np.array([right[0] - right[1], *extremes(right)])
        unknown = at[~resolved]
        scores[:, ~resolved] = [[np.nan], [-1], [1]]
        if labels := self.basis.rows.labels(scope.scheme.vocabulary).tolist():
            saying = [
                extremes(
                    [
                        self._share(runs, unknown, [e.run.label[unknown] == label for e in runs])
                        for runs in (first, second)
                    ]
                )
                for label in labels
            ]
            scores[1, ~resolved], scores[2, ~resolved] = np.min(saying, axis=0)[0], np.max(saying, axis=0)[1]
        return self._evidence(at, scores, whole)

    def _plan(self, scope: Scope, runs: list[Marked]) -> tuple[Ints, bool]:
        """The items of each question and split on which these runs were tried, and whether they are all that could be.

        An imported reference plans only the items that it has. More could follow, so there is then no final look.
        """
        rows, reference, at = self.basis.rows, self.basis.reference, scope.at
        part = rows.items.question[at] * np.int64(len(rows.cases.splits)) + rows.items.split[at]
        at = at[np.isin(part, part[self._said(runs, at).any(axis=0)])]
        models = [[each for each in runs if each.run.model == name] for name in {each.run.model for each in runs}]
        at = at[np.all([self._fair(own, at).any(axis=0) for own in models], axis=0)]
        given = reference.from_answers | (reference.label[at] >= 0) | reference.pending[at]
        return at[given], bool(given.all())

    def _evidence(self, at: Ints, scores: Floats, whole: bool) -> Evidence:
        """Cases that came after an unblinding are a later round."""
        rows, reference = self.basis.rows, self.basis.reference
        case, waiting = rows.items.case[at], (reference.label[at] < 0) & ~reference.pending[at]
        newest = np.unique(integers([look.case_id for look in self._looks if look.case_id]))
        rounds = np.unique(np.searchsorted(newest, rows.cases.id[case]), return_inverse=True)[1]
        planned = Table.of(rows.items.family[at], *scores, order=rows.cases.order[case], round=rounds, open=waiting)
        if not whole:
            return Evidence(planned, (), planned)
        if self._closed_blind:
            begun = ~waiting | np.isin(at, rows.blind.item)
            return Evidence.of(planned, planned.where(begun & (rounds == 0)))
        return Evidence.of(planned)

    def _share(self, runs: list[Marked], at: Ints, hits: list[Mask]) -> Floats:
        """Of a model's runs that answered each item, the share with a hit. NaN where none did."""
        said = self._said(runs, at)
        return divide((said & np.array(hits)).sum(axis=0), said.sum(axis=0))

    def _said(self, runs: list[Marked], at: Ints) -> Mask:
        return self._fair(runs, at) & np.array([each.run.label[at] != NONE for each in runs])

    def _fair(self, runs: list[Marked], at: Ints) -> Mask:
        return np.array([each.training[at] != TRAINING.index(SEEN) for each in runs]) & ~self._skewed[at]

    @cached_property
    def _skewed(self) -> Mask:
        return needs_weights(self.basis.rows)

    @cached_property
    def _models(self) -> dict[str, list[Marked]]:
        models: dict[str, list[Marked]] = {}
        for each in mark_runs(self.basis):
            models.setdefault(each.run.model, []).append(each)
        return models

    @cached_property
    def _scopes(self) -> dict[str | None, Scope]:
        rows = self.basis.rows
        return {scope.key: scope for scope in [*question_scopes(rows), pooled_scope(rows)] if scope}

    @cached_property
    def _looks(self) -> list[Exposure]:
        return list(Exposure.objects.filter(study=self.basis.rows.study, kind=Exposure.Kind.UNBLINDED).order_by("at"))

    @cached_property
    def _closed_blind(self) -> bool:
        """Whether the study has stayed closed since before anyone unblinded. Items that nobody began then leave."""
        acts = Act.objects.filter(study=self.basis.rows.study, kind__in=(Act.Kind.CLOSING, Act.Kind.REOPENING))
        last = acts.order_by("at", "pk").last()
        return bool(last and last.kind == Act.Kind.CLOSING and all(look.at >= last.at for look in self._looks))
