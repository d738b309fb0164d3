"""What the report's first page says, and that it never says more than the verdict."""

import html
import re
import sqlite3
import zipfile

import pytest

from evaluations.audits import seals
from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from evaluations.reports import layout
from evaluations.reports.report import read_report
from evaluations.reports.snapshots import take_snapshot
from evaluations.reports.summary.page import summarize
from evaluations.scoring.samples import Draw, draw_sample
from tests.cast import BEST, EVIDENCE, QUALITY, TEXT, label, prediction
from tests.decisions.support import PRIVACY, comparison
from tests.decisions.test_late_acts import exclude
from tests.release.record import FIXTURES
from tests.scoring.support import judged, review_all
from tests.shared import SHARED, needs_shared
from tests.trials import support as trials

D, N = "documented", "not_located"


def report_on(study, **options):
    return read_report(take_snapshot(study, **options).text)


def first_page(report):
    """The words above the folds of the downloaded report."""
    page = layout.as_html(report).split('<div class="first-page">')[1].split('<div class="folds">')[0]
    return " ".join(html.unescape(re.sub(r"<svg.*?</svg>|<[^>]+>", " ", page, flags=re.DOTALL)).split())


def in_order(text, *parts):
    return re.search(".*".join(map(re.escape, parts)), text, re.DOTALL)


@needs_shared
def test_forty_rows_says_what_was_missed_and_who_made_the_labels(db):
    report = report_on(import_folder(SHARED / "data/forty-rows").study)
    for said in (first_page(report), layout.as_text(report)):
        assert in_order(
            said,
            "the only documented evidence was missed",
            "All seen in training",
            "evidence-model missed the only example of “documented”",
            "Completed work in editing",
            "evidence-model found no “documented” at all and no “ambiguous” on “Completed work in budgeting”",
            "No example of “explicitly missing”",
            "A model made 40 of the 40 reference labels",
        )
        assert "Imported labels made by a model" in said
    assert not re.search(r"\b(rows?|famil(y|ies))\b", first_page(report))


def test_a_lead_that_is_not_shown_names_no_winner_and_pending_items_give_bounds(make_study):
    ratings = {"north": [(5, 5)] * 6 + [(1, 5)] * 6, "south": [(3, 3)] * 12}
    page = summarize(report_on(make_study(**comparison(ratings, reviewers=2))))
    assert page.chart.verdict.text == "No winner"
    assert [(line.name, line.bounds) for line in page.chart.lines] == [("north", (3, 5)), ("south", None)]


def test_what_was_done_after_unblinding_is_the_caveat(make_team):
    team = make_team(**comparison({"north": [1] * 6 + [5] * 14, "south": [3] * 20}, tags={}, decision=PRIVACY))
    exposures.unblind(team.ada.member)
    exclude(team, team.ada, *range(6))
    page = summarize(report_on(team.study))
    assert (page.chart.verdict.text, page.scope[-1].text) == ("No winner", "6 cases excluded")
    assert "Passes" not in [note.text for note in page.chart.lines[0].notes]
    assert "after unblinding" in page.limits[-1].text


def test_a_tag_is_shown_by_the_words_that_it_was_put_on_and_opens_what_it_counted(make_team):
    marks = [{"tag": "privacy", "severity": "critical", "span": [0, 5]}]
    team = make_team(**comparison({"north": [5] * 12, "south": [2] * 12}, tags={(n, "south"): marks for n in (1, 2)}))
    exposures.unblind(team.ada.member)
    tagged, worst = summarize(report_on(team.study)).points
    assert (tagged.text, tagged.example.text) == ("Tagged on 2 outputs of south, against 0 for north.", "Reply")
    assert (worst.text, worst.link_words) == ("Rated 2 in 12 of 12 ratings.", "See all 12")
    assert worst.example.case != tagged.example.case
    rows = team.ada.api("GET", "{study}/reports/1/rows?" + tagged.rows).json()["results"]
    assert sorted(row["case"] for row in rows) == ["c1", "c2"]


def test_a_lost_vote_quotes_the_tool_that_lost(make_study):
    outputs = [{"case": "c0", "tool": tool, "text": f"Words number {n}"} for n, tool in enumerate(("north", "south"))]
    vote = {"case": "c0", "tool": "north", "other_tool": "south", "question": "best", "reviewer": "sim", "label": "win"}
    study = make_study(questions=[BEST], outputs=outputs, labels=[vote | {"origin": "human"}], reviewers=1)
    [point] = summarize(report_on(study)).points
    assert (point.title, point.example.text) == ("south at its worst", "Words number 1")


def test_no_sealed_case_is_quoted(make_team):
    splits = ["test"] * 5 + ["dev"]
    team = make_team(
        cases=[{"case": f"c{n}", "text": f"{split}-words {n}", "split": split} for n, split in enumerate(splits)],
        labels=[label(f"c{n}", "sim", D, spans=[[0, 9]]) for n in range(6)],
        predictions=[prediction(f"c{n}", N) for n in range(6)],
        reviewers=1,
    )
    exposures.unblind(team.ada.member)
    seals.seal(team.ada.member, "test")
    report = report_on(team.study)
    assert {(each.case, each.text, each.count) for each in report.examples} == {("c5", "dev-words", 1)}
    assert "5 sealed cases left out" in first_page(report)
    opened = report_on(team.study, opening=seals.log_opening(team.study, None, "The final look"))
    assert "Sealed cases alone" in first_page(opened)
    assert "test-word" not in opened.model_dump_json()


def test_a_sample_gives_weighted_rates_and_the_right_reason_for_having_no_agreement(make_team):
    team = make_team(**judged(40))
    draw_sample(team.study, None, Draw(budget=30))
    review_all(team.ann)
    report = report_on(team.study)
    page, audit = summarize(report), report.scorers["correct"]
    assert (page.chart.lines[0].estimate, page.chart.verdict) == (audit.pass_rate, None)
    assert "Only a sample was reviewed" in first_page(report)
    assert page.points[0].title == "strict fails right outputs"
    assert audit.reviewer_agreement.reason == "Nothing has answers from two reviewers."


def test_a_trial_leads_the_page(make_team):
    team = trials.ready(make_team)
    trials.start(team)
    for person in (team.ann, team.bo):
        trials.follow_suggestions(person)
    report = report_on(team.study)
    page = summarize(report)
    assert page.answers == [report.trial.sentence, report.headline]
    assert [line.estimate.value for line in page.chart.lines] == [0, 0.5]
    assert (page.chart.verdict.text, page.points[0].title) == ("Not enough evidence", "Suggestions misled")


def test_a_review_alone_charts_agreement_and_an_empty_one_charts_nothing(make_study):
    said = {"x": [D, N, D, N], "y": [D, N, N, N]}
    labels = [label(f"c{n}", name, one) for name, given in said.items() for n, one in enumerate(given)]
    report = report_on(make_study(cases=4, labels=labels))
    [line] = summarize(report).chart.lines
    assert (line.name, line.estimate) == (EVIDENCE["prompt"], report.overall.agreement.alpha)
    assert "Reviewers confuse “documented” and “not located”" in first_page(report)
    empty = report_on(make_study(slug="empty", cases=[{"case": "c0", "text": TEXT}]))
    assert (summarize(empty).chart, summarize(empty).points) == (None, [])
    assert in_order(first_page(empty), "nobody has answered yet", "Waiting for answers 1")


def test_of_many_tools_the_worst_stays_in_the_chart(make_study):
    chart = summarize(report_on(make_study(**comparison({f"t{n}": [5 - n / 2] for n in range(8)})))).chart
    assert ([line.name for line in chart.shown], chart.left_out) == (["t0", "t1", "t2", "t3", "t4", "t7"], 2)


def test_a_question_goes_by_its_wording(make_study):
    question = QUALITY | {"key": "q_17b", "prompt": "Would you send it?"}
    rules = {"primary": "q_17b", "threshold": 3}
    report = report_on(make_study(**comparison({"north": [5] * 12, "south": [1] * 12}, question, decision=rules)))
    assert report.headline.startswith("north wins on “Would you send it?”")
    assert not re.search("q.17b", layout.as_html(report).split("</style>")[1] + layout.as_text(report))


def test_the_downloaded_report_links_only_to_what_it_holds(make_study):
    page = layout.as_html(report_on(make_study(**comparison({f"t{n}": [None, 2] for n in range(8)}))))
    targets = set(re.findall(r'href="#([^"]+)"', page))
    assert len(targets) > 1
    assert targets <= set(re.findall(r' id="([^"]+)"', page))


@pytest.mark.parametrize("release", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
def test_a_stored_report_of_any_release_has_a_first_page(release, tmp_path):
    with zipfile.ZipFile(release / "data.zip") as archive:
        archive.extractall(tmp_path)
    database = sqlite3.connect(next(tmp_path.rglob("*.sqlite3")))
    reports = [read_report(text) for [text] in database.execute("SELECT text FROM evaluations_snapshot")]
    database.close()
    for report in reports:
        assert report.headline in first_page(report)
        assert len(first_page(report).split()) < 300
    assert max(len(summarize(report).points) for report in reports) == 3
    assert any(summarize(report).chart for report in reports)
