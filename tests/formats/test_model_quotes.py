"""A model's quote is exact, approximate or not found, and one that changes the meaning is never found."""

from random import Random

import pytest

from evaluations.formats.documents.model_quotes import QuoteFinder

TEXT = (
    "😀 The supplier keeps full records of every trans-\naction. An audit was done in May 2024 by the ﬁnance team. "
    "No fee is due for the first year. The tenant shall not sublet the whole premises. The buyer’s deposit is 1,500 "
    "euros and is non-refundable. The accounts were unaudited at that time. We can't ship before the winter. "
    "The employer pays the agent a dose of 5 mg and 10⁶ cells. Costs will increase in the spring. "
    "Pets are [struck out: not] allowed in the house. Insured: ☐ Yes ☒ No for this boat. Keep it at -5 degrees always. "
    "Staff work **without** any supervision[1] on site. Der Mieter darf die Wohnung nicht untervermieten. "
    "Le client ne paie jamais les frais. Арендатор не платит за воду. 供应商没有保存完整的记录。"
)
LONG = "Filler words stand here. " * 9_000 + TEXT


@pytest.fixture(scope="module", params=[TEXT, LONG], ids=["short", "long"])
def find(request):
    finder = QuoteFinder(request.param)

    def find(quote):
        found = finder.find(quote)
        return found["match"], [request.param[start:end] for start, end in found["spans"]]

    return find


@pytest.mark.parametrize(
    ("quote", "cited"),
    [
        ("An audit was done", "An audit was done"),
        ("An  audit\nwas don", "An audit was don"),
        ("The buyer's deposit is 1,500", "The buyer’s deposit is 1,500"),
        ("保存完整的记录", "保存完整的记录"),
    ],
)
def test_exact(find, quote, cited):
    assert find(quote) == ("exact", [cited])


@pytest.mark.parametrize(
    ("quote", "cited"),
    [
        ("records of every transaction.", "records of every trans-\naction."),
        ("The supplier keeps records", "The supplier keeps full records"),
        ("An audit … by the finance team", "An audit was done in May 2024 by the ﬁnance team"),
        ("...AN AUDIT WAS DONE...", "An audit was done"),
        ('"No fee is due"', "No fee is due"),
        ("The tenant [...] not sublet the premises.", "The tenant shall not sublet the whole premises."),
        ("deposit is 1500 euros and is nonrefundable", "deposit is 1,500 euros and is non-refundable"),
        ("We can not ship before winter", "We can't ship before the winter"),
        ("The suplier keeps full records", "The supplier keeps full records"),
        ("5 mg and 10^6 cells", "5 mg and 10⁶ cells"),
        ("Pets are allowed in the house", "Pets are [struck out: not] allowed in the house"),
        ("work without any supervision on site", "work **without** any supervision[1] on site"),
        ("供应商没有保存完整记录", "供应商没有保存完整的记录"),
        (
            "by the finance team... The tenant shall not",
            "by the ﬁnance team. No fee is due for the first year. The tenant shall not",
        ),
    ],
)
def test_approximate(find, quote, cited):
    assert find(quote) == ("approximate", [cited])


def test_an_ellipsis_that_skips_much_cites_its_parts_and_not_all_between(find):
    parts = ["The supplier keeps full records", "Costs will increase in the spring"]
    assert find(" … ".join(parts)) == ("approximate", parts)


@pytest.mark.parametrize(
    "quote",
    [
        "The moon is made of cheese",
        "An audit was done in May 2025 by the finance team",
        "An audit was done in June 2024 by the finance team",
        "An audit was done in May 202",
        "An audit was not done in May 2024 by the finance team",
        "An audit wasn't done in May 2024 by the finance team",
        "An independent audit was done in May 2024",
        "A fee is due for the first year",
        "Fee is due for the first year",
        "… sublet the whole premises",
        "The tenant shall …",
        "The tenant shall sublet the whole premises",
        "The tenant shall … sublet the whole premises",
        "The tenant shall now sublet the whole premises",
        "An audit was done … fee is due for the first year",
        "the whole premises … The tenant shall",
        "The buyer's deposit is 1",
        "The buyer's deposit is 1.500 euros",
        "deposit is 1,500 euros and is refundable",
        "The accounts were audited at that time",
        "audited at that time",
        "We can",
        "We can ship before the winter",
        "We can't ship after the winter",
        "The employee pays the agent a dose",
        "The agent pays the employer a dose of 5 mg and 10⁶ cells",
        "pays the agent a dose of 5 g and",
        "a dose of 5 mg and 106 cells",
        "Costs will decrease in the spring",
        "Pets are not allowed in the house",
        "Insured: ☒ Yes ☐ No for this boat",
        "Keep it at 5 degrees always",
        "Staff work with any supervision on site",
        "Der Mieter darf die Wohnung untervermieten",
        "Le client paie les frais",
        "Арендатор платит за воду",
        "供应商保存完整的记录",
    ],
)
def test_not_found(find, quote):
    assert find(quote) == ("not_found", [])


@pytest.mark.parametrize("quote", ["fee is due today", "Fee is today"])
def test_every_copy_is_known(quote):
    found = QuoteFinder("A fee is\ndue today. A fee is due today.").find(quote)
    assert sorted(found["spans"] + found["repeats"]) == [[2, 18], [22, 38]]


CLAUSES = (
    "It was signed in 2024. Supplier shall keep records.\n3.1 Buyer pays rent monthly. Lender is not a party to this "
    "deed. The Agent shall not be liable for lost profit. See Schedule B for the fees payable by Party B. It has a "
    "5 year warranty on parts. Only members may vote here."
)


@pytest.mark.parametrize(
    ("quote", "cited"),
    [
        ("The Supplier shall keep the records", "Supplier shall keep records"),
        ("The Buyer pays the rent", "Buyer pays rent"),
        ("the rent", "rent"),
        ("The Lender is not a party", "Lender is not a party"),
        ("An Agent shall not be liable", "The Agent shall not be liable"),
        ("Party to this deed", None),
        ("liable for the lost profit", None),
        ("See Schedule A for the fees", None),
        ("the fees payable by Party A", None),
        ("a year warranty on parts", None),
        ("The members may vote here", None),
    ],
)
def test_an_added_article_is_harmless_and_takes_no_other_words_place(quote, cited):
    found = QuoteFinder(CLAUSES).find(quote)
    assert found["match"] == ("approximate" if cited else "not_found")
    assert [CLAUSES[start:end] for start, end in found["spans"]] == [cited] * bool(cited)


@pytest.mark.parametrize(
    ("quote", "match"),
    [
        ("must return all copies of the software", "approximate"),
        ("insurer does not cover any flood", "approximate"),
        ("non-disclosure agreement 2024", "approximate"),
        ("insurer does cover any flood", "not_found"),
        ("Cover any flood", "not_found"),
        ("The fee is euros a year", "not_found"),
    ],
)
def test_a_quote_passes_over_the_footer_and_header_at_a_page_break(quote, match):
    ends = ["", "You must return all copies", "of the software.", "The insurer does not", "cover any flood."]
    ends += ["The fee is\n500", "euros a year.", ""]
    text = "\n\n".join(
        f"Non-Disclosure Agreement 2024\n{ends[2 * n]} {'Filler words. ' * 40}{ends[2 * n + 1]}\nPage {n + 1} of 4"
        for n in range(4)
    )
    found = QuoteFinder(text).find(quote)
    assert found["match"] == match
    assert all(text[start:end].split()[-1] == quote.split()[-1] for start, end in found["spans"])


def test_a_placeholder_is_no_quote():
    assert [each["text"] for each in QuoteFinder("abc").find_all(["N/A", " ", "…", "None.", "abc ", "abc"])] == ["abc"]


def test_among_like_sentences_a_dropped_word_is_found_and_a_dropped_negation_is_not():
    random, vocabulary = Random(1), [letter * 3 for letter in "bcdfghjklmpq"]
    sentences = [[*random.choices(vocabulary, k=6), "not", *random.choices(vocabulary, k=6)] for _ in range(1_500)]
    text = ". ".join(map(" ".join, sentences))
    finder = QuoteFinder(text)
    for sentence in random.sample(sentences, 25):
        [(start, end)] = finder.find(" ".join(sentence[:3] + sentence[4:]))["spans"]
        assert text[start:end] == " ".join(sentence)
        assert finder.find(" ".join(sentence[:6] + sentence[7:]))["match"] == "not_found"


@pytest.mark.parametrize("text", ["", " ", "…", "one"])
def test_a_text_with_hardly_any_words(text):
    assert QuoteFinder(text).find("Two words … more")["match"] == "not_found"


@pytest.mark.parametrize(
    ("opening", "match"),
    [
        ("The Agent shall not, at any time,", "not_found"),
        ("The Agent shall not (without the Owner's consent)", "not_found"),
        ("The Agent shall not at any time, directly or indirectly,", "not_found"),
        ("The Agent agrees not to, during the term,", "not_found"),
        ("The Agent can't — even if asked —", "not_found"),
        ("The Agent shall, at any time,", "approximate"),
        ("If the fee is not paid, the Agent may, at any time,", "approximate"),
        ("The Agent shall not. At any time,", "approximate"),
    ],
)
def test_an_aside_does_not_part_a_quote_from_its_negation(opening, match):
    assert QuoteFinder(f"{opening} disclose the client list.").find("Disclose the client list")["match"] == match
