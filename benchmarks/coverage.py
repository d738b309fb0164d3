"""Seeded simulations of how often the statistics mislead. Run as `python -m benchmarks.coverage`.

Every figure comes from the product's own functions. The row-level column gives the same functions each row as a
family of its own, which is what an interval that ignores families assumes.
The command exits 1 if a target is missed.
"""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from rich.console import Console
from rich.table import Table
from scipy import special

from benchmarks.looks import look, rated
from evaluations.stats.agreement import agreement
from evaluations.stats.classification import score
from evaluations.stats.clusters import Floats, Ints
from evaluations.stats.codes import NONE
from evaluations.stats.estimate import Estimate
from evaluations.stats.trial import Arm, analyse
from evaluations.stats.trial_plan import ARMS, assign, power
from evaluations.stats.workflow import Answers, Visits

SEED = 1
STUDIES = 1000
FAMILY_COUNTS = (10, 30, 100)
LABEL_MIXES = {"even labels": (1 / 3, 1 / 3, 1 / 3), "skewed labels": (0.7, 0.2, 0.1)}
COMPARISONS = ("two tools", "four tools", "rare disasters")
TRIAL_REVIEWERS, TRIAL_DOCUMENTS, TRIAL_QUESTIONS = 8, 200, 4


@dataclass(frozen=True)
class Result:
    measure: str
    scenario: str
    rate: float
    at_least: float = 0
    at_most: float = 1
    row_level: float | None = None
    note: str = ""

    @property
    def met(self) -> bool:
        return self.at_least <= self.rate <= self.at_most


@dataclass(frozen=True)
class Study:
    """True labels, and three noisy readings of them with a fifth missing. The first also stands for a model."""

    family: Ints
    truth: Ints
    readings: Ints
    given: np.ndarray

    def estimates(self, families: Ints) -> dict[str, Estimate]:
        scores = score(self.truth, self.readings[0], families, 3)
        reviewers, units = np.nonzero(self.given)
        agreed = agreement(units, reviewers, self.readings[self.given], families[units], categories=3)
        return {"Accuracy": scores.accuracy, "Macro-F1": scores.macro_f1, "Alpha": agreed.alpha}


def uneven_families(rng: Generator, count: int) -> Ints:
    """Each row's family, for families of about six rows and now and then several times that."""
    return np.repeat(np.arange(count), np.ceil(rng.lognormal(1.5, 0.7, count)).astype(int))


def simulate_study(rng: Generator, families: int, mix: tuple[float, ...]) -> Study:
    """Families differ in their labels and in how hard they are, which is what makes their rows alike."""
    family = uneven_families(rng, families)
    thresholds = rng.dirichlet(5 * np.array(mix), families).cumsum(axis=1)[family, :-1]
    truth = (rng.random((len(family), 1)) > thresholds).sum(axis=1)
    shape = 3, len(family)
    careless = rng.random(shape) < rng.beta(0.6, 1.8, families)[family]
    readings = np.where(careless, rng.choice(3, shape, p=mix), truth)
    return Study(family, truth, readings, rng.random(shape) > 0.2)


def coverage(rng: Generator) -> Iterator[Result]:
    for name, mix in LABEL_MIXES.items():
        population = simulate_study(rng, 100_000, mix)
        truths = population.estimates(population.family)
        for families in FAMILY_COUNTS:
            studies = [simulate_study(rng, families, mix) for _ in range(STUDIES)]
            ours = [study.estimates(study.family) for study in studies]
            by_row = [study.estimates(np.arange(len(study.family))) for study in studies]
            for measure, truth in truths.items():
                covered, refused = covering([one[measure] for one in ours], truth)
                row_level, _ = covering([one[measure] for one in by_row], truth)
                scenario, note = f"{families} families, {name}", f"{refused:.0%} refused" if refused >= 0.005 else ""
                yield Result(f"{measure} covered", scenario, covered, at_least=0.93, row_level=row_level, note=note)


def covering(estimates: list[Estimate], truth: Estimate) -> tuple[float, float]:
    """The share of the intervals given that hold the truth, and the share refused."""
    assert truth.value is not None
    held = [not estimate.excludes(truth.value) for estimate in estimates if estimate.low is not None]
    return float(np.mean(held)), 1 - len(held) / len(estimates)


def equal_scores(rng: Generator, kind: str, family: Ints) -> Floats:
    """Scores by tool, case and run, for tools whose true means are the same."""
    families = family.max() + 1
    if kind == "rare disasters":
        by_family = np.array([np.full(families, 0.9), rng.random(families) < 0.9])
        return np.repeat(by_family[:, family, None], 3, axis=2)
    tools = 4 if kind == "four tools" else 2
    ease = 1 + rng.normal(size=families) + rng.normal(size=(tools, families))
    return (rng.random((tools, len(family), 3)) < special.expit(ease)[:, family, None]).astype(float)


def false_winners(rng: Generator) -> Iterator[Result]:
    for kind, families in itertools.product(COMPARISONS, FAMILY_COUNTS):
        named = []
        for _ in range(STUDIES):
            family = uneven_families(rng, families)
            scores = equal_scores(rng, kind, family)
            named.append(any(pair.winner for pair in look(rated(scores, family), len(family)).pairs))
        yield Result("An equal tool wins a pair", f"{families} families, {kind}", float(np.mean(named)), at_most=0.05)


def simulate_trial(rng: Generator, miss_rates: tuple[float, float]) -> tuple[Arm, Arm]:
    """Simulated reviewers and documents differ both in how much is missed and in how far suggestions change that."""
    plan = assign(range(TRIAL_DOCUMENTS), range(TRIAL_REVIEWERS), {}, seed=int(rng.integers(2**32)))
    reference = (rng.random((TRIAL_DOCUMENTS, TRIAL_QUESTIONS)) > rng.beta(2, 2, (TRIAL_DOCUMENTS, 1))).astype(int)
    document_sd, reviewer_sd, response_sd, visit_sd = 0.6, 0.35, 0.125, 0.3
    documents = rng.normal(0, [document_sd, response_sd], (TRIAL_DOCUMENTS, 2))
    reviewers = rng.normal(0, [reviewer_sd, response_sd], (TRIAL_REVIEWERS, 2))
    total_sd = np.linalg.norm([1, document_sd, reviewer_sd, response_sd, response_sd, visit_sd])

    arms = []
    for arm, rate, sign in zip(ARMS, miss_rates, (-1, 1), strict=True):
        seats = [(seat.family, one) for one, queue in plan.queues.items() for seat in queue if seat.arm == arm]
        family, reviewer = np.array(seats).T
        lean = (documents[family] + reviewers[reviewer]) @ [1, sign] + rng.normal(0, visit_sd, len(seats))
        misses = lean[:, None] + rng.normal(size=(len(seats), TRIAL_QUESTIONS)) < special.ndtri(rate) * total_sd
        truth, absent = reference[family].ravel(), np.full(misses.size, NONE)
        final = np.where(misses.ravel(), 1, truth)
        item_family, item_reviewer = np.repeat([family, reviewer], TRIAL_QUESTIONS, axis=1)
        answers = Answers(item_family, item_reviewer, truth, absent, absent, final, documented=0)
        arms.append(Arm(answers, Visits(family, reviewer, np.zeros(len(seats), bool), np.full(len(seats), np.nan))))
    return arms[0], arms[1]


def trials(rng: Generator) -> Iterator[Result]:
    def verdicts(miss_rates: tuple[float, float]) -> np.ndarray:
        return np.array([analyse(*simulate_trial(rng, miss_rates)).verdict for _ in range(STUDIES)])

    size = f"{TRIAL_REVIEWERS} simulated reviewers, {TRIAL_DOCUMENTS} documents"
    claimed = float(np.mean(verdicts((0.3, 0.3)) != "not_enough_evidence"))
    yield Result("Trial claims an effect that is absent", size, claimed, at_most=0.05)
    found = float(np.mean(verdicts((0.3, 0.15)) == "helps"))
    # Half the items are documented, and six documents in seven hold at least one of them.
    forecast = power(TRIAL_REVIEWERS, TRIAL_DOCUMENTS * 6 // 7, TRIAL_DOCUMENTS * TRIAL_QUESTIONS // 2)
    yield Result("Trial finds a fall from 30% to 15%", size, found, at_least=0.75, note=f"forecast {forecast:.0%}")


def main() -> int:
    table = Table("Measure", "Scenario", "Blindreview", "Target", "Row-level", "Note", box=None)
    results = [
        result
        for stream, simulation in enumerate((coverage, false_winners, trials))
        for result in simulation(np.random.default_rng([SEED, stream]))
    ]
    for result in sorted(results, key=lambda result: result.measure):
        target = f">= {result.at_least:.0%}" if result.at_least else f"<= {result.at_most:.0%}"
        row_level = "" if result.row_level is None else f"{result.row_level:.1%}"
        note = result.note if result.met else f"MISSED {result.note}"
        table.add_row(result.measure, result.scenario, f"{result.rate:.1%}", target, row_level, note)
    Console(width=140).print(table)
    return 0 if all(result.met for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
