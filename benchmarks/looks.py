"""How often equal tools ever get a winner, if someone reads the report after every family.

Each look builds the tables and decides as the report does. With the families ahead still open, and so at their worst,
a look can find a winner only once the finished study's betting has beaten all tools but one. Earlier looks are
skipped, except in the first `EVERY_LOOK` studies of each kind, which check that none of them would have.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.random import Generator

from benchmarks.harness import Targets
from evaluations.stats.betting import log_evidence
from evaluations.stats.clusters import Floats, Ints
from evaluations.stats.comparison import UNKNOWN, Cases, Judgments, Runs, Scoreboard
from evaluations.stats.table import Evidence
from evaluations.stats.winner import MARGIN, Outcome, decide_winner, evidence_to_win

STUDIES, EVERY_LOOK, FAMILIES = 4_000, 2, 200


def rated(scores: Floats, family: Ints) -> Scoreboard:
    """From scores by tool, case and run."""
    tool, case, _ = np.indices(scores.shape).reshape(3, -1)
    run = np.arange(len(tool))
    return _board(family, tool, case, run, run, scores.ravel(), votes=False)


def voted(ranks: Floats, family: Ints) -> Scoreboard:
    """From each tool's rank on each case, where the higher wins and equals tie."""
    tool, case = np.indices(ranks.shape).reshape(2, -1)
    first, second = np.array(list(combinations(np.arange(ranks.size).reshape(ranks.shape), 2))).transpose(1, 0, 2)
    run, other = first.ravel(), second.ravel()
    return _board(family, tool, case, run, other, (np.sign(ranks.flat[run] - ranks.flat[other]) + 1) / 2, votes=True)


def _board(family: Ints, tool: Ints, case: Ints, run: Ints, other: Ints, value: Floats, votes: bool) -> Scoreboard:
    runs = Runs(tool, case, np.zeros(len(tool), bool), np.arange(len(tool)), np.ones(len(tool), bool))
    none = np.zeros(len(run), bool)
    judgments = Judgments(run, other, np.tile(value, (3, 1)), none, np.zeros(len(run)), none)
    return Scoreboard(Cases(family, family, np.ones(len(family), bool)), runs, judgments, tool.max() + 1, votes)


def look(board: Scoreboard, reviewed: int) -> Outcome:
    """The verdict while only the first families have been reviewed."""
    waiting = board.cases.order[board.runs.case[board.judgments.run]] >= reviewed
    scores = np.where(waiting, UNKNOWN, board.judgments.scores)
    board = replace(board, judgments=replace(board.judgments, scores=scores, open=waiting))
    return decide_winner(
        {(str(a), str(b)): Evidence.of(board.of_pair(a, b)) for a, b in combinations(range(board.tools), 2)}
    )


def first_possible_look(board: Scoreboard) -> int:
    """The first at which betting can have beaten all tools but one, or else the final look."""
    beaten, bar = np.full(board.tools, FAMILIES), math.log(evidence_to_win(board.tools))
    for first, second in combinations(range(board.tools), 2):
        leads = board.of_pair(first, second).value
        for loser, side in ((second, 1), (first, -1)):
            beaten[loser] = min([beaten[loser], *np.flatnonzero(log_evidence(side * leads, MARGIN) >= bar)[:1] + 1])
    return int(np.sort(beaten)[-2])


def ever_wins(board: Scoreboard, start: int) -> bool:
    return any(look(board, reviewed).winner for reviewed in range(start, FAMILIES + 1))


FAMILY = np.arange(FAMILIES)
KINDS: dict[str, Callable[[Generator, int], Scoreboard]] = {
    "pass or fail": lambda rng, tools: rated((rng.random((tools, FAMILIES, 1)) < 0.7) * 1.0, FAMILY),
    "rating": lambda rng, tools: rated((rng.normal(3.3, 0.9, (tools, FAMILIES, 1)).round().clip(1, 5) - 1) / 4, FAMILY),
    "error tags, two reviewers": lambda rng, tools: rated(rng.binomial(2, 0.8, (tools, FAMILIES, 1)) / 2, FAMILY),
    "ranking, a sixth tied": lambda rng, tools: voted(rng.integers(6, size=(tools, FAMILIES)) * 1.0, FAMILY),
    "best pick, no ties": lambda rng, tools: voted(np.eye(tools)[rng.integers(tools, size=FAMILIES)].T, FAMILY),
    "one steady, the others rarely disastrous": lambda rng, tools: rated(
        np.r_[np.full((1, FAMILIES, 1), 0.9), rng.random((tools - 1, FAMILIES, 1)) < 0.9], FAMILY
    ),
}


def main() -> None:
    targets = Targets()
    for number, (kind, draw) in enumerate(KINDS.items()):
        for tools in (2, 4):
            rng, winners = np.random.default_rng([number, tools]), 0
            for study in range(STUDIES):
                board = draw(rng, tools)
                winners += (won := ever_wins(board, first_possible_look(board)))
                assert study >= EVERY_LOOK or won == ever_wins(board, 1)
            targets.at_most(f"{tools} equal tools, {kind}: ever a winner", 100 * winners / STUDIES, 6, "%")
    targets.finish()


if __name__ == "__main__":
    main()
