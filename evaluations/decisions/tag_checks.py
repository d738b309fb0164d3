"""A lead confirms or dismisses each tag that would trip a gate, without knowing whose output it is."""

from pydantic import StrictBool

from evaluations.blinding import exposures
from evaluations.blinding.flags import FlagGroup, FlagLine, ShownFlag, flag_groups, show_flag
from evaluations.errors import Invalid, NotFound, Problem
from evaluations.models import Reviewer, TagCheck
from evaluations.schemes.answers import Note
from evaluations.schemes.validation import Strict
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed, study_transaction


class NewTagCheck(Strict):
    confirmed: StrictBool
    reason: Note = ""


def flag_lines(lead: Reviewer) -> list[FlagLine]:
    exposures.log_results_seen(lead)
    return [suspect.line for suspect in flag_groups(lead.study)]


def open_flag(lead: Reviewer, flag: str) -> ShownFlag:
    """Show a flag to a lead.

    It shows colleagues' answers, which is logged and ends the lead's blind work in that family.
    """
    with study_transaction(lead.study):
        return show_flag(_see(lead, flag))


def check_flag(lead: Reviewer, flag: str, word: NewTagCheck) -> FlagLine:
    """Store a lead's check of a flag. The newest counts, and holds for every output that reads the same."""
    study = lead.study
    with study_transaction(study):
        suspect = _see(lead, flag)
        if not word.confirmed and not word.reason.strip():
            raise Invalid(Problem("say why the tag does not stand", field="reason"))
        lead.refresh_from_db(fields=exposures.UNBLINDED_HORIZON)
        TagCheck.objects.bulk_create(
            TagCheck(
                study=study,
                item=item,
                tag=suspect.gate.tag,
                severity=suspect.gate.severity,
                confirmed=word.confirmed,
                reason=word.reason.strip(),
                reviewer=lead,
                after_unblinding=exposures.has_unblinded_on(lead, item),
            )
            for item in suspect.items
            if not item.carried
        )
        mark_changed(study)
        emit(study, lead, EventKey.TAG_CHECKED, tag=suspect.gate.tag, confirmed=word.confirmed)
    return FlagLine(suspect.id, suspect.gate.tag, "confirmed" if word.confirmed else "dismissed")


def _see(lead: Reviewer, flag: str) -> FlagGroup:
    exposures.log_results_seen(lead)
    suspect = next((each for each in flag_groups(lead.study) if each.id == flag), None)
    if suspect is None:
        raise NotFound("No such tag would trip a gate under the present rules.")
    exposures.log_answers_seen(lead, suspect.items)
    return suspect
