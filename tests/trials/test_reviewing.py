import zipfile
from io import BytesIO

from evaluations.blinding import exposures
from evaluations.models import Answer, Item, Lookup, Study, Task, TrialSeat
from evaluations.references.freeze import freeze_set
from evaluations.trials.text_search import phrase_matches, ranked_passages
from tests.cast import CORRECT, EVIDENCE, TEXT, D, N
from tests.trials.support import follow_suggestions, reach, ready, results, start, trial_work


def stored(person):
    return list(
        Answer.objects.filter(reviewer=person.member).order_by("pk").values_list("stage", "label", "suggestion")
    )


def in_arm(team, arm):
    """The one of two reviewers who has a trial's only family in this arm."""
    return getattr(team, TrialSeat.objects.filter(arm=arm).first().reviewer.name)


def test_both_arms_get_the_same_sheet_but_for_the_suggestions(make_team):
    team = ready(make_team, 1)
    start(team)
    search, assisted = (in_arm(team, arm).next() for arm in ("search", "assisted"))
    assert [each["label"] for each in assisted["aids"].pop("suggestions")] == ["documented"]
    assert search["aids"].pop("suggestions") == assisted["draft"] == []
    assert search | {"id": ""} == assisted | {"id": ""}
    assert search["aids"]["passages"] == [{"question": "audited", "rank": 1, "start": 28, "end": 53}]


def test_suggestions_from_the_start_are_stored_beside_the_answer(make_team):
    team = ready(make_team, 1)
    start(team)
    person = in_arm(team, "assisted")
    assert person.suggestions(person.next()).status_code == 200
    person.answer(N)
    assert stored(person) == [("assisted", "not_located", "documented")]


def test_a_first_answer_is_kept_and_the_time_after_it_counts(make_team):
    team = ready(make_team, 1)
    start(team, timing="after")
    person = in_arm(team, "assisted")
    assignment = person.next()
    assert (assignment["aids"]["suggestions"], person.suggestions(assignment).status_code) == ([], 403)
    person.send("lock", assignment, N, seconds=30)
    assert person.suggestions(assignment).json()["suggestions"][0]["label"] == "documented"
    for _ in range(2):
        assert person.send("revise", assignment, D, seconds=12).status_code == 200
    assert stored(person)[::2] == [("assisted", "not_located", ""), ("assisted", "documented", "documented")]
    arm = results(team)["assisted"]
    assert (arm["self_correction"]["count"], arm["missed_evidence"]["count"], arm["median_seconds"]) == (1, 0, 42)


def test_suggestions_wait_for_the_rest_of_the_family(make_team):
    team = ready(make_team, [{"case": key, "text": TEXT + key, "family": "f"} for key in "ab"])
    start(team, timing="after")
    person = in_arm(team, "assisted")
    first = person.answer(N)
    assert person.suggestions(first).status_code == 403
    person.answer(N)
    assert person.suggestions(first).status_code == 200
    assert "still to be read on 1 case with" in team.lee.pages.get("/s/study/trial/1/").text


def test_trial_answers_fill_no_seat_and_enter_no_reference(make_team):
    team = ready(make_team, reviewers=1)

    def review():
        tasks = Task.objects.filter(purpose="review").values_list("taken", "vacant")
        return list(tasks), list(Item.objects.values_list("status", "label")), Study.objects.get().free_seats

    before = review()
    start(team)
    follow_suggestions(team.ann)
    assert (review(), len(stored(team.ann))) == (before, 4)
    freeze_set(team.study, None)
    exposures.unblind(team.ada.member)
    archive = zipfile.ZipFile(BytesIO(team.ada.api("GET", "{study}/references/v2.zip").getvalue()))
    [answers] = [archive.read(name) for name in archive.namelist() if name.endswith("answers.jsonl")]
    assert answers.count(b"\n") == answers.count(b'"reference"') == 4


def test_a_family_met_in_a_trial_is_never_dealt_as_review_work(make_team):
    team = ready(make_team, 3)
    start(team, families=2)
    team.ann.send("skip", skipped := team.ann.next())
    met = [skipped, team.ann.answer(N)]
    team.lee.api("POST", "{study}/trials/1/end")
    review = team.ann.answer(N)
    assert (review["aids"], team.ann.next()) == (None, None)
    assert len({each["case"]["text"] for each in [*met, review]}) == 3


def test_a_lead_in_the_search_arm_cannot_ask_for_its_suggestions(make_team):
    team = ready(make_team, 1)
    start(team, team.lee, team.lou)
    lead = in_arm(team, "search")
    assignment, item = lead.answer(N), Item.objects.get().uid
    replies = [lead.api(method, f"items/{item}/suggestions").status_code for method in ("GET", "POST")]
    assert sorted(replies) == [403, 405]
    assert lead.api("GET", f"items/{item}").status_code == 200
    assert lead.send("revise", assignment, D).status_code == 409


def test_questions_about_outputs_are_asked_too(make_team):
    outputs = [{"case": "c0", "tool": tool, "text": text} for tool, text in zip("xyz", "AAB", strict=True)]
    team = ready(make_team, 1, questions=[EVIDENCE, CORRECT], outputs=outputs)
    start(team)
    team.ann.answer(D, *({"question": "correct", "slot": slot, "label": "yes"} for slot in "AB"))
    assert len(stored(team.ann)) == 4


def test_searches_and_opened_passages_are_recorded_while_the_work_lasts(make_team):
    team = ready(make_team, 1)
    start(team)
    person = in_arm(team, "search")
    assignment = reach(person, suggested=False)

    def post(action, **body):
        return person.api("POST", f"assignments/{assignment['id']}/{action}", body)

    for query in ("aud", "audit WAS", "fee"):
        found = post("search", query=query).json()
    assert found["matches"] == [[57, 60]]
    assert post("opened", kind="retrieved", start=28, end=53).status_code == 204
    assert [post("opened", kind="found", start=0, end=999).status_code, post("search", query=" ").status_code] == [
        400
    ] * 2
    person.send("lock", assignment, N)
    post("search", query="afterwards")
    assert Lookup.objects.count() == 4
    assert results(team)["lookups"]["search"] == {"reviews": 1, "searches": 2, "passages": 1}


def test_blind_review_has_no_ranked_search(make_team):
    team = ready(make_team, 1)
    assert list(trial_work(team.ann)) == []
    assert team.ann.api("POST", f"assignments/{team.ann.next()['id']}/search", {"query": "fee"}).status_code == 403


def test_ranked_search_prefers_rare_words_in_any_form():
    sentences = [
        "The party keeps all of the information 😀 in the agreed place.",
        "Nothing is disclosed to employees who do not need to know it.",
        "The party returns the information when the agreement ends.",
        "機密情報は契約の終了時にすべて返却しなければならないものとし、写しも残してはならないものとする。",
    ]
    text = " ".join(sentences)

    def ranked(query):
        return [text[start:end] for start, end in ranked_passages(text, query)]

    assert ranked("party disclosure to an employee")[0] == sentences[1]
    assert (ranked("返却"), ranked("zebra"), ranked_passages("", "a")) == ([sentences[3]], [], ())
    assert [len(ranked_passages(text * 9, query)) for query in ("the zebra", "the")] == [0, 5]
    assert phrase_matches("It’s  (a) IT'S (A)", "it's (a)") == ((0, 9), (10, 18))
