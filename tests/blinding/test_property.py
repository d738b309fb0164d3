"""Until a reviewer locks a task, what they receive for it does not depend on what is hidden.

Two studies are built with the same visible content and seed, and with everything hidden drawn anew. The same
requests must then give the same bytes, once ids, CSRF tokens and times are set aside.
"""

import json
from dataclasses import replace
from random import Random

import pytest

from evaluations.blinding import layout, masking
from evaluations.models import Answer
from evaluations.schemes.questions import EVIDENCE_STATES
from tests.blinding.replay import look_around, recording
from tests.blinding.test_routes import ANNOTATORS, OWN_WORK
from tests.blinding.walk import everything_in
from tests.cast import BEST, CORRECT, EVIDENCE, QUALITY, TEXT, N, Team, label, prediction
from tests.conversations.providers import PROVIDERS, Use, data_url, invent, png
from tests.jobs.running import run_due

CASES, TOOLS = 4, 3
ROUTES = frozenset({"home"} | ANNOTATORS | OWN_WORK)


def hidden_world(seed):
    """The arguments for `make_study`. Texts and the number of answers are fixed; all else is drawn."""
    random = Random(seed)

    def word():
        return "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=random.randint(5, 14)))

    def state():
        return random.choice(list(EVIDENCE_STATES))

    keys, tools, families = ([word() for _ in range(count)] for count in (CASES, TOOLS, CASES))
    model, retriever, colleague, column = (word() for _ in range(4))
    some = [key for key in keys if random.random() < 0.7] or keys
    return {
        "questions": [EVIDENCE, CORRECT, QUALITY, BEST],
        "reviewers": 3,
        "cases": [
            {"case": key, "text": f"{TEXT} {n}", "family": families[n // 2], "split": word(), column: word()}
            | {"file_name": f"{word()}.pdf"}
            for n, key in enumerate(keys)
        ],
        "outputs": [
            {"case": key, "tool": tool, "text": f"Output {n}.{m}", "seconds": random.random(), "cost": random.random()}
            for n, key in enumerate(keys)
            for m, tool in enumerate(tools)
        ],
        "predictions": [
            prediction(key, state(), model=model, rationale=word(), spans=[[0, random.randint(1, 9)]], quote=word())
            for key in some
        ],
        "passages": [
            {"case": key, "question": "audited", "retriever": retriever, "start": 0, "end": random.randint(1, 9)}
            for key in some
        ],
        "labels": [label(key, colleague, state(), note=word()) for key in keys]
        + [label(key, word(), state(), stage="reference") for key in some],
        "tools": {tool: {"version": word(), "settings": {"system": word()}} for tool in tools},
    }


def hidden_comparison(seed):
    """More runs than fit on a screen, which name their tools and carry their system messages."""
    world = hidden_world(seed)
    runs = [{**output, "run": run} for output in world["outputs"] for run in (1, 2)]
    for number, output in enumerate(runs):
        system = world["tools"][output["tool"]]["settings"]["system"]
        said = {"system": system, "assistant": f"As {output['tool'].title()}, I say **{number}**."}
        output["text"] = json.dumps([{"role": role, "content": content} for role, content in said.items()])
        output["context"] = f"From the index of {output['tool']}."
    asked = [
        {"key": "errors", "prompt": "Errors", "type": "tags", "about": "output"},
        {**CORRECT, "fields": ["1.content"]},
        {**QUALITY, "judges": "retrieval"},
        {**BEST, "ranked": True},
        {"key": "month", "prompt": "Month", "type": "text"},
    ]
    world["predictions"] += [row | {"question": "month", "label": row["rationale"]} for row in world["predictions"]]
    return world | {"outputs": runs, "questions": [EVIDENCE, *asked], "guess_tools": True}


def hidden_agents(seed):
    """The same runs in other providers' formats, with other ids, reasoning, system messages and pictures' metadata."""
    world, random = hidden_world(seed), Random(seed)
    for number, output in enumerate(world["outputs"]):
        rounds = invent(Random(number))
        rounds[0].picture, rounds[-1].answer = (9, 9, 9), f"As {output['tool'].title()}, I say {number}."
        rounds[0].uses.append(Use(f"{output['tool']}_search", {"by": output["tool"]}, f"Filed as ID\n{output['tool']}"))
        system = world["tools"][output["tool"]]["settings"]["system"]
        output["messages"] = random.choice(PROVIDERS)(random, rounds, system)
        del output["text"]
    for case in world["cases"]:
        case["images"] = data_url(png((9, 9, 9), case["case"]))
    return world


def hidden_versions(seed):
    """A version beside its baseline. Which earlier tool that is, and its answers, are drawn too."""
    world, random = hidden_world(seed), Random(seed)
    *earlier, version = world["tools"]
    baseline, colleague = random.choice(earlier), world["labels"][0]["reviewer"]
    world["tools"][version] |= {"joined": 1, "held_against": baseline}
    for output in world["outputs"]:
        # What is shown stays the same whichever tool is the baseline.
        role = "Rival" if output["tool"] == baseline else "New" if output["tool"] == version else "Other"
        output["text"] = f"{role} by {output['tool'].title()}."
    world["outputs"].sort(key=lambda output: output["text"].split()[0], reverse=True)
    rated = {"question": "quality", "tool": baseline}
    world["labels"] += [label(case["case"], colleague, random.randint(1, 5), **rated) for case in world["cases"]]
    return world | {"decision": {"primary": "quality", "baseline": baseline}}


def full_answers(assignment, random):
    choices = {"correct": ["yes", "no"], "quality": [1, 2, 3, 4, 5], "best": ["none", "tie"], "errors": [["privacy"]]}
    return [
        {**ask, "label": random.choice(choices.get(ask["question"], ["not_located", "abstain"]))}
        for ask in assignment["asks"]
    ]


def ask_and_get_reply(team, assignment):
    """What an annotator is sent as they park a case, and as it comes back with a reply that became guidance."""
    asked = team.ann.send("ask", assignment, text="Is A right?", passage={"slot": "A", "span": [0, 5]}, park=True)
    team.lee.api("POST", f"messages/{asked.json()['id']}/reply", {"text": "Judge facts only.", "to": "everyone"})
    back = team.ann.api("POST", "{study}/next")
    assert (back.json()["id"], back.json()["messages"][0]["reply"]) == (assignment["id"], "Judge facts only.")
    return [everything_in(each) for each in (asked, back, team.ann.pages.get("/s/study/review/"))]


def received(make_study, seed, world=hidden_world, routes=ROUTES):
    """Everything that one annotator is sent while they work through a study, never asking for suggestions."""
    with recording() as sent:
        team = Team(make_study(**world(seed)))
        team.bo.answer(*full_answers(team.bo.next(), Random(seed)))
        run_due()
        own = Random(0)
        assignment = team.ann.next()
        while assignment:
            # Skipping leads on to the suggestions for what they locked earlier, which are no longer hidden.
            shown = {
                "assignment": assignment["id"],
                "digest": (assignment["case"]["parts"] or [{}])[-1].get("digest", "none"),
            }
            sent += look_around(team.ann, routes - {"work-skip"} if sent else routes, **shown)
            if assignment["progress"]["done"] == 1:
                sent += ask_and_get_reply(team, assignment)
            sent.append(everything_in(team.ann.send("lock", assignment, {**N, "label": "wrong"})))
            reply = team.ann.send("lock", assignment, *full_answers(assignment, own), next=True)
            sent.append(everything_in(reply))
            assignment = reply.json()["next"]
        assert Answer.objects.filter(reviewer__name="ann", item__question__key="audited").count() == CASES
    return sent


@pytest.mark.parametrize(
    ("world", "seed"),
    [
        (hidden_world, 1),
        (hidden_comparison, 3),
        pytest.param(hidden_agents, 5, marks=pytest.mark.slow),
        pytest.param(hidden_versions, 2, marks=pytest.mark.slow),
    ],
)
def test_hidden_data_changes_no_byte(make_study, monkeypatch, world, seed):
    # So that these short runs have steps that are sent later.
    monkeypatch.setattr("evaluations.viewer.steps.FIRST_STEPS", 1)
    assert received(make_study, seed, world) == received(make_study, 100 + seed, world)


def previewed(make_study, seed):
    with recording() as sent:
        sent += look_around(Team(make_study(**hidden_comparison(seed))).ada, {"masking", "api-masking"})
    return sent


def test_hidden_data_changes_no_byte_of_a_blind_admins_preview_unless_masking_fails(make_study, monkeypatch):
    assert previewed(make_study, 1) == previewed(make_study, 101)
    monkeypatch.setattr(masking, "instructions", lambda text: [])
    monkeypatch.setattr(masking, "plain_form", lambda text: None)
    assert previewed(make_study, 1) != previewed(make_study, 101)


def order_by_tool(monkeypatch):
    def ordered(self, assignment, original=layout.Layout.__init__):
        assignment.slots.sort(key=lambda pks: layout.Output.objects.get(pk=pks[0]).tool)
        original(self, assignment)

    monkeypatch.setattr(layout.Layout, "__init__", ordered)


def preselect_the_suggestion(monkeypatch):
    def sheet(self, original=layout.Layout.sheet):
        found = self.items["audited", "", ""][0].predictions.all()
        return replace(original(self), draft=tuple(layout.Given(question="audited", label=p.label) for p in found))

    monkeypatch.setattr(layout.Layout, "sheet", sheet)


@pytest.mark.sqlite
@pytest.mark.parametrize("plant", [order_by_tool, preselect_the_suggestion])
def test_the_property_catches_a_planted_leak(make_study, monkeypatch, plant):
    plant(monkeypatch)
    assert received(make_study, 1, routes={"review"}) != received(make_study, 101, routes={"review"})
