"""A lead confirms or dismisses each tag that would trip a gate, without knowing whose output it is."""

from pydantic import StrictBool

from evaluations.blinding import sight
from evaluations.blinding.flags import FlagLine, ShownFlag, Suspect, show_flag, suspects
from evaluations.errors import Invalid, NotFound, Problem
from evaluations.models import Reviewer, TagCheck
from evaluations.schemes.answers import Note
from evaluations.schemes.validation import Strict
from evaluations.studies.events import EventKey, emit
from evaluations.studies.turns import mark_changed, turn


class Word(Strict):
    confirmed: StrictBool
    reason: Note = ""


def flag_lines(lead: Reviewer) -> list[FlagLine]:
    sight.see_results(lead)
    return [suspect.line for suspect in suspects(lead.study)]


def open_flag(lead: Reviewer, flag: str) -> ShownFlag:
    """Show a flag to a lead.

    It shows colleagues' answers, which is logged and ends the lead's blind work in that family.
    """
    with turn(lead.study):
        return show_flag(_see(lead, flag))


def check_flag(lead: Reviewer, flag: str, word: Word) -> FlagLine:
    """Store a lead's check of a flag. The newest counts, and holds for every output that reads the same."""
    study = lead.study
    with turn(study):
        suspect = _see(lead, flag)
        if not word.confirmed and not word.reason.strip():
            raise Invalid(Problem("say why the tag does not stand", field="reason"))
        lead.refresh_from_db(fields=["unblinded_through"])
        TagCheck.objects.bulk_create(
            TagCheck(
                study=study,
                item=item,
                tag=suspect.gate.tag,
                severity=suspect.gate.severity,
                confirmed=word.confirmed,
                reason=word.reason.strip(),
                reviewer=lead,
                after_unblinding=sight.has_unblinded_on(lead, item.case_id),
            )
            for item in suspect.items
        )
        mark_changed(study)
        emit(study, lead, EventKey.TAG_CHECKED, tag=suspect.gate.tag, confirmed=word.confirmed)
    return FlagLine(suspect.id, suspect.gate.tag, "confirmed" if word.confirmed else "dismissed")


def _see(lead: Reviewer, flag: str) -> Suspect:
    sight.see_results(lead)
    suspect = next((each for each in suspects(lead.study) if each.id == flag), None)
    if suspect is None:
        raise NotFound("No such tag would trip a gate under the present rules.")
    sight.see_answers(lead, suspect.items)
    return suspect
