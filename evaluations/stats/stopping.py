"""Which tools need no more review, given the verdicts that the report states."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from evaluations.stats.winner import Outcome


@dataclass(frozen=True)
class RuleProgress:
    """How far one tool has come under the recorded rules."""

    # Review can settle some rule, and every rule is settled.
    settled: bool = False
    # A gate lacks evidence.
    gated: bool = False


@dataclass(frozen=True)
class Stop:
    decided: bool
    beaten: frozenset[str]


def judge_stop(outcome: Outcome, tools: Collection[str], rules: Mapping[str, RuleProgress]) -> Stop:
    """Say whether the review of some tools that are compared with each other may end, and which are beaten."""
    outcome = next((each for names, each in outcome.earlier.items() if set(names) == set(tools)), outcome)
    pairs = [pair for pair in outcome.pairs if pair.first in tools and pair.second in tools]
    wins = [(pair.winner, pair.second if pair.winner == pair.first else pair.first) for pair in pairs if pair.winner]
    left = set(tools) - {loser for _, loser in wins}
    if len(pairs) == len(outcome.pairs):
        found = outcome.state != "undecided"
    else:
        # A version meets only its rival, so its review can end with no winner among all the tools.
        found = bool(pairs and left) and all(pair.close for pair in pairs if {pair.first, pair.second} <= left)
    # Where wins run in a circle, only more review of the losers can end it.
    beaten = {loser for winner, loser in wins if found or len(left) > 1 or winner in left}
    rest = [rules[tool] for tool in tools if tool not in beaten and tool in rules]
    settled = bool(rest) and all(each.settled for each in rest)
    return Stop((found or settled) and not any(each.gated for each in rest), frozenset(beaten))
