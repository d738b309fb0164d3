"""A study that uses every feature, and in which every text is one that the caller marks."""

from django.apps import apps

from evaluations.blinding import exposures
from evaluations.models import Job
from tests.cast import Person
from tests.jobs.running import run_due

LONG = " ".join(f"word{number}" for number in range(60))


def contents(text):
    """`text(name)` fits on a line of 100 characters, and `text(name, long=True)` need not."""
    found, right, fields = text("found"), text("right"), text("fields")
    yes, no, tools, model = text("yes"), text("no"), [text("tool1"), text("tool2")], text("model")

    def ask(name, kind, **rest):
        return {"key": text(name), "type": kind, "prompt": text("ask", True), "guidance": text("help", True), **rest}

    keys = [text(f"case{number}") for number in range(6)]
    extra = {text("column"): text("cell", True)}
    on_output = [{"case": key, "tool": tool} for key in keys for tool in tools]
    said = {"origin": "human", "note": text("note", True), **extra}
    return {
        "title": text("title"),
        "guidance": text("guidance", True),
        "reference": "imported",
        "guess_tools": True,
        "masking": {"names": [text("alias")]},
        "tools": {tool: {"version": text("version"), "settings": extra} for tool in tools},
        "models": {model: {"version": text("version"), "trained_on": [text("split0")]}},
        "scorers": [{"name": text("scorer"), "kind": "contains", "question": right}],
        "questions": [
            ask("found", "evidence"),
            ask("level", "choice", labels=[yes, no]),
            ask("right", "choice", about="output", labels=[yes, no], primary=True, **{"pass": [yes]}),
            ask("fields", "choice", about="output", labels=[yes, no], fields=[text("field")]),
            ask("tags", "tags", about="output", labels=[text("tag")]),
            ask("scale", "scale", about="output"),
            ask("best", "preference"),
            ask("free", "text"),
        ],
        "cases": [
            {"case": key, "family": text(f"family{n}"), "split": text(f"split{n % 2}"), **extra}
            | {
                "text": f"{text('text', True)} {LONG} {n // 2}",
                "prompt": text("prompt", True),
                "reference": text("gold"),
            }
            for n, key in enumerate(keys)
        ],
        "outputs": [
            {**each, "text": f"{text('output', True)} {n}", "context": text("context", True), **extra}
            for n, each in enumerate(on_output)
        ]
        + [{"case": keys[0], "tool": tools[0], "run": text("run"), "error": text("error", True)}],
        "predictions": [
            {"case": key, "question": found, "model": model, "model_run": text("run"), "spans": [[0, 40]], **extra}
            | {"label": text("odd") if n % 2 else "documented", "rationale": text("why", True)}
            for n, key in enumerate(keys)
        ]
        + [{**each, "question": right, "model": text("judge"), "label": no} for each in on_output],
        "passages": [
            {"case": key, "question": found, "retriever": text("finder"), "start": 0, "end": 40} for key in keys
        ],
        "probes": [{**on_output[0], "question": right, "probe": "decoy", "text": text("probe", True)}],
        "labels": [
            {**each, "reviewer": text("source"), "stage": "reference", **said}
            for each in [
                *({"case": key, "question": found, "label": "documented", "spans": [[0, 40]]} for key in keys),
                *({"case": key, "question": text("level"), "label": yes} for key in keys),
                *({**each, "question": right, "label": yes} for each in on_output),
                {**on_output[0], "question": fields, "field": text("field"), "label": no},
            ]
        ],
    }


def answers(sheet, text, pick):
    """An answer to everything on an assignment. Reviewers with another `pick` disagree."""
    questions = {question["key"]: question for question in sheet["questions"]}
    for ask in sheet["asks"]:
        kind, labels = questions[ask["question"]]["type"], questions[ask["question"]]["labels"]
        special = {"tags": labels[:pick], "scale": 1 + 4 * pick, "preference": "AB"[pick], "text": text("said", True)}
        label, spans = special[kind] if kind in special else labels[pick], [[0, 40]] * (kind == "evidence")
        yield {**ask, "label": label, "spans": spans, "note": text("note", True)}


def furnish(make_study, slug, text, admin_name):
    """Gives the study's unblinded admin, who has reviewed in it, and an annotator who holds a case."""
    study = make_study(slug=slug, **contents(text))
    admin, ann = Person(study, admin_name, "admin"), Person(study, text("ann"))

    def do(person, method, path, body=None):
        reply = person.api(method, path, body)
        assert reply.status_code < 300, (path, reply.content)
        run_due()

    for pick, person in enumerate((admin, ann)):
        person.answer(*answers(person.next(), text, pick))
    do(ann, "POST", f"assignments/{ann.next()['id']}/skip", {"reason": text("skip", True)})
    do(ann, "POST", f"assignments/{ann.next()['id']}/ask", {"text": text("question", True)})
    asked = admin.api("GET", "{study}/inbox").json()["results"][0]
    do(admin, "POST", f"messages/{asked['id']}/reply", {"text": text("reply", True), "to": "everyone"})
    item = admin.pending()[0]
    do(admin, "POST", f"items/{item['id']}/rulings", {"action": "keep", "reason": text("ruling", True)})
    exposures.unblind(admin.member, text("unblinding", True))
    mapping = {"source": text("level"), "target": text("found"), "pairs": {text("yes"): "documented"}}
    do(admin, "POST", "{study}/mappings", {**mapping, "rationale": text("mapping", True)})
    do(admin, "POST", "{study}/scorers/run", {"name": text("scorer")})
    do(admin, "POST", "{study}/references")
    last = apps.get_model("evaluations.Case").objects.filter(study=study, tasks__assignments=None).last()
    do(admin, "PUT", f"cases/{last.uid}/exclusion", {"reason": text("exclusion", True)})
    for path in ("references", "audit", "export"):
        do(admin, "POST", f"{{study}}/{path}")
    trial = [Person(study, text(f"tried{number}")).user.username for number in range(2)]
    do(admin, "POST", "{study}/trials", {"reviewers": trial, "seed": 1})
    for path in ("overview", "report"):
        do(admin, "GET", f"{{study}}/{path}")
    assert not Job.objects.filter(state="failed").values_list("function", "error")
    return admin, ann
