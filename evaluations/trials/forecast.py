"""What a trial of a given plan could detect, and what would weaken it. It scores no model."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from evaluations.blinding import exposures
from evaluations.models import Answer, FrozenItem, Passage, Reviewer, Study
from evaluations.schemes.questions import DOCUMENTED, UNREADABLE
from evaluations.stats.clusters import MIN_FAMILIES
from evaluations.stats.trial import MIN_REVIEWERS
from evaluations.stats.trial_plan import detectable_fall, power
from evaluations.stats.winner import POWER
from evaluations.studies.questions import current_questions
from evaluations.trials.plans import Plan, TrialDraw, draw_trial

BASELINE = 0.3
FALLS_TO = (0.25, 0.2, 0.15, 0.1)
LACKING = {
    DOCUMENTED: "documented evidence, so missed evidence cannot be measured",
    "ambiguous": "ambiguous item, so the trial will not show how suggestions sway a close call",
    "explicitly_missing": "explicitly missing item, so the trial will not show whether a denial is taken for evidence",
    "not_located": "item that was not located, so the trial will not show whether suggestions invent evidence",
}


@dataclass(frozen=True)
class Caution:
    code: str
    text: str


@dataclass(frozen=True)
class Chance:
    """The chance of a verdict if suggestions truly take the primary rate from `baseline` to `rate`."""

    rate: float
    chance: float


@dataclass(frozen=True)
class Share:
    """A reviewer's families in each arm, and those of the reference that they may not meet."""

    name: str
    search: int
    assisted: int
    barred: int


@dataclass(frozen=True)
class Forecast:
    families: int
    cases: int
    items: int
    # Those that count towards the primary rate.
    counted_items: int
    left_out: int
    shares: list[Share]
    baseline: float
    chances: list[Chance]
    # The smallest fall from the baseline that is found four times in five; None if none would be.
    detectable_fall: float | None
    # Halving the rate would be found less often than that.
    pilot: bool
    warnings: list[Caution]


def forecast(lead: Reviewer, plan: Plan) -> Forecast:
    """Work out what a plan could detect. It tells the reference's support, so it counts as seeing results."""
    study = lead.study
    drawn = draw_trial(study, plan)
    exposures.log_results_seen(lead)
    items, counted = drawn.items(), counted_items(study, drawn, plan)
    working = sum(map(bool, drawn.queues.values()))
    size = working, counted.values("item__case__family").distinct().count(), counted.count()
    arms = Counter((reviewer, seat.arm) for reviewer, queue in drawn.queues.items() for seat in queue)
    bars = Counter(reviewer for those in drawn.barred.values() for reviewer in those)
    return Forecast(
        families=len(drawn.families),
        cases=sum(len(drawn.cases[family]) for family in drawn.families),
        items=items.count(),
        counted_items=size[2],
        left_out=drawn.left_out,
        shares=[
            Share(each.name, arms[each.pk, "search"], arms[each.pk, "assisted"], bars[each.pk])
            for each in drawn.reviewers
        ],
        baseline=BASELINE,
        chances=[Chance(rate, power(*size, BASELINE, rate)) for rate in FALLS_TO],
        detectable_fall=detectable_fall(*size, BASELINE),
        pilot=power(*size, BASELINE, BASELINE / 2) < POWER,
        warnings=[*_about_size(drawn, *size[:2]), *_about_reference(study, items), *_about_aids(study, drawn, items)]
        if drawn.families
        else [Caution("no_families", why_empty(drawn))],
    )


def counted_items(study: Study, drawn: TrialDraw, plan: Plan) -> QuerySet[FrozenItem]:
    labelled = _evidence(study, drawn.items()).exclude(label="")
    return (labelled.filter if plan.primary == "missed_evidence" else labelled.exclude)(label=DOCUMENTED)


def why_empty(drawn: TrialDraw) -> str:
    if not drawn.left_out:
        return "This reference set has no reviewed item of an evidence or choice question, outside sealed splits."
    return "No family has two of these reviewers who have not met it. Name people who took no part in the reference."


def _evidence(study: Study, items: QuerySet[FrozenItem]) -> QuerySet[FrozenItem]:
    return items.filter(item__question__in=[each for each in current_questions(study) if each.scheme.cites_evidence])


def _about_size(drawn: TrialDraw, reviewers: int, families: int) -> Iterator[Caution]:
    if reviewers < MIN_REVIEWERS:
        yield Caution("few_reviewers", f"With fewer than {MIN_REVIEWERS} reviewers there can be no verdict.")
    if families < MIN_FAMILIES:
        yield Caution(
            "few_families", f"With the outcome in fewer than {MIN_FAMILIES} families there can be no verdict."
        )
    if drawn.left_out:
        text = f"Families left out because fewer than two of these reviewers may meet them: {drawn.left_out:,}."
        yield Caution("families_left_out", text)


def _about_reference(study: Study, items: QuerySet[FrozenItem]) -> Iterator[Caution]:
    origins = dict(items.exclude(label="").values_list("origin").annotate(Count("pk")))
    if made := sum(origins.values()) - origins.get("human", 0):
        yield Caution(
            "model_made_reference",
            f"A model or a rule had a hand in {made:,} of {sum(origins.values()):,} reference labels. "
            "A reviewer who rightly disagrees with one will be counted as wrong.",
        )
    present = set(_evidence(study, items).values_list("label", flat=True).distinct())
    for state, consequence in LACKING.items():
        if state not in present:
            yield Caution(f"no_{state}", f"The reference has no {consequence}.")
    flagged = Answer.objects.filter(item__in=items.values("item"), label=UNREADABLE)
    if not (flagged.exists() or items.filter(Q(item__case__document__failure__gt="")).exists()):
        text = "No case is known to be unreadable, so the trial will not show whether a failed extraction is noticed."
        yield Caution("no_unreadable", text)


def _about_aids(study: Study, drawn: TrialDraw, items: QuerySet[FrozenItem]) -> Iterator[Caution]:
    total = items.count()
    predicted = drawn.predictions(items).count()
    if predicted < total:
        yield Caution(
            "few_suggestions", f"This model has a prediction for only {predicted:,} of the {total:,} questions asked."
        )
    facts = study.protocol.models.get(drawn.run.model)
    if facts and facts.trained_on and items.filter(split__in=facts.trained_on).exists():
        text = "This model was trained on some of these cases, so it will seem more helpful than on new ones."
        yield Caution("seen_in_training", text)
    if not Passage.objects.filter(case__in=items.values("item__case")).exists():
        yield Caution("no_passages", "No retriever's passages are imported, so both arms will have search alone.")
