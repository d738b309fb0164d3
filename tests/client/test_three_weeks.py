"""Release after release through the client, against a real server, by one simulated person."""

import re
from functools import partial

import pandas
import pytest

from blindreview_client import Refused, TimedOut
from tests.client.weeks import CASES, CHANGED, PLANTED, STUDY, reply, verdict, write_version
from tests.notifying.receiver import receiving
from tests.services.processes import wait_for

pytestmark = pytest.mark.slow
SLUG = STUDY["slug"]


def review_all(client):
    """Gives the outputs that each case's screen showed."""
    shown = {}
    while sheet := client.request("POST", f"studies/{SLUG}/next"):
        answers = [
            {"question": "solved", "slot": each["slot"], "label": verdict(each["text"])} for each in sheet["outputs"]
        ]
        client.request("POST", f"assignments/{sheet['id']}/lock", json={"answers": answers})
        case = int(re.search(r"\d+", sheet["case"]["prompt"])[0])
        assert case not in shown
        shown[case] = {each["text"] for each in sheet["outputs"]}
    return shown


def side_by_side(version, cases):
    return {case: {reply("v1", case), reply(version, case)} for case in cases}


def test_three_weeks(idle_site, token, client, tmp_path):
    study, pipeline = client.study(SLUG), partial(idle_site.run_client, token)
    with receiving() as receiver:
        secret = client.request("POST", f"studies/{SLUG}/webhooks", json={"url": receiver.url})["secret"]
        for version in ("v1", "v2"):
            study.upload(write_version(tmp_path, version), tool=version)
        with pytest.raises(TimedOut, match=f"Reviews left: {CASES}"):
            study.wait(timeout=0.1)
        assert review_all(client) == side_by_side("v2", range(CASES))
        assert study.wait(timeout=30) == "finished"
        wait_for(lambda: len(receiver.requests) == 3)
        assert [each["type"] for each in receiver.verified(secret)] == ["import.done"] * 2 + ["review.finished"]
    study.unblind(reason="release 2")
    assert study.report()["comparison"]["baseline"]["tool"] == "v1"

    study.upload(write_version(tmp_path, "v3"), tool="v3")
    assert review_all(client) == side_by_side("v3", CHANGED)
    assert study.wait(timeout=30) == "finished"
    with pytest.raises(Refused, match="Unblind first"):
        study.check(tool="v3")
    study.unblind(reason="release 3")
    changes = study.report()["comparison"]["baseline"]["tools"]["v3"]
    counts = [changes[kind]["count"] for kind in ("improved", "regressed", "unchanged", "unknown")]
    assert counts == [2, len(PLANTED), CASES - 2 - len(PLANTED), 0]
    planted = {f"c{case}" for case in PLANTED}
    assert {row["case"] for row in study.results(version="v3", change="regressed")} == planted
    table = pandas.DataFrame(study.results())
    assert (len(table), set(table[table["change"] == "regressed"]["case"])) == (CASES, planted)
    assert study.check(tool="v3").result == "lacks_evidence"

    assert pipeline("upload", SLUG, write_version(tmp_path, "v4"), "--tool", "v4").returncode == 0
    early = pipeline("check", SLUG)
    assert (early.returncode, "--unblind" in early.stderr) == (1, True)
    assert review_all(client) == side_by_side("v4", range(CASES))
    assert pipeline("wait", SLUG).stdout == "The review is finished.\n"
    assert [pipeline("check", SLUG, *tool).returncode for tool in ((), ("--tool", "v3"))] == [3, 4]
    failed = study.check(tool="v4")
    assert (failed.result, bool(failed)) == ("fails", False)
