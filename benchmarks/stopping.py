"""The judgments that `stop = "when_decided"` and `overlap = 0.2` spare, and how often they name a wrong winner.

python -m benchmarks.stopping [STUDIES [REAL_STUDIES]]

Simulated reviewers rate four tools from 1 to 5. The studies go through the product's tables, verdicts, stopping rule
and pace of looks. Those that stop soonest are also dealt and locked on a real site, and must end in the same way.
"""

import json
import logging
import sys
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
from django.test.utils import setup_test_environment

from benchmarks.harness import Targets, scratch_site
from evaluations.stats.clusters import MIN_FAMILIES, Floats, Ints
from evaluations.stats.comparison import UNKNOWN, Cases, Judgments, Runs, Scoreboard
from evaluations.stats.stopping import judge_stop
from evaluations.stats.table import Evidence
from evaluations.stats.winner import Outcome, decide_winner, more_for_final_look

STUDIES, REAL_STUDIES = 150, 2
# Each tool's true score above the worst, as a share of the scale.
TOOLS = {"first": 0, "second": 1 / 15, "third": 2 / 15, "best": 1 / 5}
GAP, OVERLAP = 0.1, 0.2
# In points: the worst tool's mean, and the spreads of an output's quality and of a reviewer's error, 0.9 together.
LOWEST_MEAN, OF_OUTPUTS, OF_REVIEWERS = 2.6, 0.7, 0.55


@dataclass(frozen=True)
class Ending:
    judgments: int
    state: str
    winner: str | None


def draw_ratings(seed: int, families: int) -> Floats:
    """Ratings by reviewer, tool and place in the stored order."""
    random, means = np.random.default_rng(seed), LOWEST_MEAN + 4 * np.array([*TOOLS.values()])
    quality = random.normal(means[:, None], OF_OUTPUTS, (len(TOOLS), families))
    return random.normal(quality, OF_REVIEWERS, (2, *quality.shape)).round().clip(1, 5)


def grade(ratings: Floats, wanted: Ints) -> Floats:
    """Each item's score from 0 to 1: the mean of its ratings, since the question tolerates any difference."""
    return (np.where(wanted > 1, ratings.mean(axis=0), ratings[0]) - 1) / 4


def read_verdict(scores: Floats, done: np.ndarray) -> Outcome:
    """The verdict while only the items that are `done`, by tool and place, have all their answers."""
    tool, case = np.indices(done.shape).reshape(2, -1)
    run, family, every = np.arange(done.size), np.arange(done.shape[1]), np.ones(done.size, bool)
    known = np.where(done.ravel(), scores.ravel(), UNKNOWN)
    judgments = Judgments(run, run, known, ~done.ravel(), np.zeros(done.size), ~every)
    board = Scoreboard(
        Cases(family, family, every[family]), Runs(tool, case, ~every, run, every), judgments, len(TOOLS)
    )
    pairs = combinations(enumerate(TOOLS), 2)
    return decide_winner({(one, other): Evidence.of(board.of_pair(a, b)) for (a, one), (b, other) in pairs}, GAP)


def plan_families() -> int:
    """The families at which one final look shows a gap of a tenth four times in five, with two reviewers on each."""
    pilot = 20_000
    outcome = read_verdict(grade(draw_ratings(0, pilot), np.full(pilot, 2)), np.ones((len(TOOLS), pilot), bool))
    variance = np.mean([pair.variance for pair in outcome.pairs]) * pilot
    few = replace(
        outcome.pairs[0], difference=replace(outcome.pairs[0].difference, families=10), variance=variance / 10
    )
    return 10 + (more_for_final_look(outcome, few, GAP) or 0)


def list_looks(locks: int) -> list[int]:
    """The numbers of locks after which the product asks for a look."""
    from evaluations.studies.stopping import changes_until_next_look

    looks = [1]
    while looks[-1] < locks:
        looks.append(looks[-1] + changes_until_next_look(looks[-1]))
    return looks


def simulate(ratings: Floats, wanted: Ints, looks: Collection[int]) -> Ending:
    """Deal the families in order until the rule stops the review. A look also follows the last lock."""
    scores, done = grade(ratings, wanted), np.zeros(ratings.shape[1:], bool)
    judgments, locks, beaten = 0, 0, frozenset[str]()
    for place, seats in enumerate(wanted):
        shown = np.array([tool not in beaten for tool in TOOLS])
        for seat in range(1, seats + 1):
            judgments, locks, done[:, place] = judgments + int(shown.sum()), locks + 1, shown & (seat == seats)
            if place >= MIN_FAMILIES - 1 and (locks in looks or locks == wanted.sum()):
                outcome = read_verdict(scores, done)
                if (stop := judge_stop(outcome, TOOLS, {})).decided:
                    return Ending(judgments, outcome.state, outcome.winner)
                beaten = stop.beaten
    return Ending(judgments, outcome.state, outcome.winner)


def review_for_real(folder: Path, seed: int, ratings: Floats) -> tuple[Ending, list[int]]:
    """Import, deal and lock one study, running its jobs after each lock. Gives the locks that a look followed too."""
    from evaluations.jobs.queue import due
    from evaluations.models import Answer
    from evaluations.reports.snapshots import take_snapshot
    from tests.cast import QUALITY, Team, import_study
    from tests.jobs.running import run_due

    places = range(ratings.shape[2])
    cases = [{"case": place, "prompt": f"Question {place}", "deal_order": place} for place in places]
    outputs = [
        {"case": place, "tool": tool, "text": json.dumps(ratings[:, code, place].tolist()) + f" {code}"}
        for place in places
        for code, tool in enumerate(TOOLS)
    ]
    settings = {"slug": f"real-{seed}", "stop": "when_decided", "overlap": OVERLAP, "overlap_seed": overlap_seed(seed)}
    study = import_study(folder, questions=[QUALITY | {"tolerance": 4}], cases=cases, outputs=outputs, **settings)
    team, looks, locks = Team(study), [], 0
    run_due()
    for seats in draw_overlap(seed, len(places)):
        for seat, person in enumerate((team.ann, team.bo)[:seats]):
            if sheet := person.next():
                said = {each["slot"]: json.loads(each["text"][:-2])[seat] for each in sheet["outputs"]}
                person.answer(*({"question": "quality", "slot": slot, "label": said[slot]} for slot in said))
                locks += 1
                looks += [locks] * due().exists()
                run_due()
    verdict = take_snapshot(team.study).report["comparison"]
    return Ending(Answer.objects.filter(study=team.study).count(), verdict["state"], verdict["winner"]), looks


def overlap_seed(seed: int) -> int:
    return int(np.random.default_rng([seed, 1]).integers(2**31))


def draw_overlap(seed: int, families: int) -> Ints:
    from evaluations.studies.overlap import Overlap

    return Overlap(2, OVERLAP, overlap_seed(seed)).answers_wanted(np.arange(families))


def main(studies: int = STUDIES, real_studies: int = REAL_STUDIES) -> None:
    targets, families = Targets(), plan_families()
    planned, seeds = 2 * len(TOOLS) * families, range(1, studies + 1)
    print(f"The fixed plan: {families} families, {planned:,} judgments. {studies} studies.")
    with scratch_site() as folder:
        setup_test_environment()
        logging.disable(logging.INFO)
        looks, overlaps = set(list_looks(2 * families)), [draw_overlap(seed, families) for seed in seeds]
        endings = [simulate(draw_ratings(seed, families), overlaps[seed - 1], looks) for seed in seeds]
        used = np.array([each.judgments for each in endings]) / planned
        left = len(TOOLS) * np.mean([wanted.sum() for wanted in overlaps]) / planned
        print(f"Spared by the overlap: {1 - left:.1%} of the plan. Then by stopping: {left - used.mean():.1%}.")
        for state in ("winner", "too_close", "undecided"):
            print(f"Studies that end as {state}: {np.mean([each.state == state for each in endings]):.1%}")
        everything = np.ones((len(TOOLS), families), bool)
        fixed = [read_verdict(grade(draw_ratings(seed, families), np.full(families, 2)), everything) for seed in seeds]
        print(f"Studies that the fixed plan decides: {np.mean([each.state != 'undecided' for each in fixed]):.1%}")
        print(f"Simulation error of the judgments used: {100 * used.std() / studies**0.5:.1f} points")
        targets.at_most("Judgments used, of the fixed plan's", 100 * used.mean(), 50, "%")
        wrong = np.mean([each.winner not in (None, "best") for each in endings])
        targets.at_most("Studies with a wrong winner", 100 * wrong, 5, "%")
        # Those that stop soonest cost least, and go through every step.
        chosen, unlike = [seeds[place] for place in np.argsort(used, kind="stable")[:real_studies]], 0
        for seed in chosen:
            ratings = draw_ratings(seed, families)
            real, looked = review_for_real(folder, seed, ratings)
            quick = simulate(ratings, overlaps[seed - 1], looked)
            print(f"Dealt and locked, with {len(looked)} looks: {real}. Simulated with those looks: {quick}.")
            unlike += real != quick
        targets.at_most("Real studies that end otherwise than their simulation", unlike, 0)
    targets.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
