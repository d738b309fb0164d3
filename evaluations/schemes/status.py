"""The status rule: what an item's answers and rulings make of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from evaluations.schemes.questions import NON_ANSWERS, Scheme


class Status(StrEnum):
    OPEN = "open"
    SINGLE = "single"
    AGREED = "agreed"
    PENDING = "pending"
    ADJUDICATED = "adjudicated"


class Queue(StrEnum):
    """Why an item is in the lead's queue."""

    DISPUTE = "dispute"  # Pending, and no lead has dealt with it as it now stands.
    CHALLENGE = "challenge"  # Settled, and contradicted by a revision or a late answer.
    OBJECTION = "objection"  # Ruled, and a reviewer has objected since.
    ASKED = "asked"  # Waiting for one more reviewer.
    KEPT = "kept"  # A lead kept it pending.


class Opinion(NamedTuple):
    """One reviewer's latest blind answer, and their latest revision if it says something else."""

    label: str
    origin: str
    at: datetime
    revised: str | None = None
    revised_at: datetime | None = None
    # When they first answered, if they have amended that since.
    first_at: datetime | None = None
    # They gave it after a lead's reply about the case.
    advised: bool = False


class Decision(NamedTuple):
    action: str
    label: str
    origin: str
    at: datetime


class Reopening(NamedTuple):
    """What can take an item back to a lead without being an opinion.

    `revisions` has the label and time of each one made since it was sent back, whatever its reviewer said before.
    """

    objected_at: datetime | None = None
    revisions: Sequence[tuple[str, datetime]] = ()


UNDISTURBED = Reopening()


@dataclass(frozen=True)
class ItemStatus:
    status: str
    label: str = ""
    origin: str = ""
    queue: str = ""


def compute_status(
    scheme: Scheme,
    wanted: int,
    opinions: Sequence[Opinion],
    decisions: Sequence[Decision],
    closed: bool = False,
    reopening: Reopening = UNDISTURBED,
) -> ItemStatus:
    """Work out an item's status, label and queue. `decisions` run from the oldest to the newest.

    `closed` says that no more answers can come, so that whatever would wait for one goes to a lead.
    """
    if not scheme.adjudicated:
        return ItemStatus("")
    status, label, origin = _settle(scheme, wanted, opinions, decisions)
    status = Status.PENDING if closed and status == Status.OPEN else status
    queue = _queue(scheme, status, label, opinions, decisions, reopening.revisions)
    if closed and queue == Queue.ASKED:
        queue = Queue.CHALLENGE if label else Queue.DISPUTE
    if queue != Queue.ASKED and is_objected(reopening.objected_at, decisions):
        queue = Queue.OBJECTION
    return ItemStatus(status, label, origin, queue)


def is_objected(objected_at: datetime | None, decisions: Sequence[Decision]) -> bool:
    """Whether an objection is open: no lead has ruled since, or kept the item pending."""
    decided = [decision.at for decision in decisions if decision.action != "ask"] if objected_at else []
    return bool(objected_at and decided and decided[-1] < objected_at)


def is_second_look(at: datetime, suggestion: str | None, sent_back_at: datetime | None) -> bool:
    """Whether a revision answers a sending back. One that stands beside a suggestion answers that instead."""
    return sent_back_at is not None and at > sent_back_at and not suggestion


def _settle(
    scheme: Scheme, wanted: int, opinions: Sequence[Opinion], decisions: Sequence[Decision]
) -> tuple[Status, str, str]:
    if decided := [decision for decision in decisions if decision.action != "ask"]:
        last = decided[-1]
        return (Status.ADJUDICATED, last.label, last.origin) if last.action == "rule" else (Status.PENDING, "", "")
    labels = [opinion.label for opinion in opinions]
    if not labels:
        return Status.OPEN, "", ""
    if any(label in NON_ANSWERS for label in labels) or (label := scheme.consensus(labels)) is None:
        return Status.PENDING, "", ""
    if len(labels) < wanted:
        return Status.OPEN, "", ""
    # An advised answer fills a seat and can start a dispute, but it confirms nothing: a lead rules in its place.
    alone = [opinion for opinion in opinions if not opinion.advised]
    if wanted > max(len(alone), 1):
        return Status.PENDING, "", ""
    counted = alone or opinions[:1]
    origins = {opinion.origin for opinion in counted}
    label = scheme.consensus([opinion.label for opinion in counted]) or label
    return Status.SINGLE if len(counted) == 1 else Status.AGREED, label, "mixed" if len(origins) > 1 else origins.pop()


def _queue(
    scheme: Scheme,
    status: Status,
    label: str,
    opinions: Sequence[Opinion],
    decisions: Sequence[Decision],
    second_looks: Sequence[tuple[str, datetime]],
) -> str:
    last = decisions[-1] if decisions else None
    revisions = [(each.revised, each.revised_at) for each in opinions if each.revised and each.revised_at]
    revisions += second_looks
    if last is None:
        news = [revised for revised, _ in revisions]
    else:
        answers = [(opinion.label, opinion.at) for opinion in opinions]
        news = [said for said, at in answers + revisions if at > last.at]
        if last.action == "ask":
            if not any((opinion.first_at or opinion.at) > last.at for opinion in opinions):
                return Queue.ASKED
            # The lead asked so as to decide, so it goes back to them whatever the new answer says.
            if label:
                return Queue.CHALLENGE
    if status == Status.PENDING:
        return Queue.KEPT if last and not news else Queue.DISPUTE
    if label and any(said not in NON_ANSWERS and scheme.consensus([label, said]) is None for said in news):
        return Queue.CHALLENGE
    return ""
