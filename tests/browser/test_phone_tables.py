"""On a phone, a table's figures are in view without scrolling it sideways."""

import pytest

from evaluations.importers.examples import start_example
from evaluations.models import User
from tests.audits.corpus import audited, case, reference
from tests.browser.looks import faults_of
from tests.browser.review_page import sign_in
from tests.cast import EVIDENCE

pytestmark = pytest.mark.slow

CUT_OFF = """(cells) => cells.filter((cell) =>
  cell.getBoundingClientRect().right > cell.closest(".scroll").getBoundingClientRect().right + 1
).map((cell) => cell.innerText)"""


@pytest.fixture
def check_table(live_server, new_page):
    def check(user, path):
        page = new_page(viewport={"width": 390, "height": 800})
        sign_in(page, live_server.url, user)
        page.goto(live_server.url + path)
        assert page.locator("td.number").count() >= 6
        assert page.locator(".scroll td").evaluate_all(CUT_OFF) == []
        assert list(faults_of(page, path.split("/")[-2])) == []

    return check


def test_the_splits_show_their_counts(make_team, check_table):
    team = make_team(
        questions=[EVIDENCE | {"prompt": "The receiving party acknowledges its confidentiality obligations"}],
        reference="imported",
        cases=[case(f"c{n}", n, split=("train", "validation", "test", "")[n % 4]) for n in range(8)],
        labels=[reference("c0", "explicitly_missing"), reference("c1", "ambiguous")],
    )
    team.ada.api("POST", "{study}/unblinding")
    audited(team.ada)
    check_table(team.ada.user, "/s/study/audit/splits/")


def test_the_scorers_show_their_counts_and_buttons(check_table):
    ada = User.objects.create(username="ada")
    check_table(ada, f"/s/{start_example(ada, 'scorers').slug}/scorers/")
