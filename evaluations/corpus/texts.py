"""A case's text, for comparing it with others: its document, or else its prompt."""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from evaluations.corpus.chunks import chunks
from evaluations.models import Case, Study
from evaluations.stats.shingles import digest, plain

# Documents can be long, so few are held at once.
AT_ONCE = 200


def counted_cases(study: Study) -> QuerySet[Case]:
    return Case.objects.filter(study=study, exclusion="")


def cases_with_text(study: Study) -> QuerySet[Case]:
    """A document that could not be read is like no other, whatever its prompt says."""
    return counted_cases(study).exclude(document__text="")


def text_digests(cases: QuerySet[Case]) -> set[str]:
    """The digest of each case's text, by which looks at it are counted. An unreadable document has none."""
    case_ids = list(cases.exclude(document__text="").values_list("pk", flat=True))
    return {digest(plain(text)) for text in case_texts(case_ids)}


def case_texts(case_ids: Iterable[int]) -> Iterator[str]:
    for chunk in chunks(case_ids, AT_ONCE):
        found = Case.everything.filter(pk__in=chunk).values_list("pk", "document__text", "prompt")
        texts = {pk: text or prompt for pk, text, prompt in found}
        yield from (texts[pk] for pk in chunk)
