"""Restores reviewers' guesses at the tools from history.jsonl."""

from evaluations.formats import cells
from evaluations.importers.labels import NAME_LENGTH
from evaluations.importers.load import Load
from evaluations.importers.rows import Row
from evaluations.models import Guess, Output

COUNTS = ("choices", "tools_in_slot")


def restore_guesses(load: Load, rows: list[Row]) -> None:
    case_ids = load.case_ids(rows)
    found = Output.everything.filter(case__in=case_ids).values_list("case", "tool", "run", "pk")
    outputs = {(case, tool, run): pk for case, tool, run, pk in found}
    made = set(Guess.everything.filter(output__case__in=case_ids).values_list("reviewer", "output"))
    new = []
    for row, case in zip(rows, case_ids, strict=True):
        name, output = row.need("reviewer", NAME_LENGTH), outputs.get((case or 0, row.key("tool"), row.run("run")))
        counts = [row.read(column, cells.integer) or 0 for column in COUNTS]
        at, guessed = row.read("at", cells.moment) or load.batch.created_at, row.key("guess")
        if case and output is None:
            row.refuse("tool", "this case has no such output")
        if not all(0 < count < 2**31 for count in counts):
            row.refuse("choices", "choices and tools_in_slot are whole numbers from 1")
        if not row.sound:
            continue
        key = (load.reviewer_id(name), output or 0)
        if key in made:
            row.refuse("", "an earlier entry has this reviewer's guess at this output")
        else:
            made.add(key)
            new.append((*key, guessed, *counts, at))
    load.insert(Guess, ("reviewer", "output", "tool", *COUNTS, "at"), new)
