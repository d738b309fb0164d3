import pytest

from evaluations.blinding import exposures
from evaluations.errors import Invalid
from evaluations.importers.files import import_files
from evaluations.reports.snapshots import take_snapshot
from tests.scoring.support import DECOY, audit, quiz, run, scored


def probe(kind, text, **rest):
    return {"case": "c0", "tool": "bot", "probe": kind, "text": text, **rest}


PROBES = [probe("decoy", DECOY), probe("paraphrase", "The ACT's main city"), probe("Paraphrase", "It is Canberra")]


def test_each_kind_is_reported_apart_from_real_outputs(make_team):
    plain, probed = make_team(**quiz("Canberra"), slug="plain"), make_team(**quiz("Canberra", probes=PROBES))
    for team in (plain, probed):
        assert len(scored(team.ada, "contains")) == 1
    results = audit(probed.study)["probes"]
    right = {kind: (each["scorers"]["contains"]["right"]["count"], each["count"]) for kind, each in results.items()}
    assert right == {"paraphrase": (1, 2), "decoy": (0, 1)}
    assert audit(probed.study)["scorers"][0]["pass_rate"] == audit(plain.study)["scorers"][0]["pass_rate"]
    assert take_snapshot(probed.study).report["units"] == take_snapshot(plain.study).report["units"]
    assert [output["text"] for output in probed.ann.next()["outputs"]] == ["Canberra"]


def test_adding_and_removing_one(make_team):
    ada = make_team(**quiz("Canberra")).ada
    scored(ada, "contains")
    assert ada.api("GET", "{study}/transcripts").status_code == 403
    exposures.unblind(ada.member)
    address = "{study}/transcripts/" + ada.api("GET", "{study}/transcripts").json()["results"][0]["id"]
    replies = [ada.api("POST", f"{address}/probes", {"kind": "decoy", "text": text}) for text in (DECOY, DECOY, " ")]
    assert [reply.status_code for reply in replies] == [201, 409, 400]
    run(ada, "contains")
    [shown] = ada.api("GET", address).json()["transcript"]["probes"]
    assert [(each["outcome"], each["fault"]) for each in shown["verdicts"]] == [("pass", "scorer")]
    assert ada.api("DELETE", "{study}/probes/" + shown["id"]).status_code == 204
    assert audit(ada.member.study)["probes"] == {}


def test_a_file_is_known_by_its_columns(make_study, tmp_path):
    study = make_study(**quiz("Canberra"))
    (tmp_path / "extra.csv").write_text("Case;Tool;Probe;Text\nc0;bot;DECOY;Not Canberra\n")
    assert [import_files([tmp_path / "extra.csv"], study.slug).added["probes"] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (probe("trap", "x"), 'row 2, probe: "trap" is not one of paraphrase, decoy'),
        (probe("decoy", "x", tool="other"), 'row 2, tool: case "c0" has no output from "other"'),
        (probe("paraphrase", DECOY), "row 2: row 1 has the same output, question and text"),
        (probe("decoy", "x", label="yes"), "row 2, model: it is empty"),
    ],
)
def test_a_bad_row_is_named(make_study, row, cause):
    with pytest.raises(Invalid, match=cause):
        make_study(**quiz("Canberra", probes=[PROBES[0], row]))
