"""Has a study follow an import that was undone, in short transactions that are safe to repeat.

Answers are never deleted, so the cases, outputs and items that they could point at stay too, hidden and under other
keys. Whatever else the import brought is deleted.
"""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from django.db.models import Exists, Min, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat, Left

from evaluations.assignment.deal_order import restore_deal_order
from evaluations.assignment.seats import UNFINISHED, release_assignments
from evaluations.assignment.task_plan import plan_tasks
from evaluations.corpus.batches import undone_mark
from evaluations.corpus.chunks import chunks, steps
from evaluations.corpus.item_status import recompute
from evaluations.corpus.items import add_missing_items, item_counter
from evaluations.editing.import_rows import ImportRows
from evaluations.importers.versions import revert_corrections
from evaluations.models import (
    Answer,
    Assignment,
    Audit,
    Bar,
    Batch,
    Case,
    Crossing,
    Exposure,
    FirstReviewer,
    FrozenItem,
    Item,
    LookAlikes,
    ModelRun,
    NamedSeat,
    Output,
    Passage,
    Prediction,
    Probe,
    ProbeVerdict,
    Reviewer,
    Ruling,
    Scorer,
    Study,
    Task,
)
from evaluations.models.bulk import among
from evaluations.studies.bulk_delete import delete_in_steps
from evaluations.studies.members import imported_families
from evaluations.studies.transactions import study_transaction
from evaluations.studies.work_counts import cases_of, recounting

# Seeing either of these bars nobody from a family.
_HARMLESS = (Exposure.Kind.UNBLINDED, Exposure.Kind.LOOK_ALIKE)


def withdraw_assignments(study: Study, assignments: Collection[Assignment]) -> None:
    """End unlocked work. Its drafts are kept, and go on to the case's next task. Call it within `study_transaction`."""
    release_assignments(study, assignments, Assignment.State.WITHDRAWN)
    with_drafts = [each.pk for each in assignments if each.draft and each.left_over is None]
    Assignment.objects.filter(pk__in=among(with_drafts)).update(left_over=[])


def models_in_use(study: Study) -> QuerySet[Any, Any]:
    runs = ModelRun.everything.filter(Exists(Prediction.objects.filter(model_run=OuterRef("pk"))), study=study)
    return runs.values_list("model", flat=True)


def withdraw_items(study: Study, batch: int) -> None:
    """Retire an undone import's items, close their tasks, and bring back what its corrections replaced."""
    rows = _rows(study, batch)
    case_ids = rows.case_ids()
    for step in steps(case_ids, item_counter(study, case_ids)):
        with study_transaction(study):
            gone = set(rows.items.filter(case__in=among(step)).values_list("pk", flat=True))
            Item.everything.filter(pk__in=among(gone)).update(retired=True, queue="", batch=batch)
            _close_tasks(rows, step, gone)
            _settle_pairs(rows, step, gone)
            revert_corrections(rows.batch, step)


def withdraw_rest(study: Study, batch: int) -> None:
    """Free an undone import's keys, delete what else it brought, and have bars, statuses and seats follow."""
    rows = _rows(study, batch)
    _delete_predictions(rows)
    if rows.cases.exists():
        for model in (Audit, Crossing, LookAlikes):
            delete_in_steps(model.objects.filter(study=study))
    mark = undone_mark(batch)
    for named, column in ((rows.cases, "key"), (rows.outputs, "run")):
        for step in steps(list(named.exclude(**{f"{column}__endswith": mark}).values_list("pk", flat=True))):
            with study_transaction(study):
                named.filter(pk__in=among(step)).update(
                    **{column: Concat(column, Value(mark), output_field=TextField())}
                )
    for reviewer in rows.of(Reviewer).values_list("pk", "name"):
        if not reviewer[1].endswith(own := undone_mark(reviewer[0])):
            rows.of(Reviewer).filter(pk=reviewer[0]).update(name=Concat(Left("name", 120), Value(own)))
    for member in Reviewer.objects.filter(study=study).exclude(user=None):
        member.study = study
        _follow_bars(rows, member)
    plan_tasks(study, rows.case_ids(), _prepare_cases)
    restore_deal_order(study)


def _rows(study: Study, batch: int) -> ImportRows:
    found = Batch.objects.get(pk=batch)
    found.study = study
    return ImportRows(found)


def _close_tasks(rows: ImportRows, case_ids: list[int], gone: set[int]) -> None:
    """Close the tasks that show anything withdrawn. They give up their other items, which planning lays out afresh."""
    study, these = rows.study, among(case_ids)
    outputs = set(rows.outputs.filter(case__in=these).values_list("pk", flat=True))
    every = Task.objects.filter(case__in=these)
    showing = {
        pk: asked
        for pk, asked, slots in every.exclude(case__batch=rows.batch).values_list("pk", "item_ids", "slots")
        if gone.intersection(asked) or outputs.intersection(chain(*slots))
    }
    on_its_cases = every.filter(case__in=rows.cases.filter(pk__in=these).values("pk"))
    tasks = Task.objects.filter(pk__in=among([*showing, *on_its_cases.values_list("pk", flat=True)]))
    withdraw_assignments(study, list(Assignment.objects.filter(task__in=tasks, state__in=UNFINISHED)))
    with recounting(study, case_ids):
        tasks.update(closed=True, vacant=False, seats=0)
        for pk, asked in showing.items():
            if not gone.issuperset(asked):
                Task.objects.filter(pk=pk).update(item_ids=[item for item in asked if item in gone])
        for model in (NamedSeat, FirstReviewer):
            model.objects.filter(task__in=on_its_cases).delete()
        on_its_cases.filter(assignments=None, reserved_for=None).delete()


def _settle_pairs(rows: ImportRows, case_ids: list[int], gone: set[int]) -> None:
    """Of the items that the import made on older rows, keep those that a task or another row has come to use."""
    named = rows.of(Item).filter(case__in=among(case_ids)).exclude(pk__in=among(gone))
    if not named.exists():
        return
    asked = {
        pk for ids in Task.objects.filter(case__in=among(case_ids)).values_list("item_ids", flat=True) for pk in ids
    }
    used = Q(pk__in=among(asked)) | Q(other=None)
    for model in (Answer, Ruling, Prediction, FrozenItem, Exposure):
        used |= Q(Exists(model.objects.filter(item=OuterRef("pk"))))
    named.filter(used).update(batch=None)
    named.update(retired=True)


def _delete_predictions(rows: ImportRows) -> None:
    study, batch = rows.study, rows.batch
    probes = Probe.everything.filter(Q(batch=batch) | Q(output__batch=batch), study=study)
    verdicts = Q(batch=batch) | Q(probe__in=probes) | Q(model__in=rows.scorer_names)
    predictions = [rows.predictions, Prediction.everything.filter(item__batch=batch)]
    for doomed in (*predictions, ProbeVerdict.everything.filter(verdicts, study=study), probes, rows.of(Passage)):
        delete_in_steps(doomed)
    with study_transaction(study):
        # A run to which a later import added predictions is now that import's.
        heirs = Prediction.everything.filter(model_run__batch=batch).values_list("model_run").annotate(Min("batch"))
        for run, heir in list(heirs):
            ModelRun.everything.filter(pk=run).update(batch=heir)
        ModelRun.everything.filter(Q(batch=batch) | Q(model__in=rows.scorer_names), study=study).delete()
        rows.of(Scorer).delete()


def _follow_bars(rows: ImportRows, member: Reviewer) -> None:
    """Lift the bars that only the import's labels had raised."""
    study = rows.study
    for families in steps(sorted(set(_freed_families(rows, member)))):
        with study_transaction(study):
            exposed = Exposure.objects.filter(reviewer=member, case__family__in=among(families, "text"))
            bars = Bar.objects.filter(reviewer=member, family__in=among(families, "text"))
            with recounting(study, cases_of(study, families)):
                bars.exclude(family__in=exposed.exclude(kind__in=_HARMLESS).values("case__family")).delete()
            # Their cursors have passed tasks that can now be theirs.
            Reviewer.objects.filter(pk=member.pk).update(position_cursor=0, queued_cursor=0, reserved_cursor=0)


def _freed_families(rows: ImportRows, member: Reviewer) -> Iterator[str]:
    labelled = [rows.of(model).filter(reviewer=member) for model in (Answer, Ruling)]
    if own := {family for each in labelled for family in each.values_list("item__case__family", flat=True)}:
        yield from own - imported_families(member)


def _prepare_cases(study: Study, case_ids: list[int]) -> None:
    these = among(case_ids)
    # A policy that was found in outputs goes with the last of them.
    bare = ~Exists(Output.with_exercises.filter(case=OuterRef("pk")))
    Case.everything.filter(bare, pk__in=these, policy_is_shared=True).update(policy="", policy_is_shared=False)
    add_missing_items(study, case_ids)
    for item_ids in chunks(Item.with_exercises.filter(case__in=these, retired=False).values_list("pk", flat=True)):
        recompute(study, item_ids)
