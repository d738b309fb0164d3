"""What an admin freezes, signs and takes away."""

from collections import Counter

from evaluations.models import Answer, Item, Study
from evaluations.studies.acts import late_changes
from tests.machine.contents import TOOLS
from tests.machine.registry import RefusedError, action


def run_job(world, path, body=None):
    job = world.call("ada", "POST", path, body)
    if (job := world.call("ada", "GET", f"{{study}}/jobs/{job['id']}"))["state"] != "done":
        raise RefusedError(job["error"])


@action()
def unblind(world, random):
    world.call("ada", "POST", "{study}/unblinding", {"reason": "To read the report."})


@action()
def freeze(world, random):
    run_job(world, "{study}/references")


@action()
def sign(world, random):
    world.call("ada", "PUT", "{study}/decision/rules", {"primary": "ok", "threshold": 0.5})
    world.unblind()
    world.call("ada", "GET", "{study}/report")
    number = world.call("ada", "GET", "{study}/reports")["results"][0]["number"]
    decision = {"owner": "ada", "scope": "Drafts only", "reason": "Few cases.", "review_on": "2999-01-01"}
    world.call(
        "ada", "POST", "{study}/decisions", {"report": number, "tool": random.choice((None, *TOOLS)), **decision}
    )


def late_acts(world):
    return late_changes(world.study)


@action(when=late_acts)
def agree_with_late_act(world, random):
    act = random.choice(world.call("lee", "GET", "{study}/decision/late-acts")["results"])
    world.call("lee", "POST", f"{{study}}/decision/late-acts/{act['id']}")


def contents_of(study_id):
    """Every answer and every live item's status, by names that an export keeps."""
    item = ("case__key", "question__key", "output__tool", "retired")
    answers = Answer.objects.filter(study=study_id).values_list(
        *(f"item__{name}" for name in item), "reviewer__name", "stage", "label", "note"
    )
    items = Item.objects.filter(study=study_id, retired=False).values_list(*item, "status", "label", "queue")
    return Counter([*answers, *items])


@action()
def export_and_import(world, random):
    """The work goes on in the copy."""
    world.unblind()
    run_job(world, "{study}/export", {"format": random.choice(("jsonl", "csv"))})
    slug, files = f"copy-{next(world.numbers)}", {"study.zip": world.download("ada", "{study}/export.zip")}
    upload = world.call("ada", "GET", f"uploads/{world.upload('ada', 'uploads', files, slug=slug)['id']}")
    assert upload["state"] == "done", upload
    copy = Study.objects.get(slug=slug)
    before, after = contents_of(world.study_id), contents_of(copy.pk)
    assert (before - after, after - before) == (Counter(), Counter())
    world.enter(copy)
