"""The numbered versions of a study's guidance. `Study.guidance_version` is the current one."""

from collections.abc import Iterator
from typing import Any

from evaluations.models import GuidanceVersion, Reviewer, Study
from evaluations.schemes.guidance import Guidance
from evaluations.schemes.guidance_changes import Difference, find_differences
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.validation import validated
from evaluations.studies.events import EventKey, emit
from evaluations.studies.questions import current_questions
from evaluations.studies.transactions import mark_changed

Cause = GuidanceVersion.Cause


def record_guidance(study: Study, author: Reviewer | None, cause: str = Cause.EDIT) -> None:
    """Make a new version if the guidance, the examples or a question's wording differ from the last.

    Whatever may have changed them calls it, in the same `study_transaction`.
    """
    now = Guidance.of(study.protocol, (each.written for each in current_questions(study)))
    last = GuidanceVersion.objects.filter(study=study).order_by("number").last()
    if last is None or Guidance.model_validate(last.content) != now:
        last = GuidanceVersion.objects.create(
            study=study,
            number=last.number + 1 if last else 1,
            content=now.model_dump(mode="json"),
            cause=cause if last else Cause.START,
            reviewer=author,
        )
    if study.guidance_version != last.number:
        study.guidance_version = last.number
        study.save(update_fields=["guidance_version"])


def extend_guidance(lead: Reviewer, cause: str, **changes: Any) -> None:
    """Set the study's `guidance` or `examples`, and make that a version. Call it within `study_transaction`."""
    study = lead.study
    study.settings = validated(Protocol, study.settings | changes).model_dump(mode="json", exclude_unset=True)
    study.save(update_fields=["settings"])
    record_guidance(study, lead, cause)
    mark_changed(study)
    emit(study, lead, EventKey.PROTOCOL_CHANGED, settings=list(changes))


def read_guidance(study: Study, number: int) -> Guidance:
    return Guidance.model_validate(GuidanceVersion.objects.get(study=study, number=number).content)


def was_once_told(study: Study, protocol: Protocol) -> bool:
    """Whether any version of a study had this protocol's guidance and examples."""
    contents = GuidanceVersion.objects.filter(study=study).order_by("-number").values_list("content", flat=True)
    told = map(Guidance.model_validate, contents.iterator(20))
    return any((each.guidance, each.examples) == (protocol.guidance, protocol.examples) for each in told)


def versions_with_changes(
    study: Study, first: int = 1, last: int | None = None
) -> Iterator[tuple[GuidanceVersion, Guidance, tuple[Difference, ...]]]:
    """These versions from the oldest, each with what it says and how that differs from the one before."""
    versions = GuidanceVersion.objects.filter(study=study, number__range=(first - 1, last or study.guidance_version))
    before = None
    for version in versions.order_by("number").iterator(20):
        content = Guidance.model_validate(version.content)
        if version.number >= first:
            yield version, content, find_differences(before, content) if before else ()
        before = content
