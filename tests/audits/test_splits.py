from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaluations.audits.splits import Recipe, save_splits
from evaluations.models import Case
from tests.audits.corpus import case, reference

CASES = [case(f"c{n}", n, family=f"f{n // 2}", split="old") for n in range(40)]
LABELS = [reference(f"c{n}", "documented" if n < 10 else "not_located") for n in range(40)]
slugs = count()


@settings(max_examples=15, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), max_size=25), st.integers(1, 98), st.integers(0, 999))
def test_no_family_ever_crosses_a_split(unblinded, rows, train, seed):
    rows = [(0, True), (1, False), (2, True), *rows]
    team = unblinded(
        slug=f"s{next(slugs)}",
        reference="imported",
        cases=[case(f"c{n}", n, family=f"f{family}", split="ab"[n % 2]) for n, (family, _) in enumerate(rows)],
        labels=[reference(f"c{n}", "documented" if yes else "not_located") for n, (_, yes) in enumerate(rows)],
    )
    save_splits(team.ada.member, Recipe(train=train, dev=1, test=99 - train, seed=seed))
    placed = set(Case.objects.filter(study=team.study).values_list("family", "split"))
    assert len(placed) == len({family for family, _ in rows})
    assert {split for _, split in placed} == {"train", "dev", "test"}


def test_a_proposal_shows_its_support_and_saves_nothing_until_asked(unblinded):
    team = unblinded(cases=CASES, labels=LABELS, reference="imported", models={"m": {"trained_on": ["old"]}})
    proposal = team.ada.api("GET", "{study}/splits/proposal?train=60&dev=20&test=20").json()
    assert (proposal["support"]["cases"], proposal["support"]["families"]) == ([24, 8, 8], [12, 4, 4])
    assert proposal["support"]["labels"][0] == {"question": "audited", "label": "documented", "items": [6, 2, 2]}
    assert (proposal["forgets"], set(Case.objects.values_list("split", flat=True))) == (["m"], {"old"})

    recipe = {"train": 60, "dev": 20, "test": 20, "token": proposal["token"]}
    assert team.ada.api("PUT", "{study}/splits", recipe | {"seed": 2}).status_code == 409
    assert team.ada.api("PUT", "{study}/splits", recipe).status_code == 200
    assert team.ada.api("GET", "{study}/splits").json() == proposal["support"]
    assert team.ada.member.study.protocol.models["m"].trained_on is None


@pytest.mark.parametrize(
    ("query", "cause"),
    [("train=50", "add up to 100, not 80"), ("train=100&dev=0&test=0", "two splits"), ("seed=1", "this study has 2")],
)
def test_an_impossible_split_is_refused_with_its_cause(unblinded, query, cause):
    team = unblinded(cases=2)
    assert cause in team.ada.pages.get(f"/s/study/audit/splits/?{query}").text


def test_a_study_with_a_practice_case_can_be_split(unblinded):
    team = unblinded(cases=[*CASES, case("p", 99, exercise="practice")], labels=[reference("p", "not_located")])
    assert sum(team.ada.api("PUT", "{study}/splits", {}).json()["cases"]) == len(CASES)
