"""Starting a trial: what it freezes, and the seats that it reserves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evaluations.access.scope import require_role
from evaluations.assignment.reserved_tasks import reserve
from evaluations.blinding.suggestions import inexact_quotes, names_a_label
from evaluations.corpus.chunks import steps
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Case, Output, Passage, Reviewer, Role, Study, Task, Trial, TrialItem, TrialSeat
from evaluations.models.bulk import among, insert
from evaluations.review.transactions import require_not_closed
from evaluations.studies.backlog import apply_later, caught_up, is_half_applied
from evaluations.studies.events import EventKey, emit
from evaluations.studies.questions import questions_by_id
from evaluations.studies.transactions import consistent_view, study_transaction
from evaluations.trials.eligibility import barred_reviewers
from evaluations.trials.forecast import counted_items, why_empty
from evaluations.trials.plans import Plan, TrialDraw, draw_trial, named_reviewers

FROZEN = ("item", "reference", "origin", "passages", "suggestion", "spans", "rationale", "quotes")
# Reserving a seat takes about as long as writing this many items.
ITEMS_FOR_A_SEAT = 5


class Visit(NamedTuple):
    case: int
    arm: str


def start_trial(lead: Reviewer, plan: Plan) -> Trial:
    """Start a trial. The plan is fixed from here on. Its reviewers are dealt its cases before any other work."""
    require_role(lead, Role.LEAD)
    study = lead.study
    with caught_up(study):
        study.refresh_from_db()
        _next_number(study)
        with consistent_view():
            drawn, rows = _prepare(lead, plan)
        with study_transaction(study):
            if is_half_applied(study):
                raise Conflict("The study was changed meanwhile, so no trial was started. Try again.")
            bars = barred_reviewers(named_reviewers(study, plan.reviewers, "reviewers"), drawn.families)
            if any(bars[family] != drawn.barred[family] for family in drawn.families):
                # A reviewer has just met one of these families.
                drawn, rows = _prepare(lead, plan)
            return _start(lead, plan, drawn, rows)


def fill_trial(study: Study, trial_id: int, rows: list[list[Any]], queues: list[list[Any]]) -> None:
    """Store a new trial's items, which are rows of `FROZEN`, and each reviewer's id with their `Visit`s."""
    trial = Trial.objects.get(pk=trial_id)
    trial.study = study
    stored = set(trial.items.values_list("item", flat=True))
    for step in steps(row for row in rows if row[0] not in stored):
        with study_transaction(study):
            insert(TrialItem, FROZEN, step, study=study.pk, trial=trial.pk)
    sizes = Counter(trial.items.values_list("item__case", flat=True))
    seated = set(trial.seats.values_list("reviewer", "case"))
    for reviewer_id, queue in queues:
        waiting = (Visit(case, arm) for case, arm in queue if (reviewer_id, case) not in seated)
        for visits in steps(waiting, lambda visit: ITEMS_FOR_A_SEAT + sizes[visit.case]):
            with study_transaction(study):
                if not Trial.objects.get(pk=trial_id).running:
                    return
                # A lead may have excluded a case since the draw, or set it aside.
                usable = Case.objects.filter(pk__in=among([visit.case for visit in visits]), exclusion="")
                case_ids = set(usable.values_list("pk", flat=True))
                add_seats(
                    trial, Reviewer.objects.get(pk=reviewer_id), [each for each in visits if each.case in case_ids]
                )


def _next_number(study: Study) -> int:
    """The number of the next trial, or a refusal if none can start."""
    require_not_closed(study)
    if study.protocol.suggestions == "never":
        raise Conflict('This study never shows suggestions. Set them to "after" before starting a trial.')
    earlier = list(Trial.objects.filter(study=study))
    if any(each.running for each in earlier):
        raise Conflict("A trial is running. End it before starting another.")
    return max((each.number for each in earlier), default=0) + 1


def _prepare(lead: Reviewer, plan: Plan) -> tuple[TrialDraw, list[tuple[object, ...]]]:
    drawn = draw_trial(lead.study, plan)
    _require_measurable(lead, drawn, plan)
    return drawn, list(_frozen(drawn))


def _start(lead: Reviewer, plan: Plan, drawn: TrialDraw, rows: list[tuple[object, ...]]) -> Trial:
    study = lead.study
    trial = Trial.objects.create(
        study=study,
        number=_next_number(study),
        reference=drawn.reference.name,
        reference_sha256=drawn.reference.sha256,
        model=drawn.run.model,
        model_run=drawn.run.run,
        left_out=drawn.left_out,
        **plan.model_dump(include={"timing", "primary", "seed", "simulated"}),
    )
    queues = [
        (pk, [Visit(case, seat.arm) for seat in drawn.queues[pk] for case in drawn.cases[drawn.families[seat.family]]])
        for pk in (reviewer.pk for reviewer in drawn.reviewers)
    ]
    # A trial's size is limited and the reply counts its seats, so it is filled within the request.
    apply_later(study, fill_trial, items=0, hold_dealing=True, trial_id=trial.pk, rows=rows, queues=queues)
    emit(study, lead, EventKey.TRIAL_STARTED, trial=trial.number)
    return trial


def add_seats(trial: Trial, reviewer: Reviewer, visits: Sequence[Visit]) -> None:
    """Put these at the end of a reviewer's queue. Call it within `study_transaction`."""
    case_ids = among([visit.case for visit in visits])
    cases = Case.objects.filter(pk__in=case_ids).only("family", "document", "repeats").in_bulk()
    outputs = Output.objects.filter(case__in=case_ids).values_list("pk", "text", "context", "parts")
    texts = {pk: (text, context, repr(parts)) for pk, text, context, parts in outputs}
    items: dict[int, list[int]] = defaultdict(list)
    # Identical outputs share a slot.
    slots: dict[int, dict[tuple[str, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    asked = trial.items.filter(item__case__in=case_ids).order_by("item__output", "item")
    for case, item, output in asked.values_list("item__case", "item", "item__output"):
        items[case].append(item)
        if output and output not in slots[case][texts[output]]:
            slots[case][texts[output]].append(output)
    tasks = [
        Task(
            case=case,
            document_id=case.document_id,
            family=case.family,
            purpose=Task.Purpose.TRIAL,
            item_ids=items[case.pk],
            slots=list(slots[case.pk].values()),
            newest_case=case.repeats or case.pk,
        )
        for case in (cases[visit.case] for visit in visits)
    ]
    reserve(trial.study, reviewer, tasks)
    failed = set(Case.objects.filter(pk__in=case_ids, document__failure__gt="").values_list("pk", flat=True))
    seats = [(*visit, task.pk, task.family, visit.case in failed) for visit, task in zip(visits, tasks, strict=True)]
    columns = (*Visit._fields, "task", "family", "unreadable")
    insert(TrialSeat, columns, seats, study=trial.study_id, trial=trial.pk, reviewer=reviewer.pk)


def _require_measurable(lead: Reviewer, drawn: TrialDraw, plan: Plan) -> None:
    if not drawn.families:
        raise Invalid(why_empty(drawn))
    if not counted_items(lead.study, drawn, plan).exists():
        raise Invalid(Problem("no reference label on these cases counts towards it", field="primary"))
    if not drawn.predictions(drawn.items()).exists():
        raise Invalid(Problem("it has no prediction for any of these cases", field="model"))


def _frozen(drawn: TrialDraw) -> Iterator[tuple[object, ...]]:
    """Rows of `FROZEN`."""
    items, questions = drawn.items(), questions_by_id(drawn.reference.study_id)
    predictions = drawn.predictions(items)
    predicted: dict[int, list[Any]] = {
        item: [*rest, [vars(quote) for quote in inexact_quotes(quotes)]]
        for item, *rest, quotes in predictions.values_list("item", "label", "spans", "rationale", "quotes")
    }
    passages: dict[tuple[int, str], dict[tuple[int, int], int | None]] = defaultdict(dict)
    retrieved = Passage.objects.filter(case__in=items.values("item__case")).order_by("rank", "start")
    for case, key, rank, start, end in retrieved.values_list("case", "question__key", "rank", "start", "end"):
        passages[case, key].setdefault((start, end), rank)
    columns = ("item", "item__case", "item__question", "label", "origin")
    for item, case, question, label, origin in items.order_by("item").values_list(*columns):
        scheme, suggestion = questions[question].scheme, predicted.get(item)
        if not (suggestion and names_a_label(scheme, suggestion[0])):
            suggestion = ["", [], "", []]
        yield item, label, origin, [[rank, *span] for span, rank in passages[case, scheme.key].items()], *suggestion
