"""Comparisons that stop when decided. Each output's text says the rating that simulated reviewers give it."""

from evaluations.models import Study
from tests.cast import QUALITY
from tests.jobs.running import run_due


def output_rows(tools, cases):
    """`tools` gives each one's rating, or a function from the case's number to that."""
    return [
        {"case": f"c{n}", "tool": tool, "text": f"{rating(n) if callable(rating) else rating} stars, {tool[::-1]} {n}"}
        for n in range(cases)
        for tool, rating in tools.items()
    ]


def contest(tools, cases=30, **rest):
    """The arguments for `make_study`. Cases stand in the stored order by their numbers."""
    rows = [{"case": f"c{n}", "prompt": f"Question {n}", "deal_order": n} for n in range(cases)]
    settings = {"questions": [QUALITY], "reviewers": 1, "stop": "when_decided"}
    return settings | {"cases": rows, "outputs": output_rows(tools, cases)} | rest


def rated_elsewhere(tools, cases, reviewer="sim"):
    """Rows of the labels table for the first cases, so that a test need not lock them."""
    said = {"question": "quality", "reviewer": reviewer, "origin": "human"}
    return [said | {"label": int(row.pop("text")[0]), **row} for row in output_rows(tools, cases)]


def answers_to(sheet):
    stars = {each["slot"]: int(each["text"][0]) for each in sheet["outputs"]}
    said = {"quality": stars.get, "errors": lambda slot: [], "best": lambda slot: max(stars, key=stars.get)}
    return [{**ask, "label": said[ask["question"]](ask["slot"])} for ask in sheet["asks"]]


def lock(person, sheet):
    reply = person.send("lock", sheet, *answers_to(sheet))
    assert reply.status_code == 200, reply.content
    run_due()
    return sheet


def review(person, most=1_000):
    """Lock what is dealt, with the jobs run after each lock, and give the screens."""
    run_due()
    sheets = []
    while len(sheets) < most and (sheet := person.next()):
        sheets.append(lock(person, sheet))
    return sheets


def reason(person):
    """Why they get no work, or None if they get some."""
    run_due()
    return person.api("POST", "{study}/next").headers.get("Blindreview-Reason")


def tools_on(sheet):
    return sorted(each["text"].split()[2][::-1] for each in sheet["outputs"])


def number_of(sheet):
    return int(sheet["outputs"][0]["text"].split()[3])


def fresh(study):
    return Study.objects.get(pk=study.pk)
