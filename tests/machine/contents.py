"""The invented study that the machine works on. Whatever is hidden carries a marker."""

from random import Random

from tests.cast import EVIDENCE, TEXT, label, prediction

# Nobody who is still blind may receive the first; only a suggestion holds the second.
HIDDEN, SUGGESTED = "hushed", "hinted"
TOOLS = (f"{HIDDEN}north", f"{HIDDEN}south")
MODEL = f"{HIDDEN}model"
PASSES = {
    "key": "ok",
    "prompt": "Right?",
    "type": "choice",
    "about": "output",
    "labels": ["yes", "no"],
    "pass": ["yes"],
}
WORDS = TEXT.lower().replace(".", "").split()


def note_by(name):
    return f"private to {name}."


def key(number):
    return f"{HIDDEN}key{number}"


def text(number):
    return f"{TEXT} {' '.join(Random(number).choices(WORDS, k=30))}"


def case_row(number, family, same_text_as=None, **rest):
    return {
        "case": key(number),
        "text": text(number if same_text_as is None else same_text_as),
        "family": f"{HIDDEN}family{family}",
        **rest,
    }


def output_rows(number, tools=TOOLS):
    """Each text starts with a word that no other output has."""
    return [
        {"case": key(number), "tool": tool, "text": f"reply{number}x{tool.removeprefix(HIDDEN)[::-1]} by {tool}."}
        for tool in tools
    ]


def label_rows(number, reviewer, passed="yes", **rest):
    return [
        label(key(number), reviewer, "not_located", **rest),
        *(label(key(number), reviewer, passed, question="ok", tool=tool, **rest) for tool in TOOLS),
    ]


def prediction_rows(number):
    shared = {"model": MODEL, "rationale": SUGGESTED}
    return [
        prediction(key(number), "documented", spans=[[28, 53]], **shared),
        *(
            prediction(key(number), verdict, question="ok", tool=tool, **shared)
            for tool, verdict in zip(TOOLS, ("yes", "no"), strict=True)
        ),
    ]


def study_contents(reviewers, exercises):
    """Cases 0 and 1 were labelled elsewhere, 2 and 3 are a family, and 4 and 5 have one text."""
    cases = [case_row(0, 0), case_row(1, 1), case_row(2, 2), case_row(3, 2), case_row(4, 4), case_row(5, 5, 4)]
    labels = [
        *label_rows(0, "first"),
        *label_rows(0, "second"),
        *label_rows(1, "first"),
        *label_rows(1, "second", "no"),
    ]
    for number, kind in enumerate(("practice", "check", "check") if exercises else (), len(cases)):
        cases.append(case_row(number, number, exercise=kind))
        labels += label_rows(number, "source", stage="reference")
    numbers = range(len(cases))
    return {
        "questions": [EVIDENCE, PASSES],
        "reviewers": reviewers,
        "suggest_from": MODEL,
        "pass_mark": 60,
        "check_every": 3,
        "cases": [row | {"shelf": f"{HIDDEN}shelf"} for row in cases],
        "outputs": [row for number in numbers for row in output_rows(number)],
        "predictions": [row for number in numbers for row in prediction_rows(number)],
        "labels": labels,
    }
