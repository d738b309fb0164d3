"""The numbered versions of a study's guidance. `Study.guidance_version` is the current one."""

from evaluations.models import GuidanceVersion, Reviewer, Study
from evaluations.schemes.guidance import Guidance
from evaluations.studies.questions import current_questions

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
