"""Whatever comes in whatever order, each distinct output is reviewed once, and every score is what its texts say."""

from collections import Counter
from random import Random
from statistics import fmean

import pytest

from evaluations.blinding import exposures
from evaluations.editing.import_undo import undo_import
from evaluations.errors import Conflict, NotFound
from evaluations.models import Answer, Batch, Case, Item, Output
from tests.blinding.releases import bring
from tests.carrying.support import check_links, first_week, outputs, report, review, scores
from tests.cast import BEST, QUALITY

TEXTS = ("1 a", "2 b", "4 c", "5 d")
CASES = 3
STEPS = ["import"] * 3 + ["review"] * 3 + ["correct", "correct", "undo", "exclude"]


def take_step(team, random, number, kind):
    study = team.study
    if kind == "import":
        runs = range(1, random.choice((2, 2, 3)))
        rows = [row for run in runs for row in outputs(f"v{number}", *random.choices(TEXTS, k=CASES), run=run)]
        bring(study, outputs=rows)
    elif kind == "review":
        person = random.choice((team.ann, team.bo))
        review(person, most=random.randint(1, 3))
        person.next()
    elif kind == "correct":
        output = random.choice(list(Output.objects.filter(added_later=True).order_by("pk")) or [None])
        if output:
            row = {"case": output.case.key, "tool": output.tool, "run": output.run, "text": random.choice(TEXTS)}
            bring(study, replace=True, outputs=[row])
    elif kind == "undo":
        try:
            undo_import(team.ada.member.study, team.ada.member, max(Batch.objects.count(), 2))
        except (Conflict, NotFound):
            exposures.unblind(team.ada.member)
    else:
        path = f"cases/{Case.objects.get(key=f'c{random.randrange(CASES)}').uid}/exclusion"
        team.lee.api("PUT", path, {"reason": "For a moment."})
        team.lee.api("DELETE", path)


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))])
def test_any_history_ends_with_one_review_of_each_text(make_team, seed):
    random = Random(seed)
    questions = [QUALITY | {"primary": True}, BEST]
    team = make_team(**first_week(questions, 2, first=random.choices(TEXTS, k=CASES)), outputs_per_task=4)
    for number, kind in enumerate([*random.sample(STEPS, len(STEPS)), "import"]):
        take_step(team, random, number, kind)
        check_links(team.study)
    review(team.ann), review(team.bo), review(team.cy)

    rated = Item.objects.filter(question__key="quality", retired=False).values_list("output__text", "label")
    assert all(label == text[0] for text, label in rated)
    answers = Answer.objects.filter(stage="blind", item__retired=False, item__other=None)
    assert set(Counter(answers.values_list("item__case", "item__output__text")).values()) == {2}
    texts = {}
    for case, tool, text in Output.objects.values_list("case", "tool", "text"):
        texts.setdefault(case, {}).setdefault(tool, []).append(text)
    figures = report(team.study)
    means = {tool: fmean(fmean(int(text[0]) for text in own[tool]) for own in texts.values()) for tool in texts[case]}
    assert scores(figures) == pytest.approx(means)
    assert figures["carried_over"]["outputs"] > 0
    assert figures["questions"]["best"]["tool_comparison"]["reviewed_cases"] == CASES
