from decimal import Decimal

import pytest

from evaluations.scoring.numbers import read_numbers

NUMBERS = {
    "0.5": ["1/2", "½", "1 / 2", r"$\frac{1}{2}$", "2^-1", "2⁻¹", ".5"],
    "1.5": ["1½", "1 1/2", r"1\frac{1}{2}"],
    "-0.5": ["-1/2", r"-\frac{1}{2}"],
    "1000": ["10^3", "10³", "10^{3}", "10**3", "1e3", "$1,000", "**1000**"],
    "300": ["3 x 10^2", "3\u00d710²", r"3 \times 10^{2}"],
    "-5": ["\u20135", "\u22125", "It is \u2013$5.", "x = - 5"],
    "5": ["- 5", "5 m²", "5 m/s^2", "5 s⁻¹", "5 km/h", "It is\u20135"],
    "3 5": ["3-5", "3\u20135", "3 \u2013 5", "3%\u20135%", "3 * 5"],
    "1 12 2020": ["1/12/2020"],
    "": ["1/0", "9^99999999999", "9" * 2000],
}


@pytest.mark.parametrize(("numbers", "texts"), NUMBERS.items())
def test_a_number_is_read_as_a_whole(numbers, texts):
    assert [text for text in texts if read_numbers(text) != list(map(Decimal, numbers.split()))] == []
