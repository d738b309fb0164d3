"""The client when files are bad, and when the way to the site is."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from blindreview_client import BlindreviewError, Client, ImportFailed, Refused, Unreachable, connection, waiting
from blindreview_client.cli import main
from tests.client.weeks import CASES, STUDY, write_version
from tests.services.processes import free_port

SLUG = STUDY["slug"]


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(waiting, "QUIET_SECONDS", 0)


@contextmanager
def serving(answer):
    """A server on loopback. `answer(request, body)` gives a status and a body, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if given := answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0)))):
                self.send_response(given[0])
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(given[1])

        do_POST = do_PUT = do_DELETE = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.slow
def test_uploads_that_fail_and_replies_that_are_lost(idle_site, token, client, tmp_path):
    study, bad = client.study(SLUG), tmp_path / "bad.csv"
    bad.write_text("case,tool,question,reviewer,label\nc1,v1,solved,sim,yes\nc2,v1,solved,sim,yes\n")
    with pytest.raises(ImportFailed) as failure:
        study.upload(bad, origin="model")
    assert [line.split(",")[:2] for line in failure.value.problems] == [["bad.csv", " row 2"], ["bad.csv", " row 3"]]
    with pytest.raises(ImportFailed, match='No file has a column "Reply"'):
        study.upload(write_version(tmp_path, "v1"), tool="v1", columns={"Reply": "output"})

    sends = []

    def lose_two_of_three(request, body):
        sends.append(request.path)
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        reply = httpx.request(request.command, idle_site.url + request.path, content=body, headers=headers)
        return [(reply.status_code, reply.content), None, (502, b"Bad gateway")][len(sends) % 3]

    (folder := tmp_path / "run").mkdir()
    write_version(folder, "v1")
    said = []
    with serving(lose_two_of_three) as url, Client(url, token, progress=said.append) as flaky:
        flaky.study(SLUG).upload(folder, tool="v1")
        with pytest.raises(TimeoutError):
            flaky.study(SLUG).wait(timeout=0.5)
    assert said.count(f"Reviews left: {CASES}.") == 1
    assert idle_site.python("print(Upload.objects.count(), Output.objects.count())") == f"1 {CASES}"


@pytest.mark.slow
def test_an_upload_that_accepts_the_masking_says_so(client, tmp_path):
    study, signed = client.study(SLUG), write_version(tmp_path, "v2")
    study.upload(write_version(tmp_path, "v1"), tool="v1")
    signed.write_text(signed.read_text().replace("restart the router", "restart the router with Zorblax Assistant"))
    assert "accepted" in study.upload(signed, tool="v2", accept_masking=True)[-1]
    assert study.status()["review"] == "reviewing"


@pytest.mark.parametrize(
    ("status", "body", "error", "words", "sends"),
    [
        (503, b"", Unreachable, "HTTP 503", 3),
        (500, b"<html>", Unreachable, "not Blindreview's API", 1),
        (200, b"<html>", Unreachable, "not Blindreview's API", 1),
        (307, b"", Refused, "redirects to /elsewhere", 1),
        (404, b'{"detail": "There is no such study."}', Refused, "no such study", 1),
    ],
)
def test_only_a_passing_failure_is_tried_again(status, body, error, words, sends):
    asked = []
    with (
        serving(lambda request, _: asked.append(request.path) or (status, body)) as url,
        Client(f"{url}/s/a/", "token\n", retries=2) as client,
        pytest.raises(error, match=words),
    ):
        client.study("a/b").wait()
    assert asked == ["/api/v1/studies/a%2Fb/status"] * sends


@pytest.mark.parametrize(("url", "token"), [("review.example.org", "a1"), ("http://localhost", "a\r\nb")])
def test_a_bad_address_or_token_is_named_at_once(url, token):
    with pytest.raises(BlindreviewError, match=r"address must|not an API token"):
        Client(url, token)


def test_an_empty_name_of_a_tool_is_not_taken_for_none():
    study = Client(f"http://127.0.0.1:{free_port()}", "a1").study(SLUG)
    for call in (lambda: study.upload(__file__, tool=""), lambda: study.check(tool=" ")):
        with pytest.raises(BlindreviewError, match="name is empty"):
            call()


def test_the_command_exits_1_for_every_error(monkeypatch, capsys):
    monkeypatch.delenv("BLINDREVIEW_TOKEN", raising=False)
    monkeypatch.setenv("BLINDREVIEW_URL", f"http://127.0.0.1:{free_port()}")
    assert (main(["check", "a"]), capsys.readouterr().err) == (1, "BLINDREVIEW_TOKEN is not set.\n")
    monkeypatch.setenv("BLINDREVIEW_TOKEN", "a1")
    assert (main(["wait", "a"]), "did not answer" in capsys.readouterr().err) == (1, True)
    assert (main(["upload", "a", "gone.csv"]), "no folder or file gone.csv" in capsys.readouterr().err) == (1, True)
    with pytest.raises(SystemExit, match="1"):
        main(["check"])
