from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from evaluations.models import Assignment, Study
from tests.browser.review_page import ReviewPage, sign_in, stored
from tests.cast import EVIDENCE, N, prediction

OFFLINE = "ERR_INTERNET_DISCONNECTED|ERR_FAILED|htmx:"
HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.mark.slow
def test_a_draft_is_there_in_another_browser(make_team, open_review):
    ann = make_team().ann
    review = open_review(ann).ready()
    review.press("4", "n")
    review.type("Both ways")
    review.saved()
    elsewhere = open_review(ann).ready()
    assert elsewhere.chosen() == ["ambiguous"]
    expect(elsewhere.card.get_by_label("Note")).to_have_value("Both ways")


def test_offline_work_is_shown_as_unsaved_and_then_saves_itself(make_team, open_review):
    review = open_review(make_team().ann, allow=OFFLINE).ready()
    review.page.context.set_offline(True)
    review.press("2")
    expect(review.status).to_contain_text("Not saved. The server cannot be reached.")
    review.press("Enter")
    expect(review.alert).to_contain_text("Not confirmed")
    review.page.context.set_offline(False)
    review.saved()
    assert Assignment.objects.get().draft[0]["label"] == "not_located"
    review.finish()
    assert stored() == [("not_located", [], "")]


@pytest.mark.slow
def test_a_draft_that_never_reached_the_server_survives_a_reload(make_team, open_review):
    review = open_review(make_team().ann).ready()
    # Chromium's offline mode lets through what a page sends as it closes.
    review.page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()) }")
    review.press("2")
    expect(review.status).to_contain_text("kept in this browser")
    assert Assignment.objects.get().draft == []
    review.reload()
    assert review.chosen() == ["not_located"]
    review.saved()
    review.finish()
    assert review.page.evaluate("localStorage.length") == 0


@pytest.mark.slow
def test_unsent_work_waits_while_a_colleague_uses_the_browser(make_team, open_review, live_server):
    team = make_team()
    review = open_review(team.ann).ready()
    review.page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()) }")
    review.press("2")
    expect(review.status).to_contain_text("kept in this browser")
    sign_in(review.page, live_server.url, team.bo.user)
    review.reload()
    assert review.chosen() != ["not_located"]
    sign_in(review.page, live_server.url, team.ann.user)
    review.reload()
    assert review.chosen() == ["not_located"]
    review.saved()
    review.page.goto(f"{live_server.url}/")
    sign_in(review.page, live_server.url, team.bo.user)
    review.page.reload()
    assert "not_located" not in review.page.evaluate("Object.values(localStorage).join()")


@pytest.mark.slow
def test_a_lock_whose_reply_was_lost_can_be_sent_again(make_team, open_review):
    review = open_review(make_team().ann, allow=f"{OFFLINE}|409").ready()
    # Otherwise the next poll may say that it is locked before it is sent again.
    review.page.route("**/notice/", lambda route: route.abort())
    review.page.route("**/lock/", lambda route: (route.fetch(), route.abort()), times=1)
    review.press("2", "Enter")
    expect(review.alert).to_contain_text("safe to try again")
    review.finish()
    review.heading("You have finished")
    assert stored() == [("not_located", [], "")]


@pytest.mark.slow
def test_a_lock_that_turns_out_to_be_stored_is_not_asked_for_again(make_team, open_review):
    team = make_team(predictions=[prediction("c0", "documented", spans=[[28, 53]])])
    review = open_review(team.ann, allow=f"{OFFLINE}|409").ready()
    review.page.route("**/notice/", lambda route: route.abort())
    review.page.route("**/lock/", lambda route: (route.fetch(), route.abort()), times=1)
    review.press("2", "Enter")
    expect(review.alert).to_be_visible()
    review.page.unroute("**/notice/")
    review.go_on_from("already locked")
    expect(review.page.locator("main")).to_have_attribute("data-mode", "reveal")
    assert stored() == [("not_located", [], "")]


@pytest.mark.slow
def test_an_ended_session_is_shown_and_loses_nothing(make_team, open_review, live_server):
    ann = make_team().ann
    review = open_review(ann).ready()
    Session.objects.all().delete()
    review.press("2")
    expect(review.status).to_contain_text("Your session has ended")
    review.press("Enter")
    expect(review.alert).to_contain_text("Not locked. Your session has ended")
    sign_in(review.page, live_server.url, ann.user)
    with review.page.expect_navigation():
        review.alert.get_by_role("link", name="Sign in again").click()
    review.finish()
    assert stored() == [("not_located", [], "")]


@pytest.mark.slow
def test_a_lock_that_the_server_refuses_keeps_the_input(make_team, open_review):
    review = open_review(make_team().ann, allow="400|409").ready()
    review.press("2", "n")
    review.card.get_by_label("Note").fill("a\0b")
    review.press("Control+Enter")
    expect(review.alert).to_contain_text("NUL")
    review.card.get_by_label("Note").fill("ab")
    Study.objects.update(state="closed")
    review.press("Control+Enter")
    expect(review.alert).to_contain_text("Not locked. This study is closed")
    assert (review.chosen(), stored()) == (["not_located"], [])


@pytest.mark.slow
def test_a_revision_survives_a_reload(make_team, open_review):
    review = open_review(make_team(predictions=[prediction("c0", "documented", spans=[[28, 53]])]).ann).ready()
    review.press("2")
    review.finish()
    review.press("r", "1", "e")
    review.reload()
    review.finish()
    assert stored("revised")[-1] == ("documented", [[28, 53]], "")


@pytest.mark.slow
def test_a_revision_is_sent_when_one_leaves_by_a_link(make_team, open_review):
    team = make_team(cases=2, predictions=[prediction(case, "documented", spans=[[28, 53]]) for case in ("c0", "c1")])
    review = open_review(team.ann).ready()
    review.press("2")
    review.finish()
    review.ready().press("r", "1")
    review.page.get_by_role("link", name="My work").first.click()
    expect(review.alert).to_contain_text("Finish your change first")
    review.press("e")
    review.page.get_by_role("link", name="My work").first.click()
    review.page.wait_for_url("**/work/")
    assert (stored("revised")[-1], Assignment.objects.count()) == (("documented", [[28, 53]], ""), 1)


@pytest.mark.slow
def test_an_older_browser_adds_to_a_newer_draft_and_cannot_lock_over_it(make_team, open_review):
    ann = make_team(questions=[EVIDENCE, EVIDENCE | {"key": "second"}]).ann
    older, newer = (open_review(ann, allow="409").ready() for _ in range(2))
    newer.press("n")
    newer.type("Newer")
    newer.press("Escape", "ArrowDown", "2")
    newer.saved()
    older.press("2")
    older.saved()
    draft = [(each["label"], each["note"]) for each in Assignment.objects.get().draft]
    assert draft == [("not_located", "Newer"), ("not_located", "")]

    newer.reload()
    newer.press("ArrowDown", "n")
    newer.type("Last")
    newer.saved()
    older.submit.click()
    expect(older.alert).to_contain_text("changed in another tab")
    expect(older.status).to_have_text("Draft brought up to date.")
    older.submit.click()
    older.heading("You have finished")
    assert [note for _, _, note in stored()] == ["Newer", "Last"]


@pytest.mark.slow
def test_two_tabs_share_their_work_even_offline(make_team, open_review):
    first = open_review(make_team().ann, allow=OFFLINE).ready()
    second = ReviewPage(first.page.context.new_page())
    second.page.goto(first.page.url)
    second.ready().page.context.set_offline(True)
    second.press("n")
    second.type("Both ways")
    expect(first.card.get_by_label("Note")).to_have_value("Both ways")
    second.page.close()
    first.press("4")
    first.page.context.set_offline(False)
    first.saved()
    first.finish()
    assert stored() == [("ambiguous", [], "Both ways")]


@pytest.mark.slow
def test_unreadable_is_undone_in_another_browser(make_team, open_review):
    ann = make_team().ann
    review = open_review(ann).ready()
    review.press("2", "u")
    review.saved()
    elsewhere = open_review(ann).ready()
    elsewhere.press("u")
    assert elsewhere.chosen() == ["not_located"]


@pytest.mark.slow
def test_time_leaves_out_an_idle_hour_and_a_hidden_tab_and_survives_a_reload(make_team, open_review):
    review = open_review(make_team().ann, clock=True).ready()
    page = review.page

    def work(seconds):
        page.clock.fast_forward(seconds * 1000)
        review.press("2")

    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 600)
    work(0)
    work(20)
    work(3600)
    page.evaluate(HIDE, True)
    page.clock.fast_forward(60_000)
    page.evaluate(HIDE, False)
    review.reload()
    work(10)
    review.finish()
    assert Assignment.objects.get().seconds == pytest.approx(30, abs=1)


@pytest.mark.slow
def test_reading_renews_the_lease(make_team, open_review):
    review = open_review(make_team().ann, clock=True).ready()
    Assignment.objects.update(expires_at=timezone.now())
    review.page.clock.fast_forward(90_000)
    with review.page.expect_response("**/draft/"):
        review.page.mouse.move(200, 200)
    assert Assignment.objects.get().expires_at > timezone.now() + timedelta(minutes=29)


@pytest.mark.slow
def test_held_work_arrives_by_itself(make_team, open_review):
    team = make_team(reviewers=1)
    team.bo.next()
    review = open_review(team.ann, clock=True)
    expect(review.page.get_by_text("Come back in 30 minutes")).to_be_visible()
    Assignment.objects.update(expires_at=timezone.now())
    review.page.clock.run_for(21_000)
    review.ready().press("2")
    review.finish()
    assert stored() == [(N["label"], [], "")]
