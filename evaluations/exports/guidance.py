"""The history's entries for the guidance's versions, its examples, and the inbox."""

from collections.abc import Iterable, Iterator

from evaluations.exports.records import format_time, records
from evaluations.exports.sight import HorizonCounter
from evaluations.models import Advice, ExampleCase, GuidanceVersion, Message, Study
from evaluations.references.rows import Record
from evaluations.studies.horizons import Horizon

_WHO = {"reviewer": "reviewer__name"}


def guidance_entries(study: Study) -> dict[str, Iterable[Record]]:
    live = {"study": study, "case__batch__undone_at": None}
    said = ("kind", "text", "about", "at", "waiting", "reply", "replied_at", "guidance_version")
    messages = records(Message.objects.filter(**live), *said, case="case__key", **_WHO, replied_by="replied_by__name")
    return {
        "guidance": records(GuidanceVersion.objects.filter(study=study), "number", "cause", "content", "at", **_WHO),
        "example_case": _example_cases(study),
        "message": (each | {"replied_at": format_time(each["replied_at"] or None)} for each in messages),
        "advice": records(Advice.objects.filter(**live), "at", case="case__key", **_WHO),
    }


def _example_cases(study: Study) -> Iterator[Record]:
    """`outputs` is how many of the export's first outputs there were by then."""
    counter, examples = HorizonCounter(study), ExampleCase.objects.filter(study=study, case__batch__undone_at=None)
    for each in records(examples, "at", case="case__key", outputs="outputs_through"):
        yield each | {"outputs": counter.count(Horizon(0, each["outputs"]))["outputs"]}
