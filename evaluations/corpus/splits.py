"""A study's splits. Their names match whatever their letter case, and a case may be in none."""

from typing import Any

from django.db.models import Count, QuerySet
from django.db.models.functions import Lower

from evaluations.corpus.texts import counted_cases
from evaluations.models import Study


def split_names(study: Study) -> list[str]:
    return sorted(counted_cases(study).exclude(split="").values_list("split", flat=True).distinct())


def sealed_splits(study: Study) -> list[str]:
    """The sealed splits' names, as the cases spell them."""
    protocol = study.protocol
    return [name for name in split_names(study) if protocol.is_sealed(name)] if protocol.sealed else []


def cut_families(study: Study) -> QuerySet[Any, str]:
    """The names of the families that have cases in more than one split."""
    families = counted_cases(study).exclude(split="").values("family")
    cut = families.annotate(splits=Count(Lower("split"), distinct=True)).filter(splits__gt=1)
    return cut.order_by("family").values_list("family", flat=True)
