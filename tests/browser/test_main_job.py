"""From a first start to a downloaded reference set, on a real server, by simulated people in Chromium."""

import json
import tomllib
import zipfile
from collections import Counter

from playwright.sync_api import expect

from tests.browser.review_page import ReviewPage
from tests.services.pages import join, open_tab
from tests.shared import SHARED, needs_shared

STUDY = SHARED / "data" / "nda-evidence"


def invite(admin, name, role):
    admin.get_by_label("Name", exact=True).fill(name)
    admin.get_by_label("Role", exact=True).select_option(role)
    admin.get_by_role("button", name="Invite", exact=True).click()
    expect(admin.get_by_role("heading", name=f"Send this link to {name}")).to_be_visible()
    return admin.get_by_label("Sign-in link").input_value()


def review_one_case(page, documented):
    """Cites a passage for the first `documented` questions, finds nothing for the rest, and gives the text."""
    page.get_by_role("link", name="Blindreview", exact=True).click()
    page.get_by_role("link", name="Start reviewing").click()
    review = ReviewPage(page).ready()
    text = page.locator('[data-text=""]').text_content()
    for number in range(page.locator(".ask").count()):
        expect(page.locator(".ask").nth(number)).to_contain_class("current")
        if number < documented:
            review.cite_by_search("information")
        review.press("1" if number < documented else "2")
    assert "Keep my answer" not in page.content()
    review.finish()
    expect(review.card.get_by_text("Suggestion", exact=True)).to_be_visible()
    return text


@needs_shared
def test_from_import_to_a_reference_set_that_says_what_happened(site, new_page, tmp_path):
    first, second, *others = tomllib.loads((STUDY / "study.toml").read_text())["questions"]
    admin = join(new_page(), site.admin_link, "ada")
    expect(admin.get_by_role("heading", name="Document review")).to_be_visible()
    site.run("import", STUDY)
    admin.reload()
    admin.get_by_role("link", name="NDA evidence").click()
    open_tab(admin, "People")
    ann, bo, lead = (
        join(new_page(), invite(admin, name, role))
        for name, role in [("ann", "annotator"), ("bo", "annotator"), ("lee", "lead")]
    )

    text = review_one_case(ann, documented=2)
    assert review_one_case(bo, documented=0) == text

    lead.get_by_role("link", name="Blindreview", exact=True).click()
    lead.get_by_role("link", name="NDA evidence").click()
    open_tab(lead, "Disagreements")
    expect(lead.get_by_role("heading", name="Open the results?")).to_be_visible()
    lead.get_by_role("button", name="Open the results").click()
    expect(lead.get_by_role("link", name="To do 2")).to_be_visible()
    lead.get_by_role("link", name="Start with the first").click()
    expect(lead.get_by_role("button", name="Answer blind first")).to_be_visible()
    lead.get_by_role("button", name="See the answers").click()
    quote = lead.locator(".answer .quote").text_content()
    lead.keyboard.press("1")
    lead.keyboard.press("r")
    lead.keyboard.type("The cited clause says so.")
    expect(lead.get_by_role("heading", level=1)).to_have_text(first["prompt"])
    lead.keyboard.press("Control+Enter")
    expect(lead.get_by_role("heading", level=1)).to_have_text(second["prompt"])
    lead.get_by_label("Reason").fill("It needs a lawyer.")
    lead.get_by_role("button", name="Keep pending").click()
    expect(lead.get_by_role("heading", name="Nothing needs a decision")).to_be_visible()

    open_tab(admin, "Reference sets")
    expect(admin.get_by_role("heading", name="No reference set yet")).to_be_visible()
    admin.get_by_role("button", name="Freeze v1").click()
    expect(admin.get_by_role("link", name="Unblind to download")).to_be_visible(timeout=60_000)
    admin.get_by_role("link", name="Unblind to download").click()
    expect(admin.get_by_text("You still have 60 cases")).to_be_visible()
    admin.get_by_role("button", name="Unblind me").click()
    expect(admin.get_by_text("Ruled: 1")).to_be_visible()
    with admin.expect_download() as download:
        admin.get_by_role("link", name="Download v1").click()
    folder = tmp_path / "v1"
    with zipfile.ZipFile(download.value.path()) as archive:
        archive.extractall(folder)

    def read(name):
        return [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").splitlines()]

    [case] = [row["case"] for row in read("cases.jsonl") if row["text"] == text]
    rows = {row["question"]: row for row in read("reference.jsonl") if row["case"] == case}
    ruled, kept = rows[first["key"]], rows[second["key"]]
    assert (ruled["status"], ruled["label"], ruled["origin"]) == ("adjudicated", "documented", "human")
    assert (ruled["ruling_reason"], ruled["after_suggestions"]) == ("The cited clause says so.", False)
    assert [text[start:end] for start, end in ruled["spans"]] == [quote]
    assert (kept["status"], kept["label"], kept["pending_reason"]) == ("pending", None, "It needs a lawyer.")
    assert {(rows[each["key"]]["status"], rows[each["key"]]["label"]) for each in others} == {("agreed", "not_located")}
    statuses = Counter(row["status"] for row in read("reference.jsonl"))
    assert statuses == {"adjudicated": 1, "pending": 1, "agreed": 15, "open": 60 * 17}
    blind = Counter(row["reviewer"] for row in read("answers.jsonl") if row["stage"] == "blind")
    assert list(blind.values()) == [17, 17]
    assert admin.locator(".hash").text_content() in site.run("verify", folder).stdout
