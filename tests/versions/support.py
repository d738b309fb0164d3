"""Weeks of outputs, and reviewers who rate them by their words."""

import json
from itertools import count

from evaluations.importers.files import import_files
from evaluations.models import Task
from tests.cast import BEST, QUALITY, Team, import_study

_files = count()


def outputs(tool, cases=range(2), runs=1):
    """Each text starts with the number of its tool, which is the rating that `review` gives."""
    return [
        {"case": f"c{n}", "tool": tool, "run": run + 1, "text": f"{tool[1]} stars for case {n}, try {run}"}
        for n in cases
        for run in range(runs)
    ]


def start(folder, *tools, questions=(QUALITY, BEST), reviewers=1, cases=2, **rest):
    rows = [row for tool in tools for row in outputs(tool, range(cases))]
    return Team(import_study(folder, questions=questions, reviewers=reviewers, cases=cases, **{"outputs": rows} | rest))


def write(folder, content, suffix=".json"):
    path = folder / f"file{next(_files)}{suffix}"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def join(team, folder, tool, rows=None, named=True):
    path = write(folder, rows or outputs(tool))
    return import_files([path], team.study.slug, tool=tool if named else None, accept_masking=True)


def stars(sheet):
    return sorted(int(output["text"][0]) for output in sheet["outputs"])


def answers(sheet, rating=None):
    texts = {output["slot"]: output["text"] for output in sheet["outputs"]}
    fixed = {"audited": "not_located", "best": max(texts, key=texts.get, default="")}
    return [
        ask | {"label": fixed.get(ask["question"]) or rating or int(texts[ask["slot"]][0])} for ask in sheet["asks"]
    ]


def review(person, rating=None):
    """Lock all that is dealt to someone, and give the sheets."""
    sheets = []
    while sheet := person.next():
        reply = person.send("lock", sheet, *answers(sheet, rating))
        assert reply.status_code == 200, reply.content
        sheets.append(sheet)
    return sheets


def vacant_tasks(study):
    return Task.objects.filter(study=study, vacant=True).count()
