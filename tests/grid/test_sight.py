"""A filter, an order or a count tells a blind lead nothing that a cell may not, and nobody a sealed label."""

from random import Random
from uuid import UUID

import pytest
from django.core.management.color import no_style
from django.db import connection

from evaluations.blinding import case_search
from evaluations.grid.view import GridView
from evaluations.models import Bar, Case, Exposure, Opening, Output, Study
from tests.blinding.replay import recording
from tests.cast import BEST, EVIDENCE, QUALITY, TEXT, N, Team, label, prediction
from tests.grid.support import ERRORS, cells, keys, results, uid, unblinded, vote

CASES = 6
# Words that the first world hides and the second lacks.
TOOL, NOTE, REGION = "larkspur", "overdue", "tundra"
VIEWS = [
    "",
    *("status=pending", "status=agreed&question=quality", "excluded=0", "descending=1"),
    *("sort=column.audited", "sort=column.quality&descending=1", f"sort=column.{TOOL}", "sort=meta.region"),
    *(f"words={word}" for word in (TOOL, NOTE, REGION, "case-", "I+am", "crashed", "hidden")),
    *("label=documented", "label=privacy", "at_least=4", f"tool={TOOL}", f"meta.region={REGION}", "show=split"),
    *(
        "noted=1",
        "skipped=1",
        "failed=1",
        "reviewers_disagree=1",
        "model_disagrees=1",
        "model=finder",
        "reference=imported",
    ),
    *(f"version={TOOL}", "change=regressed", "new_error=1"),
    *("columns=tools.quality", "question=errors", "case=c1", "report=1", "report=1&counted=status%3Dagreed"),
]


def world(seed):
    """Texts and statuses are the same for every seed. Names, labels, notes and predictions are drawn."""
    random = Random(seed)

    def word(first):
        return first if seed == 1 else "".join(random.choices("bcdfgkmprstvz", k=9))

    tools, states = [word(TOOL), word("quillon")], ["documented", "not_located", "explicitly_missing"]
    study = {
        "questions": [EVIDENCE, QUALITY, ERRORS, BEST],
        "cases": [],
        "outputs": [],
        "labels": [],
        "predictions": [],
        "decision": {"primary": "quality", "baseline": tools[seed % 2]},
    }
    for number in range(CASES):
        case, said = f"{word('case-')}{random.random()}", random.sample(states, 2)
        study["cases"].append({"case": case, "text": f"{TEXT} {number}", "region": word(REGION), "split": word("dev")})
        study["labels"] += [label(case, "x", said[0], note=word(NOTE)), label(case, "y", said[number % 2])]
        study["labels"] += [label(case, "z", said[1], stage="reference"), vote(case, "x", *tools, "win")]
        study["predictions"].append(prediction(case, random.choice(states)))
        study["outputs"].append({"case": case, "tool": word("failing"), "error": word("crashed")})
        for place, tool in enumerate(tools):
            rating, on = random.randint(1, 5), {"tool": tool, "question": "quality"}
            study["outputs"].append(
                {"case": case, "tool": tool, "text": f"I am {tool.title()}. Reply {number}.{place}"}
            )
            study["labels"] += [label(case, who, rating, **on) for who in "xy"[: 1 + (number + place) % 2]]
            study["labels"].append(label(case, "x", random.choice([[], ["privacy"]]), tool=tool, question="errors"))
    return study


def seen_by_a_blind_lead(make_study, seed, views=VIEWS):
    with recording() as sent:
        # A case's outputs are shuffled by their ids and the study's own seed, so both worlds need the same.
        for statement in connection.ops.sequence_reset_sql(no_style(), [Output]):
            connection.cursor().execute(statement)
        lee = Team(make_study(**world(seed))).lee
        Study.objects.update(seed=1)
        for number, case in enumerate(Case.objects.order_by("pk")):
            Case.objects.filter(pk=case.pk).update(uid=UUID(int=number * 5 % CASES + 1))
        for view in views:
            pages = [f"cases/?{view}", f"cases/totals?{view}", f"results.csv?{view}"]
            if not view:
                pages += ["cases/filters", f"cases/?open={UUID(int=1)}&column=quality"]
            replies = [lee.api("GET", f"{{study}}/results?{view}"), *(lee.pages.get(f"/s/study/{at}") for at in pages)]
            sent += [f"{view} {reply.status_code} {reply.text}" for reply in replies]
        assert not Bar.objects.exists()
    return sent


def test_hidden_data_changes_no_byte_of_a_blind_leads_grid(make_study):
    one, other = (seen_by_a_blind_lead(make_study, seed) for seed in (1, 2))
    assert one == other
    assert sum(" 200 " in each[:60] for each in one) > 30


def test_the_property_catches_a_search_through_masked_names(make_study, monkeypatch):
    monkeypatch.setattr(case_search, "keep_shown", lambda study, phrase, case_ids: case_ids)
    one, other = (seen_by_a_blind_lead(make_study, seed, [f"words={TOOL}"]) for seed in (1, 2))
    assert one != other


def test_the_property_tries_every_field_of_a_view():
    tried = {pair.split("=")[0].split(".")[0] for view in VIEWS for pair in view.split("&")}
    assert set(GridView.model_fields) - tried == {"at_most", "page"}


def test_a_lead_who_has_answered_is_asked_before_the_results_open(make_team):
    lee = make_team(cases=2).lee
    lee.answer(N)
    assert "Open the results?" in lee.pages.get("/s/study/cases/").text
    assert [lee.pages.get(f"/s/study/cases/{part}").status_code for part in ("totals", "filters")] == [204, 204]
    assert not Exposure.objects.exists()


@pytest.fixture
def sealed(make_team):
    cases = [{"case": split, "text": f"{TEXT} {split}", "split": split} for split in ("dev", "Test")]
    said = {"spans": [[28, 53]], "note": "overdue"}
    labels = [label(case, who, "documented", **said) for case in ("dev", "Test") for who in "xy"]
    guesses = [prediction(case, "not_located") for case in ("dev", "Test")]
    return unblinded(make_team(cases=cases, labels=labels, predictions=guesses, sealed=["test"]))


def test_sealed_labels_are_in_no_cell_filter_order_count_or_download(sealed):
    assert cells(sealed, "Test") == {"audited": [("Sealed", "")]}
    for view in ({"label": "documented"}, {"noted": 1}, {"words": "overdue"}, {"model_disagrees": 1}):
        assert keys(sealed, **view) == ["dev"]
    assert keys(sealed, sort="column.audited") == keys(sealed, sort="column.audited", descending=1) == ["dev", "Test"]
    assert "1 documented" in sealed.pages.get("/s/study/cases/totals").text
    beside = sealed.pages.get(f"/s/study/cases/?meta.split=test&open={uid('Test')}").text
    download = sealed.pages.get("/s/study/results.csv?meta.split=test").getvalue().decode()
    assert not any(word in text for text in (beside, download) for word in ("ocumented", "overdue"))
    assert (results(sealed)["count"], Opening.objects.count()) == (2, 0)
