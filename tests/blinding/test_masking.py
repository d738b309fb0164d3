import pytest
from django.urls import reverse

from evaluations.blinding import exposures
from evaluations.blinding.names import MARK
from evaluations.models import Answer, Case, Event, Item, Output, Ruling
from tests.cast import CORRECT, TEXT, N, label

SAID = "As Quillon Assistant Deluxe, I say that Zed pays nothing."
SHOWN = f"As {MARK}, I say that Zed pays nothing."


def span_of(words, text):
    return [text.index(words), text.index(words) + len(words)]


def rating(label, text):
    return {"question": "correct", "slot": "A", "label": label, "spans": [span_of("pays nothing", text)]}


@pytest.fixture
def team(make_team):
    about = {"case": "c0", "tool": "quillon", "question": "correct"}
    return make_team(
        questions=[CORRECT],
        outputs=[{"case": "c0", "tool": "quillon", "text": SAID, "context": "Quillon's index."}],
        predictions=[{**about, "model": "judge", "label": "no", "rationale": "Quillon errs.", "quote": "pays nothing"}],
        tools={"quillon": {"aliases": ["Quillon Assistant Deluxe"]}},
    )


def test_no_name_reaches_a_reviewer_or_a_blind_lead(team):
    own = team.ann.answer(rating("yes", SHOWN))
    team.bo.answer(rating("no", SHOWN) | {"note": "Quillon, surely."})
    item, case = Item.objects.get().uid, Case.objects.get().uid
    assert team.ada.rule({"id": item}, action="keep", reason="Quillon often does.").status_code == 201
    exposures.log_results_seen(team.lee.member)
    replies = [
        team.ann.suggestions(own),
        team.ann.pages.get(f"/work/{own['id']}/"),
        team.lee.api("GET", f"items/{item}"),
        team.lee.api("POST", f"items/{item}/suggestions"),
        team.lee.api("GET", f"cases/{case}"),
        team.lee.pages.get(reverse("queue-item", args=[item])),
        team.ada.api("GET", "{study}/masking"),
        team.ada.pages.get("/s/study/masking/"),
    ]
    assert [(each.status_code, b"quillon" in each.content.lower()) for each in replies] == [(200, False)] * 8
    output = {"slot": "A", "text": SHOWN, "context": f"{MARK}'s index."}
    assert own["outputs"] == [output | {"fields": [], "parts": [], "steps": []}]
    assert replies[0].json()["suggestions"][0]["spans"] == [span_of("pays nothing", SHOWN)]
    assert Output.objects.get().text == SAID


def test_a_note_on_a_case_names_no_tool_in_a_dispute_or_in_feedback(make_team):
    team = make_team(
        cases=[{"case": "real", "text": TEXT}, {"case": "p", "text": TEXT, "exercise": "practice"}],
        outputs=[{"case": "real", "tool": "quillon", "text": "Yes."}],
        labels=[
            label("real", "a", "abstain", note="Quillon errs."),
            label("p", "a", "not_located", stage="reference", note="Quillon errs."),
        ],
    )
    [mark] = team.ann.api("GET", f"assignments/{team.ann.answer(N)['id']}/feedback").json()["marks"]
    assert mark["why"] == team.lee.pending()[0]["answers"][0]["note"] == f"{MARK} errs."


def test_a_name_that_the_case_uses_is_left_alone(make_team):
    outputs = [{"case": "c", "tool": "one", "text": "Claude should ask ChatGPT."}]
    team = make_team(questions=[CORRECT], cases=[{"case": "c", "prompt": "What should Claude do?"}], outputs=outputs)
    assert team.ann.next()["outputs"][0]["text"] == f"Claude should ask {MARK}."


def test_spans_are_stored_against_the_original_whenever_the_list_changes(team):
    opened = team.ann.next()
    assert team.ada.api("PUT", "{study}/masking", {"names": ["zed"]}).json()["count"] == 3
    later = SHOWN.replace("Zed", MARK)
    assert [person.next()["outputs"][0]["text"] for person in (team.ann, team.bo)] == [SHOWN, later]
    team.ann.answer(rating("yes", SHOWN))
    team.bo.answer(rating("no", later))
    [dispute] = team.lee.pending()
    assert team.lee.rule(dispute, label="no", spans=[span_of("pays nothing", later)]).status_code == 201

    stored = [each.spans for each in (*Answer.objects.all(), Ruling.objects.get())]
    assert stored == [[span_of("pays nothing", SAID)]] * 3
    assert [each["spans"] for each in dispute["answers"]] == [[span_of("pays nothing", later)]] * 2
    own = team.ann.api("GET", f"assignments/{opened['id']}").json()
    assert own["blind"][0]["spans"] == [span_of("pays nothing", SHOWN)]


def test_an_admin_edits_the_list_and_still_reviews_blind(team):
    reply = team.ada.pages.post("/s/study/masking/", {"names": "Zed,\r\n\r\n Yan ", "ordinary": "quillon"}, follow=True)
    assert (reply.status_code, reply.context["preview"].listed) == (200, None)
    assert Event.objects.get(action="masking.changed").detail == {"names": ["Zed", "Yan"], "ordinary": ["quillon"]}
    assert team.ada.next()["outputs"][0]["text"] == SHOWN.replace("Zed", MARK)
    assert team.ada.pages.post("/s/study/masking/", {"names": "x" * 101}).status_code == 400


def test_an_unblinded_admin_sees_what_was_hidden(team):
    exposures.unblind(team.ada.member)
    matches = team.ada.api("GET", "{study}/masking").json()["matches"]
    assert {(each["words"], each["tool"]) for each in matches} == {
        ("Quillon Assistant Deluxe", "quillon"),
        ("Quillon", "quillon"),
    }
    assert b"Quillon Assistant Deluxe" in team.ada.pages.get("/s/study/masking/").content
