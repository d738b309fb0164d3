"""Drawing the sample, topping it up, and adding outputs to the review outside it."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from django.db.models import Exists, Max, OuterRef
from pydantic import Field

from evaluations.corpus.batches import require_no_import
from evaluations.corpus.items import count_items
from evaluations.corpus.scorers import pass_fail_question, pass_fail_questions
from evaluations.errors import Conflict, Invalid
from evaluations.models import (
    Case,
    Item,
    ModelRun,
    Output,
    Placement,
    Prediction,
    Question,
    Reviewer,
    Sample,
    Study,
    Trial,
)
from evaluations.review.transactions import require_not_closed
from evaluations.schemes.validation import Strict, Text
from evaluations.scoring import placements
from evaluations.stats import scorer_sample
from evaluations.stats.clusters import Ints, Mask
from evaluations.stats.codes import NONE
from evaluations.studies.backlog import apply_later, caught_up
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import consistent_view, study_transaction


class Draw(Strict):
    """`budget` is the number of outputs to add. The first draw fixes `question` and `scorer`."""

    budget: Annotated[int, Field(ge=1, le=1_000_000)]
    question: Text | None = None
    scorer: Text | None = None
    seed: Annotated[int, Field(ge=0, lt=2**53)] | None = None


class Picks(Strict):
    """Cases, by their keys."""

    cases: Annotated[list[Text], Field(min_length=1, max_length=10_000)]


@dataclass(frozen=True)
class Frame:
    """Every output that could be drawn, by id. Those that no draw has seen yet are `new`, and form the last cohort."""

    output: Ints
    cohort: Ints
    stratum: Ints
    drawn: Mask
    new: Mask


def find_sample(study: Study) -> Sample | None:
    return Sample.objects.filter(study=study).first()


def scorer_runs(study: Study, question: Question) -> list[ModelRun]:
    """The runs, built in or imported, that have judged some of a question's items. A baseline is no scorer."""
    judged = Prediction.objects.filter(model_run=OuterRef("pk"), item__question=question)
    baselines = study.protocol.baselines
    return list(ModelRun.objects.filter(Exists(judged), study=study).exclude(model__in=baselines).order_by("pk"))


def draw_sample(study: Study, admin: Reviewer | None, draw: Draw) -> int:
    """Draw a study's sample or top it up, and give the number of outputs added."""
    seed = secrets.randbits(53) if draw.seed is None else draw.seed
    with caught_up(study):
        study.refresh_from_db()
        _require_steady(study)
        sample = find_sample(study)
        if sample and (
            draw.question not in (None, "", sample.question) or draw.scorer not in (None, "", sample.scorer)
        ):
            raise Conflict("The first draw fixed the sample's question and scorer. Leave them out to top it up.")
        if any(trial.running for trial in Trial.objects.filter(study=study)):
            raise Conflict("A trial is under way in this study. Draw the sample once it has ended.")
        question = pass_fail_question(pass_fail_questions(study), sample.question if sample else draw.question)
        runs = scorer_runs(study, question)
        named = _named(runs, sample.scorer if sample else draw.scorer)
        with consistent_view():
            frame = read_frame(question, named, runs, afresh=sample is None)
        picks = choose(frame, draw.budget, seed)
        places = zip(
            *(column[frame.new].tolist() for column in (frame.output, frame.cohort, frame.stratum)), strict=True
        )
        new = [(pk, cohort, scorer_sample.STRATA[stratum]) for pk, cohort, stratum in places]
        with study_transaction(study):
            _require_steady(study)
            # With no items, these are done within the request, whose reply counts the outputs that were placed.
            if sample is None and Sample.everything.filter(study=study).delete()[0]:
                apply_later(study, placements.forget_placements, items=0)
            apply_later(study, placements.place_outputs, items=0, new=new, drawn=frame.output[picks].tolist())
            if sample is None:
                Sample.objects.create(study=study, question=question.key, scorer=named.model)
                items = count_items(study, Case.objects.filter(study=study))
                apply_later(study, placements.leave_out_unchosen, items // 10, hold_dealing=True)
            _plan_later(study)
            emit(study, admin, EventKey.SAMPLE_DRAWN, outputs=len(picks), among=len(frame.output), seed=seed)
    return len(picks)


def read_frame(question: Question, named: ModelRun, runs: Sequence[ModelRun], afresh: bool = False) -> Frame:
    """Read every output that could be drawn.

    `afresh` takes no notice of where a dropped sample had placed the outputs.
    """
    live = Item.objects.filter(study=question.study_id, question=question, retired=False, case__exclusion="")
    outputs = list(live.order_by("output").values_list("output", flat=True))
    others = [_verdicts(question, run, outputs) for run in runs if run != named]
    stratum = scorer_sample.stratify(_verdicts(question, named, outputs), others)
    placed = Placement.objects.none() if afresh else Placement.objects.filter(study=question.study_id, cohort__gt=0)
    frozen = {place[0]: place[1:] for place in placed.values_list("output", "cohort", "stratum", "drawn")}
    cohort = np.full(len(outputs), max((place[0] for place in frozen.values()), default=0) + 1)
    drawn, new = np.zeros(len(outputs), bool), np.ones(len(outputs), bool)
    for row, pk in enumerate(outputs):
        if pk in frozen:
            cohort[row], name, drawn[row] = frozen[pk]
            stratum[row], new[row] = scorer_sample.STRATA.index(name), False
    return Frame(np.array(outputs, np.int64), cohort, stratum, drawn, new)


def choose(frame: Frame, budget: int, seed: int) -> Ints:
    """The rows to add. Each cohort is drawn apart, or its outputs would not have had the same chance as older ones."""
    if frame.drawn.all():
        raise Conflict("Every output has been drawn already.")
    cohorts = [np.flatnonzero(frame.cohort == number) for number in np.unique(frame.cohort)]
    shares = np.array([_least(frame, rows) for rows in cohorts])
    if budget < shares.sum():
        raise Invalid(
            f"A budget of {budget} is too small. It takes {shares.sum()} to draw {scorer_sample.MIN_PER_STRATUM} "
            "outputs from each group of verdicts, or all of a smaller group."
        )
    # The rest goes, one by one, to the cohort of which the smallest part is drawn.
    sizes, taken = np.array([(len(rows), frame.drawn[rows].sum()) for rows in cohorts]).T
    for _ in range(min(budget, int((~frame.drawn).sum())) - shares.sum()):
        shares[np.argmin((taken + shares) / sizes)] += 1
    picks = [
        rows[scorer_sample.draw(frame.stratum[rows], share, seed + place, np.flatnonzero(frame.drawn[rows]))]
        for place, (rows, share) in enumerate(zip(cohorts, shares.tolist(), strict=True))
    ]
    return np.concatenate(picks)


def pick_cases(study: Study, admin: Reviewer | None, picks: Picks) -> int:
    """Have these cases' outputs reviewed too, outside the estimates. Gives the number of cases."""
    with caught_up(study), study_transaction(study):
        _require_steady(study)
        if find_sample(study) is None:
            raise Conflict("This study has no sample, so every case is reviewed already.")
        cases = dict(Case.objects.filter(study=study, key__in=picks.cases).values_list("key", "pk"))
        if unknown := [key for key in picks.cases if key not in cases]:
            raise Invalid(f'There is no case "{unknown[0]}".')
        outputs = Output.objects.filter(case__in=cases.values(), error="").values_list("pk", flat=True)
        send_to_reviewers(study, list(outputs), Placement.Picked.PERSON)
        emit(study, admin, EventKey.CASES_PICKED, cases=len(cases))
    return len(cases)


def send_to_reviewers(study: Study, output_ids: Sequence[int], why: str) -> None:
    """Pick outputs for review outside the sample.

    A picked output can still be drawn at random later, and only then enters the estimates.
    """
    # A person's pick replaces a hybrid's, so that it outlasts the hybrid.
    placed = Placement.objects.filter(study=study, picked__in=(why, Placement.Picked.PERSON))
    picked = set(placed.values_list("output", flat=True))
    if unpicked := [pk for pk in output_ids if pk not in picked]:
        with study_transaction(study):
            apply_later(study, placements.pick_outputs, items=0, output_ids=unpicked, why=why)
            if find_sample(study):
                _plan_later(study)


def drop_sample(study: Study, admin: Reviewer | None) -> None:
    """Go back to reviewing every output. Answers are kept, and so are the weights that they need meanwhile."""
    with caught_up(study), study_transaction(study):
        _require_steady(study)
        if (sample := find_sample(study)) is None:
            raise Conflict("This study has no sample.")
        versions = Question.objects.filter(study=study, key=sample.question)
        sample.dropped_at_version = versions.aggregate(last=Max("version", default=0))["last"]
        sample.save(update_fields=["dropped_at_version"])
        apply_later(study, placements.take_all_in, count_items(study, Case.objects.filter(study=study)))
        emit(study, admin, EventKey.SAMPLE_DROPPED)


def _require_steady(study: Study) -> None:
    require_not_closed(study)
    require_no_import(study)


def _named(runs: Sequence[ModelRun], name: str | None) -> ModelRun:
    if not runs:
        raise Conflict("No scorer has given a verdict on this question yet. Run one, or import its predictions.")
    if run := next((run for run in runs if run.model == name or not name), None):
        return run
    raise Invalid(f'No scorer called "{name}" has given a verdict on this question.')


def _verdicts(question: Question, run: ModelRun, outputs: Sequence[int]) -> Ints:
    given = Prediction.objects.filter(model_run=run, item__question=question, item__retired=False, error="")
    labels = dict(given.values_list("item__output", "label"))
    codes = {label: int(bool(question.scheme.passes(label))) for label in question.scheme.vocabulary}
    return np.array([codes.get(labels.get(pk, ""), NONE) for pk in outputs], np.int64)


def _least(frame: Frame, rows: Ints) -> int:
    """How many more outputs a cohort needs before each of its strata has its minimum."""
    strata, count = frame.stratum[rows], len(scorer_sample.STRATA)
    sizes, taken = np.bincount(strata, minlength=count), np.bincount(strata[frame.drawn[rows]], minlength=count)
    return int(np.maximum(np.minimum(sizes, scorer_sample.MIN_PER_STRATUM) - taken, 0).sum())


def _plan_later(study: Study) -> None:
    """Have the sample's tasks planned. Planning reads every case that has a task, and every case that is chosen."""
    apply_later(study, placements.plan_sample, count_items(study, Case.objects.filter(study=study)), hold_dealing=True)
