"""A trial's answers as its figures, whether it ran here or elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evaluations.schemes.questions import ABSTAIN, DOCUMENTED, UNREADABLE
from evaluations.stats import codes
from evaluations.stats.estimate import Estimate
from evaluations.stats.trial import Arm, Trial, analyse, coincidence
from evaluations.stats.trial_plan import ARMS
from evaluations.stats.workflow import Answers, Codes, Visits


class TrialAnswer(NamedTuple):
    """One reviewer and item. Labels are in stored form, and empty where there is none.

    In the search arm `suggestion` is the one that was withheld. `item` is an id, and `case` a key.
    """

    arm: str
    family: str
    reviewer: str
    item: int
    case: str
    question: str
    evidence: bool
    reference: str
    suggestion: str
    first: str
    final: str

    @property
    def misled(self) -> bool:
        return self.arm == "assisted" and self.reference not in ("", self.final) and self.final == self.suggestion != ""


class CaseReview(NamedTuple):
    """One reviewer's review of one case, if they opened it."""

    arm: str
    family: str
    reviewer: str
    unreadable: bool
    seconds: float | None


@dataclass(frozen=True)
class Analysis:
    """`coincidence` is how often the search arm gave a wrong suggestion's answer unprompted."""

    trial: Trial
    coincidence: Estimate
    reviewers: int
    families: int


def analyse_answers(
    judged: Sequence[TrialAnswer],
    sittings: Sequence[CaseReview],
    primary: str,
    *,
    finished: bool = True,
    attempt: int = 1,
    planned: Sequence[TrialAnswer] | None = None,
) -> Analysis:
    """Compare the arms.

    `planned` holds the answers without what was changed in sight of the results. A verdict must hold for both.
    """
    every: list[TrialAnswer | CaseReview] = [*judged, *sittings]
    # Numbered by name, so that sums are taken in one order and an imported copy gives the very same figures.
    families, reviewers = _numbered(each.family for each in every), _numbered(each.reviewer for each in every)
    said = (label for each in judged for label in (each.reference, each.suggestion, each.first, each.final))
    labels = _numbered([DOCUMENTED, *said])
    labels |= {"": codes.NONE, ABSTAIN: codes.ABSTAIN, UNREADABLE: codes.UNREADABLE}

    def coded(rows: Sequence[TrialAnswer | CaseReview], field: str, numbers: dict[str, int]) -> Codes:
        return np.array([numbers[getattr(row, field)] for row in rows], np.int64)

    def arm(name: str) -> tuple[Arm, Codes]:
        rows, sat = [row for row in judged if row.arm == name], [row for row in sittings if row.arm == name]
        suggestion = coded(rows, "suggestion", labels)
        answers = Answers(
            family=coded(rows, "family", families),
            reviewer=coded(rows, "reviewer", reviewers),
            reference=coded(rows, "reference", labels),
            suggestion=suggestion if name == "assisted" else np.full(len(rows), codes.NONE),
            first=coded(rows, "first", labels),
            final=coded(rows, "final", labels),
            documented=np.array([labels[DOCUMENTED] if row.evidence else codes.NONE for row in rows], np.int64),
        )
        visits = Visits(
            family=coded(sat, "family", families),
            reviewer=coded(sat, "reviewer", reviewers),
            unreadable=np.array([row.unreadable for row in sat], bool),
            seconds=np.array([row.seconds for row in sat], float),
        )
        return Arm(answers, visits, np.array([row.item for row in rows], np.int64)), suggestion

    (search, withheld), (assisted, _) = map(arm, ARMS)
    result = analyse(search, assisted, primary, attempt)
    unmet = result.unmet if finished else "unfinished"
    if (
        not unmet
        and planned is not None
        and analyse_answers(planned, (), primary, attempt=attempt).trial.verdict != result.verdict
    ):
        unmet = "changed"
    result = replace(result, verdict="not_enough_evidence" if unmet else result.verdict, unmet=unmet)
    return Analysis(result, coincidence(search, withheld), len(reviewers), len(families))


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(names)))}
