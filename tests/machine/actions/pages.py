"""What can be done only where a case's document has pages."""

from textwrap import wrap

from evaluations.models import Answer, Assignment, Case, Document
from tests.machine import contents
from tests.machine.actions.reviewing import open_next
from tests.machine.answers import answers_to, as_said
from tests.machine.registry import RefusedError, action
from tests.machine.world import World
from tests.pages.support import line, pdf

REGION = {"page": 1, "box": [0.1, 0.1, 0.5, 0.2], "text": ""}


def give_pdf(world, case):
    rows = wrap(contents.text(next(world.numbers)), 60)
    data = pdf(["".join(line(row, y=700 - 14 * number) for number, row in enumerate(rows))])
    world.upload("ada", f"cases/{case.uid}/document", {"new.pdf": data})
    return Case.with_exercises.get(pk=case.pk).document


@action(World.is_open, weight=2, voids=True)
def cite_region(world, random):
    """An open case that has no pages is first given a PDF."""
    name, sheet = open_next(world, random)
    if not sheet["case"].get("page_starts"):
        give_pdf(world, Assignment.objects.get(uid=sheet["id"]).task.case)
        sheet = world.call(name, "POST", "{study}/next")
    if not (sheet and sheet["case"].get("page_starts") and any(ask["question"] == "audited" for ask in sheet["asks"])):
        raise RefusedError("There is no page to cite.")
    path, answers = f"assignments/{sheet['id']}", answers_to(sheet, name, random)
    world.call(name, "GET", f"{path}/pages/1/words")
    cited = {"label": "documented", "page_quotes": [REGION]}
    answers = [each | cited if each["question"] == "audited" else each for each in answers]
    world.call(name, "POST", f"{path}/lock", {"answers": answers})
    world.acknowledged[sheet["id"]] = as_said(sheet, answers)
    stored = Answer.objects.filter(assignment__uid=sheet["id"], item__question__key="audited")
    assert stored.earliest("pk").page_quotes == [REGION]


@action(World.takes_changes, voids=True)
def read_file_again(world, random):
    """Of a PDF whose stored text lacks its end, as if an earlier release had read it."""
    case = random.choice(world.cases())
    document = give_pdf(world, case)
    Document.objects.filter(pk=document.pk).update(text=document.text[:-20])
    world.upload("ada", f"cases/{case.uid}/document", {}, read_again="true")
    again = Case.objects.get(pk=case.pk).document
    assert (again.text, again.pk != document.pk) == (document.text, True)
