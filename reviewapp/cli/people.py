"""The operator's way to let people and scripts in."""

from typing import Annotated

import typer
from django.db import transaction

from evaluations.access import accounts, links, tokens, ways_in
from evaluations.errors import Conflict
from evaluations.models import Role, User
from evaluations.studies import invitations
from evaluations.studies.lifecycle import find_study
from reviewapp.cli.output import say, show

Name = Annotated[str, typer.Argument(metavar="NAME", help="The name that the person signs in with.")]


def invite(
    name: Name,
    study: Annotated[str | None, typer.Option(metavar="SLUG", help="Leave out to get a link for an account.")] = None,
    role: Annotated[
        Role | None, typer.Option(case_sensitive=False, help="By default a member's own role, or else annotator.")
    ] = None,
    email: Annotated[str, typer.Option(help="Their address. The link is sent there too, if mail is set up.")] = "",
    existing: Annotated[
        bool, typer.Option("--existing", help="If an account has this name, its owner is the person meant.")
    ] = False,
    sign_out: Annotated[
        bool, typer.Option("--sign-out", help="Without --study: make the link the only way into the account.")
    ] = False,
) -> None:
    """Add a member to a study and print a one-time sign-in link."""
    if study is not None:
        if sign_out:
            raise typer.BadParameter("--sign-out is for a whole account, so leave out --study.")
        known = User.objects.filter(username=name).exists()
        try:
            invitation = invitations.invite(find_study(study), name, role, None, email, existing or None)
        except invitations.NameTaken as taken:
            raise Conflict(f"{taken}\nAdd --existing if you mean that person, or use another name.") from None
        if known:
            say(f'"{name}" has an account already, and the link opens it. For someone else, use another name.')
        say(f"{invitation.member.name} has the role {invitation.member.role} in {study}.")
        if email:
            say(invitation.mail_error or f"The link was sent to {invitation.mailed_to}.")
        if holders := ", ".join(user.username for user in accounts.require_user(name).link_holders.all()):
            say(f"This account is not new. These admins have held a link to it, and may have kept a way in: {holders}.")
        link = invitation.link
    elif role is not None or email:
        raise typer.BadParameter(f"{'A role' if role else 'An address'} needs --study.")
    else:
        user = accounts.require_user(name)
        with transaction.atomic():
            if sign_out:
                ways_in.shut_out(user)
            link = links.issue(user)
        outcome = "no longer work" if sign_out else "still work; --sign-out ends them"
        say(f'The link opens the account "{user.username}". Its earlier {ways_in.CLOSED} {outcome}.')
    say(f"This link works once, within {links.LIFETIME.days} days.")
    show(link)


def token(name: Name, label: Annotated[str, typer.Option(help="What it is for.")] = "Command line") -> None:
    """Print a new API token."""
    show(tokens.issue(accounts.require_user(name), label))
