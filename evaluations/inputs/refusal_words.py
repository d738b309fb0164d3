"""A refusal as a page says it: in sentences, with a field by its label and never by its name in the API."""

import re
from collections.abc import Mapping

from django.utils.text import capfirst

from evaluations.errors import BadValue, Invalid, NamedProblem, Problem, Refusal
from evaluations.schemes.label_words import SETTING_WORDS, spoken


def say_refusal(refusal: Refusal | None, labels: Mapping[str, str] | None = None) -> str:
    """One line for each problem. `labels` gives a form's own words for some fields."""
    if not isinstance(refusal, Invalid):
        return str(refusal or "")
    return "\n".join(dict.fromkeys(say_problem(problem, labels) for problem in refusal.problems))


def say_problem(problem: Problem, labels: Mapping[str, str] | None = None) -> str:
    """A file's problem keeps its file, row and column, and one without a field is a sentence already."""
    if problem.file or problem.row or not (problem.field or problem.cause[:1].islower()):
        return str(problem)
    cause = problem.cause if problem.cause.endswith((".", "?", "!")) else f"{problem.cause}."
    if isinstance(problem, BadValue) and cause.startswith("choose '"):
        cause = re.sub(r"'(\w+)'", lambda choice: f"“{spoken(choice[1])}”", cause)
    label = (labels or {}).get(problem.field) or _label(problem)
    if label:
        return f"{label}: {cause}"
    # A cause of no field may begin with someone's name.
    return capfirst(cause) if problem.field else problem.cause


def _label(problem: Problem) -> str:
    if isinstance(problem, NamedProblem):
        return f"“{problem.field}”"
    names = [part for part in problem.field.split(".") if part.isidentifier()]
    if known := next((SETTING_WORDS[name] for name in reversed(names) if name in SETTING_WORDS), None):
        return known
    # Our own causes say what they are about. A check of a value's shape does not.
    return spoken(names[-1]) if names and isinstance(problem, BadValue) else ""
