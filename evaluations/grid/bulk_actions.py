"""Acts on many cases at once, each as it would be acted on alone."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Literal
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from evaluations.access.scope import require_role
from evaluations.adjudication import sending_back
from evaluations.adjudication.exclusions import exclude_case, restore_case
from evaluations.adjudication.rulings import ask_about_case
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.grid.entries import read_entries
from evaluations.grid.matching import find_cases, matches
from evaluations.grid.scope import Grid
from evaluations.models import Case, Role
from evaluations.models.bulk import among
from evaluations.review.transactions import require_not_closed
from evaluations.schemes.answers import Note
from evaluations.schemes.validation import Strict, Text
from evaluations.team.allocation import MOST_NAMED, Naming, assign_cases
from evaluations.team.practice_and_checks import mark_case

Action = Literal["exclude", "restore", "assign", "ask", "again", "practice", "check"]
# Sending back is done after the request, and so takes more than the other actions.
MOST_SENT_BACK = 100_000


class BulkAction(Strict):
    """Name `cases`, or give `every`: the number of cases that the view had, all of which are then meant."""

    action: Action
    cases: Annotated[tuple[UUID, ...], Field(max_length=MOST_NAMED)] = ()
    every: Annotated[int, Field(ge=1)] | None = None
    reason: Note = Field("", description="Why the cases are excluded, or sent back.")
    name: Text = Field("", description="The member to assign them to.")
    question: Text = Field("", description="For `again`: the key of the one question to send back. Empty: all.")
    anyone: bool = Field(False, description="For `again`: do not wait for a reviewer who is still blind.")
    dry_run: bool = Field(False, description="For `again`: change nothing, and say who could review them blind.")


@dataclass(frozen=True)
class Outcome:
    """How many cases changed, and by cause the ids of those that were left as they were."""

    done: int
    left: dict[str, list[UUID]]
    outlook: sending_back.Outlook | None = None


def act_on_cases(grid: Grid, wanted: BulkAction) -> Outcome:
    """Each case has a transaction of its own, so no reviewer waits for them all."""
    require_role(grid.member, Role.LEAD)
    require_not_closed(grid.study)
    if wanted.action == "again":
        return _send_back(grid, wanted)
    if wanted.dry_run:
        raise Invalid(Problem("only sending back has a dry run", field="dry_run"))
    cases = list(_chosen_cases(grid, wanted, MOST_NAMED))
    if wanted.action == "assign":
        return Outcome(assign_cases(grid.member, Naming(name=wanted.name, cases=tuple(each.uid for each in cases))), {})
    act, left = _prepare(grid, wanted), defaultdict(list)
    for case in cases:
        try:
            act(case)
        except Conflict as refusal:
            left[str(refusal)].append(case.uid)
    return Outcome(len(cases) - sum(map(len, left.values())), dict(left))


def _send_back(grid: Grid, wanted: BulkAction) -> Outcome:
    uids = dict(_chosen_cases(grid, wanted, MOST_SENT_BACK).values_list("pk", "uid"))
    ready, stopped = sending_back.sort_cases(grid.study, list(uids), wanted.question)
    outlook = sending_back.foresee_second_review(grid.study, ready, wanted.question) if wanted.dry_run else None
    if ready and not wanted.dry_run:
        sending_back.send_back(grid.member, ready, wanted.question, wanted.reason.strip(), wanted.anyone)
    return Outcome(len(ready), {cause: [uids[pk] for pk in ids] for cause, ids in stopped.items()}, outlook)


def _chosen_cases(grid: Grid, wanted: BulkAction, most: int) -> QuerySet[Case]:
    cases = Case.objects.filter(study=grid.study).defer("prompt", "reference", "metadata").order_by("uid")
    if wanted.every:
        ids = list(islice(find_cases(grid, ordered=False), most + 1))
        if len(ids) > most:
            raise Invalid(f"At most {most:,} cases can be changed at once. Narrow the view with a filter.")
        if len(ids) != wanted.every:
            raise Conflict(f"This view now has {len(ids):,} cases, not {wanted.every:,}. Look at it, then try again.")
        return cases.filter(pk__in=among(ids))
    if not wanted.cases:
        raise Invalid("Tick at least one case.")
    found = cases.filter(uid__in=wanted.cases)
    if found.count() < len(set(wanted.cases)):
        raise Invalid("One of these cases is no longer in the study's results. Reload the page and choose again.")
    return found


def _prepare(grid: Grid, wanted: BulkAction) -> Callable[[Case], None]:
    lead = grid.member
    if wanted.action == "exclude" and not wanted.reason.strip():
        raise Invalid(Problem("give a reason", field="reason"))

    def act(case: Case) -> None:
        if wanted.action == "exclude":
            if case.exclusion:
                raise Conflict("It was excluded already, and keeps that reason.")
            exclude_case(lead, case, wanted.reason)
        elif wanted.action == "restore":
            if not case.exclusion:
                raise Conflict("It was not excluded.")
            restore_case(lead, case)
        elif wanted.action == "ask":
            if case.exclusion:
                raise Conflict("It is excluded. Restore it first.")
            ask_about_case(lead, case, _items_in_view(grid, case))
        else:
            mark_case(lead, case, wanted.action)

    return act


def _items_in_view(grid: Grid, case: Case) -> set[int] | None:
    """The items that a view's filters picked, which are what its reader wants another opinion on."""
    if not (grid.view.filters_items or grid.view.question or grid.counted):
        return None
    return {entry.item for entry in read_entries(grid, [case.pk], grid.filtered)[case.pk] if matches(grid.view, entry)}
