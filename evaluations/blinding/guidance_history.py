"""Every version of a study's guidance, as any member may read it."""

from dataclasses import dataclass
from datetime import datetime

from evaluations.models import Study
from evaluations.schemes.guidance import Guidance
from evaluations.schemes.guidance_changes import Difference
from evaluations.studies.guidance import versions_with_changes

PAGE = 20


@dataclass(frozen=True)
class ShownVersion:
    """`differences` are from the version before."""

    number: int
    at: datetime
    content: Guidance
    differences: tuple[Difference, ...]


def list_versions(study: Study, page: int = 1) -> tuple[list[ShownVersion], bool]:
    """A page of versions, newest first, and whether there are older ones."""
    last = study.guidance_version - (page - 1) * PAGE
    found = versions_with_changes(study, max(last - PAGE + 1, 1), last) if last > 0 else ()
    versions = [ShownVersion(each.number, each.at, content, differences) for each, content, differences in found]
    return versions[::-1], last > PAGE
