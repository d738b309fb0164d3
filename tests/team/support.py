"""Studies with practice and check cases, whose right answer is always "not located"."""

from tests.cast import TEXT, N, label


def with_exercises(ordinary=2, practice=0, check=0, **rest):
    """The arguments for `make_team`. Each text ends with its case's key."""
    keys = {
        f"{kind[:1] or 'r'}{n}": kind
        for kind, count in (("", ordinary), ("practice", practice), ("check", check))
        for n in range(count)
    }
    return {
        "cases": [{"case": key, "text": f"{TEXT} {key}", "exercise": kind} for key, kind in keys.items()],
        "labels": [
            label(key, "source", "not_located", stage="reference", note="Nothing says so.")
            for key, kind in keys.items()
            if kind
        ],
        **rest,
    }


def key(assignment):
    return assignment["case"]["text"].split()[-1]


def work_through(person, answer=N, **rest):
    """Lock everything that they are dealt, and give those assignments."""
    dealt = []
    while assignment := person.next():
        assert person.send("lock", assignment, answer, **rest).status_code == 200
        dealt.append(assignment)
    return dealt


def row(lead, name, route="team"):
    return next(each for each in lead.api("GET", f"{{study}}/{route}").json()["results"] if each["name"] == name)
