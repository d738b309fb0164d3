"""What a report is computed from, and the items that each question or their pool covers."""

from dataclasses import dataclass, replace

import numpy as np

from evaluations.reports.reading.reference import Reference
from evaluations.reports.reading.rows import Answers, Rows
from evaluations.reports.row_index import RowIndex, query
from evaluations.reports.values import Units
from evaluations.schemes.questions import Scheme
from evaluations.stats.clusters import Ints, Mask, group


@dataclass(frozen=True)
class ReportData:
    """A study's rows and reference. Sections record in `row_index` which rows they counted."""

    rows: Rows
    reference: Reference
    row_index: RowIndex


@dataclass(frozen=True)
class Scope:
    """The items of one question, or of the pool.

    `key` is None for the pool. `at` holds the items' positions, and `query` opens them in the row index.
    """

    key: str | None
    scheme: Scheme
    at: Ints
    query: str

    def narrowed(self, keep: Mask, condition: str) -> "Scope":
        """Keep some of its items. `keep` has a value for every item of the study."""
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
    schemes = [question.scheme for question in rows.questions if not question.scheme.free_text]
    if len({_shape(scheme) for scheme in schemes}) != 1:
        return None
    return Scope(None, schemes[0], np.flatnonzero(rows.comparable), query(pooled="yes"))


def section_scopes(rows: Rows) -> list[Scope]:
    """List the scopes that get a section. The pool of a single question is that question's own."""
    scopes, pool = question_scopes(rows), pooled_scope(rows)
    several = sum(not scope.scheme.free_text for scope in scopes) > 1
    return [*scopes, pool] if pool and several else scopes


def leading_keys(rows: Rows) -> list[str | None]:
    """Name the sections that lead the report: the pool's if there is one, and otherwise each question's."""
    scopes = section_scopes(rows)
    if pooled_scope(rows) is None:
        return [scope.key for scope in scopes]
    return [scope.key for scope in scopes if not scope.scheme.free_text][-1:]


def units(rows: Rows, at: Ints) -> Units:
    items = rows.items
    return Units(cases=len(group(items.case[at])), families=len(group(items.family[at])), items=len(at))


def study_units(rows: Rows) -> Units:
    return Units(cases=len(rows.cases.id), families=len(group(rows.cases.family)), items=len(rows.items))


def _shape(scheme: Scheme) -> object:
    return scheme.type, frozenset(scheme.vocabulary), scheme.bounds, scheme.agreement_level
