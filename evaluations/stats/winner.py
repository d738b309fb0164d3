"""The rule that names a winner: a guarded paired t-test over families, with Holm's correction."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from evaluations.stats.clusters import MIN_FAMILIES, Floats, group, ratio_variance, t_interval, too_few
from evaluations.stats.estimate import Estimate
from evaluations.stats.means import range_guard

SIGNIFICANCE = 0.05
MARGIN = 0.01  # of the score range: a lead no larger than this never counts
POWER = 0.8
MAX_PLANNED_FAMILIES = 10_000_000

Condition = Literal["too_few_tools", "no_shared_cases", "too_few_families", "not_significant", "pending"]


@dataclass(frozen=True)
class Differences:
    """The first tool's lead on each case that both attempted.

    `value` is NaN where the case is wholly pending. `lowest` and `highest` are what resolving it could give.
    `unshared` counts the cases that only one of the two attempted.
    """

    family: np.ndarray
    value: Floats
    lowest: Floats
    highest: Floats
    unshared: int = 0


@dataclass(frozen=True)
class Pair:
    """Two tools, with `difference` as first minus second. `failed` is the condition that kept either from winning."""

    first: str
    second: str
    difference: Estimate
    variance: float
    p: float | None
    p_holm: float | None
    unshared: int
    winner: str | None
    failed: Condition | None

    def as_json(self) -> dict[str, object]:
        return {
            "first": self.first,
            "second": self.second,
            "difference": self.difference.as_json(),
            "unshared": self.unshared,
            "p_holm": self.p_holm,
            "winner": self.winner,
            "unmet": self.failed,
        }


@dataclass(frozen=True)
class Outcome:
    """Without a winner, `unwon` holds the pairs that stopped the leading tool, and `reason` explains the worst."""

    pairs: tuple[Pair, ...]
    score_range: float
    winner: str | None = None
    failed: Condition | None = None
    reason: str | None = None
    unwon: tuple[Pair, ...] = ()


@dataclass(frozen=True)
class _Test:
    difference: Estimate
    variance: float = 0.0
    p: float | None = None


def decide(differences: Mapping[tuple[str, str], Differences], score_range: float) -> Outcome:
    """Apply the rule to every pair of tools. An overall winner must beat each of the others."""
    if not differences:
        return Outcome((), score_range, failed="too_few_tools", reason="No winner: there are not two tools to compare.")
    tests = [_test(cases.value, cases.family, score_range) for cases in differences.values()]
    adjusted = holm([1 if test.p is None else test.p for test in tests])
    at_worst = holm([_worst_p(*both, score_range) for both in zip(differences.values(), tests, strict=True)])
    pairs = tuple(
        _pair(names, cases, tests[i], adjusted[i], at_worst[i]) for i, (names, cases) in enumerate(differences.items())
    )
    tools = dict.fromkeys(name for names in differences for name in names)
    leader = max(tools, key=lambda tool: _standing(tool, pairs))
    unwon = tuple(pair for pair in pairs if leader in (pair.first, pair.second) and pair.winner != leader)
    if not unwon:
        return Outcome(pairs, score_range, winner=leader)
    deciding = max(unwon, key=lambda pair: 1 if pair.p is None else pair.p)
    failed = deciding.failed or "not_significant"
    return Outcome(pairs, score_range, None, failed, f"No winner: {_explain(deciding)}.", unwon)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()


def more_families(outcome: Outcome, pair: Pair, gap: float) -> int | None:
    """About how many more families would show a true `gap` between a pair four times in five.

    The gap is the one that matters to the owner, never the one observed. None if the pair has too few families to
    plan from, or if no practical number would do.
    """
    families = pair.difference.families

    def enough(planned: int) -> bool:
        quantile = special.stdtrit(planned - 1, 1 - SIGNIFICANCE / 2 / len(outcome.pairs))
        variance = pair.variance * families / planned + range_guard(outcome.score_range, planned)
        return bool((quantile + special.ndtri(POWER)) * variance**0.5 <= gap - MARGIN * outcome.score_range)

    if families < MIN_FAMILIES or not enough(MAX_PLANNED_FAMILIES):
        return None
    return bisect_left(range(families, MAX_PLANNED_FAMILIES), True, key=enough)


def _test(values: Floats, families: np.ndarray, score_range: float) -> _Test:
    known = ~np.isnan(values)
    clusters, n = group(families[known]), int(known.sum())
    if not clusters:
        return _Test(Estimate(reason="Not tested: the two tools have no resolved case in common."))
    count, lead = len(clusters), float(values[known].mean())
    if count == 1:
        return _Test(Estimate(lead, n=n, families=count, reason=too_few(count)))
    variance = ratio_variance(clusters.sum(values[known]), clusters.sum())
    guarded = variance + range_guard(score_range, count)
    p = 2 * special.stdtr(count - 1, (MARGIN * score_range - abs(lead)) / guarded**0.5)
    interval = t_interval(lead, guarded, count - 1, (-score_range, score_range))
    return _Test(Estimate(lead, *interval, n, count, too_few(count)), variance, min(float(p), 1))


def _worst_p(cases: Differences, observed: _Test, score_range: float) -> float:
    """The p-value once everything pending has gone against the tool that leads, or 1 if it then leads no more."""
    lead = observed.difference.value or 0
    worst = _test(cases.lowest if lead > 0 else cases.highest, cases.family, score_range)
    return worst.p if worst.p is not None and (worst.difference.value or 0) * lead > 0 else 1


def _pair(names: tuple[str, str], cases: Differences, test: _Test, p_holm: float, p_worst: float) -> Pair:
    conditions: dict[Condition, bool] = {
        "no_shared_cases": len(cases.value) > 0,
        "too_few_families": test.difference.families >= MIN_FAMILIES,
        "not_significant": p_holm < SIGNIFICANCE,
        "pending": p_worst < SIGNIFICANCE,
    }
    failed = next((condition for condition, holds in conditions.items() if not holds), None)
    winner = None if failed else names[(test.difference.value or 0) < 0]
    adjusted = None if test.p is None else p_holm
    return Pair(*names, test.difference, test.variance, test.p, adjusted, cases.unshared, winner, failed)


def _standing(tool: str, pairs: Sequence[Pair]) -> tuple[int, float]:
    """Pairs won, then the summed lead over the other tools."""
    lead = sum((pair.difference.value or 0) * ((pair.first == tool) - (pair.second == tool)) for pair in pairs)
    return sum(pair.winner == tool for pair in pairs), lead


def _explain(pair: Pair) -> str:
    both = f"{pair.first} and {pair.second}"
    return {
        "no_shared_cases": f"{both} were judged on no case in common",
        "too_few_families": (
            f"a winner needs {MIN_FAMILIES} families with resolved results, and {both} share {pair.difference.families}"
        ),
        "not_significant": f"the gap between {both} is too small to tell from chance on this many families",
        "pending": f"the gap between {both} might not survive once the pending items are resolved",
        None: f"no tool beats every other, since {pair.winner} wins between {both}",
    }[pair.failed]
