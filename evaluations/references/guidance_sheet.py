"""What a data sheet says of the guidance: every version, and how many answers were given under each."""

from collections.abc import Iterator

from evaluations.models import GuidanceVersion, Study
from evaluations.references.anonymity import NameRemover
from evaluations.references.markdown import escape, table
from evaluations.references.tally import Tally
from evaluations.schemes.guidance import Guidance

CAUSES = {
    "start": "The first",
    "upgrade": "As it stood when versions began to be kept",
    "edit": "An admin's edit",
    "import": "An import",
    "reply": "A lead's reply",
    "example": "A ruling made an example",
}


def guidance_lines(study: Study, tally: Tally) -> Iterator[str]:
    versions, remove_names = GuidanceVersion.objects.filter(study=study).order_by("number"), NameRemover(study)
    rows = [
        (str(number), f"{at:%Y-%m-%d %H:%M}", CAUSES[cause], tally.guidance[number])
        for number, at, cause in versions.values_list("number", "at", "cause")
    ]
    unknown = [("Not known", "", "Imported, or from before versions", tally.guidance[None])] * (None in tally.guidance)
    yield table(("Version", "From (UTC)", "Made by", "Blind answers"), [*rows, *unknown])
    before: list[str] = []
    for version in versions.iterator(20):
        now = [escape(remove_names(part)) for part in _parts(Guidance.model_validate(version.content))]
        kept, held = set(now), set(before)
        yield f"### Version {version.number}"
        if before:
            yield f"As version {version.number - 1}, but for these parts."
        lines = [f"- {part}" for part in now if part not in held]
        yield "\n".join([*lines, *(f"- No longer: {part}" for part in before if part not in kept)]) or "None."
        before = now


def _parts(content: Guidance) -> Iterator[str]:
    yield from (f"Guidance: {paragraph}" for paragraph in content.guidance.split("\n\n") if paragraph.strip())
    yield from (f"Example: {each.text} → {each.answer}. {each.why}" for each in content.examples)
    for each in content.questions:
        yield " · ".join(filter(None, (f"Question {each.key}: {each.prompt}", each.guidance, ", ".join(each.labels))))
