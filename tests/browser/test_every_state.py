"""The screens that no address gives, because an action or a study's state brings them, are accessible and fit too."""

import pytest
from playwright.sync_api import expect

from evaluations.models import Item, Study
from tests.adjudication.test_feedback import learn, overrule_bo, say
from tests.browser.looks import awkward, faults_of
from tests.browser.review_page import ReviewPage, sign_in
from tests.cast import BEST, EVIDENCE, Person, label, prediction
from tests.jobs.running import run_due
from tests.notifying.receiver import receiving
from tests.notifying.support import add_webhook, tell
from tests.stopping.support import contest, rated_elsewhere
from tests.team.crowd import make_link
from tests.team.support import with_exercises
from tests.viewer.support import called, study_of

pytestmark = pytest.mark.slow

ARABIC = "أُجري تدقيق للحسابات في مايو 2024، ولم يجد المدقق (ACME Ltd) أي خطأ. لا توجد رسوم مستحقة.\n"
AWKWARD = {
    "title": awkward("عنوان الدراسة "),
    "guidance": awkward("guidance", True),
    "questions": [EVIDENCE | {"prompt": awkward("prompt", True)}],
    "cases": [{"case": f"c{number}", "text": ARABIC * 20 + awkward("text")} for number in range(2)],
}


@pytest.fixture
def desk(live_server, new_page):
    """`visit` opens an address as someone, and `check` waits for some words and judges the screen."""
    faults = []

    class Desk(ReviewPage):
        def visit(self, person, address):
            self.page.context.clear_cookies()
            if person:
                sign_in(self.page, live_server.url, person.user)
            self.page.goto(live_server.url + address)

        def check(self, name, words):
            expect(self.page.get_by_text(words).locator("visible=true").first).to_be_visible()
            faults.extend(faults_of(self.page, name))

    yield Desk(new_page(allow="status of 40[034]"))
    assert not faults, "\n".join(faults)


def test_the_judge_finds_what_is_wrong(new_page):
    page = new_page()
    page.set_content('<input><p style="width: 500px; color: #ccc">Faint and wide</p>')
    found = " ".join(faults_of(page, "faulty"))
    assert [each in found for each in ("label at", "color-contrast at", "390: scrolls sideways")] == [True] * 3


def test_an_annotators_screens(make_team, desk):
    said = {"spans": [[0, 68]], "rationale": awkward("why", True)}
    team = make_team(**AWKWARD, predictions=[prediction(case, "explicitly_missing", **said) for case in ("c0", "c1")])
    desk.visit(team.ann, "/s/study/work/")
    desk.check("work-empty", "Nothing here yet")
    desk.visit(team.ann, "/s/study/review/")
    desk.ready().press("?")
    desk.check("help", "Guidance and keys")
    desk.press("Escape", "1", "Enter")
    desk.check("refused", "Cite a passage")
    desk.cite_by_search("ACME")
    desk.finish()
    desk.press("r")
    desk.check("reveal", "The suggestions differ")
    desk.press("k")
    desk.finish()
    desk.ready().press("s")
    desk.check("skip", "Skip this case?")
    desk.press("Enter")
    desk.check("finished", "You have finished")
    desk.visit(team.ann, "/s/study/work/")
    desk.check("work", "Take back")


def test_practice_and_guessing(make_team, desk):
    team = make_team(**with_exercises(1, practice=1, pass_mark=100))
    desk.visit(team.ann, "/s/study/review/")
    desk.ready().press("0", "Enter")
    desk.check("feedback", "The right answer is")
    desk.press("Enter")
    desk.check("failed", "You did not reach")
    desk.visit(team.lee, "/s/study/people/progress")
    desk.page.get_by_role("button", name="Show scores").click()
    desk.check("scores", "Let retry")
    outputs = [{"case": "c0", "tool": awkward(tool), "text": ARABIC * size} for size, tool in enumerate("ab", 1)]
    desk.visit(make_team(slug="tools", questions=[BEST], outputs=outputs, guess_tools=True).bo, "/s/tools/review/")
    desk.ready().press("1", "Enter")
    desk.check("guess", "Which tool wrote each?")


def test_a_leads_screens(make_team, desk):
    noted = {"spans": [[0, 68]], "note": awkward("note", True)}
    labels = [label("c0", "x", "documented", **noted), label("c0", "y", "not_located")]
    team = make_team(**AWKWARD, labels=labels, predictions=[prediction("c0", "ambiguous", spans=[[69, 88]])])
    desk.visit(team.lee, f"/items/{Item.objects.get(status='pending').uid}/")
    desk.page.get_by_role("button", name="See the answers").click()
    desk.page.wait_for_url("**/items/*/")
    desk.page.get_by_label("Reason").fill(ARABIC)
    with desk.page.expect_navigation():
        desk.press("Control+Enter")
    desk.press("s")
    desk.check("ruling-refused", "A model's suggestion")
    desk.press("?")
    desk.check("ruling-help", "A mention or an intention")
    desk.press("Escape", "2", "Enter")
    desk.check("queue-empty", "Nothing needs a decision")
    desk.page.get_by_role("button", name="More").click()
    desk.check("menu", "Every case with its labels")


def test_an_objection_and_a_second_review(make_team, desk):
    team = overrule_bo(make_team())
    learn(team.bo), say(team.bo, team.item, "objection", awkward("objection", True))
    desk.visit(team.bo, "/s/study/feedback/")
    desk.page.get_by_text("Add to the discussion").click()
    desk.check("rulings", "Your objection waits")
    desk.visit(team.lee, f"/items/{team.item['id']}/")
    desk.check("objection", "Uphold the ruling")
    expect(desk.page.get_by_text("Make this an example")).to_have_count(0)
    assert team.cy
    desk.visit(team.lee, "/s/study/cases/")
    desk.page.locator('[name="cases"]').check()
    desk.page.get_by_role("button", name="Change these").click()
    desk.check("actions", "Set them aside")
    desk.page.get_by_role("button", name="Review again").click()
    desk.check("second-review", "Who can do it blind")
    desk.page.get_by_role("button", name="Send back").click()
    expect(desk.page.get_by_text("Sent 1 case back")).to_be_visible()
    desk.visit(team.lee, f"/cases/{Item.objects.get().case.uid}/")
    desk.check("history", "sent it back")


def test_webhooks_pasted_invitations_and_a_refused_consent(make_team, desk, settings):
    settings.WEBHOOK_HOSTS, settings.EMAIL_HOST = ["127.0.0.1"], "localhost"
    admin = make_team().ada
    with receiving() as receiver:
        webhook = add_webhook(admin, f"{receiver.url}/{awkward('hook')}")
        admin.pages.post(f"/s/study/notifications/webhooks/{webhook['id']}/test")
        tell()
    desk.visit(admin, "/s/study/notifications/")
    desk.page.get_by_text("Signing secret").click()
    desk.check("webhook", "Delivered")
    desk.visit(admin, "/s/study/people/list")
    desk.page.get_by_role("textbox").fill(f"{awkward('name')} <someone@example.org>\nليلى")
    desk.page.get_by_role("button", name="Invite them all").click()
    desk.check("invitations", "2 invitations")
    desk.visit(admin, make_link(admin)[0])
    desk.check("consent-signed-in", "This browser is signed in")
    desk.page.get_by_role("button", name="I do not agree").click()
    desk.check("declined", "You are not taking part")


def test_stopping_is_forecast_and_then_leads_to_the_report(make_team, desk):
    tools = {"good": 5, "poor": 1}
    desk.visit(make_team(slug="ahead", **contest(tools, 100, reviewers=2)).ada, "/s/ahead/setup/")
    desk.check("savings", "Ways to save time")
    expect(desk.page.locator(".figure")).to_contain_text("Up to")
    admin = make_team(**contest(tools, 14, labels=rated_elsewhere(tools, 10))).ada
    run_due()
    desk.visit(admin, "/s/study/")
    desk.check("decided", "The review has ended")
    expect(desk.page.locator(".steps [aria-current]")).to_contain_text("Read the report")


def test_a_calls_nested_result_and_the_buttons_under_two_runs(make_team, desk):
    run = called("find", {"name": {"first": "Zoë"}, "address": {"town": "Oban"}, "trips": [1, 2]})
    desk.visit(make_team(**study_of(north=run, south=called("look", "Nothing.") + run)).ann, "/s/study/review/")
    desk.page.set_viewport_size({"width": 1280, "height": 800})
    skip = desk.ready().page.get_by_role("button", name="Skip", exact=True)
    assert skip.bounding_box()["y"] == desk.submit.bounding_box()["y"]
    desk.page.locator(".call > details > summary", has_text="find").first.click()
    desk.check("nested-result", "address")


def test_a_draft_without_cases_and_the_ways_in(make_team, desk):
    team = make_team(**AWKWARD | {"cases": []})
    Study.objects.update(state="draft")
    desk.visit(team.ada, "/s/study/")
    desk.check("draft", "until you launch")
    desk.visit(team.ada, "/s/study/people")
    desk.page.get_by_label("Name", exact=True).fill(awkward("ليلى "))
    desk.press("Enter")
    desk.check("invited", "Send this link to")
    desk.visit(team.ann, "/s/study/review/")
    desk.check("not-started", "has not started")
    desk.visit(Person(team.study, "nobody", role=None), "/")
    desk.check("no-study", "You are in no study yet")
    desk.visit(None, "/join/used")
    desk.check("used-link", "no longer works")
    desk.visit(None, "/accounts/login/")
    desk.page.get_by_label("Name").fill("ann")
    desk.page.get_by_label("Password").fill("not the password")
    with desk.page.expect_navigation():
        desk.press("Enter")
    desk.check("wrong-password", "do not match")
