"""schemathesis against our own schema, on a server of the test's own. FUZZ_EXAMPLES asks for a longer run."""

import os
import threading
import traceback
from wsgiref.simple_server import make_server

import pytest
import requests
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import got_request_exception
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, seed, settings, strategies

from tests.safety.addresses import MODELS, uids
from tests.safety.furnished import furnish

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))


def undoing(get_response):
    """Middleware, so that a request which deletes the study does not spoil those after it."""

    def respond(request):
        with transaction.atomic():
            response = get_response(request)
            transaction.set_rollback(True)
        return response

    return respond


@pytest.fixture
def server(transactional_db, settings):
    settings.MIDDLEWARE = [f"{__name__}.undoing", *settings.MIDDLEWARE]
    with make_server("127.0.0.1", 0, WSGIHandler()) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        settings.MIDDLEWARE = settings.MIDDLEWARE[1:]
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_no_request_that_the_schema_suggests_crashes(server, make_study, request):
    admin, ann = furnish(make_study, "study", lambda name, long=False: name, "ada")
    schema = schemathesis.openapi.from_dict(admin.api("GET", "schema?format=json").json())
    crashes, statuses, session = set(), set(), requests.Session()
    session.trust_env = False

    def note_crash(request, **_):
        crashes.add(f"{request.method} {request.resolver_match.route}\n{traceback.format_exc(limit=-4)[-900:]}")

    got_request_exception.connect(note_crash)
    request.addfinalizer(lambda: got_request_exception.disconnect(note_crash))
    for operation in (each.ok() for each in schema.get_all_operations()):
        person = ann if "assignment" in operation.path else admin
        real = {"slug": "study", **{name: str(uid) for name, uid in uids(person).items()}}
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @seed(2026)
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=HealthCheck,
        )
        @given(case=strategies.one_of(modes))
        def call(person, real, case):
            for name, value in case.path_parameters.items():
                case.path_parameters[name] = real.get(MODELS.get(name, name), 1 if value == 0 else value)
            headers = {"Authorization": f"Token {person.token}"}
            statuses.add(case.call(base_url=server, session=session, headers=headers).status_code)

        call(person, real)
    assert not crashes, "\n".join(sorted(crashes))
    assert {200, 400} <= statuses
    assert max(statuses) < 500
