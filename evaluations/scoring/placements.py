"""The work that follows when a sample is drawn, added to or dropped. `studies.backlog` runs each function."""

from typing import Any

from django.db.models import Exists, OuterRef

from evaluations.assignment.task_plan import plan_tasks
from evaluations.corpus.chunks import chunks, steps
from evaluations.corpus.sampled_items import chosen_placements, follow_sample, mark_sampled
from evaluations.corpus.scorers import defined_methods
from evaluations.editing.item_updates import case_steps
from evaluations.models import Assignment, Case, Item, Placement, Prediction, Sample, Study, Task
from evaluations.models.bulk import among, insert, update
from evaluations.schemes.questions import ABSTAIN
from evaluations.schemes.scorers import Hybrid
from evaluations.studies.transactions import study_transaction
from evaluations.studies.work_counts import recounting


def forget_placements(study: Study) -> None:
    """Remove a dropped sample's placements. Outputs that a hybrid sent to reviewers stay picked."""
    for step in steps(list(Placement.objects.filter(study=study).values_list("pk", flat=True))):
        with study_transaction(study):
            placed = Placement.objects.filter(pk__in=among(step))
            placed.exclude(picked=Placement.Picked.CONFLICT).delete()
            placed.update(cohort=0, stratum="", drawn=False)


def place_outputs(study: Study, new: list[list[Any]], drawn: list[int]) -> None:
    """Give outputs their cohort and stratum, each as `[output, cohort, stratum]`, and mark those that were drawn."""
    for step in steps(new):
        with study_transaction(study):
            known = _placed([output for output, _, _ in step])
            update(Placement, ("cohort", "stratum"), [(*place, known[pk]) for pk, *place in step if pk in known])
            insert(
                Placement, ("output", "cohort", "stratum"), [row for row in step if row[0] not in known], study=study.pk
            )
    for output_ids in steps(drawn):
        with study_transaction(study):
            Placement.objects.filter(output__in=among(output_ids)).update(drawn=True)


def pick_outputs(study: Study, output_ids: list[int], why: str) -> None:
    for step in steps(output_ids):
        with study_transaction(study):
            known = _placed(step)
            insert(Placement, ["output"], [(pk,) for pk in step if pk not in known], study=study.pk)
            Placement.objects.filter(output__in=among(step)).exclude(picked=Placement.Picked.PERSON).update(picked=why)


def unpick_settled_conflicts(study: Study) -> None:
    """Take back the outputs that only a hybrid which has since been removed sent to a person."""
    hybrids = [each.name for each in defined_methods(study) if isinstance(each, Hybrid) and each.policy == "person"]
    referred = Prediction.objects.filter(study=study, model_run__model__in=hybrids, label=ABSTAIN)
    picked = Placement.objects.filter(study=study, picked=Placement.Picked.CONFLICT)
    still = set(referred.values_list("item__output", flat=True))
    settled = [pk for pk, output in picked.values_list("pk", "output") if output not in still]
    for step in steps(settled):
        with study_transaction(study):
            Placement.objects.filter(pk__in=among(step)).update(picked="")
    if settled:
        leave_out_unchosen(study)
        plan_sample(study)


def leave_out_unchosen(study: Study) -> None:
    """Stop asking about everything that a first draw passed over."""
    for step in case_steps(study, Case.objects.filter(study=study)):
        with study_transaction(study):
            follow_sample(study, step)


def plan_sample(study: Study) -> None:
    """Plan all the work that nobody has seen afresh, so that a task's place does not tell how its output was chosen."""
    if not Sample.objects.filter(study=study).exists():
        return
    tasks = Task.objects.filter(study=study, purpose=Task.Purpose.REVIEW, case__exercise="")
    unseen = tasks.filter(~Exists(Assignment.objects.filter(task=OuterRef("pk"))), extra_seats=0, named_seats=None)
    for step in case_steps(study, Case.objects.filter(pk__in=tasks.values("case"))):
        with study_transaction(study), recounting(study, step):
            unseen.filter(case__in=among(step)).delete()
    plan_tasks(
        study, {*tasks.values_list("case", flat=True), *chosen_placements(study).values_list("output__case", flat=True)}
    )


def take_all_in(study: Study) -> None:
    """Ask about everything again."""
    plan_tasks(study, Case.objects.filter(study=study).values_list("pk", flat=True), _take_in)


def _take_in(study: Study, case_ids: list[int]) -> None:
    left_out = Item.everything.filter(case__in=among(case_ids), unsampled=True)
    for item_ids in chunks(list(left_out.values_list("pk", flat=True))):
        mark_sampled(study, item_ids)


def _placed(output_ids: list[int]) -> dict[int, int]:
    """The id of each output's placement, where it has one."""
    return dict(Placement.objects.filter(output__in=among(output_ids)).values_list("output", "pk"))
