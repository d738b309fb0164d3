"""The difference that suggestions make in a trial, over new documents and new reviewers alike."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evaluations.stats.clusters import (
    Groups,
    cross,
    divide,
    group,
    jackknife,
    t_interval,
    too_few,
    without_each,
)
from evaluations.stats.codes import NONE
from evaluations.stats.estimate import Bounds, Estimate
from evaluations.stats.workflow import (
    Answers,
    Codes,
    Measure,
    Visits,
    Workflow,
    active_seconds,
    rate_measures,
    workflow,
)

MIN_REVIEWERS = 4
MARGIN = 0.01
HIGHER_IS_BETTER = ("wrong_suggestion_corrected", "self_correction")

Verdict = Literal["helps", "harms", "not_enough_evidence"]


@dataclass(frozen=True)
class Arm:
    """Everything assigned to one arm, whether or not it was finished."""

    answers: Answers
    visits: Visits


@dataclass(frozen=True)
class Trial:
    """Differences and the time ratio are assisted against search.

    `bounds` is the range of the primary difference over everything that the missing answers could have been.
    """

    search: Workflow
    assisted: Workflow
    difference: Workflow
    time_ratio: Estimate
    search_missing: int
    assisted_missing: int
    bounds: Bounds | None
    verdict: Verdict


def analyse(search: Arm, assisted: Arm, primary: str = "missed_evidence") -> Trial:
    """Compare the arms as assigned. `primary` names the rate that decides the verdict."""
    arms = search, assisted
    before, after = (rate_measures(arm.answers, arm.visits) for arm in arms)
    rates = {name: arm_difference(before[name], after[name]) for name in before}
    unaided, aided = (workflow(arm.answers, arm.visits) for arm in arms)
    seconds = aided.median_seconds - unaided.median_seconds if aided.median_seconds and unaided.median_seconds else None
    bounds = _bounds(before[primary], after[primary])
    return Trial(
        search=unaided,
        assisted=aided,
        difference=Workflow(rates, seconds),
        time_ratio=time_ratio(search.visits, assisted.visits),
        search_missing=int(np.sum(search.answers.final == NONE)),
        assisted_missing=int(np.sum(assisted.answers.final == NONE)),
        bounds=bounds,
        verdict=_verdict(rates[primary], bounds, primary in HIGHER_IS_BETTER),
    )


def coincidence(search: Arm, withheld: Codes) -> Estimate:
    """How often the search arm gave a wrong suggestion's answer without seeing it: the baseline for "followed"."""
    return workflow(replace(search.answers, suggestion=withheld), search.visits).rates["misleading_followed"]


def time_ratio(search: Visits, assisted: Visits) -> Estimate:
    """The ratio of the arms' geometric mean review times."""
    before, after = (replace(times, outcome=np.log(times.outcome)) for times in map(active_seconds, (search, assisted)))
    logged = arm_difference(before, after, is_rate=False)
    value, low, high = (None if end is None else math.exp(end) for end in (logged.value, logged.low, logged.high))
    return replace(logged, value=value, low=low, high=high)


def arm_difference(search: Measure, assisted: Measure, *, is_rate: bool = True) -> Estimate:
    """Assisted minus search, jackknifed by family, by reviewer and by visit, since the first two are crossed."""
    for name, measure in (("search", search), ("assisted", assisted)):
        if not measure.outcome.size:
            return Estimate(reason=f"{measure.if_empty.removesuffix('.')} in the {name} arm.")
    outcome = np.concatenate([search.outcome, assisted.outcome]).astype(float)
    aided = np.arange(len(outcome)) >= len(search.outcome)
    families = group(np.concatenate([search.family, assisted.family]))
    reviewers = group(np.concatenate([search.reviewer, assisted.reviewer]))

    def variance(clusters: Groups) -> float:
        before, after = (
            divide(without_each(clusters.sum(outcome * arm)), without_each(clusters.sum(arm)))
            for arm in (~aided, aided)
        )
        return jackknife(after - before)

    by_family, by_reviewer, by_visit = map(variance, (families, reviewers, cross(families, reviewers).groups))
    fewest = min(len(group(search.family)), len(group(assisted.family)))
    value = float(outcome[aided].mean() - outcome[~aided].mean())
    reason = too_few(fewest)
    if len(reviewers) < MIN_REVIEWERS:
        reason = (
            f"An interval needs {MIN_REVIEWERS} reviewers with an answer that counts here, and has {len(reviewers)}."
        )
    elif not reason and math.isnan(by_reviewer):
        reason = "No interval: one arm rests on a single reviewer."
    if reason:
        return Estimate(value, n=len(outcome), families=len(families), reason=reason)
    total = max(by_family + by_reviewer - by_visit, by_family, by_reviewer) + (rate_guard(fewest) if is_rate else 0)
    interval = t_interval(value, total, min(len(reviewers), fewest) - 1, (-1, 1) if is_rate else (-math.inf, math.inf))
    return Estimate(value, *interval, len(outcome), len(families))


def rate_guard(families: int) -> float:
    return 0.5 / families**2


def _bounds(search: Measure, assisted: Measure) -> Bounds | None:
    if not search.outcome.size or not assisted.outcome.size:
        return None
    (before_low, before_high), (after_low, after_high) = (
        (arm.outcome.sum() + np.array([0, arm.missing])) / (len(arm.outcome) + arm.missing)
        for arm in (search, assisted)
    )
    return float(after_low - before_high), float(after_high - before_low)


def _verdict(difference: Estimate, bounds: Bounds | None, higher_is_better: bool) -> Verdict:
    """An effect is claimed only if both the interval and the bounds for missing answers clear the margin."""
    if difference.low is None or difference.high is None or bounds is None:
        return "not_enough_evidence"
    rose, fell = min(difference.low, bounds[0]) > MARGIN, max(difference.high, bounds[1]) < -MARGIN
    if not rose and not fell:
        return "not_enough_evidence"
    return "helps" if rose == higher_is_better else "harms"
