"""Seeded, untidy comparisons of tools whose labels are all simulated, and what their reports say."""

import os
import random
from dataclasses import dataclass, field
from itertools import combinations, count

from evaluations.adjudication.exclusions import exclude_case
from evaluations.blinding.flags import flag_groups
from evaluations.decisions.tag_checks import NewTagCheck, check_flag
from evaluations.importers.folder import import_folder
from evaluations.models import Case
from tests.cast import Team, write_study
from tests.decisions.support import ERRORS, report_of
from tests.verdicts.plain_tables import CHANGES

KINDS = ("choice", "scale", "tags", "preference", "lower")
TOOLS = ("alder", "birch", "cedar", "damson")
_slugs = count()


def seeds(*usual):
    """These seeds, or those that VERDICT_SEEDS asks for: a number of them, or a range such as 40-60."""
    if asked := os.environ.get("VERDICT_SEEDS"):
        return range(*map(int, asked.split("-")))
    return usual


@dataclass(frozen=True)
class Generated:
    """`contents` is for `write_study`. `checks` says, by an output's text, what a lead makes of its tag."""

    contents: dict
    finished: bool = False
    excluded: frozenset = frozenset()
    checks: dict = field(default_factory=dict)


def question_of(kind, rng):
    base = {"key": "main", "prompt": "How good?", "about": "output"}
    if kind == "choice":
        fields = {"fields": ["total", "buyer"]} if rng.random() < 0.2 else {}
        return base | {"type": "choice", "labels": ["good", "fair", "bad"], "pass": ["good", "fair"]} | fields
    if kind in ("scale", "lower"):
        low, high = rng.choice([(1, 5), (0, 10), (-3, 3)])
        return base | {"type": "scale", "min": low, "max": high, "better": "lower" if kind == "lower" else "higher"}
    return ERRORS if kind == "tags" else {"key": "main", "prompt": "Which is best?", "type": "preference"}


def draw_label(question, quality, rng):
    """The cells of an answer on one output. The higher the quality, from 0 to 1, the better the answer."""
    good = rng.random() < quality
    if question["type"] == "choice":
        return {"label": rng.choice(["good"] * 15 + ["fair"]) if good else "bad"}
    if question["type"] == "tags":
        return {"label": [] if good else ["formatting"]}
    width = question["max"] - question["min"]
    steps = min(width, max(0, round(width * rng.gauss(quality, 0.12))))
    return {"label": question["max"] - steps if question["better"] == "lower" else question["min"] + steps}


def answer(question, run, reviewer, **cells):
    place = {key: run[key] for key in ("case", "tool", "run")}
    return {"question": question["key"], **place, "reviewer": reviewer, "origin": "human", **cells}


def vote(question, one, other, reviewer, label):
    return answer(question, one, reviewer, other_tool=other["tool"], other_run=other["run"], label=label)


class _Generator:
    """Each study draws how much it has of each kind of trouble, so that some are tidy and reach verdicts."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.question = question_of(KINDS[seed % len(KINDS)], rng)
        self.votes = self.question["type"] == "preference"
        self.tools = TOOLS[: max(1 + self.votes, rng.choice([1, 2, 2, 2, 3, 3, 4]))]
        self.close = rng.random() < 0.25
        levels = [rng.choice([0.97, 0.85]), *(rng.choice([0.03, 0.15, 0.5, 0.7]) for _ in self.tools[1:])]
        rng.shuffle(levels)
        self.quality = dict(zip(self.tools, [0.95] * len(levels) if self.close else levels, strict=True))
        self.reviewers = ["sim0", "sim1", "sim2"][: rng.choice([1, 1, 1, 2, 2, 3])]
        most = {"failed": 0.2, "missing": 0.15, "rerun": 0.3, "identical": 0.15, "abstained": 0.08, "short": 0.1}
        most |= {"disputed": 0.3, "excluded": 0.15, "private": 0.06, "related": 0.5}
        self.rates = {name: rng.uniform(0.2, 1) * rate * (rng.random() < 0.5) for name, rate in most.items()}
        self.begun = rng.choice([1, 1, 1, 0.85, 0.6])
        self.picks = rng.random() < 0.5

    def has(self, trouble):
        return self.rng.random() < self.rates[trouble]

    def study(self):
        rng = self.rng
        order = list(range(rng.choice([7, 11, 16, 22, 28, 36])))
        rng.shuffle(order)
        cases, outputs, labels = [], [], []
        for family, place in enumerate(order):
            for _ in range(rng.choice([2, 2, 3, 5]) if self.has("related") else 1):
                case = f"c{len(cases)}"
                cases.append({"case": case, "family": f"f{family}", "deal_order": place, "prompt": f"Ask {len(cases)}"})
                outputs += (runs := self.outputs(case, complete=len(cases) == 1))
                if place < self.begun * len(order) or rng.random() < 0.2:
                    labels += self.labels([run for run in runs if "text" in run])
        questions = [self.question] if self.question is ERRORS else [self.question, ERRORS]
        contents = {"questions": questions, "cases": cases, "outputs": outputs, "labels": labels}
        contents |= {"reviewers": len(self.reviewers), "outputs_per_task": 26, "decision": self.rules()}
        excluded = frozenset(row["case"] for row in cases[1:] if self.has("excluded"))
        words = rng.choice([["dismissed"], ["dismissed", "waiting"], ["confirmed", "dismissed", "waiting"]])
        checks = {run["text"]: rng.choice(words) for run in outputs if "text" in run}
        finished, width = rng.random() < 0.35, self.question.get("max", 1) - self.question.get("min", 0)
        drop = round(width * rng.choice([0, 0.05, 0.15, 0.3]), 2)
        contents["decision"] |= {"baseline": rng.choice(self.tools), "max_drop": drop}
        return Generated(contents, finished, excluded, checks)

    def rules(self):
        rng, question = self.rng, self.question
        low, width = question.get("min", 0), question.get("max", 1) - question.get("min", 0)
        gate = {"tag": "privacy", "severity": rng.choice(["minor", "major"]), "max_rate": rng.choice([0.15, 0.3])}
        rules = {"primary": question["key"], "gates": [gate], "max_failure_rate": rng.choice([0.05, 0.2, 0.35])}
        rules["threshold"] = round(low + width * rng.choice([0.3, 0.45, 0.6, 0.75]), 2)
        return rules | ({"gap": round(width * rng.choice([0.25, 0.4]), 2)} if self.close else {})

    def outputs(self, case, complete):
        runs = []
        for place, tool in enumerate(self.tools):
            if self.has("missing") and not complete:
                continue
            for number in range(1, self.rng.choice([3, 3, 4]) if self.has("rerun") else 2):
                texts = [run["text"] for run in runs if "text" in run]
                text = self.rng.choice(texts) if texts and self.has("identical") else f"reply {case} {place} {number}"
                result = {"error": "Timed out"} if self.has("failed") else {"text": text}
                runs.append({"case": case, "tool": tool, "run": number, **result})
        return runs

    def labels(self, runs):
        """Outputs that read the same get the same answers, as they do on a screen."""
        alike = {}
        for run in runs:
            alike.setdefault(run["text"], []).append(run)
        rows = self.preferences(runs, alike) if self.votes else []
        for same in alike.values():
            for question in [ERRORS] if self.votes or self.question is ERRORS else [self.question, ERRORS]:
                for name in question.get("fields", [None]):
                    given = self.item(question, self.quality[same[0]["tool"]])
                    part = {"field": name} if name else {}
                    rows += [answer(question, run, **cells, **part) for run in same for cells in given]
        return rows

    def item(self, question, quality):
        rng, given = self.rng, []
        usual = draw_label(question, quality, rng)
        for reviewer in self.reviewers:
            cells = draw_label(question, 0.5, rng) if self.has("disputed") and given else usual
            if question is ERRORS and self.has("private"):
                severity = rng.choice([{}, {"severity": "minor"}, {"severity": "critical"}])
                cells = {"label": [*cells["label"], "privacy"], "marks": [{"tag": "privacy", **severity}]}
            if self.has("abstained"):
                cells = {"label": rng.choice(["abstain", "unreadable"])}
            if not self.has("short"):
                given.append({"reviewer": reviewer, **cells})
        if question is not ERRORS and given and rng.random() < (0.5 if given[-1]["label"] != usual["label"] else 0.02):
            given.append({"reviewer": "judge", "stage": "ruling", "note": "Read it.", **usual})
        return given

    def preferences(self, runs, alike):
        """Each reviewer ranks the outputs or, in a study of picks, names only the best."""
        rng, rows = self.rng, []
        for reviewer in self.reviewers:
            merit = {text: rng.gauss(self.quality[same[0]["tool"]], 0.2) for text, same in alike.items()}
            whole = rng.choice(["abstain", "unreadable"]) if self.has("abstained") else None
            whole = whole or (rng.choice(["tie", "none"]) if rng.random() < (0.8 if self.close else 0.08) else None)
            if self.has("short"):
                continue
            for pair in combinations(runs, 2):
                one, other = rng.sample(pair, 2)
                merits = merit[one["text"]], merit[other["text"]]
                passed_over = self.picks and not whole and max(merits) < max(merit.values())
                if one["tool"] != other["tool"] and one["text"] != other["text"] and not passed_over:
                    label = whole or ("win" if merits[0] > merits[1] else "loss")
                    rows.append(vote(self.question, one, other, reviewer, label))
        return rows


def generate(seed):
    return _Generator(seed).study()


def report_on(generated, parent):
    """Import the study, have a blind lead exclude cases and check tags, finish it if it is to be, and report."""
    folder = write_study(parent, **generated.contents, slug=f"study-{next(_slugs)}")
    study = import_folder(folder, accept_masking=True).study
    lead = Team(study).lee.member
    for case in Case.objects.filter(study=study, key__in=generated.excluded):
        exclude_case(lead, case, "Out of scope.")
    for suspect in flag_groups(study):
        word = generated.checks[suspect.items[0].output.text]
        if word != "waiting":
            check_flag(lead, suspect.id, NewTagCheck(confirmed=word == "confirmed", reason="Read it."))
    if generated.finished:
        import_folder(folder, accept_masking=True, finished=True)
    study.refresh_from_db()
    return report_of(study)


def figures_of(report):
    """The scores and verdicts on the primary question, with each pair in the order of its names."""
    comparison = report["comparison"]
    section = report["questions"][comparison["question"]]
    figures = {("state",): comparison["state"], ("winner",): comparison["winner"]}
    for name, tool in section["tools"].items():
        figures["score", name] = tool["score"]["value"]
        figures["least", name], figures["most", name] = tool["score_bounds"] or (None, None)
        tests = report["decision"]["tools"][name]["tests"]
        changes = comparison["baseline"]["tools"].get(name)
        for rule, test in zip(("threshold", *["drop"] * bool(changes), "gate", "failure_rate"), tests, strict=True):
            figures[rule, name] = test["result"]
        figures |= {(change, name): changes[change]["count"] for change in CHANGES if changes}
    for pair in section["tool_comparison"]["pairs"]:
        names, lead = sorted((pair["first"], pair["second"])), pair["difference"]["value"]
        figures["difference", *names] = lead if lead is None or names[0] == pair["first"] else -lead
        figures["beats", *names] = pair["winner"]
    return figures
