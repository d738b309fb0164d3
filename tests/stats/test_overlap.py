import csv
import re
from itertools import combinations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.stats import shingle_index
from evaluations.stats.overlap import NOWHERE, find_overlap
from evaluations.stats.plain_text import normalise_text
from evaluations.stats.shingles import shared_spans, shingles
from tests.shared import SHARED, needs_shared


def overlap_of(texts, families=None, splits=None):
    return find_overlap(texts, families or range(len(texts)), splits or [NOWHERE] * len(texts))


def groups(found, kind):
    return sorted(group.cases for group in found.groups if group.kind == kind)


def words(seed, count=200):
    random = Random(seed)
    return ["".join(random.choices("abcdefghij", k=6)) for _ in range(count)]


def variant(text, seed):
    """Other names, other numbers, and the sections in another order."""
    random = Random(seed)
    names = {}
    renamed = re.sub(r"(?<=[a-z] )[A-Z]\w+", lambda m: names.setdefault(m[0], words(random.random(), 1)[0]), text)
    sections = re.sub(r"\d+", lambda _: str(random.randrange(10_000)), renamed).split("\n")
    return "\n".join(random.sample(sections, len(sections)))


@needs_shared
def test_copies_and_variants_planted_among_real_agreements_are_found_and_nothing_else_is_a_duplicate():
    with (SHARED / "data/nda-evidence/cases.csv").open(newline="", encoding="utf-8") as file:
        real = [row["text"] for row in csv.DictReader(file)]
    size, varied = len(real), range(10, 20)
    planted = [real[0], real[1].upper().replace("\n", "\r\n "), real[2] + " Signed in two copies at the office."]
    texts = real + planted + [variant(real[each], each) for each in varied]
    found = overlap_of(texts, splits=[0] * size + [1] * (len(texts) - size))

    assert groups(found, "duplicate") == [[0, size], [1, size + 1]]
    variants = {size + 3 + place: original for place, original in enumerate(varied)}
    assert not {normalise_text(texts[each]) for each in variants} & {normalise_text(text) for text in real}, (
        "exact hashing misses them"
    )
    assert all(found.across_splits[each] >= 0.3 for each in range(size, len(texts)))
    assert {each: found.partners[each] for each in variants} == variants
    together = {pair for group in found.groups for pair in combinations(group.cases, 2)}
    assert {(original, each) for each, original in variants.items()} <= together
    near = groups(found, "near_duplicate")
    assert [2, size + 2] in near
    assert all(sum(case < size for case in cases) == 1 for cases in near), "no two real agreements are duplicates"


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.lists(st.integers(0, 5), max_size=4), st.integers(0, 3), st.integers(-1, 2)), max_size=9))
def test_overlap_is_what_the_slow_definition_gives(cases):
    texts = [" ".join(word for part in parts for word in words(part, 7)) or "empty" for parts, _, _ in cases]
    families, splits = [case[1] for case in cases], [case[2] for case in cases]
    sets = [set(zip(*(text.split()[i:] for i in range(5)), strict=False)) or {text} for text in texts]

    elsewhere = [
        set().union(*(other for other, at in zip(sets, splits, strict=True) if at not in (split, NOWHERE)))
        for split in splits
    ]
    shares = [len(s & e) / len(s) * (split != NOWHERE) for s, e, split in zip(sets, elsewhere, splits, strict=True)]

    found = find_overlap(texts, families, splits)
    assert found.across_splits.tolist() == pytest.approx(shares)
    assert all(splits[partner] not in (splits[case], NOWHERE) for case, partner in found.partners.items())


def test_near_duplicates_are_found_under_boilerplate_that_everyone_shares(monkeypatch):
    monkeypatch.setattr(shingle_index, "BATCH", 5_000)
    texts = [words("boilerplate", 120) + words(seed, 80) for seed in range(300)]
    texts += [texts[seed][:-12] + words(-seed - 1, 12) for seed in range(20)]
    found = overlap_of([" ".join(text) for text in texts])
    assert groups(found, "near_duplicate") == [[seed, 300 + seed] for seed in range(20)]
    assert groups(found, "template") == [list(range(320))]


def test_one_family_is_no_finding():
    text = " ".join(words(1))
    assert overlap_of([text, text, text + " more"], families=[7, 7, 7]).groups == []


def test_numbers_are_masked_but_a_short_text_matches_only_exactly():
    found = overlap_of(["Pay 10 dollars by May 3", "Pay 2500 dollars by May 14", "2 + 2", "3 + 5", "2  + 2"])
    assert (groups(found, "near_duplicate"), groups(found, "duplicate")) == ([[0, 1]], [[2, 4]])


def test_unspaced_scripts_are_shingled_by_character_and_vowel_signs_cut_no_word():
    assert len(shingles("本契約は秘密保持を定める")) == 8
    assert len(shingles("यह समझौता गोपनीय जानकारी की रक्षा")) == 2


def test_hashes_are_the_same_in_every_process():
    assert shingles("one two three four five").tolist() == [8011190938407273354]


def test_shared_spans_point_into_the_texts_as_given():
    one, other = "Ｘ😀 the FEE of 20 is due now, Ann.", "Bo: The fee of 7500 is due\nnow"
    [(start, end)], [(other_start, other_end)] = shared_spans(one, other)
    assert (one[start:end], other[other_start:other_end]) == ("the FEE of 20 is due now", "The fee of 7500 is due\nnow")
