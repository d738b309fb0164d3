import json

import pytest

from evaluations.blinding import exposures
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.importers.examples import FOLDER
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Guess, Item, Output
from evaluations.schemes.questions import DEFAULT_TAGS
from tests.cast import BEST, CORRECT, Team

ERRORS = {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output"}
REWORK = {"key": "rework", "prompt": "Rework", "type": "rework"}
FIELDS = {**CORRECT, "key": "field", "fields": ["total", "buyer.name"]}
FOUND = {**CORRECT, "key": "found", "judges": "retrieval"}
THREE = [{"case": "c0", "tool": f"tool{n}x", "text": f"Reply {n}"} for n in range(3)]
ONE = [{"case": "c0", "tool": "quillon", "text": "Quillon says: call Ada on 555."}]
MARKED = {"question": "errors", "slot": "A", "label": ["Privacy", "language"]}


def causes(reply):
    assert reply.status_code == 400
    return json.dumps(reply.json())


def test_rework_and_tags_have_their_own_labels(make_team):
    questions = make_team(questions=[REWORK, ERRORS], outputs=ONE).ann.next()["questions"]
    assert [(each["type"], each["labels"]) for each in questions] == [
        ("choice", ["usable", "minor_edit", "rewrite"]),
        ("tags", list(DEFAULT_TAGS)),
    ]


def test_a_tag_keeps_its_severity_and_its_place_in_the_original(make_team):
    team = make_team(questions=[ERRORS], outputs=ONE)
    mark = {"tag": "privacy", "severity": "critical", "span": [25, 28]}
    own = team.ann.answer({**MARKED, "marks": [mark]})
    assert own["outputs"][0]["text"][25:28] == ONE[0]["text"][19:22] == "Ada"
    assert Answer.objects.values_list("label", "marks").get() == (
        '["language", "privacy"]',
        [{**mark, "span": [19, 22]}],
    )
    assert team.ann.api("GET", f"assignments/{own['id']}").json()["blind"][0]["marks"] == [mark]


@pytest.mark.parametrize(
    ("mark", "cause"),
    [
        ({"tag": "formatting"}, "not among the tags"),
        ({"tag": "privacy", "severity": "awful"}, "critical"),
        ({"tag": "privacy", "span": [0, 99]}, "past the end"),
    ],
)
def test_a_bad_mark_is_refused_from_a_reviewer_and_from_a_file(make_team, make_study, mark, cause):
    team = make_team(questions=[ERRORS], outputs=ONE)
    assert cause in causes(team.ann.send("lock", team.ann.next(), {**MARKED, "marks": [mark]}))
    row = {
        "case": "c0",
        "question": "errors",
        "tool": "quillon",
        "reviewer": "r",
        "origin": "model",
        "label": ["privacy"],
    }
    with pytest.raises(Invalid, match=cause):
        make_study(slug="other", questions=[ERRORS], outputs=ONE, labels=[{**row, "marks": [mark]}])


@pytest.mark.parametrize(
    ("ranking", "outcomes"),
    [("c > a = b", {"CA", "CB", "A=B"}), ("B>C>A", {"BC", "BA", "CA"}), ("none", {"A=B", "A=C", "B=C"})],
)
def test_a_ranking_gives_every_pairs_outcome(make_team, ranking, outcomes):
    team = make_team(questions=[{**BEST, "ranked": True}], outputs=THREE)
    assert "rank every output" in causes(team.ann.send("lock", team.ann.next(), {"question": "best", "label": "A>B"}))
    slot = {each["text"]: each["slot"] for each in team.ann.answer({"question": "best", "label": ranking})["outputs"]}
    pairs = Answer.objects.values_list("item__output__text", "item__other__text", "label")
    assert outcomes == {
        {"win": a + b, "loss": b + a, "tie": "=".join(sorted(a + b))}[label]
        for one, other, label in pairs
        for a, b in [(slot[one], slot[other])]
    }


def test_every_output_is_asked_the_same_fields(make_team):
    texts = ['```json\n{"total": 1.10, "buyer": {"name": "Ada"}}\n```', '{"total": null}', "I could not read it."]
    sheet = make_team(
        questions=[FIELDS], outputs=[{**row, "text": text} for row, text in zip(THREE, texts, strict=True)]
    ).ann.next()
    assert sheet["render"] == "json"
    assert [(ask["slot"], ask["field"]) for ask in sheet["asks"]] == [(s, f) for s in "ABC" for f in FIELDS["fields"]]
    values = {each["text"]: [field["value"] for field in each["fields"]] for each in sheet["outputs"]}
    assert [values[text] for text in texts] == [["1.10", "Ada"], ["null", None], [None, None]]


def test_retrieval_is_judged_apart_and_cites_the_context(make_team):
    outputs = [{**THREE[0], "text": "Yes", "context": "A long retrieved passage"}, {**THREE[1], "text": "Yes"}]
    team = make_team(questions=[FOUND, CORRECT], outputs=outputs)
    asks = team.ann.next()["asks"]
    assert [ask["question"] for ask in asks] == ["found", "correct", "correct"]
    team.ann.answer({**asks[0], "label": "no", "spans": [[7, 16]]}, *({**ask, "label": "yes"} for ask in asks[1:]))
    assert Answer.objects.values_list("item__output__tool", "spans").get(label="no") == ("tool0x", [[7, 16]])


def guesses(person, sheet, *made):
    body = {"guesses": [{"slot": slot, "tool": tool} for slot, tool in made]} if made else None
    return person.api("POST" if made else "GET", f"assignments/{sheet['id']}/guesses", body)


def test_nobody_guesses_unless_the_study_asks(make_team):
    team = make_team(questions=[BEST], outputs=THREE)
    assert guesses(team.ann, team.ann.answer({"question": "best", "label": "A"})).status_code == 403


def test_guesses_follow_the_familys_last_lock_and_never_change(make_team):
    cases = [{"case": key, "prompt": key, "family": "f"} for key in ("c0", "c1")]
    same = [{"case": case["case"], "tool": tool, "text": "Same"} for case in cases for tool in ("zeta", "eta")]
    team = make_team(questions=[BEST], cases=cases, outputs=same, guess_tools=True)
    ann, first = team.ann, team.ann.next()
    assert guesses(ann, first).status_code == 403
    ann.answer({"question": "best", "label": "A"})
    assert guesses(ann, first).status_code == 403
    second = ann.answer({"question": "best", "label": "A"})
    assert guesses(ann, first).json()["tools"] == ["eta", "zeta"]
    tries = [("A", "other"), ("B", "eta"), ("A", "eta"), ("A", "eta"), ("A", None)]
    assert [guesses(ann, first, made).status_code for made in tries] == [400, 400, 200, 200, 409]
    assert list(Guess.objects.values_list("tool", "choices", "tools_in_slot")) == [("eta", 2, 2)] * 2
    assert guesses(ann, second, ("A", None)).json()["guesses"] == [{"slot": "A", "tool": None}]


def test_whoever_has_unblinded_does_not_guess(make_team):
    ada = make_team(questions=[BEST], outputs=THREE, guess_tools=True).ada
    own = ada.answer({"question": "best", "label": "A"})
    exposures.unblind(ada.member)
    assert guesses(ada, own).status_code == 403


def test_a_comparison_survives_export_and_import(make_team, tmp_path):
    outputs = [
        {"case": "c0", "tool": f"t{n}", "text": f'{{"total": {n}}}', "context": "A long passage"} for n in range(5)
    ]
    questions = [REWORK, ERRORS, FIELDS, FOUND, {**BEST, "ranked": True}]
    settings = {"guess_tools": True, "outputs_per_task": 3, "masking": {"names": ["Zed"]}, "render": "text"}
    team, sheets = make_team(questions=questions, outputs=outputs, **settings), []
    while sheet := team.ann.next():
        said = {
            "rework": {"label": "minor edit"},
            "errors": {"label": ["privacy"], "marks": [{"tag": "privacy", "severity": "major", "span": [1, 4]}]},
            "field": {"label": "yes"},
            "found": {"label": "no", "spans": [[2, 14]]},
            "best": {"label": ">".join(each["slot"] for each in sheet["outputs"])},
        }
        sheets.append(team.ann.answer(*(ask | said[ask["question"]] for ask in sheet["asks"])))
    assert guesses(team.ann, sheets[0], *((each["slot"], "t1") for each in sheets[0]["outputs"])).status_code == 200
    export_folder(team.study, tmp_path / "export")
    copy = import_folder(tmp_path / "export", "copy").study

    def contents(study):
        item = ("question__key", "output__tool", "other__tool", "field")
        tables = (
            Item.objects.values_list(*item),
            Answer.objects.values_list(*(f"item__{each}" for each in item), "label", "picked", "spans", "marks"),
            Guess.objects.values_list("reviewer__name", "output__tool", "tool", "choices", "tools_in_slot", "at"),
        )
        return study.protocol, [sorted(map(repr, rows.filter(study=study))) for rows in tables]

    assert contents(copy) == contents(team.study)


def test_the_example_has_what_a_comparison_meets(db):
    ann, sheets = Team(import_folder(FOLDER / "comparison", accept_masking=True).study).ann, []
    while sheet := ann.next():
        labels = {"correct": 3, "rework": "usable", "errors": [], "send": "none"}
        sheets.append(ann.answer(*({**ask, "label": labels[ask["question"]]} for ask in sheet["asks"])))
    assert sorted(len(sheet["outputs"]) for sheet in sheets) == [2, 2] + [3] * 10
    assert json.dumps(sheets).count("[name hidden]") == Output.objects.exclude(error="").count() == 1
    assert Answer.objects.get(label='["privacy"]').origin == "model"
