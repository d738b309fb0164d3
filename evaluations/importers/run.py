"""One import, from its sources to a study that is ready for review."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Max

from evaluations.blinding import acceptance
from evaluations.blinding.name_scan import Scan, scan_import
from evaluations.blinding.viewers import log_standing_looks
from evaluations.corpus import batches
from evaluations.corpus.chunks import steps
from evaluations.corpus.items import add_missing_items, item_counter
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.importers.cases import import_cases
from evaluations.importers.cited_cases import CitedCases
from evaluations.importers.completions import complete_cases
from evaluations.importers.definition import FILE, Definition, differences
from evaluations.importers.follow_up import follow_up_import
from evaluations.importers.history import import_history
from evaluations.importers.labels import ORIGINS, import_labels
from evaluations.importers.late_labels import record_second_reviews
from evaluations.importers.load import Load, Progress
from evaluations.importers.outputs import finish_outputs, import_outputs
from evaluations.importers.predictions import import_passages, import_predictions
from evaluations.importers.questions import publish_questions, stage_questions
from evaluations.importers.recovery import import_lock, wait_until_settled
from evaluations.importers.repeats import mark_repeats
from evaluations.importers.scorers import import_probes, import_scorers
from evaluations.importers.sources import TABLES, Source
from evaluations.importers.summary import Summary
from evaluations.importers.terms import import_terms
from evaluations.importers.tool_naming import Naming, describe_tools, store_facts
from evaluations.importers.waiting import store_waiting_rows
from evaluations.models import Answer, Batch, Case, Item, ModelRun, Output, Reviewer, Role, Study, User
from evaluations.models.bulk import writing_much
from evaluations.schemes.decision import Rules
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import Scheme
from evaluations.studies.acts import record_addition
from evaluations.studies.backlog import catch_up
from evaluations.studies.events import EventKey, emit
from evaluations.studies.guidance import Cause, record_guidance
from evaluations.studies.horizons import store_horizon
from evaluations.studies.lifecycle import create_study, find_study
from evaluations.studies.members import add_member
from evaluations.studies.questions import current_questions
from evaluations.studies.states import set_state
from evaluations.studies.transactions import study_transaction

READERS: dict[str, Callable[[Load, Source], None]] = {
    "cases": import_cases,
    "outputs": import_outputs,
    "predictions": import_predictions,
    "passages": import_passages,
    "labels": import_labels,
    "probes": import_probes,
}
CLOSED = "This study is closed. Reopen it before you add to it."


@dataclass(frozen=True)
class ImportContents:
    """All that one import brings."""

    sources: Sequence[Source]
    # Files that came along, by their names. The summary lists those that no `file` cell names.
    other_files: Sequence[tuple[Path, str]] = ()
    notes: Sequence[str] = ()
    # An export's history.jsonl, which only a new study can take.
    history: Source | None = None
    # Its tools and models are added to those that the study knows.
    facts: Protocol | None = None
    rules: Rules | None = None
    # Its labels are those of a review that was done elsewhere, so the study closes on them.
    finished: bool = False
    # Whoever brings it accepts the masking as it stands, so that the study does not wait as a draft.
    accept_masking: bool = False
    # A case, output or prediction that differs from an earlier import's takes its place, as a new version.
    replace: bool = False
    # The id of the upload that brought it, by which `finish_upload` finds it again.
    upload: str = ""
    # Questions that the study takes with the rows, and the keys of those that it gives up if it has no cases.
    questions: Sequence[Scheme] = ()
    replaced_questions: Collection[str] = ()
    # What going through the rows finds: values for cases that the study has, by key, and more notes.
    completions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    late_notes: Callable[[], Sequence[str]] = tuple
    # The rows of sheets whose documents have not come, which are only kept.
    waiting: Sequence[Source] = ()
    # How its sheets were read, for the next with the same headers.
    mappings: Mapping[str, Any] = field(default_factory=dict)
    # The name that its outputs were given. A closed study opens again for them.
    naming: Naming | None = None
    # Every row is checked and counted under the hidden batch, which is then discarded.
    dry_run: bool = False


def import_rows(
    target: Study | Definition,
    delivery: ImportContents,
    *,
    by: User | None = None,
    progress: Progress | None = None,
    state: str = Study.State.OPEN,
) -> Summary:
    """Import every row or none. A definition creates its study, in `state`, unless just such a study exists.

    `by` must be an admin of a study that exists. None stands for the operator at the command line.
    """
    for source in delivery.sources:
        if source.origin not in (None, *ORIGINS):
            raise Invalid(f'The origin "{source.origin}" is not one of {", ".join(ORIGINS)}.')
    report = progress or (lambda rows, message: None)
    _require_admin(target.slug, by)
    with import_lock(target.slug, lambda: report(0, "Waiting for another import")), writing_much():
        return _import(target, delivery, by, report, state)


def finish_upload(upload: str, by: User, progress: Progress) -> tuple[Study, list[str]] | None:
    """Finish an upload's import that was killed after its rows appeared, and give its study and its summary.

    None if its rows never appeared, so that it is still to be imported.
    """
    batch = Batch.objects.filter(visible=True, summary__upload=upload).select_related("study").first()
    if batch is None:
        return None
    wait_until_settled(batch.study, lambda: progress(0, "Waiting for another import"))
    study = find_study(batch.study.slug)
    scan = Scan.model_validate(batch.summary["scan"]) if "scan" in batch.summary else None
    return study, [*batch.summary["lines"], *_masking_notes(study, scan, by)]


def _import(
    target: Study | Definition, delivery: ImportContents, by: User | None, progress: Progress, state: str
) -> Summary:
    batch, created = _begin(target, delivery, by)
    study = batch.study
    try:
        # From here on edits are refused, so this is the last that could be half applied.
        catch_up(study)
        # `_begin` lets a definition differ only from a study whose first import was undone.
        afresh = target if isinstance(target, Definition) and not created and differences(target, study) else None
        if afresh:
            keys = [each.key for each in current_questions(study)]
            delivery = replace(delivery, questions=afresh.questions, replaced_questions=keys)
        questions = stage_questions(batch, delivery.questions, delivery.replaced_questions)
        importer = None if created else _actor(study, by)
        load = Load(study, batch, progress, importer, questions, delivery.replace, delivery.dry_run)
        _read_tables(load, delivery, created)
        store_waiting_rows(load, delivery.waiting)
        load.added.update({"case details": len(delivery.completions)})
        if isinstance(target, Definition):
            import_scorers(load, target.scorers)
            import_terms(load, target.rules, target.costs, load.importer)
            _check_suggest_from(load)
        elif delivery.rules:
            import_terms(load, delivery.rules, None, load.importer)
        load.problems.refuse_if_any()
        delivery = replace(delivery, facts=describe_tools(load, delivery.facts, delivery.naming))
        reopens = _reopens(load, delivery)
        closes = _closes(load, delivery, reopens)
        if delivery.dry_run:
            load.notes += load.corrections.describe()
            return _summarise(load, delivery, created)
        scan = _scan(load, delivery)
        accepts = delivery.accept_masking or bool(scan and acceptance.was_accepted_before_export(batch))
        load.report("Preparing the review")
        if not created and (load.added["cases"] or load.added["outputs"]):
            mark_repeats(batch)
            record_addition(batch)
        if not created and load.added["labels"]:
            record_second_reviews(batch, load.importer)
        load.corrections.record_acts(load.importer)
        load.notes += load.corrections.describe()
        summary = _summarise(load, delivery, created)
        if created or closes or any(summary.added.values()) or summary.replaced:
            with study_transaction(study):
                if afresh:
                    study.title = afresh.title
                    study.settings = afresh.protocol.model_dump(mode="json", exclude_unset=True)
                    study.save(update_fields=["title", "settings"])
                complete_cases(batch, delivery.completions)
                _publish(batch, summary, delivery, by, Study.State.CLOSED if closes else state)
                if reopens:
                    batch.summary["reopens"] = True
                    batch.save(update_fields=["summary"])
                    set_state(study, importer, Study.State.OPEN)
                    acceptance.open_or_wait(study, importer)
                publish_questions(batch, questions, importer)
                record_guidance(study, importer, Cause.IMPORT)
                log_standing_looks(study)
                if scan:
                    acceptance.store_scan(batch, scan, _actor(study, by), accepts)
    finally:
        # It does nothing to a batch that was published.
        batches.discard_batch(batch)
    if batch.visible:
        follow_up_import(batch)
    if accepts:
        with study_transaction(study):
            acceptance.accept_masking(study, _actor(study, by))
    return replace(summary, notes=(*summary.notes, *_masking_notes(study, scan, by)))


def _scan(load: Load, delivery: ImportContents) -> Scan | None:
    if not (load.added["outputs"] or load.corrections.reopened_outputs):
        return None
    return scan_import(load.batch, delivery.facts, lambda: load.report("Looking for names"))


def _masking_notes(study: Study, scan: Scan | None, by: User | None) -> Iterator[str]:
    """What waits for an admin, and the next step."""
    if study.state == Study.State.CLOSED or not acceptance.keeps_review_shut(study):
        return
    if scan and scan.new_matches:
        yield f"Outputs with a name that is hidden from reviewers: {scan.new_matches:,}."
    if scan and scan.new_misses:
        yield f"Names in view that only one tool uses: {scan.new_misses:,}."
    state = "is a draft" if study.state == Study.State.DRAFT else "stays paused"
    script = "" if by else f" (/s/{study.slug}/masking/), or run this command again with --accept-masking"
    yield f"The study {state} until an admin accepts its masking. Check it on the Masking tab{script}."


def _actor(study: Study, by: User | None) -> Reviewer | None:
    return Reviewer.objects.get(study=study, user=by) if by else None


def _require_admin(slug: str, by: User | None) -> None:
    """Refuse anyone but an admin of the study that has this slug, if one has."""
    study = Study.objects.filter(slug=slug).exclude(state=Study.State.IMPORTING).first()
    if by and study and not Reviewer.objects.filter(study=study, user=by, role=Role.ADMIN, active=True).exists():
        raise Conflict(f'There is already a study with the slug "{slug}".')


def _begin(target: Study | Definition, delivery: ImportContents, by: User | None) -> tuple[Batch, bool]:
    if isinstance(target, Definition) and not Study.objects.filter(slug=target.slug).exists():
        with transaction.atomic():
            study = create_study(target.slug, target.title, target.protocol, target.questions, Study.State.IMPORTING)
            return batches.begin_batch(study), True
    # The import that this one waited for may have made the study.
    _require_admin(target.slug, by)
    study = find_study(target.slug)
    if isinstance(target, Definition) and not _is_emptied(study) and (problems := differences(target, study)):
        raise Invalid(problems)
    with study_transaction(study):
        # The import that closed it may be repeated. `_closes` refuses one that turns out to bring something new.
        if study.state == Study.State.CLOSED and not (delivery.finished or delivery.history or delivery.naming):
            raise Conflict(CLOSED)
        return batches.begin_batch(study), False


def _is_emptied(study: Study) -> bool:
    """Whether all that was imported into a study has been undone, so that its folder can define it afresh."""
    return study.undo_count > 0 and not Case.with_exercises.filter(study=study).exists()


def _reopens(load: Load, delivery: ImportContents) -> bool:
    """Whether this import opens a closed study for a named version, which it notes in the summary."""
    if load.study.state != Study.State.CLOSED or not (delivery.naming and load.added["outputs"]):
        return False
    load.notes.append("The study was closed, and is open again for this version.")
    return True


def _closes(load: Load, delivery: ImportContents, reopens: bool) -> bool:
    """Whether this import closes its study, which it notes in the summary."""
    if load.study.state == Study.State.CLOSED and not reopens:
        if any(load.added.values()) or +load.corrections.counts:
            raise Conflict(CLOSED)
        return False
    if load.exported_closed:
        load.notes.append("The study is closed, as it was when it was exported.")
    elif delivery.finished and Answer.everything.filter(study=load.study).exists():
        load.notes.append("The study is closed on the labels that it has.")
    else:
        load.notes += ["The study was not closed, because it has no labels."] if delivery.finished else []
        return False
    return True


def _read_tables(load: Load, delivery: ImportContents, created: bool) -> None:
    load.cited_cases = CitedCases(delivery.sources)
    for table in TABLES:
        for source in load.cited_cases.sources:
            if source.table == table:
                READERS[table](load, source)
        if table == "cases":
            load.notes += load.deal_order.store()
        if table == "outputs":
            finish_outputs(load)
            _add_items(load)
            load.corrections.find_items()
            if delivery.history and created:
                import_history(load, delivery.history)
    if delivery.history and not created:
        load.notes.append("history.jsonl was not read, because only a new study can take it.")


def _add_items(load: Load) -> None:
    case_ids = set(Case.everything.filter(batch=load.batch).values_list("pk", flat=True))
    case_ids.update(Output.everything.filter(batch=load.batch).values_list("case", flat=True))
    if not all(question.current for question in load.questions):
        case_ids.update(Case.with_exercises.filter(study=load.study).values_list("pk", flat=True))
    for chunk in steps(sorted(case_ids), item_counter(load.study, case_ids)):
        load.report("Making items")
        with batches.batch_transaction(load.batch):
            add_missing_items(load.study, chunk, load.batch, load.questions)


def _check_suggest_from(load: Load) -> None:
    name = load.study.protocol.suggest_from
    models = sorted(set(ModelRun.everything.filter(study=load.study).values_list("model", flat=True)))
    if not name or name in models or "predictions" in load.unread_tables:
        return
    if models:
        cause = f'there are no predictions by "{name}"; the models are {", ".join(models)}'
        load.problems.add(Problem(cause, FILE, field="suggest_from"))
    else:
        load.notes.append(f'suggest_from names "{name}", which has no predictions yet.')


def _summarise(load: Load, delivery: ImportContents, created: bool) -> Summary:
    of_sources = dict.fromkeys(note for each in delivery.sources for note in each.notes)
    return Summary(
        study=load.study,
        created=created,
        added=dict.fromkeys(TABLES, 0) | +load.added,
        known={table: load.known[table] for table in TABLES},
        replaced=+load.corrections.counts,
        empty_labels=load.empty_labels,
        off_vocabulary=load.off_vocabulary,
        not_read=tuple(name for path, name in delivery.other_files if path.resolve() not in load.files_read),
        notes=(*delivery.notes, *of_sources, *delivery.late_notes(), *load.notes),
        is_dry_run=delivery.dry_run,
    )


def _publish(batch: Batch, summary: Summary, delivery: ImportContents, by: User | None, state: str) -> None:
    study, facts = batch.study, delivery.facts
    with batches.batch_transaction(batch):
        if summary.created:
            for user in [by] if by else User.objects.filter(runs_site=True, is_active=True):
                add_member(study, user, Role.ADMIN)
        new_facts = store_facts(study, facts, summary.created) if facts else {}
        batch.visible = True
        batch.summary = {"added": summary.added, "lines": summary.lines(), "state": state, "by": by and by.pk}
        batch.summary["upload"] = delivery.upload
        batch.summary |= {"mappings": delivery.mappings} if delivery.mappings else {}
        # What undoing it will need.
        batch.summary |= {"facts": new_facts, "replaced": summary.replaced}
        if summary.replaced:
            batch.summary["newest_item"] = Item.everything.aggregate(last=Max("pk", default=0))["last"]
            emit(study, _actor(study, by), EventKey.ROWS_CORRECTED, rows=sum(summary.replaced.values()))
        batch.save(update_fields=["visible", "summary"])
        store_horizon(study)
        emit(study, _actor(study, by), EventKey.DATA_IMPORTED, **{table: n for table, n in summary.added.items() if n})
