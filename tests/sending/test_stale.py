"""Two people with one form open."""

import pytest
from django.db import transaction

from evaluations.models import Question, Study
from evaluations.sending.edits import EDITS
from tests.cast import N, Person
from tests.jobs.running import run_due
from tests.sending.forms import Filled, contents, fill
from tests.sending.scenes import PAGES
from tests.sending.stage import Stage

RULES, QUESTION = "/s/study/setup/rules", "/s/study/setup/questions/1"
# What the second form has that the first had not. To save what is stored already is no conflict.
OTHERWISE = {
    "setup-rules": {"title": "Mine"},
    "setup-guidance": {"guidance": "Mine"},
    "setup-state": {"state": "closed"},
    "masking": {"names": "Mine"},
    "decision-rules": {"threshold": "2"},
    "decision-costs": {"hourly_rate": "2"},
    "decision-flag": {"word": "dismiss", "reason": "It is fine."},
    "people-rules": {"quota": "2"},
    "people-quota": {"quota": "2"},
    "people-change": {"role": "admin"},
    "audit-baseline-suggest": {"model": "another"},
    "audit-mapping-example": {"holds": "no"},
}


def other_admin(team):
    return Person(team.study, "al", "admin").pages


@pytest.mark.slow
def test_every_form_that_edits_is_refused_once_another_has_been_saved(make_study, settings, tmp_path):
    cast, passed = Stage.furnish(make_study, settings), []
    # A look at a sealed set changes nothing that a second would overwrite.
    routes = {route for edit in EDITS for route in edit.saved_by if route in PAGES} - {"audit-seal-open"}
    for route in sorted(routes):
        with transaction.atomic():
            first = PAGES[route](Stage(make_study, *cast, tmp_path))
            second = Filled(first.client, first.address, first.fields | {"form-id": "another"})
            first.send()
            run_due()
            before, reply = contents(), second.send(**OTHERWISE.get(route, {}))
            if (reply.status_code, "Not saved yet" in reply.text, contents()) != (409, True, before):
                passed.append(route)
            transaction.set_rollback(True)
    assert passed == []


def test_a_stale_save_says_what_changed_and_keeps_both_peoples_work(team):
    mine = fill(team.ada.pages, RULES, title="My <title>", reviewers=3)
    fill(other_admin(team), RULES, suggestions="never", reviewers=4, model_reviewers="on").send()
    refused = mine.send()
    assert refused.status_code == 409
    assert all(words in refused.text for words in ("Show a model&#x27;s suggestions", "Never", "Changed by al"))
    assert Study.objects.get().title == "A study"
    assert fill(team.ada.pages, refused, "setup-rules").send().status_code == 302
    study = Study.objects.get()
    assert (study.title, study.protocol.reviewers) == ("My <title>", 3)
    assert (study.protocol.suggestions, study.protocol.model_reviewers) == ("never", True)


def test_the_refusal_itself_can_go_stale(team):
    mine, al = fill(team.ada.pages, RULES, title="Mine"), other_admin(team)
    fill(al, RULES, title="First").send()
    again = fill(team.ada.pages, mine.send(), "setup-rules")
    fill(al, RULES, title="Second").send()
    assert again.send().status_code == 409


def test_a_form_that_is_drawn_again_for_a_mistake_stays_as_old(team):
    again = fill(team.ada.pages, fill(team.ada.pages, RULES, reviewers=0).send(), "setup-rules")
    fill(other_admin(team), RULES, suggestions="never").send()
    assert again.send(reviewers=1).status_code == 409


def test_old_words_do_not_go_over_a_new_version(team):
    team.ann.answer(N)
    mine = fill(team.ada.pages, QUESTION, guidance="Look twice.", change="wording")
    fill(other_admin(team), QUESTION, prompt="A fee is due", change="meaning").send()
    refused = mine.send()
    assert (refused.status_code, "A fee is due" in refused.text) == (409, True)
    assert "another meaning" in refused.text
    again = fill(team.ada.pages, refused, "setup-question")
    assert "change" not in again.fields
    again.send(change="wording")
    scheme = Question.objects.get(current=True).scheme
    assert (scheme.prompt, scheme.guidance) == ("A fee is due", "Look twice.")


def test_other_activity_outdates_no_form(team):
    al, _ = other_admin(team), (team.ann, team.bo)
    forms = [
        fill(team.ada.pages, RULES, title="Mine"),
        fill(team.ada.pages, QUESTION, prompt="Audited?", change="wording"),
        fill(team.ada.pages, "/s/study/people", "people-change", name="ann", role="lead"),
        fill(team.ada.pages, "/s/study/people/progress", "people-quota", name="ann", quota=9),
        fill(team.ada.pages, "/s/study/people/progress", "people-rules", quota=9),
    ]
    team.ann.answer(N)
    fill(al, "/s/study/setup/guidance", guidance="Read it all.").send()
    fill(al, "/s/study/setup/questions/new", prompt="More?", type="text").send()
    fill(al, "/s/study/people", "people-change", name="bo", role="lead").send()
    fill(al, "/s/study/people/progress", "people-quota", name="bo", quota=5).send()
    team.ada.api("PATCH", "{study}/team/rules", {"pass_mark": 50})
    assert [form.send().status_code for form in forms] == [302] * 5
