from evaluations.corpus.predictions import suggesting_run
from evaluations.importers.folder import import_folder
from evaluations.models import Batch, Prediction
from evaluations.scoring.catalogue import ScorerAliases
from tests.audits.corpus import audited, case, reference, report, said, text
from tests.cast import N, prediction, write_study
from tests.jobs.running import run_due
from tests.reports.layouts import tiles

WORDS = {"documented": "audit done report", "not_located": "weather lunch holiday"}
TRUTH = {f"c{n}": list(WORDS)[n % 2] for n in range(20)}
STUDY = {
    "reference": "imported",
    "cases": [
        {"case": key, "text": f"{text(key, 5)} {WORDS[value]}", "split": "train" if n < 14 else "test"}
        for n, (key, value) in enumerate(TRUTH.items())
    ],
    "labels": [reference(key, value, origin="rule") for key, value in TRUTH.items()],
}


def fit(team, **body):
    job = team.ada.api("POST", "{study}/baselines", body).json()
    run_due()
    return team.ada.api("GET", f"{{study}}/jobs/{job['id']}").json()


def scored(found):
    return [
        (each["model"], each["model_run"], each["training"], each["accuracy"]["n"], each["accuracy"]["value"])
        for each in found["questions"]["audited"]["models"]
    ]


def test_two_models_and_five_seeds_are_scored_as_unseen_and_a_rule_is_called_out(unblinded, tmp_path):
    team = unblinded(**STUDY)
    fit(team, train_on="train")
    found = report(team.study)
    models = ("baseline-logistic", "baseline-network")
    assert scored(found) == [(model, seed, "unseen", 6, 1) for model in models for seed in "12345"]
    assert "may only reproduce the rule" in said(found, "baseline_reproduces_rule")
    assert not import_folder(write_study(tmp_path, **STUDY)).created


def test_a_model_that_it_matches_is_named_and_leads_the_report(unblinded):
    team = unblinded(**STUDY, predictions=[prediction(key, "documented") for key in TRUTH])
    fit(team, train_on="train")
    found = report(team.study)
    assert said(found, "no_better_than_baseline").startswith("finder is no more accurate")
    assert found["headline"].startswith("50% agreement")
    assert ScorerAliases(team.ada.member).imported == ["finder"]
    own, baseline, *_ = tiles(found, "audited")
    assert (own.figure, baseline.figure, baseline.note) == ("10 of 20", "100%", "2 models, 10 runs, on 6 answers")


def test_it_never_sees_its_own_test_families(unblinded):
    """Only a twin in the same family could give a label away."""
    team = unblinded(
        reference="imported",
        cases=[case(f"c{n}", n // 2, family=f"f{n // 2}") for n in range(40)],
        labels=[reference(f"c{n}", list(WORDS)[n // 2 % 2]) for n in range(40)],
    )
    fit(team)
    runs = scored(report(team.study))
    assert {(training, n) for _, _, training, n, _ in runs} == {("unseen", 40)}
    assert max(accuracy for *_, accuracy in runs) <= 0.7


def test_it_becomes_the_suggestions_only_when_an_admin_chooses(unblinded):
    team = unblinded(**STUDY)
    fit(team)
    assert team.ada.api("GET", "{study}/log").json()["results"][0]["sentence"].startswith("ada fitted a baseline")
    assert suggesting_run(team.ada.member.study) is None
    assert team.ada.api("POST", "{study}/baselines/suggest", {"model": "baseline-network"}).status_code == 204
    assignment = team.ann.answer(N)
    [suggestion] = team.ann.suggestions(assignment).json()["suggestions"]
    assert assignment["case"]["text"].endswith(WORDS[suggestion["label"]])


def test_a_merge_makes_it_outdated_and_a_second_fit_stands_beside_it(unblinded):
    team = unblinded(**STUDY | {"cases": [*STUDY["cases"], STUDY["cases"][0] | {"case": "twin"}]})
    fit(team, train_on="train")
    audited(team.ada)
    team.ada.api("POST", "{study}/audit/duplicates/merge")
    fit(team, train_on="train")
    baselines = {each["model"]: each["outdated"] for each in team.ada.api("GET", "{study}/baselines").json()["results"]}
    assert (baselines["baseline-logistic"], baselines["baseline-logistic-2"]) == (True, False)


def test_nothing_is_stored_where_nothing_can_be_fitted(unblinded):
    team = unblinded(cases=3)
    assert team.ada.api("POST", "{study}/baselines", {"train_on": "train"}).status_code == 400
    assert "two different reference labels" in fit(team)["error"]
    assert (Prediction.everything.count(), Batch.objects.count()) == (0, 1)


def test_a_model_that_ties_with_its_seeds_is_named_however_the_shares_round(make_study):
    """The model is right on 1 of 3 items. The five seeds are right on 1, 1 and 3 of their 5 tries: 5 of 15."""
    says = ["not_located", "documented"]
    seeds = [
        prediction(f"c{n}", says[seed < right], model="words", model_run=str(seed))
        for n, right in enumerate([1, 1, 3])
        for seed in range(5)
    ]
    study = make_study(
        reference="imported",
        cases=3,
        labels=[reference(f"c{n}", "documented") for n in range(3)],
        predictions=[prediction(f"c{n}", says[n == 0]) for n in range(3)] + seeds,
        models={"words": {"baseline": True}},
    )
    assert said(report(study), "no_better_than_baseline").startswith("finder is no more accurate")
