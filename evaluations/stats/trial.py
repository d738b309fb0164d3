"""The difference that suggestions make in a trial, over new documents and new reviewers alike."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from evaluations.stats.clusters import (
    Groups,
    cross,
    divide,
    group,
    jackknife,
    t_interval,
    t_quantile,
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
TAIL = 0.025
HIGHER_IS_BETTER = ("wrong_suggestion_corrected", "self_correction")
OPPOSITE_ERROR = {"missed_evidence": "false_evidence", "false_evidence": "missed_evidence"}

Verdict = Literal["helps", "harms", "not_enough_evidence"]
Condition = Literal["unfinished", "not_significant", "unknown", "repeated", "trade_off", "changed"]


@dataclass(frozen=True)
class Arm:
    """Everything assigned to one arm, whether or not it was finished.

    `items` gives each answer's item, so that an unresolved reference resolves alike in both arms.
    """

    answers: Answers
    visits: Visits
    items: Codes | None = None


@dataclass(frozen=True)
class Trial:
    """The figures of both arms, and the verdict.

    Differences and the time ratio are assisted against search.

    `bounds` is the range of the primary difference over everything that the missing answers could have been. `unmet` is
    the condition that kept it from a verdict.
    """

    search: Workflow
    assisted: Workflow
    difference: Workflow
    time_ratio: Estimate
    search_missing: int
    assisted_missing: int
    bounds: Bounds | None
    verdict: Verdict
    unmet: Condition | None


def analyse(search: Arm, assisted: Arm, primary: str = "missed_evidence", attempt: int = 1) -> Trial:
    """Compare the arms as assigned. `primary` names the rate that decides the verdict.

    `attempt` numbers the trials of one model. Each has half the last one's chance of a false verdict, so that trying
    until one succeeds gains little.
    """
    arms = search, assisted
    before, after = (rate_measures(arm.answers, arm.visits) for arm in arms)
    rates = {name: arm_difference(before[name], after[name]) for name in before}
    unaided, aided = (workflow(arm.answers, arm.visits) for arm in arms)
    seconds = aided.median_seconds - unaided.median_seconds if aided.median_seconds and unaided.median_seconds else None
    verdict, unmet = _verdict(search, assisted, primary, rates[primary], attempt)
    return Trial(
        search=unaided,
        assisted=aided,
        difference=Workflow(rates, seconds),
        time_ratio=time_ratio(search.visits, assisted.visits),
        search_missing=int(np.sum(search.answers.final == NONE)),
        assisted_missing=int(np.sum(assisted.answers.final == NONE)),
        bounds=_bounds(before[primary], after[primary]),
        verdict=verdict,
        unmet=unmet,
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


def arm_difference(search: Measure, assisted: Measure, *, is_rate: bool = True, tail: float = TAIL) -> Estimate:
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
    degrees = min(len(reviewers), fewest) - 1
    widening = (special.stdtrit(degrees, 1 - tail) / t_quantile(degrees)) ** 2
    interval = t_interval(value, total * widening, degrees, (-1, 1) if is_rate else (-math.inf, math.inf))
    return Estimate(value, *interval, len(outcome), len(families))


def rate_guard(families: int) -> float:
    return 0.5 / families**2


def _bounds(search: Measure, assisted: Measure) -> Bounds | None:
    if not search.outcome.size or not assisted.outcome.size:
        return None
    lowest, highest = (
        assisted.filled(up).outcome.mean() - search.filled(not up).outcome.mean() for up in (False, True)
    )
    return float(lowest), float(highest)


def _verdict(
    search: Arm, assisted: Arm, primary: str, observed: Estimate, attempt: int
) -> tuple[Verdict, Condition | None]:
    """Give the verdict, with any condition that was not met.

    An effect is claimed only if its interval clears the margin with everything unknown set against it.
    """
    rose = (observed.value or 0) > 0

    def holds(difference: Estimate) -> bool:
        return (
            difference.low is not None
            and difference.high is not None
            and (difference.low > MARGIN if rose else difference.high < -MARGIN)
        )

    if not holds(observed):
        return "not_enough_evidence", "not_significant"
    extreme = _at_extreme(search, assisted, primary, up=not rose)
    worst = arm_difference(*extreme)
    if not holds(worst):
        return "not_enough_evidence", "unknown"
    if not holds(arm_difference(*extreme, tail=TAIL / 2 ** (attempt - 1))):
        return "not_enough_evidence", "repeated"
    if rose != (primary in HIGHER_IS_BETTER):
        return "harms", None
    if primary in OPPOSITE_ERROR:
        rise = arm_difference(*_at_extreme(search, assisted, OPPOSITE_ERROR[primary], up=True))
        # Too few families for an interval are no reason to overlook a rise.
        if (rise.value or 0) > -(worst.value or 0) and (rise.low is None or rise.low > 0):
            return "not_enough_evidence", "trade_off"
    return "helps", None


def _at_extreme(search: Arm, assisted: Arm, name: str, *, up: bool) -> tuple[Measure, Measure]:
    """A measure in each arm, with missing answers and unresolved references pushing their difference up, or down."""
    arms = search, assisted

    def measured(answers: Iterable[Answers]) -> tuple[Measure, Measure]:
        before, after = (rate_measures(given, arm.visits)[name] for given, arm in zip(answers, arms, strict=True))
        return before.filled(not up), after.filled(up)

    known = measured(arm.answers for arm in arms)
    if name not in OPPOSITE_ERROR or not all(measure.outcome.size for measure in known):
        return known
    # An unresolved item joins the measure if its answers pull the difference the chosen way.
    missed, pulls = name == "missed_evidence", []
    for arm, measure, filling in zip(arms, known, (not up, up), strict=True):
        final = arm.answers.final
        wrong = np.where(final == NONE, filling, (final != arm.answers.documented) == missed)
        pulls.append((wrong - measure.outcome.mean()) / len(measure.outcome) * (1 if filling else -1))
    pull = np.concatenate(pulls)
    if search.items is not None and assisted.items is not None:
        items = group(np.r_[search.items, assisted.items])
        pull = items.sum(pull)[items.index]
    resolved = []
    for arm, joins in zip(arms, np.split(pull > 0, [len(pulls[0])]), strict=True):
        reference, documented = arm.answers.reference, arm.answers.documented
        joins = joins & (reference < 0) & (documented >= 0)
        resolved.append(replace(arm.answers, reference=np.where(joins, documented + (not missed), reference)))
    return measured(resolved)
