"""Which rows each slice holds, and that its figures are of those rows alone."""

import pytest

from evaluations.blinding import exposures
from evaluations.reports.snapshots import take_snapshot
from tests.cast import EVIDENCE, QUALITY, TEXT, label, prediction
from tests.decisions.support import comparison
from tests.reports.layouts import as_text

D, N = "documented", "not_located"


def cases(**columns):
    rows = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
    return [{"case": f"c{n}", "text": f"{TEXT} {n}", **row} for n, row in enumerate(rows)]


def slices(study):
    [column] = take_snapshot(study).report["overall"]["slices"]
    return {one["value"]: one for one in column["values"]}


def sizes(study):
    return {value: one["units"]["cases"] for value, one in slices(study).items()}


def test_a_slice_has_its_own_units_and_agreement(make_study):
    """Two reviewers answer one of the two questions. They differ on c2, and nobody has reached c4."""
    said = {"x": [D, N, D, N], "y": [D, N, N, N]}
    study = make_study(
        questions=[EVIDENCE, EVIDENCE | {"key": "paid"}],
        cases=cases(site=["a", "a", "b", "b", "c"], family=["f", "f", "g", "h", "i"]),
        labels=[label(f"c{n}", name, one) for name, given in said.items() for n, one in enumerate(given)],
    )
    found = slices(study)
    assert [found[site]["units"] for site in "ab"] == [
        {"cases": 2, "families": 1, "items": 4},
        {"cases": 2, "families": 2, "items": 4},
    ]
    assert [found[site]["agreement"]["raw"]["value"] for site in "abc"] == [1, 0.5, None]


def test_quartiles_share_out_the_cases_and_not_the_distinct_numbers(make_study):
    study = make_study(cases=cases(pages=[1] * 4 + list(range(2, 14))))
    assert sizes(study) == {"1": 4, "2 to 5": 4, "6 to 9": 4, "10 to 13": 4}


def test_a_missing_number_written_as_nan_stays_out_of_the_quartiles(make_study):
    study = make_study(cases=cases(pages=[*range(9, 17), "NaN", *range(1, 9), ""]))
    assert sizes(study) == {"1 to 4": 4, "5 to 8": 4, "9 to 12": 4, "13 to 16": 4, "(empty)": 2}


def test_of_many_words_the_eleven_commonest_keep_a_slice(make_study):
    study = make_study(cases=cases(site=[*"xyz", *"abcdefghijk" * 3, ""]))
    assert sizes(study) == dict.fromkeys("abcdefghijk", 3) | {"(all others)": 3, "(empty)": 1}


def test_numbers_are_banded_by_value_and_named_shortly(make_study):
    study = make_study(cases=cases(share=[*(str(n / 17) for n in range(1, 17)), "unknown"]))
    bands = ["0.0588 to 0.235", "0.294 to 0.471", "0.529 to 0.706", "0.765 to 0.941"]
    assert sizes(study) == dict.fromkeys(bands, 4) | {"unknown": 1}
    assert list(sizes(make_study(slug="few", cases=cases(pages=[10, 9, 100])))) == ["9", "10", "100"]


@pytest.mark.parametrize(("better", "order"), [("higher", "bac"), ("lower", "abc")])
def test_tools_are_scored_by_slice_with_the_weakest_first_and_the_thin_last(make_study, better, order):
    """A failed run takes the worst score, as in the verdict. Site c looks extreme, on two cases."""
    ratings = {"north": [4] * 10 + [2] * 9 + [None] + [1, 5], "south": [3] * 20 + [1, 5]}
    contents = comparison(ratings, QUALITY | {"better": better}) | {"cases": cases(site="a" * 10 + "b" * 10 + "cc")}
    section = take_snapshot(make_study(**contents)).report["questions"]["quality"]
    found = {one["value"]: one["tools"]["north"]["score"] for one in section["slices"][0]["values"]}
    assert "".join(found) == order
    assert (found["b"]["value"], found["b"]["n"]) == (pytest.approx(1.9 if better == "higher" else 2.3), 10)
    mean = sum(score["value"] * score["n"] for score in found.values()) / 22
    assert mean == pytest.approx(section["tools"]["north"]["score"]["value"])


def test_a_tool_s_slice_opens_only_the_cases_that_it_scored(make_team):
    contents = comparison({"north": [4, (), 2, 3], "south": [3] * 4}) | {"cases": cases(site="aabb")}
    team = make_team(**contents)
    exposures.unblind(team.ada.member)
    tool = slices(team.study)["a"]["tools"]["north"]
    rows = team.ada.api("GET", "{study}/reports/1/rows?" + tool["scored_rows"]).json()["results"]
    assert (tool["score"]["n"], tool["score_bounds"], [row["case"] for row in rows]) == (1, [2.5, 4.5], ["c0"])


def test_a_model_s_weakest_slice_comes_first_and_reaches_the_first_page(make_study):
    study = make_study(
        cases=cases(site="a" * 10 + "b" * 10 + "c"),
        labels=[label(f"c{n}", "x", N) for n in range(21)],
        predictions=[prediction(f"c{n}", D if n > 16 else N) for n in range(21)],
        reviewers=1,
    )
    assert list(slices(study)) == ["b", "a", "c"]
    assert "Weakest where site is b." in as_text(take_snapshot(study).report)
