from decimal import Decimal

import pytest

from evaluations.scoring.numbers import read_numbers, read_spelled_numbers

NUMBERS = {
    "0.5": ["1/2", "½", "1 / 2", r"$\frac{1}{2}$", "2^-1", "2⁻¹", ".5"],
    "1.5": ["1½", "1 1/2", r"1\frac{1}{2}"],
    "-0.5": ["-1/2", r"-\frac{1}{2}"],
    "1000": ["10^3", "10³", "10^{3}", "10**3", "1e3", "$1,000", "**1000**"],
    "300": ["3 x 10^2", "3\u00d710²", r"3 \times 10^{2}"],
    "-5": ["\u20135", "\u22125", "It is \u2013$5.", "x = - 5"],
    "5": ["- 5", "5 m²", "5 m/s^2", "5 s⁻¹", "5 km/h", "It is\u20135"],
    "3 5": ["3-5", "3\u20135", "3 \u2013 5", "3%\u20135%", "3 * 5", "(3,5)", "3, 5"],
    "3.5": ["3,5", "Es sind 3,50 €."],
    "0.125": ["0,125"],
    "1234.5": ["1.234,5", "1 234,5", "1'234.5", "1,234.5"],
    "2500000": ["2.5 million", "2,5 Million", "2.500.000", "2\u202f500\u202f000", "25 hundred thousand"],
    "1 2 3": ["1,2,3"],
    "1 12 2020": ["1/12/2020"],
    "": ["1/0", "9^99999999999", "9" * 2000],
}


@pytest.mark.parametrize(("numbers", "texts"), NUMBERS.items())
def test_a_number_is_read_as_a_whole(numbers, texts):
    assert [text for text in texts if read_numbers(text) != list(map(Decimal, numbers.split()))] == []


def test_numbers_in_words_are_read_whole():
    said = "Forty-two, minus six, a hundred and five, two million three hundred thousand; seventeen or eighty, often"
    assert read_spelled_numbers(said) == [42, -6, 105, 2_300_000, 17, 80]
