"""What must not change a report's figures or verdicts, and how far answers still to come may move them."""

import json
import random
import re
from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import pytest

from tests.verdicts.plain_tables import CHANGES, NO_ANSWER, Plain, sides
from tests.verdicts.studies import KINDS, TOOLS, answer, draw_label, figures_of, generate, report_on, seeds, vote

pytestmark = pytest.mark.django_db

# In the reverse of the alphabet's order.
RENAMED = dict(zip(TOOLS, ("zelkova", "yewtree", "willow", "viburnum"), strict=True))
# Times, ids, the order of the rows, and examples among which a tie can fall either way.
NO_FIGURES = ("order", "newest", "computed_at", "at", "slug", "worst", "examples", "first_failures")


def changed(study, **contents):
    return replace(study, contents=study.contents | contents)


def renamed_and_shuffled(study, rng):
    cases = [row["case"] for row in study.contents["cases"]]
    new = dict(zip(cases, (f"k{number}" for number in rng.sample(range(1000), len(cases))), strict=True))
    names = {"case": new.get, "tool": RENAMED.get, "other_tool": RENAMED.get, "family": lambda name: name[::-1]}
    tables = {}
    for table in ("cases", "outputs", "labels"):
        rows = [row | {key: names[key](row[key]) for key in names if key in row} for row in study.contents[table]]
        tables[table] = rng.sample(rows, len(rows))
    tables["decision"] = study.contents["decision"] | {"baseline": RENAMED[study.contents["decision"]["baseline"]]}
    return replace(changed(study, **tables), excluded=frozenset(map(new.get, study.excluded)))


def leaves(part, path=()):
    """Every number, flag and code of a report, by its path. Pairs and findings are keyed, as ties order them."""
    if isinstance(part, dict):
        if part.get("first", "") > part.get("second", "~"):
            lead = {
                key: value and -value for key, value in part["difference"].items() if key in ("value", "low", "high")
            }
            lead |= {"low": lead["high"], "high": lead["low"]}
            part = part | {"first": part["second"], "second": part["first"], "difference": part["difference"] | lead}
        for key, value in part.items():
            if key not in NO_FIGURES:
                yield from leaves(value, (*path, key))
    elif isinstance(part, list):
        for place, value in enumerate(part):
            if isinstance(value, dict):
                place = value.get("code") or value.get("name") or place
                place = tuple(sorted((value["first"], value["second"]))) if "second" in value else place
            yield from leaves(value, (*path, place))
    elif not isinstance(part, str) or re.fullmatch(r"\w+", part):
        yield path, part


@pytest.mark.parametrize("seed", seeds(0, 7, 23))
@pytest.mark.slow
def test_renaming_and_reordering_change_no_figure(seed, tmp_path):
    study = generate(seed)
    other = json.dumps(report_on(renamed_and_shuffled(study, random.Random(seed)), tmp_path))
    for old, new in RENAMED.items():
        other = other.replace(new, old)
    before, after = dict(leaves(json.loads(json.dumps(report_on(study, tmp_path))))), dict(leaves(json.loads(other)))
    assert len(before) > 300
    assert {
        path: (before.get(path), after.get(path))
        for path in before | after
        if after.get(path) != pytest.approx(before.get(path), abs=1e-9)
    } == {}


@pytest.mark.parametrize("seed", [seed for seed in seeds(16, 19) if KINDS[seed % len(KINDS)] in ("scale", "lower")])
def test_flipping_a_scale_and_its_better_end_changes_no_verdict(seed, tmp_path):
    study = generate(seed)
    scale, errors = study.contents["questions"]
    ends, rules = scale["min"] + scale["max"], study.contents["decision"]
    flipped = changed(
        study,
        questions=[scale | {"better": "higher" if scale["better"] == "lower" else "lower"}, errors],
        labels=[
            row | {"label": ends - row["label"]} if isinstance(row["label"], int) else row
            for row in study.contents["labels"]
        ],
        decision=rules | {"threshold": round(ends - rules["threshold"], 2)},
    )
    expected = {}
    for (figure, *names), value in figures_of(report_on(study, tmp_path)).items():
        if isinstance(value, int | float) and figure not in CHANGES:
            value = -value if figure == "difference" else ends - value
        expected[{"least": "most", "most": "least"}.get(figure, figure), *names] = value
    assert figures_of(report_on(flipped, tmp_path)) == pytest.approx(expected, abs=1e-9)


def remaining_votes(plain, case, qualities):
    runs = [run for tool in plain.tools for run in plain.outputs(case, tool)]
    for one, other in combinations(runs, 2):
        if one["tool"] != other["tool"] and (item := plain.vote(one, other, False)) and item.open:
            pair = {(run["tool"], run["run"]) for run in (one, other)}
            voters = {row["reviewer"] for row in plain.answers[plain.question["key"], case] if set(sides(row)) == pair}
            lead = qualities[one["tool"]] - qualities[other["tool"]]
            label = "tie" if one["text"] == other["text"] or not lead else "win" if lead > 0 else "loss"
            yield from (
                vote(plain.question, one, other, name, label) for name in reviewers(plain) if name not in voters
            )


def remaining_labels(plain, case, qualities, rng):
    question = plain.question
    for run in (run for tool in plain.tools for run in plain.outputs(case, tool)):
        for field in plain.fields:
            item, quality = (question["key"], case, run["tool"], run["run"], field), qualities[run["tool"]]
            if item in plain.rulings:
                continue
            part, given = {"field": field} if field else {}, list(plain.answers[item])
            for name in sorted(set(reviewers(plain)) - {row["reviewer"] for row in given}):
                given.append(answer(question, run, name, **draw_label(question, quality, rng), **part))
                yield given[-1]
            labels = [row["label"] for row in given if row["label"] not in NO_ANSWER]
            if question["type"] != "tags" and (len(labels) < len(given) or plain.conflict(labels)):
                label = (max if quality else min)(
                    labels or [draw_label(question, quality, rng)["label"]], key=plain.scored
                )
                yield answer(question, run, "judge", stage="ruling", note="Read it.", label=label, **part)


def reviewers(plain):
    return [f"sim{number}" for number in range(plain.seats)]


@pytest.mark.parametrize("seed", seeds(12, 19, 28, 45))
@pytest.mark.slow
def test_the_rest_of_the_review_leaves_each_score_inside_its_bounds(seed, tmp_path):
    """All that is left goes for one tool and against the others, which presses on the bounds."""
    study, rng = replace(generate(seed), finished=False), random.Random(seed)
    plain, labels = Plain(study), list(study.contents["labels"])
    qualities = dict.fromkeys(plain.tools, 0) | {rng.choice(plain.tools): 1}
    for case in plain.family:
        votes = plain.question["type"] == "preference"
        labels += remaining_votes(plain, case, qualities) if votes else remaining_labels(plain, case, qualities, rng)
    before, report = figures_of(report_on(study, tmp_path)), report_on(changed(study, labels=labels), tmp_path)
    after, section = figures_of(report), report["questions"][plain.question["key"]]
    for tool in plain.tools:
        assert section["tools"][tool]["pending"] == 0
        for figure in ("score", "least", "most"):
            assert before["least", tool] - 1e-9 <= after[figure, tool] <= before["most", tool] + 1e-9


def claims(figures):
    return {
        (key, value) for key, value in figures.items() if value == "passes" or (key[0] in ("winner", "beats") and value)
    }


@pytest.mark.parametrize("seed", seeds(2, 13, 16))
def test_an_abstention_creates_no_winner_and_no_pass(seed, tmp_path):
    study, rng = generate(seed), random.Random(seed)
    text = {(row["case"], row["tool"], row["run"]): row.get("text") for row in study.contents["outputs"]}
    rate, labels = rng.choice([0.01, 0.03, 0.1]), []
    abstains = defaultdict(lambda: rng.random() < rate)
    for row in study.contents["labels"]:
        slot = row["question"], row["reviewer"], row.get("field"), text[row["case"], row["tool"], row["run"]]
        withdrawn = abstains[slot] and "stage" not in row
        labels.append(row | {"label": "abstain", "marks": []} if withdrawn else row)
    before, after = (figures_of(report_on(each, tmp_path)) for each in (study, changed(study, labels=labels)))
    assert claims(after) <= claims(before)
