"""Steps of a team that learns, each as the person who takes it would."""

from playwright.sync_api import expect


def ask_and_park(desk, question, passage=None):
    """On a `ReviewPage`: select the passage, ask, and wait for the next screen."""
    desk.ready()
    if passage:
        desk.select(passage)
    desk.press("q")
    if passage:
        expect(desk.page.locator("#asking .quote")).to_have_text(passage)
    desk.type(question)
    leaving = desk.page.query_selector("main")
    desk.page.get_by_role("button", name="Send and park the case").click()
    leaving.wait_for_element_state("hidden")


def open_question(page, question):
    """On any page of a lead who could still review its case: go by the navigation to the one waiting question."""
    page.reload()
    page.get_by_role("link", name="Inbox 1 waiting").click()
    page.wait_for_url("**/inbox/")
    if (results := page.get_by_role("button", name="Open the results")).count():
        results.click()
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
    expect(page.get_by_text(question)).to_have_count(0)
    page.get_by_role("link", name="Not shown yet").first.click()
    page.get_by_role("button", name="Read the message").click()
    expect(page.get_by_text(question)).to_be_visible()


def reply_as_guidance(page, reply):
    page.get_by_label("Your reply").fill(reply)
    page.get_by_role("button", name="Make it guidance for everyone").click()
    expect(page.get_by_text("is now part of the guidance")).to_be_visible()


def read_notice(desk, added):
    """On a `ReviewPage` that has just been given its next case: read what was added to the guidance, and go on."""
    notice = desk.page.get_by_role("dialog", name="The guidance has changed")
    expect(notice.locator("ins")).to_contain_text([added])
    notice.get_by_role("button", name="Go on to the case").click()
    desk.ready()
