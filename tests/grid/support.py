from urllib.parse import urlencode

from evaluations.blinding import exposures
from evaluations.models import Case
from tests.cast import label

ERRORS = {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output"}


def unblinded(team):
    exposures.unblind(team.ada.member)
    return team.ada


def results(person, **view):
    reply = person.api("GET", "{study}/results?" + urlencode(view, doseq=True))
    assert reply.status_code == 200, reply.text
    return reply.json()


def keys(person, **view):
    return [row["key"] for row in results(person, **view)["results"]]


def cells(person, case, **view):
    """By column, each line's words and how it stands."""
    [row] = [row for row in results(person, **view)["results"] if row["key"] == case]
    return {cell["column"]: [(line["words"], line["standing"]) for line in cell["lines"]] for cell in row["cells"]}


def uid(key):
    return str(Case.with_exercises.get(key=key).uid)


def vote(case, reviewer, tool, other, outcome):
    return label(case, reviewer, outcome, question="best", tool=tool, other_tool=other)
