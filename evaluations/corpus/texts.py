"""A case's text, for comparing it with others: its document, or else its prompt."""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Length, NullIf

from evaluations.conversations.parts import Transcript
from evaluations.corpus.chunks import chunks
from evaluations.formats.sizes import batches_by_size
from evaluations.models import Case, Study
from evaluations.models.bulk import among
from evaluations.stats.plain_text import digest, normalise_text


def counted_cases(study: Study) -> QuerySet[Case]:
    return Case.objects.filter(study=study, exclusion="")


def cases_with_text(study: Study) -> QuerySet[Case]:
    """The counted cases that have a text to compare.

    A document that could not be read is like no other, whatever its prompt says.
    """
    return _with_text(counted_cases(study))


def _with_text(cases: QuerySet[Case]) -> QuerySet[Case]:
    # A case whose outputs are whole conversations may have no input of its own.
    return cases.exclude(document__text="").exclude(document=None, prompt="")


def text_digests(cases: QuerySet[Case]) -> set[str]:
    """The digest of each case's text, by which looks at it are counted. An unreadable document has none."""
    case_ids = list(_with_text(cases).values_list("pk", flat=True))
    return {digest(normalise_text(text)) for text in case_texts(case_ids)}


def case_texts(case_ids: Iterable[int]) -> Iterator[str]:
    """These cases' texts in the order given, a bounded number of bytes at a time."""
    text = Coalesce(NullIf("document__text", Value("")), "prompt", output_field=TextField())
    for chunk in chunks(case_ids):
        lengths = dict(Case.everything.filter(pk__in=among(chunk)).values_list("pk", Length(text)))
        for batch in batches_by_size(chunk, len(chunk), lengths.__getitem__):
            found = Case.everything.filter(pk__in=among(batch)).values_list("pk", text, "parts")
            # One question about two pictures is two cases.
            texts = {pk: " ".join([words, *Transcript.load(words, parts).pictures]) for pk, words, parts in found}
            yield from (texts[pk] for pk in batch)
