"""A study is a draft while hidden names or likely misses wait for its admin."""

import pytest

from evaluations.blinding import exposures, name_scan, preview
from evaluations.blinding.names import MARK
from evaluations.editing.states import change_state
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.importers.examples import NAMES, start_example
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Batch, Event, Study, User
from tests.cast import CORRECT, Team, write_study
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.django_db
PAGE = "/s/study/masking/"
YES = [{"question": "correct", "slot": slot, "label": "yes"} for slot in "AB"]


def folder(parent, *texts, rival="No.", **rest):
    outputs = [
        {"case": f"c{number}", "tool": tool, "text": said}
        for number, text in enumerate(texts)
        for tool, said in (("quillon", text), ("tessel", rival))
    ]
    return write_study(parent, questions=[CORRECT], cases=len(texts), outputs=outputs, **rest)


def imported(parent, *texts, **rest):
    return Team(import_folder(folder(parent, *texts, **rest)).study)


def add_tool(parent, text, tool="marlowe", **options):
    (path := parent / f"{tool}.csv").write_text(f'case,tool,text\nc0,{tool},"{text}"\n')
    return import_files([path], "study", table="outputs", **options)


def state():
    return Study.objects.get(slug="study").state


def misses(team):
    return [
        (each["name"], each["cases"], each["tool"]) for each in team.ada.api("GET", "{study}/masking").json()["misses"]
    ]


def test_a_folder_deals_nothing_until_its_masking_is_accepted(tmp_path):
    summary = import_folder(folder(tmp_path, "I am Pier Pal. Yes."))
    team = Team(summary.study)
    assert "--accept-masking" in summary.lines()[-1]
    assert (state(), team.ann.next()) == ("draft", None)
    with pytest.raises(Invalid, match="Nobody has accepted"):
        change_state(team.ada.member, "open")
    assert PAGE in team.ada.pages.get("/s/study/").text
    assert PAGE not in team.lee.pages.get("/s/study/").text
    assert team.ada.api("PUT", "{study}/masking", {}).json()["accepted"]
    assert {each["text"] for each in team.ann.next()["outputs"]} == {f"I am {MARK}. Yes.", "No."}


@pytest.mark.parametrize(("text", "accepted"), [("As ChatGPT, yes.", 1), ("Yes.", 0)])
def test_a_script_accepts_by_importing_again_and_harms_nothing(tmp_path, text, accepted):
    path = folder(tmp_path, text)
    assert import_folder(path).study.state == ("draft" if accepted else "open")
    for _ in range(2):
        assert "draft" not in " ".join(import_folder(path, accept_masking=True).lines())
    assert (state(), Event.objects.filter(action="masking.accepted").count()) == ("open", accepted)


def test_accepting_launches_no_study_that_was_a_draft_anyway(tmp_path):
    team = Team(import_folder(folder(tmp_path, "I am Pier Pal."), state="draft").study)
    team.ada.api("PUT", "{study}/masking", {})
    assert state() == "draft"
    change_state(team.ada.member, "open")


def test_likely_misses_are_names_that_one_tool_uses_and_the_case_does_not(tmp_path):
    texts = ["Thanks for using Pier Pal. Certainly, in May.", "Ask Pier Pal in Paris or Lyon.", "Yes.\nRegards,\nOrla"]
    texts += ["It is in Lyon, not Nantes."]
    team = imported(tmp_path, *texts, rival="It is in Paris.")
    assert (state(), misses(team)) == ("draft", [("Pier Pal", 2, None), ("Orla", 1, None), ("Lyon", 2, None)])
    assert "quillon" not in team.ada.pages.get(PAGE).text
    exposures.unblind(team.ada.member)
    assert misses(team)[0] == ("Pier Pal", 2, "quillon")


def test_a_name_of_one_family_or_a_misspelling_is_no_likely_miss_but_a_sign_off_is(tmp_path):
    cases = [{"case": f"c{n}", "family": f"f{n // 2}", "prompt": "What did Steffens do?"} for n in range(4)]
    texts = ["He met Elb.", "So Stefens met Elb.\n\u2014 Pier Pal", "Then Stefens left.", "Yes."]
    outputs = [
        {"case": f"c{n}", "tool": tool, "text": said}
        for n, text in enumerate(texts)
        for tool, said in (("quillon", text), ("tessel", "No."))
    ]
    team = Team(import_folder(write_study(tmp_path, questions=[CORRECT], cases=cases, outputs=outputs)).study)
    assert misses(team) == [("Pier Pal", 1, None)]


def test_each_miss_is_hidden_or_left_before_the_study_opens(tmp_path):
    team = imported(tmp_path, *["Thanks for using Pier Pal in Lyon."] * 2)
    team.ada.pages.post(PAGE, {"add_to_names": "Pier Pal"})
    assert misses(team) == [("Lyon", 2, None)]
    team.ada.pages.post(PAGE, {"add_to_ordinary": "Lyon"})
    assert (state(), misses(team)) == ("draft", [])
    assert "Nothing new" in import_folder(folder(tmp_path, *["Thanks for using Pier Pal in Lyon."] * 2)).lines()[0]
    assert "the study is open" in team.ada.pages.post(PAGE, {"accept": 1}, follow=True).text
    assert f"Thanks for using {MARK} in Lyon." in [each["text"] for each in team.ann.next()["outputs"]]


@pytest.mark.parametrize(("text", "count", "found"), [("I am Pier Pal.", 1, 0), ("Ask Pier Pal.", 0, 1)])
def test_no_name_slips_by_outside_the_previews_sample(tmp_path, monkeypatch, text, count, found):
    monkeypatch.setattr(preview, "MOST_CASES", 0)
    seen = imported(tmp_path, *["Yes."] * 150, text).ada.api("GET", "{study}/masking").json()
    assert (state(), seen["count"], len(seen["misses"])) == ("draft", count, found)


@pytest.mark.parametrize(
    ("tool", "text", "after"),
    [
        ("marlowe", "Marlowe says yes.", "draft"),
        ("marlowe", "Ask Pier Pal.", "draft"),
        ("lyon", "Yes.", "draft"),
        ("marlowe", "Yes.", "open"),
        ("marlowe", "It is in Lyon.", "open"),
    ],
)
def test_a_later_import_waits_only_if_it_brings_something_new(tmp_path, tool, text, after):
    team = Team(import_folder(folder(tmp_path, "It is in Lyon."), accept_masking=True).study)
    held = team.ann.next()
    add_tool(tmp_path, text, tool)
    assert (state(), team.bo.next() is None) == (after, after == "draft")
    assert team.ann.send("lock", held, *YES).status_code == 200
    team.ada.api("PUT", "{study}/masking", {})
    assert team.bo.next()


def test_a_second_tool_brings_the_first_ones_names_up(tmp_path):
    outputs = [{"case": "c0", "tool": "quillon", "text": "Ask Pier Pal."}]
    assert import_folder(write_study(tmp_path, questions=[CORRECT], outputs=outputs)).study.state == "open"
    add_tool(tmp_path, "Yes.")
    assert state() == "draft"


def test_new_names_come_first_on_a_list_that_is_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(name_scan, "MOST_MISSES", 1)
    team = Team(import_folder(folder(tmp_path, "Ask Lyon.", "Ask Lyon."), accept_masking=True).study)
    add_tool(tmp_path, "Ask Nantes.")
    assert misses(team) == [("Nantes", 1, None)]
    assert "1 less likely name did not fit" in team.ada.pages.get(PAGE).text


def test_a_paused_study_stays_paused_and_resumes_only_once_accepted(tmp_path):
    team = imported(tmp_path, "Yes.")
    change_state(team.ada.member, "paused")
    add_tool(tmp_path, "I am Pier Pal.")
    with pytest.raises(Invalid, match="Accept the masking"):
        change_state(team.ada.member, "open")
    team.ada.api("PUT", "{study}/masking", {})
    assert state() == "paused"
    change_state(team.ada.member, "open")


def test_an_import_that_came_after_the_page_was_read_is_not_accepted_unseen(tmp_path):
    team = imported(tmp_path, "I am Pier Pal.")
    seen = team.ada.api("PUT", "{study}/masking", {"accept": False}).json()["imports"]
    add_tool(tmp_path, "Ask Dock Mate.")
    assert team.ada.api("PUT", "{study}/masking", {"imports": seen}).status_code == 409
    assert state() == "draft"


def test_a_study_stored_without_a_scan_goes_on_and_still_lists_its_misses(tmp_path):
    team = Team(import_folder(folder(tmp_path, "ChatGPT says: ask Pier Pal."), accept_masking=True).study)
    Batch.objects.update(summary={"added": {}, "lines": [], "state": "open", "masked": True})
    change_state(team.ada.member, "paused")
    change_state(team.ada.member, "open")
    assert misses(team) == [("Pier Pal", 1, None)]
    assert team.ann.next()


@pytest.mark.parametrize("accepted", [True, False])
def test_an_export_waits_only_if_its_study_did(tmp_path, accepted):
    study = import_folder(folder(tmp_path, "I am Pier Pal."), accept_masking=accepted).study
    export_folder(study, tmp_path / "out")
    assert import_folder(tmp_path / "out", "copy").study.state == ("open" if accepted else "draft")


def test_a_finished_review_closes_whatever_waits_and_reopens_once_accepted(tmp_path):
    said = [{"case": "c0", "tool": "quillon", "question": "correct", "reviewer": "a", "label": "no", "origin": "human"}]
    team = Team(import_folder(folder(tmp_path, "I am Pier Pal.", labels=said), finished=True).study)
    with pytest.raises(Invalid, match="Accept the masking"):
        change_state(team.ada.member, "open")
    team.ada.api("PUT", "{study}/masking", {})
    assert state() == "closed"


@pytest.mark.slow
def test_the_commands_work_on_a_draft_and_say_how_to_open_it(idle_site, tmp_path):
    path = folder(tmp_path, "I am Pier Pal.")
    assert "--accept-masking" in idle_site.run("import", path).stdout
    idle_site.run("report", "study")
    idle_site.run("export", "study", tmp_path / "out")
    assert "draft" not in idle_site.run("import", path, "--accept-masking").stdout
    assert idle_site.python("print(Study.objects.get().state)") == "open"


@needs_shared
def test_no_real_summary_of_a_story_is_masked():
    team = Team(import_folder(SHARED / "data/story-summaries").study)
    seen = team.ada.api("GET", "{study}/masking").json()
    assert (seen["outputs"], seen["count"]) == (300, 0)
    listed = [each["name"] for each in seen["misses"]]
    assert len(listed) < 8
    assert "Captain" not in listed


def test_the_examples_open_at_once():
    user = User.objects.create(username="ada")
    assert [start_example(user, name).state for name in NAMES] == ["open"] * len(NAMES)
