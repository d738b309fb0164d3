"""Lists a study's imports, and takes one back.

One short transaction hides the import's batch again. `withdrawal` then has items, tasks and keys follow.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NoReturn

from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from evaluations.access.scope import require_role
from evaluations.assignment.seats import UNFINISHED
from evaluations.blinding import acceptance, exposures
from evaluations.corpus.batches import BUSY
from evaluations.editing import withdrawal
from evaluations.editing.import_rows import (
    ImportRows,
    find_obstacles,
    find_records,
    find_work,
    replaced_questions,
)
from evaluations.editing.item_updates import follow_questions
from evaluations.errors import Conflict, NotFound
from evaluations.importers.recovery import import_lock
from evaluations.importers.sources import TABLES
from evaluations.importers.summary import count_rows
from evaluations.models import (
    Act,
    Answer,
    Assignment,
    Batch,
    Exposure,
    Output,
    Question,
    Reviewer,
    Role,
    Ruling,
    Study,
    Terms,
)
from evaluations.studies.acts import record_act, tools_seen_by
from evaluations.studies.backlog import apply_later, caught_up
from evaluations.studies.events import EventKey, emit
from evaluations.studies.guidance import Cause, record_guidance
from evaluations.studies.horizons import Horizon, sight_lost_at, store_horizon
from evaluations.studies.states import set_state
from evaluations.studies.tool_versions import HELD_AGAINST, JOINED
from evaluations.studies.transactions import mark_changed, study_transaction

State = Study.State


@dataclass(frozen=True)
class Import:
    """One import. `number` counts from 1 and never changes. `by` is null for the operator at the command line."""

    number: int
    at: datetime
    by: str | None
    # Rows by table: those that it added, and those that it replaced by new versions.
    added: dict[str, int]
    replaced: dict[str, int]
    # The same in words.
    rows: str
    # What it said when it ended, which can name files and tools: only for its sender, or after unblinding.
    summary: list[str]
    undone_at: datetime | None


@dataclass(frozen=True)
class UndoPlan(Import):
    """With what undoing it would do, and the `obstacles` that forbid that. Neither names anything hidden."""

    effects: list[str]
    obstacles: list[str]


def list_imports(study: Study, admin: Reviewer | None) -> list[Import]:
    """The study's imports, oldest first. `admin` is None for the operator, who is shown nothing hidden."""
    if admin:
        require_role(admin, Role.ADMIN)
    names = dict(Reviewer.objects.filter(study=study).exclude(user=None).values_list("user", "name"))
    unblinded, lines = bool(admin and exposures.is_unblinded(admin)), []
    for number, batch in enumerate(_batches(study), 1):
        said = batch.summary
        added, replaced = _in_order(said["added"]), _in_order(said.get("replaced", {}))
        rows = [count_rows(count, table) for table, count in added.items()]
        rows += [f"{count_rows(count, table)} corrected" for table, count in replaced.items()]
        summary = said.get("lines", []) if unblinded or (admin and said["by"] == admin.user_id) else []
        by, words = names.get(said["by"]), ", ".join(rows) or "no rows"
        lines.append(Import(number, batch.created_at, by, added, replaced, words, summary, batch.undone_at))
    return lines


def plan_undo(study: Study, admin: Reviewer | None, number: int) -> UndoPlan:
    batch, numbers = _find_batch(study, number)
    line, rows = list_imports(study, admin)[number - 1], ImportRows(batch)
    if batch.undone_at:
        return UndoPlan(**vars(line), effects=[], obstacles=["It has been undone already."])
    obstacles = [*_state_obstacles(batch), *find_obstacles(rows, numbers)]
    return UndoPlan(**vars(line), effects=list(_effects(rows, line, admin)), obstacles=obstacles)


def undo_import(study: Study, admin: Reviewer | None, number: int) -> UndoPlan:
    """Withdraw all that an import brought, or refuse with every reason. `admin` is None for the operator."""
    with import_lock(study.slug, _refuse_to_wait), caught_up(study):
        # The long checks hold up nobody. Those in the transaction look only at the work that was done meanwhile.
        began, newest = timezone.now(), Answer._base_manager.aggregate(last=Max("pk", default=0))["last"]
        plan = plan_undo(study, admin, number)
        _refuse_if_any(number, plan.obstacles)
        rows = ImportRows(_find_batch(study, number)[0])
        act, heirs, size = _find_act(rows, admin, number), _find_heirs(rows), len(rows.case_ids())
        with study_transaction(study):
            answers, ended = Answer.objects.filter(pk__gt=newest), Assignment.objects.filter(ended_at__gte=began)
            late = [*_state_obstacles(rows.batch), *find_work(rows, answers, ended), *find_records(rows)]
            _refuse_if_any(number, late)
            _hide(rows, admin, heirs)
            if act:
                act.save()
            emit(study, admin, EventKey.IMPORT_UNDONE, number=number)
            # Until its tasks are closed, dealing could give one out.
            holds = bool(
                rows.cases.exists() or rows.outputs.exists() or rows.reopened_cases.exists() or rows.question_ids
            )
            apply_later(study, withdrawal.withdraw_items, size, hold_dealing=holds, batch=rows.batch.pk)
            apply_later(study, withdrawal.withdraw_rest, size + sum(plan.added.values()), batch=rows.batch.pk)
            _restore_questions(rows, admin)
            record_guidance(study, admin, Cause.IMPORT)
    return replace(plan, undone_at=rows.batch.undone_at)


def _batches(study: Study) -> list[Batch]:
    """Those that have been visible, but for a fitted baseline's, which nobody sent."""
    every = Batch.objects.filter(study=study, summary__has_key="by").order_by("pk")
    return [batch for batch in every if batch.visible or batch.undone_at]


def _in_order(counts: dict[str, int]) -> dict[str, int]:
    """The counts that are not 0, in the order of the tables, which PostgreSQL's JSON does not keep."""
    return {name: counts[name] for name in (*TABLES, *sorted(counts)) if counts.get(name)}


def _find_batch(study: Study, number: int) -> tuple[Batch, dict[int, int]]:
    batches = _batches(study)
    if not 1 <= number <= len(batches):
        raise NotFound(f"There is no import {number}. This study has had {count_rows(len(batches), 'imports')}.")
    batches[number - 1].study = study
    return batches[number - 1], {batch.pk: place for place, batch in enumerate(batches, 1)}


def _refuse_to_wait() -> NoReturn:
    raise Conflict(BUSY)


def _refuse_if_any(number: int, obstacles: list[str]) -> None:
    if obstacles:
        raise Conflict(f"Import {number} cannot be undone. {' '.join(obstacles)}")


def _closed_it(batch: Batch) -> bool:
    """Whether the study is closed because this import closed it, and has not been reopened since."""
    reopened = Act.objects.filter(study=batch.study, kind=Act.Kind.REOPENING, at__gte=batch.created_at)
    return batch.study.state == State.CLOSED == batch.summary.get("state") and not reopened.exists()


def _reopened_it(batch: Batch) -> bool:
    """Whether the study is open only for this import's version: nothing has come or been answered since."""
    if not batch.summary.get("reopens") or batch.study.state == State.CLOSED:
        return False
    later = Batch.objects.filter(study=batch.study, visible=True, pk__gt=batch.pk)
    return not (
        later.exists()
        or Assignment.objects.filter(
            study=batch.study, state=Assignment.State.LOCKED, ended_at__gte=batch.created_at
        ).exists()
    )


def _state_obstacles(batch: Batch) -> Iterator[str]:
    if batch.study.state == State.CLOSED and not _closed_it(batch):
        yield "The study is closed. Reopen it first."


def _effects(rows: ImportRows, line: Import, admin: Reviewer | None) -> Iterator[str]:
    if line.added:
        yield f"Withdrawn: {', '.join(count_rows(count, table) for table, count in line.added.items())}."
    if line.added.get("labels"):
        yield "Its labels stay on the record and stop counting. The seats that they filled open again."
    if line.replaced:
        yield "The rows that it corrected get their earlier versions back, with the answers that were given on those."
    if rows.question_ids:
        yield f"Removed: {count_rows(len(rows.batch.summary['questions']['added']), 'questions')} that it brought."
    if line.number == 1 and rows.batch.summary["lines"][0].startswith("Created"):
        yield "The study stays, with its questions, settings and members."
    if held := rows.shows(_unfinished(rows.study)):
        drafts = sum(bool(each.draft) for each in held)
        yield (
            f"Taken back from reviewers, who are told: {count_rows(len(held), 'unlocked screens')}, "
            f"{drafts:,} with a draft. A draft is kept, and comes back where its case is still asked."
        )
    if _closed_it(rows.batch):
        yield "The study, which it closed, opens again."
    if _reopened_it(rows.batch):
        yield "The study, which it reopened, closes again."
    if (act := _find_act(rows, admin, line.number)) and (False, True) in act.changes.values():
        yield "You have unblinded, so no pass or winner that this could change stands until a blind lead agrees to it."


def _unfinished(study: Study) -> QuerySet[Assignment]:
    return Assignment.objects.filter(study=study, state__in=UNFINISHED)


def _find_act(rows: ImportRows, admin: Reviewer | None, number: int) -> Act | None:
    """The act to record, if its author has unblinded. It changes nothing if they never saw the import's effect."""
    study, batch = rows.study, rows.batch
    look = Exposure.objects.filter(study=study, kind=Exposure.Kind.UNBLINDED, reviewer=admin).order_by("pk").last()
    if look is None:
        return None
    # A command shows one moment. An admin goes on seeing results until a case or an output is added.
    lost_at = sight_lost_at(study, Horizon(look.case_id or 0, look.newest_output))
    saw = look.at >= batch.created_at or bool(admin and (lost_at is None or lost_at > batch.created_at))
    seen = tools_seen_by(study, admin)
    judged = rows.of(Answer).exists() or rows.of(Ruling).exists()
    others = (rows.cases, rows.outputs.filter(tool__in=seen), rows.of(Terms))
    of_tools = judged or any(each.exists() for each in others)
    matters = saw and (of_tools or rows.predictions.exists())
    changes = {str(number): (not matters, True)}
    return Act(study=study, reviewer=admin, kind=Act.Kind.UNDO, changes=changes, seen=seen if of_tools else [])


def _find_heirs(rows: ImportRows) -> dict[int, int | None]:
    """The reviewers whom it first named and who stay, each with the next import that names them."""
    heirs: dict[int, int | None] = {}
    for model in (Answer, Ruling):
        others = model.objects.filter(reviewer__batch=rows.batch).exclude(batch=rows.batch)
        heirs |= dict(others.values_list("reviewer").annotate(Min("batch")))
    return heirs


def _hide(rows: ImportRows, admin: Reviewer | None, heirs: dict[int, int | None]) -> None:
    study, batch = rows.study, rows.batch
    withdrawal.withdraw_assignments(study, rows.shows(_unfinished(study)))
    for reviewer, heir in heirs.items():
        Reviewer.objects.filter(pk=reviewer).update(batch=heir)
    rows.of(Reviewer).exclude(user=None).update(batch=None)
    reopens = _closed_it(batch)
    batch.refresh_from_db(fields=["summary"])
    waited_to_open = bool(batch.summary.pop("masked", False) and batch.summary.get("opens"))
    batch.visible, batch.undone_at = False, timezone.now()
    batch.save(update_fields=["visible", "undone_at", "summary"])
    store_horizon(study)
    _forget_facts(study, batch.summary.get("facts", {}))
    study.undo_count += 1
    study.save(update_fields=["settings", "undo_count"])
    if reopens:
        set_state(study, admin, State.OPEN)
    if reopens or (waited_to_open and study.state == State.DRAFT):
        acceptance.open_or_wait(study, admin)
    if _reopened_it(batch):
        set_state(study, admin, State.CLOSED, by_import=True)
    mark_changed(study)


def _forget_facts(study: Study, facts: dict[str, dict[str, Any]]) -> None:
    """Forget what an import said of its tools and models, unless an admin has edited that or a later one uses them."""
    in_use = {
        "tools": Output.with_exercises.filter(study=study).values_list("tool", flat=True),
        "models": withdrawal.models_in_use(study),
    }
    for kind, named in facts.items():
        for name, said in named.items():
            if (stored := study.settings.get(kind, {}).get(name)) is None or name in in_use[kind].distinct():
                continue
            for mark in (JOINED, HELD_AGAINST):
                stored.pop(mark, None)
            if stored == {key: value for key, value in said.items() if key not in (JOINED, HELD_AGAINST)}:
                del study.settings[kind][name]


def _restore_questions(rows: ImportRows, admin: Reviewer | None) -> None:
    if not rows.batch.summary.get("questions"):
        return
    brought = Question.objects.filter(pk__in=rows.question_ids, current=True)
    removals = {each.key: ({"version": each.version, "definition": each.definition}, None) for each in brought}
    record_act(rows.study, admin, Act.Kind.QUESTION, removals)
    brought.update(current=False)
    asked = Question.objects.filter(study=rows.study, current=True).values("key")
    replaced_questions(rows).exclude(key__in=asked).update(current=True)
    follow_questions(rows.study, retiring=True)
