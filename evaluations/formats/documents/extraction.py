"""What reading a document gives."""

from dataclasses import dataclass

from evaluations.formats import limits

TOO_LONG = f"The text is longer than the limit of {limits.TEXT_LENGTH:,} characters."


@dataclass(frozen=True)
class Extraction:
    """What was read of a document: either text or a failure, never both and never neither.

    Pages count from 1, and only a PDF has them. A failure never names the file or quotes it, since reviewers see it. A
    scan fails but has pages to look at.
    """

    text: str = ""
    page_starts: tuple[int, ...] = ()
    unreadable_pages: tuple[int, ...] = ()
    failure: str = ""
    encoding_in_doubt: bool = False

    @property
    def pages(self) -> int:
        return len(self.page_starts)
