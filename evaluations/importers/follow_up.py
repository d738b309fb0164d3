"""What follows once an import's rows are visible."""

from django.db import connection
from django.db.models import Model

from evaluations.assignment.baseline_change import follow_baseline
from evaluations.assignment.deal_order import restore_deal_order
from evaluations.assignment.named_seats import give_up_seen_work
from evaluations.assignment.review_end import restart_for_new_tools, spare_earlier_tools
from evaluations.assignment.seats import open_extra_seat
from evaluations.assignment.second_reviews import resume_second_reviews
from evaluations.assignment.task_plan import is_first_plan, plan_tasks, review_task
from evaluations.corpus.chunks import chunks, steps
from evaluations.corpus.item_status import recompute
from evaluations.corpus.policies import find_policies, store_policies
from evaluations.importers.versions import apply_corrections
from evaluations.models import (
    Answer,
    Batch,
    Case,
    Correction,
    Item,
    Output,
    Passage,
    Prediction,
    Remark,
    Reviewer,
    Ruling,
    Study,
    Task,
    Terms,
)
from evaluations.models.bulk import among
from evaluations.schemes.status import Queue
from evaluations.studies.members import families_to_bar
from evaluations.studies.overlap import Overlap
from evaluations.studies.states import set_state
from evaluations.studies.stopping import ask_for_look, is_decided
from evaluations.studies.transactions import mark_changed, study_transaction
from evaluations.studies.work_counts import add_bars, cases_of

# Fewer rows than this do not change how the database should plan its queries.
ANALYZE_FROM = 1_000
# Barring someone from a family takes about as long as writing this many items.
ITEMS_FOR_A_BAR = 3


def follow_up_import(batch: Batch) -> None:
    """Bring statuses, bars and tasks in line with a visible batch. Every step can be repeated."""
    study = batch.study
    case_ids = set(Item.everything.filter(batch=batch).values_list("case", flat=True).iterator())
    case_ids.update(Output.everything.filter(batch=batch).values_list("case", flat=True).iterator())
    case_ids.update(apply_corrections(batch))
    if Overlap.of(study).is_partial:
        # A case that was given a family can have another place, and so want more answers, or fewer.
        joined = Correction.everything.filter(batch=batch, before__has_key="deal_order")
        case_ids.update(cases_of(study, set(joined.values_list("case__family", flat=True))))
    item_ids: set[int] = set()
    for model in (Answer, Ruling):
        item_ids.update(model.everything.filter(batch=batch).values_list("item", flat=True).iterator())
    for policies in chunks((each for each in find_policies(batch) if each.changed), 100):
        with study_transaction(study):
            store_policies(policies)
    large = len(case_ids) + len(item_ids) >= ANALYZE_FROM
    if large:
        _analyze(Case, Output, Item, Prediction, Passage, Answer, Ruling)
    for member in Reviewer.objects.filter(study=study).exclude(user=None) if item_ids else ():
        member.study = study
        for families in steps(families_to_bar(member, batch.pk), lambda _: ITEMS_FOR_A_BAR):
            with study_transaction(study):
                add_bars(member, families)
                give_up_seen_work(member)
    for chunk in steps(sorted(item_ids)):
        case_ids.update(Item.everything.filter(pk__in=among(chunk)).values_list("case", flat=True))
        with study_transaction(study):
            recompute(study, chunk)
    if is_decided(study):
        with study_transaction(study):
            if spare_earlier_tools(study):
                case_ids.update(Case.with_exercises.filter(study=study).values_list("pk", flat=True))
    is_first = is_first_plan(study)
    plan_tasks(study, case_ids)
    resume_second_reviews(study, Remark.everything.filter(batch=batch))
    if case_ids and not is_first:
        restore_deal_order(study)
    with study_transaction(study):
        for item in Item.everything.filter(study=study, queue=Queue.ASKED, batch=batch):
            if task := review_task(item):
                open_extra_seat(study, task)
        if batch.summary.get("state") == Study.State.CLOSED:
            sender = Reviewer.objects.filter(study=study, user=batch.summary["by"]).exclude(user=None).first()
            set_state(study, sender, Study.State.CLOSED, by_import=True)
        elif study.state == Study.State.IMPORTING:
            study.state = batch.summary["state"]
            study.save(update_fields=["state"])
        if Terms.everything.filter(batch=batch).exists():
            follow_baseline(study)
        mark_changed(study)
        restart_for_new_tools(study)
        ask_for_look(study)
        Batch.objects.filter(pk=batch.pk).update(settled=True)
    if large:
        _analyze(Task, *([Item] if item_ids else []))


def _analyze(*models: type[Model]) -> None:
    """Update the query planner's statistics.

    On SQLite an index at a time, because it holds its write lock meanwhile.
    """
    with connection.cursor() as cursor:
        for model in models:
            names = [table := model._meta.db_table]
            if connection.vendor == "sqlite":
                names = [name for _, name, *_ in cursor.execute(f"PRAGMA index_list({table})").fetchall()]
            for name in names:
                cursor.execute(f"ANALYZE {connection.ops.quote_name(name)}")
