"""Versions of the guidance, what reviewers are told of them, and rulings that become examples."""

from random import Random

from evaluations.blinding import exposures
from evaluations.models import Answer, GuidanceVersion, Item
from evaluations.schemes.guidance_changes import compare_texts
from tests.cast import CORRECT, EVIDENCE, TEXT, D, N, label
from tests.guidance.test_asking import TWINS, ask, reply_to


def changes(sheet):
    differences = (sheet["guidance_change"] or {"differences": []})["differences"]
    return [
        (each["part"], *(piece["text"] for piece in each["pieces"] if piece["kind"] != "same")) for each in differences
    ]


def rule_on_first(team, **verdict):
    [item, *_] = team.lee.pending()
    assert team.lee.rule(item, **verdict).status_code == 201
    return item


def test_an_answer_records_the_version_that_its_reviewer_had_been_shown(make_team):
    team = make_team(cases=3, guidance="An audit must be planned.")
    held = team.ann.next()
    team.ada.api("PATCH", "{study}/protocol", {"guidance": "An audit must be finished."})
    told = team.ann.send("lock", held, N, next=True).json()["next"]
    assert changes(told) == changes(team.ann.next()) == [("Guidance", " planned", " finished")]
    team.ann.answer(N)
    assert changes(team.ann.next()) == changes(team.bo.next()) == []
    assert list(Answer.objects.order_by("pk").values_list("guidance_version", flat=True)) == [1, 2]


def test_every_path_makes_a_version_and_other_settings_make_none(make_team):
    team = make_team(cases=2)
    message = ask(team.ann, team.ann.next())
    team.bo.next()
    team.ada.api("PATCH", "{study}/protocol", {"reviewers": 3, "title": "Another"})
    team.ada.api("PUT", "{study}/questions/audited", EVIDENCE | {"prompt": "An audit was finished"})
    team.ada.api("PATCH", "{study}/protocol", {"examples": [{"text": "We hope to.", "answer": "No"}]})
    reply_to(team.lee, message, to="everyone")
    assert list(GuidanceVersion.objects.order_by("number").values_list("number", "cause")) == [
        (1, "start"),
        (2, "edit"),
        (3, "edit"),
        (4, "reply"),
    ]
    assert changes(team.bo.next()) == [
        ("Guidance", "A plan does not count."),
        ("New example", "We hope to.\n→ No"),
        ("Question", " done", " finished"),
    ]
    team.bo.answer(N)
    assert Answer.objects.get().guidance_version == 4
    assert [each["number"] for each in team.bo.api("GET", "{study}/guidance").json()["results"]] == [4, 3, 2, 1]


def test_a_difference_holds_both_texts_whole():
    random = Random(1)
    for _ in range(300):
        old, new = ("".join(random.choices(["a", "bc", " ", "\n", ".", "😀"], k=random.randint(0, 30))) for _ in "12")
        pieces = compare_texts(old, new)
        assert "".join(each.text for each in pieces if each.kind != "added") == old
        assert "".join(each.text for each in pieces if each.kind != "removed") == new


def test_an_example_takes_its_family_out_of_blind_work_also_for_those_who_hold_it(make_team):
    team = make_team(cases=TWINS, labels=[label("c0", "x", "not_located"), label("c0", "y", "abstain")])
    locked, held = team.ann.answer(N), team.bo.next()
    item = rule_on_first(team, label="documented", spans=[[28, 53]])
    made = team.lee.api("POST", f"items/{item['id']}/example").json()
    assert made["example"] == {
        "text": "An audit was done in May.",
        "answer": "An audit was done — Documented",
        "why": "Read it again.",
    }
    refused = team.bo.send("lock", held, D)
    assert (refused.status_code, "example" in refused.text) == (409, True)
    assert team.cy.next() is None
    assert team.ann.send("amend", locked, D).json() == {"stage": "revised"}
    assert (made["left_open"], Item.objects.get(case__key="c1").queue) == (1, "dispute")
    assert team.lee.api("POST", f"items/{item['id']}/example").status_code == 409
    team.lee.rule(item, label="ambiguous", spans=[[28, 53]])
    team.lee.api("POST", f"items/{item['id']}/example")
    assert [each.answer for each in team.lee.member.study.protocol.examples] == ["An audit was done — Ambiguous"]


def test_a_case_with_a_sealed_relative_becomes_no_example(make_team):
    cases = [case | {"split": split} for case, split in zip(TWINS, ("dev", "test"), strict=True)]
    team = make_team(cases=cases, sealed=["test"], labels=[label("c0", "x", "abstain")])
    refused = team.lee.api("POST", f"items/{rule_on_first(team, label='not_located')['id']}/example")
    assert (refused.status_code, "sealed" in refused.text, GuidanceVersion.objects.count()) == (409, True, 1)


def test_an_example_names_no_tool_and_spares_a_later_version(make_team, make_study):
    outputs = [{"case": "c0", "tool": "zorblat", "text": "I am Zorblat, and it is so."}]
    study = {"questions": [CORRECT], "cases": [{"case": "c0", "prompt": TEXT}]}
    team = make_team(**study, outputs=outputs)
    team.ann.answer({"question": "correct", "slot": "A", "label": "abstain"})
    item = rule_on_first(team, label="no", reason="Zorblat errs.")
    exposures.unblind(team.ada.member)
    made = team.ada.api("POST", f"items/{item['id']}/example")
    assert (made.status_code, "zorblat" in made.text.lower(), team.bo.next()) == (201, False, None)
    make_study(**study, outputs=[{"case": "c0", "tool": "quixel", "text": "It is not."}])
    assert "It is not." in [each["text"] for each in team.bo.next()["outputs"]]


def examples(team):
    return [(each.answer.rpartition(" — ")[2], each.why) for each in team.lee.member.study.protocol.examples]


def test_an_example_follows_its_ruling_and_names_no_colleague(make_team):
    team = make_team(examples=[{"text": "We hope to.", "answer": "No"}])
    team.ann.answer(D), team.bo.answer(N)
    item = rule_on_first(team, label="documented", reason="Bo missed it.")
    team.lee.api("POST", f"items/{item['id']}/example")
    assert [(answer, "Bo" in why) for answer, why in examples(team)] == [("No", False), ("Documented", False)]
    team.lee.rule(item, label="not_located", reason="It has no year.")
    assert examples(team) == [("No", ""), ("Not located", "It has no year.")]
    assert "This ruling is an example" in team.lee.pages.get(f"/items/{item['id']}/").text
    team.lee.rule(item, action="keep")
    team.lee.rule(item, label="documented")
    assert (examples(team), team.lee.member.study.guidance_version) == ([("No", "")], 4)
    assert "Make this an example" in team.lee.pages.get(f"/items/{item['id']}/").text


def test_two_cases_with_one_passage_are_two_examples(make_team):
    team = make_team(cases=2, labels=[label(f"c{n}", "x", "abstain") for n in range(2)])
    for said in ("documented", "ambiguous"):
        team.lee.api("POST", f"items/{rule_on_first(team, label=said, spans=[[28, 53]])['id']}/example")
    assert [answer for answer, _ in examples(team)] == ["Documented", "Ambiguous"]
