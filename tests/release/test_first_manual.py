"""The commands, files and requests that the manual of 0.1.0 shows, as its readers typed them.

`test_programs.py` holds their names and shapes. These hold what they do, and pass on 0.1.0 too.
"""

import json
import shlex
from pathlib import Path
from zipfile import ZipFile

import httpx
import pandas
import pytest
from django.test import Client
from typer.testing import CliRunner

from reviewapp.cli import application
from tests.jobs.running import run_due
from tests.release.contents import answers

pytestmark = [pytest.mark.django_db, pytest.mark.slow]

EVALUATIONS = Path(__file__).parents[2] / "evaluations"
SUPPORT = """
slug = "support-replies"
title = "Support replies"
guidance = "Read the customer's message first."
quota = 200
pass_mark = 80
check_every = 10

[[questions]]
key = "resolves"
prompt = "Does the reply solve the problem?"
type = "choice"
about = "output"
labels = ["yes", "no"]
pass = ["yes"]

[models.judge]
trained_on = ["train"]

[[scorers]]
name = "within-1%"
kind = "numeric"
question = "resolves"
relative = 0.01
"""
COMPARING = """
slug = "my-study"
reviewers = 1
guess_tools = true
questions = [
    {key = "correct", prompt = "Correct", type = "scale", about = "output", min = 1, max = 5},
    {key = "rework", prompt = "How much work does it need?", type = "rework"},
    {key = "errors", prompt = "Errors", type = "tags", about = "output"},
    {key = "field", prompt = "Correct?", type = "choice", about = "output", labels = ["yes", "no"], pass = ["yes"], \
fields = ["total", "buyer.name", "lines.0.price"]},
]
tools.quillon.aliases = ["Quill Assist"]
masking = {names = ["Harbour Helper"], ordinary = ["Google"]}

[decision]
primary = "correct"
threshold = 3.5
gap = 0.5
max_failure_rate = 0.05
trial_must_help = false
gates = [{tag = "privacy", severity = "minor"}]

[costs]
hourly_rate = 40
minor_edit_minutes = 2
rewrite_minutes = 8
volume = 20000
tools.larkspur = {integration = 3000, training = 500}
"""
REPORTS = """
slug = "reports"
sealed = ["test"]
questions = [
    {key = "audited", prompt = "An audit was done", type = "evidence"},
    {key = "purpose", prompt = "Purpose", type = "choice", labels = ["inform", "ask"]},
]
"""


@pytest.fixture(autouse=True)
def _in_a_clone(tmp_path, monkeypatch, settings):
    (tmp_path / "evaluations").symlink_to(EVALUATIONS)
    monkeypatch.chdir(tmp_path)
    settings.MEDIA_ROOT = tmp_path / "media"


def blindreview(line, exits=0):
    words = shlex.split(line)
    done = CliRunner().invoke(application(words), words, catch_exceptions=False)
    assert done.exit_code == exits, done.output
    return done.stdout


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def exported(slug, table):
    folder = Path(f"{slug}-{table}")
    blindreview(f"export {slug} {folder}")
    return pandas.read_json(folder / f"{table}.jsonl", lines=True, dtype=False)


def script(name, slug, role="annotator"):
    """An httpx client for an account that only a script uses. Jobs run between its requests, and refusals raise."""
    assert "/join/" in blindreview(f"invite {name} --study {slug} --role {role}")
    site = Client(headers={"Authorization": f"Token {blindreview(f'token {name} --label script').strip()}"})

    def send(request):
        body, kind = request.read(), request.headers.get("Content-Type", "")
        reply = site.generic(request.method, request.url.raw_path.decode(), body, kind)
        assert reply.status_code < 400, (request, reply.content)
        content = reply.getvalue()
        run_due()
        return httpx.Response(reply.status_code, headers=dict(reply.headers), content=content)

    return httpx.Client(base_url="http://testserver/api/v1/", transport=httpx.MockTransport(send))


def review(api, slug, judge):
    """The program under "Reviewing" in the API's page. Gives the assignments that it locked."""
    reply, locked = api.post(f"studies/{slug}/next"), []
    assignment = reply.json() if reply.status_code == 200 else None
    while assignment:
        said = [{**ask, "label": judge(assignment, ask)} for ask in assignment["asks"]]
        reply = api.post(f"assignments/{assignment['id']}/lock", json={"answers": said, "seconds": 12.5, "next": True})
        locked.append(assignment)
        assignment = reply.raise_for_status().json()["next"]
    return locked


def first_label(assignment, ask):
    return answers({**assignment, "asks": [ask]})[0]["label"]


def test_a_study_is_reviewed_ruled_on_frozen_and_copied():
    blindreview("import evaluations/examples/evidence --study trial-run")
    ann, ada = script("ann", "trial-run"), script("ada", "trial-run", "admin")
    locked = review(ann, "trial-run", first_label)
    assert ann.post("studies/trial-run/next").headers["Blindreview-Reason"] == "finished"
    assert ann.get(f"assignments/{locked[0]['id']}/suggestions").json()["suggestions"]
    item = ada.get("studies/trial-run/pending?queue=dispute").json()["results"][0]
    ruling = {"label": "not_located", "reason": "It is not said.", "version": item["version"]}
    assert ada.post(f"items/{item['id']}/rulings", json=ruling).status_code == 201

    ada.post("studies/trial-run/unblinding", json={})
    assert ada.get(ada.post("studies/trial-run/references").headers["Location"]).json()["state"] == "done"
    assert ada.get("studies/trial-run/references/v1.zip").content.startswith(b"PK")
    blindreview("freeze trial-run set")
    assert "SHA-256" in blindreview("verify set")
    assert ada.get("studies/trial-run/report").status_code == 202
    report = ada.get("studies/trial-run/report").json()
    assert (report["fresh"], report["format"], report["status"]["adjudicated"]) == (True, 1, 1)
    rows = ada.get(f"studies/trial-run/reports/{report['number']}/rows?{report['overall']['rows']}").json()
    assert rows["count"] == report["units"]["items"]
    assert "<html" in blindreview("report trial-run --format html")
    assert json.loads(blindreview("report trial-run --format json --reference v1"))["status"] == report["status"]
    assert json.loads(blindreview("audit trial-run --format json"))["duplicates"] == []

    blindreview("export trial-run trial-run-export")
    blindreview("import trial-run-export --study trial-run-copy")
    assert json.loads(blindreview("report trial-run-copy --format json"))["status"] == report["status"]


def test_scorers_are_audited_on_a_sample():
    blindreview("import evaluations/examples/scorers")
    blindreview("score quiz-scorers")
    blindreview("sample quiz-scorers --budget 40 --scorer exact")
    assert review(script("ann", "quiz-scorers"), "quiz-scorers", first_label)
    [audit] = json.loads(blindreview("report quiz-scorers --format json"))["scorers"].values()
    assert audit["sample"]["drawn"] == 40


def test_sheets_import_in_their_own_layouts():
    write(
        {
            "support/study.toml": SUPPORT,
            "answers.csv": "Ask,Topic,larkspur,quillon\nHow many decks?,ships,3,4\nHow many piers?,ports,2,\n",
            "reports/study.toml": REPORTS,
            "reports/cases.csv": "case,text,exercise\np1,An audit was done in May.,practice\n",
            "reports.csv": "case,file,split\nr1,r1.txt,dev\nr2,r2.txt,test\n",
            "coded.csv": "case,Ann,Bo\nr1,inform,inform\nr2,ask,ask\n",
        }
    )
    with ZipFile("reports.zip", "w") as archive:
        archive.writestr("r1.txt", "An audit was done in June.")
        archive.writestr("r2.txt", "Please send the accounts.")
    blindreview("import support")
    blindreview("import answers.csv --study support-replies --wide tool --column Ask=prompt --column Topic=")
    outputs = exported("support-replies", "outputs")
    assert sorted(zip(outputs.tool, outputs.text, strict=True)) == [
        ("larkspur", "2"),
        ("larkspur", "3"),
        ("quillon", "4"),
    ]
    assert sorted(exported("support-replies", "cases").topic) == ["ports", "ships"]

    blindreview("import reports")
    blindreview("import reports.csv reports.zip --study reports")
    blindreview("import coded.csv --study reports --wide reviewer --set question=purpose --origin human")
    opened = json.loads(blindreview('report reports --format json --open-sealed "Release candidate 1"'))
    assert (opened["freshness"]["opened"], opened["questions"]["purpose"]["support"]["ask"]) == (True, 1)


def test_a_pipeline_holds_tools_against_the_rules():
    cases = [{"case": f"c{number}", "prompt": f"Read invoice {number}."} for number in range(12)]
    outputs = [
        {"case": case["case"], "tool": tool, "text": json.dumps({"total": total, "buyer": {"name": "Mrs Ostrava"}})}
        for case in cases
        for tool, total in (("larkspur", 10), ("quillon", 99))
    ]
    write({"in/study.toml": COMPARING, "in/cases.json": json.dumps(cases), "in/outputs.json": json.dumps(outputs)})
    blindreview("import in")
    api = script("ann", "my-study")

    def judge(assignment, ask):
        [text] = [output["text"] for output in assignment["outputs"] if output["slot"] == ask["slot"]]
        return 1 if ask["question"] == "correct" and "99" in text else first_label(assignment, ask)

    locked = review(api, "my-study", judge)
    assert len(locked) == 12
    guesses = [{"slot": "A", "tool": "quillon"}, {"slot": "B", "tool": None}]
    api.post(f"assignments/{locked[0]['id']}/guesses", json={"guesses": guesses})
    blindreview("check my-study --tool quillon", exits=3)
    blindreview("check my-study", exits=3)


def test_a_study_is_set_up_through_the_api():
    blindreview("import evaluations/examples/evidence --study first")
    api = script("ada", "first", "admin")
    templates = api.get("templates").json()["results"]
    assert {"evidence", "comparison", "extraction", "scorer", "blank"} <= {each["name"] for each in templates}
    api.post("studies", json={"title": "Mine", "slug": "mine", "template": "evidence", "reviewers": 1})
    api.patch("studies/mine/protocol", json={"guidance": "Read it all."})
    api.post("studies/mine/questions", json={"key": "fee", "prompt": "A fee is due", "type": "evidence"})
    sheet = b"case,text,region\nr1,An audit was done in May.,north\n"
    upload = f"studies/mine/uploads/{api.post('studies/mine/uploads', files={'files': ('a.csv', sheet)}).json()['id']}"
    assert api.get(upload).json()["state"] == "ready"
    api.post(f"{upload}/import", json={})
    assert api.get(upload).json()["state"] == "done"
    assert "An audit was done" in api.get("studies/mine/preview/1").text
    api.get("studies/mine/readiness")
    api.post("studies/mine/state", json={"state": "open"})
    assert "/join/" in api.post("studies/mine/members", json={"name": "bo", "role": "annotator"}).text
    assert len(review(api, "mine", first_label)) == 1
