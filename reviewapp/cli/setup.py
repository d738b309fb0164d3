"""What comes before a site's first request."""

from evaluations import triggers
from evaluations.access import links
from reviewapp.cli.output import say, show


def setup() -> None:
    """Prepare a site that `serve` does not run. It migrates, and prints the first admin's link if there is none."""
    # A migration that was killed half way may have left them out.
    triggers.install()
    if link := links.issue_for_first_admin():
        say("Open this link to create the admin account. It works once.")
        show(link)
