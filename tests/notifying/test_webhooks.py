"""What a program on loopback is told, and what happens when it does not answer well."""

from datetime import date

import pytest
from django.db.models import F
from typer import Typer
from typer.testing import CliRunner

from evaluations.errors import Refusal
from evaluations.models import Delivery, Reviewer
from evaluations.notifying import watch
from evaluations.notifying.deliveries import WAITS
from reviewapp.cli.imports import import_
from tests.cast import D, N, prediction
from tests.decisions.support import comparison
from tests.jobs.running import run_due
from tests.notifying.support import add_webhook, deliveries, retry_now, tell
from tests.stopping import support as stopping
from tests.uploads.support import send


@pytest.fixture
def team(make_team):
    return make_team(cases=2, predictions=[prediction("c0", "not_located", model="secret-model")], suggestions="never")


def bring(admin, files):
    upload = send(admin, files)
    admin.api("POST", f"{{study}}/uploads/{upload['id']}/import", {})
    tell()


def test_a_review_is_told_once_when_it_ends_with_a_signature_and_no_result(team, receiver):
    webhook = add_webhook(team.ada, receiver.url)
    for person, answer in ((team.ann, D), (team.bo, N), (team.ann, D)):
        person.answer(answer)
    held = team.bo.next()
    tell()
    assert receiver.types == []
    team.bo.send("lock", held, D)
    tell()
    watch._read_at.clear()
    tell()
    told = receiver.verified(webhook["secret"])
    assert [(each["type"], each["data"]) for each in told] == [
        (kind, {"study": "study", "title": "A study", "url": f"http://127.0.0.1:8000/s/study/{page}"})
        for kind, page in (("review.finished", ""), ("disputes.waiting", "disagreements/"))
    ]


def test_disputes_are_told_during_review_only_after_a_lull(team, receiver):
    add_webhook(team.ada, receiver.url)
    team.ann.answer(D)
    team.bo.answer(N)
    tell()
    assert receiver.types == []
    Reviewer.objects.update(last_locked_at=F("last_locked_at") - watch.LULL)
    watch._read_at.clear()
    tell()
    assert receiver.types == ["disputes.waiting"]


def test_imports_and_the_next_round_are_told_but_nothing_from_before(team, receiver):
    for person in (team.ann, team.bo) * 2:
        person.answer(D)
    add_webhook(team.ada, receiver.url)
    bring(team.ada, {"cases.csv": b"case,text\nc0,A secret change.\n"})
    bring(team.ada, {"cases.csv": b"case,text\nnew,A new text that is long enough for the span to lie within it.\n"})
    for person in (team.ann, team.bo):
        person.answer(N)
    tell()
    assert receiver.types == ["import.failed", "import.done", "review.finished"]
    assert not any(b"secret" in body or b"c0" in body for _, _, body in receiver.requests)


def test_an_import_that_brings_no_work_does_not_end_the_review_again(team, receiver):
    add_webhook(team.ada, receiver.url)
    for person, answer in ((team.ann, D), (team.bo, N)) * 2:
        person.answer(answer)
    tell()
    bring(team.ada, {"predictions.csv": b"case,question,model,label\nc1,audited,other,not_located\n"})
    assert receiver.types == ["review.finished", "disputes.waiting", "import.done"]


def test_a_review_that_its_last_answer_decides_ends_once(make_team, receiver):
    tools = {"good": 5, "poor": 1}
    team = make_team(**stopping.contest(tools, 10, labels=stopping.rated_elsewhere(tools, 9)))
    add_webhook(team.ada, receiver.url)
    tell()
    sheet = team.ann.next()
    team.ann.send("lock", sheet, *stopping.answers_to(sheet))
    watch.watch_studies()
    assert team.ada.api("GET", "{study}/status").json()["review"] == "updating"
    tell()
    assert (team.ada.api("GET", "{study}/status").json()["review"], receiver.types) == ("decided", ["review.decided"])


@pytest.mark.slow
def test_disputes_are_told_again_when_a_resumed_review_ends(make_team, receiver):
    tools = {"good": 5, "poor": 1}
    labels = [row for name in ("one", "two") for row in stopping.rated_elsewhere(tools, 14, name)]
    labels[-1]["label"] = 5
    team = make_team(**stopping.contest(tools, 15, labels=labels, reviewers=2))
    add_webhook(team.ada, receiver.url)
    tell()
    team.ada.api("POST", "{study}/state", {"state": "open"})
    for person in (team.ann, team.bo):
        stopping.review(person)
    tell()
    assert receiver.types[-4:] == ["review.decided", "disputes.waiting", "review.finished", "disputes.waiting"]


def test_a_failure_at_the_command_line_is_told_unless_it_is_a_dry_run(team, receiver, tmp_path):
    add_webhook(team.ada, receiver.url)
    (path := tmp_path / "cases.csv").write_text("case,text\nc0,Another text.\n")
    app = Typer()
    app.command()(import_)
    for more in ([], ["--dry-run"]):
        assert isinstance(CliRunner().invoke(app, [str(path), "--study", "study", *more]).exception, Refusal)
    tell()
    assert receiver.types == ["import.failed"]


def test_a_decision_is_told_when_signed_and_when_due(make_team, receiver):
    admin = make_team(**comparison({"one": [4, 5], "two": [2, 1]}, decision={"primary": "quality", "threshold": 3})).ada
    webhook = add_webhook(admin, receiver.url, events=["decision.signed", "decision.due"])
    admin.api("POST", "{study}/unblinding", {})
    admin.api("GET", "{study}/report")
    run_due()
    today = date.today().isoformat()
    signature = {"report": 1, "tool": None, "owner": "Owner", "scope": "All", "review_on": today}
    assert admin.api("POST", "{study}/decisions", signature).status_code == 201
    tell()
    told = {each["type"]: each["data"] for each in receiver.verified(webhook["secret"])}
    assert list(told) == ["decision.signed", "decision.due"]
    assert (told["decision.signed"]["number"], told["decision.due"]["review_on"]) == (1, today)


def send_test(team, receiver, *statuses):
    receiver.statuses += statuses
    webhook = add_webhook(team.ada, receiver.url)
    assert team.ada.api("POST", f"{{study}}/webhooks/{webhook['id']}/deliveries").status_code == 202
    tell()
    return webhook


def test_a_failure_is_tried_again_later_under_the_same_id(team, receiver):
    webhook = send_test(team, receiver, 500)
    tell()
    [first] = deliveries(team.ada, webhook)
    assert (first["state"], first["attempts"], first["outcome"]) == ("waiting", 1, "HTTP 500.")
    retry_now()
    assert [(each["state"], each["attempts"]) for each in deliveries(team.ada, webhook)] == [("delivered", 2)]
    assert len(receiver.verified(webhook["secret"])) == 2
    assert len({headers["webhook-id"] for _, headers, _ in receiver.requests}) == 1


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(team, receiver, status):
    [delivery] = deliveries(team.ada, send_test(team, receiver, status))
    assert delivery["outcome"] == f"HTTP {status}: redirects are not followed."
    assert [path for path, _, _ in receiver.requests] == ["/hook"]


def test_it_is_given_up_in_the_end_and_can_be_sent_again(team, receiver):
    webhook = send_test(team, receiver, *[503] * (len(WAITS) + 1))
    for _ in range(len(WAITS) + 2):
        retry_now()
    [delivery] = deliveries(team.ada, webhook)
    assert (delivery["state"], len(receiver.requests)) == ("failed", len(WAITS) + 1)
    team.ada.api("POST", f"{{study}}/webhooks/{webhook['id']}/deliveries/{delivery['id']}/again")
    tell()
    assert deliveries(team.ada, webhook)[0]["state"] == "delivered"


def test_a_receiver_that_is_gone_gets_no_more(team, receiver):
    send_test(team, receiver, 410)
    for person in (team.ann, team.bo) * 2:
        person.answer(D)
    retry_now()
    assert receiver.types == ["webhook.test"]


def test_a_host_that_has_left_the_list_gets_nothing(team, receiver, settings):
    webhook = send_test(team, receiver, 500)
    settings.WEBHOOK_HOSTS = ["ci.example.org"]
    retry_now()
    assert (deliveries(team.ada, webhook)[0]["state"], len(receiver.requests)) == ("failed", 1)
    assert team.ada.api("POST", "{study}/webhooks", {"url": f"{receiver.url}/2"}).status_code == 400


def test_a_removed_webhook_gets_nothing_and_the_log_never_holds_its_path(team, receiver):
    webhook = send_test(team, receiver, 500)
    assert team.ada.api("DELETE", f"{{study}}/webhooks/{webhook['id']}").status_code == 204
    retry_now()
    assert (len(receiver.requests), Delivery.objects.count()) == (1, 0)
    log = team.ada.pages.get("/s/study/people/log").text
    assert ("added a webhook to 127.0.0.1" in log, "/hook" in log) == (True, False)


def test_a_lead_sees_no_webhook(team, receiver):
    webhook = add_webhook(team.ada, receiver.url)
    assert webhook["secret"] in team.ada.pages.get("/s/study/notifications/").text
    page = team.lee.pages.get("/s/study/notifications/")
    assert (page.status_code, "127.0.0.1" in page.text, "whsec_" in page.text) == (200, False, False)
