"""Refusals that a user can act on. Pages, the API and commands show them as they are, without a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """One thing wrong with some input: a row of a file, or a field of a form."""

    cause: str
    file: str = ""
    row: int | None = None
    field: str = ""

    def __str__(self) -> str:
        place = ", ".join(part for part in (self.file, f"row {self.row}" if self.row else "", self.field) if part)
        return f"{place}: {self.cause}" if place else self.cause


class BadValue(Problem):
    """A value of the wrong kind or size. Its cause makes sense only beside its field."""


class NamedProblem(Problem):
    """Its field is a name that the user typed, such as a case's."""


class Refusal(Exception):
    """The request was understood and changed nothing."""

    status = 400
    headers: dict[str, str] = {}


class Invalid(Refusal):
    """Bad input, with every problem that was found in it."""

    def __init__(self, problems: str | Problem | Iterable[Problem]) -> None:
        if isinstance(problems, str):
            problems = Problem(problems)
        self.problems = [problems] if isinstance(problems, Problem) else list(problems)
        super().__init__("\n".join(map(str, self.problems)))


class Forbidden(Refusal):
    """A member may not do or see this, or not yet."""

    status = 403


class NotFound(Refusal):
    """It does not exist, or the caller may not know that it does."""

    status = 404


class Conflict(Refusal):
    """Something else happened first."""

    status = 409


class TooMany(Refusal):
    """A rate limit. It lifts within `seconds`."""

    status = 429
    seconds = 60
    headers = {"Retry-After": str(seconds)}
