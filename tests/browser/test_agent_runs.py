"""A benchmark's file of agent runs, from its upload to a reviewer's screen, by a simulated admin."""

import pytest
from playwright.sync_api import expect

from tests.browser.review_page import ReviewPage
from tests.browser.test_setup import SLOW, press
from tests.services.pages import join
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.slow


@needs_shared
def test_the_airline_runs_upload_as_they_are(site, new_page):
    ada = join(new_page(), site.admin_link, "Ada")
    press(ada, "New study")
    ada.get_by_label("Title").fill("Airline")
    ada.locator("[name=template][value=blank]").check()
    press(ada, "Create the study")
    ada.locator("[type=file]").set_input_files(SHARED / "formats/traces/airline.json")
    expect(ada.get_by_label("task_id", exact=True)).to_have_value("case", **SLOW)
    press(ada, "Import")
    expect(ada.get_by_text('Added 12 cases, 48 outputs, 48 predictions to "airline".')).to_be_visible(**SLOW)
    press(ada, "Go on with the set-up")
    press(ada, "Launch")
    ada.goto(f"{site.url}/s/airline/review/")
    sent = ReviewPage(ada).ready().page.content()
    assert sent.count("Airline Agent Policy") == 1
    assert not any(hidden in sent for hidden in ("call_", "reward", "gt_data_hash"))
