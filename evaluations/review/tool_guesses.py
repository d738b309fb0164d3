"""After the lock, a reviewer guesses each output's tool, so that the report can say whether blinding held."""

from collections.abc import Sequence

from evaluations.assignment.next_task import has_work_in
from evaluations.blinding.layout import Layout
from evaluations.blinding.masking import tool_names
from evaluations.blinding.values import GuessSheet
from evaluations.errors import Conflict, Forbidden, Invalid, Problem
from evaluations.models import Assignment, Guess, Output, Reviewer
from evaluations.review.transactions import assignment_transaction, require_not_closed
from evaluations.schemes.answers import Guessed
from evaluations.studies.horizons import horizon_of, unblinded_horizon
from evaluations.studies.transactions import mark_changed


def guess_sheet(assignment: Assignment) -> GuessSheet:
    """The outputs again, with the study's tools. It never says which guess is right."""
    _require_due(assignment)
    layout = Layout(assignment)
    made = tuple(Guessed(slot=slot, tool=tool or None) for slot, tool in _made(layout).items())
    sheet = layout.sheet()
    return GuessSheet(sheet.id, sheet.outputs, sheet.render, tool_names(assignment.study), made)


def guess(assignment: Assignment, guesses: Sequence[Guessed]) -> None:
    """Store a guess for every slot, for good. The same guesses again succeed."""
    layout = Layout(assignment)
    with assignment_transaction(assignment):
        _require_due(assignment)
        study, made = assignment.study, _made(layout)
        tools = tool_names(study)
        given = made | _checked(guesses, set(layout.texts) - set(made), set(layout.texts), tools)
        if any(given[slot] != tool for slot, tool in made.items()):
            raise Conflict("These guesses are already stored.")
        if given != made:
            require_not_closed(study)
            makers = dict(Output.with_exercises.filter(pk__in=layout.slot_of).values_list("pk", "tool"))
            rows = [
                Guess(
                    study=study,
                    reviewer=assignment.reviewer,
                    assignment=assignment,
                    output_id=pk,
                    tool=given[layout.slot_of[pk]],
                    choices=len(tools),
                    tools_in_slot=len({makers[each] for each in pks}),
                )
                for pks in assignment.slots
                for pk in pks
                if layout.slot_of[pk] not in made
            ]
            Guess.objects.bulk_create(rows)
            mark_changed(study)
        assignment.guess_due = False
        assignment.save(update_fields=["guess_due"])


def awaiting_guess(reviewer: Reviewer) -> Assignment | None:
    """Their oldest locked assignment whose guesses are due. Call it within `study_transaction`."""
    if not reviewer.study.protocol.guess_tools:
        return None
    due = Assignment.objects.filter(reviewer=reviewer, guess_due=True)
    if reviewer.unblinded_through is not None:
        case, output = unblinded_horizon(reviewer)
        due = due.exclude(task__newest_case__lte=case, task__newest_output__lte=output)
    waiting = due.select_related("task").order_by("ended_at")[:50]
    return next((each for each in waiting if not has_work_in(reviewer, each.task.family)), None)


def _require_due(assignment: Assignment) -> None:
    reviewer, task = assignment.reviewer, assignment.task
    if not assignment.study.protocol.guess_tools:
        raise Forbidden("This study does not ask reviewers to guess the tools.")
    if assignment.state != Assignment.State.LOCKED or has_work_in(reviewer, task.family):
        raise Forbidden("You can guess once you have locked your answers to this case and any related ones.")
    if not assignment.slots:
        raise Forbidden("This case showed no outputs, so there is nothing to guess.")
    if unblinded_horizon(reviewer).covers(horizon_of(task)):
        raise Forbidden("You have unblinded, so you no longer have to guess.")


def _made(layout: Layout) -> dict[str, str]:
    """The guesses made so far, by slot. An output that was on an earlier screen keeps the guess made there."""
    rows = Guess.objects.filter(reviewer=layout.assignment.reviewer_id, output__in=layout.slot_of)
    return dict(sorted((layout.slot_of[pk], tool) for pk, tool in rows.values_list("output", "tool")))


def _checked(guesses: Sequence[Guessed], needed: set[str], slots: set[str], tools: Sequence[str]) -> dict[str, str]:
    given, causes = {}, {}
    for each in guesses:
        if each.slot not in slots:
            causes[each.slot] = "this assignment has no such output"
        elif each.slot in given:
            causes[each.slot] = "guessed twice"
        elif each.tool and each.tool not in tools:
            causes[each.slot] = f'"{each.tool}" is not one of {", ".join(tools)}'
        given[each.slot] = each.tool or ""
    causes |= dict.fromkeys(sorted(needed - set(given)), "name a tool, or say that you don't know")
    if causes:
        raise Invalid(Problem(cause, field=slot) for slot, cause in causes.items())
    return given
