"""What an answer or a ruling may cite of a document's pages, and must where its text could not be read."""

from collections.abc import Sequence

from evaluations.blinding.values import ShownCase
from evaluations.schemes.answers import PageQuote, Span
from evaluations.schemes.questions import NON_ANSWERS, Scheme


def check_citations(
    scheme: Scheme,
    case: ShownCase,
    label: str,
    spans: Sequence[Span],
    quotes: Sequence[PageQuote],
    note: str,
    instead: str = """answer "unreadable" or "can't judge" instead""",
) -> None:
    """Check that an answer cites what its document allows.

    Raises ValueError with the cause, and what to do `instead` where the document allows no such label. A typed quote
    cannot be checked, so it serves only on a scanned page. A region can be looked at, and may lie on any page.
    """
    of_the_document = scheme.about == "case"
    for quote in quotes:
        if quote.box and not (of_the_document and quote.page <= len(case.page_starts)):
            raise ValueError(f"page {quote.page} is not a page of the document that this question is about")
        if not quote.box and not (of_the_document and quote.page in (*case.unreadable_pages, *case.machine_read_pages)):
            raise ValueError(
                f"page {quote.page} is not a scanned page of this document, so a typed quote cannot cite it"
            )
    rests_on_it = of_the_document and scheme.cites_evidence
    if case.failure and rests_on_it and label not in NON_ANSWERS:
        if not case.unreadable_pages:
            raise ValueError(f"this document could not be read: {instead}")
        if label == "not_located":
            raise ValueError(f'a scan is never "not located": {instead}')
    if case.machine_read_pages and case.unreadable_pages and rests_on_it and label == "not_located":
        raise ValueError(f'a scan with a page that could not be read is never "not located": {instead}')
    # Were it refused outright, one photograph in a long file would leave no way to say that something is absent.
    if case.unreadable_pages and rests_on_it and label == "not_located" and not note.strip():
        pages = ", ".join(map(str, case.unreadable_pages))
        raise ValueError(f'the text lacks page {pages}, so "not located" needs a note that you read it, or {instead}')
    if lacking := scheme.lacks(label, [*spans, *quotes], note):
        raise ValueError(lacking)
