"""One random study, written in each layout under varied headers, comes back the same and gives nothing away."""

import csv
import io
import json
from dataclasses import dataclass
from itertools import combinations
from random import Random

import pytest

from evaluations.blinding.acceptance import accept_masking
from evaluations.models import Answer, Output, Study
from evaluations.studies.transactions import study_transaction
from tests.cast import BEST, QUALITY, Person
from tests.uploads.support import bring

WORDS = "amber brook cedar dune ember fjord grove heath islet juniper knoll lichen marsh nettle orchard pebble"
REMARK = "quibble"
HEADERS = {
    "id": ["id", "Item ID", "sample_id", "questionId", "Nr"],
    "prompt": ["prompt", "Question", "instruction", "User query", "Input"],
    "tool": ["system", "Model", "model_name", "System ID", "tool"],
    "output": ["output", "Response", "completion", "system_output", "Generated text"],
    "rater": ["rater", "Annotator", "worker_id", "Reviewer name", "coder"],
    "rating": ["score", "Rating", "quality", "label"],
    "winner": ["winner", "Preference", "choice", "Better"],
    "remark": ["comment", "Notes", "judge_rationale", "Expected", "Feedback", "gold_answer", "Begründung", "critique"],
    "noise": ["bleu", "latency_ms", "created", "trace"],
}
SIDES = [("a", "b"), ("1", "2"), ("left", "right")]


@dataclass
class Drawn:
    """A study with simulated reviewers, and the headers under which it is written."""

    random: Random
    repeats_prompts: bool = True

    def __post_init__(self):
        random = self.random
        self.h = {role: random.choice(names) for role, names in HEADERS.items()}
        self.tools = random.sample(["zorblat", "Quux-7b", "vex_2", "Wumpus"], random.randint(2, 3))
        self.raters = random.sample(["r1", "Ann", "W17", "bo"], 2)
        self.prompts = {f"k-{number}": self.sentence("?") for number in range(random.randint(3, 5))}
        self.outputs = {(key, tool): self.sentence(".") for key in self.prompts for tool in self.tools}
        self.ratings = {(*each, rater): random.randint(1, 5) for each in self.outputs for rater in self.raters}
        pairs = [(key, *random.sample(pair, 2)) for key in self.prompts for pair in combinations(self.tools, 2)]
        self.votes = {(*pair, rater): random.choice([0, 1, None]) for pair in pairs for rater in self.raters}

    def sentence(self, end):
        words = self.random.sample(WORDS.split(), self.random.randint(4, 7))
        return f"{words[0].title()}, {' '.join(words[1:])}{end}"

    def aside(self):
        """What a row has besides, none of which a reviewer may get."""
        noise = {"bleu": self.random.random(), "latency_ms": self.random.randint(100, 900), "created": "2025-03-14"}
        remark = f"A {REMARK} about {self.random.choice(self.tools)}: {self.sentence('.')}"
        return {self.h["remark"]: remark, self.h["noise"]: noise.get(self.h["noise"], f"t_{self.random.random()}")}

    def case(self, key):
        return {self.h["id"]: key} | ({self.h["prompt"]: self.prompts[key]} if self.repeats_prompts else {})

    def table(self, rows, above=(), below=()):
        """The rows as CSV, with their columns in any order, under any lines."""
        text, columns = io.StringIO(), self.random.sample(list(rows[0]), len(rows[0]))
        writer = csv.writer(text, delimiter=self.random.choice(",;\t"))
        writer.writerows([*above, columns, *([each[name] for name in columns] for each in (*below, *rows))])
        return text.getvalue()

    def any_table(self, rows):
        if self.random.random() < 0.3:
            return {"sheet.jsonl": "\n".join(map(json.dumps, rows))}
        return {"sheet.csv": self.table(rows, self.random.choice([(), [["Results of the spring round"], []]]))}

    def outputs_alone(self):
        h = self.h
        rows = [self.case(key) | {h["tool"]: tool, h["output"]: text} for (key, tool), text in self.outputs.items()]
        return {"runs.csv": self.table([row | self.aside() for row in rows])}


def row_for_each_rating(s):
    h = s.h
    rows = [
        s.case(key) | {h["tool"]: tool, h["output"]: s.outputs[key, tool], h["rater"]: rater, h["rating"]: rating}
        for (key, tool, rater), rating in s.ratings.items()
    ]
    return [s.any_table([row | s.aside() for row in s.random.sample(rows, len(rows))])]


def column_for_each_rater(s):
    h = s.h
    s.ratings = {(key, tool, f"rater {s.raters.index(who) + 1}"): n for (key, tool, who), n in s.ratings.items()}
    rows = [
        s.case(key)
        | {h["tool"]: tool, h["output"]: text}
        | {f"rater {n}": s.ratings[key, tool, f"rater {n}"] for n in (1, 2)}
        for (key, tool), text in s.outputs.items()
    ]
    return [s.any_table([row | s.aside() for row in rows])]


def column_for_each_tool(s):
    rows = [s.case(key) | {tool: s.outputs[key, tool] for tool in s.tools} | s.aside() for key in s.prompts]
    ratings = [
        {s.h["id"]: key, s.h["rater"]: rater} | {f"{tool} quality": s.ratings[key, tool, rater] for tool in s.tools}
        for key in s.prompts
        for rater in s.raters
    ]
    return [s.any_table(rows), {"ratings.csv": s.table(ratings)}]


def pairs(s):
    h, sides = s.h, s.random.choice(SIDES)
    spell = s.random.choice([lambda side, _: side.upper(), lambda side, _: f"model_{side}", lambda _, tool: tool])
    rows = []
    for (key, *tools, rater), winner in s.votes.items():
        row = s.case(key) | {
            h["rater"]: rater,
            h["winner"]: "tie" if winner is None else spell(sides[winner], tools[winner]),
        }
        for side, tool in zip(sides, tools, strict=True):
            row |= {f"{h['tool']}_{side}": tool, f"{h['output']}_{side}": s.outputs[key, tool]}
        rows.append(row | s.aside())
    return [s.any_table(rows)]


def mturk(s):
    h = s.h
    rows = [
        {"HITId": f"H{key}{tool}", "Title": "Rate a short answer to a question", "Reward": "$0.10", "WorkerId": rater}
        | {
            f"Input.{name}": cell
            for name, cell in (s.case(key) | {h["tool"]: tool, h["output"]: s.outputs[key, tool]}).items()
        }
        | {f"Answer.{h['rating']}": rating, "Answer.response_text": f"A {REMARK}, and {s.sentence('.')}"}
        for (key, tool, rater), rating in s.ratings.items()
    ]
    return [{"batch.csv": s.table(rows)}]


def google_forms(s):
    rows = [
        {"Timestamp": f"3/14/2025 9:3{place}:00", "Your name": rater, "Any comments?": f"A {REMARK} of mine."}
        | {f"Quality [{key} - {tool}]": s.ratings[key, tool, rater] for key, tool in s.outputs}
        for place, rater in enumerate(s.raters)
    ]
    return [s.outputs_alone(), {"form.csv": s.table(rows)}]


def qualtrics(s):
    names = {f"Q{number}": each for number, each in enumerate(s.outputs, 1)}
    rows = [
        {"RecordedDate": "2025-03-14 09:30:00", "Progress": 100, "participant": rater}
        | {name: f"{s.ratings[*each, rater]} - as I see it" for name, each in names.items()}
        for rater in s.raters
    ]
    wordings = {name: name for name in rows[0]} | {name: f"Rate {tool} on {key}" for name, (key, tool) in names.items()}
    ids = {name: json.dumps({"ImportId": name}, separators=(",", ":")) for name in rows[0]}
    return [s.outputs_alone() | {"survey.csv": s.table(rows, below=[wordings, ids])}]


def nested(s):
    h = s.h

    def output(key, tool):
        ratings = [{h["rater"]: who, h["rating"]: s.ratings[key, tool, who]} | s.aside() for who in s.raters]
        return {h["tool"]: tool, h["output"]: s.outputs[key, tool], "judgments": ratings}

    records = [s.case(key) | {"meta": s.aside(), "runs": [output(key, tool) for tool in s.tools]} for key in s.prompts]
    return [{"study.json": json.dumps({"version": 2, "data": records})}]


def no_header(s):
    cases = "".join(f'{key},"{prompt}"\n' for key, prompt in s.prompts.items())
    s.repeats_prompts = False
    return [{"prompts.csv": cases}, *row_for_each_rating(s)]


LAYOUTS = [
    row_for_each_rating,
    column_for_each_rater,
    column_for_each_tool,
    pairs,
    mturk,
    google_forms,
    qualtrics,
    nested,
    no_header,
]
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_study_comes_back_from_each_layout_and_stays_blind(make_study, admin, stored_files, layout, seed):
    study, drawn = (
        make_study(questions=[QUALITY, BEST], cases=0, reviewers=3),
        Drawn(Random(f"{layout.__name__} {seed}")),
    )
    for files in layout(drawn):
        assert bring(admin(), files, origin="model")["problems"] == [], files

    stored = Output.objects.values_list(
        "case__key", "case__prompt", "case__document", "case__reference", "tool", "text"
    )
    assert set(stored) == {
        (key, drawn.prompts[key], None, "", tool, text) for (key, tool), text in drawn.outputs.items()
    }
    answers = Answer.objects.values_list(
        "item__case__key", "item__output__tool", "item__other__tool", "reviewer__name", "label"
    )
    if layout is pairs:
        found = {
            (key, frozenset([one, other]), who): {"win": one, "loss": other}.get(label)
            for key, one, other, who, label in answers
        }
        assert found == {
            (key, frozenset(tools), who): None if winner is None else tools[winner]
            for (key, *tools, who), winner in drawn.votes.items()
        }
    else:
        assert {(key, tool, who): int(label) for key, tool, _, who, label in answers} == drawn.ratings

    with study_transaction(study := Study.objects.get()):
        accept_masking(study, None)
    reviewer, dealt = Person(study, "cy"), []
    while sheet := reviewer.next():
        dealt.append(json.dumps(sheet).casefold())
        assert reviewer.send("skip", sheet, reason="Simulated.").status_code < 300
    assert len(dealt) == len(drawn.prompts)
    assert all(text.casefold() in " ".join(dealt) for text in drawn.outputs.values())
    assert [word for word in (*drawn.tools, REMARK, *drawn.prompts) if word.casefold() in " ".join(dealt)] == []
