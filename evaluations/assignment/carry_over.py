"""Links the items of unchanged outputs to the items that were asked of them before, so that nobody is asked again.

Links are worked out afresh whenever a case is planned, so they follow corrections, undone imports and new versions.
Identical outputs that came in one import are not linked: they share a slot.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from evaluations.assignment.spared_outputs import is_spared
from evaluations.corpus.carried_items import digest_shown
from evaluations.corpus.chunks import chunks
from evaluations.corpus.item_status import recompute
from evaluations.corpus.paged_reads import read_pages
from evaluations.corpus.work_horizons import item_horizons
from evaluations.models import Answer, Assignment, Item, Output, Ruling, Study, TagCheck, Task
from evaluations.models.bulk import among, update
from evaluations.studies.horizons import find_team_horizon
from evaluations.studies.stopping import read_standing
from evaluations.studies.tool_versions import has_versions

Carried = Item.Carried
# An item's `carried` and `source`.
Link = tuple[str, int | None]
NO_LINK: Link = ("", None)


class _Item(NamedTuple):
    pk: int
    case: int
    question: int
    field: str
    output: int
    other: int | None
    retired: bool
    unsampled: bool
    label: str
    carried: str
    source: int | None


class Carrier:
    """Links the items of some cases, which have these tasks. Use it within `study_transaction`."""

    def __init__(self, study: Study, case_ids: Collection[int], tasks: Collection[Task]) -> None:
        self._study = study
        # With those of an undone import, whose links must go.
        later = dict(Output._base_manager.filter(case__in=among(case_ids), added_later=True).values_list("pk", "case"))
        self._later, self.cases = set(later), set(later.values())
        self._tasks = [task for task in tasks if task.case_id in self.cases and task.purpose == Task.Purpose.REVIEW]
        self._shown: dict[int | None, bytes] = {}
        outputs = Output.with_exercises.filter(case__in=among(self.cases), error="")
        spared = read_standing(study).spared if later else ()
        self._spared = set(outputs.filter(tool__in=spared).values_list("pk", flat=True)) if spared else set()
        for page in read_pages(outputs, "text", "context", "parts") if later else ():
            # Nobody sees white space at the end.
            self._shown |= {pk: digest_shown(text.rstrip(), found.rstrip(), parts) for pk, text, found, parts in page}

    def link_items(self, coming: Collection[int] = ()) -> None:
        """Bring the links, and the statuses that follow them, up to date. `coming` are pairs that will get a task."""
        if not self.cases:
            return
        found = Item.everything.filter(case__in=among(self.cases), output__isnull=False).order_by("pk")
        items = {values[0]: _Item._make(values) for values in found.values_list(*_Item._fields)}
        planned, begun = {*coming, *(pk for task in self._tasks for pk in task.item_ids)}, self._find_begun(items)
        links: dict[int, Link] = {}
        left = self._find_left_behind(items)
        for alike in self._group(items.values()):
            alike.sort(key=lambda item: self._rank_as_source(item, begun, left))
            links.update(self._link_pairs(alike, planned, begun) if alike[0].other else self._link_outputs(alike))
        # Items that were retired together keep their link, since a report can read them as they were.
        kept = {pk for pk, item in items.items() if item.retired and items.get(item.source or 0, item).retired}
        changed = [
            item
            for pk, item in items.items()
            if pk not in kept and links.get(pk, NO_LINK) != (item.carried, item.source)
        ]
        update(Item, ("carried", "source_id"), [(*links.get(item.pk, NO_LINK), item.pk) for item in changed])
        self._keep_tag_checks([item for item in changed if item.source and not item.retired], items, links)
        for ids in chunks({pk for item in changed if not item.other for pk in (item.pk, item.source) if pk}):
            recompute(self._study, ids)

    def find_bereft_cases(self) -> list[int]:
        """The cases in which planning has just retired a source: a pair that no screen shows any more."""
        if not self.cases:
            return []
        carried = Item.everything.filter(case__in=among(self.cases), retired=False, source__retired=True)
        return sorted(set(carried.values_list("case", flat=True)))

    def _rank_as_source(self, item: _Item, begun: Collection[int], left: Collection[int]) -> tuple[bool, ...]:
        """The best is asked at all, then has its review begun, then is not `left` behind, then is a source now."""
        waits = item.pk not in begun
        return item.unsampled and not item.label, waits, waits and item.pk in left, bool(item.carried)

    def _find_left_behind(self, items: dict[int, _Item]) -> set[int]:
        """The items that nobody will be dealt: stopping has spared them, or the team has unblinded on them."""
        left = {pk for pk, item in items.items() if self._spared.issuperset(filter(None, (item.output, item.other)))}
        if has_versions(self._study) and (reach := find_team_horizon(self._study)).case:
            left.update(pk for pk, own in item_horizons(items).items() if reach.covers(own))
        return left

    def _find_begun(self, items: dict[int, _Item]) -> set[int]:
        """The items that have an answer or a ruling of their own, or are on a task that someone has not given up."""
        assignments = Assignment.objects.filter(task__in=among([task.pk for task in self._tasks]))
        given_up = Assignment.State.SKIPPED, Assignment.State.WITHDRAWN
        dealt = set(assignments.exclude(state__in=given_up, parking="").values_list("task", flat=True))
        shown = ((pk, task.spared) for task in self._tasks if task.pk in dealt for pk in task.item_ids)
        begun = {pk for pk, spared in shown if pk in items and not is_spared(items[pk], spared)}
        for model in (Answer, Ruling):
            begun.update(model.objects.filter(item__in=among(items)).values_list("item", flat=True))
        return begun

    def _group(self, items: Collection[_Item]) -> Collection[list[_Item]]:
        """Put together the live items that ask the same of identical outputs."""
        groups = defaultdict(list)
        for item in items:
            if not item.retired and item.output in self._shown and (not item.other or item.other in self._shown):
                shown = frozenset(self._shown[pk] for pk in (item.output, item.other) if pk)
                groups[item.case, item.question, item.field, shown].append(item)
        return groups.values()

    def _link_outputs(self, alike: Sequence[_Item]) -> Iterator[tuple[int, Link]]:
        source = alike[0]
        for item in alike[1:]:
            if self._came_apart(item, source):
                yield item.pk, (Carried.SAME, source.pk)

    def _link_pairs(
        self, alike: Sequence[_Item], planned: Collection[int], begun: Collection[int]
    ) -> Iterator[tuple[int, Link]]:
        """A pair that has votes of its own keeps them. Only one that has votes, or will get them, can be a source."""
        waiting = [item for item in alike if item.pk not in begun]
        if self._shown[alike[0].output] == self._shown[alike[0].other]:
            yield from ((item.pk, (Carried.TIE, None)) for item in waiting if self._came_apart(item))
        elif source := next((item for item in alike if item.pk in begun or item.pk in planned), None):
            for item in waiting:
                if item is not source and self._came_apart(item, source):
                    same = self._shown[item.output] == self._shown[source.output]
                    yield item.pk, (Carried.SAME if same else Carried.TURNED, source.pk)

    def _came_apart(self, *items: _Item) -> bool:
        return any(pk in self._later for item in items for pk in (item.output, item.other))

    def _keep_tag_checks(self, parted: list[_Item], items: dict[int, _Item], links: dict[int, Link]) -> None:
        """Copy a source's tag checks to the items that part from its output, as when that is corrected.

        They are asked about afresh, but only a lead can withdraw an error that was confirmed in their text.
        """
        heirs = defaultdict(list)
        for item in parted:
            former = items.get(item.source or 0, item)
            if item.pk not in links and self._shown.get(former.output) != self._shown.get(item.output):
                heirs[item.source].append(item.pk)
        if not heirs:
            return
        found = TagCheck.objects.filter(item__in=among([*heirs, *(pk for ids in heirs.values() for pk in ids)]))
        checks: list[Any] = list(found.order_by("pk").values())
        newest = {(check["item_id"], check["tag"]): check["at"] for check in checks}
        TagCheck.objects.bulk_create(
            TagCheck(**check | {"id": None, "item_id": pk})
            for check in checks
            for pk in heirs.get(check["item_id"], ())
            if (pk, check["tag"]) not in newest or check["at"] > newest[pk, check["tag"]]
        )
