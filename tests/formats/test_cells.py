from datetime import UTC, datetime

import pytest

from evaluations.errors import Invalid
from evaluations.formats import cells


@pytest.mark.parametrize(
    ("reader", "cell", "value"),
    [
        (cells.text, " a ", " a "),
        (cells.text, {"a": "é"}, '{"a": "é"}'),
        (cells.key, " 007 ", "007"),
        (cells.key, 7.0, "7"),
        (cells.number, "0,125", 0.125),
        (cells.number, "1.234", 1.234),
        (cells.number, "−1,5", -1.5),
        (cells.number, "1.234,5", 1234.5),
        (cells.number, "1,234.5", 1234.5),
        (cells.number, "1\xa0234", 1234),
        (cells.number, "1,234,567", 1234567),
        (cells.number, "85 %", 0.85),
        (cells.number, 1e-7, 1e-7),
        (cells.integer, "3,0", 3),
        (cells.boolean, " YES", True),
        (cells.boolean, False, False),
        (cells.json_value, "[[0, 4]]", [[0, 4]]),
        (cells.json_value, ["a"], ["a"]),
    ],
)
def test_values(reader, cell, value):
    assert reader(cell) == value
    assert reader(" ") is None
    assert reader(None) is None


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-14T15:30:00Z",
        "2025-03-14 16:30+01:00",
        "2025/3/14 15:30:00 UTC",
        "14.03.2025 15:30",
        "3/14/2025 3:30 pm",
        "14-Mar-2025 15:30",
        "March 14th, 2025, 3:30 PM",
    ],
)
def test_moments(cell):
    assert cells.moment(cell) == datetime(2025, 3, 14, 15, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("reader", "cell", "message"),
    [
        (cells.number, "1,234", "write 1234 or 1.234"),
        (cells.number, "nan", "not a number"),
        (cells.number, True, "not a number"),
        (cells.number, "1e999", "too large"),
        (cells.integer, "1.000", "ambiguous"),
        (cells.integer, 1.5, "not a whole number"),
        (cells.boolean, "maybe", "neither yes nor no"),
        (cells.moment, "01/02/2025", "2025-02-01 or 2025-01-02"),
        (cells.moment, "2025-02-30", "not a date"),
        (cells.json_value, "[[0, 4]", "not valid JSON"),
    ],
)
def test_refusals(reader, cell, message):
    with pytest.raises(Invalid, match=message):
        reader(cell)


@pytest.mark.parametrize("cell", ["45730.5", "3/14/25 12:00", "14-Mar-25 12:00 PM"])
def test_a_date_as_a_spreadsheet_shows_it(cell):
    assert cells.moment(cell).isoformat() == "2025-03-14T12:00:00+00:00"


def test_a_number_in_full_width():
    assert cells.number("－１２．５") == -12.5
