"""Restores reviewers' guesses at the tools from history.jsonl."""

from evaluations.formats import cells
from evaluations.importers.load import Load, Values
from evaluations.importers.rows import Row
from evaluations.models import Guess
from evaluations.models.bulk import among

COUNTS = ("choices", "tools_in_slot")


def restore_guesses(load: Load, rows: list[Row]) -> None:
    outputs = load.output_ids(rows)
    earlier = Guess.everything.filter(output__in=among(set(filter(None, outputs))))
    made: set[Values] = set(earlier.values_list("reviewer", "output"))
    new = []
    for row, output in zip(rows, outputs, strict=True):
        counts = [row.read(column, cells.integer) or 0 for column in COUNTS]
        if not all(0 < count < 2**31 for count in counts):
            row.refuse("choices", "choices and tools_in_slot are whole numbers from 1")
        at, guessed, key = load.moment(row), row.key("guess"), (load.reviewer_id(row), output)
        if key in made:
            row.refuse("", "an earlier entry has this reviewer's guess at this output")
        if row.sound:
            made.add(key)
            new.append((*key, guessed, *counts, at))
    load.insert(Guess, ("reviewer", "output", "tool", *COUNTS, "at"), new)
