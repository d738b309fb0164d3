"""The winner among several tools or models: by a guarded paired t-test at the final look, or by betting before it."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal

import numpy as np
from scipy import special

from evaluations.stats.betting import MOST_FAMILIES, ROUNDING, families_to_show
from evaluations.stats.clusters import MIN_FAMILIES, Floats, Ints, group, ratio_variance, t_interval, too_few
from evaluations.stats.estimate import Estimate
from evaluations.stats.means import range_guard
from evaluations.stats.table import Evidence, Table
from evaluations.stats.verdicts import POWER, SIGNIFICANCE, Proof, prove, worst_cases

# Both are shares of the score's range. A lead no larger than the margin never counts.
MARGIN, ASSUMED_GAP = 0.01, 0.1
TO_BE_CLOSE = 1 / SIGNIFICANCE

State = Literal["winner", "too_close", "undecided"]
Condition = Literal[
    "too_few_tools", "no_shared_cases", "too_few_families", "not_significant", "pending", "after_unblinding"
]
Names = tuple[str, str]


@dataclass(frozen=True)
class Pair:
    """Two tools, with `difference` as first minus second. `failed` is the condition that kept either from winning.

    `p` and `p_holm` are of the cases that are known, and decide nothing. `final` says that the final look is due,
    and `close` that neither is ahead by the gap that matters.
    """

    first: str
    second: str
    difference: Estimate
    variance: float
    p: float | None
    p_holm: float | None
    final: bool
    winner: str | None
    proof: Proof | None
    failed: Condition | None
    close: bool = False


@dataclass(frozen=True)
class Outcome:
    """The winner, or why there is none.

    Without a winner, `unwon` holds the pairs that stopped the leading tool, and `reason` explains the worst.

    `close` names the tools that are left where they are too close to matter. `earlier` has the outcome among
    the tools that there were before each later one came, oldest first.
    """

    pairs: tuple[Pair, ...]
    state: State = "undecided"
    winner: str | None = None
    failed: Condition | None = None
    reason: str | None = None
    unwon: tuple[Pair, ...] = ()
    close: tuple[str, ...] = ()
    earlier: Mapping[tuple[str, ...], "Outcome"] = field(default_factory=dict)


@dataclass(frozen=True)
class _Test:
    difference: Estimate
    variance: float = 0.0
    p: float | None = None


def decide_winner(
    leads: Mapping[Names, Evidence],
    gap: float = ASSUMED_GAP,
    joined: Mapping[str, int] | None = None,
    read_leads: Callable[[str, str], Table] | None = None,
) -> Outcome:
    """Judge every pair by the first one's leads. `gap` is the smallest lead that matters.

    Where tools came one after another, `joined` numbers each one's turn, `leads` may leave pairs out, and `read_leads`
    gives their tables. A pair is corrected for the pairs that there were by its turn, so a later tool undoes nothing.
    """
    if not leads:
        return Outcome((), failed="too_few_tools", reason="No winner: there are not two tools to compare.")
    turns = joined or {name: 0 for names in leads for name in names}
    contest = _Contest(leads, turns, read_leads)
    pairs = contest.judge_pairs(gap)
    outcomes = {}
    for turn in sorted(set(turns.values())):
        tools = tuple(name for name in turns if turns[name] <= turn)
        if among := tuple(pair for pair in pairs if contest.turn_of(pair.first, pair.second) <= turn):
            outcomes[tools] = contest.conclude(tools, among)
    return replace(outcomes.popitem()[1], earlier=outcomes)


def measure_lead(leads: Table) -> Estimate:
    """The mean lead on the cases where it is known, with its guarded interval."""
    known = leads.known()
    return estimate_lead(known.value, known.family)


def estimate_lead(leads: Floats, families: Ints) -> Estimate:
    return _test(leads, families).difference


def evidence_to_win(tools: int) -> float:
    return 2 * (tools - 1) / SIGNIFICANCE


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()


def more_for_final_look(outcome: Outcome, pair: Pair, gap: float) -> int | None:
    """About how many more families a final look needs to show a true `gap` between a pair four times in five.

    The gap is the one that matters to the owner, never the one observed. None if the pair has too few families to
    plan from, or if no practical number would do.
    """
    families = pair.difference.families

    def enough(planned: int) -> bool:
        quantile = special.stdtrit(planned - 1, 1 - SIGNIFICANCE / 2 / len(outcome.pairs))
        variance = pair.variance * families / planned + range_guard(1, planned)
        return bool((quantile + special.ndtri(POWER)) * variance**0.5 <= gap - MARGIN)

    if families < MIN_FAMILIES or not enough(MOST_FAMILIES):
        return None
    return bisect_left(range(families, MOST_FAMILIES), True, key=enough)


def more_families(outcome: Outcome, pair: Pair, gap: float) -> int | None:
    """As `more_for_final_look`, for whoever has seen the results.

    Families added now are judged by betting, which takes more.
    """
    if not (more := more_for_final_look(outcome, pair, gap)):
        return more
    tools, families = {name for each in outcome.pairs for name in (each.first, each.second)}, pair.difference.families
    total = families_to_show(gap - MARGIN, pair.variance * families, evidence_to_win(len(tools)), POWER)
    return None if total is None else max(total - families, more)


@dataclass(frozen=True)
class _Contest:
    leads: Mapping[Names, Evidence]
    turns: Mapping[str, int]
    read_leads: Callable[[str, str], Table] | None

    def turn_of(self, *names: str) -> int:
        return max(self.turns[name] for name in names)

    def judge_pairs(self, gap: float) -> tuple[Pair, ...]:
        known = [each.shown.known() for each in self.leads.values()]
        tests = [_test(table.value, table.family) for table in known]
        adjusted = self._adjust([1 if test.p is None else test.p for test in tests])
        finals = [each.final for each in self.leads.values()]
        sides = [(_p_at_worst(final), _p_at_worst([table.mirrored() for table in final])) for final in finals]
        at_worst = self._adjust([min(both) for both in sides])
        pairs = []
        for place, (names, evidence) in enumerate(self.leads.items()):
            final = [evidence.final[0] if at_worst[place] < SIGNIFICANCE and p < 1 else None for p in sides[place]]
            tables, needed = (evidence.planned, evidence.planned.mirrored()), self._needed(*names)
            proofs = {name: prove(tables[side], MARGIN, needed, final[side]) for side, name in enumerate(names)}
            shown = [name for name in names if proofs[name]]
            winner = shown[0] if len(shown) == 1 else None
            test, due = tests[place], bool(evidence.final)
            conditions: dict[Condition, bool] = {
                "no_shared_cases": len(evidence.shown) > 0,
                "too_few_families": test.difference.families >= MIN_FAMILIES,
                "not_significant": adjusted[place] < SIGNIFICANCE,
                "pending": bool((evidence.shown.lowest == evidence.shown.highest).all()),
            }
            unmet: Condition = next(
                (condition for condition, holds in conditions.items() if not holds), "not_significant"
            )
            p_holm = None if test.p is None else adjusted[place]
            proof, failed = (proofs[winner], None) if winner else (None, unmet)
            close = not winner and all(_is_within(table, gap) for table in tables)
            figures = (test.difference, test.variance, test.p, p_holm)
            pairs.append(Pair(names[0], names[1], *figures, due, winner, proof, failed, close))
        return tuple(pairs)

    def conclude(self, tools: Sequence[str], pairs: tuple[Pair, ...]) -> Outcome:
        """The outcome among these tools, from their pairs."""
        beaten = {name for pair in pairs if pair.winner for name in (pair.first, pair.second) if name != pair.winner}
        left = [tool for tool in tools if tool not in beaten]
        if len(left) == 1 and self._beats_all(left[0], pairs, len(tools)):
            return Outcome(pairs, "winner", left[0])
        leader = max(tools, key=lambda tool: _wins_and_lead(tool, pairs))
        unwon = tuple(pair for pair in pairs if leader in (pair.first, pair.second) and pair.winner != leader)
        newest = [pair for pair in pairs if self.turn_of(pair.first, pair.second) == self.turn_of(*tools)]
        unwon = unwon or tuple(pair for pair in newest if not (pair.winner or pair.close))
        deciding = max(unwon, key=lambda pair: 1 if pair.p is None else pair.p, default=None)
        failed = (deciding.failed or "not_significant") if deciding else None
        among = [pair for pair in pairs if pair.first in left and pair.second in left]
        if len(left) > 1 and all(pair.close for pair in among) and _are_linked(left, among):
            rivals = " and ".join(left) if len(among) == len([*combinations(left, 2)]) else "the tools that met"
            reason = f"No winner: {rivals} are too close for the difference to matter."
            return Outcome(pairs, "too_close", None, failed, reason, unwon, tuple(left))
        unmet = " or ".join(tool for tool in (left if len(left) > 1 else tools) if not self._meet(leader, tool))
        cause = _explain(deciding) if deciding else f"{leader} was not compared with {unmet}"
        return Outcome(pairs, "undecided", None, failed, f"No winner: {cause}.", unwon)

    def _adjust(self, p_values: list[float]) -> list[float]:
        """Holm's correction of each pair, among those that there were by its turn."""
        turns, adjusted = np.array([self.turn_of(*names) for names in self.leads]), np.ones(len(p_values))
        for turn in np.unique(turns)[::-1]:
            adjusted[turns <= turn] = holm(np.array(p_values)[turns <= turn].tolist())
        return adjusted.tolist()

    def _needed(self, *names: str) -> float:
        return evidence_to_win(sum(turn <= self.turn_of(*names) for turn in self.turns.values()))

    def _beats_all(self, tool: str, pairs: Sequence[Pair], tools: int) -> bool:
        """Whether each other tool is beaten by this one, or by a tool that it has beaten.

        Where this one has met it, that must be by betting. Wins can run in a circle, so such a tool must not be ahead
        of this one on their reviewed cases, at worst.
        """
        wins = [(one.winner, one.second if one.winner == one.first else one.first) for one in pairs if one.winner]
        reached = {tool} | {loser for winner, loser in wins if winner == tool}
        for _ in range(tools):
            for winner, loser in wins:
                if winner in reached and loser not in reached:
                    own, needed = self._leads_of(tool, loser), self._needed(winner, loser)
                    shown = not self._meet(tool, loser) or prove(self._leads_of(winner, loser), MARGIN, needed)
                    if shown and own.lowest[~own.open].sum() >= -ROUNDING:
                        reached.add(loser)
        return len(reached) == tools

    def _meet(self, one: str, other: str) -> bool:
        return one == other or (one, other) in self.leads or (other, one) in self.leads

    def _leads_of(self, first: str, second: str) -> Table:
        if (first, second) in self.leads:
            return self.leads[first, second].planned
        if (second, first) in self.leads:
            return self.leads[second, first].planned.mirrored()
        assert self.read_leads, "a pair was left out"
        return self.read_leads(first, second)


def _test(leads: Floats, families: Ints) -> _Test:
    clusters = group(families)
    if not clusters:
        return _Test(Estimate(reason="Not tested: the two tools have no resolved case in common."))
    count, lead = len(clusters), float(leads.mean())
    if count == 1:
        return _Test(Estimate(lead, n=len(leads), families=count, reason=too_few(count)))
    variance = ratio_variance(clusters.sum(leads), clusters.sum())
    guarded = variance + range_guard(1, count)
    p = 2 * special.stdtr(count - 1, (MARGIN - abs(lead)) / guarded**0.5)
    interval = t_interval(lead, guarded, count - 1, (-1, 1))
    return _Test(Estimate(lead, *interval, len(leads), count, too_few(count)), variance, min(float(p), 1))


def _p_at_worst(final: Sequence[Table]) -> float:
    """The final look's p-value for the first tool, with all that is unknown against it. 1 if it then has no lead."""
    if not final or any(len(group(table.family)) < MIN_FAMILIES or table.lowest.mean() <= 0 for table in final):
        return 1
    return max(_test(values, table.family).p or 0 for table in final for values in worst_cases(table))


def _are_linked(tools: Sequence[str], pairs: Sequence[Pair]) -> bool:
    """Whether these pairs lead from each tool to every other."""
    reached = {tools[0]}
    for _ in tools:
        reached.update(*(both for pair in pairs if reached & (both := {pair.first, pair.second})))
    return len(reached) == len(tools)


def _is_within(table: Table, gap: float) -> bool:
    """Whether the side with these leads is shown to be less than `gap` behind."""
    # Closeness is no verdict that stands: it lapses once added cases leave room for such a gap.
    if table.round.any() and (measure_lead(table).low or 0) < -gap:
        return False
    return prove(table, -min(gap, 1 - MARGIN), TO_BE_CLOSE) is not None


def _wins_and_lead(tool: str, pairs: Sequence[Pair]) -> tuple[int, float]:
    """Pairs won, then the summed lead over the other tools."""
    lead = sum((pair.difference.value or 0) * ((pair.first == tool) - (pair.second == tool)) for pair in pairs)
    return sum(pair.winner == tool for pair in pairs), lead


def _explain(pair: Pair) -> str:
    both = f"{pair.first} and {pair.second}"
    unknown = "the pending items are resolved" if pair.final else "the review is finished"
    return {
        "no_shared_cases": f"{both} were judged on no case in common",
        "too_few_families": (
            f"a winner needs {MIN_FAMILIES} independent cases with resolved results, "
            f"and {both} share {pair.difference.families}"
        ),
        "not_significant": f"the gap between {both} is too small to tell from chance on this many cases",
        "pending": f"the gap between {both} might not survive once {unknown}",
    }.get(pair.failed or "", f"no tool beats every other, since {pair.winner} wins between {both}")
