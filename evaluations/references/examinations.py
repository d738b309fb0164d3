"""How often a study's documents have had their results looked at, under a seal here or in any other study.

The count is keyed on each text's content, so new seeds, new splits and copies all inherit it. Of a look that was
taken elsewhere, only the fact is known.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from evaluations.corpus.chunks import chunks
from evaluations.corpus.splits import sealed_splits
from evaluations.corpus.texts import counted_cases, text_digests
from evaluations.models import Case, Examined, Opening, Study


@dataclass(frozen=True)
class Look:
    # In ISO form, as a stored report holds it.
    at: str
    # The reviewer's id and name; None for the operator at the command line.
    reviewer: int | None
    by: str | None
    splits: list[str]
    reason: str


@dataclass(frozen=True)
class Freshness:
    sealed: list[str]
    sealed_cases: int
    # Every look, and those among them that were not taken in this study.
    examined: int
    elsewhere: int
    looks: list[Look]


def freshness(study: Study) -> Freshness:
    openings = list(Opening.objects.filter(study=study).select_related("reviewer").order_by("pk"))
    elsewhere = len(_examined(study).keys() - {each.uid for each in openings})
    sealed = sealed_splits(study)
    return Freshness(
        sealed=sealed,
        sealed_cases=Case.objects.filter(study=study, exclusion="", split__in=sealed).count(),
        examined=len(openings) + elsewhere,
        elsewhere=elsewhere,
        looks=[_look(each) for each in openings],
    )


def _look(opening: Opening) -> Look:
    at, by = opening.at.isoformat(timespec="seconds"), opening.reviewer.name if opening.reviewer else None
    return Look(at, opening.reviewer_id, by, opening.splits, opening.reason)


def examined_entries(study: Study) -> Iterator[dict[str, Any]]:
    """The history entries by which the count of looks follows this study's texts, and no others, to another site."""
    for opening, texts in sorted(_examined(study).items()):
        yield from ({"opening": str(opening), "texts": chunk} for chunk in chunks(sorted(texts)))


def _examined(study: Study) -> dict[UUID, list[str]]:
    found = defaultdict(list)
    if Examined.objects.exists():
        for chunk in chunks(text_digests(counted_cases(study))):
            for opening, text in Examined.objects.filter(digest__in=chunk).values_list("opening", "digest"):
                found[opening].append(text)
    return found
