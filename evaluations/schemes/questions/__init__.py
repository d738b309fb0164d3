"""The types of question, a module each. Other code asks a `Scheme` what it can do, and not which type it is."""

from collections.abc import Mapping
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.schemes.questions.base import ABSTAIN, NON_ANSWERS, UNREADABLE, Name, Scheme, fold
from evaluations.schemes.questions.choice import REWORK, Choice, Rework
from evaluations.schemes.questions.evidence import DOCUMENTED, EVIDENCE_STATES, Evidence
from evaluations.schemes.questions.nominal import Labelled
from evaluations.schemes.questions.preference import OPPOSITE, VOTES, Preference
from evaluations.schemes.questions.scale import Scale
from evaluations.schemes.questions.tags import DEFAULT_TAGS, Tags
from evaluations.schemes.questions.text import FreeText
from evaluations.schemes.validation import validated

__all__ = [
    "ABSTAIN",
    "DEFAULT_TAGS",
    "DOCUMENTED",
    "EVIDENCE_STATES",
    "NON_ANSWERS",
    "OPPOSITE",
    "REWORK",
    "TYPES",
    "UNREADABLE",
    "VOTES",
    "Labelled",
    "Name",
    "Preference",
    "Scheme",
    "fold",
    "read_scheme",
]

TYPES: dict[str, type[Scheme]] = {
    "evidence": Evidence,
    "choice": Choice,
    "rework": Rework,
    "scale": Scale,
    "tags": Tags,
    "preference": Preference,
    "text": FreeText,
}


def read_scheme(definition: Mapping[str, Any], file: str = "") -> Scheme:
    within = f"questions.{definition.get('key', '?')}"
    kind = fold(definition.get("type", ""))
    if kind not in TYPES:
        raise Invalid(Problem(f"type must be one of {', '.join(TYPES)}", file=file, field=within))
    return validated(TYPES[kind], {**definition, "type": kind}, file, within)
