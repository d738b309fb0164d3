"""Collects what is wrong with an import, so that it is all said at once and yet can be read."""

from collections import Counter
from dataclasses import replace

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits


class Problems:
    """The problems found so far.

    Each column of each file has its own allowance, so that one repeated fault cannot hide the others.
    """

    def __init__(self) -> None:
        self._named: dict[Problem, None] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._last: Problem | None = None

    def add(self, problem: Problem) -> None:
        # A row is read once for each tool's column, and a sheet once for each table that it holds.
        if problem == self._last or problem in self._named:
            return
        self._last = problem
        self._counts[problem.file, problem.field] += 1
        if self._counts[problem.file, problem.field] <= limits.PROBLEMS:
            # A cause may quote a cell of any length.
            cause = problem.cause if len(problem.cause) < 500 else f"{problem.cause[:200]}…{problem.cause[-200:]}"
            self._named[replace(problem, cause=cause)] = None

    def refuse_if_any(self) -> None:
        if not self._named:
            return
        files = list(dict.fromkeys(file for file, _ in self._counts))
        more = [
            Problem(f"{count - limits.PROBLEMS:,} more bad rows are not listed", file, field=field)
            for (file, field), count in self._counts.items()
            if count > limits.PROBLEMS
        ]
        raise Invalid(sorted(self._named, key=lambda each: (files.index(each.file), each.row or 0)) + more)
