"""Correcting an upload's preview in the browser, by a simulated admin."""

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.browser.test_setup import SLOW, press
from tests.services.pages import join

pytestmark = pytest.mark.slow

VOTES = """Votes of the spring round

question_id,prompt,model_a,model_b,response_a,response_b,annotator,winner,Tone,comment
1,Name a red fruit.,north,south,A cherry.,A lemon.,r1,model_a,warm,Lemons are yellow.
2,Name a cold month.,south,east,July.,January.,r1,model_b,cold,
3,Name a pet.,east,north,A cat.,A dog.,r1,meh,warm,
"""


def test_a_mapping_is_corrected_and_a_file_replaced_beside_what_they_would_add(site, new_page, tmp_path):
    (sheet := tmp_path / "votes.csv").write_text(VOTES)
    ada = join(new_page(), site.admin_link, "Ada")
    press(ada, "New study")
    ada.get_by_label("Title").fill("Votes")
    ada.get_by_label("Tool comparison").check()
    press(ada, "Create the study")
    ada.locator("[type=file]").set_input_files(sheet)
    outlook = ada.locator("#outlook")
    expect(outlook).to_contain_text("Say what 1 value means.", **SLOW)
    expect(outlook.locator(".seen")).to_contain_text("A cherry.")
    expect(outlook.locator(".seen")).not_to_contain_text("north")
    expect(outlook.locator(".unseen-columns")).to_contain_text("comment")

    ada.get_by_label('what does "meh" mean').select_option("none")
    expect(outlook).to_contain_text("3 answers", **SLOW)
    ada.get_by_label("Tone", exact=True).select_option("each_question")
    ada.get_by_label('Which question is "Tone"?').select_option("new", **SLOW)
    expect(outlook).to_contain_text('New question: "Tone"', **SLOW)
    assert list(faults_of(ada, "upload-asks")) == []

    sheet.write_text(f"{VOTES}4,Name a tree.,east,north,An oak.,A fir.,r1,B,cold,\n")
    ada.get_by_text("Add, replace or remove a file").click()
    ada.locator("[type=file]").set_input_files(sheet)
    expect(outlook).to_contain_text("4 cases", **SLOW)
    ada.get_by_label("A model", exact=True).check()
    press(ada, "Import")
    expect(ada.get_by_text('Added 4 cases, 8 outputs, 8 labels to "votes".')).to_be_visible(**SLOW)
