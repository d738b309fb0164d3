import numpy as np
import pytest

from tests.stats.boards import outcome_of, rated


@pytest.mark.parametrize("tools", [2, 4])
def test_equal_tools_name_a_winner_at_most_one_time_in_twenty(tools):
    """Cases differ, and each suits some tools more than others, which three runs of it share."""
    random, cases, winners = np.random.default_rng(tools), 60, 0
    tool, case, run = np.indices((tools, cases, 3)).reshape(3, -1)
    for _ in range(200):
        level = random.normal(3, 0.8, cases)[case] + random.normal(0, 1, (tools, cases))[tool, case]
        ratings = np.clip(np.round(level + random.normal(0, 0.5, len(run))), 1, 5)
        winners += bool(outcome_of(rated((ratings.reshape(tools, cases, 3) - 1) / 4)).winner)
    assert winners <= 10
