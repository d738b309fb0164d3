"""Made-up texts and labels for the audit's tests."""

from random import Random

from evaluations.reports.snapshots import take_snapshot
from tests.cast import label
from tests.jobs.running import run_due


def text(seed, count=60):
    random = Random(seed)
    return " ".join("".join(random.choices("abcdefghij", k=6)) for _ in range(count))


def case(key, seed, **rest):
    return {"case": key, "text": text(seed), **rest}


def reference(key, value, **rest):
    return label(key, "source", value, stage="reference", **rest)


def audited(person):
    """Run the audit, and give its groups."""
    assert person.api("POST", "{study}/audit").status_code == 202
    run_due()
    return person.api("GET", "{study}/audit/groups").json()["results"]


def report(study, source=None):
    return take_snapshot(study, source).report


def said(found, code):
    return " ".join(finding["text"] for finding in found["findings"] if finding["code"] == code)
