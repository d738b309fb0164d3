"""Each filter and order, against a plain reading of the rows that were imported."""

from itertools import product
from random import Random

import pytest

from evaluations.grid import matching
from tests.cast import EVIDENCE, QUALITY, TEXT, label, prediction
from tests.grid.support import ERRORS, cells, keys, results, uid, unblinded

STATES, TOOLS, REGIONS = ("documented", "not_located"), ("a", "b"), ("North", "south", 7, None)


def draw(seed):
    random = Random(seed)
    return {
        f"c{number:02}": {
            "region": random.choice(REGIONS),
            "answers": random.choices(STATES, k=random.choice((0, 1, 2, 2, 2))),
            "guess": random.choice((*STATES, "nonsense")),
            "note": random.choice(("", "", "See clause 4")),
            "ratings": {tool: random.choices(range(1, 6), k=2) for tool in TOOLS},
            "tags": {tool: random.sample(["privacy", "wrong_fact"], random.choice((0, 0, 1, 2))) for tool in TOOLS},
        }
        for number in range(24)
    }


def as_study(drawn):
    labels = []
    for case, has in drawn.items():
        labels += [label(case, f"r{n}", each, note=has["note"]) for n, each in enumerate(has["answers"])]
        for tool in TOOLS:
            labels += [
                label(case, f"r{n}", v, question="quality", tool=tool) for n, v in enumerate(has["ratings"][tool])
            ]
            labels.append(label(case, "r0", has["tags"][tool], question="errors", tool=tool))
    return {
        "questions": [EVIDENCE, QUALITY, ERRORS],
        "cases": [{"case": case, "text": f"{TEXT} {case}", "region": has["region"]} for case, has in drawn.items()],
        "outputs": [
            {"case": case, "tool": tool, "text": f"{case} {n}"} for case in drawn for n, tool in enumerate(TOOLS)
        ],
        "predictions": [prediction(case, has["guess"]) for case, has in drawn.items()],
        "labels": labels,
    }


def settled(has):
    return has["answers"][0] if len(has["answers"]) == 2 and len(set(has["answers"])) == 1 else None


def score(has, tool):
    one, other = has["ratings"][tool]
    return (one + other) / 2 if abs(one - other) <= 1 else None


EXPECTED = [
    ({"label": "Not located"}, lambda has: settled(has) == "not_located"),
    ({"question": "audited", "status": "open"}, lambda has: len(has["answers"]) < 2),
    ({"question": "audited", "status": "pending"}, lambda has: len(set(has["answers"])) == 2),
    ({"question": "audited", "reviewers_disagree": 1}, lambda has: len(set(has["answers"])) == 2),
    ({"tool": "b", "reviewers_disagree": 1}, lambda has: score(has, "b") is None),
    ({"model_disagrees": 1}, lambda has: settled(has) not in (None, has["guess"])),
    ({"noted": 1}, lambda has: has["note"] and has["answers"]),
    ({"words": "CLAUSE  4"}, lambda has: has["note"] and has["answers"]),
    ({"tool": "a", "at_most": 2.5}, lambda has: (score(has, "a") or 9) <= 2.5),
    ({"at_least": 4}, lambda has: any((score(has, tool) or 0) >= 4 for tool in TOOLS)),
    ({"label": "privacy", "tool": "b"}, lambda has: "privacy" in has["tags"]["b"]),
    (
        {"label": ["wrong_fact", "documented"]},
        lambda has: "wrong_fact" in str(has["tags"]) or settled(has) == STATES[0],
    ),
    ({"meta.region": ["north", "7"]}, lambda has: has["region"] in ("North", 7)),
    (
        {"meta.region": "South", "label": "privacy"},
        lambda has: has["region"] == "south" and "privacy" in str(has["tags"]),
    ),
]


def test_filters_and_orders_give_what_the_rows_say(make_team, monkeypatch):
    drawn = draw(3)
    ada = unblinded(make_team(**as_study(drawn)))
    monkeypatch.setattr(matching, "FIRST_STEP", 4)
    # Both ways of finding the matching items.
    for most, (view, holds) in product((0, 1_000), EXPECTED):
        monkeypatch.setattr(matching, "MOST_LISTED", most)
        monkeypatch.setattr(matching, "MOST_IN_NUMBER_ORDER", most)
        expected = [case for case, has in drawn.items() if holds(has)]
        assert 0 < len(expected) < len(drawn), view
        assert keys(ada, **view) == expected, view
    scored = [case for case in drawn if score(drawn[case], "a")]
    unscored = [case for case in drawn if case not in scored]
    for descending in (False, True):
        expected = sorted(scored, key=lambda case: score(drawn[case], "a"), reverse=descending) + unscored
        assert keys(ada, columns="tools.quality", sort="column.a", descending=descending) == expected
    order = {7: 0, "North": 1, "south": 2, None: 3}
    assert keys(ada, sort="meta.region") == sorted(drawn, key=lambda case: order[drawn[case]["region"]])
    assert keys(ada, descending=1) == sorted(drawn, reverse=True)


@pytest.mark.parametrize("is_unblinded", [False, True])
def test_search_matches_as_it_does_inside_a_document(make_team, is_unblinded):
    texts = ["Ein Überblick", "the “Buyer’s”\n  risk", "ΟΔΟΣ a.b (1+1) [x] \\d", "pay **no**, fee"]
    team = make_team(
        questions=[QUALITY],
        cases=[{"case": f"c{n}", "text": text} for n, text in enumerate(texts)],
        outputs=[{"case": "c3", "tool": "Larkspur", "text": "I am Larkspur, and ÉTÉ is summer."}],
    )
    reader = unblinded(team) if is_unblinded else team.lee
    found = {
        "überblick": 0,
        '"buyer\'s" risk': 1,
        "οδος": 2,
        "(1+1) [x] \\d": 2,
        "été is": 3,
        "a.b": 2,
        "pay no, fee": 3,
    }
    for words, number in (found | {"aXb": None, "larkspur": 3 if is_unblinded else None, "name hidden": None}).items():
        expected = [] if number is None else [uid(f"c{number}")]
        assert [row["id"] for row in results(reader, words=words)["results"]] == expected, words
    assert reader.api("GET", "{study}/cases?words=überblick").json()["count"] == 1
    assert reader.api("GET", "{study}/cases?words=" + "a long, long phrase " * 150).json()["count"] == 0
    assert reader.api("GET", "{study}/cases?words=larkspur").json()["count"] == is_unblinded


def test_pages_give_every_case_once_and_a_skip_is_found(make_team):
    team = make_team(cases=120)
    team.ann.send("skip", team.ann.next(), reason="Not my field.")
    ada = unblinded(team)
    pages = [results(ada, page=number) for number in (1, 2, 3)]
    assert [(page["count"], bool(page["next"])) for page in pages] == [(120, True), (None, True), (None, False)]
    assert len({row["key"] for page in pages for row in page["results"]}) == 120
    assert len(keys(ada, skipped=1)) == 1


def test_an_excluded_case_shows_its_reason_and_meets_no_filter_on_labels(make_team):
    team = make_team(cases=2, labels=[label(case, who, "not_located") for case in ("c0", "c1") for who in "xy"])
    team.lee.api("PUT", f"cases/{uid('c0')}/exclusion", {"reason": "Wrong file"})
    ada = unblinded(team)
    assert (keys(ada, label="not_located"), keys(ada, excluded=1), keys(ada, excluded=0)) == (["c1"], ["c0"], ["c1"])
    assert cells(ada, "c0") == {"audited": []}


def test_a_new_version_of_a_question_shows_no_label_of_the_old(make_team):
    kind = {"key": "kind", "prompt": "Kind?", "type": "choice", "labels": ["a", "b"]}
    team = make_team(questions=[kind], labels=[label("c0", who, "a", question="kind") for who in "xy"])
    ada = unblinded(team)
    assert cells(ada, "c0") == {"kind": [("A", "Agreed")]}
    reply = ada.api("PUT", "{study}/questions/kind?change=meaning", kind | {"labels": ["a", "b", "c"]})
    assert reply.status_code == 200, reply.text
    assert (cells(ada, "c0"), keys(ada, label="a")) == ({"kind": [("Waiting for answers", "")]}, [])


@pytest.mark.parametrize("query", ["status=none", "question=other", "at_least=x", "counted=a", "page=0", "words=%00"])
def test_an_odd_address_is_refused(make_team, query):
    assert unblinded(make_team()).pages.get(f"/s/study/cases/?{query}").status_code == 400


def test_cases_go_by_their_numbers_and_an_address_can_name_one_or_spell_a_column_freely(make_team, monkeypatch):
    rows = [{"case": f"c{n}", "text": f"{TEXT} {n}", "Sales Region": f"Zone {n % 2}"} for n in (10, 2, 1)]
    ada = unblinded(make_team(cases=rows))
    assert (keys(ada), keys(ada, descending=1)) == (["c1", "c2", "c10"], ["c10", "c2", "c1"])
    assert keys(ada, case="c1") == keys(ada, **{"meta.Sales Region": "Zone 1"}) == ["c1"]
    monkeypatch.setattr(matching, "MOST_IN_NUMBER_ORDER", 2)
    assert keys(ada) == ["c1", "c10", "c2"]
