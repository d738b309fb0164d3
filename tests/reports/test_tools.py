import io
import json
from itertools import combinations
from pathlib import Path
from random import Random
from urllib.parse import parse_qsl

import pytest
from python_calamine import CalamineWorkbook

import evaluations
from evaluations.blinding import exposures
from evaluations.importers.folder import import_folder
from evaluations.models import Guess, Output
from evaluations.reports.row_index import StoredRowIndex
from evaluations.reports.snapshots import take_snapshot
from tests.cast import BEST, QUALITY, write_study
from tests.decisions.support import PASSES, PRIVACY, comparison, findings, rated, report_of
from tests.reports.layouts import as_html, as_text, as_workbook, tiles
from tests.shared import SHARED, needs_shared

HUNDRED = QUALITY | {"min": 0, "max": 100}
CLEAR = {"north": [5] * 20, "south": [2] * 20}


def scores(report, key="quality"):
    return {name: tool["score"]["value"] for name, tool in report["questions"][key]["tools"].items()}


@needs_shared
def test_story_summaries(db):
    expected = json.loads((SHARED / "data/expected.json").read_text())["story-summaries"]
    report = report_of(import_folder(SHARED / "data/story-summaries").study)
    alphas = {key: section["agreement"]["alpha"]["value"] for key, section in report["questions"].items()}
    assert alphas == pytest.approx(expected["alpha"], abs=1e-6)
    assert scores(report, "overall") == pytest.approx(expected["overall_score"], abs=1e-6)
    winners = {key: section["winner"] for key, section in report["questions"].items()}
    assert winners == {"correctness": None, "selection": None, "overall": expected["winner"]}
    assert report["headline"].startswith("human wins")
    assert "few_runs" in findings(report)


def test_three_cases_never_win(make_study):
    report = report_of(make_study(**comparison({"north": [5] * 3, "south": [1] * 3})))
    assert report["questions"]["quality"]["winner"] is None
    assert "at least 7 more" in findings(report)["no_winner"]["next_step"]


def test_a_one_point_lead_never_wins(make_study):
    report = report_of(make_study(**comparison({"north": [81] * 400, "south": [80] * 400}, HUNDRED)))
    assert (scores(report), report["overall"]["winner"]) == ({"north": 81, "south": 80}, None)


def test_the_only_scoring_question_names_a_winner_but_one_of_two_does_not(make_study):
    assert report_of(make_study(**comparison(CLEAR)))["overall"]["winner"] == "north"
    report = report_of(make_study(**comparison(CLEAR, slug="two") | {"questions": [QUALITY, PASSES]}))
    assert report["questions"]["quality"]["winner"] is None
    assert "primary" in findings(report)["no_winner"]["text"]


def test_a_smaller_gap_takes_more_cases(make_study):
    close = {"north": [5, 3] * 6, "south": [3, 4] * 6}
    wide, narrow = (
        report_of(make_study(**comparison(close, slug=f"s{n}", decision={"gap": gap})))["comparison"]["more_cases"][
            "cases"
        ]
        for n, gap in enumerate((1, 0.3))
    )
    assert 0 < wide < narrow


def votes_between(tools, cases, votes, **rest):
    """`votes` holds (case, tool, other tool, the first's result)."""
    contents = comparison(dict.fromkeys(tools, [()] * cases), BEST, **rest)
    return contents | {"labels": [rated(n, one, vote, "best", other_tool=other) for n, one, other, vote in votes]}


def test_more_cases_allows_for_pairs_that_meet_on_only_some_cases(make_study):
    def needed(slug, cases):
        """Each pair meets 12 times, with the same results."""
        pairs = enumerate(combinations("abc", 2))
        votes = [((12 * k + n) % cases, *pair, "loss" if n % 3 == 0 else "win") for k, pair in pairs for n in range(12)]
        return report_of(make_study(**votes_between("abc", cases, votes, slug=slug)))["comparison"]["more_cases"]

    assert needed("apart", 36)["cases"] == 3 * needed("together", 12)["cases"] > 0


def test_more_cases_is_enough_for_the_leaders_noisiest_pair(make_study):
    def needed(slug, third):
        ratings = {"lead": [3] * 12, "close": [3] * 12, "third": third}
        return report_of(make_study(**comparison(ratings, slug=slug)))["comparison"]["more_cases"]["cases"]

    assert needed("noisy", [1, 4] * 6) > needed("steady", [3] * 12)


def test_preferences_are_ordered_by_whom_each_tool_met(make_study):
    """`bully` has the best win rate, from meeting `weak` most of the time."""
    votes = [(n, "best", "bully", "win" if n < 3 else "loss") for n in range(4)]
    votes += [(n, "bully", "weak", "win") for n in range(16)]
    report = report_of(make_study(**votes_between(("weak", "bully", "best"), 16, votes)))
    assert list(scores(report, "best").items()) == [("best", 0.75), ("bully", (3 * 0.5 + 13) / 16), ("weak", 0)]
    assert tiles(report)[1].note.startswith("bully;")


def test_a_failed_run_takes_the_worst_score(make_study):
    report = report_of(make_study(**comparison({"north": [5, None], "south": [4, 4]})))
    assert scores(report) == {"north": 3, "south": 4}
    assert report["comparison"]["tools"]["north"]["first_failures"] == [
        {"case": "c1", "run": "1", "error": "Timed out"}
    ]


def test_a_failed_run_loses_its_pairs_and_a_tie_is_half(make_study):
    contents = comparison({"north": [(), (), None, None], "south": [(), (), (), None]}, BEST)
    contents["labels"] = [rated(n, "north", vote, "best", other_tool="south") for n, vote in enumerate(["win", "win"])]
    report = report_of(make_study(**contents))
    assert scores(report, "best") == {"north": 2.5 / 4, "south": 1.5 / 4}
    assert [(tool["failed_runs"], tool["won_by_default"]) for tool in report["overall"]["tools"].values()] == [
        (2, 0),
        (1, 1),
    ]


def test_failures_alone_win_nothing_before_the_review(make_study):
    report = report_of(make_study(**comparison({"north": [()] * 40, "south": [()] * 25 + [None] * 15}, BEST)))
    assert (scores(report, "best"), report["overall"]["winner"]) == ({"north": None, "south": None}, None)


def test_pending_ratings_count_at_their_mean_and_can_stop_a_winner(make_study):
    report = report_of(make_study(**comparison({"north": [(5, 5, 2)] * 30, "south": [2] * 30})))
    north = report["overall"]["tools"]["north"]
    assert (north["score"]["value"], north["score_bounds"], report["overall"]["winner"]) == (4, [2, 5], None)


def test_a_steady_tool_and_an_erratic_one_look_different(make_study):
    tools = (report := report_of(make_study(**comparison({"steady": [4] * 4, "wild": [5, 5, 5, 1]}))))["overall"][
        "tools"
    ]
    spread = {name: [band["count"] for band in tool["distribution"]] for name, tool in tools.items()}
    assert spread == {"steady": [0, 0, 0, 4, 0], "wild": [1, 0, 0, 0, 3]}
    assert [(one["case"], one["text"]) for one in report["comparison"]["tools"]["wild"]["worst"]] == [
        ("c3", "Reply 3.1")
    ]


def test_every_count_opens_as_many_rows(make_study):
    marks = {(0, "south"): [{"tag": "privacy", "severity": "major"}], (1, "south"): [{"tag": "language"}]}
    snapshot = take_snapshot(make_study(**comparison({"north": [5, 4, None], "south": [1, 2, 2]}, tags=marks)))
    ledger, tools = StoredRowIndex(bytes(snapshot.ledger)), snapshot.report["questions"]
    tags = list(tools["errors"]["tools"]["south"]["tags"].values())
    counts = [band for section in tools.values() for tool in section["tools"].values() for band in tool["distribution"]]
    counts += tags + [one for tag in tags for one in tag["severities"].values()]
    assert [len(ledger.select(parse_qsl(one["rows"]))) for one in counts] == [one["count"] for one in counts]
    assert tools["errors"]["tools"]["south"]["tags"]["privacy"]["severities"]["major"]["count"] == 1


def test_kinds_runs_and_unequal_cases(make_study):
    contents = comparison({"north": [5, 1], "south": [3]})
    contents["cases"] = [
        {"case": f"c{n}", "text": "Text.", "kind": kind} for n, kind in enumerate(["ordinary", "edge"])
    ]
    contents["outputs"].append({"case": "c0", "tool": "north", "run": 2, "text": "Again."})
    contents["labels"].append(rated(0, "north", 3, run=2))
    report = report_of(make_study(**contents))
    north = report["overall"]["tools"]["north"]
    assert {kind: score["value"] for kind, score in north["by_kind"].items()} == {"ordinary": 4, "edge": 1}
    assert (north["score"]["value"], north["run_spread"]) == (2.5, 2)
    assert "south lacks 1 case" in findings(report)["unequal_cases"]["text"]
    assert "incomplete" in findings(report)["missing_kinds"]["text"]


def test_extraction_is_scored_by_field(make_study):
    contents = comparison({"north": [(), (), None]}, PASSES | {"fields": ["total", "date"]})
    said = {(0, "total"): "yes", (0, "date"): "yes", (1, "total"): "yes", (1, "date"): "no"}
    contents["labels"] = [rated(case, "north", label, "ok", field=field) for (case, field), label in said.items()]
    north = report_of(make_study(**contents))["overall"]["tools"]["north"]
    assert {field: score["count"] for field, score in north["by_field"].items()} == {"total": 2, "date": 1}
    assert (north["no_intervention"]["count"], north["no_intervention"]["n"]) == (1, 3)


def test_cost_per_accepted_output(make_study):
    costs = {"hourly_rate": 60, "minor_edit_minutes": 2, "rewrite_minutes": 10, "volume": 100}
    costs["tools"] = {"north": {"integration": 150, "training": 50}}
    rework = {"key": "rework", "prompt": "Rework", "type": "rework"}
    contents = comparison({"north": ["usable", "usable", "minor_edit", "rewrite"]}, rework, costs=costs)
    contents["labels"] = [label | {"seconds": 30} for label in contents["labels"]]
    cost = report_of(make_study(**contents))["comparison"]["tools"]["north"]["cost"]
    assert cost["parts"] == {"price": 0.5, "review": 0.5, "rework": 3, "one_off": 2}
    assert cost["per_accepted"] == 6 / 0.75


@pytest.mark.parametrize("second", ["usable", "rewrite"])
def test_a_cost_that_leaves_out_disputed_runs_is_provisional_and_not_ranked(make_study, second):
    rework = {"key": "rework", "prompt": "Rework", "type": "rework"}
    given = {"north": [("usable", "usable"), ("usable", second)], "south": [("usable", "usable")] * 2}
    report, disputed = report_of(make_study(**comparison(given, rework))), second == "rewrite"
    assert ("provisional: 1 of 2 runs settled" in as_text(report)) == disputed
    assert (tiles(report)[-1].title == "Lowest cost per accepted output") != disputed


def test_a_ruling_after_unblinding_that_would_make_the_winner_does_not(make_team):
    team = make_team(**comparison({"north": [(5, 1)] * 10, "south": [1] * 10}))
    exposures.unblind(team.ada.member)
    for item in team.ada.pending():
        team.ada.rule(item, label=5)
    report = report_of(team.study)
    assert (report["overall"]["winner"], report["comparison"]["late_acts"]["with"]["winner"]) == (None, "north")
    assert "Ruled on 10 answers (ada)" in findings(report)["winner_changed"]["text"]


def test_cases_added_after_unblinding_are_a_new_round(make_team, tmp_path):
    team = make_team(**comparison({"north": [5, 5], "south": [1, 1]}))
    exposures.unblind(team.ada.member)
    assert "results_seen" not in findings(report_of(team.study))
    import_folder(write_study(tmp_path, **comparison({"north": [5, 5, 2], "south": [1, 1, 4]})))
    report = report_of(team.study)
    assert "1 case" in findings(report)["results_seen"]["text"]
    assert [score["value"] for score in report["overall"]["tools"]["north"]["by_round"].values()] == [5, 2]


def test_a_reviewer_who_always_picks_the_first_is_flagged(make_team):
    team = make_team(**comparison({"north": [()] * 12, "south": [()] * 12}, BEST))
    for _ in range(12):
        team.ann.answer({"question": "best", "label": "A"})
    report = report_of(team.study)
    assert report["comparison"]["bias"]["position"]["share"]["count"] == 12
    assert "position_bias" in findings(report)


def test_imported_answers_can_say_which_output_came_first(make_study):
    contents = comparison({"north": [5, 1] * 6, "south": [1, 5] * 6})
    contents["labels"] = [one | {"slot": "B" if one["label"] == 5 else "A"} for one in contents["labels"]]
    share = report_of(make_study(**contents))["comparison"]["bias"]["position"]["share"]
    assert (share["count"], share["n"]) == (0, 12)


def test_length_bias_and_broken_blinding_are_flagged(make_team):
    contents = comparison(CLEAR)
    contents["outputs"] = [
        one | {"text": one["text"] + " More." * (one["tool"] == "north")} for one in contents["outputs"]
    ]
    team = make_team(**contents)
    for output in Output.objects.all():
        Guess.objects.create(study=team.study, reviewer=team.ann.member, output=output, tool=output.tool, choices=2)
    report = report_of(team.study)
    assert {"length_bias", "blinding_failed"} <= findings(report).keys()
    assert report["comparison"]["blinding"]["index"] == 1


@pytest.mark.parametrize("ratings", [CLEAR, {"north": [()], "south": [None]}])
def test_every_format_speaks_of_the_tools(make_study, ratings):
    report = report_of(make_study(**comparison(ratings, tags={}, decision=PRIVACY)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(as_workbook(report)))
    assert {"Tools", "Tool costs", "Decision"} <= set(book.sheet_names)
    assert "Cost per accepted output" in as_html(report)
    assert "Mean rating: Quality (primary)\n  " in as_text(report)


def test_the_example_has_rules_and_a_tag_to_check(db):
    report = report_of(import_folder(Path(evaluations.__file__).parent / "examples/comparison").study)
    assert "no lead has checked" in as_text(report)
    assert "larkspur" in as_html(report)


@pytest.mark.parametrize("seed", range(6))
def test_renaming_or_reordering_tools_changes_no_score(make_study, seed):
    """On ragged studies, with failed runs, disputes, abstentions and missing answers."""
    random = Random(seed)
    question, labels = [(QUALITY, [1, 3, 5]), (PASSES, ["yes", "no"])][seed % 2]

    def given():
        answers = tuple(random.choice([*labels, "abstain"]) for _ in range(random.randrange(3)))
        return None if random.random() < 0.2 else answers

    drawn = [[given() for _ in range(random.randint(1, 12))] for _ in range(3)]
    seen = []
    for slug, tools in (
        ("abc", zip("abc", drawn, strict=True)),
        ("zyx", reversed(list(zip("zyx", drawn, strict=True)))),
    ):
        contents = comparison(dict(tools), question, slug=slug, decision={"primary": question["key"], "threshold": 1})
        report = report_of(make_study(**contents | {"questions": [question, BEST]}))
        assert as_html(report)
        seen.append([scores(report, key)[name] for key in report["questions"] for name in slug])
    assert seen[0] == pytest.approx(seen[1])
