"""Every route, with every role. A route that is not listed here must refuse everyone but a study's admins."""

from uuid import uuid4

import pytest
from django.http import HttpResponse
from django.urls import clear_url_caches, path
from django.views.decorators.http import require_GET

from evaluations.blinding import exposures
from evaluations.models import Item, Job, Message, Output
from evaluations.web.guards import study_page
from reviewapp import urls
from tests.blinding.walk import walk
from tests.cast import CORRECT, EVIDENCE, TEXT, D, N, Person, label, prediction
from tests.conversations.providers import data_url, png
from tests.jobs.running import run_due

PUBLIC = {"account-reset", "openid_connect_login", "healthz", "livez", "join", "take-part"}
SIGNED_IN = {
    *("accept", "account-confirm", "account-email", "account-unlink", "api-email"),
    "account",
    "account-revoke",
    "api-studies",
    "api-token",
    "api-tokens",
    "home",
    *("home-example", "new-start"),
    *("new", "new-send", "new-upload", "api-study-uploads", "api-study-upload", "api-templates"),
    *("api-examples", "api-example-start"),
}
OWN_WORK = {
    *("api-assignment-image", "work-image"),
    *("api-guesses", "work-guess"),
    *("api-ask", "work-ask"),
    *(f"{owner}-{part}" for owner in ("api-assignment", "work") for part in ("pages", "page", "words")),
    *("api-feedback", "work-notice", "work-steps"),
    *("api-amend", "api-assignment", "api-draft", "api-lock", "api-revise", "api-skip", "api-suggestions"),
    *("api-take-back", "work-amend", "work-draft", "work-item", "work-lock", "work-revise", "work-skip"),
    *("api-opened", "api-search", "work-opened", "work-search", "work-take-back"),
}
ANNOTATORS = {
    *("feedback", "feedback-open", "feedback-object", "feedback-comment"),
    *("api-ruling-feedback", "api-objection", "api-objection-comments"),
    *("api-guidance", "api-messages", "overview-guidance"),
    "api-assignments",
    "api-next",
    "api-overview",
    "api-study",
    "overview",
    "review",
    "work",
}
LEADS = {
    *("notifications", "notifications-mail", "api-mail", "api-status"),
    *("inbox", "inbox-read", "inbox-done", "inbox-message", "inbox-answer-first", "queue-example", "api-item-example"),
    *("inbox-image", "inbox-pages", "inbox-page", "inbox-words"),
    *("api-inbox", "api-message", "api-message-answer-first", "api-message-reply", "api-message-done"),
    *("api-case-image", "api-item-image", "cases-image", "queue-image"),
    *(f"{owner}-{part}" for owner in ("api-case", "api-item", "cases", "queue") for part in ("pages", "page", "words")),
    *("people-progress", "people-quota", "people-assign", "people-take-back", "people-practice", "people-exercises"),
    *("people-unmark", "cases-mark", "api-case-exercise", "api-exercises", "api-team"),
    *("api-team-assign", "api-team-practice", "api-team-quota", "api-team-rules", "api-team-scores"),
    *("api-team-take-back", "api-team-free-seat", "people-free-seat"),
    *("api-decision-flag", "api-decision-flags", "api-decision-rules", "decision", "decision-flag"),
    *("api-decision-late-acts", "api-decision-redo", "decision-redo"),
    *("audit", "audit-run", "audit-group", "audit-merge", "audit-merge-duplicates", "audit-dismiss", "audit-restore"),
    *("audit-schemes", "audit-mapping-new", "audit-mapping", "audit-mapping-example"),
    *("audit-mapping-approve", "audit-mapping-discard"),
    *("api-audit", "api-audit-groups", "api-audit-group", "api-audit-merge", "api-audit-merge-duplicates"),
    *("api-audit-dismissal", "api-mappings", "api-mapping-blank", "api-mapping", "api-mapping-example"),
    "api-mapping-approve",
    *("people-discard", "people-restore", "people-remind"),
    *("api-team-discards", "api-team-restore", "api-team-forecast", "api-team-remind"),
    "api-trial-options",
    *("api-trials", "api-trial", "api-trial-end", "api-trial-forecast", "api-trial-reassign"),
    *("trial", "trial-end", "trial-item", "trial-plan", "trial-reassign"),
    "api-answer-first",
    "api-exclusion",
    "api-item",
    "api-item-replies",
    "api-item-suggestions",
    "api-pending",
    "api-rulings",
    "api-members",
    "people",
    "api-case",
    "api-cases",
    "overview-results",
    "api-references",
    "references",
    "results-open",
    *("cases", "cases-totals", "cases-filters", "cases-act", "api-results", "api-results-actions"),
    "cases-case",
    "cases-exclude",
    "cases-restore",
    "queue",
    "queue-answer-first",
    "queue-item",
    "queue-open",
    "queue-suggestions",
}
VIEWERS = {
    *("overview", "api-study", "api-case", "api-case-image", "cases-image"),
    *(f"{owner}-{part}" for owner in ("api-case", "cases") for part in ("pages", "page", "words")),
    *("cases", "cases-totals", "cases-filters", "cases-download", "api-results", "api-results-download"),
    *("report", "report-progress", "report-history", "report-snapshot", "report-download"),
    *("api-report", "api-reports", "api-report-snapshot", "api-report-download", "api-report-rows", "api-report-row"),
    "api-check",
}

# What nobody sees before unblinding; and what only leads may see besides, when they ask.
HIDDEN = ["TOOL", "SETTING", "MODEL", "RETRIEVER", "KEY", "FAMILY", "SPLIT", "METADATA", "REFERENCE-NOTE"]
FOR_LEADS = ["COLLEAGUES-NOTE", "RATIONALE", "RULING"]


def secret(name):
    return f"secret-{name}"


@pytest.fixture
def team(make_team):
    """A study that holds everything which could leak, with a dispute in it and every stored figure computed."""
    key = secret("KEY")
    team = make_team(
        questions=[EVIDENCE, CORRECT],
        title="Not for outsiders",
        reviewers=5,
        cases=[
            {"case": key, "text": TEXT, "family": secret("FAMILY"), "split": secret("SPLIT"), "x": secret("METADATA")}
            | {"images": data_url(png("red", secret("METADATA")))}
        ],
        outputs=[{"case": key, "tool": secret("TOOL"), "text": "An output."}],
        predictions=[prediction(key, "documented", model=secret("MODEL"), rationale=secret("RATIONALE"))],
        passages=[{"case": key, "question": "audited", "retriever": secret("RETRIEVER"), "start": 0, "end": 3}],
        labels=[label(key, "source", "ambiguous", stage="reference", note=secret("REFERENCE-NOTE"))],
        tools={secret("TOOL"): {"version": secret("SETTING")}},
    )
    rating = {"question": "correct", "slot": "A", "label": "yes"}
    team.colleagues_work = team.bo.answer({**D, "note": secret("COLLEAGUES-NOTE")}, rating)
    team.cy.answer(N, rating)
    team.lou.rule(team.lou.pending()[0], action="keep", reason=secret("RULING"))
    team.keeper = Person(team.study, "keeper", "admin")
    exposures.unblind(team.keeper.member)
    store_results(team)
    return team


def store_results(team):
    """Have an unblinded admin make whatever later routes can serve."""
    for method, address in [
        ("POST", "{study}/references"),
        ("POST", "{study}/audit"),
        ("GET", "{study}/overview"),
        ("GET", "{study}/report"),
    ]:
        assert team.keeper.api(method, address).status_code < 300
    run_due()


def values(team, assignment):
    item = Item.objects.get(study=team.study, question__key="audited")
    return {
        "slug": team.study.slug,
        "assignment": assignment["id"],
        "item": item.uid,
        "case": item.case.uid,
        "message": Message.objects.filter(study=team.study).first().uid,
        "secret": "no-such-link",
        "token": uuid4(),
        "probe": uuid4(),
        "link": uuid4(),
        "number": 1,
        "task": 1,
        "digest": item.case.parts[0]["digest"],
        "upload": uuid4(),
        **{"webhook": uuid4(), "delivery": uuid4()},
        "kind": "json",
        "flag": "no-such-flag",
        "act": "no-such-act",
        "job": Job.objects.filter(study=team.study).first().uid,
        "name": "cy",
        **{"group": uuid4(), "mapping": uuid4(), "old": 1, "new": 2},
    }


def faults(person, values, allowed, hidden):
    """Routes that crash, that answer someone whom they should refuse, or that send something hidden."""
    found = set()
    for route, method, status, text in walk(person, values):
        refused = status in (401, 403, 404) or (status == 302 and "/accounts/login/" in text)
        if status >= 500 or (route not in allowed and not refused):
            found.add(f"{method} {route}: {status}")
        found |= {f"{method} {route}: sent {name}" for name in hidden if secret(name).lower() in text.lower()}
    return found


@pytest.mark.sqlite
def test_a_stranger(team):
    assert faults(None, values(team, team.colleagues_work), PUBLIC, HIDDEN + FOR_LEADS) == set()


@pytest.mark.sqlite
def test_another_studys_admin_who_runs_the_site_finds_nothing(team, make_study):
    outsider = Person(make_study(slug="other", title="Another"), "outsider", "admin")
    outsider.user.runs_site = True
    outsider.user.save()
    visits = list(walk(outsider, values(team, team.colleagues_work)))
    assert {
        (each.route, each.status) for each in visits if each.route not in PUBLIC | SIGNED_IN and each.status != 404
    } == set()
    assert [each.route for each in visits if "secret-" in each.text or team.study.title in each.text] == []


def test_an_annotator_before_the_lock_reaches_only_a_planted_leak(team, request):
    leak = study_page()(require_GET(lambda request, member: HttpResponse(Output.objects.get().tool)))
    urls.urlpatterns.append(path("s/<slug:slug>/planted/", leak, name="planted"))
    request.addfinalizer(lambda: (urls.urlpatterns.pop(), clear_url_caches()))
    allowed = PUBLIC | SIGNED_IN | OWN_WORK | ANNOTATORS
    found = faults(team.ann, values(team, team.ann.next()), allowed, HIDDEN + FOR_LEADS)
    assert found == {"GET planted: 200", "GET planted: sent TOOL"}


@pytest.mark.sqlite
def test_an_annotator_who_knows_a_colleagues_assignment(team):
    allowed = PUBLIC | SIGNED_IN | ANNOTATORS
    assert faults(team.ann, values(team, team.colleagues_work), allowed, HIDDEN + FOR_LEADS) == set()


def test_an_annotator_after_the_lock(team):
    allowed = PUBLIC | SIGNED_IN | OWN_WORK | ANNOTATORS
    own = team.ann.answer(N, {"question": "correct", "slot": "A", "label": "no"})
    assert faults(team.ann, values(team, own), allowed, [*HIDDEN, "COLLEAGUES-NOTE", "RULING"]) == set()


def test_a_lead(team):
    allowed = PUBLIC | SIGNED_IN | ANNOTATORS | LEADS
    exposures.log_results_seen(team.lee.member)
    assert faults(team.lee, values(team, team.colleagues_work), allowed, HIDDEN) == set()


def test_a_viewer_who_was_an_admin_and_answered_only_reads(team):
    team.bo.user.email = "secret-ADDRESS@example.org"
    team.bo.user.save()
    own = team.ada.answer(N, {"question": "correct", "slot": "A", "label": "no"})
    assert team.keeper.api("PATCH", "{study}/members", {"name": "ada", "role": "viewer"}).status_code == 200
    visits = [each for each in walk(team.ada, values(team, own)) if each.route not in PUBLIC | SIGNED_IN]
    answered = [each for each in visits if each.status not in (403, 404)]
    no_rules = ("api-check", "GET", 400)
    assert {each[:3] for each in answered if each.route not in VIEWERS or each.status >= 400} == {no_rules}
    assert {each.route for each in visits if each.route in VIEWERS and each.status == 403} == {"api-study"}
    assert [each.method for each in answered if each.route == "api-study"] == ["GET"]
    assert [each.route for each in visits if "secret-ADDRESS" in each.text] == []
    assert {each.route for each in answered if secret("KEY") in each.text} >= {"api-results", "cases", "api-case"}


def test_an_admin_sees_nothing_hidden_until_they_unblind(team):
    def sent():
        visits = list(walk(team.ada, values(team, team.colleagues_work)))
        assert [
            each[:3] for each in visits if each.status >= 500 or (each.route in OWN_WORK and each.status != 404)
        ] == []
        return {(each.route, name) for each in visits for name in HIDDEN if secret(name) in each.text}

    exposures.log_results_seen(team.ada.member)
    assert sent() == set()
    exposures.unblind(team.ada.member)
    assert {name for _, name in sent()} >= {"KEY", "TOOL"}
