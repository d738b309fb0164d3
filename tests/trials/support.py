"""A small study that is ready for a trial, and reviewers who are simulated through the API."""

from evaluations.blinding import exposures
from evaluations.references.freeze import freeze_set
from tests.cast import TEXT, D, N, Person, label, prediction

FOUND = {"question": "audited", "retriever": "bm25", "rank": 1, "start": 28, "end": 53}


def ready(make_team, cases=4, **rest):
    """Every case is documented, says the reference. The model agrees on even cases only."""
    rows = [{"case": f"c{n}", "text": f"{TEXT} ({n})"} for n in range(cases)] if isinstance(cases, int) else cases
    keys = [row["case"] for row in rows]
    contents = {
        "reference": "imported",
        "labels": [label(key, "source", "documented", stage="reference") for key in keys],
        "predictions": [
            prediction(key, "not_located" if n % 2 else "documented", spans=[[0, 27]], rationale="secret-RATIONALE")
            for n, key in enumerate(keys)
        ],
        "passages": [{"case": key, **FOUND} for key in keys],
    }
    team = make_team(cases=rows, **contents | rest)
    freeze_set(team.study, None)
    return team


def start(team, *people, **plan):
    names = [each.user.username for each in people or (team.ann, team.bo)]
    reply = team.lee.api("POST", "{study}/trials", {"reviewers": names, "seed": 1, **plan})
    assert reply.status_code == 201, reply.content
    return reply.json()


def join(team, *names):
    return [getattr(team, name) for name in names]


def simulated(team, count):
    return [Person(team.study, f"simulated-{number}") for number in range(count)]


def trial_work(person):
    """Their assignments, up to the first that is no part of a trial. The caller ends each."""
    while (assignment := person.next()) and assignment["aids"]:
        yield assignment


def reach(person, suggested):
    """Answer until an assignment comes that has suggestions from the start, or that has none."""
    for assignment in trial_work(person):
        if bool(assignment["aids"]["suggestions"]) == suggested:
            return assignment
        person.send("lock", assignment, N)
    raise AssertionError("They have no such assignment.")


def follow_suggestions(person):
    for assignment in trial_work(person):
        suggested = [each["label"] for each in assignment["aids"]["suggestions"]]
        person.send("lock", assignment, N if suggested == ["not_located"] else D, seconds=20 if suggested else 40)


def status(team):
    return team.lee.api("GET", "{study}/trials/1").json()


def results(team):
    exposures.unblind(team.ada.member)
    return team.ada.api("GET", "{study}/trials/1/results").json()
