"""Adding and removing probes. Each is written with its original in view, so it takes an admin who has unblinded."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from evaluations.blinding.exposures import require_unblinded
from evaluations.errors import Conflict, Invalid, NotFound, Problem
from evaluations.formats.limits import TEXT_LENGTH
from evaluations.models import Item, Probe, ProbeVerdict, Reviewer
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import mark_changed, study_transaction


class NewProbe(Strict):
    kind: Probe.Kind
    text: Annotated[Text, Field(max_length=TEXT_LENGTH)]


def add_probe(admin: Reviewer, item: Item, new: NewProbe) -> Probe:
    """Add a paraphrase or a decoy of an output.

    `item` asks a pass/fail question about the original. Scorers judge the probe when they next run.
    """
    require_unblinded(admin)
    if not new.text.strip():
        raise Invalid(Problem("it is empty", field="text"))
    with study_transaction(admin.study):
        probe, created = Probe.everything.get_or_create(
            study=admin.study,
            output=item.output,
            question=item.question.key,
            text=new.text,
            defaults={"kind": new.kind},
        )
        if not created:
            raise Conflict("This output has that made-up test already.")
        mark_changed(admin.study)
        emit(admin.study, admin, EventKey.PROBE_ADDED, kind=str(new.kind))
    return probe


def remove_probe(admin: Reviewer, uid: UUID) -> None:
    require_unblinded(admin)
    with study_transaction(admin.study):
        if (probe := Probe.objects.filter(study=admin.study, uid=uid).first()) is None:
            raise NotFound("There is no such made-up test.")
        ProbeVerdict.everything.filter(probe=probe).delete()
        probe.delete()
        mark_changed(admin.study)
        emit(admin.study, admin, EventKey.PROBE_REMOVED, kind=probe.kind)
