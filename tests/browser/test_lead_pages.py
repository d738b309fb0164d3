import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evaluations.models import Item
from evaluations.references.freezing import freeze
from tests.browser.review_page import sign_in
from tests.cast import EVIDENCE, QUALITY, TEXT, label, prediction

LONG = "Unbroken" * 12


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1366, "light")])
def test_the_pages_of_leads_and_admins_fit_and_are_accessible(make_team, live_server, new_page, width, scheme):
    labels = [
        label("c0", "x", "documented", spans=[[28, 53]], note=LONG),
        label("c0", "y", "not_located", origin="model"),
        label("c0", "y", "ambiguous", origin="model", stage="revised", spans=[[0, 27]]),
        *(label("c0", name, value, question="quality", tool="t") for name, value in [("x", 1), ("y", 5)]),
    ]
    team = make_team(
        questions=[EVIDENCE, QUALITY],
        cases=[{"case": f"c{n}", "text": f"{TEXT} {LONG}", "split": "test", "source": LONG} for n in range(3)],
        outputs=[{"case": "c0", "tool": "t", "text": "The supplier was audited."}],
        predictions=[prediction("c0", "documented", spans=[[28, 36]], rationale="It names an audit.")],
        labels=labels,
        model_reviewers=True,
    )
    freeze(team.study, None)
    team.lee.rule(team.lee.pending()[0], action="keep")
    page = new_page(viewport={"width": width, "height": 850}, color_scheme=scheme)
    sign_in(page, live_server.url, team.ada.user)

    def check(path):
        page.goto(live_server.url + path)
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        assert [(path, found["id"]) for found in Axe().run(page).response["violations"]] == []
        assert (path, page.evaluate("document.documentElement.scrollWidth")) == (path, width)

    check("/")
    check("/s/study/unblind/")
    team.ada.api("POST", "{study}/unblinding")
    for tab in ("disagreements", "cases", "references"):
        check(f"/s/study/{tab}/")
    for item in Item.objects.filter(status="pending"):
        check(f"/items/{item.uid}/")
    check(f"/cases/{item.case.uid}/")
