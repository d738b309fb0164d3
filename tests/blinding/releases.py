"""A study that gains a version after its first results were read."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluations.assignment.work_left import count_work_left
from evaluations.importers.files import import_files
from tests.cast import CORRECT

CASES = ("c0", "c1")
WORDS = {"v1": "First", "v2": "Second", "v3": "Third", "v4": "Fourth"}


def outputs(*tools, cases=CASES):
    return [{"case": case, "tool": tool, "text": f"{WORDS[tool]} reply to {case}."} for case in cases for tool in tools]


def first_week(**changes):
    cases = [{"case": case, "prompt": f"Question {case}?"} for case in CASES]
    return {"questions": [CORRECT], "cases": cases, "outputs": outputs("v1", "v2"), "reviewers": 1} | changes


def bring(study, by=None, replace=False, **tables):
    with TemporaryDirectory() as folder:
        for name, rows in tables.items():
            Path(folder, f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        paths = sorted(Path(folder).iterdir())
        return import_files(paths, study.slug, by=by and by.user, accept_masking=True, replace_rows=replace)


def texts(sheet):
    return sorted(each["text"] for each in sheet["outputs"])


def judge(person, label=lambda text: "yes"):
    """Answer all that is dealt, and give the screens. The work shown beforehand must be the work dealt."""
    promised, sheets = count_work_left(person.member).screens, []
    while sheet := person.next():
        answers = [
            {"question": "correct", "slot": each["slot"], "label": label(each["text"])} for each in sheet["outputs"]
        ]
        reply = person.send("lock", sheet, *answers)
        assert reply.status_code == 200, reply.content
        sheets.append(sheet)
    assert promised == len(sheets)
    return sheets


def shown_words(sheets):
    return {text.split()[0] for sheet in sheets for text in texts(sheet)}
