"""The families that have left blind work, because one of their rulings is an example in the guidance."""

from collections.abc import Iterable
from typing import Any

from django.db.models import BigIntegerField, Exists, Max, OuterRef, QuerySet
from django.db.models.functions import Coalesce, Greatest

from evaluations.models import Case, ExampleCase, Item, Output, Study, Task


def store_example_case(case: Case) -> None:
    """Record that everyone is shown this case's ruling. The caller plans its family's tasks again."""
    newest = Output.with_exercises.filter(study=case.study_id).aggregate(last=Max("pk", default=0))["last"]
    ExampleCase.objects.create(study_id=case.study_id, case=case, outputs_through=newest)


def example_families(study: Study | int) -> QuerySet[ExampleCase, Any]:
    return ExampleCase.objects.filter(study=study).values_list("case__family", flat=True)


def example_horizons(study: Study | int) -> dict[str, int]:
    """For each such family, the id of the newest output that its examples could have given away."""
    return dict(ExampleCase.objects.filter(study=study).values_list("case__family").annotate(Max("outputs_through")))


def is_given_away(horizon: int | None, outputs: Iterable[tuple[int | None, int | None]]) -> bool:
    """Whether an example bears on a screen, given the two outputs of each of its items. It spares later outputs."""
    return horizon is not None and all(max(one or 0, other or 0) <= horizon for one, other in outputs)


def item_is_given_away() -> Exists:
    """As `is_given_away`, for a query of items."""
    newest = Greatest(Coalesce(OuterRef("output"), 0), Coalesce(OuterRef("other"), 0), output_field=BigIntegerField())
    examples = ExampleCase.objects.filter(study=OuterRef("study"), case__family=OuterRef("case__family"))
    return Exists(examples.filter(outputs_through__gte=newest))


def is_closed_by_example(task: Task) -> bool:
    """It costs no query unless the task is closed."""
    if not task.closed:
        return False
    outputs = Item.everything.filter(pk__in=task.item_ids).values_list("output", "other")
    return is_given_away(example_horizons(task.study_id).get(task.family), outputs)
