"""The forms of the Audit tab, as a browser sends them."""

from evaluations.models import Case, Dismissal, LookAlikes, Mapping
from tests.audits.corpus import case, reference
from tests.cast import EVIDENCE
from tests.jobs.running import run_due

AUDIT = "/s/study/audit/"


def test_running_dismissing_and_merging(unblinded):
    pages = unblinded(cases=[{"case": key, "text": "<b>Five words and one more</b>"} for key in "ab"]).ada.pages
    assert "You can leave this page" in pages.post(f"{AUDIT}run", follow=True).text
    run_due()
    group = f"{AUDIT}groups/{LookAlikes.objects.get().uid}/"
    assert "<mark>&lt;b&gt;Five words" in pages.get(group).text
    assert "Nothing is left to decide" in pages.post(f"{group}dismiss", {"reason": "A form."}, follow=True).text
    assert Dismissal.objects.get().reason == "A form."
    pages.post(f"{group}restore")
    assert "now one family" in pages.post(f"{group}merge", follow=True).text
    assert pages.get(group).status_code == 404


def test_previewing_saving_sealing_and_opening(unblinded):
    pages = unblinded(cases=[case(f"c{n}", n) for n in range(10)]).ada.pages
    recipe = {"train": 80, "dev": "", "test": 20, "seed": 3}
    token = pages.get(f"{AUDIT}splits/", recipe).context["proposal"].token
    assert "splits are saved" in pages.post(f"{AUDIT}splits/save", recipe | {"token": token}, follow=True).text
    assert Case.objects.filter(split="test").count() == 2
    assert "is sealed" in pages.post(f"{AUDIT}seal/set", {"split": "test"}, follow=True).text
    assert "Say why" in pages.post(f"{AUDIT}seal/open", follow=True).text
    pages.post(f"{AUDIT}seal/open", {"reason": "Release"})
    run_due()
    assert "Report 1" in pages.get(f"{AUDIT}seal/").text


def test_writing_reviewing_and_approving_a_mapping(make_team):
    pages = make_team(
        questions=[EVIDENCE, {"key": "met", "prompt": "Met?", "type": "choice", "labels": ["fully met", "partly"]}],
        cases=2,
        labels=[reference("c0", "fully met", question="met"), reference("c1", "partly", question="met")],
    ).lee.pages
    pages.post("/s/study/results/open")
    form = f"{AUDIT}schemes/new?source=met&target=audited"
    refused = pages.post(form, {"to fully met": "documented"})
    assert (refused.status_code, 'value="documented" selected' in refused.text) == (400, True)
    mapping = pages.post(form, {"to fully met": "documented", "rationale": "The same."}).url
    assert "The mapping would make that" in pages.get(f"{mapping}1/").text
    assert "Approve the mapping" in pages.post(f"{mapping}1/", {"holds": "yes"}, follow=True).text
    assert "Incompatible" in pages.post(f"{mapping}approve", follow=True).text
    assert Mapping.objects.get().outcome["incompatible"] == [["partly", 1]]
