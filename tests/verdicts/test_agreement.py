"""The report gives the same scores and verdicts as a plain reading of docs/methods.md."""

from itertools import product

import pytest

from tests.verdicts.plain_tables import Plain
from tests.verdicts.studies import figures_of, generate, report_on, seeds

# Small studies that between them reach every verdict in every way.
USUAL = (0, 2, 4, 7, 12, 13, 16, 20, 23, 28, 34, 38, 44, 46, 61, 187)


@pytest.mark.django_db
@pytest.mark.parametrize("seed", seeds(*USUAL))
def test_the_report_agrees_with_the_plain_implementation(seed, tmp_path):
    study = generate(seed)
    report = report_on(study, tmp_path)
    expected, _ = Plain(study).verdicts()
    assert figures_of(report) == pytest.approx(expected, abs=1e-9)


def test_the_usual_seeds_reach_every_verdict():
    seen = set()
    for seed in USUAL:
        figures, methods = Plain(generate(seed)).verdicts()
        seen |= methods | {(figure, value) for (figure, *_), value in figures.items()}
        seen |= {("winner", *how) for claim, *how in methods if claim == "beats" and figures["winner",]}
    wanted = {("state", state) for state in ("winner", "too_close", "undecided")}
    wanted |= set(product(("winner", "passes", "fails", "drop passes", "drop fails"), ("final_look", "betting")))
    wanted |= set(product(("threshold", "drop", "gate", "failure_rate"), ("passes", "fails", "lacks_evidence")))
    assert wanted - seen == set()
