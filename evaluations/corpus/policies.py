"""Finds each case's policy: the system messages that all tools shared when the case got its first outputs.

It then stays, whatever later tools were told, so that what reviewers see never depends on those tools' settings.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from evaluations.corpus.chunks import chunks
from evaluations.models import Batch, Case, Output
from evaluations.models.bulk import among

Instructions = tuple[str, ...]


class FoundPolicy(NamedTuple):
    case: int
    # Whether the case came with the batch.
    is_new: bool
    text: str
    # Whether it is yet to be stored.
    changed: bool
    # How many of the batch's outputs have system messages that it leaves hidden.
    differing: int


def find_policies(batch: Batch) -> Iterator[FoundPolicy]:
    """The policy of each case to which a batch brings outputs, where it has one or might have."""
    outputs = Output.everything.filter(Q(batch=None) | Q(batch__visible=True) | Q(batch=batch), study=batch.study_id)
    own = Output.everything.filter(batch=batch)
    touched = own.filter(Q(has_messages=True) | Q(case__policy_is_shared=True)).values_list("case", flat=True)
    if not (case_ids := sorted(set(touched))):
        return
    # A run that failed may not say what it was told.
    telling = outputs.filter(Q(error="") | Q(has_messages=True))
    tools, users = set(telling.values_list("tool", flat=True).distinct()), _users(telling)
    for chunk in chunks(case_ids, 100):
        told: dict[int, list[tuple[bool, Instructions]]] = defaultdict(list)
        for case, came_with, preamble in telling.filter(case__in=among(chunk)).values_list("case", "batch", "preamble"):
            told[case].append((came_with == batch.pk, _instructions(preamble)))
        earlier = set(
            outputs.filter(case__in=among(chunk), error="").exclude(batch=batch).values_list("case", flat=True)
        )
        cases = Case.everything.filter(pk__in=among(chunk)).values_list("pk", "batch", "policy", "policy_is_shared")
        for case, came_with, stored, is_shared in cases:
            policy = stored
            if case not in earlier and (is_shared or not stored):
                # A tool that has no output here must have been told the same elsewhere.
                shared = _shared([each for _, each in told[case]])
                policy = "\n\n".join(each for each in shared if users[_key(each)] == tools)
            differing = sum(is_own and "\n\n".join(each) not in ("", policy) for is_own, each in told[case])
            yield FoundPolicy(case, came_with == batch.pk, policy, policy != stored, differing)


def store_policies(found: Iterable[FoundPolicy]) -> None:
    for each in found:
        Case.everything.filter(pk=each.case).update(policy=each.text, policy_is_shared=bool(each.text))


def _instructions(preamble: list[dict[str, Any]]) -> Instructions:
    return tuple(message["content"] for message in preamble if message["role"] == "system")


def _shared(told: list[Instructions]) -> list[str]:
    """The messages that all have. One provider takes as one message what another takes as several."""
    if len(whole := {"\n\n".join(each) for each in told}) == 1:
        return list(whole)
    return [message for message in dict.fromkeys(min(told, default=())) if all(message in each for each in told)]


def _users(outputs: QuerySet[Output]) -> dict[bytes, set[str]]:
    """The tools that were ever given each system message."""
    users = defaultdict(set)
    for tool, preamble in outputs.filter(has_messages=True).values_list("tool", "preamble").iterator(100):
        for message in (*_instructions(preamble), "\n\n".join(_instructions(preamble))):
            users[_key(message)].add(tool)
    return users


def _key(message: str) -> bytes:
    return sha256(message.encode()).digest()
