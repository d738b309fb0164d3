"""What suggestions do to reviewers' answers. Labels are coded as in `codes`."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evaluations.stats.clusters import Floats, Mask
from evaluations.stats.codes import ABSTAIN, NONE
from evaluations.stats.estimate import Bounds, Estimate
from evaluations.stats.pending import rate_bounds
from evaluations.stats.proportions import proportion

Codes = NDArray[np.integer]
MISSES = ("missed_evidence", "missed_evidence_blind")


@dataclass(frozen=True)
class Answers:
    """One row for each reviewer and item.

    A negative `reference` is unresolved, and a negative `suggestion` was not shown. `first` is NONE unless it was
    saved before any suggestion appeared, and `final` is NONE if the answer was never submitted. `documented` is the
    code of that state, for all rows or for each, and NONE where the question is not about evidence.
    """

    family: Codes
    reviewer: Codes
    reference: Codes
    suggestion: Codes
    first: Codes
    final: Codes
    documented: Codes | int = NONE


@dataclass(frozen=True)
class Visits:
    """One row for each document review opened. `seconds` is NaN if it was not submitted or not timed."""

    family: Codes
    reviewer: Codes
    unreadable: Mask
    seconds: Floats


@dataclass(frozen=True)
class Measure:
    """The rows in one measure's denominator, what each adds to its numerator, and what it means to have none.

    `missing` holds the family and the reviewer of each answer that would be among them had it been submitted.
    """

    outcome: NDArray
    family: Codes
    reviewer: Codes
    if_empty: str
    missing: tuple[Codes, Codes] = (np.zeros(0, int), np.zeros(0, int))

    def filled(self, outcome: bool) -> "Measure":
        """The same measure, had every missing answer had this outcome."""
        family, reviewer = self.missing
        outcomes = np.r_[self.outcome, np.full(len(family), outcome)]
        return Measure(outcomes, np.r_[self.family, family], np.r_[self.reviewer, reviewer], self.if_empty)


@dataclass(frozen=True)
class Workflow:
    rates: dict[str, Estimate]
    median_seconds: float | None


def workflow(answers: Answers, visits: Visits) -> Workflow:
    """The measures of one arm of a trial, or of an ordinary study's blind and revised answers."""
    rates = {
        name: proportion(measure.outcome, measure.family, if_empty=measure.if_empty)
        for name, measure in rate_measures(answers, visits).items()
    }
    seconds = active_seconds(visits).outcome
    return Workflow(rates, float(np.median(seconds)) if seconds.size else None)


def rate_measures(answers: Answers, visits: Visits) -> dict[str, Measure]:
    """Every rate's numerator and denominator, defined once for single arms and for their difference."""
    reference, suggestion, first, final = answers.reference, answers.suggestion, answers.first, answers.final
    documented = np.broadcast_to(answers.documented, reference.shape)
    submitted = final != NONE
    scored = reference >= 0
    evidence = scored & (documented >= 0)
    present, absent = evidence & (reference == documented), evidence & (reference != documented)
    shown = scored & (suggestion >= 0)
    misleading = shown & (suggestion != reference)
    has_first = scored & (first != NONE)

    def among(rows: Mask, outcome: Mask, lacking: str) -> Measure:
        kept, unsent = rows & submitted, rows & ~submitted
        missing = answers.family[unsent], answers.reviewer[unsent]
        return Measure(outcome[kept], answers.family[kept], answers.reviewer[kept], f"Not tested: {lacking}.", missing)

    def about_evidence(lacking: str) -> str:
        return lacking if (documented >= 0).any() else "no evidence question was answered"

    def about_first(lacking: str) -> str:
        return lacking if has_first.any() else "no item with a reference has a first answer"

    no_evidence = "no answered item has a documented reference"
    no_misleading = "no wrong suggestion was shown"
    return {
        "missed_evidence": among(present, final != documented, about_evidence(no_evidence)),
        "missed_evidence_blind": among(
            present & has_first, first != documented, about_evidence(about_first(no_evidence))
        ),
        "false_evidence": among(
            absent, final == documented, about_evidence("no answered item has a reference other than documented")
        ),
        "misleading_offered": among(shown, misleading, "no suggestion was shown on an item with a reference"),
        "misleading_followed": among(misleading, final == suggestion, no_misleading),
        "wrong_suggestion_corrected": among(misleading, final == reference, no_misleading),
        "self_correction": among(
            has_first & (first != reference), final == reference, about_first("no first answer was wrong")
        ),
        "harmful_switch": among(
            has_first & (first == reference), final != reference, about_first("no first answer was right")
        ),
        "abstention": among(np.ones_like(submitted), final == ABSTAIN, "no answer was submitted"),
        "extraction_failure": Measure(
            visits.unreadable, visits.family, visits.reviewer, "Not tested: no document was opened."
        ),
    }


def evidence_bounds(answers: Answers, visits: Visits, pending: Mask, items: Codes) -> dict[str, Bounds | None]:
    """What each rate of evidence errors could become once the answers' `pending` references are resolved."""
    resolved, bounds = rate_measures(answers, visits), {}
    for names, state in ((MISSES, answers.documented), (("false_evidence",), answers.documented + 1)):
        undecided = rate_measures(replace(answers, family=items, reference=np.where(pending, state, NONE)), visits)
        for name in names:
            bounds[name] = rate_bounds(resolved[name].outcome, undecided[name].outcome, undecided[name].family)
    return bounds


def active_seconds(visits: Visits) -> Measure:
    """Review times, with a floor of one second so that a slip of the finger cannot dominate their logarithms."""
    timed = ~np.isnan(visits.seconds)
    seconds = np.maximum(visits.seconds[timed], 1)
    return Measure(seconds, visits.family[timed], visits.reviewer[timed], "Not tested: no review was timed.")
