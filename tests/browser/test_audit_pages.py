import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evaluations.models import Case
from evaluations.references.freeze import freeze_set
from tests.audits.corpus import audited, case, reference
from tests.browser.review_page import sign_in
from tests.cast import EVIDENCE, prediction
from tests.jobs.running import run_due

pytestmark = pytest.mark.slow

SCORE = {"key": "score", "prompt": "How well?", "type": "scale", "min": 0, "max": 4}


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1366, "light")])
def test_the_audits_pages_fit_and_are_accessible(make_team, live_server, new_page, width, scheme):
    team = make_team(
        questions=[EVIDENCE, SCORE],
        reference="imported",
        cases=[case(f"c{n}", n // 3, split=("train", "dev", "test")[n % 3]) for n in range(6)],
        labels=[reference("c0", 4, question="score"), reference("c1", "ambiguous")],
        predictions=[prediction(f"c{n}", "documented") for n in range(6)],
    )
    team.ada.api("POST", "{study}/unblinding")
    freeze_set(team.study, None)
    group = audited(team.ada)[0]["id"]
    draft = {"source": "score", "target": "audited", "pairs": {"4": "documented"}, "rationale": "The same."}
    mapping = f"audit/schemes/{team.ada.api('POST', '{study}/mappings', draft).json()['mapping']['id']}/"
    page = new_page(viewport={"width": width, "height": 850}, color_scheme=scheme)
    sign_in(page, live_server.url, team.ada.user)

    def check(*paths):
        for path in paths:
            page.goto(f"{live_server.url}/s/study/{path}")
            expect(page.get_by_role("heading", level=1)).to_be_visible()
            assert [(path, found["id"]) for found in Axe().run(page).response["violations"]] == []
            assert (path, page.evaluate("document.documentElement.scrollWidth")) == (path, width)

    check("audit/", f"audit/groups/{group}/", f"audit/crossings/{Case.objects.first().uid}/", "audit/splits/?seed=1")
    check("audit/baseline/", "audit/schemes/", "audit/schemes/new?source=score&target=audited", mapping, f"{mapping}1/")
    page.keyboard.press("y")
    page.get_by_role("button", name="Approve the mapping").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Approved")

    freeze_set(team.study, None)
    team.ada.api("POST", "{study}/seal", {"split": "test"})
    team.ada.api("POST", "{study}/seal/open", {"reason": "Release"})
    run_due()
    team.ada.api("GET", "{study}/references/v1/compare/v2")
    run_due()
    check("audit/seal/", "references/compare?old=v1&new=v2")
    expect(page.get_by_role("heading", name="What changed, and why")).to_be_visible()
