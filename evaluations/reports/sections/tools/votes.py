"""What the votes on a preference say beyond their own pairs."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evaluations.models import Answer, Assignment, Output, Task
from evaluations.reports.reading.columns import Codes, integers, last_of_each, places_in, positions, read_columns
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.rows import STAGES, Answers, Rows
from evaluations.reports.scopes import Scope
from evaluations.stats.clusters import Floats, Ints, Mask, cross, divide, group, pairs_within

NO_SCREEN = -1


@dataclass(frozen=True)
class Votes:
    """A preference's votes.

    `items` are the pairs that count. `ties` has a pair once for each tie that follows without a vote on it. `rejected`
    is, for every item of the study, the share of its voters who picked none of the outputs.
    """

    items: Ints
    ties: Ints
    rejected: Floats


@dataclass(frozen=True)
class Ballots:
    """How one preference was put to reviewers.

    `screens` has a row of task and item id for each item that a review task holds. `picks` has the code in PICKS, or
    a higher one for an output, of the latest answer with each of `keys`. `asked` has the key of each item on a locked
    screen, for the cases that gained outputs later.
    """

    screens: Ints
    keys: Ints
    picks: Ints
    asked: Ints


PICKS = NOT_PICKED, PICKED_NONE = "", "none"


def read_ballots(rows: Rows, scopes: Iterable[Scope]) -> dict[str, Ballots]:
    """Read the screens and the picks of each of these questions that is a preference."""
    if not (voted := [scope.scheme.key for scope in scopes if scope.scheme.paired]):
        return {}
    tasks = Task.objects.filter(study=rows.study, purpose=Task.Purpose.REVIEW).values_list("pk", "item_ids")
    screens = np.array([(task, pk) for task, ids in tasks.iterator() for pk in ids], np.int64).reshape(-1, 2)
    ballots, asked = {}, _read_asked(rows)
    for key in voted:
        answers = (
            Answer.objects.as_if(rows.were_discarded).filter(study=rows.study, item__question__key=key).order_by("pk")
        )
        item, reviewer, stage, pick = read_columns(
            answers, item=integers, reviewer=places_in(rows.reviewers), stage=Codes(STAGES), picked=Codes(PICKS)
        )
        keys = _answer_keys(rows, item, reviewer, stage)
        latest = last_of_each(keys)
        ballots[key] = Ballots(screens, keys[latest], pick[latest], asked)
    return ballots


def _read_asked(rows: Rows) -> Ints:
    """Such a screen asks only about its new pairs, so a pick's own votes do not tell all that it passed over."""
    grown = Output.with_exercises.filter(study=rows.study, added_later=True).values("case")
    locks = Assignment.objects.filter(task__case__in=grown, state=Assignment.State.LOCKED)
    places, width = places_in(rows.reviewers), len(rows.reviewers)
    shown = locks.values_list("reviewer", "item_ids").iterator()
    return integers([pk * width + places[reviewer] for reviewer, item_ids in shown for pk in item_ids])


def _answer_keys(rows: Rows, item_ids: Ints, reviewer: Ints, stage: Ints) -> Ints:
    return (item_ids * len(rows.reviewers) + reviewer) * len(STAGES) + stage


def count_votes(rows: Rows, outputs: Outputs, scope: Scope, ballots: Ballots, given: Answers, wanted: Ints) -> Votes:
    """Find the pairs that count, and the ties that follow from the votes.

    A pair that nobody voted on counts as open, unless no screen will show it or its review was done elsewhere.
    Then it is left out, except that identical outputs tie: without them, the other cases' lead would look larger.
    A pair that is carried over counts as its source does.
    """
    size, width = len(rows.items), max(len(rows.reviewers), 1)
    one, other = outputs.of_item, outputs.other_of_item
    at = scope.at[rows.items.source[scope.at] == scope.at]
    at = at[outputs.tool[one[at]] != outputs.tool[other[at]]]
    screen, (picked, none) = _screens(rows, at, ballots.screens), _picks(rows, ballots, given)
    together = _on_same_screens(rows, outputs, screen, given.where(picked), ballots.asked)
    passed_over = np.r_[together, _both_lost(rows, outputs, at, given)]
    passed_over = np.setdiff1d(passed_over, given.item * width + given.reviewer) // width
    voters = np.bincount(np.r_[given.item, passed_over], minlength=size)

    imported = given.item[~picked]
    voted_on = np.bincount(np.r_[one[imported], other[imported]], minlength=len(outputs)) > 0
    filled = np.isin(screen[at], screen[np.bincount(imported, minlength=size) >= wanted])
    unplanned = (screen[at] == NO_SCREEN) | filled | rows.items.carried[at] | (voted_on[one[at]] & voted_on[other[at]])
    rejected = np.nan_to_num(divide(np.bincount(given.item[none], minlength=size), voters))
    unasked, identical = (voters[at] == 0) & unplanned, outputs.text[one[at]] == outputs.text[other[at]]
    ties = np.r_[passed_over, np.repeat(at[unasked & identical], wanted[at[unasked & identical]])]
    counted, ties = (rows.items.spread(each)[1] for each in (at[~unasked | identical], ties))
    return Votes(counted, ties, rejected[rows.items.source])


def _screens(rows: Rows, at: Ints, held: Ints) -> Ints:
    """For each of these items, the review task that holds it."""
    screen, found = np.full(len(rows.items), NO_SCREEN), positions(rows.items.id[at], held[:, 1])
    screen[at[found[found >= 0]]] = held[found >= 0, 0]
    return screen


def _picks(rows: Rows, ballots: Ballots, given: Answers) -> tuple[Mask, Mask]:
    """The votes that came from a pick among a screen's outputs, and those whose pick was "none"."""
    own = _answer_keys(rows, rows.items.id[given.item], given.reviewer, given.stage)
    pick = ballots.picks[positions(ballots.keys, own)]
    return pick != PICKS.index(NOT_PICKED), pick == PICKS.index(PICKED_NONE)


def _on_same_screens(rows: Rows, outputs: Outputs, screen: Ints, picks: Answers, asked: Ints) -> Ints:
    """Every pair of each screen on which a reviewer picked, as item × width + reviewer."""
    items, width = np.flatnonzero(screen != NO_SCREEN), max(len(rows.reviewers), 1)
    items = items[np.argsort(screen[items], kind="stable")]
    seats = np.unique((screen[picks.item] * width + picks.reviewer)[screen[picks.item] != NO_SCREEN])
    start, end = (np.searchsorted(screen[items], seats // width, side) for side in ("left", "right"))
    within = np.arange((end - start).sum()) - np.repeat(np.cumsum(end - start) - (end - start), end - start)
    pair, seat = items[np.repeat(start, end - start) + within], np.repeat(seats, end - start)
    # An imported copy can have other screens, so a tool counts as shown only if this pick has a vote on it.
    sides, tools = (outputs.of_item, outputs.other_of_item), len(outputs.tools)
    shown = [(screen[picks.item] * width + picks.reviewer) * tools + outputs.tool[side[picks.item]] for side in sides]
    both = np.all([np.isin(seat * tools + outputs.tool[side[pair]], shown) for side in sides], axis=0)
    both |= np.isin(rows.items.id[pair] * width + seat % width, asked)
    return (pair * width + seat % width)[both]


def _both_lost(rows: Rows, outputs: Outputs, at: Ints, given: Answers) -> Ints:
    """The same for an imported review, where only the votes say so: both outputs lost to a third, on one screen.

    Nothing follows from a review that judged pairs one at a time, which shows in a screen with two winners.
    """
    won = given.label == rows.labels["win"]
    keep = (won | (given.label == rows.labels["loss"])) & (given.assignment <= 0)
    lost, won = given.where(keep), won[keep]
    sides = outputs.of_item[lost.item], outputs.other_of_item[lost.item]
    winner, loser = np.where(won, *sides), np.where(won, *sides[::-1])
    screens = cross(cross(group(lost.reviewer), group(lost.assignment)).groups, group(outputs.case[winner])).groups
    if len(cross(screens, group(outputs.text[winner])).groups) > len(screens):
        return integers([])
    picks = cross(screens, group(winner)).groups.index
    pairs = outputs.of_item[at] * len(outputs) + outputs.other_of_item[at]
    by_pair, order, found = np.argsort(pairs), np.lexsort((loser, picks)), [integers([])]
    for first, second in pairs_within(picks[order]):
        place = positions(pairs[by_pair], loser[order[first]] * len(outputs) + loser[order[second]])
        found.append((at[by_pair[place]] * max(len(rows.reviewers), 1) + lost.reviewer[order[first]])[place >= 0])
    return np.concatenate(found)
