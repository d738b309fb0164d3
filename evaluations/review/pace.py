"""Running totals of how a reviewer works, so that a lead can see them without reading every assignment."""

from evaluations.blinding.layout import Layout

FIELDS = ("locked_count", "seconds_total", "hurried_count", "skips_in_a_row")
# About 100 words: far beyond anyone's reading speed, because a long document is searched rather than read.
CHARACTERS_A_SECOND = 600
LEAST_SECONDS = 2


def count_lock(layout: Layout) -> None:
    """Add a lock to its reviewer's totals.

    The caller stores the reviewer's `FIELDS`. A script that reports no time is timed from the deal.
    """
    assignment, reviewer = layout.assignment, layout.assignment.reviewer
    assert assignment.ended_at
    seconds = assignment.seconds or (assignment.ended_at - assignment.dealt_at).total_seconds()
    characters = len(layout.case.citable) + sum(len(output.text) for output in layout.texts.values())
    reviewer.locked_count += 1
    reviewer.seconds_total += seconds
    reviewer.hurried_count += seconds < max(LEAST_SECONDS, len(layout.items) + characters / CHARACTERS_A_SECOND)
    reviewer.skips_in_a_row = 0
