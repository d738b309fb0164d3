"""What comes before a site's first request."""

from evaluations import triggers
from evaluations.access import links
from reviewapp.cli.output import say, show


def setup() -> None:
    """Migrate the database and, if the site has no admin, print the link that creates one."""
    # A migration that was killed half way may have left them out.
    triggers.install()
    if link := links.issue_for_first_admin():
        say("Open this link to create the admin account. It works once.")
        show(link)
