"""Hashes by which a stored result can tell whether the part of a study that it read has changed."""

from hashlib import sha256

from django.db.models import Count, Max

from evaluations.corpus.texts import counted_cases
from evaluations.models import Answer, Question, Ruling, Study


def cases_stamp(study: Study) -> str:
    """Hash which cases count, with their documents, families and splits."""
    rows = counted_cases(study).order_by("pk").values_list("pk", "document", "family", "split")
    return _hashed(list(rows))


def labels_stamp(study: Study) -> str:
    protocol = study.protocol.model_dump(include={"reference", "reviewers", "model_reviewers", "sealed"})
    protocol |= {"overlap": study.protocol.overlap} if study.protocol.overlap < 1 else {}
    judged = [model.objects.filter(study=study).aggregate(Max("pk"), Count("pk")) for model in (Answer, Ruling)]
    return _hashed([protocol, judged, list(Question.objects.filter(study=study, current=True).values_list("pk"))])


def _hashed(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()
