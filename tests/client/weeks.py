"""Four versions of an invented help desk, whose replies say how good they are. Its reviewers are simulated."""

import csv

CASES = 40
SOLVED = {"key": "solved", "prompt": "Solved?", "type": "choice", "about": "output", "labels": ["yes", "no"]}
STUDY = {
    "slug": "support-bot",
    "title": "Support bot",
    "reviewers": 1,
    "questions": [SOLVED | {"pass": ["yes"]}],
    "decision": {"primary": "solved", "baseline": "v1", "max_drop": 0.1},
}
CHANGED = set(range(0, CASES, 2))
PLANTED = {10, 22, 34}
# The cases that each version gets wrong. v3 keeps v1's reply wherever it is not CHANGED.
WRONG = {"v1": {0, 1, 2, 3}, "v2": {0, 1, 5}, "v3": {1, 3} | PLANTED, "v4": set(range(30))}
OPENINGS = {"v1": "first", "v2": "to begin", "v3": "start here", "v4": "one thing"}


def reply(version, case):
    if version == "v3" and case not in CHANGED:
        return reply("v1", case)
    advice = "we cannot help with that" if case in WRONG[version] else "restart the router"
    return f"About request {case}, {OPENINGS[version]}: {advice}."


def verdict(text):
    return "no" if "cannot help" in text else "yes"


def write_version(folder, version, cases=CASES):
    path = folder / f"{version}.csv"
    with path.open("w", newline="") as file:
        rows = ([f"c{case}", f"Request {case}: my line is down.", reply(version, case)] for case in range(cases))
        csv.writer(file).writerows([["id", "prompt", "output"], *rows])
    return path
