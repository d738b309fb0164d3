"""What an edit to the study does to the verdicts that scorers have given."""

from django.core.files.uploadedfile import SimpleUploadedFile

from evaluations.adjudication.rulings import Verdict, store_ruling
from evaluations.blinding import exposures
from evaluations.editing.documents import replace_document
from evaluations.editing.questions import change_question
from evaluations.models import Case, Item, ProbeVerdict
from evaluations.references.changes import changes
from evaluations.references.freeze import freeze_set
from evaluations.schemes.questions import read_scheme
from evaluations.scoring.transcripts import scored_items, transcripts
from tests.scoring.support import DECOY, PASSES, audit, draw, judged, quiz, run, scored, verdict

GRADED = {**PASSES, "labels": ["yes", "partly", "no"]}
PROBE = {"case": "c0", "tool": "bot", "probe": "decoy", "text": DECOY}


def shown(admin):
    exposures.unblind(admin.member)
    return transcripts(admin.member, list(scored_items(admin.member)))[0]


def outcomes(admin):
    transcript = shown(admin)
    return {each.scorer: each.outcome for each in transcript.verdicts}, transcript.probes[0].verdicts[0].outcome


def test_another_passing_label_turns_no_failure_into_a_pass(make_team):
    imported = {**verdict(0, "judge", True), "label": "partly"}
    ada = make_team(**quiz("Sydney", questions=[GRADED], probes=[PROBE], predictions=[imported])).ada
    scored(ada, "exact")
    change_question(ada.member, read_scheme({**GRADED, "prompt": "Is it right?"}))
    assert outcomes(ada) == ({"judge": "fail", "exact": "fail"}, "fail")
    change_question(ada.member, read_scheme({**GRADED, "pass": ["yes", "partly"]}))
    assert outcomes(ada) == ({"judge": "pass", "exact": "error"}, "error")
    run(ada, "exact")
    assert outcomes(ada) == ({"judge": "pass", "exact": "fail"}, "fail")


def test_probes_are_judged_again_for_a_new_version(make_team):
    ada = make_team(**quiz("Sydney", probes=[PROBE])).ada
    scored(ada, "exact")
    change_question(ada.member, read_scheme({**PASSES, "prompt": "Is it wrong?", "pass": ["no"]}), new_meaning=True)
    run(ada, "exact")
    right = audit(ada.member.study)["probes"]["decoy"]["scorers"]["exact"]["right"]
    assert right["count"] == 1


def test_a_verdict_on_a_probe_does_not_outlast_its_document(make_team):
    probes = [{**PROBE, "model": "judge", "label": "no"}]
    ada = make_team(**quiz("Sydney", cases=[{"case": "c0", "text": "Old"}], probes=probes)).ada
    replace_document(ada.member, Case.objects.get(), SimpleUploadedFile("new.txt", b"New"))
    stored = ProbeVerdict.objects.get()
    assert (stored.label, stored.error) == ("", "The document has been replaced since it said: no")


def test_a_transcript_leaves_out_a_ruling_that_was_withdrawn(make_team):
    team = make_team(**quiz("Sydney"))
    store_ruling(team.lee.member, Item.objects.get(), Verdict(action="rule", label="yes", reason="Fine"))
    assert [each.label for each in shown(team.ada).answers] == ["yes"]
    store_ruling(team.lee.member, Item.objects.get(), Verdict(action="keep", reason="Not sure after all"))
    assert shown(team.ada).answers == []


def test_sets_that_differ_by_a_sample_say_so(make_team):
    ada = make_team(**judged(40)).ada
    before = freeze_set(ada.member.study, None)
    assert draw(ada, 30).status_code < 300
    sampled = freeze_set(ada.member.study, None)
    assert ada.api("DELETE", "{study}/sample").status_code < 300
    after = freeze_set(ada.member.study, None)
    assert {each.why for each in changes(before, sampled)} == {"It is outside the sample that is reviewed."}
    assert {each.why for each in changes(sampled, after)} == {"It was outside the sample, and is now to be reviewed."}


def test_a_trial_does_not_take_cases_outside_the_sample_for_reviewed(make_team):
    team = make_team(**judged(40))
    assert draw(team.ada, 30).status_code < 300
    freeze_set(team.study, None)
    names = [person.member.name for person in (team.ann, team.bo)]
    assert team.lee.api("POST", "{study}/trials/forecast", {"reviewers": names}).json()["cases"] == 0
