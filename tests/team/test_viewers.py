"""A viewer reads the report and the grid, counts as unblinded for good, and is never given work."""

import html
import re
from urllib.parse import urljoin

import pytest

from evaluations.audits import seals
from evaluations.blinding import exposures
from evaluations.editing.readiness import readiness
from evaluations.errors import Conflict
from evaluations.exports.study_folder import export_folder
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Case, Exposure, Item, NamedSeat, Study
from evaluations.studies import acts, invitations
from tests.cast import CORRECT, EVIDENCE, TEXT, D, N, Person, label, write_study
from tests.jobs.running import run_due

YES = {"question": "correct", "slot": "A", "label": "yes"}


def set_member(team, name, **changes):
    return team.ada.api("PATCH", "{study}/members", {"name": name, **changes})


def report(person):
    person.api("GET", "{study}/report")
    run_due()
    return person.api("GET", "{study}/report").json()


def add_case(tmp_path, key, **tables):
    questions = [EVIDENCE, CORRECT] if tables else [EVIDENCE]
    folder = write_study(tmp_path, questions, [{"case": key, "text": f"{TEXT} {key}"}], **tables)
    import_folder(folder, accept_masking=True)


def test_a_member_who_becomes_a_viewer_frees_their_seats_and_their_answers_stay(make_team):
    team = make_team(cases=3, reviewers=1)
    locked, held = team.ann.answer(D), team.ann.next()
    free = Case.objects.get(tasks__vacant=True)
    assert team.lee.api("POST", "{study}/team/assign", {"name": "ann", "cases": [str(free.uid)]}).status_code == 200
    assert team.bo.next() is None
    assert set_member(team, "ann", role="viewer").status_code == 200
    assert not NamedSeat.objects.exists()
    assert [team.ann.send("lock", held, N).status_code, team.ann.send("revise", locked, N).status_code] == [403, 403]
    team.bo.answer(N), team.bo.answer(N)
    assert Answer.objects.filter(reviewer__name="ann").count() == 1
    person = next(each for each in report(team.ann)["people"] if each["name"] == "ann")
    assert (person["role"], person["answers"], person["unblinded"]) == ("viewer", 1, True)


def test_no_change_of_role_lets_a_viewer_review_even_later_cases(make_team, tmp_path):
    team = make_team()
    vi = Person(team.study, "vi", "viewer")
    refused = set_member(team, "vi", role="annotator")
    assert (refused.status_code, "can never review" in refused.json()["detail"]) == (409, True)
    set_member(team, "vi", active=False, sign_out=False)
    with pytest.raises(Conflict):
        invitations.invite(team.study, "vi", "annotator", None, existing=True)
    for role in ("lead", "admin"):
        assert set_member(team, "vi", role=role, active=True).status_code == 200
        add_case(tmp_path, f"for-a-{role}")
        assert vi.next() is None
        assert vi.api("GET", "{study}").json()["progress"] == {"done": 0, "total": 0}
        assert set_member(team, "vi", role="annotator").status_code == 409


def test_a_viewer_is_not_counted_or_offered_as_a_reviewer(make_team):
    team = make_team()
    Person(team.study, "vi", "viewer")
    admin, case = team.ada.member, str(Case.objects.get().uid)
    assert readiness(admin.study).members == 1
    assert [each["name"] for each in team.ada.api("GET", "{study}/team").json()["results"]] == ["ada"]
    assert team.ada.api("POST", "{study}/team/assign", {"name": "vi", "cases": [case]}).status_code == 409
    assert team.ada.api("PUT", "{study}/team/quota", {"name": "vi", "quota": 3}).status_code == 409
    assert "<option>vi</option>" not in team.ada.pages.get("/s/study/cases/").text


def test_a_command_makes_nobody_a_viewer_by_their_name_alone(make_team):
    team = make_team()
    with pytest.raises(invitations.NameTaken):
        invitations.invite(team.study, team.ann.user.username, "viewer", None, existing=None)


def test_a_viewers_sight_is_on_the_record_for_later_cases_too(make_team, tmp_path):
    team = make_team(questions=[EVIDENCE, CORRECT], outputs=[{"case": "c0", "tool": "old", "text": "One."}])
    vi = Person(team.study, "vi", "viewer")
    team.ann.answer(D, YES)
    assert acts.tools_seen_by_anyone(team.study) == ["old"]
    add_case(tmp_path, "later", outputs=[{"case": "later", "tool": "new", "text": "Two."}])
    team.ann.answer(D, YES)
    looks = Exposure.objects.filter(kind="unblinded", reviewer__name="vi").order_by("pk")
    assert [each.case.key for each in looks] == ["c0", "later"]
    assert acts.tools_seen_by_anyone(team.study) == ["new", "old"]
    assert acts.tools_seen_by(team.study, team.ada.member) == []
    assert [row["key"] for row in vi.api("GET", "{study}/results").json()["results"]] == ["c0", "later"]


def test_a_viewer_cannot_review_in_a_copy_of_the_cases_or_an_imported_export(make_team, tmp_path):
    team = make_team()
    Person(team.study, "vi", "viewer")
    exposures.unblind(team.ada.member)
    for slug, cases in (("same", True), ("empty", False)):
        assert team.ada.api("POST", "{study}/copies", {"title": slug, "cases": cases}).status_code < 300
    run_due()
    export_folder(team.ada.member.study, tmp_path / "export")
    imported = import_folder(tmp_path / "export", slug="again", accept_masking=True).study
    for study in (Study.objects.get(slug="same"), imported):
        with pytest.raises(Conflict):
            Person(study, "vi")
        assert Person(study, "vi", "viewer").api("GET", "{study}/results").json()["results"][0]["key"] == "c0"
    assert Person(Study.objects.get(slug="empty"), "vi").member.unblinded_through is None


def test_a_viewer_gets_no_sealed_label_from_any_report_or_the_grid(make_team):
    team = make_team(
        reviewers=1,
        cases=[{"case": split, "text": f"{TEXT} {split}", "split": split} for split in ("test", "train")],
        labels=[label("test", "source", "ambiguous", note="sealed-note"), label("train", "source", "not_located")],
    )
    keeper = Person(team.study, "keeper", "admin")
    exposures.unblind(keeper.member)
    before = report(keeper)["number"]
    keeper.api("GET", f"{{study}}/reports/{before}")
    seals.seal(keeper.member, "test")
    keeper.api("POST", "{study}/seal/open", {"reason": "The last run."})
    run_due()
    set_member(team, "keeper", role="viewer")
    assert keeper.api("GET", "{study}/report").status_code == 202
    after = report(keeper)["number"]
    assert [each["number"] for each in keeper.api("GET", "{study}/reports").json()["results"]] == [after]
    assert after == before + 2
    assert keeper.api("GET", f"{{study}}/results?report={before}").status_code == 404
    item = Item.objects.get(case__key="test")
    for reply in (keeper.pages.get(f"/s/study/cases/?open={item.uid}"), keeper.api("GET", "{study}/results")):
        assert (reply.status_code, "sealed-note" in reply.text) == (200, False)
    assert "ambiguous" not in keeper.api("GET", "{study}/results.csv").getvalue().decode().lower()


def test_no_link_on_a_viewers_pages_ends_in_a_refusal(make_team):
    outputs = [{"case": "c0", "tool": tool, "text": f"By {number}."} for number, tool in enumerate(("old", "new"))]
    team = make_team(questions=[EVIDENCE, CORRECT], outputs=outputs)
    team.ann.answer(D, YES, YES | {"slot": "B"})
    vi = Person(team.study, "vi", "viewer")
    report(vi)
    waiting, kinds = ["/"], set()
    while waiting:
        address = waiting.pop()
        # One address of each kind is enough.
        if (kind := re.sub(r"=[^&]*", "", address)) not in kinds:
            kinds.add(kind)
            reply = vi.pages.get(address, follow=True)
            assert reply.status_code in (200, 204), address
            links = [] if reply.streaming else re.findall(r'(?:<a [^>]*?href|hx-get)="([/?][^"#]*)', reply.text)
            waiting += [urljoin(address, html.unescape(link)) for link in links if not link.startswith("/account")]
    assert {"/s/study/report/", "/s/study/cases/", "/s/study/reports/"} < kinds
    assert any("open" in kind for kind in kinds)
