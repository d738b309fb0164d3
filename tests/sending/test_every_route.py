"""Every route that takes a POST is sent the same thing twice, and Enter is tried in every form."""

import json

import pytest
from django.core import mail
from django.db import transaction
from django.urls import URLResolver, get_resolver

from evaluations.sending.edits import EDITS
from evaluations.sending.stamps import FIELD
from tests.blinding.walk import routes
from tests.sending.forms import contents, forms_in, told
from tests.sending.scenes import API, PAGES
from tests.sending.stage import Stage
from tests.uploads.support import as_files

# They take a POST, and have no form of ours that could be sent here.
ELSEWHERE = {
    "openid_connect_login": "it needs a provider; see tests/web/test_sso.py",
    "openid_connect_callback": "the provider sends the browser here",
    "account_inactive": "it only says so",
}
# They answer a POST as they do a GET.
ONLY_READ = {
    *("overview", "overview-results", "report", "report-progress", "report-history", "report-snapshot"),
    *("report-download",),
}
# Their work is in no table of ours.
STORE_NOTHING = {
    "account_logout",
    "account-unlink",
    "account-email",
    "setup-preview",
    "api-email",
    "api-trial-forecast",
}
# What Enter in a field may send. All of it can be undone, or is a way of signing in.
ENTER_SENDS = {
    "notifications-add",
    *("account_login", "account_change_password", "account_set_password", "join", "accept", "account-reset"),
    *("account", "account-email", "new", "setup-copy", "setup-rules", "setup-guidance", "decision-costs"),
    "people-join-link",
    *("people-invite", "people-quota", "people-rules", "queue-item", "account-confirm", "account_logout"),
}


@pytest.fixture
def cast(make_study, settings):
    return Stage.furnish(make_study, settings)


def takes_posts(view):
    """A page does unless one of its decorators lists its methods without that one."""
    if api := getattr(view, "cls", None):
        return hasattr(api, "post")
    while view:
        for cell in view.__closure__ or ():
            if isinstance(cell.cell_contents, list) and "GET" in cell.cell_contents:
                return "POST" in cell.cell_contents
        view = getattr(view, "__wrapped__", None)
    return True


def _patterns(resolver):
    for each in resolver.url_patterns:
        yield from _patterns(each) if isinstance(each, URLResolver) else [each]


def api_sender(route, stage, body):
    address = stage.address(f"api-{route}")
    headers = {"Authorization": f"Token {stage.person.token}", "Idempotency-Key": "1"}
    if body and "files" in body:
        return lambda: stage.person.pages.post(address, {"files": as_files(body["files"])}, headers=headers)
    content = "" if body is None else json.dumps(body)
    return lambda: stage.person.pages.generic("POST", address, content, "application/json", headers=headers)


def send_twice(route, sender):
    before, first = contents(), sender()
    assert first.status_code < 400, first.text[-1500:]
    assert "error" not in dict(told(first)), told(first)
    between, mails = contents(), len(mail.outbox)
    assert between != before or route in STORE_NOTHING, "the first send did nothing"
    second = sender()
    # A draft renews its lease.
    renewed = ["Assignment"] if route == "work-draft" else []
    assert [table for table, digest in contents().items() if digest != between[table]] == renewed
    assert len(mail.outbox) == mails
    assert (second.status_code, second.get("Location"), told(second)) == (
        first.status_code,
        first.get("Location"),
        told(first),
    )
    assert second.content == first.content or route == "work-lock"


def check_form(route, filled):
    for edit in EDITS:
        assert route not in edit.saved_by or FIELD + edit.name in filled.fields, "its form has no stamp"
    for form in forms_in(filled.page) if filled.page else ():
        assert "form-id" in form.fields or not form.buttons
        if form.buttons and "disabled" not in form.buttons[0]:
            assert form.route(form.buttons[0]) in ENTER_SENDS
        for button in form.buttons:
            assert "autofocus" not in button or form.route(button) in ENTER_SENDS


@pytest.mark.slow
def test_a_repeat_changes_nothing_and_gets_the_same_reply(cast, make_study, tmp_path):
    faults = {}
    for route, scene in [*PAGES.items(), *((f"api-{name}", scene) for name, scene in API.items())]:
        with transaction.atomic():
            try:
                made = scene(Stage(make_study, *cast, tmp_path))
                if route in PAGES:
                    check_form(route, made)
                send_twice(route, made.send if route in PAGES else api_sender(route.removeprefix("api-"), *made))
            except Exception as error:
                faults[route] = f"{type(error).__name__}: {error}"[:400]
            transaction.set_rollback(True)
    assert not faults, "\n".join(f"{route}: {fault}" for route, fault in faults.items())


def test_every_route_that_takes_a_post_has_its_scene():
    found = {each.name for each in _patterns(get_resolver()) if takes_posts(each.callback)}
    found -= {*ELSEWHERE, *ONLY_READ}
    assert found == {*PAGES, *(f"api-{name}" for name in API)}, "See tests/sending/scenes.py."


def test_every_edit_names_real_routes():
    assert {route for edit in EDITS for route in edit.shown_on + edit.saved_by} <= dict(routes()).keys()
