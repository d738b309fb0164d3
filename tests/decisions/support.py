"""Comparisons whose ratings are simulated."""

import typer

from evaluations.reports.snapshots import take_snapshot
from reviewapp.cli.decisions import check
from tests.cast import QUALITY

ERRORS = {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output"}
PASSES = {
    "key": "ok",
    "prompt": "Right?",
    "type": "choice",
    "about": "output",
    "labels": ["yes", "no"],
    "pass": ["yes"],
}
# Twelve clean families show a rate below 30%.
PRIVACY = {"primary": "quality", "threshold": 3, "gates": [{"tag": "privacy", "max_rate": 0.3}]}


def rated(case, tool, label, question="quality", reviewer="sim", **rest):
    return dict(case=f"c{case}", tool=tool, question=question, reviewer=reviewer, label=label, origin="human", **rest)


def comparison(ratings, question=QUALITY, tags=None, **rest):
    """The arguments for `make_study`. `ratings` gives each tool's label on each case, or None for a failed run.

    A tuple is several reviewers' labels. `tags` maps (case, tool) to marks, and leaves every other output untagged.
    """
    outputs, labels = [], []
    for tool, given in ratings.items():
        for case, label in enumerate(given):
            result = (
                {"error": "Timed out"}
                if label is None
                else {"text": f"Reply {case}.{list(ratings).index(tool)}", "cost": 0.5}
            )
            outputs.append({"case": f"c{case}", "tool": tool, **result})
            each = () if label is None else label if isinstance(label, tuple) else (label,)
            labels += [rated(case, tool, one, question["key"], f"sim{n}") for n, one in enumerate(each)]
            if tags is not None and label is not None:
                marks = tags.get((case, tool), [])
                labels.append(rated(case, tool, [mark["tag"] for mark in marks], "errors", marks=marks))
    questions = [question] if tags is None else [question, ERRORS]
    size = max(map(len, ratings.values()))
    return {"questions": questions, "cases": size, "outputs": outputs, "labels": labels, "reviewers": 1, **rest}


def report_of(study):
    return take_snapshot(study).report


def findings(report):
    return {finding["code"]: finding for finding in report["findings"]}


def results(study):
    return {name: tool["result"] for name, tool in report_of(study)["decision"]["tools"].items()}


def exit_code(*args):
    """Of `blindreview check`."""
    try:
        check(*args)
    except typer.Exit as stop:
        return stop.exit_code
    return 0
