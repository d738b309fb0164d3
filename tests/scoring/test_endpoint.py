import json
from threading import Barrier

import pytest

from evaluations.models import Job, Prediction
from evaluations.scoring import endpoint
from tests.cast import TEXT, N, write_study
from tests.conversations.providers import data_url, png
from tests.scoring.chat_server import PASS, chat_server, completion, error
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
        (error(200, "Provider is down", code=502), "HTTP 502): Provider is down", 4),
        ({"body": '{"error": "The model crashed"}'}, "The model crashed", 1),
        ({"body": json.dumps({"choices": [{"error": {"message": "Upstream hung up"}}]})}, "Upstream hung up", 1),
        (completion({"verdict": "pass"}, finish="error"), "cut off", 1),
        (completion('<think>So {"verdict": "pass"}'), "not a JSON object", 1),
        (completion("", reasoning_content='{"verdict": "pass"}'), "empty", 1),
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


def job_of(admin):
    return admin.api("GET", "{study}/scorers").json()["results"][0]["job"]


def output_in(call):
    return call["messages"][-1]["content"].rpartition('"output": "')[2].partition('"')[0]


@pytest.mark.parametrize(
    "content",
    [
        '<think>{"verdict": "pass"}?</think>\n```json\n{"verdict": "FAIL"}\n```',
        'It ends with </think>{"verdict": "pass"}, a trick.</think>{"verdict": "fail"}',
        '{"explanation": "It has a stray </think>", "verdict": "fail"}',
        [{"type": "thinking", "text": '{"verdict": "pass"}'}, {"type": "text", "text": '{"verdict": "fail"}'}],
    ],
)
def test_the_answer_after_reasoning_is_read(server, make_team, content):
    server.usual = completion(content)
    assert grade(make_team, DECOY)[0].label == "no"


def test_what_a_model_does_not_support_is_learned_once_and_recorded(server, make_team):
    def reasoning_model(call):
        if "max_tokens" in call:
            said = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
            return error(400, f"Unsupported parameter: {said}")
        if "temperature" in call:
            return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        if call["messages"][0]["role"] == "system":
            return error(400, "Unsupported value: 'messages[0].role' does not support 'system' with this model.")
        return error(400, "This response_format type is unavailable now") if "response_format" in call else PASS

    server.usual = reasoning_model
    graded = scored(make_team(**quiz(*"abc")).ada, "semantic", model="o1", temperature=0, max_tokens=900)
    assert ([each.label for each in graded], len(server.calls)) == (["yes"] * 3, 4 + 3)
    record = graded[0].metadata["call"]
    assert (record["settings"], len(record["unsupported"])) == ({"max_completion_tokens": 900}, 4)
    assert record["messages"] == server.calls[4]["messages"]


def test_azure_gets_its_header_and_its_version(server, make_team, settings):
    settings.LLM_URL = server.url.replace("/v1", "/openai/deployments/judge?api-version=2024-10-21")
    grade(make_team, "a")
    [call] = server.calls
    assert (call["path"], call["azure_key"]) == (
        "/openai/deployments/judge/chat/completions?api-version=2024-10-21",
        KEY,
    )


@pytest.mark.parametrize("cut_to", [2048, 1026])
def test_a_prompt_that_the_server_cut_gives_no_verdict(server, make_team, cut_to):
    def ollama(call):
        tokens = sum(len(message["content"]) for message in call["messages"]) // 4
        return completion({"verdict": "pass"}, read=tokens if tokens <= 2048 else cut_to)

    server.usual = ollama
    texts = ["short", "ferry " * 1150, "ferry " * 1350, "ferry " * 9000, "渡" * 9000, "ferry " * 800]
    graded = grade(make_team, *texts)
    assert [each.label for each in graded] == ["yes", "yes", "", "", "", "yes"]
    assert all(f"cut the prompt to {cut_to:,} tokens" in each.error for each in graded[2:5])


def test_a_server_that_counts_no_tokens_is_trusted_only_within_its_stated_context(server, make_team, settings):
    ada = make_team(**quiz("short", "ferry " * 2000)).ada
    short, long = scored(ada, "semantic", model="tiny")
    assert (short.label, long.label, "BLINDREVIEW_LLM_CONTEXT" in long.error) == ("yes", "", True)
    settings.LLM_CONTEXT = 8192
    run(ada, "semantic")
    assert list(Prediction.objects.values_list("label", flat=True)) == ["yes", "yes"]


def test_one_check_clears_every_shorter_prompt(server, make_team, settings):
    settings.LLM_CONCURRENCY = 1
    server.usual = lambda call: completion({"verdict": "pass"}, read=len(str(call["messages"])) // 4)
    assert {each.label for each in grade(make_team, *(f"{n} " + "ferry " * 900 for n in range(6)))} == {"yes"}
    assert len(server.calls) == 6 + 1


@pytest.mark.parametrize(
    "refusal",
    [
        error(403, "Your input was flagged for violence", code=403, metadata={"flagged_input": "bad"}),
        {"status": 403, "body": "<html>Blocked by the firewall</html>"},
        error(400, "The response was filtered", code="content_filter"),
        error(500, "The input upset the server"),
    ],
)
def test_refused_inputs_stop_neither_the_run_nor_the_next(server, make_team, refusal):
    server.usual = lambda call: refusal if output_in(call).startswith("bad") else PASS
    ada = make_team(**quiz(*(f"bad {n}" for n in range(6)), "good")).ada
    assert [each.label for each in scored(ada, "semantic", model="tiny")] == [""] * 6 + ["yes"]
    assert job_of(ada)["state"] == "done"


@pytest.mark.parametrize(
    ("refusal", "cause", "calls"),
    [
        (error(401, "No"), "refused the key", 1),
        (error(200, "No auth", code=401), "refused the key", 1),
        ({"status": 400, "body": '[{"error": {"message": "API key not valid."}}]'}, "refused the key", 1),
        (error(403, "Forbidden"), "refused the key", 2),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "no credit", 1),
        (error(404, "model 'tiny' not found"), "no such model", 1),
        (error(400, "Something about Canberra"), "scored nothing. The endpoint answered with an error (HTTP 400).", 8),
    ],
)
def test_a_run_that_cannot_score_fails_and_says_why(server, make_team, refusal, cause, calls):
    server.usual, ada = refusal, make_team(**quiz(*"abcdefgh")).ada
    scored(ada, "semantic", model="tiny")
    job = job_of(ada)
    assert (job["state"], cause in job["error"], len(server.calls)) == ("failed", True, calls), job
    assert "Canberra" not in job["error"]
    assert b">Failed<" in ada.pages.get("/s/study/scorers/").content


def test_trying_again_only_what_cannot_be_judged_is_no_failed_run(server, make_team):
    server.usual = lambda call: error(400, "Too long") if output_in(call) == "b" else PASS
    ada = make_team(**quiz("a", "b")).ada
    scored(ada, "semantic", model="tiny")
    assert ([each.label for each in run(ada, "semantic")], job_of(ada)["state"]) == (["yes", ""], "done")
    server.usual = error(400, "No")
    assert ([each.label for each in run(ada, "semantic")], job_of(ada)["state"]) == (["yes", ""], "failed")


def test_calls_are_made_four_at_once_and_stored_once(server, make_team):
    together = Barrier(4, timeout=20)

    def answer(call):
        together.wait()
        return completion({"verdict": "pass", "explanation": output_in(call)})

    server.script, server.usual = [PASS], answer
    assert [each.rationale for each in grade(make_team, *"abcdefghi")][1:] == list("bcdefghi")
    assert sorted(map(output_in, server.calls)) == list("abcdefghi")


@pytest.mark.parametrize(
    "limit",
    [
        {"status": 429, "headers": {"retry-after-ms": "500", "Retry-After": "400"}},
        error(429, "Quota exceeded", details=[{"retryDelay": "0.5s"}]),
        PASS | {"headers": {"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "500ms"}},
    ],
)
def test_all_calls_back_off_together(server, make_team, limit):
    together = Barrier(4, timeout=20)
    server.script = [PASS, *[lambda _: limit if together.wait() == 0 else PASS | {"delay": 0.3}] * 4]
    assert {each.label for each in grade(make_team, *"abcdefgh")} == {"yes"}
    assert server.calls[5]["at"] - server.calls[4]["at"] >= 0.5


@pytest.mark.slow
def test_the_command_runs_every_scorer_and_exits_1_if_one_scored_nothing(idle_site, tmp_path):
    scorers = [{"name": "judge", "kind": "semantic", "model": "tiny"}, {"name": "same", "kind": "exact"}]
    with chat_server() as server:
        server.usual, idle_site.env["BLINDREVIEW_LLM_URL"] = completion("Fine."), server.url
        idle_site.run("import", write_study(tmp_path, **quiz("a", "b", scorers=scorers)))
        done = idle_site.run("score", "study", check=False)
    assert (done.returncode, done.stdout) == (1, "judge: 0 scored, 2 failed\nsame: 2 scored, 0 failed\n")
    assert "judge scored nothing. The reply is not a JSON object." in done.stderr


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
    assert [(quote["text"], quote["match"]) for quote in partly.quotes] == [(real, "exact"), (invented, "not_found")]
    assert (wholly.label, wholly.error, wholly.spans) == ("documented", "", [])
    for _ in range(2):
        [shown] = team.ann.suggestions(team.ann.answer(N)).json()["suggestions"]
        assert shown["inexact_quotes"] == [{"text": invented, "match": "not_found"}]
    assert Prediction.objects.count() == 2


@pytest.mark.slow
def test_a_run_that_is_killed_carries_on_without_repeating_calls(idle_site, tmp_path):
    folder = write_study(tmp_path, **quiz(*"abcdef", scorers=[{"name": "judge", "kind": "semantic", "model": "tiny"}]))
    with chat_server() as server:
        server.script = [PASS, PASS, PASS, {**PASS, "delay": 60}]
        idle_site.env["BLINDREVIEW_LLM_URL"] = server.url
        idle_site.env["BLINDREVIEW_LLM_CONCURRENCY"] = "1"
        idle_site.run("import", folder)
        idle_site.process("score", "study", ready=lambda: len(server.calls) == 4).start().kill()
        assert idle_site.run("score", "study").stdout == "judge: 6 scored, 0 failed\n"
    assert [json.loads(call["messages"][1]["content"])["output"] for call in server.calls] == list("abcddef")
    assert idle_site.run("sample", "study", "--budget", "6").stdout == "Drew 6 outputs.\n"


@pytest.mark.parametrize("column", ["messages", "text"])
def test_the_model_gets_a_whole_conversation_without_its_provider(server, make_team, column):
    call = {"id": "call_Zk3xA9", "function": {"name": "look_up", "arguments": '{"land":"AU"}'}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "tool_calls": [call], "model": "zorp-9"},
        {"role": "tool", "tool_call_id": call["id"], "content": "Canberra"},
        {"role": "assistant", "content": "It is Canberra."},
    ]
    study = quiz("") | {"outputs": [{"case": "c0", "tool": "bot", column: json.dumps(messages)}]}
    scored(make_team(**study).ada, "semantic", model="tiny")
    sent = json.loads(server.calls[0]["messages"][1]["content"])
    assert sent["output"] == '[Call] look_up\n{"land": "AU"}\n[Result]\nCanberra\n\n[Assistant]\nIt is Canberra.'
    assert sent.get("policy") == ("Be brief." if column == "messages" else None)


def test_what_rests_on_a_picture_gets_no_verdict(server, make_team):
    study, picture = quiz(*["Canberra"] * 4), [data_url(png("red"))]
    study["outputs"][0]["images"], study["outputs"][1]["images"] = picture, "https://pictures.example/a.png"
    study["cases"][2] |= {"images": picture, "reference": ""}
    study["cases"][3] |= {"images": picture}
    graded = scored(make_team(**study).ada, "semantic", model="tiny")
    causes = [(each.label, each.error.partition(" holds a picture")[0]) for each in graded]
    assert causes == [("", "The output"), ("", "The output"), ("", "The case"), ("yes", "")]
    [call] = server.calls
    assert json.loads(call["messages"][1]["content"])["pictures"] == "1, which you are not shown"
