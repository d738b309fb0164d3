"""Two simulated reviewers replay the ContractNLI annotators' published labels, with disagreements planted."""

import csv
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random

import krippendorff
import pytest

from tests.services.processes import wait_for
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.slow

STATES = ["documented", "not_located", "explicitly_missing", "ambiguous"]


def table(path):
    csv.field_size_limit(10**7)
    with (SHARED / "data" / path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def scripts():
    """What each reviewer will say, by document text and question."""
    texts = {row["case"]: row["text"] for row in table("nda-evidence/cases.csv")}
    first = {
        (texts[row["case"]], row["question"]): {"label": row["label"], "spans": json.loads(row["spans"])}
        for row in table("nda-published-labels.csv")
    }
    second = dict(first)
    planted = Random(7).sample(sorted(first), 60)
    for item in planted[:50]:
        second[item] = {"label": "not_located" if first[item]["spans"] else "ambiguous", "note": "Planted."}
    for item in planted[50:]:
        second[item] = {"label": "abstain"}
    return first, second


def review_everything(client, script):
    assignment, done = client.post("studies/nda-evidence/next").json(), 0
    while assignment:
        text = assignment["case"]["text"]
        answers = [{"question": asked["key"], **script[text, asked["key"]]} for asked in assignment["questions"]]
        reply = client.post(f"assignments/{assignment['id']}/lock", json={"answers": answers, "next": True})
        assignment, done = reply.raise_for_status().json()["next"], done + 1
    return done


def fresh_results(lead):
    overview = lead.get("studies/nda-evidence/overview").raise_for_status().json()
    return overview["fresh"] and overview


@needs_shared
@pytest.mark.processes
@pytest.mark.parametrize("kind", ["site", "celery_site"])
def test_the_figures_match_an_independent_computation(request, kind):
    site = request.getfixturevalue(kind)
    site.run("import", SHARED / "data/nda-evidence")
    for name, role in (("first", "annotator"), ("second", "annotator"), ("lead", "lead")):
        site.invite(name, "nda-evidence", role)
    first, second = scripts()
    with site.api("first") as one, site.api("second") as other, ThreadPoolExecutor() as pool:
        assert list(pool.map(review_everything, (one, other), (first, second))) == [61, 61]

    with site.api("lead") as lead:
        assert lead.get("studies/nda-evidence/pending").json()["count"] == 60
        results = wait_for(partial(fresh_results, lead))
    pairs = [(first[item]["label"], second[item]["label"]) for item in first]
    agreed = Counter(one for one, other in pairs if one == other)
    coded = [
        [STATES.index(label) if label in STATES else float("nan") for label in row] for row in zip(*pairs, strict=True)
    ]
    assert results["status"] == {"open": 0, "single": 0, "agreed": 977, "pending": 60, "adjudicated": 0}
    assert results["overall"]["support"] == {state: agreed[state] for state in STATES}
    assert results["overall"]["agreement"]["raw"]["value"] == pytest.approx(977 / 1027)
    alpha = krippendorff.alpha(coded, level_of_measurement="nominal")
    assert results["overall"]["agreement"]["alpha"]["value"] == pytest.approx(alpha)
