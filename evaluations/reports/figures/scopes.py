"""The items that one section of the report covers: one question's, or those of all questions pooled."""

from dataclasses import dataclass, replace

import numpy as np

from evaluations.reports.ledger import query
from evaluations.reports.reading.rows import Answers, Rows
from evaluations.reports.sections import Json
from evaluations.schemes.questions import FreeText, Scale, Scheme
from evaluations.stats.clusters import Ints, Mask, group


@dataclass(frozen=True)
class Scope:
    """`key` is None for the pool. `at` holds the items' positions, and `query` opens them in the ledger."""

    key: str | None
    scheme: Scheme
    at: Ints
    query: str

    def narrowed(self, keep: Mask, condition: str) -> "Scope":
        """`keep` has a value for every item of the study."""
        return replace(self, at=self.at[keep[self.at]], query=query(self.query, condition))

    def own(self, rows: Rows, answers: Answers) -> Answers:
        within = np.zeros(len(rows.items), bool)
        within[self.at] = True
        return answers.where(np.flatnonzero(within[answers.item]))

    def classes(self, rows: Rows, labels: Ints) -> Ints:
        """Labels as positions in the question's vocabulary, which is how `stats` takes them."""
        table = np.zeros(len(rows.labels.names) + 1, np.int64)
        table[rows.labels(self.scheme.vocabulary)] = np.arange(len(self.scheme.vocabulary))
        return np.where(labels >= 0, table[np.maximum(labels, 0)], labels)


def question_scopes(rows: Rows) -> list[Scope]:
    return [
        Scope(question.key, question.scheme, np.flatnonzero(rows.items.question == place), query(question=question.key))
        for place, question in enumerate(rows.questions)
    ]


def pooled_scope(rows: Rows) -> Scope | None:
    """All questions together, if they share one set of labels or one scale. Free text has neither and stays out."""
    schemes = [question.scheme for question in rows.questions if not isinstance(question.scheme, FreeText)]
    if len({_shape(scheme) for scheme in schemes}) != 1:
        return None
    return Scope(None, schemes[0], np.flatnonzero(~rows.of_type("text")), query(pooled="yes"))


def sections(rows: Rows, report: Json) -> list[tuple[Scope, Json]]:
    """Each scope with its section of the report, for a part to add to."""
    pairs = [(scope, report["questions"][scope.key]) for scope in question_scopes(rows)]
    # The pool of a single question is that question's own section.
    if (pool := pooled_scope(rows)) and report["overall"]["key"] is None:
        pairs.append((pool, report["overall"]))
    return pairs


def units(rows: Rows, at: Ints) -> Json:
    items = rows.items
    return {"cases": len(group(items.case[at])), "families": len(group(items.family[at])), "items": len(at)}


def _shape(scheme: Scheme) -> object:
    if isinstance(scheme, Scale):
        return scheme.min, scheme.max, scheme.level
    return scheme.type, frozenset(scheme.vocabulary)
