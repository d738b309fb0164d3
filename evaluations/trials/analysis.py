"""A trial's answers as its figures, whether it ran here or elsewhere."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from evaluations.schemes.questions import ABSTAIN, DOCUMENTED, UNREADABLE
from evaluations.stats import codes
from evaluations.stats.trial import Arm, analyse, coincidence
from evaluations.stats.trial_plan import ARMS
from evaluations.stats.workflow import Answers, Codes, Visits

Json = dict[str, Any]


class Judged(NamedTuple):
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


class Sitting(NamedTuple):
    """One reviewer's review of one case, if they opened it."""

    arm: str
    family: str
    reviewer: str
    unreadable: bool
    seconds: float | None


def figures(
    judged: Sequence[Judged],
    sittings: Sequence[Sitting],
    primary: str,
    *,
    finished: bool = True,
    attempt: int = 1,
    planned: Sequence[Judged] | None = None,
) -> Json:
    """`planned` holds the answers without what was changed in sight of the results. A verdict must hold for both."""
    every: list[Judged | Sitting] = [*judged, *sittings]
    # Numbered by name, so that sums are taken in one order and an imported copy gives the very same figures.
    families, reviewers = _numbered(each.family for each in every), _numbered(each.reviewer for each in every)
    said = (label for each in judged for label in (each.reference, each.suggestion, each.first, each.final))
    labels = _numbered([DOCUMENTED, *said])
    labels |= {"": codes.NONE, ABSTAIN: codes.ABSTAIN, UNREADABLE: codes.UNREADABLE}

    def coded(rows: Sequence[Judged | Sitting], field: str, numbers: dict[str, int]) -> Codes:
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
        and figures(planned, (), primary, attempt=attempt)["verdict"] != result.verdict
    ):
        unmet = "changed"
    return {
        "verdict": "not_enough_evidence" if unmet else result.verdict,
        "unmet": unmet,
        "attempt": attempt,
        "provisional": not finished,
        "primary": primary,
        "search": result.search.as_json(),
        "assisted": result.assisted.as_json(),
        "difference": result.difference.as_json(),
        "time_ratio": result.time_ratio.as_json(),
        "coincidence": coincidence(search, withheld).as_json(),
        "missing": {"search": result.search_missing, "assisted": result.assisted_missing},
        "bounds": result.bounds and list(result.bounds),
        "reviewers": len(reviewers),
        "families": len(families),
    }


def misled_answers(judged: Sequence[Judged]) -> list[Json]:
    listed = ("case", "question", "reviewer", "reference", "suggestion", "first")
    misled = sorted((row for row in judged if row.misled), key=lambda row: (row.case, row.question, row.reviewer))
    return [{name: getattr(row, name) or None for name in listed} for row in misled]


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(names)))}
