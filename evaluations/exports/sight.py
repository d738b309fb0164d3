"""How far each unblinding and bar reaches, as numbers of the export's first cases and outputs, since it has no ids."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from django.db.models import BigIntegerField, Max
from django.db.models.functions import Coalesce

from evaluations.models import Answer, Bar, Batch, Case, Output, Study
from evaluations.references.rows import Record
from evaluations.studies.horizons import Horizon, find_horizon, horizon_of


class HorizonCounter:
    def __init__(self, study: Study) -> None:
        self._study = study

    def count(self, reach: Horizon) -> Record:
        """How many cases and outputs it takes to include every one that a horizon covers."""
        cases, outputs = (bisect_right(firsts, newest) for firsts, newest in zip(self._firsts, reach, strict=True))
        return {"cases": cases, "outputs": outputs}

    @cached_property
    def _firsts(self) -> list[list[int]]:
        """For each case and output, the oldest id among it and those after it. A repeat counts by its earlier id."""
        tables = (model.with_exercises.filter(study=self._study).order_by("-pk") for model in (Case, Output))
        ids = (
            rows.values_list(Coalesce("repeats", "pk", output_field=BigIntegerField()), flat=True) for rows in tables
        )
        return [list(accumulate(each.iterator(), min))[::-1] for each in ids]


def bar_records(study: Study) -> Iterator[Record]:
    """The families in which someone can still review what came later. An import bars them from all of any other."""
    reach = _answered_families(study)
    for bar in Bar.objects.filter(study=study, reviewer__batch__undone_at=None).select_related("reviewer").iterator():
        key = bar.reviewer.name, bar.family
        reach[key] = horizon_of(bar).widened(reach.get(key, horizon_of(bar)))
    counter = HorizonCounter(study)
    for (reviewer, family), each in sorted(reach.items()):
        if not each.covers(horizon_of(study)):
            yield {"reviewer": reviewer, "family": family} | counter.count(each)


def _answered_families(study: Study) -> dict[tuple[str, str], Horizon]:
    """By reviewer and family, what the study held when the newest thing that they answered there came."""
    batches = Batch.objects.filter(study=study, visible=True).values_list("pk", flat=True)
    horizons = sorted({find_horizon(study, batch) for batch in batches})
    if len(horizons) < 2 and not Bar.objects.filter(study=study).exists():
        return {}
    answers = Answer.objects.filter(study=study, batch=None).values_list("reviewer__name", "item__case__family")
    newest = answers.annotate(
        **{f"last_{link}": Max(f"item__{link}", default=0) for link in ("case", "output", "other")}
    )
    return {
        (name, family): next((each for each in horizons if each.covers(Horizon(case, max(pair)))), horizon_of(study))
        for name, family, case, *pair in newest.order_by()
    }
