"""Quiz studies for the tests of scorers. Their reviewers are simulated."""

from evaluations.models import Prediction
from evaluations.reports.snapshots import take_snapshot
from tests.cast import CORRECT
from tests.jobs.running import run_due

PASSES = {**CORRECT, "pass": ["yes"]}
DECOY = "Canberra is a city, but the capital is Sydney"


def quiz(*texts, reference="Canberra", **rest):
    """A study with one case for each output."""
    return {
        "questions": [PASSES],
        "cases": [{"case": f"c{n}", "prompt": f"Capital {n}?", "reference": reference} for n in range(len(texts))],
        "outputs": [{"case": f"c{n}", "tool": "bot", "text": text} for n, text in enumerate(texts)],
        **rest,
    }


def verdict(number, model, passed, tool="bot"):
    return {"case": f"c{number}", "tool": tool, "question": "correct", "model": model, "label": ("no", "yes")[passed]}


def judged(count=100, first=0, **rest):
    """Even outputs are right. `strict` passes every fourth, and `fair` the right ones."""
    numbers = range(first, first + count)
    return {
        "questions": [PASSES],
        "reviewers": 1,
        "cases": [{"case": f"c{n}", "prompt": f"Question {n}"} for n in numbers],
        "outputs": [{"case": f"c{n}", "tool": "bot", "text": str(n)} for n in numbers],
        "predictions": [
            verdict(n, name, n % step == 0) for name, step in (("strict", 4), ("fair", 2)) for n in numbers
        ],
        **rest,
    }


def review_all(person, right=lambda text: int(text) % 2 == 0):
    """Answer until nothing is left, and give the texts that were shown."""
    shown = []
    while assignment := person.next():
        answers = [
            {"question": "correct", "slot": output["slot"], "label": ("no", "yes")[right(output["text"])]}
            for output in assignment["outputs"]
        ]
        assert person.send("lock", assignment, *answers).status_code == 200
        shown += [output["text"] for output in assignment["outputs"]]
    return shown


def run(admin, name):
    """Run a scorer's job, and give its predictions in the order of the outputs."""
    reply = admin.api("POST", "{study}/scorers/run", {"name": name})
    assert reply.status_code == 202, reply.content
    run_due()
    return list(Prediction.objects.filter(model_run__model=name, study__slug=admin.slug).order_by("item"))


def define(admin, kind, name=None, **settings):
    return admin.api("POST", "{study}/scorers", {"name": name or kind, "kind": kind, **settings})


def scored(admin, kind, name=None, **settings):
    reply = define(admin, kind, name, **settings)
    assert reply.status_code == 201, reply.content
    return run(admin, name or kind)


def draw(admin, budget, **rest):
    return admin.api("POST", "{study}/sample", {"budget": budget, "seed": 1, **rest})


def audit(study):
    return take_snapshot(study).report["scorers"]["correct"]
