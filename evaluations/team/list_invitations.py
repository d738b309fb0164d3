"""Invites everyone on a pasted list, or nobody."""

from dataclasses import dataclass

from pydantic import Field

from evaluations.access import mail
from evaluations.access.accounts import find_user
from evaluations.access.scope import require_role
from evaluations.editing.members import members
from evaluations.errors import Conflict, Invalid, Refusal
from evaluations.models import Reviewer, Role
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.invitations import Invitation, NameTaken, mail_invitation, store_invitation
from evaluations.studies.transactions import study_transaction
from evaluations.team.pasted_people import PastedPerson, problem_in, read_people


class PastedList(Strict):
    people: Text = Field(description="Names, addresses or both, as they are pasted from a mail or a spreadsheet.")
    role: Role = Role.ANNOTATOR
    existing: bool = Field(False, description="Whether names that have an account elsewhere mean its owner.")


@dataclass(frozen=True)
class InvitedList:
    invitations: list[Invitation]
    # Those who were members already. Nothing about them is changed.
    unchanged: list[str]


class AccountsExist(Invalid):
    """Among a list's problems are names that have an account outside the study."""


def invite_list(admin: Reviewer, pasted: PastedList) -> InvitedList:
    """Invite each person, or refuse with every line's problem. Mail goes out only once all of them are stored."""
    require_role(admin, Role.ADMIN)
    people, problems = read_people(pasted.people)
    stored, unchanged, refusal = [], [], Invalid
    with study_transaction(admin.study):
        for person in people:
            try:
                if member := _find_member(admin, person):
                    unchanged.append(member.name)
                    continue
                if person.role not in ("", pasted.role):
                    raise Invalid(f'it says "{person.role}", and this list is invited as {pasted.role}s')
                name = person.name or person.address
                stored.append(store_invitation(admin.study, name, pasted.role, admin, person.address, pasted.existing))
            except Refusal as error:
                problems.append(problem_in(person.line, str(error)))
                refusal = AccountsExist if isinstance(error, NameTaken) else refusal
        if problems:
            raise refusal(sorted(problems, key=lambda problem: problem.row or 0))
    mailing = mail.Mailing()
    return InvitedList([mail_invitation(each, admin, mailing.send) for each in stored], unchanged)


def _find_member(admin: Reviewer, person: PastedPerson) -> Reviewer | None:
    """The member whom an entry means. A list never changes one, so it refuses an entry that would."""
    everyone = members(admin.study)
    found = everyone.filter(user=find_user(person.name)) if person.name else everyone.filter(user__email=person.address)
    member = found.first()
    if member and not member.active:
        raise Conflict(f'"{member.name}" is a deactivated member. Reactivate them under Members, or give a fuller name')
    if member and member.user and person.address not in ("", member.user.email):
        raise Conflict(f'"{member.name}" is a member who does not have this address. For another, give a fuller name')
    return member
