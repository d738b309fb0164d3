"""Signs that something other than quality moved the judgments. A flag prompts a look; its absence proves nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evaluations.stats.clusters import Floats, Ints, pairs_within
from evaluations.stats.estimate import Estimate
from evaluations.stats.proportions import proportion


@dataclass(frozen=True)
class Bias:
    share: Estimate
    flagged: bool


@dataclass(frozen=True)
class Blinding:
    """How well reviewers could tell the tools.

    `index` is 0 for guessing at random or not at all, and 1 for always naming the tool.

    `right` is the share of right guesses among those made.
    """

    index: float | None
    right: Estimate
    dont_know: int
    flagged: bool


def position_bias(votes: ArrayLike, families: ArrayLike) -> Bias:
    """How often the output shown first wins. A vote is positive if it won, negative if it lost and 0 for a tie."""
    return _lean(np.asarray(votes), families, "Not tested: no vote preferred one output.")


def length_bias(votes: ArrayLike, first_length: ArrayLike, second_length: ArrayLike, families: ArrayLike) -> Bias:
    """How often the longer output wins, with votes as for `position_bias`. Longer outputs may really be better."""
    for_longer = np.asarray(votes) * np.sign(np.subtract(first_length, second_length, dtype=float))
    return _lean(for_longer, families, "Not tested: no vote preferred one of two outputs of different lengths.")


def implied_votes(screens: ArrayLike, ratings: ArrayLike) -> tuple[Ints, Ints, Floats]:
    """Turn ratings into votes between the outputs that shared a screen, given in the order shown.

    Returns the rows of each pair's first and second output, and the vote.
    """
    order = np.argsort(screens, kind="stable")
    batches = [np.empty((2, 0), np.int64), *map(np.array, pairs_within(np.asarray(screens)[order]))]
    first, second = order[np.concatenate(batches, axis=1)]
    values = np.asarray(ratings, dtype=float)
    return first, second, np.sign(values[first] - values[second])


def blinding(guessed: ArrayLike, actual: ArrayLike, families: ArrayLike, tools: int) -> Blinding:
    """Whether reviewers can tell which of `tools` equally frequent tools made an output. NONE is "don't know"."""
    guesses = np.asarray(guessed)
    made = guesses >= 0
    hits = (guesses == actual)[made]
    right = proportion(hits, np.asarray(families)[made], if_empty="Not tested: nobody guessed a tool.")
    dont_know = len(guesses) - right.n
    if tools < 2 or not guesses.size:
        return Blinding(None, right, dont_know, flagged=False)
    index = (hits.sum() - (~hits).sum() / (tools - 1)) / len(guesses)
    return Blinding(float(index), right, dont_know, right.excludes(1 / tools))


def _lean(votes: Floats, families: ArrayLike, if_empty: str) -> Bias:
    decisive = np.abs(votes) > 0
    share = proportion(votes[decisive] > 0, np.asarray(families)[decisive], if_empty=if_empty)
    return Bias(share, share.excludes(0.5))
