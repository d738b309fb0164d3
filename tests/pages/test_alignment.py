from random import Random

import pytest

from evaluations.formats.documents.alignment import align_words


def found(page, text):
    return [span and text[slice(*span)] for span in align_words(page.split(), text)]


@pytest.mark.parametrize(
    ("page", "text", "right"),
    [
        (
            "Signed on 14 May by R. Okafor here",
            "Signed on by here",
            ["Signed", "on", None, None, "by", None, None, "here"],
        ),
        ("Take B-12 and 10⁶ cells", "Take B12\nand 106 cells", ["Take", "B12", "and", "106", "cells"]),
        ("the ﬁnal agree- ment", "the final agreement", ["the", "final", "agree", "ment"]),
        ("Paid to in full", "Paid to Jane Roe in full", ["Paid", "to", "in", "full"]),
        ("It is able to pay", "It is unable to pay", ["It", "is", None, "to", "pay"]),
        ("costs 12 pounds", "costs 120 pounds", ["costs", None, "pounds"]),
        ("Answer Yes then", "Answer Yes Yes then", ["Answer", None, "then"]),
        ("يجب دفع الرسوم", "موسرلا عفد بجي", ["بجي", "عفد", "موسرلا"]),
        ("契 約 書", "契約書", ["契", "約", "書"]),
        ("𝑥 = café", "𝑥 = cafe\u0301", ["𝑥", "=", "cafe\u0301"]),
        ("Figure a b a ends", "Figure\na\nb\na\nends", ["Figure", None, "b", None, "ends"]),
        ("Anything", "", [None]),
    ],
)
def test_a_word_is_found_only_where_the_text_has_it(page, text, right):
    assert found(page, text) == right


@pytest.mark.parametrize("seed", range(12))
def test_no_word_takes_the_place_of_its_twin_when_columns_are_read_across(seed):
    """Common words recur, so one that is marked in the wrong place would still read the same."""
    random = Random(seed)
    common = ["the", "of", "and", "shall", "party", "to", "a", "in"]
    rare = ["".join(random.choices("abcdefghijklmnop", k=random.randint(4, 9))) for _ in range(150)]
    words = [random.choice(common if random.random() < 0.4 else rare) for _ in range(320)]
    lines = [range(start, start + 8) for start in range(0, 320, 8)]
    text, true = "", {}
    for left, right in zip(lines[:20], lines[20:], strict=True):
        for number in (*left, *right):
            true[number] = (len(text), len(text) + len(words[number]))
            text += f"{words[number]} "
    placed = {number: span for number, span in enumerate(align_words(words, text)) if span}
    assert placed.items() <= true.items()
    assert len(placed) > 0.93 * len(words)
