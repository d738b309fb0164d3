"""Blindreview beside Label Studio and Potato on real shapes: 61 agreements, each with 17 questions.

The answers and passages that are sent are those of ContractNLI's annotators (Koreeda and Manning, 2021; CC BY 4.0).
"""

import csv
import json
import statistics
import tomllib
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import tomli_w

from benchmarks.harness import Targets
from benchmarks.peer_scripts import browser, common, potato, studio
from benchmarks.sites import join, milliseconds, new_site
from tests.shared import SHARED

FOLDER = SHARED / "data" / "nda-evidence"
QUESTIONS = tomllib.loads((FOLDER / "study.toml").read_text())["questions"]
KEYS = [question["key"] for question in QUESTIONS]
KEY_PRESSES = 10
CHOOSE_NOT_LOCATED = """() => [...document.querySelectorAll("input[type=radio]")]
    .filter((each) => each.closest("label, div").textContent.match(/not.located/i))
    .map((each) => each.click()).length"""


class Answer(NamedTuple):
    question: str
    label: str
    spans: list[tuple[int, int]]


class Times(NamedTuple):
    """Median milliseconds."""

    lock_and_next: float
    key_press: float


def read_agreements() -> dict[str, list[Answer]]:
    """By text, which begins with a number by which the peers' script knows that the next one is on screen."""
    with (FOLDER / "cases.csv").open(newline="") as cases:
        texts = {row["case"]: (f"Passage {number}: ", row["text"]) for number, row in enumerate(csv.DictReader(cases))}
    answers = defaultdict(list)
    with (SHARED / "data" / "nda-published-labels.csv").open(newline="") as labels:
        for row in csv.DictReader(labels):
            lead, text = texts[row["case"]]
            spans = [(start + len(lead), end + len(lead)) for start, end in json.loads(row["spans"])]
            answers[lead + text].append(Answer(row["question"], row["label"], spans))
    return answers


AGREEMENTS = read_agreements()
TEXTS = list(AGREEMENTS)


def time_locks(lock_and_next: Callable[[], object]) -> float:
    """The last agreement is left, since no next one would follow it."""
    return statistics.median(milliseconds(lock_and_next) for _ in TEXTS[1:])


def time_key_press(reviewer: Any, path: str, answer: Callable[[Any], object], key: str) -> float:
    with browser.browser(reviewer) as page:
        page.goto(reviewer.url + path, wait_until="commit")

        def go_on(shown: str) -> None:
            page.keyboard.press(key)
            page.wait_for_function(f"(old) => ![null, old].includes(({browser.SHOWN})())", arg=shown)

        def time_one() -> float:
            shown = page.wait_for_function(browser.SHOWN, timeout=60_000).json_value()
            page.wait_for_timeout(1000)
            answer(page)
            page.wait_for_timeout(1000)
            return milliseconds(lambda: go_on(shown))

        return statistics.median(time_one() for _ in range(KEY_PRESSES))


def click_answers(page: Any) -> None:
    if (clicked := page.evaluate(CHOOSE_NOT_LOCATED)) != len(KEYS):
        raise SystemExit(f"{clicked} of the {len(KEYS)} questions were answered.")


def time_blindreview() -> Times:
    with new_site() as site:
        (folder := site.folder / "study").mkdir()
        (folder / "study.toml").write_text(tomli_w.dumps({"slug": "study", "questions": QUESTIONS}))
        rows = (json.dumps({"case": f"c{number}", "text": text}) for number, text in enumerate(TEXTS))
        (folder / "cases.jsonl").write_text("\n".join(rows))
        site.run("import", folder)
        sender, typist = join(site, "study", "simulated-1", "simulated-2")

        def lock_and_next() -> None:
            body = {"answers": [each._asdict() for each in AGREEMENTS[sheet["case"]["text"]]], "next": True}
            sheet.update(sender.ask("POST", f"/api/v1/assignments/{sheet['id']}/lock", json=body).json()["next"])

        with site.server:
            sheet = sender.api("POST", "next").json()
            return Times(
                time_locks(lock_and_next),
                time_key_press(typist, "/s/study/review/", lambda page: page.keyboard.type("2" * len(KEYS)), "Enter"),
            )


def time_label_studio() -> Times:
    choices = "".join(f'<Choice value="{label}"/>' for label in common.LABELS)
    asks = "".join(
        f'<Header value="{each["prompt"]}"/>'
        f'<Choices name="{each["key"]}" toName="text" choice="single-radio" required="true">{choices}</Choices>'
        for each in QUESTIONS
    )
    citing = "".join(f'<Label value="{key}"/>' for key in KEYS)
    config = f'<View><Labels name="cited" toName="text">{citing}</Labels><Text name="text" value="$text"/>{asks}</View>'
    with studio.server("agreements") as server:
        owner = studio.Reviewer(server, "owner")
        project = owner.create(label_config=config)
        sender, typist = (studio.Reviewer(server, name, project) for name in ("sender", "typist"))
        owner.load([{"data": {"text": text}} for text in TEXTS])

        def lock_and_next() -> None:
            parts = []
            for question, label, spans in AGREEMENTS[task["data"]["text"]]:
                parts.append((question, "choices", {"choices": [label]}))
                parts += [("cited", "labels", {"start": a, "end": b, "labels": [question]}) for a, b in spans]
            result = [{"from_name": by, "to_name": "text", "type": kind, "value": value} for by, kind, value in parts]
            sender.call("POST", f"/api/tasks/{task['id']}/annotations/", json={"result": result})
            task.update(sender.call("GET", f"/api/projects/{project}/next/").json())

        task = sender.call("GET", f"/api/projects/{project}/next/").json()
        return Times(
            time_locks(lock_and_next),
            time_key_press(typist, f"/projects/{project}/data?labeling=1", click_answers, "Control+Enter"),
        )


def time_potato() -> Times:
    radio = {**potato.SCHEME, "sequential_key_binding": False}
    schemes = [{**radio, "name": each["key"], "description": each["prompt"]} for each in QUESTIONS]
    schemes.append({"annotation_type": "span", "name": "cited", "description": "Passages", "labels": KEYS})
    texts = {f"t{number}": text for number, text in enumerate(TEXTS)}
    items = [{"id": key, "text": text} for key, text in texts.items()]
    with potato.server("agreements", items, annotation_schemes=schemes) as server:
        sender, typist = potato.team_of(server, 2)

        def lock_and_next() -> None:
            answers = AGREEMENTS[texts[sender.task]]
            cited = [
                {"schema": "cited", "name": question, "title": question, "value": question, "start": a, "end": b}
                for question, _, spans in answers
                for a, b in spans
            ]
            labels = {f"{question}:{label}": label for question, label, _ in answers}
            body = {"instance_id": sender.task, "annotations": labels, "span_annotations": cited}
            if (reply := sender.call("POST", "/updateinstance", json=body).json())["status"] != "success":
                raise SystemExit(f"Potato refused an answer: {reply}")
            sender.next()

        sender.next()
        return Times(time_locks(lock_and_next), time_key_press(typist, "/annotate", click_answers, "ArrowRight"))


def main() -> None:
    ours, peers = time_blindreview(), {"Label Studio": time_label_studio(), "Potato": time_potato()}
    targets = Targets()
    for place, what in enumerate(("lock 17 answers and get the next agreement", "show it after the key press")):
        theirs = ", ".join(f"{name} {times[place]:.0f}" for name, times in peers.items())
        best = min(times[place] for times in peers.values())
        targets.at_least(f"Milliseconds to {what}: ours {ours[place]:.0f}, {theirs}; ratio", best / ours[place], 1)
    targets.finish()


if __name__ == "__main__":
    main()
