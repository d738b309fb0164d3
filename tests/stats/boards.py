"""Scoreboards from plain arrays. The tools are called A, B and so on."""

from itertools import combinations

import numpy as np

from evaluations.stats.comparison import Cases, Judgments, Runs, Scoreboard
from evaluations.stats.table import Evidence
from evaluations.stats.winner import decide_winner


def _board(family, tools, tool, case, run, other, scores, **options):
    family, plain = np.asarray(family, int), np.zeros(len(run))
    runs = Runs(tool, case, np.zeros(len(tool), bool), np.arange(len(tool)), np.ones(len(tool), bool))
    judgments = Judgments(run, other, scores, plain > 0, plain, plain > 0)
    return Scoreboard(Cases(family, family, np.ones(len(family), bool)), runs, judgments, tools, **options)


def rated(scores, families=None, lowest=None, highest=None):
    """From scores by tool, case and, optionally, run. NaN is pending, and −1 is no output."""
    scores = np.atleast_3d(np.array(scores, dtype=float))
    made = scores.ravel() != -1
    tool, case, _ = np.indices(scores.shape).reshape(3, -1)[:, made]
    low = np.nan_to_num(scores, nan=0) if lowest is None else lowest
    high = np.nan_to_num(scores, nan=1) if highest is None else highest
    rows, run = np.array([np.ravel(each)[made] for each in (scores, low, high)]), np.arange(len(tool))
    return _board(np.arange(scores.shape[1]) if families is None else families, len(scores), tool, case, run, run, rows)


def voted(rows, tools=None):
    """From (tool, other, vote), each on a case of its own. A vote is 1, 0, −1, or NaN while it is not known."""
    one, other, vote = np.array(rows, dtype=float).reshape(-1, 3).T
    tool, case, value = np.r_[one, other].astype(int), np.arange(len(vote)), (vote + 1) / 2
    scores = np.array([value, np.nan_to_num(value, nan=0), np.nan_to_num(value, nan=1)])
    return _board(case, tools or tool.max() + 1, tool, np.r_[case, case], case, case + len(case), scores, votes=True)


def outcome_of(board):
    pairs = combinations(range(board.tools), 2)
    return decide_winner({("ABCD"[a], "ABCD"[b]): Evidence.of(board.of_pair(a, b)) for a, b in pairs})
