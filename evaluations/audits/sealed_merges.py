"""Merging a sealed case's family with an unsealed one's, which takes a deliberate choice."""

from collections.abc import Sequence

from evaluations.corpus.splits import sealed_splits
from evaluations.corpus.texts import counted_cases
from evaluations.errors import Conflict
from evaluations.models import Case, Study


class CrossesSeal(Conflict):
    """The merge was not made, and can be asked for again with `across_seal`."""


def count_sealed_merges(study: Study, groups: Sequence[Sequence[int]], across_seal: bool) -> int:
    """Count the groups of cases whose families lie on both sides of a seal. Without `across_seal`, refuse any.

    The warning names no split and no case, since the lead may be blind.
    """
    if not (sealed := sealed_splits(study)):
        return 0
    cases = counted_cases(study)
    inside = set(cases.filter(split__in=sealed).values_list("family", flat=True))
    outside = set(cases.exclude(split__in=sealed).values_list("family", flat=True))
    family_of = dict(Case.with_exercises.filter(study=study).values_list("pk", "family"))
    merged = ({family_of[pk] for pk in group} for group in groups)
    crossing = sum(len(each) > 1 and not each.isdisjoint(inside) and not each.isdisjoint(outside) for each in merged)
    if crossing and not across_seal:
        which = (
            "This merge would join" if len(groups) == 1 else f"{crossing:,} of these {len(groups):,} merges would join"
        )
        raise CrossesSeal(
            f"{which} sealed cases with cases that are not sealed, so nothing was merged. "
            "Whatever is learnt from the open cases then carries over to the sealed ones in their family."
        )
    return crossing
