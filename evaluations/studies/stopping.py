"""Where a study stands with `stop = "when_decided"`, and when the next look at its verdicts is due.

`reports.looks` takes the look, in a job.
"""

from evaluations.jobs.keys import function_of
from evaluations.jobs.queue import enqueue
from evaluations.models import Job, Study
from evaluations.schemes.validation import Strict, Text

# A look reads the whole study, so the changes between two looks grow with those so far: by one in this many.
LOOK_EVERY = 20
LOOK_JOB = "review.look"


class Standing(Strict):
    """What the last look found. It names tools, so nobody who is blind may be sent any of it."""

    tools: tuple[Text, ...] = ()
    # These need no more review. Those that are `kept` still stand beside the tools that are held against them.
    spared: tuple[Text, ...] = ()
    kept: tuple[Text, ...] = ()
    # The rounds of tools whose review had ended when a later version came, and those that an admin resumed.
    ended: tuple[int, ...] = ()
    resumed: tuple[int, ...] = ()
    # The study's revision when the newest tool came.
    since: int = 0


def is_decided(study: Study) -> bool:
    """Whether the review has ended because its result is decided. Any member may know that, but not why."""
    return study.decided_at is not None


def stops_when_decided(study: Study) -> bool:
    return study.settings.get("stop") == "when_decided"


def is_watched(study: Study) -> bool:
    """Whether looks are taken. One that is closed or not yet open has no review to end, but can lose its verdict."""
    return stops_when_decided(study) and (study.state in (Study.State.OPEN, Study.State.PAUSED) or is_decided(study))


def read_standing(study: Study) -> Standing:
    return Standing.model_validate(study.stopping)


def is_reviewed_no_more(study: Study, tool: str) -> bool:
    """Whether stopping has ended this tool's review, with the study's or before it."""
    standing = read_standing(study)
    return is_decided(study) or (tool in standing.spared and tool not in standing.kept)


def awaits_look(study: Study) -> bool:
    """Whether a look that could end the review, or start it again, has been asked for and is not yet taken."""
    return is_watched(study) and Job.objects.filter(study=study, function=LOOK_JOB, finished_at=None).exists()


def changes_until_next_look(so_far: int) -> int:
    return 1 + so_far // LOOK_EVERY


def ask_for_look_if_due(study: Study) -> None:
    """Ask for a look if enough has changed since the last. After the last seat or a decision, any change is enough."""
    if is_watched(study):
        wait = changes_until_next_look(study.look_revision - study.stopping.get("since", 0))
        if is_decided(study) or not study.free_seats or study.revision >= study.look_revision + wait:
            ask_for_look(study)


def ask_for_look(study: Study) -> None:
    """Have a job look at the verdicts, unless nothing has changed since that was last asked for."""
    if is_watched(study) and study.revision > study.look_revision:
        study.look_revision = study.revision
        Study.objects.filter(pk=study.pk).update(look_revision=study.revision)
        enqueue(function_of(LOOK_JOB), study)
