import json

import pytest

from evaluations.models import Job, Prediction
from evaluations.scoring import endpoint
from tests.cast import TEXT, N, write_study
from tests.scoring.chat_server import PASS, chat_server, completion
from tests.scoring.support import DECOY, define, quiz, run, scored
from tests.services.processes import wait_for

KEY = "sk-test-0123456789"


@pytest.fixture
def server(settings, monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_WAIT", 0.01)
    with chat_server() as server:
        settings.LLM_URL, settings.LLM_KEY, settings.LLM_RPM = server.url, KEY, 60_000
        yield server


def grade(make_team, *texts):
    return scored(make_team(**quiz(*texts)).ada, "semantic", model="tiny", temperature=0)


def test_a_call_is_recorded_without_the_key_and_sent_without_the_tool(server, make_team):
    [graded] = grade(make_team, "Canberra")
    [call], record = server.calls, graded.metadata["call"]
    assert (graded.label, graded.rationale) == ("yes", "It names the capital.")
    assert (call["path"], call["key"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (record["model"], record["answered_by"], record["settings"]["temperature"]) == ("tiny", "tiny-2", 0)
    assert record["messages"] == call["messages"]
    sent = json.loads(call["messages"][1]["content"])
    assert sent == {"prompt": "Capital 0?", "reference_answer": "Canberra", "output": "Canberra"}
    assert KEY not in json.dumps(graded.metadata)


def test_with_no_endpoint_nothing_runs(make_team, settings):
    settings.LLM_URL = ""
    ada = make_team(**quiz("Canberra")).ada
    define(ada, "semantic", model="tiny")
    reply = ada.api("POST", "{study}/scorers/run", {"name": "semantic"})
    assert (reply.status_code, "BLINDREVIEW_LLM_URL" in reply.content.decode()) == (400, True)
    assert not Job.objects.filter(key="semantic").exists()


@pytest.mark.parametrize(
    ("reply", "cause", "calls"),
    [
        ({**PASS, "delay": 1}, "No reply came", 4),
        ({**PASS, "drip": 0.05}, "No reply came", 4),
        ({"status": 429, "headers": {"Retry-After": "0"}}, "HTTP 429", 4),
        ({"status": 429, "headers": {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}}, "asked for a wait", 1),
        ({"status": 503}, "HTTP 503", 4),
        ({"status": 401, "body": f"Bad key {KEY[:12]}"}, "refused the key", 1),
        ({"status": 400, "body": f"Too long for {KEY}\0"}, "Too long for [key]", 1),
        ({"status": 307, "headers": {"Location": "/elsewhere"}}, "HTTP 307", 1),
        ({"body": "<html>"}, "not a chat completion", 1),
        ({"body": '{"choices": []}'}, "not a chat completion", 1),
        ({"body": " " * 1_000_001}, "longer than", 1),
        (completion("pass"), "not a JSON object", 1),
        (completion('The output says {"verdict": "pass"}, which is wrong.'), "not a JSON object", 1),
        (completion({"verdict": "pass or fail"}), "neither", 1),
        (completion({"verdict": "pass"}, finish="length"), "cut off", 1),
        (completion(None, refusal="I cannot help."), "refused. I cannot help.", 1),
    ],
)
def test_a_bad_reply_is_a_failure_and_never_a_verdict(server, make_team, settings, reply, cause, calls):
    server.usual = reply
    if "delay" in reply or "drip" in reply:
        settings.LLM_TIMEOUT = 0.2
    [failed] = grade(make_team, "Canberra")
    assert (failed.label, cause in failed.error, KEY[:12] in failed.error) == ("", True, False), failed.error
    wait_for(lambda: len(server.calls) == calls)


def test_a_fenced_reply_after_reasoning_is_read(server, make_team):
    server.usual = completion('<think>{"verdict": "pass"}?</think>\n```json\n{"verdict": "FAIL"}\n```')
    assert grade(make_team, DECOY)[0].label == "no"


def test_rate_limits_are_honoured(server, make_team, settings):
    settings.LLM_RPM, server.script = 120, [{"status": 429, "headers": {"Retry-After": "1"}}]
    assert [each.label for each in grade(make_team, "a", "b", "c")] == ["yes"] * 3
    first, second, _, last = (call["at"] for call in server.calls)
    assert second - first >= 1
    assert last - first >= 2


def test_a_refused_connection_stops_the_run_and_the_next_tries_again(server, make_team, settings):
    with chat_server() as closed:
        settings.LLM_URL = closed.url
    ada = make_team(**quiz(*"abcdefgh")).ada
    assert [each.label for each in scored(ada, "semantic", model="tiny")] == [""] * 5
    [listed] = ada.api("GET", "{study}/scorers").json()["results"]
    assert (listed["failed"], listed["waiting"], "could not be reached" in listed["job"]["error"]) == (5, 3, True)
    settings.LLM_URL = server.url
    assert [each.label for each in run(ada, "semantic")] == ["yes"] * 8


def test_outputs_that_are_too_long_do_not_stop_the_run(server, make_team):
    server.script = [{"status": 400, "body": "Too long"}] * 6
    assert [each.label for each in grade(make_team, *"abcdefg")] == [""] * 6 + ["yes"]


def test_a_hybrid_runs_its_grader_and_records_the_conflict(server, make_team):
    ada, server.usual = make_team(**quiz(DECOY)).ada, completion({"explanation": "It says Sydney.", "verdict": "fail"})
    define(ada, "contains")
    define(ada, "semantic", model="tiny")
    [combined] = scored(ada, "hybrid", parts=["contains", "semantic"], policy="all")
    assert (combined.label, combined.metadata["conflict"], len(server.calls)) == ("no", True, 1)
    assert combined.metadata["components"][1] == {
        "scorer": "semantic",
        "outcome": "fail",
        "explanation": "It says Sydney.",
    }


def test_suggested_quotes_are_checked_against_the_document(server, make_team):
    real, invented = "An audit  was done in May.", "The auditor signed."
    server.script = [completion({"state": "documented", "quotes": quotes}) for quotes in ([real, invented], [invented])]
    team = make_team(cases=2)
    partly, wholly = scored(team.ada, "evidence", model="tiny")
    assert [TEXT[start:end] for start, end in partly.spans] == ["An audit was done in May."]
    assert (partly.label, partly.metadata["quotes_not_found"]) == ("documented", [invented])
    assert (wholly.label, "quotes nothing" in wholly.error) == ("", True)
    shown = [team.ann.suggestions(team.ann.answer(N)).json()["suggestions"] for _ in range(2)]
    assert sorted(map(len, shown)) == [0, 1]
    assert Prediction.objects.count() == 2


@pytest.mark.slow
def test_a_run_that_is_killed_carries_on_without_repeating_calls(idle_site, tmp_path):
    folder = write_study(tmp_path, **quiz(*"abcdef", scorers=[{"name": "judge", "kind": "semantic", "model": "tiny"}]))
    with chat_server() as server:
        server.script = [PASS, PASS, PASS, {**PASS, "delay": 60}]
        idle_site.env["BLINDREVIEW_LLM_URL"] = server.url
        idle_site.run("import", folder)
        idle_site.process("score", "study", ready=lambda: len(server.calls) == 4).start().kill()
        assert idle_site.run("score", "study").stdout == "judge: 6 scored, 0 failed\n"
    assert [json.loads(call["messages"][1]["content"])["output"] for call in server.calls] == list("abcddef")
    assert idle_site.run("sample", "study", "--budget", "6").stdout == "Drew 6 outputs.\n"
