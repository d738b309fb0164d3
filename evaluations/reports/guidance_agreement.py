"""Agreement under each version of the guidance, so that a lead can see what a change did."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evaluations.models import Question
from evaluations.reports.reading.rows import Rows, read_rows
from evaluations.reports.scopes import Scope, question_scopes, section_scopes
from evaluations.reports.sections.review.compute import agreement_within
from evaluations.reports.sections.review.figures import BasicAgreement
from evaluations.reports.values import Figures


class VersionAgreement(BasicAgreement):
    version: int | None
    """Null for answers whose version is not known: imported ones, and those from before versions were kept."""
    items: int
    """Those that two or more reviewers answered under this version."""


class GuidanceAgreement(Figures):
    key: str | None
    """Null for all questions together."""
    prompt: str
    versions: list[VersionAgreement]
    mixed: int
    """Items that were answered twice or more, but never twice under one version, and so are in no figure here."""


def compute_by_version(rows: Rows) -> list[GuidanceAgreement]:
    """Empty until the guidance has changed. Call it within the view that `rows` were read in."""
    if rows.study.guidance_version < 2:
        return []
    scopes = sorted(section_scopes(rows), key=lambda scope: scope.key is not None)
    measured = [(rows, scope) for scope in scopes]
    # A question whose meaning changed has the answers from before that on its earlier version.
    asked = [question.key for question in rows.questions]
    if earlier := list(Question.objects.filter(study=rows.study, key__in=asked, current=False)):
        retired = read_rows(rows.study, questions=earlier)
        measured += [(retired, scope) for scope in question_scopes(retired)]
    versions, mixed = defaultdict[str | None, list[VersionAgreement]](list), Counter[str | None]()
    for source, scope in measured:
        if not scope.scheme.free_text:
            versions[scope.key] += _by_version(source, scope)
            mixed[scope.key] += _count_mixed(source, scope)
    return [
        GuidanceAgreement(
            key=scope.key,
            prompt=scope.scheme.prompt if scope.key else "All questions",
            versions=sorted(versions[scope.key], key=lambda each: each.version or 0),
            mixed=mixed[scope.key],
        )
        for scope in scopes
        if versions[scope.key] or mixed[scope.key]
    ]


def _by_version(rows: Rows, scope: Scope) -> Iterator[VersionAgreement]:
    answers = scope.own(rows, rows.independent)
    for version in np.unique(answers.guidance):
        under = answers.where(answers.guidance == version)
        if items := int(np.sum(np.bincount(under.item) > 1)):
            agreed = agreement_within(replace(rows, answers=under), scope)
            yield VersionAgreement(version=int(version) or None, items=items, raw=agreed.raw, alpha=agreed.alpha)


def _count_mixed(rows: Rows, scope: Scope) -> int:
    answers = scope.own(rows, rows.independent)
    groups, sizes = np.unique(np.stack([answers.item, answers.guidance]), axis=1, return_counts=True)
    return int(np.sum(np.bincount(answers.item) > 1)) - len(np.unique(groups[0][sizes > 1]))
