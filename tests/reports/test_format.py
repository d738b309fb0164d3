"""The report's JSON is promised. Its page lists the keys, so a key cannot come or go unnoticed."""

import json
import re
from pathlib import Path

import evaluations
from evaluations.importers.folder import import_folder
from evaluations.models import Overview
from evaluations.reports import overview
from evaluations.reports.snapshots import take_snapshot
from evaluations.scoring.samples import Draw, draw_sample
from tests.cast import D, N, label, prediction
from tests.decisions.support import comparison, report_of
from tests.scoring.support import judged

PACKAGE = Path(evaluations.__file__).parent
PAGE = (Path(__file__).parents[2] / "docs/report-json.md").read_text()
# The keys of these objects are the study's own names, or kinds that other pages list.
BY_NAME = re.compile(
    r"questions|support|reviewers|retrievers|classes|confusion|model_ranges|tools|tags|by_\w+|errors|scorers|scores"
)
DESCRIBED_ELSEWHERE = ("gates", "shortcuts")


def keys(value, under=""):
    if isinstance(value, list):
        return {key for each in value for key in keys(each)}
    if not isinstance(value, dict) or under == "confusion":
        return set()
    if BY_NAME.fullmatch(under):
        return keys(list(value.values()))
    inner = (keys(each, key) for key, each in value.items() if key not in DESCRIBED_ELSEWHERE)
    return set(value).union(*inner)


def test_every_key_is_documented_and_every_documented_key_is_there(make_study):
    evidence = make_study(
        cases=[{"case": f"c{n}", "text": f"Some text, {n}", "split": split} for n, split in enumerate("ab")],
        labels=[
            label("c0", "sim1", "documented", spans=[[0, 4]]),
            label("c0", "sim2", "not_located"),
            *(label("c1", name, "not_located") for name in ("sim1", "sim2")),
            label("c1", "sim3", "documented", stage="assisted"),
        ],
        predictions=[prediction(case, "documented", model=m, spans=[[0, 4]]) for case in ("c0", "c1") for m in "xy"],
        passages=[{"case": "c0", "question": "audited", "retriever": "words", "start": 0, "end": 4}],
    )
    sampled = make_study(**judged(12, slug="sampled"))
    draw_sample(sampled, None, Draw(budget=12))
    tools = import_folder(PACKAGE / "examples/comparison").study
    few = make_study(**comparison({"north": [5, None], "south": [4, 4]}, slug="few"))
    won = make_study(**comparison({"north": [5] * 12, "south": [1] * 12}, slug="won"))
    found = keys([report_of(study) for study in (evidence, sampled, tools, few, won)])

    first_cells = "".join(re.findall(r"^\| (`[^|]*)\|", PAGE, re.MULTILINE))
    assert found - set(re.findall(r"`(\w+)`", PAGE)) == set()
    assert set(re.findall(r"`(\w+)`", first_cells)) - found == set()


def test_a_stored_report_states_its_format(make_study):
    assert json.loads(take_snapshot(make_study()).text)["format"] == 1


def test_running_figures_in_another_format_are_computed_again(make_team):
    team = make_team()
    team.ann.answer(D)
    team.bo.answer(N)
    overview.refresh(team.study)
    assert "rows" not in team.lee.api("GET", "{study}/overview").json()["workflow"]["abstention"]
    Overview.objects.update(text=json.dumps({"format": 0}))
    reply = team.lee.api("GET", "{study}/overview").json()
    assert (reply["fresh"], reply.get("status")) == (False, None)
