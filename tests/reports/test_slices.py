"""Which rows each slice holds, and that its figures are of those rows alone."""

from evaluations.reports.snapshots import take_snapshot
from tests.cast import EVIDENCE, TEXT, label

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
