"""Who must not meet a family in a trial."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from evaluations.models import Answer, Assignment, Bar, Reviewer, Ruling, Task

# Each table that ties a reviewer to a family, with its paths to the two.
TIES = (
    (Answer, "reviewer", "item__case__family"),
    (Ruling, "reviewer", "item__case__family"),
    (Bar, "reviewer", "family"),
    (Assignment, "reviewer", "task__case__family"),
    (Task, "reserved_for", "case__family"),
)


def barred_reviewers(reviewers: Sequence[Reviewer], families: Collection[str]) -> dict[str, set[int]]:
    """The reviewers who must not meet each family.

    They labelled it, ruled on it, saw its answers, were ever dealt it, or have unblinded.
    """
    unblinded = {each.pk for each in reviewers if each.unblinded_through is not None}
    found: dict[str, set[int]] = defaultdict(unblinded.copy)
    for table, who, where in TIES:
        for reviewer, family in table.objects.filter(**{f"{who}__in": reviewers}).values_list(who, where).distinct():
            found[family].add(reviewer)
    return {family: found[family] for family in families}
