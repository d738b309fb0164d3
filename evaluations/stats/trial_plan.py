"""Planning a trial: who meets which family in which arm, and what a trial of that size can detect."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from scipy import special

from evaluations.stats.clusters import MIN_FAMILIES, t_quantile
from evaluations.stats.trial import MARGIN, MIN_REVIEWERS, rate_guard
from evaluations.stats.winner import POWER

ARMS = ("search", "assisted")

# What planning assumes, since no data exist yet. benchmarks/coverage.py checks the forecast against simulated trials.
DESIGN_EFFECT = 1.5
REVIEWER_SPREAD = 0.06  # the standard deviation of the effect from one reviewer to the next


@dataclass(frozen=True)
class Seat:
    family: int
    arm: str


@dataclass(frozen=True)
class Plan:
    """Each reviewer's queue in order, and the families left out for want of two eligible reviewers."""

    queues: dict[int, tuple[Seat, ...]]
    excluded: tuple[int, ...]


def assign(families: Iterable[int], reviewers: Iterable[int], barred: Mapping[int, Collection[int]], seed: int) -> Plan:
    """Give each family to one reviewer in each arm, evenly. `barred` maps a family to those who must not meet it.

    The plan depends on the seed and on the sets given, not on their order.
    """
    rng = random.Random(seed)
    order = sorted(set(families))
    rng.shuffle(order)
    queues: dict[int, list[Seat]] = {reviewer: [] for reviewer in sorted(set(reviewers))}
    load: Counter[tuple[int, str]] = Counter()
    excluded = []
    for family in order:
        eligible = [reviewer for reviewer in queues if reviewer not in barred.get(family, ())]
        if len(eligible) < len(ARMS):
            excluded.append(family)
            continue
        for arm in rng.sample(ARMS, len(ARMS)):
            *_, chosen = min((load[one, arm], len(queues[one]), rng.random(), one) for one in eligible)
            eligible.remove(chosen)
            load[chosen, arm] += 1
            queues[chosen].append(Seat(family, arm))
    shuffled = {reviewer: tuple(rng.sample(queue, len(queue))) for reviewer, queue in queues.items()}
    return Plan(shuffled, tuple(sorted(excluded)))


def power(reviewers: int, families: int, items: int, baseline: float = 0.3, assisted: float = 0.15) -> float:
    """The approximate chance of a verdict when the primary rate truly moves from `baseline` to `assisted`.

    `items` are those that can count towards the rate (for missed evidence, the documented ones), and `families` are
    those that hold any.
    """
    if reviewers < MIN_REVIEWERS or min(families, items) < MIN_FAMILIES:
        return 0.0
    spread = baseline * (1 - baseline) + assisted * (1 - assisted)
    variance = DESIGN_EFFECT * spread / items + REVIEWER_SPREAD**2 / reviewers
    degrees = min(reviewers, families) - 1
    needed = MARGIN + t_quantile(degrees) * (variance + rate_guard(families)) ** 0.5
    return float(special.stdtr(degrees, (abs(baseline - assisted) - needed) / variance**0.5))


def detectable_fall(reviewers: int, families: int, items: int, baseline: float = 0.3) -> float | None:
    """The smallest fall from `baseline`, in whole points, found about four times in five. None if none would be."""
    falls = (points / 100 for points in range(1, int(round(baseline * 100, 6)) + 1))
    return next((fall for fall in falls if power(reviewers, families, items, baseline, baseline - fall) >= POWER), None)
