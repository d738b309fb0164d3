"""Whether one model beats another, or the best constant answer, by the rules that every verdict obeys."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from evaluations.models import Act, Exposure
from evaluations.reports.reading.columns import integers
from evaluations.reports.reading.earlier import case_ids, read_earlier, values_before
from evaluations.reports.row_index import RowIndex
from evaluations.reports.scopes import ReportData, Scope, pooled_scope, question_scopes
from evaluations.reports.sections.models.figures import ModelComparison, PairResult
from evaluations.reports.sections.models.runs import (
    SEEN,
    TRAINING,
    ScoredRun,
    constant_errors,
    needs_weights,
    score_runs,
)
from evaluations.stats.clusters import Floats, Ints, Mask, divide
from evaluations.stats.codes import NONE
from evaluations.stats.table import Evidence, Table
from evaluations.stats.winner import Outcome, Pair, decide_winner
from evaluations.studies.acts import LateChange, changes_after_unblinding

AFTER_UNBLINDING = "No winner: without what was done after unblinding, the result is another."


def read_contest(data: ReportData) -> "ModelContest":
    """Read the unblindings and, if anything was done after one, the rows as they would be without it."""
    rows, reference = data.rows, data.reference
    looks = list(Exposure.objects.filter(study=rows.study, kind=Exposure.Kind.UNBLINDED).order_by("at"))
    acts = Act.objects.filter(study=rows.study, kind__in=(Act.Kind.CLOSING, Act.Kind.REOPENING))
    last = acts.order_by("at", "pk").last()
    closed_blind = bool(last and last.kind == Act.Kind.CLOSING and all(look.at >= last.at for look in looks))
    now = ModelContest(data, np.unique(integers([look.case_id for look in looks if look.case_id])), closed_blind)
    changes = [each for each in changes_after_unblinding(rows.study) if _moves_scores(each)]
    if not rows.runs or not (changes or np.any(reference.rulings.get("after_unblinding", False))):
        return now
    rows, reference = read_earlier(rows, reference, changes)
    # What a model had said before a correction or an undo cannot be read any more, so those items prove nothing.
    before = values_before(changes)
    corrected = np.isin(rows.cases.id, list(case_ids(rows, before[Act.Kind.PREDICTION]).values()))
    unknown = corrected[rows.items.case] | bool(before[Act.Kind.UNDO])
    reference = replace(reference, label=np.where(unknown, NONE, reference.label), pending=reference.pending | unknown)
    return replace(now, blind=replace(now, data=ReportData(rows, reference, RowIndex(rows.items.id))))


def compare_models(now: "ModelContest", scope: Scope) -> ModelComparison | None:
    """Name the winners. A verdict stands only if it also holds without what was done after unblinding."""
    if (outcome := now.outcome(scope.key)) is None:
        return None
    pairs = [pair_result(pair, now.unshared(scope, pair.first, pair.second)) for pair in outcome.pairs]
    winner, reason = outcome.winner, outcome.reason
    if now.blind and any(pair.winner for pair in pairs):
        blind = now.blind.outcome(scope.key)
        stood = {(pair.first, pair.second): pair.winner for pair in blind.pairs} if blind else {}
        for pair in pairs:
            if pair.winner not in (None, stood.get((pair.first, pair.second))):
                pair.winner, pair.unmet = None, "after_unblinding"
        if winner and winner != (blind and blind.winner):
            winner, reason = None, AFTER_UNBLINDING
    return ModelComparison(winner=winner, reason=reason, pairs=pairs)


def pair_result(pair: Pair, unshared: int) -> PairResult:
    return PairResult(
        first=pair.first,
        second=pair.second,
        difference=pair.difference,
        p_holm=pair.p_holm,
        winner=pair.winner,
        unmet=pair.failed,
        unshared=unshared,
    )


def _moves_scores(change: LateChange) -> bool:
    """Say whether a change can move a model's score.

    A new question, or a new version of one, is reviewed afresh, and has no earlier result to be held against.
    """
    if change.kind == Act.Kind.QUESTION:
        return bool(change.before and change.after and change.before["version"] == change.after["version"])
    of_cases = (Act.Kind.EXCLUSION, Act.Kind.EXERCISE, Act.Kind.FAMILY, Act.Kind.SECOND_REVIEW, Act.Kind.PREDICTION)
    return change.kind in (*of_cases, Act.Kind.DISCARD, Act.Kind.SENT_BACK, Act.Kind.UNDO)


@dataclass(frozen=True)
class ModelContest:
    """The models' leads, item by item. Rows that a model is known to have been trained on take no part."""

    data: ReportData
    # The id of the newest case at each unblinding.
    newest_seen: Ints
    # Whether the study has stayed closed since before anyone unblinded. Items that nobody began then leave.
    closed_blind: bool
    # The same without the acts and rulings of people who had unblinded; None if there were none.
    blind: "ModelContest | None" = None

    def both(self) -> list["ModelContest"]:
        return [self, self.blind] if self.blind else [self]

    def outcome(self, key: str | None) -> Outcome | None:
        """Decide a question or, with no key, the pool. None without two models to compare."""
        if (scope := self._scopes.get(key)) is None:
            return None
        names = [name for name, runs in self._models.items() if self._said(runs, scope.at).any()]
        leads = {(a, b): self._lead(scope, self._models[a], self._models[b]) for a, b in combinations(names, 2)}
        return decide_winner(leads) if leads else None

    def unshared(self, scope: Scope, *names: str) -> int:
        reference = self.data.reference
        first, second = (self._said(self._models[name], scope.at).any(axis=0) for name in names)
        return int(np.sum((first ^ second) & ((reference.label >= 0) | reference.pending)[scope.at]))

    def beats_constant(self, key: str | None, run: str) -> bool:
        """Say whether a run is shown to beat the best constant answer.

        Where the reference is unknown, the run is taken to be as wrong as it can be and the constant to be right.
        """
        if (scope := self._scopes.get(key)) is None:
            return False
        [scored_run] = [each for runs in self._models.values() for each in runs if each.key == run]
        at, complete = self._plan(scope, [scored_run])
        resolved, lead = self.data.reference.label[at] >= 0, np.full(len(at), np.nan)
        if not resolved.any():
            return False
        constant, own, _ = constant_errors(self.data, scored_run, replace(scope, at=at[resolved]))
        lead[resolved] = (constant - own) / scope.scheme.width
        scores = np.array([lead, np.nan_to_num(lead, nan=-1), np.nan_to_num(lead, nan=1)])
        return decide_winner({("model", "constant"): self._evidence(at, scores, complete)}).winner == "model"

    def _lead(self, scope: Scope, first: list[ScoredRun], second: list[ScoredRun]) -> Evidence:
        """Give the first model's lead on each item.

        A model that gave no answer where its rival did could have been right or wrong.
        """
        at, complete = self._plan(scope, first + second)
        either = self._said(first + second, at).any(axis=0)
        at, complete = at[either], complete and bool(either.all())
        resolved = self.data.reference.label[at] >= 0

        def extremes(shares: list[Floats]) -> Floats:
            one, other = (np.array([np.nan_to_num(share, nan=end) for end in (0, 1)]) for share in shares)
            return one - other[::-1]

        right = [self._share(runs, at, [each.right[at] for each in runs]) for runs in (first, second)]
        scores = np.array([right[0] - right[1], *extremes(right)])
        unknown = at[~resolved]
        scores[:, ~resolved] = [[np.nan], [-1], [1]]
        if labels := self.data.rows.labels(scope.scheme.vocabulary).tolist():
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
        return self._evidence(at, scores, complete)

    def _plan(self, scope: Scope, runs: list[ScoredRun]) -> tuple[Ints, bool]:
        """The items of each question and split on which these runs were tried, and whether they are all that could be.

        An imported reference plans only the items that it has. More could follow, so there is then no final look.
        """
        rows, reference, at = self.data.rows, self.data.reference, scope.at
        part = rows.items.question[at] * np.int64(len(rows.cases.splits)) + rows.items.split[at]
        at = at[np.isin(part, part[self._said(runs, at).any(axis=0)])]
        models = [[each for each in runs if each.run.model == name] for name in {each.run.model for each in runs}]
        at = at[np.all([self._fair(own, at).any(axis=0) for own in models], axis=0)]
        given = reference.from_answers | (reference.label[at] >= 0) | reference.pending[at]
        return at[given], bool(given.all())

    def _evidence(self, at: Ints, scores: Floats, complete: bool) -> Evidence:
        """Make the table of verdicts. Cases that came after an unblinding are a later round."""
        rows, reference = self.data.rows, self.data.reference
        case, waiting = rows.items.case[at], (reference.label[at] < 0) & ~reference.pending[at]
        rounds = np.unique(np.searchsorted(self.newest_seen, rows.cases.id[case]), return_inverse=True)[1]
        planned = Table.of(rows.items.family[at], *scores, order=rows.cases.order[case], round=rounds, open=waiting)
        if not complete:
            return Evidence(planned, (), planned)
        if self.closed_blind:
            begun = ~waiting | np.isin(rows.items.source[at], rows.blind.item)
            return Evidence.of(planned, planned.where(begun & (rounds == 0)))
        return Evidence.of(planned)

    def _share(self, runs: list[ScoredRun], at: Ints, hits: list[Mask]) -> Floats:
        """Of a model's runs that answered each item, the share with a hit. NaN where none did."""
        said = self._said(runs, at)
        return divide((said & np.array(hits)).sum(axis=0), said.sum(axis=0))

    def _said(self, runs: list[ScoredRun], at: Ints) -> Mask:
        return self._fair(runs, at) & np.array([each.run.label[at] != NONE for each in runs])

    def _fair(self, runs: list[ScoredRun], at: Ints) -> Mask:
        return np.array([each.training[at] != TRAINING.index(SEEN) for each in runs]) & ~self._skewed[at]

    @cached_property
    def _skewed(self) -> Mask:
        return needs_weights(self.data.rows)

    @cached_property
    def _models(self) -> dict[str, list[ScoredRun]]:
        models: dict[str, list[ScoredRun]] = {}
        for each in score_runs(self.data):
            models.setdefault(each.run.model, []).append(each)
        return models

    @cached_property
    def _scopes(self) -> dict[str | None, Scope]:
        rows = self.data.rows
        return {scope.key: scope for scope in [*question_scopes(rows), pooled_scope(rows)] if scope}
