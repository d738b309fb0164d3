"""What a look at an upload's files found, as it is stored between the job that looks and the page that shows it."""

from contextlib import suppress
from typing import Any, Self

from pydantic import ValidationError

from evaluations.importers.files import Files
from evaluations.importers.mapping.guess import Proposal
from evaluations.importers.mapping.sheets import Profile
from evaluations.importers.preview import Outlook
from evaluations.schemes.validation import Strict


class Recognised(Strict):
    """Another tool's files."""

    source: str
    questions: tuple[dict[str, Any], ...]
    rows: dict[str, int]
    needs_origin: bool


class SurveyedTable(Strict):
    profile: Profile
    proposal: Proposal
    # What its mapping still has to say, each with the name under which `fixed` could say it.
    gaps: tuple[tuple[str, str], ...]


class Survey(Strict):
    tables: tuple[SurveyedTable, ...]
    documents: int
    recognised: Recognised | None
    unread: tuple[str, ...]
    outlook: Outlook

    @classmethod
    def of(cls, files: Files, outlook: Outlook) -> Self:
        conversion = files.conversion
        return cls(
            tables=tuple(
                SurveyedTable(
                    profile=sheet.profile, proposal=proposal, gaps=tuple((gap.text, gap.name) for gap in gaps)
                )
                for sheet, proposal, gaps in zip(files.sheets, files.mapped.proposals, files.mapped.gaps(), strict=True)
            ),
            documents=len(files.by_kind.documents),
            recognised=conversion
            and Recognised(
                source=conversion.source,
                questions=tuple(conversion.questions),
                rows={table: len(rows) for table, rows in conversion.tables.items()},
                needs_origin=conversion.needs_origin,
            ),
            unread=tuple(path.name for path in files.by_kind.unread[:20]),
            outlook=outlook,
        )

    @classmethod
    def load(cls, stored: Any) -> Self | None:
        """None if there is none, or if an earlier release made it. The files can then be read again."""
        with suppress(ValidationError):
            return cls.model_validate(stored)
        return None
