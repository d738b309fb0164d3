"""What cells, the rows behind a report's counts, and downloads say."""

import csv
import html
import io
import re
from zipfile import ZipFile

import pytest
from python_calamine import CalamineWorkbook

from evaluations.importers.folder import import_folder
from evaluations.models import Event
from tests.cast import BEST, CORRECT, QUALITY, TEXT, Team, label
from tests.grid.support import ERRORS, cells, results, unblinded, vote
from tests.jobs.running import run_due
from tests.shared import SHARED, needs_shared


@pytest.fixture
def compared(make_team):
    """Both reviewers prefer `b` on three cases, and one tags a privacy error in `a`'s first output."""
    cases = [f"c{number}" for number in range(3)]
    marks = [{"tag": "privacy", "severity": "critical", "span": [9, 17]}]
    return make_team(
        questions=[{**BEST, "primary": True}, ERRORS, QUALITY],
        cases=4,
        outputs=[{"case": case, "tool": "a", "text": "Call her 555-0100 now"} for case in cases]
        + [{"case": case, "tool": "b", "text": "I cannot say"} for case in [*cases, "c3"]]
        + [{"case": "c3", "tool": "a", "error": "Timed out"}],
        labels=[vote(case, who, "a", "b", "loss") for case in cases for who in "xy"]
        + [label("c0", "x", ["privacy"], question="errors", tool="a", marks=marks)]
        + [label("c0", "y", [], question="errors", tool=tool) for tool in "ab"],
        decision={"gates": [{"tag": "privacy"}]},
    )


def report_links(admin):
    admin.pages.get("/s/study/report/")
    run_due()
    page = admin.pages.get("/s/study/report/").text
    return [(html.unescape(to), words) for to, words in re.findall(r'<a class="opens" href="([^"]+)">([^<]+)<', page)]


def test_each_tool_has_its_own_side_of_a_vote_and_its_failures(compared):
    ada = unblinded(compared)
    assert cells(ada, "c0") == {"a": [("Lost", "Against b × 2")], "b": [("Won", "Against a × 2")]}
    assert cells(ada, "c3")["a"] == [("Failed to run", "")]
    assert [results(ada, tool=tool, label="loss")["count"] for tool in "ab"] == [3, 0]
    assert [results(ada, tool=tool, failed=1)["count"] for tool in ("a", "b", "")] == [1, 0, 1]


def test_a_count_of_votes_opens_on_that_tools_side_and_says_why_its_rows_are_fewer(compared):
    ada = unblinded(compared)
    [losses] = {to for to, words in report_links(ada) if "tool%3Da" in to and to.endswith("%3Dloss")}
    page = " ".join(ada.pages.get(losses).text.split())
    assert "6 reviewers' answers to 3 questions asked on 3 cases" in page
    assert re.findall(r'data-column="a">.*?class="pill"[^>]*>(\w+)<', page) == ["Lost"] * 3


def test_a_failed_run_shows_among_the_questions_and_says_whose_it_is(compared):
    ada = unblinded(compared)
    [row] = results(ada, case="c3", columns="questions")["results"]
    assert [(line["of"], line["words"]) for line in row["cells"][2]["lines"]] == [
        ("b", "Waiting for answers"),
        ("a", "Failed to run"),
    ]
    assert "1 with no tag" in ada.pages.get("/s/study/cases/totals?columns=tools.errors").text


def test_a_tools_count_of_cases_opens_as_many_with_its_failed_and_without_its_unjudged_runs(make_team):
    """Each letter is a case's run: rated, waiting or failed. In the last case nothing ran."""
    runs = {("a", 1): "rrrfwrrf", ("a", 2): "rwffwrwf", ("b", 1): "rrrrrfwf"}
    made = [
        ({"case": f"c{n}", "tool": tool, "run": run}, state)
        for (tool, run), states in runs.items()
        for n, state in enumerate(states)
    ]
    team = make_team(
        questions=[QUALITY, {**CORRECT, "pass": ["yes"], "fields": ["total", "date"]}],
        reviewers=1,
        cases=[
            {"case": f"c{n}", "prompt": f"Say {n}", "Sales Region": "North" if n < 4 else "South"} for n in range(8)
        ],
        outputs=[
            on | ({"error": "Timed out"} if state == "f" else {"text": str(n)}) for n, (on, state) in enumerate(made)
        ],
        labels=[label(reviewer="x", label=4, question="quality", **on) for on, state in made if state == "r"]
        + [
            label(reviewer="x", label="yes", question="correct", field=field, **on)
            for on, state in made
            for field in ("total", "date")[: {"r": 2, "w": 1, "f": 0}[state]]
        ],
    )
    ada = unblinded(team)
    counts = {(to, words) for to, words in report_links(ada) if re.fullmatch(r"\d+ cases?", words) and "tool%3D" in to}
    assert len(counts) > 7
    found = {
        (to, words): ada.api("GET", "{study}/results?" + to.partition("?")[2]).json()["count"] for to, words in counts
    }
    assert {count: rows for count, rows in found.items() if rows != int(count[1].split()[0])} == {}
    assert ada.api("GET", "{study}/results?report=1&counted=cases:round%3D1").status_code == 404
    assert "sales_region" not in ada.pages.get("/s/study/report/").text


def test_a_tag_shows_its_severity_its_passage_and_its_check(compared):
    [flag] = compared.lee.api("GET", "{study}/decision/tags").json()["results"]
    reply = compared.lee.api("POST", f"{{study}}/decision/tags/{flag['id']}", {"confirmed": True, "reason": "Yes."})
    assert reply.status_code == 201, reply.text
    ada = unblinded(compared)
    [row] = results(ada, label="privacy", columns="tools.errors")["results"]
    [tagged], [clean] = (cell["lines"] for cell in row["cells"])
    assert (tagged["words"], tagged["quotes"]) == ("Privacy", [{"text": "555-0100", "page": None}])
    assert tagged["standing"] == "Critical, 1 of 2 reviewers, confirmed by a lead"
    assert clean["words"] == "No tag"
    assert "&quot;privacy&quot;" not in ada.pages.get(f"/s/study/cases/?columns=tools.errors&open={row['id']}").text


def test_the_download_is_the_grid_as_shown(make_team):
    cases = [{"case": f"c{n}", "text": f"=1+1 {TEXT}", "file_name": f"=deal-{n}.pdf", "size": n} for n in range(60)]
    labels = [label(f"c{n}", who, "documented", spans=[[0, 4], [33, 58]]) for n in range(55) for who in "xy"]
    ada = unblinded(make_team(cases=cases, labels=[*labels, label("c59", "x", "abstain")]))
    view = "?status=agreed&status=pending&sort=meta.size&descending=1"
    rows = list(
        csv.DictReader(io.StringIO(ada.pages.get(f"/s/study/results.csv{view}").getvalue().decode("utf-8-sig")))
    )
    assert [row["Case"] for row in rows] == [f"c{n}" for n in (59, *range(54, -1, -1))]
    said = [[row[f"An audit was done{part}"] for part in ("", ": status", ": quote")] for row in rows[:2]]
    assert said == [["", "Pending (Can't judge)", ""], ["Documented", "Agreed", "'=1+1\nAn audit was done in May."]]
    book = CalamineWorkbook.from_filelike(io.BytesIO(ada.api("GET", f"{{study}}/results.xlsx{view}").getvalue()))
    sheet = book.get_sheet_by_name("Results").to_python()
    assert (sheet[0], len(sheet), sheet[2][1]) == (list(rows[0]), 57, "=deal-54.pdf")
    assert ["Filter", "Agreed or Pending"] in book.get_sheet_by_name("About").to_python()
    assert Event.objects.filter(action="results.downloaded").count() == 2


def test_the_workbook_wraps_its_quotes_fits_its_columns_and_keeps_the_case_in_sight(make_team):
    labels = [label("c0", who, "documented", spans=[[0, 68]]) for who in "xy"]
    book = ZipFile(io.BytesIO(unblinded(make_team(labels=labels)).api("GET", "{study}/results.xlsx").getvalue()))
    sheet, styles = (book.read(f"xl/{name}.xml").decode() for name in ("worksheets/sheet1", "styles"))
    assert '<pane xSplit="1" ySplit="1"' in sheet
    widths = dict(re.findall(r'<col min="(\d+)" max="\d+" width="(\d+)', sheet))
    assert (widths["1"], widths["6"]) == ("10", "60")
    quote_style = int(re.search(r'<c r="F2" s="(\d+)"', sheet)[1])
    assert 'wrapText="1"' in styles.partition("<cellXfs")[2].split("<xf ")[quote_style + 1]


@needs_shared
def test_the_published_agreements_download_by_question_with_their_quotes(db, tmp_path):
    source, folder = SHARED / "data", tmp_path / "nda"
    folder.mkdir()
    for name in ("study.toml", "cases.csv"):
        (folder / name).write_bytes((source / "nda-evidence" / name).read_bytes())
    (folder / "labels.csv").write_bytes((source / "nda-published-labels.csv").read_bytes())
    team = Team(import_folder(folder).study)
    text = unblinded(team).api("GET", "{study}/results.csv").getvalue().decode("utf-8-sig")
    rows = {row["Case"]: row for row in csv.DictReader(io.StringIO(text))}
    prompts = {each["id"]: each["title"] for each in results(team.ada)["columns"]}
    csv.field_size_limit(10**7)
    with (folder / "cases.csv").open(encoding="utf-8", newline="") as file:
        texts = {row["case"]: row["text"] for row in csv.DictReader(file)}
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        published = list(csv.DictReader(file))
    assert (len(rows), len(prompts), len(published)) == (61, 17, 61 * 17)
    for each in published:
        row, prompt = rows[each["case"]], prompts[each["question"]]
        assert row[prompt] == each["label"].replace("_", " ").capitalize()
        for start, end in re.findall(r"\[(\d+), (\d+)\]", each["spans"]):
            assert texts[each["case"]][int(start) : int(end)].strip() in row[f"{prompt}: quote"]
