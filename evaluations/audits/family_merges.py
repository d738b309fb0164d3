"""Works out which families a merge joins and whether it crosses a seal, and renames them in short transactions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Count

from evaluations.assignment.example_tasks import close_example_tasks
from evaluations.assignment.named_seats import give_up_seen_work
from evaluations.assignment.task_plan import plan_tasks
from evaluations.audits.jobs import audit_again
from evaluations.corpus.chunks import chunks, steps
from evaluations.corpus.items import item_counter
from evaluations.corpus.splits import sealed_splits
from evaluations.corpus.texts import counted_cases
from evaluations.editing.item_updates import recompute_cases
from evaluations.errors import Conflict
from evaluations.models import Bar, Case, LookAlikes, Reviewer, Study, Task, Trial
from evaluations.models.bulk import among, update
from evaluations.studies.horizons import Horizon, horizon_of
from evaluations.studies.overlap import Overlap
from evaluations.studies.transactions import study_transaction
from evaluations.studies.work_counts import add_bars, cases_of, recounting

# Moving one bar takes about as long as writing this many items.
ITEMS_FOR_A_BAR = 50


class Rename(NamedTuple):
    """One family's new name and place.

    `items` is about how many it reaches. The family that keeps its name has one too, for its place in the order.
    """

    old: str
    kept: str
    deal_order: int
    items: int


def plan_renames(study: Study, groups: Sequence[Sequence[int]]) -> list[Rename]:
    """Work out the renames that a merge takes.

    Groups of cases that share a family become one. It takes the first name and the earliest place among them.
    """
    family_of: dict[int, str] = {}
    for chunk in chunks((pk for group in groups for pk in group), 10_000):
        family_of.update(Case.objects.filter(pk__in=among(chunk)).values_list("pk", "family"))
    joined = {family: {family} for family in family_of.values()}
    for group in groups:
        parts = {id(each): each for each in (joined[family_of[pk]] for pk in group if pk in family_of)}
        largest, *others = sorted(parts.values(), key=len, reverse=True) or [set()]
        for other in others:
            largest |= other
            joined.update(dict.fromkeys(other, largest))
    places, sizes = _places_and_sizes(study, [family for family, its in joined.items() if len(its) > 1])
    renames = []
    for families in sorted(sorted(each) for each in {id(each): each for each in joined.values()}.values()):
        if len(families) > 1:
            place = min(places[family] for family in families)
            renames += [Rename(family, families[0], place, sizes[family]) for family in families]
    return renames


def merge_families(study: Study, renames: list[list[Any]], group_ids: list[int]) -> None:
    """Apply `Rename`s, and remove the groups of look-alikes that they settle."""
    for step in steps(map(Rename._make, renames), lambda rename: rename.items):
        with study_transaction(study):
            _rename(study, {rename.old: rename for rename in step})
    if Overlap.of(study).is_partial:
        # A case that has taken another place can now want more answers, or fewer.
        plan_tasks(study, cases_of(study, {Rename._make(each).kept for each in renames}), recompute_cases)
    for ids in steps(group_ids):
        with study_transaction(study):
            LookAlikes.objects.filter(study=study, pk__in=among(ids)).delete()
    audit_again(study)


def _places_and_sizes(study: Study, families: list[str]) -> tuple[dict[str, int], Counter[str]]:
    places, sizes, cases = dict[str, int](), Counter[str](), dict[int, str]()
    for chunk in chunks(families, 10_000):
        these = {"study": study, "family__in": among(chunk, "text")}
        for pk, family, place in Case.everything.filter(**these).values_list("pk", "family", "deal_order"):
            cases[pk], places[family] = family, min(place, places.get(family, place))
        for family, bars in Bar.objects.filter(**these).values_list("family").annotate(Count("pk")):
            sizes[family] += ITEMS_FOR_A_BAR * bars
    items_in = item_counter(study, cases)
    for pk, family in cases.items():
        sizes[family] += items_in(pk)
    return places, sizes


def _rename(study: Study, renames: dict[str, Rename]) -> None:
    """Move cases, tasks and bars to their new family.

    Whoever was barred from any of the families is barred from the merged one, and gives up what they hold in it.
    """
    kept_of = {old: rename.kept for old, rename in renames.items()}
    olds = among(kept_of, "text")
    cases = dict(Case.everything.filter(study=study, family__in=olds).values_list("pk", "family"))
    tasks = Task.objects.filter(case__in=among(cases)).values_list("pk", "case", "family")
    bars = Bar.objects.filter(study=study, family__in=among({*kept_of, *kept_of.values()}, "text"))
    # By reviewer and by how far the bar reached.
    barred: dict[int, dict[Horizon, set[str]]] = defaultdict(lambda: defaultdict(set))
    for bar in bars:
        barred[bar.reviewer_id][horizon_of(bar)].add(kept_of.get(bar.family, bar.family))

    renamed = [(kept, pk) for pk, case, family in tasks if (kept := kept_of[cases[case]]) != family]
    # Only a trial makes the tasks that a family has already count otherwise.
    has_trials = Trial.objects.filter(study=study).exists()
    reached = {*cases, *(cases_of(study, set(kept_of.values())) if has_trials else ())}
    with recounting(study, reached):
        update(Task, ["family"], renamed)
        bars.exclude(family__in=among(set(kept_of.values()), "text")).delete()
    update(Case, ["family", "deal_order"], [(kept_of[old], renames[old].deal_order, pk) for pk, old in cases.items()])
    within = Reviewer.objects.filter(study=study, last_family__in=olds).values_list("pk", "last_family")
    update(Reviewer, ["last_family"], [(kept_of[old], pk) for pk, old in within])
    # A trial keeps its reviewers out of the whole merged family too.
    tried = Task.objects.filter(case__in=among(reached), purpose=Task.Purpose.TRIAL).values_list(
        "reserved_for", flat=True
    )
    for reviewer in Reviewer.objects.filter(pk__in={*barred, *tried}):
        reviewer.study = study
        for reach, families in barred[reviewer.pk].items():
            add_bars(reviewer, families, reach)
        give_up_seen_work(reviewer)
    close_example_tasks(study, set(kept_of.values()))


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
