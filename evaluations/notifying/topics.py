"""The events that people and programs can be told of."""

from enum import StrEnum
from typing import Self


class Topic(StrEnum):
    """An event's name in a webhook, its words, and the route of the page that it leads to."""

    heading: str
    sentence: str
    route: str

    def __new__(cls, name: str, heading: str = "", sentence: str = "", route: str = "") -> Self:
        member = str.__new__(cls, name)
        member._value_, member.heading, member.sentence, member.route = name, heading, sentence, route
        return member

    IMPORT_DONE = "import.done", "Import done", "An import has finished.", "overview"
    IMPORT_FAILED = "import.failed", "Import failed", "Files could not be imported, so nothing was added.", "setup"
    REVIEW_FINISHED = "review.finished", "Review finished", "Every planned review has been done.", "overview"
    REVIEW_DECIDED = "review.decided", "Review decided", "The review has ended: it has enough answers.", "overview"
    DISPUTES_WAITING = "disputes.waiting", "Disagreements waiting", "Disagreements are waiting for a lead.", "queue"
    DECISION_SIGNED = "decision.signed", "Decision signed", "A decision has been signed.", "decision"
    DECISION_DUE = "decision.due", "Decision due", "The signed decision is due for another look.", "decision"
    TEST = "webhook.test", "Test", "An admin has sent this to try a webhook.", "notifications"


SUBSCRIBABLE = tuple(topic for topic in Topic if topic != Topic.TEST)
FOR_ADMINS = (Topic.IMPORT_DONE, Topic.IMPORT_FAILED)
