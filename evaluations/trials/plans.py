"""From a plan to its families, items and queues. Nothing here writes, so a forecast and a start draw alike."""

import secrets
from collections import defaultdict
from dataclasses import dataclass
from random import Random
from typing import Annotated, Literal

from django.db.models import Count, Q, QuerySet
from pydantic import Field

from evaluations.corpus.example_cases import example_families
from evaluations.corpus.predictions import suggesting_run
from evaluations.corpus.splits import sealed_splits
from evaluations.errors import Invalid, Problem
from evaluations.models import FrozenItem, ModelRun, Prediction, ReferenceSet, Reviewer, Study
from evaluations.models.bulk import among
from evaluations.schemes.status import Status
from evaluations.schemes.validation import Strict, Text
from evaluations.stats.trial_plan import Seat, assign
from evaluations.studies.questions import current_questions
from evaluations.trials.eligibility import barred_reviewers
from evaluations.trials.options import members, model_runs

MOST_FAMILIES = 1_000
MOST_ITEMS = 50_000


class Plan(Strict):
    reviewers: Annotated[tuple[Text, ...], Field(max_length=500, description="Members' names; two or more.")]
    reference: Text | None = Field(None, description='A frozen set, such as "v2". By default the newest.')
    model: int | None = Field(None, description="A model's number in the options. By default the suggesting one.")
    primary: Literal["missed_evidence", "false_evidence"] = "missed_evidence"
    timing: Literal["start", "after"] = Field("start", description="Suggestions from the start, or after an answer.")
    families: int = Field(MOST_FAMILIES, ge=1, le=MOST_FAMILIES, description="At most this many, drawn at random.")
    seed: int = Field(default_factory=lambda: secrets.randbits(31), ge=0, lt=2**31)
    simulated: bool = Field(False, description="The reviewers are scripts, and every result will say so.")


@dataclass(frozen=True)
class TrialDraw:
    """The families, cases and queues that a plan gives.

    A `Seat.family` is a place in `families`. `queues` is by reviewer id, and `cases` by family.
    """

    reference: ReferenceSet
    run: ModelRun
    reviewers: list[Reviewer]
    families: list[str]
    cases: dict[str, list[int]]
    queues: dict[int, tuple[Seat, ...]]
    barred: dict[str, set[int]]
    # Families with fewer than two eligible reviewers.
    left_out: int

    def items(self) -> QuerySet[FrozenItem]:
        cases = [case for family in self.families for case in self.cases[family]]
        return _usable(self.reference).filter(item__case__in=among(cases))

    def predictions(self, items: QuerySet[FrozenItem]) -> QuerySet[Prediction]:
        """The run's suggestions for these items."""
        return Prediction.objects.filter(model_run=self.run, item__in=items.values("item"), error="")


def draw_trial(study: Study, plan: Plan) -> TrialDraw:
    reference, run, reviewers = _reference(study, plan), _run(study, plan), _reviewers(study, plan)
    cases: dict[str, list[int]] = defaultdict(list)
    sizes: dict[str, int] = defaultdict(int)
    # An item outside a scorers' sample has no status.
    reviewed = Count("pk", filter=~Q(status__in=("", Status.OPEN)))
    by_case = _usable(reference).values_list("item__case", "item__case__family").annotate(Count("pk"), done=reviewed)
    for case, family, items, _ in by_case.filter(done__gt=0).order_by("item__case"):
        cases[family].append(case)
        sizes[family] += items

    bars = barred_reviewers(reviewers, cases)
    possible = [family for family in cases if len(reviewers) - len(bars[family]) >= 2]
    families = Random(plan.seed).sample(possible, min(plan.families, len(possible)))
    if (items := sum(sizes[family] for family in families)) > MOST_ITEMS:
        cause = f"these ask for {items:,} answers, and a trial takes at most {MOST_ITEMS:,}; choose fewer"
        raise Invalid(Problem(cause, field="families"))
    places = dict(enumerate(bars[family] for family in families))
    queues = assign(places, [each.pk for each in reviewers], places, plan.seed).queues
    return TrialDraw(reference, run, reviewers, families, cases, queues, bars, len(cases) - len(possible))


def _usable(reference: ReferenceSet) -> QuerySet[FrozenItem]:
    questions = [each.pk for each in current_questions(reference.study) if each.scheme.has_classes]
    frozen = FrozenItem.objects.filter(copy=reference.copy_id)
    live = frozen.filter(item__retired=False, item__carried="", item__case__exclusion="", item__case__exercise="")
    live = live.exclude(item__case__family__in=example_families(reference.study))
    return live.filter(item__question__in=questions).exclude(item__case__split__in=sealed_splits(reference.study))


def _reference(study: Study, plan: Plan) -> ReferenceSet:
    sets = {each.name: each for each in ReferenceSet.objects.filter(study=study).order_by("-number")}
    if not sets:
        raise Invalid(Problem("a trial needs a frozen reference set, and this study has none", field="reference"))
    if (name := (plan.reference or next(iter(sets))).strip().lower()) not in sets:
        raise Invalid(Problem(f'"{plan.reference}" is not one of {", ".join(sets)}', field="reference"))
    return sets[name]


def _run(study: Study, plan: Plan) -> ModelRun:
    runs = model_runs(study)
    if not runs:
        raise Invalid(Problem("a trial needs a model's predictions, and this study has none", field="model"))
    if plan.model is None:
        return suggesting_run(study) or runs[0]
    if not 1 <= plan.model <= len(runs):
        raise Invalid(Problem(f"give a number from 1 to {len(runs)}", field="model"))
    return runs[plan.model - 1]


def _reviewers(study: Study, plan: Plan) -> list[Reviewer]:
    chosen = named_reviewers(study, plan.reviewers, "reviewers")
    if len(chosen) < 2:
        raise Invalid(Problem("name at least two, since each case goes to one in each arm", field="reviewers"))
    return chosen


def named_reviewers(study: Study, names: tuple[str, ...], field: str) -> list[Reviewer]:
    """The members with these names, who must all be able to take part."""
    known = {each.name.casefold(): each for each in members(study)}
    wanted = {name.strip().casefold(): name for name in names}
    causes = [f'"{name}" is not an active member' for key, name in wanted.items() if key not in known]
    chosen = [member for key, member in known.items() if key in wanted]
    causes += [f"{each.name} has unblinded" for each in chosen if each.unblinded_through is not None]
    if causes:
        raise Invalid(Problem(cause, field=field) for cause in causes)
    return chosen
